# SPDX-License-Identifier: GPL-2.0
"""The parity suite: whatever the stock kernel gets right, the patched one must get right."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from build.kernels import Build
from common import RELEASE, ROOT, SCRIPTS, Error, output, read, shown
from guest import batch
from guest.batch import Job, Outcome
from guest.machines import matching
from guest.qemu import Guest
from suites.results import HOST, Result

DIFFERENCES = SCRIPTS / "differences.txt"
PROGRAM = "parity_trials"
# The machines that have what a test needs
ABLE = {"": "* !zxe", "topdown": "icx spr adl lnl lnl+arch-pebs", "ibs": "zen2 zen4",
        "pebs": "skx icx spr adl* lnl*", "lbr": "skx icx spr adl* lnl* zen4"}
# The first 36 trials are the sweep of latencies; later ones choose theirs at random.
SHORT, LONG = 36, 720
# A cost may be so many times stock's, and so much more.
COST_FACTOR, COST_EXTRA = 2, 8
OBSERVATION = re.compile(r"(required|exact|delivered|cost) \| (.*) \| (-?\d+) \| (-?\d+)")


class Observation(NamedTuple):
    rule: str
    what: str
    seen: int
    truth: int
    # The trial, its setting, and what had been done in it.
    context: str


# The trial, its part, what was observed, and how often that had been before.
Key = tuple[str, str, str, int]


def parse(text: str) -> dict[Key, Observation]:
    found = {}
    trial, part, details = "", "", list[str]()
    repeats: Counter[tuple[str, str, str]] = Counter()
    for line in text.splitlines():
        if line.startswith("trial "):
            trial, part, details = line.replace(" |", ":"), "", []
        elif line.startswith("part "):
            part, details = line, []
        elif line.startswith("with | "):
            details.append(line.removeprefix("with | "))
        elif match := OBSERVATION.fullmatch(line):
            place = trial, part, match[2]
            found[*place, repeats[place]] = Observation(
                match[1], match[2], int(match[3]), int(match[4]), "; ".join([trial, *details]))
            repeats[place] += 1
    return found


def is_regression(stock: Observation, patched: Observation | None) -> bool:
    if not patched:
        return stock.seen == stock.truth
    if stock.rule == "cost":
        return patched.seen > COST_FACTOR * stock.seen + COST_EXTRA
    if stock.rule == "delivered":
        return not min(stock.seen, stock.truth) <= patched.seen <= max(stock.seen, stock.truth)
    return stock.seen == stock.truth and patched.seen != patched.truth


def regressions(stock: dict[Key, Observation], patched: dict[Key, Observation]) -> Iterator[str]:
    ended = set()
    for key, before in stock.items():
        after = patched.get(key)
        # After a refusal or a crash, the rest of that part is missing as a matter of course.
        if is_regression(before, after) and (after or key[:2] not in ended):
            ended.add(key[:2])
            truth = "" if before.rule == "cost" else f", true {(after or before).truth}"
            yield (f"{before.what}: stock {before.seen}, "
                   f"patched {after.seen if after else 'nothing'}{truth}, in {before.context}")


def gaps(stock: dict[Key, Observation], trials: int) -> Iterator[str]:
    """Why the stock kernel's run is no oracle."""
    if (ran := len({key[0] for key in stock})) != trials:
        yield f"stock ran {ran} of {trials} trials"
    checked = [one for one in stock.values() if one.rule != "cost"]
    for one in checked:
        if one.rule == "required" and one.seen != one.truth:
            yield f"{one.what}: stock {one.seen}, required {one.truth}, in {one.context}"
    # Where something should have happened, being right about nothing is not enough.
    wanted = {one.what for one in checked if one.truth}
    right = {one.what for one in checked
             if one.seen == one.truth and (one.truth or one.what not in wanted)}
    for what in sorted({one.what for one in checked} - right):
        yield f"{what}: stock was never right, so nothing was compared"


@dataclass(frozen=True)
class Difference:
    where: str
    test: str
    machines: tuple[str, ...]
    pattern: str
    # Too rare for the short run to meet it.
    rare: bool = False

    @property
    def mark(self) -> str:
        return f"intended by {self.where}:"

    def excuses(self, result: Result, regression: str) -> bool:
        return (result.name == self.test and result.machine in self.machines
                and fnmatchcase(regression, self.pattern))


def load_differences(path: Path = DIFFERENCES) -> list[Difference]:
    found = []
    for number, line in enumerate(read(path).splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        where, fields = f"{shown(path)}:{number}", [part.strip() for part in line.split("|", 3)]
        if len(fields) < 4 or not all(fields):
            raise Error(f"{where}: expected 'TEST | MACHINES | FAILURE | REASON'")
        machines = matching("*" if fields[1] == "all" else fields[1], where)
        found.append(Difference(where, fields[0].removeprefix("soak/"), machines, fields[2],
                                fields[0].startswith("soak/")))
    return found


def unmatched(differences: list[Difference], found: list[Result]) -> list[Result]:
    """Failures for the entries that excused nothing in a run of every test."""
    return [Result("parity/differences", HOST, "fail", f"{entry.where} matches no difference")
            for entry in differences
            if not entry.rare and not any(entry.mark in result.log for result in found)]


def tests(patched: Build) -> dict[str, tuple[str, ...]]:
    """Each test, and the machines that can run it."""
    patched.build_selftests()
    listed = output([patched.selftests / PROGRAM, "-l"]).decode()
    return {name: matching(ABLE["".join(needs)], name)
            for name, *needs in map(str.split, listed.splitlines())}


class Reference(Job):
    """Stock's warnings are among the faults that the series fixes."""

    def results(self, outcome: Outcome) -> list[Result]:
        return super().results(replace(outcome, messages=[]))


@dataclass
class Comparison:
    program: Path
    differences: list[Difference]
    # None for the short run, whose seed is fixed.
    seed: int | None = None

    @property
    def trials(self) -> int:
        return SHORT if self.seed is None else LONG

    def command(self, test: str) -> str:
        return (f"preload {self.program} /lib/x86_64-linux-gnu/libc.so.6; "
                f"{self.program} {test} {self.seed or 1} 0 {self.trials}")

    def replay(self, test: str, machine: str) -> str:
        if self.seed is None:
            return f"make test SUITE=parity MACHINE={machine} ONLY=parity/{test}"
        return f"make soak ONLY=parity/{machine}/{test} SEED={self.seed}"

    def verdict(self, stock: Result, patched: Result) -> Result:
        if patched.host_lacks:
            return patched
        before = parse(stock.log)
        problems = [f"{label} kernel: {result.reason}"
                    for label, result in (("stock", stock), ("patched", patched))
                    if result.status != "pass"]
        problems += gaps(before, self.trials)
        intended = []
        for text in regressions(before, parse(patched.log)):
            excuses = [entry for entry in self.differences if entry.excuses(patched, text)]
            intended += [f"{entry.mark} {text}" for entry in excuses]
            problems += [] if excuses else [text]

        result = replace(patched, log="\n".join(intended + problems),
                         seconds=stock.seconds + patched.seconds)
        if problems:
            more = f", and {len(problems) - 1} more" if problems[1:] else ""
            replay = self.replay(patched.name.removeprefix("parity/"), patched.machine)
            result.status, result.reason = "fail", f"{problems[0]}{more} (replay: {replay})"
        elif intended:
            result.reason = f"differs as {DIFFERENCES.name} intends"
        return result

    def run(self, stock: Guest, patched: Guest, names: list[str], timeout: int) -> Iterator[Result]:
        def results(guest: Guest, kind: type[Job]) -> list[Result]:
            jobs = [kind(f"parity/{name}", self.command(name)) for name in names]
            return list(batch.run_jobs(guest, jobs, timeout))

        # A soak runs one comparison at a time, which leaves a core for each kernel.
        with batch.pool(1 if self.seed is None else 2) as pool:
            reference, after = pool.map(results, (stock, patched), (Reference, Job))
        before = {result.name: result for result in reference}
        # A guest that fails outside any test reports that under a name of its own.
        yield from (replace(result, reason=f"stock kernel: {result.reason}")
                    for name, result in before.items() if name.startswith("guest/"))
        for result in after:
            if result.name.startswith("guest/"):
                yield result
            elif result.name in before:
                yield self.verdict(before[result.name], result)


def comparison(patched: Build, seed: int | None = None) -> Comparison:
    more = load_differences(ROOT / f"backports/{RELEASE}/differences.txt") if RELEASE else []
    return Comparison(patched.selftests / PROGRAM, load_differences() + more, seed)

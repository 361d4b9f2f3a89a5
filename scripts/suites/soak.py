# SPDX-License-Identifier: GPL-2.0
"""make soak: the long checks, within a time budget, going on where the last soak stopped."""

import hashlib
import random
import re
import shutil
import signal
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from build import kernels
from build.kernels import Build
from common import BUILD, RELEASE, RELEASES, RESULTS, ROOT, Error, read, say, shown
from guest import batch
from guest.machines import BOOTABLE, HYBRIDS, MACHINES, MATRIX, base
from options import Options
from series import outgoing
from series.store import Series, digest
from series.subset import History
from series.vcs import BASE, git
from suites import (client_suite, compiles, coverage, host_suites, mutants, own_tests,
                    package_suite, parity, results, runner, selftest_suite)
from suites.results import HOST, Result

SUITES = ("matrix", "stress", "parity", "full", "clients", "debug", "mutants", "postings",
          "commits", "configs", "package", "backports")
ON_BACKPORTS = ("matrix", "stress", "parity", "commits", "configs", "package")
# Those of make test that boot one kernel alone
GUEST_SUITES = ("upstream", "selftests", "kunit", "boot")
# The section whose postings must each work alone.
FIXES = "fixes"
# For each machine, with one CPU and again with four
OPERATIONS = 100_000
# By the last word of a check's name: the program, its CPUs and its operations
STRESSES = {"1": ("pmu_stress", 1, OPERATIONS),
            "4": ("pmu_smp_stress", runner.SMP_CPUS, OPERATIONS),
            "real": ("pmu_smp_real_stress", runner.SMP_CPUS, 5_000)}
# To build both kernels of a long-term release, and to run its tests
BACKPORT_SECONDS = 3 * 3600
# Not their library, whose register checker watches every guest
KUNIT = ("arch/x86/events/tests/*_kunit.c", "kernel/events/tests/*_kunit.c")
PROGRAMS = f"{kernels.SELFTESTS}/perf_events"
# What has no bearing on each kind of check, so that a change to it repeats none of them
UNUSED = {"stress": (*KUNIT, "tools/perf", f"{PROGRAMS}/x86", f"{PROGRAMS}/parity"),
          "parity": (*KUNIT, "tools/perf", f"{PROGRAMS}/x86", f"{PROGRAMS}/stress"),
          "kunit": ("tools/perf", PROGRAMS), "selftests": (*KUNIT, f"{PROGRAMS}/parity"),
          "guest suites": (f"{PROGRAMS}/parity",), "clients": (*KUNIT, PROGRAMS),
          "configs": ("tools/perf", PROGRAMS)}
FOLDER = BUILD / "soak"
PASSED = FOLDER / "passed"
COVERAGE = FOLDER / "coverage"


class OutOfTime(BaseException):
    """Like an interrupt, it passes every handler on its way out."""


@dataclass
class Request:
    selection: runner.Selection
    # Zero for no limit.
    minutes: int
    seed: int
    replay: bool

    @classmethod
    def given(cls, options: Options) -> "Request":
        return cls(runner.Selection.given(options, SUITES, slow=True),
                   options.number("MINUTES", 1, 10**5) * bool(options.text("MINUTES")),
                   options.number("SEED", random.randrange(1, 2**31), 2**31),
                   bool(options.text("SEED")))


def key(name: str, inputs: object) -> str:
    return hashlib.sha256(repr((name, inputs)).encode()).hexdigest()


@dataclass
class Check:
    name: str
    # Whatever the verdict depends on.
    inputs: object
    task: runner.Task

    def key(self) -> str:
        return key(self.name, self.inputs)


@cache
def sources(kind: str, tree: str) -> tuple[str, str]:
    """The base, and those changes to it that a kind of check depends on."""
    unused = ("Documentation", "MAINTAINERS", *UNUSED.get(kind, ()))
    return kernels.tree_of(BASE), git("diff-tree", "-r", BASE, tree, "--",
                                      *(f":(exclude){path}" for path in unused))


def stress(request: Request, machine: str, kind: str, patched: Build) -> Iterator[Result]:
    patched.build_selftests()
    program, cpus, operations = STRESSES[kind]
    settings = f"export PMU_STRESS_SEED={request.seed} PMU_STRESS_OPS={operations}; "
    jobs = [replace(job, command=settings + job.command)
            for job in selftest_suite.cases("stress", patched.selftests / program)]
    selection = replace(request.selection, machines=[machine])
    for task in selection.in_guests(patched, jobs, cpus, (machine,)):
        for result in task():
            if result.status != "pass":
                result.status = "fail"
                result.reason += "".join(re.findall(r"FAILED with seed \d+ (.*)", result.log))
                result.reason += (f" (replay: make soak ONLY=stress/{machine}/{kind} "
                                  f"SEED={request.seed})")
            yield result


def beside_stock(request: Request, test: str, machine: str, patched: Build) -> Iterator[Result]:
    comparison = parity.comparison(patched, request.seed)
    selection = replace(request.selection, machines=[machine])
    for task in selection.beside_stock(comparison, patched, {test: (machine,)}):
        yield from task()


def guest_suites(name: str, selection: runner.Selection, built: Build) -> list[Result]:
    """Return the failures, or else the totals."""
    whole = replace(selection, suites=list(GUEST_SUITES), only="")
    found = runner.judged(runner.plan(whole, built, built), results.load_expectations(stock=False))
    failed = [result for result in found if result.status == "fail"]
    return failed or [Result(name, HOST, "pass", results.totals(found))]


def whole_machine(selection: runner.Selection, machine: str, patched: Build) -> Iterator[Result]:
    yield from guest_suites(f"matrix/{machine}", replace(selection, machines=[machine]), patched)


def debug_share(selection: runner.Selection, machine: str, lines: Path) -> Iterator[Result]:
    built = kernels.debug()
    found = guest_suites(f"debug/suite/{machine}", replace(selection, share=machine), built)
    if all(result.status == "pass" for result in found):
        coverage.save(coverage.count_lines(built), lines)
    yield from found


def debug_coverage(shares: dict[Path, Check]) -> Iterator[Result]:
    # A pass that comes from another checkout has left no lines here.
    for lines, share in shares.items():
        if not lines.exists():
            yield from share.task()
    yield from coverage.report(kernels.debug(),
                               coverage.load([lines for lines in shares if lines.exists()]))


def debug_checks(selection: runner.Selection, inputs: object) -> Iterator[Check]:
    """One check for each machine, as together they outlast most budgets."""
    shares = {}
    for machine in selection.machines or BOOTABLE:
        name, depends = f"debug/suite/{machine}", (inputs, bool(selection.machines))
        lines = COVERAGE / f"{key(name, depends)}.json"
        shares[lines] = Check(name, depends, partial(debug_share, selection, machine, lines))
    yield from shares.values()
    if not selection.machines:
        yield Check("debug/suite/coverage", inputs, partial(debug_coverage, shares))


def checks(request: Request, series: Series, patched: Build) -> Iterator[Check]:
    selection, tree = request.selection, patched.snapshot
    chosen = [name for name in MACHINES | MATRIX
              if name in (selection.machines or [name]) and name not in runner.UNDRIVEN]
    in_guests = sources("guest suites", tree), results.load_expectations(stock=False)
    for machine in (name for name in chosen if name in MATRIX):
        yield Check(f"matrix/{machine}", in_guests,
                    partial(whole_machine, selection, machine, patched))
    for machine in chosen:
        for kind in STRESSES:
            # That one's tasks move between CPUs, which have to be of one type.
            if kind != "real" or base(machine) not in HYBRIDS:
                yield Check(f"stress/{machine}/{kind}", sources("stress", tree),
                            partial(stress, request, machine, kind, patched))
    if "parity" in (selection.suites or SUITES):
        differences = parity.comparison(patched).differences
        for test, machines in parity.tests(patched).items():
            intended = [(entry.machines, entry.pattern) for entry in differences
                        if entry.test == f"parity/{test}"]
            for machine in machines:
                if machine in chosen:
                    yield Check(f"parity/{machine}/{test}", (sources("parity", tree), intended),
                                partial(beside_stock, request, test, machine, patched))
    for job in client_suite.SHOWN:
        yield Check(job.name, (sources("clients", tree), job),
                    partial(client_suite.show, job, patched, selection.timeout))
    yield Check("full/pmu_inherit", sources("selftests", tree),
                partial(client_suite.inherited_probes, patched, selection.timeout))
    for machine in (name for name in chosen if name in client_suite.BPF_MACHINES):
        yield Check(f"full/bpf/{machine}", sources("clients", tree),
                    partial(client_suite.bpf_selftests, machine, selection.timeout))
    yield from debug_checks(selection, in_guests)
    for mutant in [] if RELEASE else mutants.load(series):
        if mutant.machine in (selection.machines or [mutant.machine]) and mutant.can_fail():
            yield Check(f"mutants/{mutant.name}",
                        (sources(mutant.test.partition("/")[0], tree), mutant),
                        partial(mutant.run, patched, selection))
    for posting in (posting for posting in series if posting.section == FIXES and not RELEASE):
        yield Check(f"postings/{posting.name}",
                    (digest(series), tree, own_tests.of(series, [posting])),
                    partial(own_tests.check_alone, series, posting, patched, selection))
    if "commits" in (selection.suites or SUITES):
        history = History(series)
        for posting in series:
            for patch, commit in outgoing.apply_alone(history, series, posting).items():
                if patch not in posting.patches:
                    continue
                name = f"commits/{posting.name}/{patch.name}"
                yield Check(name, kernels.tree_of(commit),
                            partial(compiles.since, commit + "^", name, commit, patched))
    for name in compiles.CONFIGS:
        yield Check(f"configs/{name}", sources("configs", tree),
                    partial(compiles.one_config, name, patched))
    yield Check("configs/boot", sources("clients", tree),
                partial(compiles.boot_defconfig, patched, selection.timeout))
    yield Check(package_suite.NAME, sources("clients", tree),
                partial(package_suite.check, series, patched, selection.timeout))
    for release in RELEASES:
        stored = sorted(read(path) for path in (ROOT / "backports" / release).rglob("*.*")
                        if path.is_file())
        tests = host_suites.Check(f"backports/{release}", ["make", "test", f"LINUX={release}"])
        yield Check(tests.name, (tree, stored), partial(tests.run, BACKPORT_SECONDS))


def attempt(check: Check) -> list[Result]:
    runner.clear_results()
    # An error in the check before may have ended its guests.
    batch.STOP.clear()
    try:
        found = list(check.task()) or [Result(check.name, HOST, "fail", "it reported no result")]
    except Error as error:
        found = [Result(check.name, HOST, "fail", str(error).partition("\n")[0], str(error))]
    for result in found:
        print(results.describe(result), flush=True)
    if any(result.status == "fail" for result in found):
        shutil.copytree(RESULTS, FOLDER / check.name, dirs_exist_ok=True)
    elif any(result.status == "pass" for result in found):
        with PASSED.open("a") as record:
            print(check.key(), check.name, file=record)
    return found


def work_through(chosen: list[Check], seconds: int, remember: bool) -> int:
    def expire(*_: object) -> None:
        raise OutOfTime

    FOLDER.mkdir(exist_ok=True)
    PASSED.touch()
    passed = read(PASSED).split() if remember else []
    waiting = [check for check in chosen if check.key() not in passed]
    if len(waiting) < len(chosen):
        say(f"{len(chosen) - len(waiting)} checks have passed on these sources before; "
            f"remove {shown(PASSED)} to repeat them")
    found: list[Result] = []
    signal.signal(signal.SIGALRM, expire)
    signal.alarm(seconds)
    try:
        while waiting:
            found += attempt(waiting[0])
            del waiting[0]
        signal.alarm(0)
    except OutOfTime:
        say(f"Time is up, with {len(waiting)} checks to go. The next make soak runs those.")
    found += [Result(check.name, HOST, "skip", "no time was left") for check in waiting]
    results.write_junit(found, FOLDER / "junit.xml")
    print(results.summary(found))
    return int(any(result.status == "fail" for result in found))


def run(request: Request, series: Series) -> int:
    selection = request.selection
    able = ON_BACKPORTS if RELEASE else SUITES
    for suite in (suite for suite in selection.suites if suite not in able):
        raise Error(f"SUITE={suite} is for the main series; {RELEASE} has {', '.join(able)}")
    selection.suites = selection.suites or list(able)
    chosen = [check for check in checks(request, series, kernels.patched())
              if selection.wants(check.name) and check.name.partition("/")[0] in selection.suites]
    if not chosen:
        raise Error("no check matches that SUITE, MACHINE and ONLY")
    return work_through(chosen, 60 * request.minutes, remember=not request.replay)

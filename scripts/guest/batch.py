# SPDX-License-Identifier: GPL-2.0
"""Run tests one after another in a guest, and in a fresh one after any trouble."""

import re
import shlex
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from common import RESULTS, read
from guest import console
from guest.qemu import Guest, Run, why_no_plugin
from suites.results import Result

BOOT_SECONDS = 120
# Set to end every guest, as only the main thread hears an interrupt.
STOP = threading.Event()
# Output reaches the host only afterwards, because waiting for the host makes
# the guest's clock jump. A failure or a WARN (taint 512) may leave the PMU in
# a state that would mislead the next test, so it ends the guest.
DRIVER = """\
cd "$(mktemp -d)"
save_coverage() {
    mkdir /keep/gcov
    find /sys/kernel/debug/gcov -name '.obj-*' -prune | while read -r objects; do
        cd "$objects" && find . -name '*.gcda' -exec cp --parents -t /keep/gcov {} +
    done
}
[[ ! -d /sys/kernel/debug/gcov ]] || trap save_coverage EXIT
preload() {
    [[ -e /dev/shm/loaded-${1##*/} ]] || cat "$@" >/dev/null
    : >"/dev/shm/loaded-${1##*/}"
}
job() {
    echo "runner: begin $1" >/dev/kmsg
    (eval "$2") >/dev/shm/output 2>&1
    status=$?
    echo "runner: end $1 $status" >/dev/kmsg
    cp /dev/shm/output "/keep/$1"
    read -r taint </proc/sys/kernel/tainted
    ((status == 0 && !(taint & 512))) || exit 0
}
"""


@dataclass
class Outcome:
    output: str
    # The console while the job ran.
    messages: list[str]
    status: int | None
    # Why the job did not end, if it did not.
    trouble: str


@dataclass
class Job:
    """A shell command that passes if it returns 0. Subclasses read more from its output."""

    name: str
    command: str
    # Kernel parameters. Only jobs with the same ones share a guest.
    append: str = ""

    @property
    def real(self) -> bool:
        """A program or suite with "real" in its name needs real events."""
        return bool(re.match(r"\w+/(\w+_)?real_", self.name))

    def read(self, outcome: Outcome) -> list[Result]:
        return [Result(self.name, "", "pass")]

    def results(self, outcome: Outcome) -> list[Result]:
        """What the output says, unless the console or the exit status says worse."""
        found = [] if outcome.trouble else self.read(outcome)
        reason = next(iter(console.reports(outcome.messages)), outcome.trouble)
        if not reason and not found:
            reason = "it reported no result"
        if not reason and outcome.status and all(result.status != "fail" for result in found):
            reason = f"exit status {outcome.status}"
        if reason:
            found = [result for result in found if result.name != self.name]
            found.append(Result(self.name, "", "fail", reason))
        for result in found:
            result.log = result.log or "\n".join([outcome.output, *outcome.messages])
        return found

    def left_over(self, outcome: Outcome) -> list["Job"]:
        """Jobs for the cases that a crash or a hang kept from running."""
        return []


@contextmanager
def pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """Threads whose guests end with an error or an interrupt."""
    executor = ThreadPoolExecutor(threads)
    try:
        yield executor
    except BaseException:
        STOP.set()
        raise
    finally:
        executor.shutdown(cancel_futures=True)


def split(run: Run, keep: Path, timeout: int) -> tuple[list[Outcome], list[str]]:
    """Divide the console among the jobs that began, and what lies outside them."""
    outcomes: list[Outcome] = []
    outside: list[str] = []
    messages = outside
    trouble = f"still running after {timeout} s" if run.timed_out else "the guest crashed"
    for line in console.lines(run.console):
        if match := re.fullmatch(r"runner: begin (\d+)", line):
            messages, output = [], keep / match[1]
            outcomes.append(Outcome(read(output) if output.exists() else "", messages, None,
                                    trouble))
        elif match := re.fullmatch(r"runner: end \d+ (\d+)", line):
            outcomes[-1].status, outcomes[-1].trouble = int(match[1]), ""
            messages = outside
        else:
            messages.append(line)
    return outcomes, outside


def boot(guest: Guest, jobs: list[Job], timeout: int) -> tuple[Run, Path, list[float]]:
    """Return the run, the folder of the jobs' output, and the time each job took."""
    folder = Path(tempfile.mkdtemp(prefix=f"{guest.build.label}-{guest.machine}-", dir=RESULTS))
    keep = folder / "output"
    keep.mkdir()
    script = DRIVER + ": >/keep/booted\n" + "".join(
        f"job {number} {shlex.quote(job.command)}\n" for number, job in enumerate(jobs))
    marks = ["booted", *map(str, range(len(jobs))), "never"]
    times = [time.monotonic()]

    def expired() -> bool:
        while (keep / marks[len(times) - 1]).exists():
            times.append(time.monotonic())
        limit = timeout if len(times) > 1 else BOOT_SECONDS
        return STOP.is_set() or time.monotonic() - times[-1] > limit

    run = guest.run(folder, script, Path("/"), keep.resolve(), expired)
    times += [time.monotonic()] * len(marks)
    return run, keep, [end - start for start, end in zip(times[1:], times[2:])]


def run_jobs(guest: Guest, jobs: list[Job], timeout: int) -> Iterator[Result]:
    if why_no_plugin():
        yield from (Result(job.name, guest.machine, "skip", why_no_plugin(), host_lacks=True)
                    for job in jobs if job.real)
        jobs = [job for job in jobs if not job.real]
    while jobs:
        together = [job for job in jobs if (job.append, job.real) == (jobs[0].append, jobs[0].real)]
        run, keep, seconds = boot(replace(guest, append=f"{guest.append} {jobs[0].append}",
                                          real=guest.real or jobs[0].real), together, timeout)
        if STOP.is_set():
            return
        outcomes, outside = split(run, keep, timeout)
        problem = run.refusal or next(iter(console.reports(outside)), "")
        if not outcomes or (run.status is None and not outcomes[-1].trouble):
            problem = problem or "the guest stopped or hung outside any test"
        if problem:
            # Under a name of its own, so that no listed failure can hide it.
            yield Result("guest/" + jobs[0].name, guest.machine, "fail", problem,
                         "\n".join(outside))
        if run.refusal or not outcomes:
            return
        for job, outcome, spent in zip(together, outcomes, seconds):
            found = job.results(outcome)
            for result in found:
                yield replace(result, machine=guest.machine, seconds=spent / len(found))
            jobs = [other for other in jobs if other is not job] + job.left_over(outcome)

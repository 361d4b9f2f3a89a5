# SPDX-License-Identifier: GPL-2.0
"""make benchmark: the host's time for a guest with real events, beside a plain guest's."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

from build.kernels import Build
from common import JOBS, Error
from guest import batch
from guest.qemu import Guest
from suites import runner

RUNS = 3
WORKLOADS = {"gzip": "gzip -c /dev/shm/input >/dev/null",
             "python": "python3 -c 'sum(len(str(n * n)) for n in range(600000))'",
             "syscalls": "dd if=/dev/zero of=/dev/null bs=1 count=300000 status=none"}
RECORD = "perf record -q -B -N -o /dev/shm/perf.data"
# What the plain guest runs a workload under, and what the one with real events does
USES = {"No event": ("", ""),
        "Counts": ("perf stat -e instructions,branches,L1-dcache-loads",) * 2,
        "With mispredicts": ("perf stat -e instructions,branches,branch-misses",) * 2,
        "With cache misses": ("perf stat -e instructions,cache-misses",) * 2,
        "Branch records": (f"{RECORD} -c 1000003", f"{RECORD} -c 1000003 -b"),
        "The same at 4 kHz": (RECORD, f"{RECORD} -b"),
        "Data addresses": (f"{RECORD} -d -e r81d0:pp -c 300007",) * 2}


def seconds(guest: Guest, tool: str, timeout: int) -> list[float]:
    """The median for each workload. The first job brings the files into the guest."""
    jobs = [batch.Job("input", "head -c 8000000 /usr/bin/qemu-system-x86_64 >/dev/shm/input; "
                               f"{tool} python3 -c ''")]
    jobs += [batch.Job(name, f"{tool} {command}")
             for name, command in WORKLOADS.items() for _ in range(RUNS)]
    run, keep, times = batch.boot(guest, jobs, timeout)
    outcomes, _ = batch.split(run, keep, timeout)
    if [outcome.status for outcome in outcomes] != [0] * len(jobs):
        raise Error(f"a workload failed under '{tool}'; see {keep.parent}")
    return [median(times[first:first + RUNS]) for first in range(1, len(jobs), RUNS)]


def run(build: Build, timeout: int) -> None:
    runner.clear_results()
    print("| Use | " + " | ".join(WORKLOADS) + " |\n" + "|---" * (1 + len(WORKLOADS)) + "|")
    for use, tools in USES.items():
        guests = (Guest(build, "icx"), Guest(build, "icx", real=True))
        with ThreadPoolExecutor(min(JOBS, 2)) as pool:
            plain, real = pool.map(partial(seconds, timeout=timeout), guests, tools)
        print(f"| {use} | " + " | ".join(f"{after / before:.2f} ({before:.1f} s)"
                                         for before, after in zip(plain, real)) + " |", flush=True)

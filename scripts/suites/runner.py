# SPDX-License-Identifier: GPL-2.0
"""make test: choose the tests, run them side by side, and judge the results."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial

from build.kernels import Build, stock
from common import JOBS, RELEASE, RESULTS, Error, say, shown
from guest import batch
from guest.batch import Job
from guest.machines import (ALSO_ON_EXTRA, BOOTABLE, EXTRA, MACHINES, MATRIX, ONLY_ON_EXTRA,
                            matching)
from guest.qemu import Guest
from options import Options
from series import backport
from suites import (boot_suite, host_suites, kunit_suite, parity, results, selftest_suite,
                    upstream_suite)
from suites.results import HOST, OwnTest, Result

# Broken machinery shows first. Then the slowest, so that no core is left waiting at the end.
SUITES = ("machinery", "upstream", "selftests", "parity", "kunit", "boot", "lint")
SMP_CPUS = 4
# What the machines of the matrix run unless MACHINE= names them: what is new in each.
PEBS = ("kunit/x86_pmu_pebs*", "kunit/x86_pmu_intel_pmi", "kunit/x86_pmu_version6",
        "kunit/x86_pmu_counting")
HYBRID = (*PEBS, "kunit/x86_pmu_meters", "selftests/pmu_smp_hybrid/*", "upstream/*")
REAL = ("selftests/pmu_real_counts/loop.tour.*", "selftests/pmu_real_branches/*",
        "kunit/x86_pmu_real_events")
SAMPLE = {
    "adl": (*HYBRID, *REAL),
    "lnl": (*HYBRID, *REAL, "selftests/pmu_smp_precise/*", "selftests/pmu_smp_stress/*",
            "parity/pebs"),
    "adl+atom-first": (*PEBS, "kunit/x86_pmu_pmi", "upstream/*"),
    "lnl+atom-first": (*PEBS, *REAL),
    "lnl+arch-pebs": (*PEBS, *REAL),
    "icx+kvm": (*PEBS, "kunit/x86_pmu_conformance", "selftests/pmu_sim_perf/*.default_stat"),
    "zen4+kvm": ("kunit/x86_pmu_counting", "kunit/x86_pmu_conformance"),
}
# A long-term release has no driver for what is new in these.
UNDRIVEN = ("lnl+arch-pebs",) if RELEASE else ()
# These are slow and show the same on any machine, so by default one of each vendor runs them.
# The last is every loop but "tour", which checks each machine's encodings.
SLOW = ("selftests/pmu_real_perf/*", "selftests/pmu_real_models/*",
        "selftests/pmu_multiplex/*.times_are_read_together",
        "selftests/pmu_defect_tools/*.symbols_*", "selftests/pmu_defect_tools/*.file_of_*",
        "selftests/pmu_sim_perf/*.code_reading_with_skid",
        "selftests/pmu_real_counts/loop.[!t]*")
# Seconds for a test, and for one on the debug kernel or in a soak
TIMEOUT, LONG_TIMEOUT = 300, 1800

Task = Callable[[], Iterator[Result]]


def is_slow(name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in SLOW)


@dataclass
class Selection:
    suites: list[str]
    machines: list[str]
    only: str
    timeout: int
    append: str
    # For a kernel with only some postings, their tests.
    own: tuple[OwnTest, ...] = ()
    # Whether every guest has real events, and not just those of the tests that need them.
    real: bool = False
    # If set, only this machine's share of the tests. Naming it in "machines" would add to that.
    share: str = ""

    @classmethod
    def given(cls, options: Options, suites: tuple[str, ...] = SUITES,
              slow: bool = False) -> "Selection":
        timeout = LONG_TIMEOUT if slow else TIMEOUT
        return cls(options.choices("SUITE", suites), options.choices("MACHINE", BOOTABLE),
                   options.text("ONLY"), options.number("TIMEOUT", timeout, 10**6),
                   options.text("APPEND"), real=options.flag("REAL"))

    def wants(self, name: str) -> bool:
        return fnmatchcase(name.lower(), f"*{self.only.lower()}*")

    def includes(self, test: OwnTest) -> bool:
        return (self.wants(test.name) and test.name.partition("/")[0] in (self.suites or SUITES)
                and test.machine in (self.machines or [test.machine]))

    def boots(self, machine: str) -> bool:
        return machine in (self.machines or [machine]) and self.share in ("", machine)

    def runs(self, name: str, machine: str) -> bool:
        if not self.boots(machine):
            return False
        if self.machines:
            return True
        if machine in UNDRIVEN:
            return False
        if is_slow(name):
            return machine in upstream_suite.ONE_OF_EACH_VENDOR
        return any(fnmatchcase(name, pattern) for pattern in SAMPLE.get(machine, ("*",)))

    def guest(self, build: Build, machine: str, cpus: int = 1, realtime: bool = False) -> Guest:
        return Guest(build, machine, cpus, self.append, realtime, self.real)

    def in_guests(self, build: Build, jobs: list[Job], cpus: int = 1,
                  machines: tuple[str, ...] = (*MACHINES, *MATRIX),
                  realtime: bool = False) -> list[Task]:
        return [partial(batch.run_jobs, self.guest(build, machine, cpus, realtime), chosen,
                        self.timeout)
                for machine in machines
                if (chosen := [job for job in jobs if self.runs(job.name, machine)])]

    def selftests(self, build: Build, patched: Build, pattern: str, *extra: Job) -> list[Task]:
        """Both kernels run the same programs: the patched tree's."""
        by_cpus: dict[int, list[Job]] = {1: [], SMP_CPUS: []}
        for program in selftest_suite.programs(patched, pattern):
            by_cpus[SMP_CPUS if program.name.startswith("pmu_smp_") else 1] += [
                job for job in selftest_suite.cases("selftests", program)
                if self.wants(job.name) or self.wants(selftest_suite.alias(job.name))]
        by_cpus[1] += [job for job in extra if self.wants(job.name)]
        # perf complains of a hybrid that has no CPU of one of its types.
        tool = [job for job in by_cpus[1] if job.name.startswith("selftests/pmu_real_perf/")]
        by_cpus[1] = [job for job in by_cpus[1] if job not in tool]
        return [task for cpus, jobs in by_cpus.items()
                for task in self.in_guests(build, jobs, cpus)] + [
                    task for machine in (*MACHINES, *MATRIX)
                    for task in self.in_guests(build, tool, BOOTABLE[machine].cpus, (machine,))]

    def beside_stock(self, comparison: parity.Comparison, build: Build,
                     tests: dict[str, tuple[str, ...]]) -> list[Task]:
        chosen = {machine: names for machine in BOOTABLE
                  if (names := [name for name in tests if machine in tests[name]
                                and self.runs(f"parity/{name}", machine)])}
        if not chosen:
            return []
        reference = stock(backport.load())
        runs = [(self, machine, names) for machine, names in chosen.items()]
        # With PEBS but no BTS, stock 6.12 claims every NMI, which leaves nothing to compare.
        for machine, names in chosen.items() if RELEASE else ():
            if "nmi" in names and machine in matching(parity.ABLE["pebs"], "pebs"):
                names.remove("nmi")
                option = f"pmusim={machine.replace('+', ',')},no-precise {self.append}"
                runs.append((replace(self, append=option), machine, ["nmi"]))
        return [partial(comparison.run, how.guest(reference, machine), how.guest(build, machine),
                        names, self.timeout)
                for how, machine, names in runs if names]

    def tasks(self, suite: str, build: Build, patched: Build) -> list[Task]:
        jobs: list[Job] = []
        if suite == "selftests":
            patched.build_selftests()
            return self.selftests(build, patched, "pmu_*", selftest_suite.example(patched))
        if suite == "parity":
            # Stock is the oracle itself, and the debug kernel's costs cannot be held against it.
            if build.label in ("stock", "debug"):
                return []
            return self.beside_stock(parity.comparison(patched), build, {
                name: machines for name, machines in parity.tests(patched).items()
                if self.wants(f"parity/{name}")})
        if suite == "kunit":
            for found in kunit_suite.suites(build):
                # A parameter runs along with the rest of its case.
                cases = [case for case in found.cases
                         if self.wants(case) or self.only.lower().startswith(f"{case}.")]
                jobs += [found] if cases == found.cases else map(found.only, cases)
            dies = [job for job in jobs if job.name.startswith("kunit/x86_pmu_dies_")]
            two_dies = tuple(name for name in MACHINES if MACHINES[name].two_dies)
            # These bring their own machines, so one guest is enough.
            once = [job for job in jobs if job.name.startswith("kunit/pmusim_model_")]
            first = [name for name in (*MACHINES, *MATRIX) if name in (self.machines or [name])][:1]
            smp = [job for job in jobs if job.name.startswith("kunit/x86_pmu_smp_")]
            usual = [job for job in jobs
                     if job not in dies + once + smp and job.name != ONLY_ON_EXTRA]
            extra = [job for job in jobs if job.name in (ALSO_ON_EXTRA, ONLY_ON_EXTRA)]
            return (self.in_guests(build, usual)
                    + self.in_guests(build, dies, SMP_CPUS, two_dies)
                    + self.in_guests(build, smp, SMP_CPUS, ("icx", "zen4"))
                    + self.in_guests(build, once, machines=tuple(first))
                    + self.in_guests(build, extra, machines=tuple(EXTRA)))
        if suite == "upstream":
            patched.build_selftests()
            build.build_libperf_tests()
            tasks = []
            for machine in upstream_suite.MACHINES:
                jobs = [job for job in upstream_suite.jobs(build, patched, machine)
                        if self.wants(job.name)]
                # These race sleeps against programs that are loaded from the host.
                tasks += self.in_guests(build, jobs, BOOTABLE[machine].cpus, (machine,),
                                        realtime=True)
            return tasks
        if suite == "boot":
            return [partial(boot.run, build, self.append, self.timeout)
                    for boot in boot_suite.boots(build)
                    if self.wants(boot.name) and self.boots(boot.machine)]
        if suite == "machinery":
            if RELEASE:
                return []
            patched.build_selftests()
        linted = patched if build.label in ("stock", "partial") else build
        tables = build if any(test.names(host_suites.CONSTRAINTS) for test in self.own) else linted
        checks = host_suites.lint(linted, tables) if suite == "lint" else host_suites.machinery()
        checks = [check for check in checks if self.wants(check.name)]
        # These boot the stock kernel, whose first build would outlast their time limit.
        if any(check.name.startswith("machinery/test_diagnose.Faults") for check in checks):
            stock(backport.load())
        return [partial(check.run, self.timeout) for check in checks]


def clear_results() -> None:
    shutil.rmtree(RESULTS, ignore_errors=True)
    RESULTS.mkdir()


def execute(tasks: list[Task], each: Callable[[Result], None]) -> list[Result]:
    def drain(task: Task) -> list[Result]:
        found = []
        for result in task():
            each(result)
            found.append(result)
        return found

    with batch.pool(JOBS) as pool:
        return [result for found in pool.map(drain, tasks) for result in found]


def plan(selection: Selection, build: Build, patched: Build) -> list[Task]:
    clear_results()
    tasks = []
    for suite in selection.suites or SUITES:
        found = selection.tasks(suite, build, patched)
        if not found and not selection.only:
            say(f"note: the {suite} suite has no tests to run here")
        tasks += found
    if not tasks:
        raise Error("no test matches that SUITE, MACHINE and ONLY")
    return tasks


def judged(tasks: list[Task], expectations: list[results.Expectation],
           quiet: bool = False) -> list[Result]:
    def judge(result: Result) -> None:
        results.judge(result, expectations)
        if not quiet:
            print(results.describe(result) + "\n", end="", flush=True)

    return execute(tasks, judge)


def run(tasks: list[Task], expectations: list[results.Expectation], everything: bool,
        afterwards: Callable[[list[Result]], list[Result]] | None = None) -> int:
    found = judged(tasks, expectations)
    for result in afterwards(found) if afterwards else ():
        print(results.describe(result))
        found.append(result)
    if everything:
        found += [Result(f"expected/{entry.pattern}", HOST, "fail",
                         f"listed in {shown(results.EXPECTED_HERE)}, but no such test ran")
                  for entry in expectations
                  if set(entry.machines) - set(MATRIX) and not is_slow(entry.pattern)
                  and not entry.inherited and not any(map(entry.covers, found))]
        found += [] if RELEASE else parity.unmatched(parity.load_differences(), found)
    results.write_junit(found, RESULTS / "junit.xml")
    print(results.summary(found))
    return int(any(result.status == "fail" for result in found))

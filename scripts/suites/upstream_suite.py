# SPDX-License-Identifier: GPL-2.0
"""The kernel's own perf tests, as an independent check."""

import re
import shlex
from xml.etree import ElementTree

from build.kernels import LIBPERF_TESTS, Build
from common import RELEASE
from guest.batch import Job, Outcome
from guest.machines import BOOTABLE
from suites import selftest_suite
from suites.results import Result

PERF_TESTS = ("perf stat tests", "perf record tests", "Object code reading",
              "Track with sched_switch", "User space counter")
IBS_TESTS = ("AMD IBS via core pmu", "AMD IBS software filtering")
HYBRID_TESTS = ("x86 hybrid", "x86 topdown", "perf stat tests")
RECORD = "perf record tests"
# The CPU that each runs on. Under QEMU 7.2, a busy CPU 0 can keep a busy CPU 1 from running at
# all. One of the tests of perf stat expects two runs of a program to migrate alike.
PINNED = {f"upstream/{RECORD}": 1, "upstream/perf stat tests": 0}
# These are slow, so each runs only where it shows something new. "x86 topdown" passes,
# having checked nothing, on a machine without PERF_METRICS.
MACHINES = {"icx": (*PERF_TESTS, "x86 topdown"), "spr": (), "zen2": IBS_TESTS[:1],
            "zen4": PERF_TESTS + IBS_TESTS, "adl": HYBRID_TESTS, "adl+atom-first": (RECORD,),
            "lnl": (*HYBRID_TESTS, RECORD)}
# Machines that also run the upstream selftest and libperf's tests
ONE_OF_EACH_VENDOR = ("icx", "zen4")
# The series adds these, so the stock perf lacks them.
METRICS_TESTS = ("x86 perf metrics groups", "perf metrics from the command line")
ADDED_TESTS = {"icx": METRICS_TESTS, "spr": METRICS_TESTS, "zen4": ("perf record drops events",)}
NOT_ON_BACKPORTS = (*METRICS_TESTS, "perf record drops events", "x86 topdown", IBS_TESTS[1])
# These need real events.
BRANCH_TESTS = {"icx": ("Check branch stack sampling", "perf record LBR tests"),
                "zen4": ("Check branch stack sampling",)}
VERDICT = re.compile(r"^ *[\d.]+: (.*?) *: (Ok|Skip|FAILED!)", re.M)
# Several of these tests pass with no PMU at all.
NEEDS_PMU = ("perf stat -x, -e instructions:u true 2>&1 | grep -q '^[1-9]' || "
             "{ echo 'The PMU counts no instructions'; exit 1; }; ")


class Libperf(Job):
    """Each failed assertion is a result, so that listing one hides no other."""

    def read(self, outcome: Outcome) -> list[Result]:
        failed = re.findall(r"FAILED tests/\S+:(\d+) (.*)", outcome.output)
        return [Result(f"{self.name}/{line}", "", "fail", message)
                for line, message in dict(failed).items()] or super().read(outcome)


class PerfTest(Job):
    """perf test returns 0 whatever happens, so read its JUnit report."""

    def read(self, outcome: Outcome) -> list[Result]:
        log, start, report = outcome.output.partition("<?xml")
        found = []
        # An older perf writes no report.
        for name, word in [] if report else VERDICT.findall(log):
            found.append(Result(self.name + f"/{name}" * (not self.name.endswith(name)), "",
                                {"Ok": "pass", "Skip": "skip"}.get(word, "fail"), log=log))
        for case in ElementTree.fromstring(start + report).iter("testcase") if report else ():
            name = case.attrib["name"]
            result = Result(self.name + f"/{name}" * (not self.name.endswith(name)), "", "pass",
                            log=log)
            for tag, status in (("skipped", "skip"), ("failure", "fail")):
                if (verdict := case.find(tag)) is not None:
                    result.status, result.reason = status, verdict.get("message", "")
            found.append(result)
        # A shell test's parts skip and fail on their own. Judge each, so that a skip
        # is no pass and listing one failure hides no other.
        parts = [Result(f"{self.name}/{part}", "", "skip" if verdict == "Skip" else "fail",
                        reason.strip(" :,-"), log=line)
                 for line, part, verdict, reason in
                 re.findall(r"^((.+?) +\[(Skip|Fail)(?:ped|ed)?(.*)\])", log, re.M)]
        if any(part.status == "fail" for part in parts) and "Unexpected signal" not in log:
            found = [Result(f"{self.name}/{part}", "", "pass")
                     for part in re.findall(r"^(.+?) +\[Success\]", log, re.M)]
        return found + parts


class BranchTest(PerfTest):
    @property
    def real(self) -> bool:
        return True


def perf_tests(names: tuple[str, ...], kind: type[PerfTest] = PerfTest) -> list[Job]:
    command = ("perf test -S -vv {}" if RELEASE
               else "rm -f report; perf test -S -vv --junit=report {}; cat report")
    return [kind(f"upstream/{name}", command.format(shlex.quote(name)))
            for name in names if not (RELEASE and name in NOT_ON_BACKPORTS)]


def jobs(build: Build, selftests: Build, machine: str) -> list[Job]:
    found: list[Job] = []
    if machine in ONE_OF_EACH_VENDOR:
        found += selftest_suite.cases("upstream", selftests.selftests / "remove_on_exec")
        found += [Libperf(f"upstream/libperf/{test}", f"{build.libperf / test}")
                  for test in LIBPERF_TESTS]
    found += perf_tests(MACHINES[machine])
    found += perf_tests(BRANCH_TESTS.get(machine, ()), BranchTest)
    if build.label != "stock":
        found += perf_tests(ADDED_TESTS.get(machine, ()))
    for job in found:
        if job.name in PINNED and BOOTABLE[machine].cpus > 1:
            job.command = job.command.replace("perf test",
                                              f"taskset -c {PINNED[job.name]} perf test")
        job.command = NEEDS_PMU + job.command
    return found

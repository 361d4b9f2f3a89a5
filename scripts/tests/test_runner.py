# SPDX-License-Identifier: GPL-2.0
"""What make test and make compare conclude from what a guest does."""

import tempfile
import unittest
from pathlib import Path
from unittest import mock

from build.kernels import Build
from common import RESULTS, TREE, Error
from guest import batch
from guest.batch import Job, Outcome
from guest.qemu import Guest
from suites import compare, own_tests, results
from suites.kunit_suite import Suite
from suites.results import OwnTest, Result
from suites.selftest_suite import Case

SUITE = Suite("kunit/perf_x", "", cases=[f"kunit/perf_x.{name}" for name in "abc"])
HEADER = ["    KTAP version 1", "    # Subtest: perf_x", "    1..3"]


def statuses(found: list[Result]) -> dict[str, str]:
    return {result.name.removeprefix("kunit/perf_x."): result.status for result in found}


class Expectations(unittest.TestCase):
    def judged(self, listing: str, status: str, stock: bool = False, own=None) -> str:
        with tempfile.NamedTemporaryFile("w") as file:
            print(listing, file=file, flush=True)
            result = Result("kunit/a.b", "icx", status)
            results.judge(result, results.load_expectations(stock, Path(file.name), own))
        return result.status

    def test_verdicts(self) -> None:
        for listing, status, verdict in (("", "pass", "pass"), ("", "skip", "fail"),
                                         ("Skip|kunit/a.*|ICX, spr|why\r", "skip", "skip"),
                                         ("skip | kunit/* | all | why", "fail", "fail"),
                                         ("fail | kunit/* | all | why", "fail", "xfail"),
                                         ("fail | kunit/* | all | why", "pass", "fail"),
                                         ("fail | kunit/* | all | why", "skip", "fail"),
                                         ("fail | kunit/* | k10 | why", "fail", "fail"),
                                         ("stock-fail | kunit/* | all | why", "fail", "fail")):
            self.assertEqual(self.judged(listing, status), verdict, listing)
        self.assertEqual(self.judged("stock-fail | * | all | why", "fail", stock=True), "xfail")

    def test_only_stock_is_free_to_fail(self) -> None:
        for stock, verdicts in ((True, "xpass xfail fail"), (False, "pass fail fail")):
            self.assertEqual([self.judged("stock-may-fail | kunit/* | all | why", status, stock)
                              for status in ("pass", "fail", "skip")], verdicts.split())

    def test_verdicts_with_some_postings(self) -> None:
        mine, elsewhere = (OwnTest("kunit/A.", "icx"),), (OwnTest("kunit/a.", "spr"),)
        for kind, own, verdicts in (("stock-fail", elsewhere, "xpass xfail fail"),
                                    ("stock-fail", mine, "pass fail fail"),
                                    ("stock-skip", (), "pass fail skip"),
                                    ("stock-skip", mine, "pass fail fail"),
                                    ("fail", (), "fail xfail fail"), ("#", (), "pass fail fail")):
            self.assertEqual([self.judged(f"{kind} | kunit/* | all | why", status, own=own)
                              for status in ("pass", "fail", "skip")], verdicts.split(), kind)
        self.assertEqual(results.totals([Result("a", "", "xpass")]),
                         "0 passed, 0 failed, 1 skipped")

    def test_own_test_must_be_seen(self) -> None:
        own = tuple(OwnTest(f"kunit/perf_x.{name}", "icx") for name in "abcd")
        found = [Result("kunit/perf_x.a.one", "icx", "pass"),
                 Result("kunit/perf_x.b", "icx", "skip"), Result("kunit/perf_x.d", "spr", "pass")]
        with mock.patch.object(own_tests.kunit_suite, "suites", return_value=[SUITE]):
            self.assertEqual(statuses(own_tests.unseen(own, found, Build(TREE, "", ""))),
                             {"b": "fail", "c": "skip", "d": "fail"})

    def test_bad_lines(self) -> None:
        for listing in ("fail | a | all |", "flaky | a | all | why", "fail | a | p4 | why"):
            self.assertRaisesRegex(Error, ":1: ", self.judged, listing, "pass")


class Reading(unittest.TestCase):
    def test_warn_fails_only_its_kunit_case(self) -> None:
        messages = [*HEADER, "pmusim: expect: WARNING", "WARNING: wanted", "    ok 1 a",
                    "WARNING: not wanted", "    ok 2 b", "    ok 3 c # SKIP why", "ok 1 perf_x"]
        self.assertEqual(statuses(SUITE.results(Outcome("", messages, 0, ""))),
                         {"a": "pass", "b": "fail", "c": "skip"})

    def test_each_checker_fails_a_job_that_returns_0(self) -> None:
        for report in ("WARNING: possible circular locking dependency detected",
                       "WARNING: inconsistent lock state", "[ BUG: Invalid wait context ]",
                       "turning off the locking correctness validator.",
                       "Disabling lock debugging due to kernel taint",
                       "BUG: KASAN: slab-use-after-free in f+0x1/0x2",
                       "UBSAN: shift-out-of-bounds in f.c:1:2",
                       "NMI: PCI system error (SERR) for reason ff on CPU 0.",
                       "NMI: IOCK error (debug interrupt?) for reason 61 on CPU 0."):
            found = Job("a", "").results(Outcome("", [report], 0, ""))
            self.assertEqual([(result.status, result.reason) for result in found],
                             [("fail", report)])
            excused = Outcome("", [f"pmusim: expect: {report[:20]}", report], 0, "")
            self.assertEqual(statuses(Job("a", "").results(excused)), {"a": "pass"})

    def test_each_parameter_is_a_result(self) -> None:
        messages = [*HEADER, "        KTAP version 1", "        # Subtest: a",
                    "        ok 1 one", "        not ok 2 two", "    not ok 1 a",
                    "    ok 2 b", "    ok 3 c", "not ok 1 perf_x"]
        self.assertEqual(statuses(SUITE.results(Outcome("", messages, 0, ""))),
                         {"a.one": "pass", "a.two": "fail", "b": "pass", "c": "pass"})

    def test_crash_fails_its_kunit_case_and_requeues_the_rest(self) -> None:
        outcome = Outcome("", [*HEADER, "    ok 1 a", "Oops: 0000"], None, "the guest crashed")
        self.assertEqual(statuses(SUITE.results(outcome)), {"a": "pass", "b": "fail"})
        self.assertEqual([job.append for job in SUITE.left_over(outcome)],
                         ["kunit.filter_glob=perf_x.c"])

    def test_silence_is_a_failure(self) -> None:
        for job in (SUITE, Case("selftest", "")):
            self.assertEqual(statuses(job.results(Outcome("", [], 0, ""))), {job.name: "fail"})

    def test_selftest_directives(self) -> None:
        for line, status in (("ok 1 a", "pass"), ("ok 1 a # SKIP why", "skip"),
                             ("ok 1 a # XFAIL why", "fail"), ("not ok 1 a", "fail")):
            outcome = Outcome(f"TAP version 13\n1..1\n{line}\n", [], 0, "")
            self.assertEqual(statuses(Case("a", "").results(outcome)), {"a": status})

    def test_compare_marks_what_is_still_wrong(self) -> None:
        def result(name: str, status: str, value: int) -> Result:
            return Result(name, "icx", status, log=f"# compare: {name} | case | {value} | 0\n")

        table = compare.table([result("uncore", "fail", 7), result("counts", "fail", 8)],
                              [result("uncore", "fail", 6), result("counts", "pass", 0)])
        self.assertEqual([" ".join(row.split()) for row in table.splitlines()[1:]],
                         ["counts case icx 8 0 0 fixed", "uncore case icx 7 6 0 STILL WRONG"])

    def test_compare_gives_costs_a_column_for_each_machine(self) -> None:
        def result(machine: str, accesses: int, instructions: int) -> Result:
            return Result("cost", machine, "pass",
                          log=f"# compare: accesses | case | {accesses} | 6\n"
                              f"# compare: instructions | case | {instructions} |\n")

        tables = compare.table([result("zen4", 5, 200), result("icx", 8, 100)],
                               [result("zen4", 6, 210), result("icx", 4, 106)]).split("\n\n")
        self.assertEqual([" ".join(table.splitlines()[1].split()) for table in tables],
                         ["case 8 -> 4 (6) 5 -> 6 (6) TOO MANY",
                          "case 100 -> 106 (1.06) TOO MANY 200 -> 210 (1.05)"])


class Recovery(unittest.TestCase):
    def test_carries_on_after_a_report_a_crash_and_a_hang(self) -> None:
        RESULTS.mkdir(exist_ok=True)
        jobs = [Job("warns", "echo WARNING: here >/dev/kmsg"), Job("between", "true"),
                Job("crashes", "echo c >/proc/sysrq-trigger"), Job("hangs", "while :; do :; done"),
                Job("after", "true")]
        found = list(batch.run_jobs(Guest(Build(TREE, "", "patched"), "none"), jobs, 5))
        self.assertEqual([(result.status, result.reason.split()[:2]) for result in found],
                         [("fail", ["WARNING:", "here"]), ("pass", []),
                          ("fail", ["Kernel", "panic"]), ("fail", ["still", "running"]),
                          ("pass", [])])

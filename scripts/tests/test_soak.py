# SPDX-License-Identifier: GPL-2.0
"""make soak's budget and memory, and the upkeep of its mutants."""

import contextlib
import io
import tempfile
import threading
import time
import unittest
from collections import Counter
from pathlib import Path
from unittest import mock

from build.kernels import Build
from common import TREE, Error
from guest import batch
from guest.machines import BOOTABLE
from series import store
from series.vcs import ask, git, scratch_index
from suites import compiles, coverage, mutants, runner, soak
from suites.results import HOST, Result
from tests.checkout import MakeTest


class Budget(unittest.TestCase):
    def setUp(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "results").mkdir()
        self.enterContext(mock.patch.multiple(soak, FOLDER=folder, PASSED=folder / "passed",
                                              RESULTS=folder / "results"))
        self.enterContext(mock.patch.object(runner, "clear_results"))
        self.ran: list[str] = []

    def check(self, name: str, inputs: str = "", seconds: int = 0) -> soak.Check:
        def task():
            self.ran.append(name)
            time.sleep(seconds)
            if name == "broken":
                raise Error("it did not build")
            if name != "silent":
                yield Result(name, HOST, "skip" if name == "skipped" else "pass")

        return soak.Check(name, inputs, task)

    def soak(self, seconds: int, *checks: soak.Check) -> tuple[int, str]:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            status = soak.work_through(list(checks), seconds, remember=True)
        return status, printed.getvalue().splitlines()[-1]

    def test_goes_on_where_time_ran_out(self) -> None:
        self.assertEqual(self.soak(1, self.check("a"), self.check("b", seconds=100),
                                   self.check("c")), (0, "1 passed, 0 failed, 2 skipped"))
        self.soak(0, *map(self.check, "abc"))
        self.assertEqual(self.ran, ["a", "b", "b", "c"])

    def test_repeats_what_failed_or_changed(self) -> None:
        for inputs in ("old", "new"):
            self.assertEqual(self.soak(0, self.check("broken"), self.check("a", inputs)),
                             (1, "1 passed, 1 failed, 0 skipped"))
        self.assertEqual(self.ran, ["broken", "a"] * 2)

    def test_only_a_pass_is_remembered(self) -> None:
        for _ in range(2):
            self.assertEqual(self.soak(0, self.check("silent"), self.check("skipped")),
                             (1, "0 passed, 1 failed, 1 skipped"))
        self.assertEqual(self.ran, ["silent", "skipped"] * 2)

    def test_an_error_stops_no_later_guest(self) -> None:
        stop = self.enterContext(mock.patch.object(batch, "STOP", threading.Event()))
        broken = soak.Check("a", "", lambda: iter(runner.execute([self.check("broken").task], id)))
        later = soak.Check("b", "", lambda: iter([
            Result("b", HOST, "fail" if stop.is_set() else "pass")]))
        self.assertEqual(self.soak(0, broken, later), (1, "1 passed, 1 failed, 0 skipped"))


class Sources(unittest.TestCase):
    def repeated_by(self, path: str) -> set[str]:
        with scratch_index() as index:
            git("read-tree", "HEAD", index=index)
            git("rm", "--cached", "-rf", path, index=index)
            changed = ask("write-tree", index=index)
        return {kind for kind in (*soak.UNUSED, "upstream")
                if soak.sources(kind, changed) != soak.sources(kind, "HEAD")}

    def test_a_driver_or_the_checker_repeats_everything(self) -> None:
        for path in ("arch/x86/events/core.c", "arch/x86/events/tests/lib/checker.c"):
            self.assertEqual(self.repeated_by(path), {*soak.UNUSED, "upstream"})

    def test_a_test_repeats_its_own_kind(self) -> None:
        self.assertEqual(self.repeated_by(f"{soak.PROGRAMS}/parity/main.c"), {"parity", "upstream"})
        self.assertEqual(self.repeated_by("arch/x86/events/tests/core/delta_kunit.c"),
                         {"kunit", "configs", "guest suites", "upstream"})
        self.assertEqual(self.repeated_by("Documentation/arch/x86/pmi.rst"), set())


class DebugShares(unittest.TestCase):
    def test_together_they_are_the_whole(self) -> None:
        built = Build(TREE, "HEAD", "patched")
        self.enterContext(mock.patch.object(Build, "update"))

        def planned(share: str) -> list[str]:
            selection = runner.Selection([], [], "", 1, "", share=share)
            return [repr(task) for suite in soak.GUEST_SUITES
                    for task in selection.tasks(suite, built, built)]

        shares = [planned(machine) for machine in BOOTABLE]
        self.assertTrue(all(shares))
        self.assertCountEqual(sum(shares, []), planned(""))

    def test_coverage_sums_them_and_runs_one_that_left_no_lines(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch.object(soak.kernels, "debug"))
        report = self.enterContext(mock.patch.object(coverage, "report", return_value=[]))
        coverage.save({"a.c": Counter({1: 2, 2: 0, 3: 0})}, folder / "here")

        def share():
            coverage.save({"a.c": Counter({1: 1, 2: 5, 3: 0})}, folder / "elsewhere")
            yield Result("ran", HOST, "pass")

        found = soak.debug_coverage({folder / name: soak.Check(name, "", share)
                                     for name in ("here", "elsewhere")})
        self.assertEqual([result.name for result in found], ["ran"])
        self.assertEqual(dict(report.call_args.args[1]["a.c"]), {1: 3, 2: 5, 3: 0})


class Mutants(unittest.TestCase):
    def problems(self, listing: str) -> str:
        stored = store.load()[:1]
        with tempfile.NamedTemporaryFile("w") as file:
            print(listing, file=file, flush=True)
            return "\n".join(mutants.problems(stored,
                                              mutants.read_list(stored, Path(file.name))))

    def test_missing_and_stale_entries(self) -> None:
        found = self.problems("typo | ICX | kunit/a\r\n\nstale | icx | kunit/a\n@ Kbuild\n- gone")
        self.assertIn(f"{store.load()[0].patches[0].name} has no entry", found)
        self.assertIn("typo does not apply", found)
        self.assertIn("Kbuild has 0 matches for: gone", found)

    def test_entry_belongs_with_its_patch(self) -> None:
        stored = store.load()[:1]
        for posting, faults in ((stored[0].name, 0), ("other", 1)):
            entry = mutants.Mutant("a", "none", "", stored[0].patches[0],
                                   f"patches/{posting}/mutants.txt")
            self.assertEqual(sum(f"belongs in patches/{stored[0].name}/" in problem
                                 for problem in mutants.problems(stored, [entry])), faults)

    def test_bad_lines(self) -> None:
        for listing in ("a | p4 | kunit/a", "- text", "a | icx"):
            self.assertRaisesRegex(Error, ":1: ", self.problems, listing)


class Postings(unittest.TestCase):
    def test_fix_without_a_test_of_its_own_fails(self) -> None:
        posting = store.Posting("untested", False, [], section="fixes")
        request = soak.Request(runner.Selection(["postings"], [], "", 1, ""), 0, 1, False)
        checks = [check for check in soak.checks(request, [posting], Build(TREE, "HEAD", ""))
                  if check.name.startswith("postings/")]
        self.assertEqual([(result.name, result.status) for check in checks
                          for result in check.task()], [("postings/untested", "fail")])


class Warnings(unittest.TestCase):
    def test_a_moved_warning_is_not_new(self) -> None:
        old = compiles.warnings("  CC a.o\na.c:7:1: warning: unused x\n")
        new = compiles.warnings("a.c:9:1: warning: unused x\na.c:10:1: warning: unused y\n")
        self.assertEqual(new - old, {"a.c: warning: unused y"})


class Variables(MakeTest):
    def test_bad_values(self) -> None:
        for setting in ("MINUTES=soon", "MINUTES=0", "SEED=-1", "SUITE=kunit"):
            self.assertIn(setting, self.refused("soak", setting))

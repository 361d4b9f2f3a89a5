# SPDX-License-Identifier: GPL-2.0
"""What the parity suite concludes from the output of two kernels."""

import tempfile
import unittest
from pathlib import Path

from common import Error
from guest.batch import Outcome
from suites import parity
from suites.results import Result
from tests.checkout import MakeTest

SAMPLES = "delivered | samples | 3 | 3"


def result(*lines: str, trials: int = parity.SHORT) -> Result:
    """A run whose last trial has these lines."""
    log = [f"trial {number} | late 40000\nrequired | wait status | 0 | 0\n{SAMPLES}"
           for number in range(trials)]
    return Result("parity/sleep", "zen4", "pass", log="\n".join([*log, "with | cycles", *lines]))


def verdict(stock: Result, patched: Result, differences=(), seed=None) -> Result:
    return parity.Comparison(Path(), list(differences), seed).verdict(stock, patched)


class Rules(unittest.TestCase):
    def test_each_rule(self) -> None:
        for rule, stock, patched, truth, status in (
                ("exact", 5, 5, 5, "pass"), ("exact", 5, 6, 5, "fail"), ("exact", 4, 9, 5, "pass"),
                ("exact", 0, 1, 0, "fail"), ("exact", 1, 0, 0, "pass"),
                ("delivered", 2, 1, 3, "fail"), ("delivered", 2, 3, 3, "pass"),
                ("delivered", 3, 4, 3, "fail"), ("delivered", 4, 3, 3, "pass"),
                ("delivered", 4, 2, 3, "fail"),
                ("required", 1, 0, 1, "fail"), ("required", 0, 1, 1, "fail"),
                ("cost", 2, 12, 0, "pass"), ("cost", 2, 13, 0, "fail")):
            right = f"{rule} | it | {truth} | {truth}"
            found = verdict(*(result(right, f"{rule} | it | {seen} | {truth}")
                              for seen in (stock, patched)))
            self.assertEqual(found.status, status, (rule, stock, patched, truth))

    def test_failure_says_how_to_replay_it(self) -> None:
        worse = "delivered | samples | 0 | 3"
        self.assertEqual(verdict(result(SAMPLES), result(worse)).reason,
                         "samples: stock 3, patched 0, true 3, in trial 35: late 40000; cycles "
                         "(replay: make test SUITE=parity MACHINE=zen4 ONLY=parity/sleep)")
        long = verdict(*(result(line, trials=parity.LONG) for line in (SAMPLES, worse)), seed=7)
        self.assertIn("(replay: make soak ONLY=parity/zen4/sleep SEED=7)", long.reason)

    def test_missing_observation(self) -> None:
        self.assertIn("patched nothing", verdict(result(SAMPLES), result()).reason)

    def test_parts_keep_in_step_after_stock_refuses(self) -> None:
        opens, refused = "exact | open | 1 | 1", "exact | open | -22 | 1"
        found = verdict(result("part 0", refused, "part 1", opens),
                        result("part 0", opens, refused, "part 1", opens))
        self.assertEqual(found.status, "pass")

    def test_nothing_passes_vacuously(self) -> None:
        for run, reason in ((result(trials=0), "stock ran 0 of"),
                            (result("exact | count | 0 | 9"), "count: stock was never right"),
                            (result("delivered | signals | 0 | 0", "delivered | signals | 1 | 2"),
                             "signals: stock was never right")):
            found = verdict(run, run)
            self.assertEqual(found.status, "fail")
            self.assertIn(reason, found.reason)

    def test_stock_may_warn_but_not_hang(self) -> None:
        job = parity.Reference("parity/sleep", "")
        self.assertEqual(job.results(Outcome("", ["WARNING: here"], 0, ""))[0].status, "pass")
        hung = job.results(Outcome(result().log, [], None, "still running"))[0]
        self.assertIn("stock kernel: still running", verdict(hung, result()).reason)


class Differences(unittest.TestCase):
    def load(self, listing: str) -> list[parity.Difference]:
        with tempfile.NamedTemporaryFile("w") as file:
            print(listing, file=file, flush=True)
            return parity.load_differences(Path(file.name))

    def test_an_entry_excuses_only_what_it_names(self) -> None:
        for listing, matches in (("parity/sleep | all | samples: *; cycles | why", True),
                                 ("parity/sleep | icx | samples: * | why", False),
                                 ("parity/read | all | samples: * | why", False),
                                 ("parity/sleep | all | signals: * | why", False)):
            listed = self.load(listing)
            found = verdict(result(SAMPLES), result("delivered | samples | 0 | 3"), listed)
            self.assertEqual(found.status == "pass", matches, listing)
            self.assertEqual(not parity.unmatched(listed, [found]), matches, listing)

    def test_a_rare_entry_need_not_be_met(self) -> None:
        listed = self.load("soak/parity/sleep | all | samples: * | why")
        found = verdict(result(SAMPLES), result("delivered | samples | 0 | 3"), listed)
        self.assertEqual(found.status, "pass")
        self.assertEqual(parity.unmatched(listed, []), [])

    def test_bad_lines(self) -> None:
        for listing in ("parity/nmi | all | * |", "parity/nmi | p4 | * | why"):
            self.assertRaisesRegex(Error, ":1: ", self.load, listing)


class Variables(MakeTest):
    def test_needs_the_patched_kernel(self) -> None:
        for setting in ("STOCK=1", "DEBUG=1"):
            self.assertIn(setting, self.refused("test", "SUITE=parity", setting))

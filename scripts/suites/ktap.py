# SPDX-License-Identifier: GPL-2.0
"""Read KTAP and TAP with the kernel's own parser."""

import importlib
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from common import RELEASE, TREE

STATUS = {"SUCCESS": "pass", "SKIPPED": "skip"}


class Case(NamedTuple):
    name: str
    status: str
    reason: str
    # Every other line since the previous result.
    log: list[str]
    has_subtests: bool


def walk(test: Any, prefix: str) -> Iterator[Case]:
    for child in test.subtests:
        # A planned test that never reported has no name.
        if child.name:
            name = prefix + child.name.strip()
            yield from walk(child, name + ".")
            yield Case(name, STATUS.get(child.status.name, "fail"),
                       getattr(child, "skip_reason", ""), child.log, bool(child.subtests))


def parse(lines: list[str]) -> list[Case]:
    """Every test that reported, each after its subtests, under its dotted name."""
    folder = str(TREE / "tools/testing/kunit")
    if folder not in sys.path:
        sys.path.append(folder)
    printer, parser = map(importlib.import_module, ("kunit_printer", "kunit_parser"))
    if RELEASE:
        # The older parser takes no printer.
        printer.stdout.print = lambda message: None
        return list(walk(parser.parse_run_tests(lines), ""))
    return list(walk(parser.parse_run_tests(lines, printer.Printer(print=False)), ""))

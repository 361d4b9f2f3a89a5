# SPDX-License-Identifier: GPL-2.0
"""Test results: judge them against the list of expectations, and report them."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from xml.etree import ElementTree

from common import RELEASE, ROOT, SCRIPTS, Error, read, shown, tail
from guest.machines import matching

EXPECTED = SCRIPTS / "expected.txt"
# What a long-term release adds to that
EXPECTED_HERE = ROOT / f"backports/{RELEASE}/expected.txt" if RELEASE else EXPECTED
KINDS = ("skip", "fail", "stock-skip", "stock-fail", "stock-may-fail")
HOST = "host"


@dataclass
class Result:
    name: str
    machine: str
    # pass, fail or skip. Once judged, also xfail for a listed failure, and xpass
    # for a test that passed but was free to fail.
    status: str
    reason: str = ""
    log: str = ""
    seconds: float = 0
    # A skip for what this host lacks, which no list can know of.
    host_lacks: bool = False


@dataclass(frozen=True)
class OwnTest:
    """A test that shows a posting to work, named as for ONLY=."""

    name: str
    machine: str

    def names(self, name: str) -> bool:
        return fnmatchcase(name.lower(), f"*{self.name.lower()}*")

    def covers(self, result: Result) -> bool:
        return result.machine == self.machine and self.names(result.name)


@dataclass(frozen=True)
class Expectation:
    kind: str
    pattern: str
    machines: tuple[str, ...]
    reason: str
    unless: tuple[OwnTest, ...] = ()
    # From the main series' list, so its test may not exist on this release.
    inherited: bool = False

    def covers(self, result: Result) -> bool:
        return (fnmatchcase(result.name, self.pattern)
                and (self.machines == ("all",) or result.machine in self.machines)
                and not any(test.covers(result) for test in self.unless))


def load_expectations(stock: bool, path: Path = EXPECTED_HERE,
                      own: tuple[OwnTest, ...] | None = None) -> list[Expectation]:
    """For a kernel with only some postings, own lists their tests."""
    found = []
    for number, line in enumerate(read(path).splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        where, fields = f"{shown(path)}:{number}", [part.strip() for part in line.split("|", 3)]
        if len(fields) < 4 or not all(fields):
            raise Error(f"{where}: expected 'KIND | TEST | MACHINES | REASON'")
        kind = fields[0].lower()
        if kind not in KINDS:
            raise Error(f"{where}: {kind} is not one of {', '.join(KINDS)}")
        machines = ("all",) if fields[2].lower() == "all" else matching(fields[2], where)
        if stock or not kind.startswith("stock-"):
            found.append(Expectation(kind.removeprefix("stock-"), fields[1], machines, fields[3]))
        elif own is not None:
            found.append(Expectation("skip" if kind == "stock-skip" else "may-fail",
                                     fields[1], machines, fields[3], own))
    if RELEASE and path != EXPECTED:
        # An older stock kernel need not have a fault that the main one has.
        inherited = load_expectations(False, EXPECTED, () if stock else own)
        found = [replace(entry, inherited=True) for entry in inherited] + found
    return found


def judge(result: Result, expectations: list[Expectation]) -> None:
    if result.host_lacks:
        return
    listed = {entry.kind: entry.reason for entry in expectations if entry.covers(result)}
    if result.status in listed:
        result.reason = listed[result.status]
        result.status = "xfail" if result.status == "fail" else "skip"
    elif result.status == "skip":
        result.status = "fail"
        result.reason = f"skipped, but not listed in {shown(EXPECTED_HERE)}: {result.reason}"
    elif result.status == "pass" and "fail" in listed:
        result.status = "fail"
        result.reason = f"passed, but {shown(EXPECTED_HERE)} lists it as failing: {listed['fail']}"
    elif "may-fail" in listed:
        result.status = "x" + result.status
        result.reason = f"may pass or fail; on stock: {listed['may-fail']}"


def describe(result: Result) -> str:
    line = f"{result.status.upper():5} {result.machine:4} {result.name}"
    return f"{line}: {result.reason}" if result.reason else line


def write_junit(results: list[Result], path: Path) -> None:
    def printable(text: str) -> str:
        return re.sub(r"[\x00-\x08\x0b-\x1f]", "", text)

    counts = Counter(result.status for result in results)
    suite = ElementTree.Element("testsuite", name="x86-pmu", tests=str(len(results)),
                                failures=str(counts["fail"]),
                                skipped=str(len(results) - counts["pass"] - counts["fail"]))
    for result in results:
        group, _, name = result.name.partition("/")
        case = ElementTree.SubElement(suite, "testcase", classname=f"{group}.{result.machine}",
                                      name=printable(name), time=f"{result.seconds:.2f}")
        if result.status != "pass":
            ElementTree.SubElement(case, "failure" if result.status == "fail" else "skipped",
                                   message=printable(result.reason)).text = printable(result.log)
    ElementTree.ElementTree(suite).write(path, "utf-8", xml_declaration=True)


def totals(results: list[Result]) -> str:
    counts = Counter(result.status for result in results)
    return (f"{counts['pass']} passed, {counts['fail']} failed, "
            f"{len(results) - counts['pass'] - counts['fail']} skipped")


def summary(results: list[Result]) -> str:
    counts = Counter(result.status for result in results)
    lines = [f"\n{describe(result)}\n{tail(result.log, 40)}"
             for result in results if result.status == "fail"]
    if counts["xfail"]:
        lines.append(f"\n{counts['xfail']} listed failures count as skipped.")
    if counts["xpass"]:
        lines.append(f"\n{counts['xpass']} tests that passed were free to fail, and count as "
                     "skipped.")
    return "\n".join([*lines, "", totals(results)])

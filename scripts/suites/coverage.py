# SPDX-License-Identifier: GPL-2.0
"""Line coverage of the PMU drivers, from the counters that the debug kernel's guests saved."""

import json
import os
import re
import shutil
from collections import Counter, defaultdict
from pathlib import Path

from build.kernels import Build
from common import RESULTS, output, read
from series.vcs import BASE, git
from suites.results import HOST, Result

EVENTS = "arch/x86/events/"
# The percentage of lines that must run in some of upstream's files
UPSTREAM = {EVENTS + name: percent for name, percent in (
    ("core.c", 0), ("amd/core.c", 0), ("amd/ibs.c", 60), ("intel/core.c", 0), ("intel/ds.c", 60),
    ("intel/uncore.c", 0))}
# In each file that the series adds
MIN_PERCENT = 90
# Of all the lines that the series adds to upstream's files
ADDED_LINES, MIN_ADDED_PERCENT = "lines added to upstream's files", 95

# How often each line of each source ran
Runs = dict[str, Counter[int]]


def merge(build: Build) -> list[Path]:
    """Sum the guests' counters, and put the compiler's notes beside them for gcov."""
    total = RESULTS.resolve() / "coverage"
    shutil.rmtree(total, ignore_errors=True)
    for saved in RESULTS.resolve().glob(f"{build.label}-*/output/gcov"):
        # Under lockdown a guest cannot read its counters.
        if not any(saved.rglob("*.gcda")):
            continue
        if total.exists():
            output(["gcov-tool", "merge", "-o", total, total, saved])
        else:
            shutil.copytree(saved, total)
    counters = sorted(total.rglob("*.gcda"))
    for notes in (path.with_suffix(".gcno") for path in counters):
        notes.symlink_to(build.kernel / notes.relative_to(total))
    return counters


def count_lines(build: Build) -> Runs:
    """What the guests in build/results have run, in whichever object."""
    runs: Runs = defaultdict(Counter)
    for path in merge(build):
        for source in json.loads(output(["gcov", "--json-format", "--stdout", path]))["files"]:
            for line in source["lines"]:
                name = os.path.normpath(source["file"]).removeprefix("../")
                runs[name][line["line_number"]] += line["count"]
    return runs


def save(runs: Runs, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(runs))


def load(paths: list[Path]) -> Runs:
    runs: Runs = defaultdict(Counter)
    for path in paths:
        for name, lines in json.loads(read(path)).items():
            runs[name].update({int(number): count for number, count in lines.items()})
    return runs


def added_lines(build: Build, runs: Runs) -> dict[str, int]:
    """How often each line ran that the series adds to one of upstream's files."""
    diff = git("diff-tree", "-r", "-U0", "--diff-filter=M", BASE, build.snapshot, "--", EVENTS)
    found: dict[str, int] = {}
    for part in diff.split("\n+++ b/")[1:]:
        name = part.partition("\n")[0]
        for first, count in re.findall(r"(?m)^@@ \S+ \+(\d+),?(\d*)", part):
            found |= {f"{name.removeprefix(EVENTS)}:{number}": runs[name][number]
                      for number in range(int(first), int(first) + int(count or 1))
                      if number in runs.get(name, ())}
    return found


def judge(name: str, lines: dict[str, int], percent: int) -> Result:
    missed = [line for line, count in lines.items() if not count]
    ran = len(lines) - len(missed)
    enough = ran and 100 * ran >= percent * len(lines)
    return Result(f"coverage/{name}", HOST, "pass" if enough else "fail",
                  f"{ran:4} of {len(lines):4} lines, {100 * ran // max(len(lines), 1):3}%",
                  f"These lines never ran: {' '.join(missed)}")


def report(build: Build, runs: Runs) -> list[Result]:
    """Print the table, and return a result for each file."""
    measured = bool(runs)
    added = git("diff-tree", "-r", "--name-only", "--diff-filter=A", BASE, build.snapshot,
                "--", EVENTS, "include/linux", f":!{EVENTS}tests").splitlines()
    found = []
    print("\nLine coverage")
    for name in [*added, *UPSTREAM]:
        obj = (build.kernel / name).with_suffix(".o")
        if name.endswith(".c") and name not in runs and measured and obj.exists():
            print(f"  {name:45} has no line that gcov can count")
        elif name.endswith(".c") or name in runs:
            lines = {str(number): count for number, count in sorted(runs[name].items())}
            found.append(judge(name, lines, UPSTREAM.get(name, MIN_PERCENT)))
            print(f"  {name:45} {found[-1].reason}")
    found.append(judge(ADDED_LINES, added_lines(build, runs), MIN_ADDED_PERCENT))
    print(f"  {ADDED_LINES:45} {found[-1].reason}\n{found[-1].log}")
    return found

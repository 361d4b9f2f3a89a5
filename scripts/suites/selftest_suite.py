# SPDX-License-Identifier: GPL-2.0
"""kselftest_harness programs, run one case at a time."""

import os
import re
import shlex
import subprocess
import textwrap
from pathlib import Path

from build.kernels import Build
from common import Error, read
from guest.batch import Job, Outcome
from suites import ktap
from suites.results import Result


class Case(Job):
    def read(self, outcome: Outcome) -> list[Result]:
        # The parser takes XFAIL for a pass; expected failures belong in the one list.
        hidden = re.search(r"^ok .* # XFAIL", outcome.output, re.M)
        return [Result(self.name, "", "fail" if hidden else case.status, case.reason)
                for case in ktap.parse(outcome.output.splitlines())]


def case_names(program: Path) -> list[str]:
    """Read the harness's table: per fixture, a column of variants and one of tests."""
    table = subprocess.run([program, "-l"], capture_output=True, text=True, timeout=30).stderr
    if not table.startswith("# FIXTURE"):
        raise Error(f"{program.name} lists no tests; it must use kselftest_harness.h")
    names = []
    for block in re.split(r"^-+\n", table.partition("\n")[2], flags=re.M):
        fixture, variants, tests = block.split()[0], list[str](), list[str]()
        for row in block.splitlines():
            row = row[max(20, row.index(" ")) + 1:]
            variants += row.partition(" ")[0].split()
            tests += row[max(25, row.index(" ")) + 1:].split()
        names += [".".join(filter(None, (fixture, variant, test)))
                  for variant in variants or [""] for test in tests]
    return names


def cases(suite: str, program: Path) -> list[Job]:
    # A page fault that waits for the host would make the clock jump in mid-test.
    cache = f"preload {program} /lib/x86_64-linux-gnu/lib[cm].so.6 /bin/sh /bin/true"
    return [Case(f"{suite}/{program.name}/{name}", f"{cache}; {program} -r {name}")
            for name in case_names(program)]


def alias(name: str) -> str:
    """ONLY=pmu_defect_stress selects these four programs, as earlier manuals promise."""
    return re.sub(r"/pmu_defect_(child_time|group_move|pair|throttle)/", "/pmu_defect_stress/",
                  name)


def example(build: Build) -> Job:
    """The script in the simulator's document, as a reader would paste it."""
    text = read(build.source / "Documentation/arch/x86/pmusim.rst")
    block = re.search(r"^  #!/bin/sh.*\n(  .*\n|\n)+", text, re.M)
    if not block:
        raise Error("pmusim.rst has no example script")
    script = shlex.quote(textwrap.dedent(block[0]))
    return Job("selftests/pmusim.rst/example",
               f"printf %s {script} >example && chmod +x example && ./example")


def programs(build: Build, pattern: str) -> list[Path]:
    return [path for path in sorted(build.selftests.glob(pattern))
            if path.is_file() and os.access(path, os.X_OK)]

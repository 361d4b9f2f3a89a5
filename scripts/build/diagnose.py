# SPDX-License-Identifier: GPL-2.0
"""make diagnose: the check of the running kernel and its PMU. It needs no kernel tree."""

import subprocess
import tempfile
from pathlib import Path

from build import workspace
from common import ROOT, TOP, Command, output, tied

PACKAGES = ("gcc", "libc6-dev")
SOURCE = ROOT / "diagnose"
SELFTESTS = ROOT / "tools/testing/selftests/perf_events"
FOLDER = TOP / "diagnose"
PROGRAM = FOLDER / "diagnose"
REPORT = FOLDER / "report.txt"


def sources() -> list[Path]:
    return [*sorted(SOURCE.glob("*.c")), SELFTESTS / "lib/ring.c", SELFTESTS / "lib/sysfs.c"]


def compile_to(program: Path, extra: Command = ()) -> None:
    output(["gcc", "-std=gnu11", "-O2", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-static",
            "-s", "-I", SOURCE, "-I", SELFTESTS, "-o", program, *sources(), *extra])


def build() -> Path:
    """The static program, compiled anew if a source has changed."""
    inputs = [Path(__file__), SOURCE, *SOURCE.glob("*.h"), *sources(), *SELFTESTS.glob("lib/*.h")]
    if PROGRAM.exists() and all(path.stat().st_mtime < PROGRAM.stat().st_mtime for path in inputs):
        return PROGRAM
    workspace.place()
    FOLDER.mkdir(exist_ok=True)
    # Another make may be running the old one, or building too.
    with tempfile.TemporaryDirectory(dir=FOLDER) as name:
        compile_to(Path(name) / PROGRAM.name)
        (Path(name) / PROGRAM.name).replace(PROGRAM)
    return PROGRAM


def run(report: Path | None, risky: bool) -> int:
    command: Command = [build(), "--report", report or REPORT, *["--risky"] * risky]
    with subprocess.Popen(tied(command, "TERM"), stdin=subprocess.DEVNULL) as process:
        try:
            return process.wait()
        except BaseException:
            # Let it undo its changes.
            process.terminate()
            process.wait()
            raise

# SPDX-License-Identifier: GPL-2.0
"""The checks that run on the host: style, and the tests of these scripts."""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import unittest
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from build.kernels import ENVIRONMENT, Build
from common import BUILD, RELEASE, RELEASES, ROOT, SCRIPTS, TREE, Command, read, tied
from series import export, maintainers, trailers
from series.store import encode
from series.vcs import BASE, ask, git
from suites.results import HOST, Result

# New files are covered by our MAINTAINERS entry or an existing one, and the
# imported tree has no history in which to look up a commit.
UNAVOIDABLE = "FILE_PATH_CHANGES,UNKNOWN_COMMIT_ID"
if RELEASE:
    # An older checkpatch does not know Assisted-by: or NOKPROBE_SYMBOL(), wants strscpy() in
    # user space, and objects to an empty macro.
    UNAVOIDABLE += ",BAD_SIGN_OFF,LINE_SPACING,STRCPY,MACRO_ARG_UNUSED"
# kselftest_harness.h skips with SKIP(return, ...), which only a macro can share.
# Attributes need no excuse: selftests can include <linux/compiler.h>.
IN_SELFTESTS = ",MACRO_WITH_FLOW_CONTROL"
CHECKPATCH = BUILD / "checkpatch"
CONSTRAINTS = "lint/constraints"


@dataclass
class Check:
    """A host command that passes if it returns 0."""

    name: str
    command: Command
    cwd: Path = ROOT
    stdin: str = ""
    env: dict[str, str] | None = None
    # A file that records a pass, named after all that the verdict depends on.
    passed: Path | None = None
    # How many times a test's usual time it may take
    slowness: int = 1

    def run(self, timeout: int) -> Iterator[Result]:
        timeout *= self.slowness
        if self.passed and self.passed.exists():
            yield Result(self.name, HOST, "pass", "", "Unchanged since it last passed")
            return
        start = time.monotonic()
        with subprocess.Popen(tied(self.command), cwd=self.cwd, env=self.env,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, errors="replace",
                              start_new_session=True) as process:
            try:
                log = process.communicate(self.stdin, timeout)[0]
                reason = f"exit status {process.returncode}" if process.returncode else ""
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGTERM)
                log, reason = process.communicate()[0], f"still running after {timeout} s"
        if self.passed and not reason:
            self.passed.touch()
        yield Result(self.name, HOST, "fail" if reason else "pass", reason, log,
                     time.monotonic() - start)


def module(name: str, *args: str | Path) -> Check:
    return Check(name, [sys.executable, "-m", *args], SCRIPTS)


def checkpatch_environment() -> dict[str, str]:
    """checkpatch runs get_maintainer.pl on each file, only to ask whether it is obsolete."""
    CHECKPATCH.mkdir(exist_ok=True)
    (CHECKPATCH / "obsolete").write_bytes(encode("".join(
        entry + "\n\n" for entry in maintainers.entries(read(TREE / "MAINTAINERS"))
        if re.search(r"(?im)^S:.*obsolete", entry))))
    (CHECKPATCH / ".get_maintainer.conf").write_text(
        f"--nomailmap --mpath={CHECKPATCH.resolve()}/obsolete\n")
    # Its licence check needs the modules of Debian's own python3.
    return {"PATH": "/usr/bin:/bin", "HOME": str(CHECKPATCH.resolve())}


def checkpatch() -> Iterator[Check]:
    """One process for each patch: a shared one reports a CamelCase name only once."""
    env = checkpatch_environment()
    base = ask("rev-parse", BASE + "^{tree}")
    # Limiting the log to a path leaves out the cover letters, which are empty.
    commits = (f"{BASE}..HEAD", "--", ".")
    mails = re.split(r"(?m)^(?=From 0{40} )", git("format-patch", "--stdout", "--zero-commit",
                                                  "--no-numbered", *commits))[1:]
    for subject, mail in zip(git("log", "--reverse", "--format=%s", *commits).splitlines(), mails,
                             strict=True):
        changelog, cut, diff = mail.partition("\n---\n")
        mail = trailers.of_patch(changelog + "\n")[0] + cut[1:] + diff
        command = ["perl", "scripts/checkpatch.pl", "--strict", "--no-signoff", "--show-types",
                   "--ignore", UNAVOIDABLE + IN_SELFTESTS * subject.startswith("selftests/"), "-"]
        # A change to an earlier patch moves these, and nothing else.
        text = re.sub(r"(?m)^index \w+\.\.\w+|^@@ -\d+(,\d+)? \+\d+", "", mail).rstrip()
        key = hashlib.sha256(encode(repr((base, command, text)))).hexdigest()
        yield Check("lint/checkpatch/" + export.file_name(subject), command, TREE, mail, env,
                    CHECKPATCH / key)


def added_files(build: Build) -> Iterator[Check]:
    added = git("diff-tree", "-r", "--name-only", "--diff-filter=A", BASE,
                build.snapshot).splitlines()
    if scripts := [path for path in added if path.endswith(".sh")]:
        yield Check("lint/shellcheck/series", ["shellcheck", "--severity=warning", *scripts], TREE)
    if not RELEASE and (pages := [path for path in added if path.startswith("Documentation/")]):
        yield module("lint/sphinx", "lint.pages", TREE, *pages)
    sources = [path for path in added if path.endswith((".c", ".h")) and path[:6] != "tools/"]
    if sources:
        program = ["scripts/kernel-doc"] if RELEASE else [sys.executable, "tools/docs/kernel-doc"]
        yield Check("lint/kernel-doc", [*program, "-none", "-Werror", *sources], TREE)
    if objects := [path[:-1] + "o" for path in sources if path.endswith(".c")]:
        # Other flags would make the guest's own objects stale.
        folder = build.source / ".obj-lint"
        folder.mkdir(exist_ok=True)
        shutil.copy2(build.kernel / ".config", folder)
        yield Check("lint/W=1", ["make", "-sk", f"O={folder}", "W=1e", *objects],
                    build.source, env=ENVIRONMENT, slowness=3)


def lint(build: Build, tables: Build) -> list[Check]:
    """tables is the tree whose event constraints are checked."""
    config = SCRIPTS / "setup.cfg"
    kernel = [*added_files(build), *checkpatch()]
    if RELEASE:
        return kernel
    return [*(Check(f"lint/backport/{release}", [sys.executable, "-m", "lint.backport"], SCRIPTS,
                    env=os.environ | {"LINUX": release}, slowness=4) for release in RELEASES),
            Check("lint/checkpatch/diagnose",
                  ["perl", "scripts/checkpatch.pl", "--strict", "--show-types", "--quiet", "--file",
                   *sorted(ROOT.glob("diagnose/*.[ch]"))], TREE, env=checkpatch_environment()),
            *kernel, module("lint/letters", "lint.letters"),
            module(CONSTRAINTS, "lint.constraints", tables.source),
            module("lint/mutants", "suites.mutants"),
            Check("lint/shellcheck", ["shellcheck", ".ci/run", *SCRIPTS.rglob("*.sh")]),
            Check("lint/flake8", [sys.executable, "-m", "flake8", "--config", config, SCRIPTS]),
            Check("lint/mypy", [sys.executable, "-m", "mypy", "--config-file", config, SCRIPTS])]


def flatten(suite: unittest.TestSuite) -> Iterator[str]:
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test.id()]


def machinery() -> list[Check]:
    tests = unittest.defaultTestLoader.discover(str(SCRIPTS / "tests"), top_level_dir=str(SCRIPTS))
    return [module("machinery/" + name.removeprefix("tests."), "unittest", name)
            for name in flatten(tests)]

# SPDX-License-Identifier: GPL-2.0
"""Run make as a user would, in this checkout or in one with a tiny kernel."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from common import ROOT, SCRIPTS, TREE, tied

CORE = "arch/x86/events/core.c"
MODEL = "arch/x86/events/sim/model.c"
KERNEL = {
    CORE: "".join(f"int line{number};\n" for number in range(40)),
    "arch/x86/events/Makefile": "obj-y += core.o\n",
    "MAINTAINERS": "List of maintainers\n\n"
                   "ALPHA\nM:\tAlpha <alpha@example.org>\nF:\tarch/x86/\n\n"
                   "ZULU\nL:\tzulu@example.org\nF:\tlib/\n\n"
                   "THE REST\nL:\trest@example.org\nF:\t*\nF:\t*/\n",
    ".gitignore": "*.o\n\n#\n# Debian packaging: ignore everything\n#\n/*\n",
    # get_maintainer.pl insists on these.
    **dict.fromkeys(("COPYING", "CREDITS", "Kbuild", "Makefile", "README"), ""),
    **{f"{folder}/file": "text\n" for folder in
       ("Documentation", "include", "drivers", "fs", "init", "ipc", "kernel", "lib", "scripts")},
}


class MakeTest(unittest.TestCase):
    root = ROOT
    env = dict(os.environ)

    def attempt(self, *args: str, cwd: Path | None = None) -> subprocess.CompletedProcess[bytes]:
        folder = cwd or self.root
        # A script's background job starts with SIGINT ignored.
        command = tied(["env", "--default-signal=INT", "make", "-sC", self.root, *args])
        return subprocess.run(command, cwd=folder, env=self.env | {"PWD": str(folder)},
                              capture_output=True, start_new_session=True)

    def make(self, *args: str, cwd: Path | None = None) -> str:
        done = self.attempt(*args, cwd=cwd)
        self.assertEqual(done.returncode, 0, done.stderr.decode())
        return done.stdout.decode()

    def refused(self, *args: str) -> str:
        done = self.attempt(*args)
        self.assertNotEqual(done.returncode, 0)
        self.assertNotIn(b"Traceback", done.stderr)
        return done.stderr.decode()

    def temporary_folder(self) -> Path:
        return Path(self.enterContext(tempfile.TemporaryDirectory()))


class TinyCheckout(MakeTest):
    """Two postings: 'sim' adds MODEL, and 'fix' changes line 20 of CORE."""

    def setUp(self) -> None:
        self.home = self.temporary_folder()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        self.write(self.home / ".gitconfig", "[user]\nname = Tester\nemail = tester@example.org\n"
                                             "[diff]\nnoprefix = true\n")
        self.kernel, self.root = self.home / "linux", self.home / "checkout"
        for path, text in KERNEL.items():
            self.write(self.kernel / path, text)
        shutil.copy(TREE / "scripts/get_maintainer.pl", self.kernel / "scripts")
        shutil.make_archive(str(self.kernel), "gztar", self.home, "linux")
        shutil.copytree(SCRIPTS, self.root / "scripts")
        shutil.copy(ROOT / "Makefile", self.root)
        self.write(self.root / "patches/BASE", "7.3.8\n")
        self.write(self.root / "patches/series", "")
        self.make("tree", f"LINUX={self.kernel}.tar.gz")

        self.cover("sim", "Stock: yes")
        self.write(self.tree / MODEL, "int model;\n")
        self.write(self.tree / "arch/x86/events/sim/Makefile", "obj-y += model.o\n")
        self.edit(self.tree / "MAINTAINERS", "ZULU\n", "SIM\nL:\tsim@example.org\n\nZULU\n")
        self.commit("Add the model")
        self.cover("fix")
        self.edit(self.tree / CORE, "line20;", "fixed;")
        self.commit("Fix line 20")
        self.make("refresh")

    @property
    def tree(self) -> Path:
        return self.root / "build/linux"

    def write(self, path: Path, text: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def edit(self, path: Path, old: str, new: str) -> None:
        self.assertIn(old, path.read_text())
        path.write_text(path.read_text().replace(old, new))

    def git(self, *args: str | Path, cwd: Path | None = None) -> str:
        return subprocess.run(["git", *args], cwd=cwd or self.tree, check=True, text=True,
                              env=self.env | {"GIT_EDITOR": "true"}, capture_output=True).stdout

    def commit(self, message: str) -> None:
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", message)

    def python(self, script: str, *args: str) -> subprocess.CompletedProcess[str]:
        """Call into this checkout's scripts, for what needs a real kernel to reach by make."""
        return subprocess.run([sys.executable, "-c", script, *args], cwd=self.root / "scripts",
                              env=self.env, capture_output=True, text=True)

    def change(self, path: str, old: str, new: str, message: str) -> None:
        self.edit(self.tree / path, old, new)
        self.commit(message)

    def cover(self, name: str, trailers: str = "") -> None:
        self.commit(f"Cover of {name}\n\nAbout {name}.\n\nPosting: {name}\n{trailers}")

    def stored(self) -> dict[Path, bytes]:
        paths = [self.root / "MAINTAINERS", *self.root.glob("patches/**/*"),
                 *self.root.glob("arch/**/*")]
        return {path: path.read_bytes() for path in paths if path.is_file()}

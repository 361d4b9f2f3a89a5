# SPDX-License-Identifier: GPL-2.0
"""The variables given to make, or the bundle's options, checked before any work starts."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from common import RELEASE, RELEASES, Error, say

PREFIX = "PMU_SET_"
# What a guest is started with, what chooses its kernel, and what chooses tests
GUEST = ("MACHINE", "CPUS", "MEMORY", "REAL", "APPEND", "EXPORT", "KEEP", "TIMEOUT", "SKIP_IDLE")
PART = ("LINUX", "POSTINGS", "RFC")
KERNEL = (*PART, "STOCK", "DEBUG", "FULL", "KCONFIG")
TESTS = ("MACHINE", "ONLY", "REAL", "APPEND", "TIMEOUT")
TAKEN_BY = {"run": (*GUEST, *KERNEL, "CMD"), "shell": (*GUEST, *KERNEL), "bundle": KERNEL,
            "test": (*TESTS, *PART, "SUITE", "STOCK", "DEBUG"), "compare": (*TESTS, *PART),
            "benchmark": (*PART, "TIMEOUT"), "soak": (*TESTS, *PART, "SUITE", "MINUTES", "SEED"),
            "tree": ("LINUX", "ASIDE"), "refresh": ("LINUX", "DROP"), "clean": ("LINUX",),
            "patches": (*PART, "V", "SIGNOFF", "MAINLINE"), "kernel": (*PART, "CONFIG"),
            "deb": (*PART, "CONFIG"), "diagnose": ("REPORT", "RISKY")}
NAMES = sorted({name for names in TAKEN_BY.values() for name in names})
MEGABYTES = {"": 1, "m": 1, "g": 1024}


def words(text: str) -> list[str]:
    return text.replace(",", " ").split()


class Options:
    def __init__(self, values: Mapping[str, str], caller: Path,
                 environment: Mapping[str, str]) -> None:
        self.values = dict.fromkeys(NAMES, "") | dict(values)
        self.caller, self.environment = caller, environment

    @classmethod
    def of_make(cls, target: str) -> "Options":
        given = {name.removeprefix(PREFIX): value
                 for name, value in os.environ.items() if name.startswith(PREFIX)}
        typed = {name.upper(): value for name, value in given.items()}
        caller = Path(os.environ.get("PMU_CALLER", "."))
        options = cls({name: os.environ.get(name, "") for name in NAMES} | typed,
                      caller.resolve() if caller.is_dir() else Path.cwd(), os.environ | given)
        ignored = (typed.keys() - TAKEN_BY.get(target, ())
                   - set(words(options.text("EXPORT").upper())))
        # A parent make passes down variables of its own.
        for name in sorted(ignored) if os.environ.get("MAKELEVEL", "1") == "1" else ():
            if name not in NAMES:
                raise Error(f"unknown variable {name}; there are {', '.join(NAMES)}")
            users = [other for other, names in TAKEN_BY.items() if name in names]
            say(f"note: make {target} ignores {name}=, which is for make {', '.join(users)}"
                + "; KCONFIG= adds to a guest's configuration" * (name == "CONFIG"))
        # Kbuild has meanings of its own for several of these.
        for name in list(os.environ):
            if name in NAMES or name.startswith(("PMU_", "MAKE", "MFLAGS")):
                del os.environ[name]
        return options

    def text(self, name: str) -> str:
        return self.values[name].strip()

    def flag(self, name: str, default: bool = False) -> bool:
        value = self.text(name).lower() or str(int(default))
        if value in ("1", "y", "yes", "true", "on"):
            return True
        if value in ("0", "n", "no", "false", "off"):
            return False
        raise Error(f"{name}={self.text(name)}: expected 1 or 0")

    def number(self, name: str, default: int, most: int) -> int:
        value = self.text(name) or str(default)
        if not (value.isdecimal() and 1 <= int(value) <= most):
            raise Error(f"{name}={value}: expected a whole number from 1 to {most}")
        return int(value)

    def choices(self, name: str, known: Collection[str]) -> list[str]:
        """A list separated by commas or spaces; empty if the variable is unset."""
        chosen = words(self.text(name).lower())
        for word in chosen:
            if word not in known:
                raise Error(f"{name}={word}: expected one of {', '.join(known)}")
        return list(dict.fromkeys(chosen))

    def megabytes(self, name: str, default: int, least: int, most: int) -> int:
        match = re.fullmatch(r"([0-9]+) *(?:([mg])(?:i?b)?)?",
                             self.text(name).lower() or str(default))
        size = int(match[1]) * MEGABYTES[match[2] or ""] if match else 0
        if not least <= size <= most:
            raise Error(f"{name}={self.text(name)}: expected a size from {least}M to "
                        f"{most // 1024}G, such as 4G or 1500M")
        return size

    def variables(self, name: str) -> dict[str, str]:
        """The caller's environment variables that a list names."""
        for word in words(self.text(name)):
            if not re.fullmatch(r"[A-Za-z_]\w*", word, re.ASCII):
                raise Error(f"{name}={word}: expected names of environment variables, as in A,B")
            if word not in self.environment:
                say(f"note: {word} is not set, so the guest does not get it")
        return {word: self.environment[word] for word in words(self.text(name))
                if word in self.environment}

    def path(self, name: str, must_exist: bool = True) -> Path | None:
        if not self.text(name):
            return None
        path = (self.caller / os.path.expanduser(self.text(name))).resolve()
        if must_exist and not path.exists():
            raise Error(f"{name}={self.text(name)}: {path} does not exist")
        return path

    def kernel_source(self) -> Path | None:
        """The tarball or git tree in LINUX=, which follows a colon if that names a release."""
        text = self.text("LINUX")
        if RELEASE:
            text = text.partition(":")[2].strip()
        elif re.fullmatch(r"v?[\d.]+y?", text) and not (self.caller / text).exists():
            raise Error(f"LINUX={text}: expected {', '.join(RELEASES + ['a tarball'])} or a git "
                        "tree. Without LINUX=, the main series is used")
        return Options({"LINUX": text}, self.caller, {}).path("LINUX")

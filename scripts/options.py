# SPDX-License-Identifier: GPL-2.0
"""The variables given to make, checked before any work starts."""

import os
from collections.abc import Collection
from pathlib import Path

from common import Error

PREFIX = "PMU_SET_"
NAMES = ("APPEND", "ASIDE", "CMD", "CONFIG", "CPUS", "DEBUG", "DROP", "KEEP", "LINUX", "MACHINE",
         "MINUTES", "ONLY", "POSTINGS", "REAL", "RFC", "SEED", "SIGNOFF", "SKIP_IDLE", "STOCK",
         "SUITE", "TIMEOUT", "V")


class Options:
    def __init__(self) -> None:
        typed = {name.removeprefix(PREFIX).upper(): value
                 for name, value in os.environ.items() if name.startswith(PREFIX)}
        unknown = sorted(typed.keys() - NAMES)
        # A parent make passes down variables of its own.
        if unknown and os.environ.get("MAKELEVEL", "1") == "1":
            raise Error(f"unknown variable {unknown[0]}; there are {', '.join(NAMES)}")
        self.values = {name: os.environ.get(name, "") for name in NAMES} | typed
        caller = Path(os.environ.get("PMU_CALLER", "."))
        self.caller = caller.resolve() if caller.is_dir() else Path.cwd()
        # Kbuild has meanings of its own for several of these.
        for name in list(os.environ):
            if name in NAMES or name.startswith(("PMU_", "MAKE", "MFLAGS")):
                del os.environ[name]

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
        words = self.text(name).lower().replace(",", " ").split()
        for word in words:
            if word not in known:
                raise Error(f"{name}={word}: expected one of {', '.join(known)}")
        return list(dict.fromkeys(words))

    def path(self, name: str, must_exist: bool = True) -> Path | None:
        if not self.text(name):
            return None
        path = (self.caller / os.path.expanduser(self.text(name))).resolve()
        if must_exist and not path.exists():
            raise Error(f"{name}={self.text(name)}: {path} does not exist")
        return path

# SPDX-License-Identifier: GPL-2.0
"""Install the Debian packages that a command needs, or say how to."""

import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

from common import SCRIPTS, Error, say, step

TREE = ("git", "xz-utils")
KERNEL = TREE + ("gcc", "libc6-dev", "flex", "bison", "bc", "libelf-dev", "perl")
GUEST = KERNEL + ("qemu-system-x86", "busybox-static", "pkg-config", "zlib1g-dev",
                  "libtraceevent-dev", "libdw-dev", "libzstd-dev", "g++", "bzip2")
FULL = GUEST + ("dwarves", "clang-19", "llvm-19", "kmod", "libslang2-dev", "libpfm4-dev",
                "libnuma-dev", "python3-dev", "libssl-dev")
TEST = GUEST + ("shellcheck", "flake8", "mypy", "rsync", "python3-ply", "python3-git",
                "git-email", "libmailtools-perl", "python3-sphinx", "python3-yaml", "patch")
DEB = KERNEL + ("build-essential", "debhelper", "kmod", "rsync", "cpio", "libssl-dev", "libdw-dev")
# What options of a user's own configuration add to KERNEL.
FOR_OPTION = {"CONFIG_SYSTEM_TRUSTED_KEYRING": "libssl-dev", "CONFIG_DEBUG_INFO_BTF": "dwarves",
              "CONFIG_MODULES": "kmod", "CONFIG_KERNEL_ZSTD": "zstd", "CONFIG_KERNEL_LZ4": "lz4"}
# For other distributions: what a package has, if that is not a program of its own name
PROGRAMS = {"xz-utils": "xz", "qemu-system-x86": "qemu-system-x86_64", "busybox-static": "busybox",
            "dwarves": "pahole", "llvm-19": "llvm-strip-19", "papi-tools": "papi_avail",
            "likwid": "likwid-perfctr", "linux-perf": "perf"}
HEADERS = {"libc6-dev": "stdio.h", "libelf-dev": "libelf.h", "zlib1g-dev": "zlib.h",
           "libtraceevent-dev": "traceevent/event-parse.h", "libdw-dev": "elfutils/libdw.h",
           "libslang2-dev": "slang.h", "libzstd-dev": "zstd.h", "libpfm4-dev": "perfmon/pfmlib.h",
           "libnuma-dev": "numa.h", "libssl-dev": "openssl/ssl.h",
           "python3-dev": "python3*/Python.h"}
MODULES = {"python3-ply": "ply", "python3-git": "git", "python3-sphinx": "sphinx",
           "python3-yaml": "yaml"}
ESSENTIAL = ("git", "gcc", "flex", "bison", "bc", "qemu-system-x86", "busybox-static")
# These have nothing that is easy to look for. The one test that needs them says so itself.
UNSEEN = ("git-email", "libmailtools-perl")


def for_options(chosen: dict[str, str]) -> tuple[str, ...]:
    return tuple(package for name, package in FOR_OPTION.items() if chosen.get(name) == "y")


def lacking(package: str) -> str:
    """What is missing of a package, or nothing."""
    if package in HEADERS:
        found = any(Path("/usr/include").glob(HEADERS[package]))
        return "" if found else f"the header {HEADERS[package]}"
    if package in MODULES:
        return "" if find_spec(MODULES[package]) else f"the Python module {MODULES[package]}"
    program = PROGRAMS.get(package, package)
    return "" if package in UNSEEN or shutil.which(program) else f"the program {program}"


def require(packages: tuple[str, ...]) -> None:
    if not shutil.which("dpkg-query"):
        lacks = {name: what for name in packages if (what := lacking(name))}
        advice = "install these from your distribution:" + "".join(
            f"\n    {what} (Debian's {name})" for name, what in lacks.items())
        # A header may be elsewhere, and most other programs serve only some tests.
        if lacks.keys() & ESSENTIAL:
            raise Error(advice)
        if lacks:
            say(f"note: if something fails, {advice}")
        return
    listing = subprocess.run(["dpkg-query", "-Wf", "${Package}:${db:Status-Status}\n", *packages],
                             capture_output=True, text=True).stdout.split()
    missing = [name for name in packages if f"{name}:installed" not in listing]
    if not missing:
        return
    install = ["install", "-y", "--no-install-recommends", *missing]
    if os.geteuid():
        raise Error(f"some packages are missing. Run:\n    sudo apt-get {' '.join(install)}")
    apt_get = SCRIPTS / "apt-get.sh"
    step("Updating the package lists", [apt_get, "update"])
    step("Installing packages", [apt_get, *install],
         env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})

# SPDX-License-Identifier: GPL-2.0
"""make deb, tried on a small system: install the package, boot it, count, and remove it."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from build import install, packages
from build.kernels import Build, settings
from common import BUILD, SCRIPTS, Error, output, read, step, tail, tied
from guest.machines import qemu_cpu
from guest.qemu import PARAMETERS, QEMU
from series import source
from series.store import Series, without_rfc
from suites.results import HOST, Result

NAME = "package/install"
FOLDER = BUILD / "package"
MACHINE = "zen4"
INIT = """#!/bin/sh
mount -t proc proc /proc; mount -t sysfs sys /sys
echo "release=$(uname -r)"
modprobe msr && echo "module=$(cut -d' ' -f1 /proc/modules)"
ls /sys/bus/event_source/devices/cpu/accounting
perf stat -x, -e instructions:u true
echo o >/proc/sysrq-trigger; sleep 60
"""


def small_system() -> Path:
    """Debian with its own perf and its own kernel's folders, as on a user's machine."""
    pristine, root = FOLDER / "pristine", FOLDER / "root"
    if not pristine.exists():
        shutil.rmtree(root, ignore_errors=True)
        step("Installing a small Debian", ["debootstrap", "--variant=minbase",
                                           "--include=linux-perf,kmod", "bookworm", root,
                                           source.debian_mirror()])
        root.rename(pristine)
    shutil.rmtree(root, ignore_errors=True)
    output(["cp", "-a", pristine, root])
    return root


def boot(root: Path, timeout: int) -> str:
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)
    disk = FOLDER / "disk"
    disk.unlink(missing_ok=True)
    output(["mke2fs", "-q", "-t", "ext2", "-d", root, disk, "1G"])
    kernel, = root.glob(f"boot/vmlinuz-*{install.SUFFIX}")
    command = [QEMU, "-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio",
               "-m", "1G", "-M", "q35,smm=off", "-accel", "tcg", "-icount", "shift=0,sleep=off",
               "-global", "hpet.msi=on", "-cpu", qemu_cpu(MACHINE), "-kernel", str(kernel),
               "-append", f"pmusim={MACHINE} {PARAMETERS} root=/dev/vda rw init=/init",
               "-drive", "file=disk,format=raw,if=virtio"]
    try:
        return subprocess.run(tied(command), cwd=FOLDER, stdin=subprocess.DEVNULL, timeout=timeout,
                              capture_output=True, errors="replace").stdout
    except subprocess.TimeoutExpired as expired:
        raise Error("the installed kernel did not finish:\n"
                    + tail((expired.stdout or b"").decode(errors="replace"))) from None


def files(root: Path) -> set[Path]:
    return {path for folder in ("boot", "lib/modules", "usr/src")
            for path in (root / folder).rglob("*")}


def check(series: Series, patched: Build, timeout: int) -> Iterator[Result]:
    if os.geteuid():
        yield Result(NAME, HOST, "skip", "debootstrap needs root", host_lacks=True)
        return
    FOLDER.mkdir(exist_ok=True)
    wanted = settings(read(patched.kernel / ".config") + read(SCRIPTS / "build/package.config"))
    (FOLDER / "config").write_text("".join(f"{name}={value}\n" for name, value in wanted.items()))
    packages.require((*packages.DEB, "debootstrap", "e2fsprogs"))
    debs = install.package(FOLDER / "config", install.source_of(series, without_rfc(series)),
                           FOLDER / "deb", ("CFLAGS_MODULE=-g",))

    root = small_system()
    before = files(root)
    for deb in debs:
        shutil.copy(deb, root / "tmp")
    apt_get: list[str | Path] = ["chroot", root, "apt-get", "-y"]
    step("Installing the package", [*apt_get, "install", *(f"/tmp/{deb.name}" for deb in debs)])
    log = boot(root, timeout)
    problems = [f"expected {text}" for text in (
        f"^release=.*{install.SUFFIX}$", "^module=msr$", "late_pmis", r"^[1-9]\d+,,instructions:u")
        if not re.search(text, log, re.M)]
    built = FOLDER / "deb/objects/arch/x86/kernel/msr.ko"
    installed, = root.glob("lib/modules/**/msr.ko")
    if [b".debug_info" in module.read_bytes() for module in (built, installed)] != [True, False]:
        problems.append("expected the module to lose its debug information")
    step("Removing the package", [*apt_get, "purge", *(deb.name.partition("_")[0] for deb in debs)])
    problems += [f"{path} is left" for path in sorted(files(root) - before)[:1]]
    yield Result(NAME, HOST, "fail" if problems else "pass", "; ".join(problems), log)

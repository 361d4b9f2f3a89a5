# SPDX-License-Identifier: GPL-2.0
"""Boot a built kernel in QEMU and run one command in it."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from common import SCRIPTS, Error, output, read, shown, tail, tied
from guest import console
from guest.image import PERF_PROGRAMS, Image
from guest.machines import BOOTABLE, NONE, base, qemu_cpu

# Under -icount the TSC advances once per instruction. The simulator takes the HPET.
# QEMU translates a library anew for each address that it is loaded at.
PARAMETERS = ("console=ttyS0 earlycon=uart8250,io,0x3f8 loglevel=7 printk.devkmsg=on "
              "oops=panic panic=-1 hpet=disable tsc_early_khz=1000000 tsc=reliable "
              "nmi_watchdog=0 no_timer_check norandmaps kunit.autorun=0")
PORTS = ("stdout", "stderr", "status")
QEMU = "qemu-system-x86_64"
# x86-64-v2, and v3, of which a QEMU before 7.2 leaves out what it lacks. QEMU 7.2 cannot enable
# XSAVE without XSAVEOPT. Without RDRAND, the first getrandom() spins for a second for entropy.
FEATURES = ("ssse3 sse4.1 sse4.2 popcnt "
            "avx avx2 bmi1 bmi2 f16c fma abm movbe xsave xsaveopt rdrand").split()


def escaped(path: Path) -> str:
    return str(path).replace(",", ",,")


@cache
def why_no_plugin() -> str:
    """The plugin itself sees only the version of QEMU's interface, which 8.x shares with 7.2."""
    version = re.findall(r"version (\d+)\.(\d+)\.(\d+)", output([QEMU, "--version"]).decode())[0]
    if (7, 2, 9) <= tuple(map(int, version)) < (7, 3):
        return ""
    return ("real events need QEMU 7.2.9 or a later 7.2, as in Debian 12, and this is "
            + ".".join(version))


def require_plugin_support() -> None:
    if why_no_plugin():
        raise Error(f"{why_no_plugin()}. Others run one translation at several addresses, and "
                    "10.0 gives a plugin's callbacks the wrong CPU, so counts would be wrong")


def static_busybox() -> str:
    """The guest starts before it has any library."""
    busybox = shutil.which("busybox")
    if not busybox or b"/ld-" in Path(busybox).read_bytes()[:4096]:
        raise Error("a statically linked busybox is needed on PATH")
    return busybox


def require_space(folder: Path) -> None:
    """QEMU says nothing when it cannot write the console or the command's output."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(1 << 16))
    except OSError as error:
        raise Error(f"the guest's output may be cut short. {shown(folder.parent)}: "
                    f"{error.strerror}") from None


@dataclass
class Guest:
    build: Image
    machine: str
    cpus: int = 1
    append: str = ""
    # Whether an idle guest waits for the host's clock, or skips ahead.
    realtime: bool = False
    # Whether the plugin counts its real branches, loads and stores.
    real: bool = False
    megabytes: int = 1024
    # More variables for the command
    environment: dict[str, str] = field(default_factory=dict)

    def pack_initramfs(self, folder: Path, command: str | None, cwd: Path) -> None:
        root = folder / "initramfs"
        root.mkdir()
        busybox = static_busybox()
        shutil.copy(busybox, root / "busybox")
        shutil.copy(SCRIPTS / "guest/init.sh", root / "init")
        (root / "init").chmod(0o755)
        if command is not None:
            (root / "command").write_bytes(os.fsencode(command))
        columns, rows = shutil.get_terminal_size()
        environment = {"HOME": "/pmusim/home", "TERM": os.environ.get("TERM", "dumb"),
                       **self.environment,
                       "PATH": f"/pmusim/bin:{os.environ['PATH']}", "PMUSIM": base(self.machine)}
        if os.getuid():
            # The guest's root acts for this user, whose files perf and git then trust.
            environment["SUDO_UID"] = str(os.getuid())
        variables = {"perf": self.build.perf, "programs": " ".join(PERF_PROGRAMS), "cwd": cwd,
                     "environment": shlex.join(map("=".join, environment.items())),
                     "columns": columns, "rows": rows,
                     "machine": base(self.machine), "now": int(time.time())}
        (root / "settings").write_bytes(os.fsencode("".join(
            f"{name}={shlex.quote(str(value))}\n" for name, value in variables.items())))
        (folder / "initramfs.cpio").write_bytes(output(
            [busybox, "cpio", "-o", "-H", "newc"], root, "\n".join(os.listdir(root)).encode()))
        shutil.rmtree(root)

    def qemu(self, keep: Path, interactive: bool) -> list[str]:
        cpu, parameters = "qemu64", f"{PARAMETERS} {self.append}"
        real = self.real and self.machine != NONE
        if self.machine != NONE:
            cpu = qemu_cpu(self.machine)
            parameters = f"pmusim={self.machine.replace('+', ',')}{',real' * real} {parameters}"
        smp = str(self.cpus)
        if (self.machine != NONE and BOOTABLE[base(self.machine)].two_dies
                and self.cpus in (4, 6, 8)):
            # Dies are enumerated in CPUID leaf 0x1f. QEMU 10 aborts if that is the last.
            cpu, smp = f"{cpu},level=32", f"{smp},sockets=1,dies=2"
        command = [
            QEMU, "-nodefaults", "-no-user-config", "-no-reboot",
            "-display", "none", "-M", "q35,smm=off,sata=off,smbus=off", "-accel", "tcg",
            "-icount", f"shift=0,sleep={'on' if self.realtime else 'off'}",
            "-global", "hpet.msi=on", "-global", "hpet.timers=8",
            "-cpu", ",+".join([cpu, *FEATURES]), "-smp", smp, "-m", f"{self.megabytes}M",
            "-kernel", str(self.build.kernel / "vmlinux"), "-append", parameters,
            "-initrd", "initramfs.cpio", "-serial", "file:console",
            "-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,"
                       "multidevs=remap",
            "-virtfs", f"local,path={escaped(keep)},mount_tag=keep,security_model=none",
            "-device", "virtio-serial-pci,max_ports=4"]
        for number, port in enumerate(PORTS, 1):
            command += ["-chardev", f"file,id={port},path={port}",
                        "-device", f"virtserialport,chardev={port},nr={number}"]
        if real:
            require_plugin_support()
            command += ["-plugin", escaped(self.build.plugin)]
        if interactive:
            command += ["-chardev", "stdio,id=terminal,signal=off",
                        "-device", "virtconsole,chardev=terminal"]
        return command

    def run(self, folder: Path, command: str | None, cwd: Path, keep: Path,
            expired: Callable[[], bool]) -> "Run":
        """Run a command, or a shell if it is None, until it ends or expired() says so."""
        self.pack_initramfs(folder, command, cwd)
        for name in ("console", *PORTS):
            (folder / name).touch()
        terminal = None if command is None else subprocess.DEVNULL
        # SIGTERM lets QEMU restore the terminal.
        program = tied(self.qemu(keep, command is None), "TERM" if command is None else "KILL")
        timed_out = False
        with (folder / "qemu").open("wb") as log, subprocess.Popen(
                program, cwd=folder, stdin=terminal, stdout=terminal, stderr=log) as qemu:
            try:
                while qemu.poll() is None and not (timed_out := expired()):
                    time.sleep(0.02)
            finally:
                qemu.terminate()
        require_space(folder)
        (folder / "initramfs.cpio").unlink()
        if qemu.returncode and not timed_out:
            raise Error(f"QEMU failed with status {qemu.returncode}:\n"
                        + tail(read(folder / "qemu")))
        status = read(folder / "status").strip()
        log_text = read(folder / "console")
        return Run(int(status) if status else None, timed_out, log_text,
                   console.refusal(log_text, base(self.machine)))


@dataclass
class Run:
    # The command's exit status; None if it never finished.
    status: int | None
    timed_out: bool
    console: str
    refusal: str

    def check(self, log: Path, timeout: int) -> None:
        """Raise unless the guest itself was healthy."""
        messages = console.lines(self.console)
        reports = console.reports(messages)
        if "pmusim: refused" in self.console or (self.refusal and self.status is not None):
            raise Error(f"{self.refusal}. The console log is {shown(log)}")
        if self.timed_out:
            problem = f"the guest was still running after {timeout} s (TIMEOUT= allows more)"
        elif self.status is None:
            problem = "the guest crashed or stopped before the command ended"
        elif reports:
            problem = "the kernel reported a problem"
        else:
            return
        start = messages.index(reports[0]) if reports else max(len(messages) - 25, 0)
        raise Error(f"{problem}. From {shown(log)}:\n"
                    + tail("\n".join(messages[start:start + 40]), 40))


class Relay:
    """Copy the command's output to ours as it arrives."""

    def __init__(self, folder: Path) -> None:
        self.streams = []
        for name, sink in (("stdout", sys.stdout.buffer), ("stderr", sys.stderr.buffer)):
            (folder / name).touch()
            self.streams.append(((folder / name).open("rb"), sink))

    def flush(self) -> None:
        for source, sink in self.streams:
            sink.write(source.read())
            sink.flush()

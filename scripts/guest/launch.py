# SPDX-License-Identifier: GPL-2.0
"""Run a user's command in a guest: the launcher of make run, make shell and the bundle."""

import shutil
import tempfile
import time
from pathlib import Path

from common import LOGS, SCRIPTS, TOP, Error, output, say
from guest import console, event_names
from guest.image import Image
from guest.machines import BOOTABLE, MAX_CPUS, NAMES, NONE, OPTIONS, base
from guest.qemu import Guest, Relay, require_plugin_support
from options import Options

TOUR = SCRIPTS / "guest/tour.sh"
# In MiB
MEMORY, LEAST_MEMORY, MOST_MEMORY = 1024, 256, 64 * 1024


def one_machine(options: Options) -> str:
    """A machine, and any options of the simulator after commas or plus signs."""
    given = options.text("MACHINE")
    name, *rest = given.lower().replace(",", " ").replace("+", " ").split() or ["icx"]
    if name not in NAMES:
        raise Error(f"MACHINE={name}: expected one of {', '.join(NAMES)}")
    rest = [word for word in rest if word != name]
    if any(word in NAMES for word in rest):
        raise Error(f"MACHINE={given}: a guest is one machine")
    for word in rest:
        if name == NONE or word.partition("=")[0] not in OPTIONS:
            raise Error(f"MACHINE={given}: {name} has no option {word}"
                        + f"; there are {', '.join(OPTIONS)}" * (name != NONE))
    return "+".join([name, *rest])


def is_recording(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8) == b"PERFILE2"


def keep_symbols(image: Image, keep: Path, since: float) -> None:
    """Put the kernel in a build-id cache beside any new recording, before it is rebuilt."""
    if not any(path.is_file() and path.stat().st_ctime >= since and is_recording(path)
               for path in keep.rglob("*")):
        return
    vmlinux = image.kernel / "vmlinux"
    name = output([image.perf / "perf", "buildid-list", "-i", vmlinux]).decode().strip()
    copy = keep / ".debug/.build-id" / name[:2] / name[2:]
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(vmlinux, copy.with_suffix(".new")).rename(copy)


class Launch:
    """A command, or None for a shell, and the options of its guest."""

    def __init__(self, options: Options, command: str | None) -> None:
        self.command, self.cwd = command, options.caller
        self.machine, self.append = one_machine(options), options.text("APPEND")
        self.cpus = options.number(
            "CPUS", 1 if self.machine == NONE else BOOTABLE[base(self.machine)].cpus, MAX_CPUS)
        self.megabytes = options.megabytes("MEMORY", MEMORY, LEAST_MEMORY, MOST_MEMORY)
        self.environment = options.variables("EXPORT")
        self.timeout = options.number("TIMEOUT", 10**6 if command is None else 600, 10**6)
        # Every open() of a host file idles the guest, and would skip it ahead by seconds.
        self.realtime = not options.flag("SKIP_IDLE")
        self.keep = options.path("KEEP", must_exist=False) or TOP / "keep"
        self.real = options.flag("REAL") or "real" in self.machine.split("+")
        if self.real and self.machine == NONE:
            raise Error("REAL=1 needs a PMU to count in, and MACHINE=none has none")

    def check_host(self) -> None:
        self.keep.mkdir(parents=True, exist_ok=True)
        if self.real:
            require_plugin_support()

    def run(self, image: Image) -> int:
        guest = Guest(image, self.machine, self.cpus, self.append, self.realtime, self.real,
                      self.megabytes, self.environment)
        LOGS.mkdir(exist_ok=True)
        log = LOGS / f"console-{image.label}-{self.machine}.log"
        with tempfile.TemporaryDirectory(dir=LOGS) as name:
            folder, deadline = Path(name), time.monotonic() + self.timeout
            relay, started = Relay(folder), folder.stat().st_ctime

            def expired() -> bool:
                relay.flush()
                return time.monotonic() > deadline

            try:
                run = guest.run(folder, self.command, self.cwd, self.keep, expired)
                relay.flush()
            finally:
                if (folder / "console").exists():
                    shutil.copy(folder / "console", log)
        for note in console.notes(run.console):
            say(event_names.explained(note, image.source, self.machine))
        try:
            keep_symbols(image, self.keep, started)
        except (Error, OSError) as error:
            say(f"note: the kernel's symbols were not kept: {error}")
        run.check(log, self.timeout)
        return run.status or 0

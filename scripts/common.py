# SPDX-License-Identifier: GPL-2.0
"""Where things are, and how to run a program and report its failure."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent
ROOT = SCRIPTS.parent
RELEASES = sorted(path.parent.name for path in ROOT.glob("backports/*/BASE"))


def long_term_release() -> str:
    """The release that LINUX= names, or nothing. Most paths depend on it, so it is read first."""
    typed = [value for name, value in os.environ.items() if name.upper() == "PMU_SET_LINUX"]
    name = next(iter(typed), os.environ.get("LINUX", "")).partition(":")[0].strip()
    return name if name in RELEASES else ""


RELEASE = long_term_release()
# What all releases share, and what each builds apart
TOP = ROOT / "build"
BUILD = TOP / RELEASE
TREE = BUILD / "linux"
LOGS = BUILD / "logs"
RESULTS = BUILD / "results"
BUNDLE = BUILD / "pmusim.tar.xz"
JOBS = len(os.sched_getaffinity(0))

Command = Sequence[str | Path]


class Error(Exception):
    """A failure that the user can act on: shown without a traceback."""


def for_release(message: str) -> str:
    """Messages name the folders and commands of the main series."""
    if not RELEASE:
        return message
    message = re.sub(r"(?<![\w/])build/(?=linux|kernel)", f"build/{RELEASE}/", message)
    return re.sub(r"\bmake (tree|refresh|test|soak)\b(?! ignores)", rf"\g<0> LINUX={RELEASE}",
                  message)


def say(message: str) -> None:
    """Report progress. Standard output is kept for results."""
    print(for_release(message), file=sys.stderr, flush=True)


def exit_status(work: Callable[[], int], reword: Callable[[str], str] = str) -> int:
    # Unwind on these too, so that no QEMU is left behind.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        return work()
    except (Error, OSError) as error:
        say(f"error: {reword(str(error))}")
        return 1
    except KeyboardInterrupt:
        return 130


def shown(path: Path) -> str:
    """Shorten a path for a message."""
    return str(path.relative_to(ROOT) if path.is_relative_to(ROOT) else path)


def read(path: Path) -> str:
    return path.read_text("utf-8", "replace")


def tail(text: str, lines: int = 25) -> str:
    return "\n".join("    " + line for line in text.splitlines()[-lines:])


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and its like, here and in the programs started meanwhile."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM,
                                                       signal.SIGHUP, signal.SIGALRM))
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def tied(command: Command, death: str = "KILL") -> Command:
    """Have the kernel send a program this signal if we die, even by SIGKILL.

    It is also sent when the thread that started the program ends, so that
    thread must wait for it. The shell checks that we did not die too early.
    """
    return ["setpriv", "--pdeathsig", death, "/bin/sh", "-c", '[ $PPID = "$0" ] && exec "$@"',
            str(os.getpid()), *command]


def output(command: Command, cwd: Path | None = None, stdin: bytes = b"",
           env: Mapping[str, str] | None = None) -> bytes:
    """Run a quick program and return what it prints."""
    with subprocess.Popen(command, cwd=cwd, env=env, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            printed, errors = process.communicate(stdin)
        except BaseException:
            # subprocess.run() would use SIGKILL, after which git leaves its lock files.
            process.terminate()
            raise
    if process.returncode:
        raise Error(f"{shlex.join(map(str, command))} failed:\n"
                    + tail(errors.decode(errors="replace")))
    return printed


def step(title: str, command: Command, cwd: Path | None = None,
         env: Mapping[str, str] | None = None) -> str:
    """Run a long program into a log, showing progress. Return the log."""
    LOGS.mkdir(parents=True, exist_ok=True)
    log = LOGS / ("-".join(title.lower().split()) + ".log")
    say(f"{title} ...")
    start = time.monotonic()
    with log.open("wb") as sink, subprocess.Popen(
            command, cwd=cwd, env=env, stdin=subprocess.DEVNULL,
            stdout=sink, stderr=sink) as process:
        while process.poll() is None:
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                say(f"  {time.monotonic() - start:4.0f} s{tail(read(log), 1)[:70]}")
            except BaseException:
                process.terminate()
                raise
    if process.returncode:
        # A parallel make runs on after an error, which can push it far from the end.
        lines = read(log).splitlines()
        end = next((n + 1 for n, line in enumerate(lines) if ": *** " in line), len(lines))
        raise Error(f"{title} failed. From {shown(log)}:\n" + tail("\n".join(lines[:end]), 40))
    return read(log)

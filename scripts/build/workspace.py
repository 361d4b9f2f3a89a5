# SPDX-License-Identifier: GPL-2.0
"""The build folder: where it lives, who may use it, and what happens when it moves."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common import BUILD, BUNDLE, ROOT, TOP, TREE, Error, read, say, shown, step, uninterrupted
from series.vcs import COMMITTER, ask, git

# Kbuild refuses spaces and colons, and its recipes quote nothing.
PLAIN = re.compile(r"[\w/.+@-]+")


def place() -> None:
    """Create build/, as a link into the user's cache if Kbuild cannot work here."""
    if PLAIN.fullmatch(str(ROOT)) and not TOP.is_symlink():
        TOP.mkdir(exist_ok=True)
        return
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "x86-pmu"
    home = cache / hashlib.sha256(bytes(ROOT)).hexdigest()[:16]
    current = TOP.resolve()
    if current.is_dir() and PLAIN.fullmatch(str(current)) and (
            current.parent != cache.resolve() or current.name == home.name):
        return
    if not PLAIN.fullmatch(str(home)):
        raise Error(f"the kernel cannot be built under {ROOT} or {cache}; set XDG_CACHE_HOME "
                    "to a folder with no spaces or punctuation in its path")
    say(f"The kernel cannot be built under this path, so build/ is a link to {home}")
    home.mkdir(parents=True, exist_ok=True)
    if TOP.is_symlink():
        # A copied checkout must not share the original's tree.
        if current.is_dir():
            subprocess.run(["cp", "-aT", "--reflink=auto", current, home], check=True)
        TOP.unlink()
    elif TOP.exists():
        subprocess.run(["mv", "-T", TOP, home], check=True)
    TOP.symlink_to(home)


@contextmanager
def locked() -> Iterator[None]:
    place()
    BUILD.mkdir(exist_ok=True)
    with (BUILD / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say("Waiting for another make in this checkout ...")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def rename_paths(objects: Path, there: str, here: str) -> None:
    found = subprocess.run(["grep", "-rlIZF", "--exclude=.built-in", there, objects],
                           capture_output=True).stdout
    for name in found.split(b"\0")[:-1]:
        path = Path(os.fsdecode(name))
        times = path.stat()
        path.write_bytes(path.read_bytes().replace(os.fsencode(there), os.fsencode(here)))
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    if (link := objects / "source").is_symlink():
        target = os.readlink(link).replace(there, here)
        link.unlink()
        link.symlink_to(target)


def adopt(objects: Path) -> None:
    """Create an object folder, or make one that was built elsewhere valid here.

    The tools' build system records absolute paths. After a move it would
    rebuild perf and objtool, and a new objtool makes every kernel object stale.
    """
    objects.mkdir(exist_ok=True)
    marker, here = objects / ".built-in", str(objects.parent)
    there = read(marker) if marker.exists() else here
    if there != here:
        rename_paths(objects, there, here)
    marker.write_text(here)


def copy_objects(source: Path, target: Path) -> None:
    """Start an object folder from the one beside it."""
    partial = target.with_name(target.name + ".new")
    shutil.rmtree(partial, ignore_errors=True)
    adopt(source)
    subprocess.run(["cp", "-a", "--reflink=auto", source, partial], check=True)
    rename_paths(partial, str(source), str(target))
    partial.rename(target)


def force_checkout(copy: Path, commit: str) -> None:
    (copy / ".git/objects/info/alternates").write_text("../../../linux/.git/objects\n")
    # Half a checkout would pass for the user's own work.
    with uninterrupted():
        git("checkout", "--force", "--detach", commit, cwd=copy)
        git("clean", "-dfq", cwd=copy)


def copy_tree(target: Path, commit: str, objects: bool) -> None:
    """Copy build/linux. With its objects, the copy builds a guest incrementally."""
    partial = target.with_suffix(".new")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    entries = [path for path in TREE.iterdir() if objects or not path.name.startswith(".obj-")]
    step("Copying the tree", ["cp", "-a", "--reflink=auto", *entries, partial])
    force_checkout(partial, commit)
    partial.rename(target)


def has_commit(tree: Path, name: str) -> bool:
    return (tree / ".git").is_dir() and ask("cat-file", "--batch-check=%(objecttype)", cwd=tree,
                                            stdin=name + "^{commit}") == "commit"


def require_no_work(copy: Path, refs: list[str]) -> None:
    """Refuse if a copy of build/linux has edits, or one of refs has a commit made by the user."""
    where = shown(copy)
    # The copy borrows its commit from build/linux, which may have been made anew since.
    changes = (git("status", "--short", "--untracked-files=all", cwd=copy)
               if has_commit(copy, "HEAD") else
               git("ls-files", "--modified", "--others", "--exclude-standard", cwd=copy))
    if changes:
        raise Error(f"{where} has work that would be lost:\n{changes}Nothing was touched. "
                    "Move the work to build/linux, then discard it here with\n"
                    f"    git -C {where} reset --hard && git -C {where} clean -df")
    for ref in (ref for ref in refs if has_commit(copy, ref)):
        commit, committer, subject = ask("log", "-1", "--format=%H%x00%cn%x00%s", ref, "--",
                                         cwd=copy).split("\0")
        if committer != COMMITTER and not has_commit(TREE, commit):
            raise Error(f'{where} has work that would be lost: the commit "{subject}".\n'
                        "Nothing was touched. Remove that folder, or keep the commit with\n"
                        f"    git -C build/linux fetch ../{copy.name} {ref}:refs/heads/NAME")


def clean() -> None:
    """Remove what can be rebuilt without the network, and holds no one's work."""
    names = ("stock partial partial-kernel mutant commits configs soak kernel deb package "
             "outgoing logs results checkpatch diagnose").split()
    folders = [BUILD / name for name in names]
    copies = [folder for folder in folders if (folder / ".git").is_dir()]
    for copy in copies:
        refs = git("for-each-ref", "--format=%(refname)", cwd=copy).split()
        require_no_work(copy, ["HEAD", *refs])
    for copy in copies:
        # Half a copy would pass for the user's own work too.
        shutil.rmtree(copy.with_suffix(".new"), ignore_errors=True)
        copy.rename(copy.with_suffix(".new"))
    for folder in (*TREE.glob(".obj-*"), *folders, *(path.with_suffix(".new") for path in folders)):
        shutil.rmtree(folder, ignore_errors=True)
    BUNDLE.unlink(missing_ok=True)

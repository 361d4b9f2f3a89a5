# SPDX-License-Identifier: GPL-2.0
"""Keep build/linux and the repository in step, losing work in neither.

The tree's git configuration records the last time that they agreed:
series.digest for the repository and series.head for the tree.
"""

import hashlib
import re
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from common import BUILD, RELEASE, ROOT, TREE, Error, read, say, step, uninterrupted
from series import apply, backport, export, source, store
from series.vcs import BASE, ask, environment, git, log, scratch_index

BRANCH = "series"
# The tag of an imported kernel to which the series did not apply.
NEW_BASE = "new-base"
# What git keeps in .git while a command is unfinished. am shares a folder with rebase.
UNFINISHED = {"rebase-apply/applying": "am", "rebase-apply": "rebase", "rebase-merge": "rebase",
              "BISECT_START": "bisect", "MERGE_HEAD": "merge", "REVERT_HEAD": "revert",
              "CHERRY_PICK_HEAD": "cherry-pick", "sequencer": "cherry-pick or git revert"}
# The reflog entries that edit a branch, unlike those that put it somewhere else.
EDIT = re.compile(r"(rebase|commit|cherry-pick|revert|am)\b")


def recorded(key: str) -> str:
    return ask("config", "--local", "--default=", f"series.{key}")


def record(stored: store.Series) -> None:
    git("config", "series.head", ask("rev-parse", "HEAD"))
    git("config", "series.digest", store.digest(stored))
    if RELEASE:
        git("config", "series.originals", originals())


def originals() -> str:
    """All that a backport's commits were made from, but for the table of omitted patches."""
    diffs = sorted(read(path) for path in (ROOT / backport.FOLDER).glob("*/*.patch"))
    return hashlib.sha256(repr((store.digest(store.load()), diffs)).encode()).hexdigest()


def in_step(stored: store.Series) -> bool:
    return recorded("digest") == store.digest(stored) and (
        not RELEASE or recorded("originals") == originals())


def create() -> None:
    fresh = BUILD / "linux.new"
    fresh.mkdir(exist_ok=True)
    git("init", "-b", BRANCH, cwd=fresh)
    # The first two keep the index valid in a copy of the checkout.
    for key, value in (("core.checkStat", "minimal"), ("core.trustctime", "false"),
                       ("core.autocrlf", "false"), ("core.quotePath", "false"),
                       ("gc.auto", "0"), ("rebase.autoSquash", "true")):
        git("config", key, value, cwd=fresh)
    fresh.rename(TREE)


def import_base(linux: Path | None) -> str:
    """Commit the unpatched kernel. The first one also becomes the working tree."""
    unpacked = BUILD / "unpacked"
    source.unpack(linux, unpacked)
    with scratch_index() as index:
        # Streaming every file into one pack is far quicker than loose objects.
        step("Importing the kernel into git",
             ["git", f"--git-dir={TREE}/.git", "-c", "core.bigFileThreshold=1",
              "-c", "pack.compression=1", "add", "--all", "--force"], unpacked, environment(index))
        base = ask("commit-tree", "-m", "The unpatched kernel", ask("write-tree", index=index))
        if not recorded("head"):
            for entry in unpacked.iterdir():
                shutil.rmtree(TREE / entry.name, ignore_errors=True)
                entry.rename(TREE / entry.name)
            shutil.copy(index, TREE / ".git/index")
            git("update-ref", "HEAD", base)
            git("config", "series.head", base)
    shutil.rmtree(unpacked)
    return base


def uncommitted() -> str:
    return git("status", "--short", "--untracked-files=all").rstrip()


def unfinished() -> str:
    return next((name for path, name in UNFINISHED.items() if (TREE / ".git" / path).exists()), "")


def require_finished() -> None:
    if command := unfinished():
        raise Error(f"build/linux is in the middle of git {command}; finish or abort it first")


def branch_tip() -> str:
    """Nothing if the user has renamed or deleted the branch."""
    return ask("branch", "--list", "--format=%(objectname)", BRANCH)


def has_unsaved_work() -> bool:
    heads = {ask("rev-parse", "HEAD"), branch_tip()} - {""}
    return heads != {recorded("head")} or bool(unfinished() or uncommitted())


def snapshot() -> str:
    """The git tree of the files as they are now, committed or not."""
    if not uncommitted():
        return ask("rev-parse", "HEAD^{tree}")
    with scratch_index() as index:
        shutil.copy2(TREE / ".git/index", index)
        git("add", "--all", index=index)
        return ask("write-tree", index=index)


def unsaved_name() -> str:
    return time.strftime("unsaved-%Y%m%d-%H%M%S")


def keep_branch() -> None:
    """The branch is about to move. Keep the commits that only it has."""
    tip = branch_tip()
    if tip not in ("", recorded("head")) and git("rev-list", "-1", f"HEAD..{tip}"):
        name = f"{unsaved_name()}-{BRANCH}"
        git("branch", name, tip)
        say(f"The commits of the branch {BRANCH} are now on the branch {name} in build/linux")


def set_aside() -> None:
    require_finished()
    branch = unsaved_name()
    if uncommitted():
        git("add", "--all")
        git("commit", "--no-verify", "--allow-empty", "-m", "Uncommitted work")
    git("branch", branch)
    keep_branch()
    say(f"The unsaved work is now on the branch {branch} in build/linux")


def both_changed() -> Error:
    return Error("the repository's series has changed, and build/linux has unsaved work.\n"
                 "Nothing was touched. Either undo one side, or run\n"
                 "    make tree ASIDE=1\n"
                 "which moves that work to a branch for you to cherry-pick from.")


def warn_of_strays(stored: store.Series) -> None:
    known = {*store.files(stored),
             *(f"patches/{posting.name}/{store.MUTANTS}" for posting in stored)}
    for pattern in ("patches/*/*.patch", f"patches/*/{store.MUTANTS}", "arch/**/*", "include/**/*",
                    "kernel/**/*", "tools/**/*", "Documentation/**/*", "MAINTAINERS"):
        for path in ROOT.glob(pattern):
            if path.is_file() and str(path.relative_to(ROOT)) not in known:
                say(f"warning: {path.relative_to(ROOT)} is not in the series, so it is ignored")


def apply_or_offer_rebase(stored: store.Series, base: str, origin: str) -> str:
    try:
        return backport.commits(stored, base)
    except Error as error:
        if base == ask("rev-parse", BASE):
            raise
        git("tag", "--force", NEW_BASE, base)
        git("config", "series.neworigin", origin)
        raise Error(f"{error}\nTo resolve that with git, run:\n"
                    f"    git -C build/linux rebase --onto {NEW_BASE} base\n"
                    "    make refresh") from None


def adopt_new_base() -> None:
    if ask("tag", "--merged", "HEAD", "--list", NEW_BASE):
        record_base(ask("rev-parse", NEW_BASE), source.base_version(), recorded("neworigin"))
        git("tag", "--delete", NEW_BASE)


def update(linux: Path | None, aside: bool = False) -> store.Series:
    """Bring the repository's changes into build/linux. Return the stored series."""
    stored, version = backport.load(), source.base_version()
    origin = source.identify(linux) if linux else ""
    if not RELEASE:
        warn_of_strays(stored)
    if not TREE.exists():
        create()
    if not (TREE / ".git").is_dir():
        raise Error("build/linux is not a git tree; move it away and try again")
    new_base = recorded("version") != version or origin not in ("", recorded("origin"))
    if not new_base and not aside and in_step(stored):
        return stored
    if recorded("head") and has_unsaved_work():
        if not aside:
            raise both_changed()
        set_aside()

    base = import_base(linux) if new_base else ask("rev-parse", BASE)
    if not recorded("version"):
        # Spare a second import if the series turns out not to apply.
        record_base(base, version, origin)
    head = apply_or_offer_rebase(stored, base, origin)
    # Half a checkout would pass for the user's own work.
    with uninterrupted():
        git("checkout", "-B", BRANCH, head)
        record_base(base, version, origin)
        record(stored)
    say(f"Applied {sum(len(posting.patches) for posting in stored)} patches to build/linux")
    return stored


@uninterrupted()
def record_base(base: str, version: str, origin: str) -> None:
    git("update-ref", BASE, base)
    if recorded("version") != version or origin:
        git("config", "series.origin", origin)
    git("config", "series.version", version)


def reproduces_head(candidate: store.Series) -> bool:
    """Commit by commit, since a hunk that is undone in the wrong place leaves HEAD the same."""
    def changes(head: str) -> list[object]:
        # Splicing may move our MAINTAINERS entry to its proper place.
        return [[change for change in commit.changes if change.path != "MAINTAINERS"]
                for commit in log(head)]

    return changes(apply.commits(candidate)) == changes("HEAD")


def subjects(commit: str) -> set[str]:
    return {message.partition("\n")[0]
            for message in git("log", "-z", "--format=%B", f"{BASE}..{commit}").split("\0")[:-1]}


def edited_away(missing: list[str]) -> bool:
    """Did the current branch have these commits, and has it only been edited since?"""
    # git reflog hides the entries that make tree wrote, since their date is 0.
    reflog = TREE / ".git/logs/refs/heads" / ask("branch", "--show-current")
    for entry in reversed(read(reflog).splitlines() if reflog.is_file() else []):
        before = entry.split()[0]
        if not EDIT.match(entry.partition("\t")[2]) or not before.strip("0"):
            break
        if subjects(before).issuperset(missing):
            return True
    return False


def require_whole(stored: store.Series, drop: bool) -> None:
    """A look at an older commit must not delete the later patches from the repository."""
    present = subjects("HEAD")
    if stored and not present:
        raise Error("build/linux is at base, with no patches; check out the whole series first")
    texts = [text for posting in stored for text in
             (posting.commit_message(), *(patch.message for patch in posting.patches))]
    missing = [subject for text in texts if (subject := text.partition("\n")[0]) not in present]
    if missing and not drop and not edited_away(missing):
        raise Error(f"build/linux is not at the whole series. It lacks {len(missing)} of its "
                    f"commits, first \"{missing[0]}\", and no rebase of this branch removed them.\n"
                    "Nothing was touched. Check out the whole series, or delete those from the "
                    "repository with\n    make refresh DROP=1")


def refresh(drop: bool) -> None:
    """Write the commits of build/linux back to the repository."""
    if not (TREE / ".git").is_dir() or not recorded("digest"):
        raise Error("there is no build/linux to read from; run make tree first")
    require_finished()
    if changes := uncommitted():
        raise Error(f"build/linux has uncommitted changes; commit or stash them:\n{changes}")
    stored = backport.load()
    if RELEASE and recorded("originals") == originals():
        # The table of omitted patches may have changed along with the tree.
        adopt_new_base()
        return write_back(lambda: (backport.save(), backport.load()))
    if not in_step(stored):
        if has_unsaved_work():
            raise both_changed()
        say("Nothing to write back: the repository is ahead of build/linux")
        return
    require_whole(stored, drop)
    adopt_new_base()
    edited = export.from_commits()
    export.keep_offsets(edited, stored)
    if not reproduces_head(edited):
        edited = export.from_commits()
        if not reproduces_head(edited):
            raise Error("the stored series would not reproduce build/linux; nothing was written")
    write_back(lambda: (store.save(edited, stored), edited))


def write_back(save: Callable[[], tuple[list[str], store.Series]]) -> None:
    with uninterrupted():
        changed, edited = save()
        # If HEAD is on another branch, ours follows: it stands for the repository.
        keep_branch()
        git("update-ref", "-m", "make refresh", f"refs/heads/{BRANCH}", "HEAD")
        record(edited)
    say("\n".join(f"Updated {path}" for path in changed) or "The repository is up to date")

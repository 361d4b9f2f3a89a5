# SPDX-License-Identifier: GPL-2.0
"""Turn a series into commits, without touching the working tree."""

import re
from collections.abc import Callable
from pathlib import Path

from common import Error
from series import maintainers
from series.store import File, Patch, Series, decode, encode, patches
from series.vcs import BASE, COMMITTER, ask, git, scratch_index

NOBODY = f"{COMMITTER} <> 0 +0000"
SCRATCH = "refs/series/scratch"


def paths(patch: Patch) -> set[str]:
    return patch.changed() | patch.added.keys()


def failed_hunk(diff: str, complaint: str) -> str:
    """Quote the hunk that git's complaint points at."""
    if where := re.search(r"patch failed: (.+):(\d+)", complaint):
        section = diff.partition(f"\n--- a/{where[1]}\n")[2].partition("\ndiff --git ")[0]
        for side in ("-", r"\S+ \+"):
            for hunk in re.split(r"^(?=@@ )", section, flags=re.M):
                if re.match(rf"@@ {side}{where[2]}\b", hunk):
                    return f"This hunk of {where[1]} does not match:\n{hunk.rstrip()}"
    return complaint


def apply_diff(diff: str, index: Path, *options: str) -> None:
    try:
        git("apply", "--cached", "--whitespace=nowarn", *options, stdin=diff, index=index)
    except Error as error:
        raise Error(failed_hunk(diff, str(error))) from None


def store(path: str, file: File) -> str:
    """Write a blob. Return its line for git update-index."""
    blob = ask("hash-object", "-w", "--stdin", stdin=decode(file.data))
    return f"{'100755' if file.executable else '100644'} {blob} 0\t{path}\n"


def versions(series: Series) -> dict[Patch, dict[str, str]]:
    """Each whole file as each patch leaves it, found by undoing the later patches."""
    current = {path: store(path, file) for patch in patches(series)
               for path, file in patch.added.items() if path != "MAINTAINERS"}
    found = {}
    for posting in reversed(series):
        for patch in reversed(posting.patches):
            edited = {path: current[path] for path in sorted(patch.changed() & current.keys())}
            found[patch] = edited | {path: current.pop(path) for path in patch.added
                                     if path in current}
            if not edited:
                continue
            with scratch_index() as index:
                git("update-index", "--index-info", stdin="".join(edited.values()), index=index)
                try:
                    # --unidiff-zero allows new lines beyond a hunk that was at either end.
                    apply_diff(patch.diff, index, "--reverse", "--unidiff-zero",
                               *(f"--include={path}" for path in edited))
                except Error as error:
                    raise Error(f"patches/{posting.name}/{patch.name} cannot be undone in "
                                f"{', '.join(edited)}. {error}\nTo change lines in or beside that "
                                "hunk, edit the file in build/linux instead.") from None
                current |= {line.partition("\t")[2].rstrip("\n"): line for line in
                            git("ls-files", "--stage", index=index).splitlines(keepends=True)}
    return found


def stage(patch: Patch, whole: dict[str, str], index: Path) -> None:
    if patch.diff:
        apply_diff(patch.diff, index, *(f"--exclude={path}" for path in whole))
    added = patch.added.keys() - {"MAINTAINERS"}
    if added and (existing := git("ls-files", "--", *added, index=index)):
        raise Error(f"It adds {existing.splitlines()[0]}, which exists already.")
    if twice := added - whole.keys():
        raise Error(f"It adds {min(twice)}, and so does a later patch.")
    entries = "".join(whole.values())
    if "MAINTAINERS" in patch.added:
        entries += store("MAINTAINERS", File(encode(maintainers.splice(
            git("cat-file", "blob", ":MAINTAINERS", index=index),
            decode(patch.added["MAINTAINERS"].data)))))
    if entries:
        git("update-index", "--index-info", stdin=entries, index=index)


def data(text: str) -> str:
    return f"data {len(encode(text))}\n{text}\n"


def commit_command(message: str, author: str = NOBODY) -> str:
    return f"commit {SCRATCH}\nmark :1\ncommitter {author}\n{data(message)}"


def fast_import(stream: str) -> str:
    # No ref is written, so that several of these can run at once.
    return ask("fast-import", "--quiet", stdin=f"{stream}reset {SCRATCH}\n")


def commits(series: Series, base: str = BASE) -> str:
    """Commit each cover letter and patch of the whole series. Return the last commit."""
    whole = versions(series)
    return commit_each(series, base, lambda patch, index: stage(patch, whole[patch], index))


def commit_each(series: Series, base: str, stage_one: Callable[[Patch, Path], None]) -> str:
    if not series:
        return ask("rev-parse", base)
    touched = {path for patch in patches(series) for path in paths(patch)}
    stream = f"reset {SCRATCH}\nfrom {ask('rev-parse', base)}\n"
    # An index of only these files is a hundred times quicker than the kernel's.
    with scratch_index() as index:
        git("update-index", "--index-info", index=index,
            stdin=git("ls-tree", base, "--", "MAINTAINERS", *touched))
        for posting in series:
            stream += commit_command(posting.commit_message())
            for patch in posting.patches:
                try:
                    stage_one(patch, index)
                except Error as error:
                    raise Error(f"patches/{posting.name}/{patch.name} does not apply. "
                                f"{error}") from None
                stream += commit_command(patch.commit_message())
                stream += "".join(f"D {path}\n" for path in paths(patch))
                stream += git("ls-files", "--format=M %(objectmode) %(objectname) %(path)",
                              "--", *paths(patch), index=index)
    return fast_import(stream + "get-mark :1\n")

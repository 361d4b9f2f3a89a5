# SPDX-License-Identifier: GPL-2.0
"""Apply a part of the series: cherry-pick from the whole, without a working tree."""

import hashlib
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePath

from common import TREE, Error, output
from series import apply, backport, tree
from series.store import GROWING, Patch, Series, decode, encode
from series.vcs import ABSENT, BASE, Change, Entry, ask, environment, log
from series.weave import Weave

# Files in which the order of two additions does not matter.
LISTS = (*GROWING, "index.rst", "MAINTAINERS")


def merge_file(ours: str, base: str, theirs: str) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(encode(text))
        done = subprocess.run(["git", "merge-file", "-p", "ours", "base", "theirs"], cwd=folder,
                              env=environment(), capture_output=True)
    return None if done.returncode else decode(done.stdout)


class History:
    """The commits of the whole series."""

    def __init__(self, stored: Series) -> None:
        self.head = tree.recorded("head") if tree.in_step(stored) else backport.commits(stored)
        self.base = ask("rev-parse", BASE)
        self.names = {patch: f"patches/{posting.name}/{patch.name}"
                      for posting in stored for patch in posting.patches}
        self.commit = dict(zip(self.names, (commit for commit in log(self.head) if commit.changes),
                               strict=True))
        self.pristine = {change.path: change.old for commit in reversed(self.commit.values())
                         for change in commit.changes}
        self.texts = {ABSENT.blob: ""}
        # The blobs that git does not have yet.
        self.merged: set[str] = set()
        self.merges: dict[tuple[str, ...], str | None] = {}
        self.weaves: dict[str, Weave] = {}

    def read(self, *blobs: str) -> list[str]:
        if missing := [blob for blob in blobs if blob not in self.texts]:
            batch = output(["git", "cat-file", "--batch=%(objectsize)"], TREE,
                           "\n".join(missing).encode(), environment())
            for blob in missing:
                size, _, batch = batch.partition(b"\n")
                self.texts[blob], batch = decode(batch[:int(size)]), batch[int(size) + 1:]
        return [self.texts[blob] for blob in blobs]

    def keep(self, text: str) -> str:
        blob = hashlib.sha1(b"blob %d\0%s" % (len(encode(text)), encode(text))).hexdigest()
        self.texts[blob] = text
        self.merged.add(blob)
        return blob

    def conflict(self, patch: Patch, path: str, needed: set[str]) -> Error:
        return Error(f"{self.names[patch]} has a conflict in {path}" + "".join(
            f"\n    without {self.names[other]}" for other, commit in self.commit.items()
            if commit.name in needed))

    def merge(self, patch: Patch, change: Change, ours: Entry, picked: set[str]) -> Entry:
        path, old, new = change
        if ours == old:
            return new
        name, is_list = self.commit[patch].name, any(map(PurePath(path).match, LISTS))
        mode = ours.mode if old.mode == new.mode else new.mode
        blobs = (ours.blob, old.blob, new.blob)
        if ABSENT not in (ours, old, new) and not is_list:
            if blobs not in self.merges:
                self.merges[blobs] = merge_file(*self.read(*blobs))
            if (text := self.merges[blobs]) is not None:
                return Entry(mode, self.keep(text))
        weave = self.weaves[path] = self.weaves.get(path) or Weave(self.head, path)
        needed = weave.needs(name, picked, is_list)
        if ours == ABSENT:
            needed.add(next(iter(weave.hunks)))
        if needed or ABSENT in (ours, old, new) or [weave.text(picked)] != self.read(ours.blob):
            raise self.conflict(patch, path, needed)
        return Entry(mode, self.keep(weave.text(picked | {name})))

    def pick(self, patches: Sequence[Patch], author: str = apply.NOBODY) -> list[str]:
        """Commit these on the base. Return the base, and then the commit of each."""
        files, picked = dict(self.pristine), set[str]()
        stream = [f"reset {apply.SCRATCH}\nfrom {self.base}\n"]
        for patch in patches:
            stream.append(apply.commit_command(patch.message, author))
            for change in self.commit[patch].changes:
                path = change.path
                mode, blob = files[path] = self.merge(patch, change, files[path], picked)
                if files[path] == ABSENT:
                    stream.append(f"D {path}\n")
                elif blob in self.merged:
                    stream.append(f"M {mode} inline {path}\n{apply.data(self.texts[blob])}")
                else:
                    stream.append(f"M {mode} {blob} {path}\n")
            stream.append("\nget-mark :1\n")
            picked.add(self.commit[patch].name)
        return [self.base, *apply.fast_import("".join(stream)).split()]

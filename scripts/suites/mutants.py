# SPDX-License-Identifier: GPL-2.0
"""Undo one fix at a time, and check that a test then fails."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from build import kernels
from build.kernels import Build
from common import ROOT, SCRIPTS, Error, read, shown
from guest.machines import BOOTABLE
from series import apply, store
from series.store import MUTANTS, Patch, Series
from series.vcs import ask, git, scratch_index
from suites import results, runner
from suites.results import HOST, Result

LISTS = SCRIPTS / "mutants.d"
NO_CHANGE = "none"
# A change to these fixes nothing.
TEST_BED = re.compile(r"/tests/|^tools/testing/|^arch/x86/events/sim/")


@dataclass
class Edit:
    path: str
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)


@dataclass
class Mutant:
    name: str
    machine: str
    test: str
    # With no edits, the patch is applied in reverse.
    patch: Patch | None
    # The file that lists it.
    source: str
    edits: list[Edit] = field(default_factory=list)

    def can_fail(self) -> bool:
        return self.machine != NO_CHANGE

    def apply(self, index: Path) -> None:
        """Make the change in an index that holds the patched files."""
        for edit in self.edits:
            pattern = r"\s+".join(map(re.escape, " ".join(edit.old).split()))
            text, count = re.subn(pattern, lambda _: "\n".join(edit.new),
                                  git("cat-file", "blob", f":{edit.path}", index=index))
            if count != 1:
                raise Error(f"{edit.path} has {count} matches for: {' '.join(edit.old)}")
            git("update-index", "--cacheinfo",
                f"100644,{ask('hash-object', '-w', '--stdin', stdin=text)},{edit.path}",
                index=index)
        if not self.edits:
            if not self.patch:
                raise Error("it has no edit, and its name does not pick out one patch")
            git("apply", "--cached", "--reverse", "-C1", "--exclude=*Documentation/*",
                "--exclude=*/tests/*", stdin=self.patch.diff, index=index)

    def run(self, patched: Build, selection: runner.Selection) -> Iterator[Result]:
        with scratch_index() as index:
            git("read-tree", patched.snapshot, index=index)
            self.apply(index)
            commit = ask("commit-tree", "-m", self.name, ask("write-tree", index=index))
        mutated = kernels.check_out("mutant", commit, "mutated")
        mutated.build_guest()
        chosen = replace(selection, suites=[self.test.partition("/")[0]], only=self.test,
                         machines=[self.machine] * (self.machine != HOST))
        found = runner.judged(runner.plan(chosen, mutated, patched),
                              results.load_expectations(stock=False), quiet=True)
        failed = [result.name for result in found if result.status == "fail"]
        yield Result(f"mutants/{self.name}", self.machine, "pass" if failed else "fail",
                     f"caught by {failed[0]}" if failed else f"{self.test} still passes")


def read_list(stored: Series, path: Path) -> list[Mutant]:
    own = store.patches([posting for posting in stored if posting.name == path.parent.name])
    found: list[Mutant] = []
    for number, line in enumerate(map(str.strip, read(path).splitlines()), 1):
        edits = found[-1].edits if found else []
        if not line or line[0] == "#":
            continue
        if line[0] == "@" and found:
            edits.append(Edit(line[1:].strip()))
        elif line[0] in "-+" and edits:
            (edits[-1].old if line[0] == "-" else edits[-1].new).append(line[1:].strip())
        elif (match := re.fullmatch(r"(\S+) *\| *([\w+-]+) *\| *(.+)", line)) and (
                match[2].lower() in (*BOOTABLE, HOST, NO_CHANGE)):
            named = [patch for patch in store.patches(stored)
                     if fnmatchcase(patch.name, f"*{match[1]}*")]
            named = [patch for patch in named if patch in own] or named
            found.append(Mutant(match[1], match[2].lower(), match[3],
                                named[0] if len(named) == 1 else None, shown(path)))
        else:
            raise Error(f"{shown(path)}:{number}: expected 'NAME | MACHINE | TEST', or an edit")
    return found


def load(stored: Series) -> list[Mutant]:
    paths = sorted([*ROOT.glob(f"patches/*/{MUTANTS}"), *LISTS.glob("*.txt")])
    return [mutant for path in paths for mutant in read_list(stored, path)]


def problems(stored: Series, mutants: list[Mutant]) -> Iterator[str]:
    """Fixes that have no mutant, and mutants that are misplaced or no longer apply."""
    homes = {posting.name: f"patches/{posting.name}/{MUTANTS}" for posting in stored}
    home = {patch: homes[posting.name] for posting in stored for patch in posting.patches}
    for patch in store.patches([posting for posting in stored if posting.name != "simulator"]):
        changed = re.findall(r"^--- a/(.+\.[ch])$", patch.diff, re.M)
        # A KUnit patch touches the code under test only to make it visible.
        if any("events/tests/" in path for path in patch.added):
            continue
        if not all(map(TEST_BED.search, changed)) and not any(
                mutant.patch is patch for mutant in mutants):
            yield f"{home[patch]}: {patch.name} has no entry"
    for mutant in mutants:
        if mutant.source.startswith("patches/"):
            if mutant.patch and mutant.source != home[mutant.patch]:
                yield f"{mutant.source}: {mutant.name} belongs in {home[mutant.patch]}"
            elif mutant.source not in homes.values():
                yield f"{mutant.source}: {mutant.name} is in the folder of no posting"
        paths = [edit.path for edit in mutant.edits] + list(
            apply.paths(mutant.patch) if mutant.patch else ())
        try:
            with scratch_index() as index:
                git("update-index", "--index-info", index=index,
                    stdin=git("ls-tree", "HEAD", "--", "MAINTAINERS", *paths))
                if mutant.can_fail():
                    mutant.apply(index)
        except Error as error:
            yield f"{mutant.source}: {mutant.name} does not apply: {error}"


if __name__ == "__main__":
    whole = store.load()
    sys.exit("\n".join(problems(whole, load(whole))) or 0)

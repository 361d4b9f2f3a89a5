# SPDX-License-Identifier: GPL-2.0
"""The series on a long-term release, derived from the main one and from backports/RELEASE.

A backported patch is the hunks of its original that apply, and then a stored diff.
"""

import hashlib
import re
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from common import RELEASE, ROOT, Error, say
from series import apply, store, trailers
from series.store import File, Patch, Series, decode, encode, patches, read_text
from series.vcs import BASE, Commit, ask, git, log, scratch_index

FOLDER = f"backports/{RELEASE}"
OMITTED, NAMES, CHECKED = (f"{FOLDER}/{name}" for name in ("omitted.md", "names", "checked"))
# A changelog may end with this paragraph, before its trailers.
NOTE = re.compile(r"\n\[ Backport: .*? \]\n", re.S)


@dataclass(eq=False)
class Backport(Patch):
    original: Patch = field(kw_only=True)
    # As "POSTING/FILE"
    path: str = field(kw_only=True)
    # The hunks of the original that do not apply, each as "FILE NUMBER"
    left_out: list[str] = field(kw_only=True)
    rest: str = field(kw_only=True)


def lines(path: str) -> list[tuple[str, str]]:
    """The lines of a list that are no comment, each with its place."""
    return [(f"{path}:{number}", line.strip())
            for number, line in enumerate(read_text(path, FOLDER).splitlines(), 1)
            if line.strip() and not line.lstrip().startswith("#")]


def pairs(path: str, expected: str) -> dict[str, str]:
    found = {}
    for where, line in lines(path):
        if len(words := line.split()) != 2:
            raise Error(f"{where}: expected '{expected}', not {line!r}")
        found[words[0]] = words[1]
    return found


@cache
def older_names() -> dict[str, str]:
    return pairs(NAMES, "NAME OLDER_NAME")


def renamed(text: str) -> str:
    for name, older in older_names().items():
        if name in text:
            text = re.sub(rf"\b{re.escape(name)}\b", older, text)
    return text


def subject(message: str) -> str:
    return message.partition("\n")[0]


def omitted(whole: Series) -> dict[Patch, str]:
    """A row of the table names a patch by its subject, or a whole posting."""
    known = ({subject(patch.message): [patch] for patch in patches(whole)}
             | {posting.name: posting.patches for posting in whole})
    found: dict[Patch, str] = {}
    for where, line in [row for row in lines(OMITTED) if row[1].startswith("|")][2:]:
        cells = [cell.strip(" `") for cell in line.strip("|").split("|")]
        if len(cells) != 2 or not all(cells):
            raise Error(f"{where}: expected '| SUBJECT OR POSTING | REASON |'")
        if cells[0] not in known:
            raise Error(f"{where}: the series has no patch or posting {cells[0]!r}")
        found |= dict.fromkeys(known[cells[0]], cells[1])
    return found


def with_note(message: str, note: str) -> str:
    tags = re.search(r"\n([\w-]+: .*\n)+\Z", message.partition("\n")[2])
    cut = len(message) - len(tags[0]) if tags else len(message)
    return message[:cut] + note + message[cut:]


def read_backport(posting: str, patch: Patch) -> Backport:
    path = f"{posting}/{patch.name}"
    text = read_text(f"{FOLDER}/{path}", FOLDER) if (ROOT / FOLDER / path).exists() else ""
    match = re.fullmatch(r"(\[ Backport: .*? \]\n)?((?:Leave out: [^\n]+\n)*)(diff --git .*)?",
                         text, re.S)
    if not match:
        raise Error(f"{FOLDER}/{path}: expected a note, 'Leave out:' lines and a diff, as "
                    "make refresh writes them")
    message = with_note(patch.message, "\n" + match[1]) if match[1] else patch.message
    # These have all that the commit is made from, so that the series' digest covers it.
    added = {name: replace(file, data=encode(renamed(decode(file.data))))
             for name, file in patch.added.items()}
    return Backport(patch.name, message, added, renamed(patch.diff) + text, patch.stock,
                    patch.upstream, original=patch, path=path, rest=match[3] or "",
                    left_out=re.findall(r"Leave out: (.*)", match[2]))


def load() -> Series:
    """The series that this command works on: the main one, unless LINUX= names a release."""
    whole = store.load()
    if not RELEASE:
        return whole
    left = omitted(whole)
    series = [replace(posting, patches=[read_backport(posting.name, patch)
                                        for patch in posting.patches if patch not in left])
              for posting in whole if set(posting.patches) - left.keys()]
    kept = {posting.name for posting in series}
    return [replace(posting, depends=[name for name in posting.depends if name in kept])
            for posting in series]


def fingerprints(whole: Series) -> dict[str, str]:
    """What each patch does, wherever its hunks lie and whatever its changelog says."""
    return {f"{posting.name}/{patch.name}": hashlib.sha256(encode(repr(
        (re.sub(r"(?m)^@@ .*", "", patch.diff), patch.added)))).hexdigest()[:12]
        for posting in whole for patch in posting.patches}


def stale() -> list[str]:
    """The patches that have been added or changed since the last make refresh for this release."""
    checked = pairs(CHECKED, "POSTING/FILE FINGERPRINT")
    return [path for path, value in fingerprints(store.load()).items()
            if checked.get(path) != value]


def require_current() -> None:
    if RELEASE and (paths := stale()):
        raise Error(f"these patches have changed, and their backports to {RELEASE} have not:\n"
                    + "".join(f"    patches/{path}\n" for path in paths)
                    + "Run make tree, check them in build/linux, and run make refresh")


def apply_what_fits(diff: str, index: Path, unwanted: list[str]) -> list[str]:
    """Return the hunks that were left out."""
    def fits(text: str, *options: str) -> bool:
        try:
            apply.apply_diff(text, index, *options)
        except Error:
            return False
        return True

    if not diff or not unwanted and fits(diff):
        return []
    left_out = []
    for section in re.split(r"(?m)^(?=diff --git )", diff)[1:]:
        head, *hunks = re.split(r"(?m)^(?=@@ )", section)
        for number, hunk in enumerate(hunks or [""], 1):
            name = f"{head.splitlines()[0].rpartition(' b/')[2]} {number}"
            if name in unwanted or not fits(head + hunk, "-C1"):
                left_out.append(name)
    return left_out


def stage_original(patch: Backport, whole: dict[str, str], index: Path,
                   unwanted: list[str]) -> list[str]:
    """Stage the added files, and the hunks that apply. Return the other hunks."""
    added = {}
    for path in patch.added.keys() - {"MAINTAINERS"}:
        text = git("cat-file", "blob", whole[path].split()[1])
        added[path] = apply.store(path, File(encode(renamed(text)), patch.added[path].executable))
    apply.stage(replace(patch.original, diff=""), added, index)
    return apply_what_fits(renamed(patch.original.diff), index, unwanted)


def originals(series: Series) -> dict[Patch, dict[str, str]]:
    """For each backport, the whole files as its original leaves them."""
    whole = store.load()
    versions = apply.versions(whole)
    by_path = {f"{posting.name}/{patch.name}": versions[patch]
               for posting in whole for patch in posting.patches}
    return {patch: by_path[patch.path] for patch in patches(series) if isinstance(patch, Backport)}


def commits(series: Series, base: str = BASE) -> str:
    """As apply.commits(), for what load() has returned."""
    if not RELEASE:
        return apply.commits(series, base)
    whole, changed = originals(series), stale()

    def stage(patch: Patch, index: Path) -> None:
        assert isinstance(patch, Backport)
        # The numbers of a changed patch's hunks mean nothing any more.
        unwanted = [] if patch.path in changed else patch.left_out
        failed = [name for name in stage_original(patch, whole[patch], index, unwanted)
                  if name not in patch.left_out or patch.path in changed]
        failed += [f"{name} of the backport" for name in apply_what_fits(patch.rest, index, [])]
        if failed and not changed:
            raise Error(f"These hunks do not match: {', '.join(failed)}")
        if failed:
            say(f"warning: {patch.path} lacks these hunks: {', '.join(failed)}")

    return apply.commit_each(series, base, stage)


def describe(patch: Backport, whole: dict[str, str], commit: str, paths: set[str]) -> str:
    """The file that turns a patch's original into this commit."""
    with scratch_index() as index, scratch_index() as result:
        # An index of only these files is far quicker than the kernel's.
        for revision, target in ((commit + "^", index), (commit, result)):
            git("update-index", "--index-info", index=target,
                stdin=git("ls-tree", revision, "--", *paths))
        left_out = stage_original(patch, whole, index, [])
        diff = git("diff-tree", "-p", *(ask("write-tree", index=one) for one in (index, result)))
    return ("".join(f"Leave out: {name}\n" for name in left_out)
            + re.sub(r"(?m)^index .*\n", "", diff))


def save() -> list[str]:
    """Store what the commits of the tree have beyond the main series. Return what changed."""
    series = load()
    whole = originals(series)
    found: dict[str, Commit] = {}
    for commit in (commit for commit in log("HEAD") if commit.changes):
        if found.setdefault(subject(commit.message), commit) is not commit:
            raise Error(f'build/linux has "{subject(commit.message)}" twice; squash the two')
    wanted = {subject(patch.message): patch for patch in whole if isinstance(patch, Backport)}
    for title in [title for title in wanted if title not in found][:1]:
        raise Error(f'build/linux lacks "{title}". To leave it out, give the reason in {OMITTED}')
    for title in [title for title in found if title not in wanted][:1]:
        raise Error(f'build/linux has "{title}", which is not in the main series or is in '
                    f"{OMITTED}. A backport has no patches of its own")
    if list(found) != list(wanted):
        raise Error("build/linux must have its patches in the order of the main series")

    files = {CHECKED: "# The state of each patch when its backport was last refreshed\n" + "".join(
        f"{path} {value}\n" for path, value in fingerprints(store.load()).items())}
    for title, patch in wanted.items():
        commit = found[title]
        message = trailers.of_patch(commit.message)[0]
        note = "".join(NOTE.findall(message)[:1])
        if message != with_note(patch.original.message, note):
            raise Error(f'the changelog of "{title}" differs from the main series\'. It may only '
                        "add a last paragraph of the form '[ Backport: TEXT ]'")
        paths = {"MAINTAINERS", *apply.paths(patch.original), *(c.path for c in commit.changes)}
        if text := note[1:] + describe(patch, whole[patch], commit.name, paths):
            files[f"{FOLDER}/{patch.path}"] = text

    old = {str(path.relative_to(ROOT)): decode(path.read_bytes())
           for path in (ROOT / CHECKED, *(ROOT / FOLDER).glob("*/*.patch"))}
    changed = sorted(path for path in files | old if files.get(path) != old.get(path))
    for path in changed:
        (ROOT / path).parent.mkdir(exist_ok=True)
        if path in files:
            (ROOT / path).write_bytes(encode(files[path]))
        else:
            (ROOT / path).unlink()
    return changed

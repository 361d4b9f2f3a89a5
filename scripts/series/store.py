# SPDX-License-Identifier: GPL-2.0
"""The series as the repository stores it: patches/ and the whole files."""

import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import PurePath

from common import ROOT, Error
from series import trailers

INDEX = "patches/series"
HEADER = """\
# Postings in order, each followed by its patches. "make refresh" writes this.
# [NAME] stock depends: NAME NAME
"""
LEGEND = """\
# "overlaps" or "upstream" after a name is its status. "== NAME ==" opens a section.
"""
# A patch that needs a whole file begins with NOTICE. Its first hunk is GUARD, which is
# malformed, so that git and patch stop before they change anything.
NOTICE = """\
# This file does not apply: it needs files that are stored whole, at their
# kernel paths. "make patches" writes the real patch to build/outgoing.

"""
GUARD = """\
--- /dev/null
+++ b/incomplete
@@ -0,0 +1 @@
This patch is incomplete. Run "make patches" to get the real one.
"""
MUTANTS = "mutants.txt"
SEND, OVERLAPS, UPSTREAM = STATUSES = ("send", "overlaps", "upstream")
RFC_PREFIX = "rfc-"
MAX_PATCHES = 15
NAME = r"[a-z0-9][a-z0-9_-]*"
# Files that grow from patch to patch, and so are stored as hunks.
GROWING = ("Makefile*", "Kbuild", "Kconfig*", "Build", ".*", "config", "settings")
OWN_FOLDERS = ("build", "backports", "diagnose", "docs", "patches", "scripts", ".ci", ".git")


@dataclass(frozen=True)
class File:
    data: bytes
    executable: bool = False


@dataclass(eq=False)
class Patch:
    name: str
    # Without the trailers that set stock and upstream.
    message: str
    # Each file as it is at the end of the series.
    added: dict[str, File]
    diff: str
    # "yes", "no" or "with POSTING"; empty to follow its own posting.
    stock: str = ""
    upstream: bool = False

    @classmethod
    def parse(cls, name: str, message: str, added: dict[str, File], diff: str) -> "Patch":
        message, found = trailers.of_patch(message)
        stock = " ".join(found.get("stock", "").split())
        if not re.fullmatch(f"with {NAME}", stock):
            stock = trailers.choice(found, "stock", ("yes", "no", "with POSTING"))
        return cls(name, message, added, diff, stock,
                   trailers.choice(found, "status", (SEND, UPSTREAM)) == UPSTREAM)

    def commit_message(self) -> str:
        return trailers.append(self.message, {
            "Status": UPSTREAM * self.upstream, "Stock": self.stock})

    def changed(self) -> set[str]:
        """The paths in the diff."""
        pairs = re.findall(r"^diff --git a/(.+) b/(.+)$", self.diff, re.M)
        return {path for pair in pairs for path in pair}


@dataclass
class Posting:
    name: str
    stock: bool
    depends: list[str]
    cover: str = ""
    section: str = ""
    status: str = SEND
    patches: list[Patch] = field(default_factory=list)

    def commit_message(self) -> str:
        # With no cover letter, the first trailer is the subject.
        text = f"{self.cover.rstrip()}\n\n".lstrip("\n") + f"Posting: {self.name}\n"
        return trailers.append(text, {
            "Section": self.section, "Status": self.status * (self.status != SEND),
            "Depends-on": " ".join(self.depends), "Stock": "yes" * self.stock})

    def mailed(self) -> list[Patch]:
        return [patch for patch in self.patches if self.status != UPSTREAM and not patch.upstream]


Series = list[Posting]


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def is_stored_whole(path: str) -> bool:
    """Does this file, if the series adds it, live at its kernel path?"""
    pure = PurePath(path)
    return (len(pure.parts) > 1 and pure.parts[0] not in (*OWN_FOLDERS, "/")
            and ".." not in pure.parts and not any(pure.match(name) for name in GROWING))


def read_text(path: str, named_by: str) -> str:
    if not (ROOT / path).is_file():
        raise Error(f"{named_by}: {path} does not exist")
    return decode((ROOT / path).read_bytes()).replace("\r\n", "\n")


def read_patch(posting: str, name: str, named_by: str) -> Patch:
    path = f"patches/{posting}/{name}"
    match = re.fullmatch(rf"(.+?\n)---\n((?:Add: [^\n]+\n)*)\n*(?:{re.escape(GUARD)})?"
                         r"\n*(diff --git .*)?",
                         read_text(path, named_by).removeprefix(NOTICE), re.S)
    if not match or not (match[2] or match[3]):
        raise Error(f"{path}: expected a changelog, a line '---', then 'Add:' lines or a diff")
    added = {}
    for line in match[2].splitlines():
        whole = line.removeprefix("Add:").strip()
        if whole != "MAINTAINERS" and not is_stored_whole(whole):
            raise Error(f"{path}: {whole} cannot be stored whole; make it a hunk")
        added[whole] = File(encode(read_text(whole, path)),
                            bool((ROOT / whole).stat().st_mode & 0o100))
    try:
        return Patch.parse(name, match[1], added, match[3] or "")
    except Error as error:
        raise Error(f"{path}: {error}") from None


def read_posting(name: str, words: list[str], depends: str, section: str, where: str) -> Posting:
    status, *others = [word for word in words if word != "stock"] or [SEND]
    if others or status not in STATUSES:
        raise Error(f"{where}: expected 'stock', one of {', '.join(STATUSES)}, or 'depends:' "
                    f"after [{name}], not {' '.join(words)!r}")
    cover = f"patches/{name}/cover.txt"
    return Posting(name, "stock" in words, depends.replace(",", " ").split(),
                   read_text(cover, where) if (ROOT / cover).exists() else "", section, status)


def load() -> Series:
    series: Series = []
    section = ""
    for number, line in enumerate(read_text(INDEX, "the series").splitlines(), 1):
        line = line.partition("#")[0].strip()
        where = f"{INDEX}:{number}"
        if match := re.fullmatch(rf"=+\s*({NAME})\s*=*", line.lower()):
            section = match[1]
        elif match := re.fullmatch(rf"\[\s*({NAME})\s*\](.*?)(?:depends\s*:(.*))?", line.lower()):
            series.append(read_posting(match[1], match[2].replace(",", " ").split(),
                                       match[3] or "", section, where))
        elif line.endswith(".patch") and series and series[-1].section == section:
            series[-1].patches.append(read_patch(series[-1].name, line, where))
        elif line:
            raise Error(f"{where}: expected '== SECTION ==', '[NAME] stock depends: NAME' or, "
                        f"below that, a patch's file name, not {line!r}")
    check(series)
    return series


def check(series: Series) -> None:
    earlier: dict[str, Posting] = {}
    sections = [""]
    for posting in series:
        what = f"posting {posting.name}"
        if posting.name in earlier:
            raise Error(f"{what} appears twice")
        if posting.section in sections[:-1]:
            raise Error(f"{what} is apart from the rest of the section {posting.section}")
        sections += [posting.section] * (posting.section != sections[-1])
        if not posting.cover.strip() and (len(posting.mailed()) > 1 or posting.status == OVERLAPS):
            raise Error(f"{what} needs a cover letter, patches/{posting.name}/cover.txt, since it "
                        + ("overlaps" if posting.status == OVERLAPS else "has several patches"))
        for name in posting.depends:
            if name not in earlier:
                raise Error(f"{what} depends on {name}, which is not an earlier posting")
        for patch in posting.patches:
            if patch.stock.startswith("with ") and patch.stock[5:] not in earlier:
                raise Error(f"{what} has {patch.name} with 'Stock: {patch.stock}', "
                            "which is not an earlier posting")
        names = [patch.name for patch in posting.patches]
        for name in names:
            if names.count(name) > 1:
                raise Error(f"{what} has {name} twice")
        if len(names) > MAX_PATCHES:
            raise Error(f"{what} has {len(names)} patches; split it at {MAX_PATCHES}")
        earlier[posting.name] = posting


def with_dependencies(series: Series, names: Collection[str]) -> Series:
    wanted = set(names)
    for posting in reversed(series):
        if posting.name in wanted:
            wanted.update(posting.depends)
    return [posting for posting in series if posting.name in wanted]


def without_rfc(series: Series) -> Series:
    """Leave out the postings named rfc-*, and those that depend on one."""
    return [posting for posting in series if not any(
        other.name.startswith(RFC_PREFIX) for other in with_dependencies(series, [posting.name]))]


def patches(series: Series) -> list[Patch]:
    return [patch for posting in series for patch in posting.patches]


def on_stock(series: Series, chosen: Series) -> list[Patch]:
    """The stock baseline and these postings, in the order of the series."""
    wanted = {"yes", *(f"with {posting.name}" for posting in chosen)}
    return [patch for posting in series for patch in posting.patches
            if posting in chosen or (patch.stock in wanted if patch.stock else posting.stock)]


def files(series: Series, notes: bool = True) -> dict[str, File]:
    """Every file that stores the series, by its path in the repository."""
    stored = {}
    index, section = HEADER + LEGEND * notes, ""
    for posting in series:
        if posting.section != section:
            section = posting.section
            index += f"\n== {section} ==\n"
        index += f"\n[{posting.name}]" + " stock" * posting.stock
        index += f" {posting.status}" * (posting.status != SEND)
        index += f" depends: {' '.join(posting.depends)}\n" if posting.depends else "\n"
        if posting.cover:
            stored[f"patches/{posting.name}/cover.txt"] = File(encode(posting.cover))
        for patch in posting.patches:
            index += patch.name + "\n"
            adds = "".join(f"Add: {path}\n" for path in patch.added)
            partial = notes and bool(patch.added or patch.changed() & stored.keys())
            stored[f"patches/{posting.name}/{patch.name}"] = File(encode(
                f"{NOTICE * partial}{patch.commit_message()}---\n"
                f"{adds}{GUARD * partial}{patch.diff}"))
            stored.update(patch.added)
    return stored | {INDEX: File(encode(index))}


def digest(series: Series) -> str:
    """Existing trees have recorded this, so it must not change for an unchanged series."""
    return hashlib.sha256(repr(sorted(files(series, notes=False).items())).encode()).hexdigest()


def save(series: Series, previous: Series) -> list[str]:
    """Replace the stored series. Return the paths that changed."""
    new, old = files(series), files(previous)
    for path in new.keys() - old.keys():
        if (ROOT / path).exists() and (ROOT / path).read_bytes() != new[path].data:
            raise Error(f"{path} is in the way: no patch names it, and build/linux has "
                        "another version. Move it away, then run make refresh again.")
    for name in {posting.name for posting in previous} - {posting.name for posting in series}:
        if (ROOT / "patches" / name / MUTANTS).exists():
            raise Error(f"build/linux has no posting {name}, but patches/{name}/{MUTANTS} exists. "
                        "Nothing was touched.\nMove its entries to the postings that now have "
                        "those patches, or delete it. Then run make refresh again.")
    changed = sorted(path for path in new | old if new.get(path) != old.get(path)
                     or new[path].data.startswith(encode(NOTICE))
                     != read_text(path, INDEX).startswith(NOTICE))
    for path in changed:
        target = ROOT / path
        if path in new:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(new[path].data)
            target.chmod(0o755 if new[path].executable else 0o644)
        else:
            target.unlink()
            if not any(target.parent.iterdir()):
                target.parent.rmdir()
    return changed

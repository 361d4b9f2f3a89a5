# SPDX-License-Identifier: GPL-2.0
"""Write each posting as mail for git send-email. Nothing is sent."""

import email.header
import email.utils
import os
import re
import shutil
import subprocess
import textwrap
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from common import BUILD, JOBS, RELEASE, ROOT, TREE, Error, output, read, shown
from series import apply, recipients, stable, tree
from series.store import (OVERLAPS, RFC_PREFIX, UPSTREAM, Patch, Posting, Series, decode, encode,
                          patches, with_dependencies)
from series.subset import History
from series.vcs import BASE, environment, git

OUTGOING = BUILD / "outgoing"
RFC = re.compile(r"\[?\bRFC\b\]?:? *")
# The perf maintainers take every posting, but MAINTAINERS does not give them the selftests.
PERF_CORE = "diff --git a/kernel/events/core.c b/kernel/events/core.c\n"
EIGHT_BIT = ("MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n"
             "Content-Transfer-Encoding: 8bit")

DISCLOSURE = """\
This was written by a language model. It was tested in QEMU, on a simulated
PMU. Instruction counts are real there, as are branches, loads and stores in
the tests that ask for them. All other counts are synthetic. Nothing here
has run on silicon."""


@dataclass
class Submission:
    name: str
    address: str
    version: int = 1
    signoff: bool = False
    # For the stable maintainers: the upstream commits, by subject
    mainline: dict[str, str] = field(default_factory=dict)


def submitter() -> tuple[str, str]:
    name, address = (subprocess.run(["git", "config", key], cwd=ROOT, capture_output=True,
                                    text=True).stdout.strip()
                     for key in ("user.name", "user.email"))
    if not name or not address:
        raise Error("git does not know who you are; set user.name and user.email with git config")
    return name, address


def apply_alone(history: History, series: Series, posting: Posting,
                author: str = apply.NOBODY) -> dict[Patch, str]:
    """Apply a posting on its dependencies alone. Return the commit of each patch, in order."""
    needed = patches(with_dependencies(series, [posting.name]))
    try:
        return dict(zip(needed, history.pick(needed, author)[1:]))
    except Error as error:
        raise Error(f"posting {posting.name} needs more than its declared dependencies "
                    f"({', '.join(posting.depends) or 'none'}): {error}") from None


def apply_for_mail(history: History, series: Series, posting: Posting,
                   author: str) -> tuple[list[Patch], list[str]]:
    """Return what lies below the mailed patches; and the commit of that, then theirs.

    Single patches that are upstream already go below only if the rest need them.
    """
    own = posting.mailed()
    needed = [patch for patch in patches(with_dependencies(series, [posting.name]))
              if patch not in own]
    for below in ([patch for patch in needed if not patch.upstream], needed):
        try:
            return below, history.pick(below + own, author)[len(below):]
        except Error as error:
            conflict = error
    apply_alone(history, series, posting)
    raise Error(f"posting {posting.name} must have its upstream patches first: {conflict}")


def subject(posting: Posting) -> str:
    sent = posting.mailed() or posting.patches
    text = posting.cover if posting.cover.strip() and len(sent) != 1 else sent[0].message
    return RFC.sub("", text.partition("\n")[0])


def is_rfc(series: Series, posting: Posting) -> bool:
    """What needs an RFC cannot be merged either."""
    return any(other.name.startswith(RFC_PREFIX) or RFC.search(other.cover.partition("\n")[0])
               for other in with_dependencies(series, [posting.name]))


def base_note(needed: Series, below: list[Patch]) -> str:
    numbers = re.findall(r"(?m)^(?:VERSION|PATCHLEVEL|SUBLEVEL) = (\d+)$", read(TREE / "Makefile"))
    base = f"Linux {'.'.join(numbers)}".strip()
    merged = [patch for patch in below if patch.upstream
              or any(other.status == UPSTREAM and patch in other.patches for other in needed)]
    lists = {"these series": [subject(other) for other in needed if other.mailed()],
             "upstream's version of these patches": [patch.message.partition("\n")[0]
                                                     for patch in merged]}
    parts = [f"on top of {what}:\n" + "".join(f"\n  {line}" for line in lines)
             for what, lines in lists.items() if lines]
    return f"This applies to {base}" + (", " + "\n\nand ".join(parts) if parts else ".")


def base_trailers(start: str) -> str:
    """Name the base as git format-patch --base does, if others can look it up."""
    kind, _, commit = tree.recorded("origin").partition(" ")
    if kind != "git":
        return ""
    needed = git("patch-id", "--stable", stdin=git("log", "-p", "--reverse", f"{BASE}..{start}"))
    return f"base-commit: {commit}\n" + "".join(
        f"prerequisite-patch-id: {line.split()[0]}\n" for line in needed.splitlines())


def declare_charset(headers: str, body: str) -> bytes:
    if not body.isascii() and EIGHT_BIT not in headers:
        headers += "\n" + EIGHT_BIT
    return encode(f"{headers}\n\n{body}")


def annotate_patch(mail: Path, blurb: str, start: str) -> None:
    """A lone patch says below its '---' what a cover letter would."""
    headers, _, body = decode(mail.read_bytes()).partition("\n\n")
    body = re.sub(r"(?m)^---\n", lambda cut: f"{cut[0]}{blurb}\n\n", body, count=1)
    base = base_trailers(start)
    mail.write_bytes(declare_charset(headers, body + "\n" * bool(base) + base))


def fill_cover(letter: Path, title: str, blurb: str, start: str, submission: Submission) -> None:
    if not title.isascii():
        title = email.header.Header(title, "utf-8").encode()
    headers, _, body = read(letter).partition("\n\n")
    # git encodes the sender's name in the patches, but not here.
    headers = re.sub(r"(?m)(?<=^From: ).*[^\0-\x7f].*",
                     lambda _: email.utils.formataddr((submission.name, submission.address)),
                     headers)
    body = body.replace("*** BLURB HERE ***", blurb) + base_trailers(start)
    letter.write_bytes(declare_charset(headers.replace("*** SUBJECT HERE ***", title), body))


def write(series: Series, submission: Submission, target: Path = OUTGOING,
          chosen: Series | None = None) -> list[str]:
    """Replace target with a folder of mails for each posting. Return a line about each."""
    def write_posting(posting: Posting) -> str:
        if not posting.mailed():
            return f"{posting.name}: upstream already, so not mailed"
        folder = target / f"{sent.index(posting) + 1:02}-{posting.name}"
        below, commits = applied[posting.name]
        lone = len(posting.mailed()) == 1
        start, head = commits[0], commits[-1]
        to, cc = recipients.of(PERF_CORE + git("diff-tree", "-p", start, head))
        if RELEASE:
            to, cc = [stable.ADDRESS], to + cc
        # git send-email does the threading, and wants none to be there already.
        written = output(["git", "format-patch", "--no-signature", "-o", folder,
                          *["--cover-letter"] * (not lone),
                          *[f"--subject-prefix=PATCH {RELEASE}.y"] * bool(RELEASE),
                          *[f"-v{submission.version}"] * (submission.version > 1),
                          *["--rfc"] * is_rfc(series, posting),
                          *["--signoff"] * submission.signoff,
                          *(f"--to={who}" for who in to), *(f"--cc={who}" for who in cc),
                          f"{start}..{head}"], TREE, env=sender).splitlines()
        mails = [Path(os.fsdecode(name)) for name in written]
        obstacles = (stable.mark(mails[not lone:], posting.mailed(), submission.mainline)
                     if RELEASE else "")
        # The letter for mainline has figures from there, and names patches that are left out.
        about = (textwrap.fill(f'This backports the series "{subject(posting)}".', 72) if RELEASE
                 else posting.cover.partition("\n")[2].strip("\n"))
        blurb = "\n\n".join(filter(None, (
            about, DISCLOSURE, base_note(with_dependencies(series, posting.depends), below))))
        if lone:
            annotate_patch(mails[0], blurb, start)
        else:
            fill_cover(mails[0], subject(posting), blurb, start, submission)
        return (f"{shown(folder)}: {len(written)} mail{'s' * (not lone)}"
                + " (overlaps with another posting)" * (posting.status == OVERLAPS and not RELEASE)
                + obstacles)

    for posting in series:
        if not posting.patches:
            raise Error(f"posting {posting.name} has no patches")
    now = email.utils.localtime().strftime("%s %z")
    sender = environment() | {"GIT_COMMITTER_NAME": submission.name, "GIT_COMMITTER_DATE": now,
                              "GIT_COMMITTER_EMAIL": submission.address}
    author = f"{submission.name} <{submission.address}> {now}"
    history, chosen = History(series), series if chosen is None else chosen
    sent = [posting for posting in series if posting.mailed()]
    applied = {posting.name: apply_for_mail(history, series, posting, author)
               for posting in chosen if posting.mailed()}
    shutil.rmtree(target, ignore_errors=True)
    with ThreadPoolExecutor(JOBS) as pool:
        return list(pool.map(write_posting, chosen))

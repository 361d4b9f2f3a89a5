# SPDX-License-Identifier: GPL-2.0
"""What Documentation/process/stable-kernel-rules.rst asks of the mails of a backport."""

import re
from pathlib import Path

from common import RELEASE, Error, output
from series import backport
from series.store import Patch, Posting, Series, decode, encode

ADDRESS = "stable@vger.kernel.org"
MAX_LINES = 100
# git send-email refuses a mail that has this in its subject.
UNSENDABLE = "*** SUBJECT HERE ***"


def fixes(series: Series) -> Series:
    """The stable trees take no simulator and no new tests."""
    def is_fix(posting: Posting) -> bool:
        return any(not re.search(r"/tests/|^tools/testing/", path)
                   for patch in posting.patches for path in patch.changed())

    return [posting for posting in series if not posting.stock and is_fix(posting)]


def mainline_commits(mainline: Path | None) -> dict[str, str]:
    """By subject, the commits up to the tree's last tag, which leaves out local ones."""
    if not mainline:
        return {}
    if not (mainline / ".git").exists():
        raise Error(f"MAINLINE={mainline}: expected the top of a git tree")
    tag = output(["git", "describe", "--abbrev=0", "--match=v[0-9]*"], mainline).decode().strip()
    log = output(["git", "log", "--no-merges", "--reverse", "--format=%H %s", tag, "--",
                  "arch/x86", "arch/powerpc/perf", "kernel/events", "kernel/trace",
                  "include/linux/perf_*", "tools/perf", "tools/lib/perf", "Documentation/arch/x86"],
                 mainline)
    return {line[41:]: line[:40] for line in decode(log).splitlines()}


def mark(mails: list[Path], patches: list[Patch], commits: dict[str, str]) -> str:
    """Name each patch's upstream commit. Return what stands in the way of sending them."""
    missing = large = 0
    for mail, patch in zip(mails, patches, strict=True):
        headers, _, body = decode(mail.read_bytes()).partition("\n\n")
        commit = commits.get(backport.subject(patch.message))
        if not commit:
            missing += 1
            headers = re.sub(r"(?m)^Subject: \[.*?\]", rf"\g<0> {UNSENDABLE}", headers)
        changelog, cut, diff = body.partition("\n---\n")
        if isinstance(patch, backport.Backport) and patch.rest and "[ Backport: " not in changelog:
            note = f"\n[ Backport: Adapted to the code around it in {RELEASE}. ]\n"
            changelog = backport.with_note(f"\n\n{changelog}\n", note).strip("\n")
        large += len(diff[diff.find("\ndiff --git "):].strip().splitlines()) > MAX_LINES
        mail.write_bytes(encode(f"{headers}\n\ncommit {commit or 'UNKNOWN'} upstream.\n\n"
                                f"{changelog}{cut}{diff}"))
    return (f"; {missing} not found in MAINLINE=, so git send-email refuses them" * bool(missing)
            + f"; {large} over the limit of {MAX_LINES} lines" * bool(large))

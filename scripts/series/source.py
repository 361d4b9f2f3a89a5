# SPDX-License-Identifier: GPL-2.0
"""Get the unpatched kernel: from Debian, or from the user's tarball or git tree."""

import re
import shutil
from pathlib import Path

from common import RELEASE, RELEASES, ROOT, TOP, Error, output, read, say, step

SUITE = "trixie" if RELEASE else "trixie-backports"
BASE_FILE = f"backports/{RELEASE}/BASE" if RELEASE else "patches/BASE"
DOWNLOADS = TOP / "download"


def base_version() -> str:
    version = read(ROOT / BASE_FILE).strip()
    if not re.fullmatch(r"\d+\.\d+(\.\d+)?", version):
        raise Error(f"{BASE_FILE}: expected a version such as 7.3.8, not {version!r}")
    return version


def identify(linux: Path) -> str:
    """Name the contents of LINUX=, so that a change is noticed."""
    if linux.is_file():
        return f"tarball {linux.name} {linux.stat().st_size} {linux.stat().st_mtime_ns}"
    if not (linux / ".git").exists():
        raise Error(f"LINUX={linux}: expected a tarball or the top of a git tree")
    return "git " + output(["git", "rev-parse", "HEAD"], cwd=linux).decode().strip()


def debian_mirror() -> str:
    query: list[str] = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = output(query).split() if shutil.which("apt-get") else []
    if not mirrors:
        raise Error("apt knows no Debian mirror to fetch the kernel from; apt-get update "
                    f"may help. {other_sources(base_version())}")
    return mirrors[0].decode()


def is_newer(offer: str, version: str) -> bool:
    first, second = ([*map(int, re.findall(r"\d+", text.partition("-")[0]))]
                     for text in (offer, version))
    return first > second


def other_sources(version: str) -> str:
    tarball = f"linux-{version}.tar.xz"
    return (f"Download {tarball} from kernel.org, where it is in pub/linux/kernel/"
            f"v{version.partition('.')[0]}.x, and pass it as\n"
            f"    LINUX={RELEASE + ':' * bool(RELEASE)}{tarball}"
            + "".join(f"\nor use Debian's long-term kernel, with\n    LINUX={release}"
                      for release in RELEASES if not RELEASE))


def download() -> Path:
    """Fetch Debian's source package, leaving the system's apt state alone."""
    version = base_version()
    package = "linux-source-" + ".".join(version.split(".")[:2])
    # The base itself, or else the newer release that was taken in its place.
    for deb in (*DOWNLOADS.glob(f"{package}_{version}-*.deb"),
                *(path for path in sorted(DOWNLOADS.glob(f"{package}_*.deb"))
                  if is_newer(path.name.split("_")[1], version))):
        return deb

    state = DOWNLOADS.resolve() / "apt"
    for folder in ("lists/partial", "cache/archives/partial", "sources"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    (state / "sources/kernel.list").write_text(f"deb {debian_mirror()} {SUITE} main\n")
    private = [f"-oDir::State::Lists={state}/lists", f"-oDir::Cache={state}/cache",
               f"-oDir::Etc::SourceParts={state}/sources", "-oDir::Etc::SourceList=/dev/null"]
    step("Looking for the kernel source", ["apt-get", *private, "--error-on=any", "update"])
    offered = [line.split("|")[1].strip() for line in
               output(["apt-cache", *private, "madison", package]).decode().splitlines()]
    if not offered:
        raise Error(f"Debian's {SUITE} has no {package}. {other_sources(version)}")
    chosen = next((v for v in offered if v.startswith(version + "-")), offered[0])
    if not chosen.startswith(version + "-"):
        say(f"Debian no longer carries Linux {version}; taking its newest, {chosen}")
    # apt resumes a partial file here; only a verified one moves up.
    step("Downloading the kernel source",
         ["apt-get", *private, "download", f"{package}={chosen}"], cwd=state)
    deb = next(state.glob(f"{package}_{chosen}_*.deb"))
    return deb.rename(DOWNLOADS / deb.name)


def unpack(linux: Path | None, target: Path) -> None:
    if linux is None:
        script = ('dpkg-deb --fsys-tarfile "$1" | tar -xO --wildcards "./usr/src/linux-source-*" '
                  '| xz -T0 -dc | tar -x --no-same-owner --strip-components=1')
    elif linux.is_dir():
        script = 'git -C "$1" -c core.autocrlf=false archive HEAD | tar -x --no-same-owner'
    else:
        script = 'tar -xf "$1" --no-same-owner --strip-components=1'
    origin = linux or download()
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    step("Unpacking the kernel", ["bash", "-o", "pipefail", "-c", script, "-", origin], cwd=target)
    if not (target / "arch/x86/events/core.c").exists():
        raise Error(f"{origin} is not a Linux source tree: it has no arch/x86/events/core.c")

    # Debian appends a rule that would hide every new file from git.
    ignore = target / ".gitignore"
    ignore.write_text(read(ignore).partition("\n#\n# Debian packaging")[0])

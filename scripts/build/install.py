# SPDX-License-Identifier: GPL-2.0
"""make kernel and make deb: a kernel for a real machine, with the user's own configuration."""

import os
import re
from pathlib import Path

from build import kernels
from build.kernels import MAKE, settings
from common import BUILD, TREE, output, read, say, shown, step
from series.store import Series, patches
from series.vcs import git

# It sets the package apart from the distribution's, and from its own modules' folder.
SUFFIX = "-pmu"
# A distribution's configuration names certificates that only its own source package has.
KEY_FILES = ("CONFIG_SYSTEM_TRUSTED_KEYS", "CONFIG_SYSTEM_REVOCATION_KEYS", "CONFIG_MODULE_SIG_KEY")


def source_of(series: Series, chosen: Series | None) -> Path:
    """make install reads the source again, so a guest must not change it meanwhile."""
    if chosen is None:
        return TREE.resolve()
    return kernels.check_out("partial-kernel", kernels.pick(series, patches(chosen), "partial"), "",
                             for_guest=False).source


def losses(before: dict[str, str], after: dict[str, str], known: set[str]) -> str:
    """Each option that was on and no longer is, and whether this kernel has it at all."""
    lost = [name for name, value in sorted(before.items())
            if value in ("y", "m") and after.get(name, "n") == "n"]
    groups = {"are off now, though this kernel has them": [name for name in lost if name in known],
              "do not exist in this kernel": [name for name in lost if name not in known]}
    return "".join(f"warning: {len(names)} options of your configuration {what}:\n"
                   + "".join(f"    {name}={before[name]}\n" for name in names)
                   for what, names in reversed(groups.items()) if names).rstrip()


def configure(config: Path, source: Path, objects: Path) -> None:
    before, text = settings(read(config)), read(config)
    for name in KEY_FILES:
        file = before.get(name, "").strip('"')
        if file and not file.startswith(("pkcs11:", "certs/")) and not (source / file).exists():
            say(f"warning: {file} does not exist, so {name} takes its default")
            text = re.sub(rf"(?m)^{name}=.*\n", "", text)
    objects.mkdir(parents=True, exist_ok=True)
    (objects / ".config").write_text(text)
    step("Configuring your kernel", [*MAKE, f"O={objects}", "olddefconfig"], source)
    known = {f"CONFIG_{name}" for path in git("ls-files", "*Kconfig*", cwd=source).splitlines()
             for name in re.findall(r"(?m)^\s*(?:menu)?config\s+(\w+)", read(source / path))}
    if lost := losses(before, settings(read(objects / ".config")), known):
        say(lost)


def kernel(config: Path, source: Path) -> None:
    objects = BUILD.resolve() / "kernel"
    configure(config, source, objects)
    step("Building your kernel", [*MAKE, f"O={objects}"], source)
    folder = shown(BUILD / "kernel")
    print(f"Built {folder}/arch/x86/boot/bzImage. To install it:\n    sudo make -C {folder} "
          + "modules_install " * ("CONFIG_MODULES=y" in read(objects / ".config")) + "install")


def package(config: Path, source: Path, folder: Path = BUILD / "deb",
            variables: tuple[str, ...] = ()) -> list[Path]:
    """Return the packages of the kernel and of its headers."""
    objects = folder.resolve() / "objects"
    configure(config, source, objects)
    # Otherwise the version would name a commit that nobody else has.
    output([source / "scripts/config", "--disable", "LOCALVERSION_AUTO"], objects)
    earlier = {(path, path.stat().st_mtime) for path in folder.glob("linux-*.deb")}
    step("Building the package",
         [*MAKE, f"O={objects}", f"LOCALVERSION={SUFFIX}", "INSTALL_MOD_STRIP=1", *variables,
          "olddefconfig", "bindeb-pkg"], source,
         os.environ | {"DEB_BUILD_PROFILES": "pkg.linux-upstream.nokerneldbg"})
    # This one would replace the distribution's.
    for unwanted in folder.glob("linux-libc-dev_*"):
        unwanted.unlink()
    # The packages of earlier builds stay, to go back to.
    return sorted((path for path in folder.glob("linux-*.deb")
                   if (path, path.stat().st_mtime) not in earlier), reverse=True)


def deb(config: Path, source: Path) -> None:
    files = package(config, source)
    print("Built the kernel's packages. To install them, and to remove them again:\n"
          f"    sudo apt-get install {' '.join(f'./{shown(file)}' for file in files)}\n"
          f"    sudo apt-get purge {' '.join(file.name.partition('_')[0] for file in files)}")

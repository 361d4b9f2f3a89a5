# SPDX-License-Identifier: GPL-2.0
"""make bundle: a guest and its launcher, laid out as in this checkout, and diagnose."""

import re
import shutil
import tempfile
from pathlib import Path

from build import diagnose
from build.kernels import Build
from common import BUILD, BUNDLE, ROOT, SCRIPTS, output, shown, step
from guest.event_names import LISTS
from guest.image import PERF_PROGRAMS, Image
from guest.machines import BOOTABLE, QEMU_CONFIG

# Where the launcher looks for the guest, whichever release that is
IN_BUNDLE = "build/linux"
LAUNCHER = ("standalone.py", "common.py", "options.py", "guest/__init__.py", "guest/console.py",
            "guest/event_names.py", "guest/image.py", "guest/init.sh", "guest/launch.py",
            "guest/machines.py", "guest/qemu.py", "guest/tour.sh")
PAGES = ("COPYING", "docs/your-ci.md", "docs/commands.md", "docs/diagnose.md", "docs/faults.md",
         "Documentation/arch/x86/pmusim.rst", "Documentation/arch/x86/pmusim-plugin.rst")


def contents(built: Build, top: Path) -> dict[Path, Path]:
    """For each file of the bundle, where it comes from."""
    image, perf = Image(top / IN_BUNDLE, built.label), built.perf / "perf"
    libraries = map(Path, re.findall(r"(/\S+) \(0x", output(["ldd", perf]).decode()))
    lists = [path.relative_to(built.source) for machine in BOOTABLE.values() if machine.events
             for path in (built.source / LISTS / machine.events).glob("*.json")]
    return ({top / "scripts" / name: SCRIPTS / name for name in LAUNCHER}
            | {image.source / path: built.source / path for path in (Path(QEMU_CONFIG), *lists)}
            | {top / name: ROOT / name for name in PAGES}
            | {image.perf / ("loader/perf" if path.name.startswith("ld-") else f"lib/{path.name}"):
               path for path in (perf, *libraries)}
            | {image.perf / name: built.perf / name for name in PERF_PROGRAMS}
            | {image.perf / "perf": SCRIPTS / "guest/perf.sh", image.plugin: built.plugin,
               image.kernel / "vmlinux": built.kernel / "vmlinux",
               top / "config": built.kernel / ".config", top / "diagnose": diagnose.build()})


def write(built: Build) -> None:
    with tempfile.TemporaryDirectory(dir=BUILD.resolve()) as name:
        top = Path(name) / "pmusim"
        for target, source in contents(built, top).items():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target)
        (top / "KERNEL").write_text(built.label + "\n")
        (top / "run").symlink_to("scripts/standalone.py")
        (top / "perf").symlink_to(Image(top / IN_BUNDLE, "").perf.relative_to(top) / "perf")
        step("Packing the bundle", ["tar", "--owner=0", "--group=0", "--mode=u+rw,go=rX",
                                    "-I", "xz -T0 -2", "-cf", BUNDLE.name, top.name], top.parent)
        (top.parent / BUNDLE.name).replace(BUNDLE)
    print(f"Wrote {shown(BUNDLE)}, {BUNDLE.stat().st_size / 1e6:.1f} MB")

# SPDX-License-Identifier: GPL-2.0
"""Check that every commit builds, and that the series does in other configurations."""

import re
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from build import kernels, packages
from build.kernels import Build
from common import BUILD, output
from guest import batch
from guest.machines import NONE
from guest.qemu import Guest
from series.vcs import BASE, ask, git
from suites.results import HOST, Result

DRIVERS = "arch/x86/events/"
# For each: make's variables, its target, and then the arguments of scripts/config.
CONFIGS: dict[str, tuple[list[str], str, list[str]]] = {
    "no-smp": ([], "defconfig", ["--disable", "SMP"]),
    "32-bit": (["ARCH=i386"], "defconfig",
               ["--enable", "HYPERVISOR_GUEST", "--enable", "PARAVIRT"]),
    "allmodconfig": ([], "allmodconfig", []),
    # The guest starts from vmlinux, and overlays the host's files.
    "defconfig": ([], "defconfig", ["--enable", "PVH", "--enable", "OVERLAY_FS"])}
# The perf core is shared. For each: the toolchain's prefix, a configuration, and the drivers.
OTHER_ARCHITECTURES = {
    "arm64": ("aarch64-linux-gnu", "defconfig",
              ["drivers/perf/arm_pmu.o", "drivers/perf/arm_pmuv3.o"]),
    "powerpc": ("powerpc64le-linux-gnu", "ppc64le_defconfig", ["arch/powerpc/perf/"])}
CONFIGS |= {name: ([f"ARCH={name}", f"CROSS_COMPILE={prefix}-"], target,
                   ["--enable", "FTRACE", "--enable", "KPROBES"])
            for name, (prefix, target, _) in OTHER_ARCHITECTURES.items()}
# Linux 6.12 has this one under PARAVIRT_XXL, which is off until the simulator selects it.
PARAVIRT_WARNING = ("../arch/x86/events/intel/p4.c: warning: variable 'high' set but not used "
                    "[-Wunused-but-set-variable]")
WITHOUT_PMU = ("perf stat -x, -o counts -e task-clock,instructions true; cat counts; "
               "grep -q '^[0-9].*task-clock' counts && grep -q '^<not supported>.*instr' counts")


def changed(old: str, new: str) -> list[str]:
    return git("diff-tree", "-r", "--name-only", old, new).splitlines()


def targets(patched: Build) -> list[str]:
    """The drivers, and the guest's other objects whose sources the series changes."""
    others = [path[:-1] + "o" for path in changed(BASE, patched.snapshot)
              if path.endswith((".c", ".S")) and not path.startswith((DRIVERS, "tools/"))]
    return [DRIVERS, *(name for name in others if (patched.kernel / name).exists())]


def warnings(log: str) -> set[str]:
    """Without line numbers, which each commit moves."""
    return {re.sub(r":\d+", "", line) for line in log.splitlines() if "warning:" in line.lower()}


def symbols(folder: Path, objects: list[str], kind: str) -> set[str]:
    files = [name + "built-in.a" * name.endswith("/") for name in objects]
    return set(output(["nm", "-j", "-g", kind, *files], folder).decode().split())


@cache
def found_elsewhere(patched: Build) -> set[str]:
    """The symbols that the rest of the guest kernel resolves, weak ones included."""
    objects = targets(patched)
    return (symbols(patched.kernel, ["vmlinux"], "--defined-only")
            | symbols(patched.kernel, objects, "--undefined-only")
            ) - symbols(patched.kernel, objects, "--defined-only")


def build_drivers(tree: Build, patched: Build) -> set[str]:
    """Compile with W=1. Return the warnings, and what a link would not find."""
    folder = tree.source / ".obj-commits"
    objects = [name for name in targets(patched)
               if name == DRIVERS or any(tree.source.glob(name[:-1] + "[cS]"))]

    def configure() -> None:
        shutil.copy(patched.kernel / ".config", folder)
        tree.make("Configuring a commit", f"O={folder}", "olddefconfig")

    tree.update(folder / ".configured", git("diff-tree", "-r", BASE, tree.snapshot, "*Kconfig*"),
                configure)
    found = warnings(tree.make("Building a commit", f"O={folder}", "W=1", *objects))
    return found | {f"undefined reference to {name}" for name in
                    symbols(folder, objects, "--undefined-only")
                    - symbols(folder, objects, "--defined-only") - found_elsewhere(patched)}


def at(commit: str) -> Build:
    return kernels.check_out("commits", commit, "commit's")


def base_warnings(patched: Build) -> set[str]:
    saved = patched.source / f".obj-kernel/warnings-{ask('rev-parse', BASE)}"
    if not saved.exists():
        tree = at(BASE)
        shutil.rmtree(tree.source / ".obj-commits", ignore_errors=True)
        saved.write_text("\n".join(build_drivers(tree, patched)))
    return set(saved.read_text().splitlines())


def since(start: str, name: str, commit: str, patched: Build) -> Iterator[Result]:
    """Compile what a commit has changed since start."""
    known = base_warnings(patched) | {PARAVIRT_WARNING}
    paths = [path for path in changed(start, commit) if "Documentation/" not in path]
    tree, found = at(commit), set[str]()
    for path in paths:
        # Only what is compiled can warn.
        if (tree.source / path).exists():
            (tree.source / path).touch()
    if any(not path.startswith("tools/") for path in paths):
        found |= build_drivers(tree, patched)
    for prefix, folder, action in (("tools/perf/", tree.perf, tree.build_perf),
                                   ("tools/lib/", tree.libperf, tree.build_libperf_tests),
                                   (kernels.SELFTESTS, tree.selftests, tree.build_selftests)):
        if any(path.startswith(prefix) for path in paths):
            (folder / ".done").unlink(missing_ok=True)
            action()
            found |= {line for line in warnings(tree.log)
                      if any(Path(path).name in line for path in paths)}
    new = sorted(found - known)
    yield Result(name, HOST, "fail" if new else "pass", next(iter(new), ""), "\n".join(new))


def build_config(name: str, patched: Build, goals: list[str]) -> Build:
    """Each of these configurations makes a warning an error."""
    tree = Build(patched.source, patched.snapshot, name)
    tree.kernel = BUILD.resolve() / "configs" / name
    variables, target, options = CONFIGS[name]
    variables = [*variables, f"O={tree.kernel}"]
    tree.make(f"Configuring {name}", *variables, target)
    output([tree.source / "scripts/config", "--enable", "WERROR", *options], tree.kernel)
    tree.make(f"Building {name}", *variables, "olddefconfig", *goals)
    return tree


def one_config(name: str, patched: Build) -> Iterator[Result]:
    # Kbuild compiles an object that is named, even if the configuration leaves it out.
    goals = [target for target in targets(patched) if "/tests/" not in target
             and (name != "32-bit" or "_64" not in target)]
    if name in OTHER_ARCHITECTURES:
        prefix, _, drivers = OTHER_ARCHITECTURES[name]
        packages.require((f"gcc-{prefix}",))
        goals = [goal for goal in goals if not goal.startswith("arch/")] + drivers
    build_config(name, patched, goals)
    yield Result(f"configs/{name}", HOST, "pass")


def boot_defconfig(patched: Build, timeout: int) -> Iterator[Result]:
    guest = Guest(build_config("defconfig", patched, ["vmlinux"]), NONE)
    yield from batch.run_jobs(guest, [batch.Job("configs/boot", WITHOUT_PMU)], timeout)

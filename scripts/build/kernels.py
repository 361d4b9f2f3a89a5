# SPDX-License-Identifier: GPL-2.0
"""Build the kernel, perf and the test programs, each only if its sources changed."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from build import workspace
from common import BUILD, JOBS, SCRIPTS, TREE, Error, output, read, say, shown, step
from guest.image import Image
from guest.machines import HYBRIDS, MACHINES
from series import tree
from series.store import Patch, Series, on_stock
from series.subset import History
from series.vcs import BASE, ask, git

KUNITCONFIG = "arch/x86/events/tests/.kunitconfig"
SELFTESTS = "tools/testing/selftests"
PLUGIN = "tools/testing/pmusim"
TOOLS = ("tools/arch", "tools/build", "tools/include", "tools/lib", "tools/scripts")
PERF_LEAVES_OUT = ("LIBLLVM CAPSTONE BABELTRACE2 JVMTI LZMA LIBDEBUGINFOD SDT RUST SHELLCHECK "
                   "PERF_READ_VDSO32 PERF_READ_VDSOX32").split()
ONLY_IN_FULL_PERF = "LIBBPF LIBPYTHON SLANG LIBPFM4 LIBNUMA".split()
CLANG = "clang-19"
LIBPERF_TESTS = ("evlist", "evsel")
MAKE = ["make", f"-j{JOBS}"]
# The caller's CFLAGS, ARCH and the like are not meant for the guest.
ENVIRONMENT = {"PATH": os.environ["PATH"], "LC_ALL": "C", "LOCALVERSION": "",
               "KBUILD_BUILD_USER": "build", "KBUILD_BUILD_HOST": "guest"}


def settings(config: str) -> dict[str, str]:
    return (dict.fromkeys(re.findall(r"^# (CONFIG_\w+) is not set", config, re.M), "n")
            | dict(re.findall(r"^(CONFIG_\w+)=(.*)", config, re.M)))


def own_settings(path: Path) -> str:
    """A user's fragment, in the form that Kconfig takes."""
    lines = []
    for number, line in enumerate(read(path).splitlines(), 1):
        unset = re.fullmatch(r"(?i)\s*#\s*(CONFIG_\w+) is not set\s*", line)
        if match := unset or re.fullmatch(r"(?i)\s*(CONFIG_\w+)\s*=\s*(\S.*?)\s*", line):
            # A few names do have small letters.
            name = match[1] if match[1].startswith("CONFIG_") else match[1].upper()
            value = "n" if unset else match[2].lower() if len(match[2]) == 1 else match[2]
            lines.append(f"# {name} is not set" if value == "n" else f"{name}={value}")
        elif line.strip() and not line.lstrip().startswith("#"):
            raise Error(f"{path}:{number}: expected CONFIG_NAME=VALUE, not {line.strip()!r}")
    if not lines:
        raise Error(f"{path} sets no CONFIG_ option")
    return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Flavour:
    """What is merged over the guest's configuration."""

    debug: bool = False
    full: bool = False
    # As own_settings() returns it
    own: str = ""


def perf_options(full: bool) -> list[str]:
    models = [machine.events for machine in (MACHINES | HYBRIDS).values() if machine.events]

    def folders(amd: bool) -> str:
        return " ".join(f"pmu-events/arch/x86/{m}" for m in models if m.startswith("amd") == amd)

    # DEBUG=1 is the only way to drop -O3; -gtoggle takes back its -g. A warning fails the
    # build, as by default, but at -O1 gcc sees uninitialized variables where there are none.
    return ["DEBUG=1", "EXTRA_CFLAGS=-O1 -gtoggle -Wno-maybe-uninitialized",
            "PYTHON=/usr/bin/python3", "JEVENTS_ARCH=x86",
            # Without python3-dev, perf wants to be told that there is no python3-config.
            *([f"CLANG={CLANG}"] if full else ["BUILD_BPF_SKEL=0", "PYTHON_CONFIG=/bin/false"]),
            f"JEVENTS_MODEL={','.join(models)}",
            f"INTELS={folders(False)}", f"ZENS={folders(True)}",
            *(f"NO_{feature}=1" for feature in PERF_LEAVES_OUT + ONLY_IN_FULL_PERF * (not full))]


class Build(Image):
    """A source tree. Objects sit directly below it, so Kbuild's paths are relative."""

    def __init__(self, source: Path, snapshot: str, label: str,
                 flavour: Flavour = Flavour()) -> None:
        super().__init__(source, label)
        self.snapshot, self.flavour = snapshot, flavour
        self.libperf, self.selftests = self.source / ".obj-libperf", self.source / ".obj-selftests"
        self.fragments = [SCRIPTS / "build/guest.config",
                          SCRIPTS / "build/full.config" if flavour.full
                          else self.source / KUNITCONFIG]
        # Zeroing the stack would hide the bytes that an IBS sample leaves unset.
        self.variables = ["CFLAGS_ibs.o=-ftrivial-auto-var-init=pattern"]
        self.log = ""
        if flavour.debug:
            self.kernel = self.source / ".obj-debug"
            self.fragments.append(SCRIPTS / "build/debug.config")
            ours = "$(filter arch/x86/events%,$(obj))"
            self.variables += [f"GCOV_PROFILE=$(if {ours},y)",
                               f"CFLAGS_KERNEL=-Werror $(if {ours},-fsanitize=shift)"]
        if flavour.full:
            self.kernel, self.perf = self.source / ".obj-full", self.source / ".obj-full-perf"

    def state(self, *paths: str) -> str:
        return git("ls-tree", self.snapshot, *paths)

    def make(self, title: str, *args: str | Path) -> str:
        self.log = step(title, [*MAKE, *args], self.source, ENVIRONMENT)
        return self.log

    def update(self, stamp: Path, inputs: str, action: Callable[[], object]) -> None:
        """Even an idle make takes seconds here, so ask git whether to run it."""
        workspace.adopt(stamp.parent)
        if not stamp.exists() or read(stamp) != inputs:
            stamp.unlink(missing_ok=True)
            action()
            stamp.write_text(inputs)

    def configure(self, fragments: list[Path]) -> None:
        draft = self.kernel / "draft.config"
        kconfig = [f"O={self.kernel}", f"KCONFIG_CONFIG={draft}"]
        self.make("Configuring a tiny kernel", *kconfig, "tinyconfig")
        output(["scripts/kconfig/merge_config.sh", "-m", draft, *fragments], self.source,
               env=ENVIRONMENT | {"KCONFIG_CONFIG": str(draft)})
        self.make("Configuring the guest kernel", *kconfig, "olddefconfig")
        actual = settings(read(draft))
        wanted = {name: (value, fragment) for fragment in fragments
                  for name, value in settings(read(fragment)).items()}
        for name, (value, fragment) in wanted.items():
            if actual.get(name, "n") != value:
                raise Error(f"{shown(fragment)} asks for {name}={value}, which Kconfig "
                            "did not accept; check that it exists, and its dependencies")
        draft.replace(self.kernel / ".config")

    def compile_kernel(self) -> None:
        log = self.make(f"Building the {self.label} kernel", f"O={self.kernel}",
                        *self.variables, "vmlinux")
        for line in log.splitlines():
            if "warning:" in line:
                say(line)

    def configure_kernel(self) -> str:
        """Return what the configuration depends on."""
        fragments = [path for path in self.fragments if path.exists()]
        changes = git("diff-tree", "-r", BASE, self.snapshot).splitlines()
        config = "\n".join([*map(read, fragments), ask("rev-parse", BASE),
                            *(change for change in changes if "Kconfig" in change)])
        self.update(self.kernel / ".configured", config, lambda: self.configure(fragments))
        return config

    def build_kernel(self) -> None:
        config = self.configure_kernel()
        sources = re.sub(r".*\t(tools|Documentation|MAINTAINERS)\n", "", self.state())
        self.update(self.kernel / ".done", config + sources + self.state("tools/objtool"),
                    self.compile_kernel)

    def add_own_settings(self) -> None:
        """Build beside the usual kernel, so that going back to that one costs nothing."""
        usual, self.kernel = self.kernel, self.kernel.with_name(f"{self.kernel.name}-own")
        if usual.exists() and not self.kernel.exists():
            workspace.copy_objects(usual, self.kernel)
        self.kernel.mkdir(exist_ok=True)
        self.fragments.append(self.kernel / "KCONFIG")
        self.fragments[-1].write_text(self.flavour.own)

    def build_guest(self) -> None:
        if self.flavour.own:
            self.add_own_settings()
        self.build_kernel()
        self.build_perf()
        self.build_plugin()

    def build_plugin(self) -> None:
        self.update(self.plugin.parent / ".done", self.state(PLUGIN, "arch/x86/events/sim"),
                    lambda: self.make("Building the QEMU plugin", "-C", PLUGIN,
                                      f"OUTPUT={self.plugin.parent}"))

    def build_perf(self) -> None:
        options = perf_options(self.flavour.full)
        self.update(self.perf / ".done", self.state("tools/perf", *TOOLS) + str(options),
                    lambda: self.make(f"Building the {self.label} perf", "-C", "tools/perf",
                                      "-f", "Makefile.perf", f"O={self.perf}", *options))

    def build_libperf_tests(self) -> None:
        def link_each() -> None:
            # Its Makefile looks for TESTS_IN in the source folder.
            self.make(f"Building the {self.label} libperf tests", "-C", "tools/lib/perf",
                      f"O={self.libperf}", f"TESTS_IN={self.libperf}/tests-in.o",
                      self.libperf / "tests-static")
            # Its main() stops at the first failure, so give each test a program.
            for test in LIBPERF_TESTS:
                output(["gcc", "-o", test, "tests-in.o", "libperf.a", "libapi.a",
                        f"-Wl,--wrap=main,--defsym=__wrap_main=test_{test}"], self.libperf)

        self.update(self.libperf / ".done", self.state(*TOOLS) + str(LIBPERF_TESTS), link_each)

    def build_selftests(self) -> None:
        def compile_changed() -> None:
            # A removed test must not linger.
            for program in self.selftests.glob("pmu_*"):
                if not any((self.source / SELFTESTS / "perf_events").rglob(f"{program.name}.c")):
                    program.unlink()
            self.make("Building the selftests", "-C", f"{SELFTESTS}/perf_events",
                      f"OUTPUT={self.selftests}",
                      f"KHDR_INCLUDES=-isystem {exported}/usr/include")

        exported = self.source / ".obj-kernel"
        headers = self.state("include/uapi", "arch/x86/include/uapi")
        self.update(self.selftests / ".headers", headers,
                    lambda: self.make("Exporting the kernel headers", f"O={exported}", "headers"))
        self.update(self.selftests / ".done", headers + self.state(SELFTESTS, *TOOLS),
                    compile_changed)


def patched(flavour: Flavour = Flavour()) -> Build:
    label = "debug" if flavour.debug else "full" if flavour.full else "patched"
    build = Build(TREE, tree.snapshot(), label, flavour)
    build.build_guest()
    return build


def debug() -> Build:
    return patched(Flavour(debug=True))


def tree_of(commit: str) -> str:
    return ask("rev-parse", commit + "^{tree}")


def check_out(name: str, commit: str, label: str, for_guest: bool = True,
              flavour: Flavour = Flavour()) -> Build:
    """Put a commit in build/NAME, a copy of the patched tree that builds incrementally."""
    source = BUILD / name
    if source.exists():
        workspace.require_no_work(source, ["HEAD"])
        workspace.force_checkout(source, commit)
    else:
        if for_guest:
            patched(flavour)
        workspace.copy_tree(source, commit, objects=for_guest)
    return Build(source, tree_of(commit), label, flavour)


def pick(series: Series, chosen: list[Patch], label: str) -> str:
    if tree.has_unsaved_work():
        say(f"note: the {label} kernel leaves out the unsaved work in build/linux")
    try:
        return History(series).pick(chosen)[-1]
    except Error as error:
        raise Error(f"the patches of the {label} kernel do not apply by themselves: "
                    f"{error}") from None


def partial(series: Series, chosen: Series, flavour: Flavour = Flavour()) -> Build:
    """The stock baseline and some postings."""
    label = "partial" if chosen else "stock"
    build = check_out(label, pick(series, on_stock(series, chosen), label), label,
                      flavour=flavour)
    build.build_guest()
    return build


def stock(series: Series) -> Build:
    return partial(series, [])

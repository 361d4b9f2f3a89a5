# SPDX-License-Identifier: GPL-2.0
"""The simulated machines: the CPU that QEMU must present for each."""

import ast
import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from common import TREE, Error, read

QEMU_CONFIG = "tools/testing/kunit/qemu_configs/x86_pmusim.py"


class Machine(NamedTuple):
    # Its folder under tools/perf/pmu-events/arch/x86, if it has one.
    events: str
    # Whether four, six or eight CPUs make a package of two dies, as in Cascade Lake-AP.
    two_dies: bool = False
    # How many CPUs a user gets who does not ask. A hybrid needs two to show both types.
    cpus: int = 1


# Machines that run every test.
MACHINES = {
    "skx": Machine("skylakex", two_dies=True),
    "icx": Machine("icelakex"),
    "spr": Machine("sapphirerapids"),
    "k10": Machine(""),
    "zen2": Machine("amdzen2"),
    "zen4": Machine("amdzen4"),
}
HYBRIDS = {"adl": Machine("alderlake", cpus=2), "lnl": Machine("lunarlake", cpus=2)}
# NAME+OPTION stands for pmusim=NAME,OPTION.
VARIANTS = {name: (MACHINES | HYBRIDS)[name.partition("+")[0]] for name in (
    "adl+atom-first", "lnl+atom-first", "lnl+arch-pebs", "icx+kvm", "zen4+kvm")}
# Machines that make test gives only the tests of what is new in them.
MATRIX = HYBRIDS | VARIANTS
# Machines that only two KUnit suites boot.
EXTRA = {"zxe": Machine("")}
ALSO_ON_EXTRA, ONLY_ON_EXTRA = "kunit/x86_pmu_pmi", "kunit/x86_pmu_zhaoxin"
BOOTABLE = MACHINES | MATRIX | EXTRA
# The simulator left off, so that the guest has no PMU.
NONE = "none"
NAMES = (*MACHINES, *HYBRIDS, *EXTRA, NONE)
OPTIONS = ("kvm", "no-precise", "atom-first", "arch-pebs", "narrow-writes", "firmware", "real")
# Each CPU needs an HPET comparator of its own.
MAX_CPUS = 8


def base(machine: str) -> str:
    """A machine's name without its options."""
    return machine.partition("+")[0]


def matching(globs: str, where: str) -> tuple[str, ...]:
    """The machines that a list names. A glob that starts with "!" takes some away again."""
    found: list[str] = []
    for word in globs.lower().replace(",", " ").split():
        named = [name for name in BOOTABLE if fnmatchcase(name, word.removeprefix("!"))]
        if not named:
            raise Error(f"{where}: expected 'all' or some of {', '.join(BOOTABLE)}")
        found = [name for name in found if name not in named] + named * (word[0] != "!")
    return tuple(found)


def qemu_cpu(machine: str) -> str:
    """The argument of -cpu, from the table that kunit.py uses."""
    table = re.findall(r"(?ms)^CPUS = (\{.*?^\})", read(TREE / QEMU_CONFIG))[0]
    return f"qemu64,-hypervisor,{ast.literal_eval(table)[base(machine)]}"

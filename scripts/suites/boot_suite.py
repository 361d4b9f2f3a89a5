# SPDX-License-Identifier: GPL-2.0
"""Tests that need a boot of their own: the simulator's options, and its refusals."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from build.kernels import Build
from common import RELEASE, read
from guest import batch, console
from guest.qemu import Guest, why_no_plugin
from suites.results import Result

PMUS = "/sys/bus/event_source/devices"
LOOK = f"grep -ow hypervisor /proc/cpuinfo; ls {PMUS} {PMUS}/cpu/caps /sys/kernel/debug; "
# Ten times what a narrow write can load.
RETIRED = 10 * 2**31
COUNT = f"""
    inject=/sys/kernel/debug/pmusim/cpu0/inject
    echo freeze >$inject
    perf stat -x, -a -e instructions:u,branches:u sh -c "echo retire user {RETIRED} >$inject"
"""
COUNTED = (f"^{RETIRED},,instructions:u,",
           f"^({RETIRED // 5 - 1}|{RETIRED // 5}|{RETIRED // 5 + 1}),,branches:u,")
# A program takes as many branches on each CPU at once as it does alone. perf writes a line in
# pieces, so each copy needs a pipe of its own.
AT_ONCE = """
    cp /usr/bin/cksum /tmp; head -c 400000 /dev/zero >/tmp/zero
    branches() {
        taskset -c $1 perf stat -x, -e branches:u /tmp/cksum /tmp/zero 2>&1 >/dev/null | cut -d, -f1
    }
    branches 0 >/dev/null; branches 0 >/tmp/alone
    for cpu in $(seq 0 $(($(nproc) - 1))); do branches $cpu & done | cat >/tmp/together
    echo "same=$(grep -cxFf /tmp/alone /tmp/together) branches=$(cat /tmp/alone)"; cat /tmp/together
"""


@dataclass
class Altered(Guest):
    swap: tuple[str, str] = ("", "")

    def qemu(self, keep: Path, interactive: bool) -> list[str]:
        return [word.replace(*self.swap) for word in super().qemu(keep, interactive)]


@dataclass
class Boot:
    name: str
    machine: str
    # Patterns for the console and the command's output
    present: tuple[str, ...]
    absent: tuple[str, ...] = ("pmusim: refused",)
    command: str = ""
    # The last pmusim= wins.
    append: str = ""
    # Text of QEMU's usual command line, and what replaces it
    swap: tuple[str, str] = ("", "")
    cpus: int = 1
    real: bool = False

    def run(self, build: Build, append: str, timeout: int) -> Iterator[Result]:
        if self.real and why_no_plugin():
            yield Result(self.name, self.machine, "skip", why_no_plugin(), host_lacks=True)
            return
        guest = Altered(build, self.machine, self.cpus, f"{append} {self.append}", real=self.real,
                        swap=self.swap)
        run, keep, _ = batch.boot(guest, [batch.Job(self.name, LOOK + self.command)], timeout)
        log = run.console + (read(keep / "0") if (keep / "0").exists() else "")
        problems = console.reports(console.lines(run.console))
        problems += ["the guest crashed or hung"] * (run.status is None)
        problems += [f"expected {text}" for text in ("^software$", *self.present)
                     if not re.search(text, log, re.M)]
        problems += [f"did not expect {text}" for text in self.absent if re.search(text, log, re.M)]
        yield Result(self.name, self.machine, "fail" if problems else "pass",
                     "; ".join(problems), log)


def refusal(name: str, machine: str, reason: str, append: str = "",
            swap: tuple[str, str] = ("", ""), cpus: int = 1) -> Boot:
    """The kernel says why, and goes on to boot with no core PMU."""
    # Without the simulator, calibrating the APIC timer takes seconds.
    append += " nolapic_timer"
    return Boot(f"boot/refuses_{name}", machine, (f"pmusim: refused: .*{reason}",),
                ("pmusim: simulating", "^pmusim$", "^cpu$"), "", append, swap, cpus)


BOOTS = [
    Boot("boot/full_width_counters", "skx",
         ("full-width counters",
          f"{'event' if RELEASE else 'global_ctrl'} mask: +000000070000000f")),
    Boot("boot/narrow_writes", "icx", ("max period: +000000007fffffff", *COUNTED),
         ("full-width counters",), COUNT, "pmusim=icx,narrow-writes"),
    Boot("boot/under_a_hypervisor", "icx", ("^hypervisor$", "^pmu_name$", *COUNTED),
         ("^uncore", "^branches$"), COUNT, "setcpuid=hypervisor"),
    Boot("boot/kvm_guest", "icx", ("^hypervisor$", "version: +2$", "PEBS fmt4", *COUNTED),
         ("^uncore", "^power$", "^cstate", "-baseline"), COUNT, "pmusim=icx,KVM"),
    Boot("boot/no_precise_intel", "spr", ("^max_precise=0$", *COUNTED), ("^power$", "^cstate"),
         f"echo max_precise=$(cat {PMUS}/cpu/caps/max_precise); {COUNT}", "pmusim=spr,no-precise"),
    Boot("boot/no_precise_amd", "zen4", COUNTED, ("^ibs_", "^power", "^amd_"), COUNT,
         "pmusim=zen4,no-precise"),
    Boot("boot/zen2_without_its_leaves", "zen2", ("note: IBS.* need a CPU with xlevel", *COUNTED),
         ("^ibs_", "^power", "^amd_"), COUNT, swap=(",xlevel=0x8000001e", "")),
    Boot("boot/atom_first", "adl", ("^core=1 atom=0$",),
         command=f"echo core=$(cat {PMUS}/cpu_core/cpus) atom=$(cat {PMUS}/cpu_atom/cpus)",
         append="pmusim=adl,atom-first", cpus=2),
    Boot("boot/firmware_uses_a_counter", "zen2", ("Broken BIOS detected", *COUNTED),
         command=COUNT, append="pmusim=zen2,firmware=0x1"),
    Boot("boot/firmware_uses_every_counter", "icx",
         ("pmusim: simulating", "using software events only"), ("^cpu$",),
         append="pmusim=icx,firmware=0xff"),
    Boot("boot/real_events_on_eight_cpus", "zen4", ("^same=8 branches=[1-9]", "16-deep LBR"),
         command=AT_ONCE, cpus=8, real=True),
    Boot("boot/real_events_without_qemu_internals", "icx",
         ("^same=2 branches=[1-9]", "note: the plugin cannot stop a CPU"), command=AT_ONCE,
         swap=("pmusim.so", "pmusim.so,stop=off"), cpus=2, real=True),
    refusal("real_events_without_the_plugin", "icx", "real events need the plugin",
            swap=("pmusim=icx", "pmusim=icx,real")),
    refusal("unknown_option", "zen2", 'zen2 has no option "narrow-writes"',
            swap=("pmusim=zen2", "pmusim=zen2,narrow-writes")),
    refusal("missing_counter", "k10", "a mask of the 4 general counters",
            swap=("pmusim=k10", "pmusim=k10,firmware=0x10")),
    refusal("wrong_cpu", "k10", "icx needs a CPU with vendor=GenuineIntel",
            swap=("pmusim=k10", "pmusim=ICX")),
    refusal("other_host", "k10", "not QEMU's emulator", swap=("qemu64", "qemu64,tcg-cpuid=off")),
    refusal("no_hpet", "icx", "ACPI lists no HPET", swap=("q35", "q35,hpet=off")),
]
# Only the debug kernel has the lockdown LSM, and the time for every reason.
DEBUG_BOOTS = [
    refusal("lockdown", "icx", "the kernel is locked down", "lockdown=integrity"),
    refusal("unknown_machine", "icx", 'unknown machine "p4"; choose from: skx icx',
            swap=("pmusim=icx", "pmusim=p4")),
    refusal("missing_leaf", "zen4", "xlevel=0x80000022", swap=("0x80000022", "0x80000021")),
    refusal("hybrid_without_leaves", "lnl", "level=35", swap=("level=35", "level=13")),
    refusal("kvm_on_a_hybrid", "adl", 'adl has no option "kvm"',
            swap=("pmusim=adl", "pmusim=adl,kvm")),
    refusal("fsgsbase", "k10", "must have none of", swap=("qemu64", "qemu64,+fsgsbase")),
    refusal("other_clock", "k10", "does not count instructions", swap=("shift=0", "shift=1")),
    refusal("hpet_in_use", "zen4", "boot with hpet=disable", swap=("hpet=disable", "")),
    refusal("hpet_without_msi", "k10", "cannot send MSIs", swap=("msi=on", "msi=off")),
    refusal("too_few_comparators", "k10", "each CPU needs an HPET comparator", "maxcpus=1",
            ("timers=8", "timers=3"), cpus=4),
]


def boots(build: Build) -> list[Boot]:
    return BOOTS + DEBUG_BOOTS * (build.label == "debug")

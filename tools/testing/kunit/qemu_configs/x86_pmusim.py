# SPDX-License-Identifier: GPL-2.0
#
# x86_64 with a simulated PMU. PMUSIM in the environment names the machine.
# See Documentation/arch/x86/pmusim.rst.

import os
import sys

from ..qemu_config import QemuArchParams

# What has to follow "-cpu qemu64,-hypervisor,"
CPUS = {
	'skx': 'vendor=GenuineIntel,family=6,model=85,stepping=4,level=13',
	'icx': 'vendor=GenuineIntel,family=6,model=106,stepping=6,level=13',
	'spr': 'vendor=GenuineIntel,family=6,model=143,stepping=8,level=13',
	'adl': 'vendor=GenuineIntel,family=6,model=151,stepping=2,level=35',
	'lnl': 'vendor=GenuineIntel,family=6,model=189,stepping=1,level=35',
	'k10': 'vendor=AuthenticAMD,family=16,model=4',
	'zen2': 'vendor=AuthenticAMD,family=23,model=49,xlevel=0x8000001e',
	'zen4': 'vendor=AuthenticAMD,family=25,model=17,xlevel=0x80000022',
	'zxe': 'vendor=CentaurHauls,family=7,model=59,level=13',
}

MACHINE = os.environ.get('PMUSIM', '').strip().lower() or 'icx'
if MACHINE not in CPUS:
	sys.exit(f'PMUSIM={MACHINE} is not one of: ' + ' '.join(CPUS))

# The simulator counts the instructions of the entry and idle code. Keep it plain.
KCONFIG = '''
CONFIG_SERIAL_8250=y
CONFIG_SERIAL_8250_CONSOLE=y
CONFIG_JUMP_LABEL=y
CONFIG_UNWINDER_FRAME_POINTER=y
CONFIG_CPU_MITIGATIONS=n
CONFIG_X86_KERNEL_IBT=n
CONFIG_X86_X2APIC=n
CONFIG_KVM_GUEST=n
CONFIG_SCHED_MC_PRIO=n
CONFIG_ACPI_PROCESSOR=n
CONFIG_CPU_IDLE=n'''

QEMU_ARCH = QemuArchParams(linux_arch='x86_64',
			   kconfig=KCONFIG,
			   qemu_arch='x86_64',
			   kernel_path='arch/x86/boot/bzImage',
			   kernel_command_line=f'console=ttyS0 pmusim={MACHINE} hpet=disable '
					       'tsc_early_khz=1000000 tsc=reliable no_timer_check '
					       'nmi_watchdog=0',
			   # Only the emulator can count instructions.
			   accelerators=('tcg',),
			   extra_qemu_params=['-M', 'q35', '-bios', 'qboot.rom',
					      '-icount', 'shift=0,sleep=off',
					      '-global', 'hpet.msi=on', '-global', 'hpet.timers=8',
					      '-cpu', 'qemu64,-hypervisor,' + CPUS[MACHINE]])

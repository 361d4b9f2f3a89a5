/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The PMU simulator's hooks, as macros for entry_64.S to include.
 *
 * The simulator tells user from kernel instructions, and both from its own,
 * by reading an instruction counter at fixed points of the entry code. It
 * knows how far those points are from the ring boundary: moving one, or
 * changing the code between the two, needs an update in events/sim/clock.c.
 */
#include <asm/percpu.h>
#include <asm/pmusim.h>

#ifdef CONFIG_X86_PMU_SIM
	/* A struct pmusim_range for each use of the macros, so that the QEMU plugin counts none */
	.pushsection .rodata.pmusim, "a"
	.balign	8
SYM_DATA_START(pmusim_hook_sites)
	.subsection 1
	.quad	0
	.popsection
#endif

.macro PMUSIM_SITE start:req, end:req
	.pushsection .rodata.pmusim, "a"
	.long	\start - entry_SYSCALL_64, \end - \start
	.popsection
.endm

/* Note the time of an entry from user mode. Clobbers %rax and %rdx. */
.macro PMUSIM_STAMP
#ifdef CONFIG_X86_PMU_SIM
.Lpmusim_stamp_\@:
	cmpb	$0, pmusim_attached(%rip)
	jz	.Lpmusim_off_\@
	rdtsc
	movl	%eax, PER_CPU_VAR(pmusim_entry_stamp)
	movl	%edx, PER_CPU_VAR(pmusim_entry_stamp + 4)
.Lpmusim_off_\@:
	PMUSIM_SITE .Lpmusim_stamp_\@, .Lpmusim_off_\@
#endif
.endm

/*
 * Call the simulator, which may ask for a jump to @divert, or by default to
 * be called again. Of the caller-saved registers %rdi and %rsi survive.
 */
.macro PMUSIM_HOOK op:req, divert
#ifdef CONFIG_X86_PMU_SIM
.Lpmusim_again_\@:
	cmpb	$0, pmusim_attached(%rip)
	jz	.Lpmusim_off_\@
	.if \op == PMUSIM_OP_NMI_RET
	movl	%ebx, %esi
	.endif
	movl	$\op, %ecx
	call	pmusim_stub
	testl	%eax, %eax
	.ifb \divert
	jnz	.Lpmusim_again_\@
	.else
	jnz	\divert
	.endif
.Lpmusim_off_\@:
	PMUSIM_SITE .Lpmusim_again_\@, .Lpmusim_off_\@
#endif
.endm

.macro PMUSIM_IDTENTRY cfunc:req, has_error_code:req
	.ifc \cfunc, exc_invalid_op
	/* A user RDPMC ends up here, and is emulated on the spot. */
	PMUSIM_HOOK PMUSIM_OP_INVALID_OP, error_return
	.elseif \has_error_code
	PMUSIM_HOOK PMUSIM_OP_FAULT
	.else
	PMUSIM_HOOK PMUSIM_OP_VECTOR
	.endif
.endm

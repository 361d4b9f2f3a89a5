/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Simulated PMU: the way into the simulator and out again.
 *
 * The simulator leaves its own instructions out of every count, so it has to
 * know to the instruction when it was entered and when it will have left.
 * The compiler cannot promise that. The stub therefore reads the clock first,
 * and in the end spins until the time that the C code has chosen to leave at.
 */
#include <linux/linkage.h>

#include <asm/frame.h>
#include <asm/ibt.h>
#include <asm/nospec-branch.h>
#include <asm/pmusim.h>
#include <asm/processor-flags.h>

#include "mailbox.h"

	.section .noinstr.text, "ax"

/*
 * Spin so that the instruction @after places on retires at the time in %edx.
 * Clobbers %rax, %rcx and %rdx.
 */
.macro SPIN_UNTIL after:req
	movl	%edx, %ecx
	rdtsc
	subl	%eax, %ecx
	subl	$(3 + \after), %ecx
	jle	.Ldue_\@
.Lspin_\@:
	loop	.Lspin_\@
.Ldue_\@:
.endm

/* void pmusim_writel_at(void __iomem *reg, u32 value, u64 time) */
SYM_FUNC_START(pmusim_writel_at)
	SPIN_UNTIL after=1
	movl	%esi, (%rdi)
	RET
SYM_FUNC_END(pmusim_writel_at)

/* void pmusim_ring_doorbell(struct pmusim_hello *hello) */
SYM_FUNC_START(pmusim_ring_doorbell)
	movl	$PMUSIM_DOORBELL, (%rdi)
	RET
SYM_FUNC_END(pmusim_ring_doorbell)

SYM_DATA_START(pmusim_stubs_start)
SYM_DATA_END(pmusim_stubs_start)

/* Run pmusim_hook(%rdi, %rsi, now, %ecx), preserving %rdi and %rsi. */
SYM_FUNC_START(pmusim_stub)
	ANNOTATE_NOENDBR
	pushfq
	popq	%r8
	cli
	rdtsc
	incl	PER_CPU_VAR(pmusim_depth)

	FRAME_BEGIN
	pushq	%r8
	pushq	%rdi
	pushq	%rsi
	shlq	$32, %rdx
	orq	%rax, %rdx
	call	pmusim_hook
	pushq	%rax

	/* An NMI that found the simulator busy may have spoilt the plan. */
1:	decl	PER_CPU_VAR(pmusim_depth)
	jnz	2f
	cmpb	$0, PER_CPU_VAR(pmusim_missed)
	jz	2f
	incl	PER_CPU_VAR(pmusim_depth)
	call	pmusim_replan
	movq	%rax, %rdx
	jmp	1b

2:	popq	%r9
	popq	%rsi
	popq	%rdi
	popq	%r8
	FRAME_END

	SPIN_UNTIL after=5
	movq	%r9, %rax
	testl	$X86_EFLAGS_IF, %r8d
	jz	3f
	/* The shadow of STI makes a waiting interrupt land in the caller. */
	sti
	RET
3:	nop
	RET
SYM_FUNC_END(pmusim_stub)

.macro STUB name:req, op:req
SYM_FUNC_START(\name)
	ENDBR
	movl	$\op, %ecx
	jmp	pmusim_stub
SYM_FUNC_END(\name)
.endm

	STUB pmusim_halt_stub,		PMUSIM_OP_HALT
	STUB pmusim_read_msr,		PMUSIM_OP_RDMSR
	STUB pmusim_write_msr,		PMUSIM_OP_WRMSR
	STUB pmusim_read_msr_safe,	PMUSIM_OP_RDMSR_SAFE
	STUB pmusim_write_msr_safe,	PMUSIM_OP_WRMSR_SAFE
	STUB pmusim_read_pmc,		PMUSIM_OP_RDPMC
	STUB pmusim_apic_write,		PMUSIM_OP_APIC_WRITE
	STUB pmusim_get_nmi_reason,	PMUSIM_OP_NMI_REASON
	STUB pmusim_call_here,		PMUSIM_OP_CALL

SYM_DATA_START(pmusim_stubs_end)
SYM_DATA_END(pmusim_stubs_end)

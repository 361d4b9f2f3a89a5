// SPDX-License-Identifier: GPL-2.0
#include "util.h"
#include "work.h"

void spin(__u64 instructions)
{
	__u64 loops = instructions / 2;

	asm volatile("1: dec %0; jnz 1b" : "+r" (loops) : : "cc", "memory");
}

void spin_for(__u64 ns)
{
	__u64 end = now() + ns;

	while (now() < end)
		spin(20000);
}

void spin_marked(__u64 instructions, __u64 marker)
{
	__u64 loops = instructions / 2;

	asm volatile("mov %1, %%r12; 1: dec %0; jnz 1b; xor %%r12, %%r12"
		     : "+&r" (loops) : "r" (marker) : "r12", "cc");
}

void work_flops(__u64 loops)
{
	double sum = 0;

	asm volatile("1: addsd %1, %1; dec %0; jnz 1b" : "+r" (loops), "+x" (sum) : : "cc");
}

void work_retiring(__u64 loops)
{
	asm volatile(".p2align 6; 1: .rept 46; nop; .endr; dec %0; jnz 1b" : "+r" (loops) : : "cc");
}

/* Each multiplication waits for the one before. */
void work_stalled(__u64 loops)
{
	__u64 product = 1;

	asm volatile("1: .rept 14; imul %1, %1; .endr; dec %0; jnz 1b"
		     : "+r" (loops), "+r" (product) : : "cc");
}

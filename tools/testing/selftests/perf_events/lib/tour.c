// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include <linux/stringify.h>

#include "../../../../arch/x86/include/uapi/asm/perf_regs.h"
#include "ring.h"
#include "tour.h"

/* Sets of enum real_event */
#define PLAIN		0x01
#define NOT_TAKEN	0x07
#define JUMP		0x0b
#define TAKEN		0x0f
#define CALL		0x9b
#define RETURN		0x6b
#define LOAD		0x41
#define STORE		0x81
#define UPDATE		0xc1

enum operand { STACK, LAPS, LAST, WORD };

/**
 * struct step - An instruction of the tour, in the order in which they run
 * @ip:		Its address
 * @events:	The events that it is
 * @type:	Its PERF_BR_*, if it is a taken branch
 * @operand:	What it accesses, if anything
 */
struct step {
	__u64	ip;
	__u16	events;
	__u16	type;
	__u32	operand;
};

#define STEP(insn, events, type, operand)					\
	"9: " insn "\n"								\
	".pushsection .data\n"							\
	".quad 9b; .short " __stringify(events) ", " #type "; .long " #operand "\n"	\
	".popsection\n"

/* The numbers are those of enum perf_branch_type and enum operand. */
asm(".pushsection .data\n"
	".balign 8\n"
	"tour_steps:\n"
	".popsection\n"
	".pushsection .text\n"
	".globl tour\n"
	".type tour, @function\n"
	"tour: push %rbx\n"
	"mov %rdi, %rbx\n"
	"mov tour_data(%rip), %rdi\n"
	"lea 4f(%rip), %r8\n"
	"lea 5f(%rip), %r9\n"
	"0:\n"
	STEP("mov %ebx, %ecx", PLAIN, 0, 0)
	STEP("and $" __stringify(TOUR_WORDS) " - 1, %ecx", PLAIN, 0, 0)
	STEP("mov 16(%rdi, %rcx, 8), %rax", LOAD, 0, 3)
	STEP("nop", PLAIN, 0, 0)
	STEP("mov %rax, 8(%rdi)", STORE, 0, 2)
	STEP("incq (%rdi)", UPDATE, 0, 1)
	STEP("test %rbx, %rbx", PLAIN, 0, 0)
	STEP("jz 0b", NOT_TAKEN, 0, 0)
	STEP("call 1f", CALL, 4, 0)
	".subsection 1\n"
	"1:\n"
	STEP("nop", PLAIN, 0, 0)
	STEP("ret", RETURN, 6, 0)
	".subsection 0\n"
	STEP("jnz 2f", TAKEN, 1, 0)
	"ud2; 2:\n"
	STEP("jmp 3f", JUMP, 2, 0)
	"ud2; 3:\n"
	STEP("call *%r8", CALL, 5, 0)
	".subsection 1\n"
	"4:\n"
	STEP("ret", RETURN, 6, 0)
	".subsection 0\n"
	STEP("jmp *%r9", JUMP, 3, 0)
	"ud2; 5:\n"
	STEP("dec %rbx", PLAIN, 0, 0)
	STEP("jnz 0b", TAKEN, 1, 0)
	"pop %rbx; ret\n"
	".size tour, . - tour\n"
	".popsection\n");

#define NR_STEPS	18

/* The step after which the register has one lap less to go */
#define COUNT_DOWN	(NR_STEPS - 2)

static const struct step *const steps = (const void *)tour_steps;

static struct tour_data own_data;
struct tour_data *tour_data = &own_data;

static bool is(unsigned int step, enum real_event event)
{
	return steps[step].events >> event & 1;
}

/* Return: NR_STEPS if the address is none of theirs. */
static unsigned int step_at(__u64 address)
{
	unsigned int step = 0;

	while (step < NR_STEPS && steps[step].ip != address)
		step++;
	return step;
}

static unsigned int before(unsigned int step)
{
	return (step + NR_STEPS - 1) % NR_STEPS;
}

static unsigned int last_step(const struct tour_sample *sample)
{
	return sample->exact ? step_at(sample->ip) : before(step_at(sample->ip));
}

static unsigned int events_from(unsigned int step, enum real_event event)
{
	unsigned int events = 0;

	for (; step < NR_STEPS; step++)
		events += is(step, event);
	return events;
}

unsigned int tour_per_lap(enum real_event event)
{
	return events_from(0, event);
}

struct perf_event_attr tour_attr(enum real_event event, __u64 period, __u64 branches)
{
	struct perf_event_attr attr = real_attr(event);

	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_ADDR |
			   PERF_SAMPLE_REGS_INTR | (branches ? PERF_SAMPLE_BRANCH_STACK : 0);
	attr.sample_regs_intr = 1 << PERF_REG_X86_BX;
	attr.branch_sample_type = branches;
	return attr;
}

bool tour_next_sample(struct perf_event_mmap_page *ring, const struct perf_event_attr *attr,
		      struct tour_sample *sample)
{
	const struct perf_event_header *header = ring_next_sample(ring);
	const __u64 *word = (const __u64 *)(header + 1);

	if (!header)
		return false;

	*sample = (struct tour_sample){
		.ip		= word[0],
		.pid		= word[1],
		.address	= word[2],
		.exact		= header->misc & PERF_RECORD_MISC_EXACT_IP,
	};
	word += 3;

	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		sample->nr = *word++;
		sample->branches = (const void *)word;
		word = (const __u64 *)(sample->branches + sample->nr);
	}

	/* The ABI comes first. */
	sample->laps = word[1];
	return true;
}

bool tour_has(__u64 address)
{
	return step_at(address) < NR_STEPS;
}

bool tour_is_at(const struct tour_sample *sample, enum real_event event)
{
	return is(last_step(sample), event);
}

__u64 tour_left(const struct tour_sample *sample, enum real_event event)
{
	unsigned int step = last_step(sample);

	return (sample->laps - (step < COUNT_DOWN)) * tour_per_lap(event) +
	       events_from(step + 1, event);
}

__u64 tour_address(const struct tour_sample *sample)
{
	const void * const operands[] = {
		[LAPS]	= &tour_data->laps,
		[LAST]	= &tour_data->last,
		[WORD]	= &tour_data->words[sample->laps % TOUR_WORDS],
	};

	return (unsigned long)operands[steps[last_step(sample)].operand];
}

static bool passes(unsigned int step, __u64 filter)
{
	static const __u64 wanted_by[PERF_BR_MAX] = {
		[PERF_BR_COND]		= PERF_SAMPLE_BRANCH_COND,
		[PERF_BR_IND]		= PERF_SAMPLE_BRANCH_IND_JUMP,
		[PERF_BR_CALL]		= PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_CALL,
		[PERF_BR_IND_CALL]	= PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_IND_CALL,
		[PERF_BR_RET]		= PERF_SAMPLE_BRANCH_ANY_RETURN,
	};

	return is(step, REAL_TAKEN) &&
	       (filter & (wanted_by[steps[step].type] | PERF_SAMPLE_BRANCH_ANY));
}

static bool is_branch_of(const struct perf_branch_entry *branch, unsigned int step, __u64 filter)
{
	return branch->from == steps[step].ip && branch->to == steps[(step + 1) % NR_STEPS].ip &&
	       passes(step, filter) &&
	       (!(filter & PERF_SAMPLE_BRANCH_TYPE_SAVE) || branch->type == steps[step].type);
}

unsigned int tour_false_branches(const struct tour_sample *sample, __u64 filter)
{
	unsigned int wrong = 0;

	for (unsigned int i = 0; i < sample->nr; i++) {
		const struct perf_branch_entry *branch = &sample->branches[i];

		if ((branch->from | branch->to) >> 63)
			wrong += !(filter & PERF_SAMPLE_BRANCH_KERNEL);
		else if (tour_has(branch->from))
			wrong += !is_branch_of(branch, step_at(branch->from), filter);
	}
	return wrong;
}

unsigned int tour_branches_in_order(const struct tour_sample *sample, __u64 filter)
{
	unsigned int step = last_step(sample), nr;

	for (nr = 0; nr < sample->nr; nr++, step = before(step)) {
		while (!passes(step, filter))
			step = before(step);
		if (!is_branch_of(&sample->branches[nr], step, filter))
			break;
	}
	return nr;
}

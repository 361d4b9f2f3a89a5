/* SPDX-License-Identifier: GPL-2.0-only */
/* Helpers for tests of private instances of the model, which need no emulator. */
#ifndef _X86_PMU_TESTS_PRIVATE_H
#define _X86_PMU_TESTS_PRIVATE_H

#include <linux/prandom.h>

#include <asm/apicdef.h>

#include "../lib/fixture.h"

/* The small core of a hybrid comes after its big one. */
static inline const struct pmusim_machine *machine_after(const struct pmusim_machine *machine)
{
	if (!machine)
		return pmusim_machines;
	return machine->other ?: pmusim_find_machine(machine->name) + 1;
}

static inline const void *next_machine(const struct pmusim_machine *machine, char *desc,
				       u64 needs)
{
	for (machine = machine_after(machine); machine->name; machine = machine_after(machine)) {
		if (pmu_test_suits(machine, needs)) {
			snprintf(desc, KUNIT_PARAM_DESC_SIZE, "%s%s", machine->name,
				 machine->core_type == PMUSIM_ATOM ? "_atom" : "");
			return machine;
		}
	}
	return NULL;
}

/* Define on_##name, a generator of the machines that have some features. */
#define MACHINE_PARAM(name, needs)						\
static const void *on_##name(struct kunit *test, const void *prev, char *desc)	\
{										\
	return next_machine(prev, desc, needs);					\
}

/* A PMU that has just been powered on. */
static inline struct pmusim_core *new_core(struct kunit *test,
					   const struct pmusim_machine *machine)
{
	struct pmusim_core *core = kunit_kmalloc(test, sizeof(*core), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, core);
	pmusim_core_init(core, machine);
	return core;
}

/* A number of up to @bits bits, each length being as likely as another. */
static inline u64 random_bits(struct rnd_state *rnd, unsigned int bits)
{
	u64 value;

	prandom_bytes_state(rnd, &value, sizeof(value));
	return value >> (63 - prandom_u32_state(rnd) % bits);
}

/* Valid arguments for pmusim_core_set_shares(). */
static inline void random_shares(struct rnd_state *rnd, u8 *percent)
{
	unsigned int first = prandom_u32_state(rnd) % 4, left = 100;

	for (unsigned int i = 0; i < 4; i++) {
		u8 *parent = &percent[(first + i) % 4];

		*parent = i == 3 ? left : prandom_u32_state(rnd) % (left + 1);
		parent[4] = prandom_u32_state(rnd) % (*parent + 1);
		left -= *parent;
	}
}

#endif /* _X86_PMU_TESTS_PRIVATE_H */

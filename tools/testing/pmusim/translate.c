// SPDX-License-Identifier: GPL-2.0-only
/* Describe each block that QEMU translates, and put the callbacks in it. */
#include <stdlib.h>

#include "plugin.h"

static struct block *newest;

static void add_step(struct block *block, struct step *step, const struct qemu_insn *insn)
{
	struct decoded decoded = decode(qemu_plugin_insn_data(insn), qemu_plugin_insn_size(insn));
	bool own = block->stub || guest_in_hook_site(qemu_plugin_insn_vaddr(insn));

	*step = step[-1];
	step->size += qemu_plugin_insn_size(insn);
	step->flags = decoded.flags & ~(own ? INSN_MEMORY : 0);
	step->counted += !own;
	step->loads += !!(step->flags & INSN_LOAD);
	step->stores += !!(step->flags & INSN_STORE);

	block->branch = decoded.branch;
	block->own_branch = own;
}

/* Prepare for on_block() to count the block in a few instructions. */
static void summarise(struct block *block)
{
	const struct step *all = &block->steps[block->n];
	bool conditional = block->branch <= PMUSIM_BR_FORWARD;

	block->next = block->pc + all->size;
	block->from = block->pc + all[-1].size;
	block->length = block->stub ? SUM_MASK : block->n;
	block->sums = all->counted | (__u64)all->loads << SUM_BITS |
		      (__u64)all->stores << 2 * SUM_BITS;

	if (block->own_branch || block->branch == PMUSIM_BR_FAR) {
		block->ends[0] = UNUSUAL;
		block->ends[1] = UNUSUAL;
	} else if (block->branch == NO_BRANCH) {
		block->ends[0] = UNUSUAL;
		block->ends[1] = PMUSIM_DO_INSTRUCTION;
	} else {
		block->ends[0] = block->branch;
		block->ends[1] = conditional ? PMUSIM_BR_NOT_TAKEN : block->branch;
	}
}

/* QEMU 7.2 can list a last instruction that crosses a page, and then leave it out. */
static bool may_be_last(const struct block *block, unsigned int i)
{
	const struct step *step = &block->steps[i];

	return i == block->n || !(step->flags & INSN_SAFE) ||
	       (block->pc + step->size) % PAGE_SIZE >= PAGE_SIZE - MAX_INSN_SIZE;
}

static void instrument(struct block *block, struct qemu_tb *tb, unsigned int first)
{
	bool addresses = level == PMUSIM_LEVEL_CACHE || block->n == 1;
	struct qemu_insn *insn = qemu_plugin_tb_get_insn(tb, first);
	unsigned int counted = 1;

	if (block->gate) {
		qemu_plugin_register_vcpu_insn_exec_cb(insn, before_entry, QEMU_NO_REGS, block);
		qemu_plugin_register_vcpu_mem_cb(insn, on_entry, QEMU_NO_REGS, QEMU_ANY_ACCESS,
						 block);
	} else {
		qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, QEMU_NO_REGS, block);
	}

	for (unsigned int i = 1 + !!block->gate; i <= block->n; i++) {
		insn = qemu_plugin_tb_get_insn(tb, first + i - 1);

		if (i > counted && may_be_last(block, i)) {
			qemu_plugin_register_vcpu_insn_exec_inline(insn, QEMU_INLINE_ADD, &started,
								   i - counted);
			counted = i;
		}
		if (addresses && (block->steps[i].flags & INSN_MEMORY))
			qemu_plugin_register_vcpu_mem_cb(insn, on_access, QEMU_NO_REGS,
							 QEMU_ANY_ACCESS, &block->steps[i]);
	}
}

static __u64 address_of(struct qemu_tb *tb, unsigned int i)
{
	return qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(tb, i));
}

void translate(struct qemu_tb *tb)
{
	const struct gate *gate = guest_find_gate(address_of(tb, 0));
	unsigned int n = qemu_plugin_tb_n_insns(tb), first = 0;
	struct block *block;

	/* For the plugin, a handler starts with its first push. */
	while (gate && first < n && address_of(tb, first) != gate->push)
		first++;
	if (first == n)
		return;

	block = calloc(1, sizeof(*block) + (n - first + 1) * sizeof(*block->steps));
	if (!block)
		abort();

	block->older = newest;
	block->pc = address_of(tb, first);
	block->gate = gate;
	block->n = n - first;
	block->stub = guest_in_stubs(block->pc);
	block->steps[0].block = block;
	newest = block;

	for (unsigned int i = 1; i <= block->n; i++)
		add_step(block, &block->steps[i], qemu_plugin_tb_get_insn(tb, first + i - 1));
	summarise(block);
	instrument(block, tb, first);
}

static bool in_use(const struct block *block)
{
	for (const struct cpu *cpu = cpus; cpu < cpus + nr_cpus; cpu++) {
		if (cpu->block == block || (cpu->last && cpu->last->block == block))
			return true;
	}
	return false;
}

/* QEMU has dropped its translations, but each CPU's last block is still to be counted. */
void forget_blocks(__u64 id)
{
	struct block **link = &newest, *block;

	stop_memory_callbacks();

	while ((block = *link)) {
		if (in_use(block)) {
			link = &block->older;
		} else {
			*link = block->older;
			free(block);
		}
	}
}

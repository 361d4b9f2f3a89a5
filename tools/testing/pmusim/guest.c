// SPDX-License-Identifier: GPL-2.0-only
/* Find the kernel's data and code in the guest's memory. */
#include <assert.h>
#include <string.h>

#include "plugin.h"

#define PTE_PRESENT	0x01
#define PTE_HUGE	0x80
#define PTE_ADDRESS	0xffffffffff000

#define NR_VECTORS	256
#define MAX_HOOK_SITES	256

struct idt_entry {
	__u16	low;
	__u16	segment;
	__u16	bits;
	__u16	middle;
	__u32	high;
	__u32	reserved;
};

struct cpu cpus[PMUSIM_PLUGIN_CPUS];

static struct pmusim_hello kernel;
static struct pmusim_range sites[MAX_HOOK_SITES];
static struct gate gates[NR_VECTORS];
static __u8 *ram;

static void *physical(__u64 address, size_t size)
{
	if (address >= kernel.ram_size || size > kernel.ram_size - address)
		return NULL;
	return ram + address;
}

/* Return: The host's address for a byte that the kernel has mapped, or NULL. */
static __u8 *walk(__u64 address)
{
	__u64 table = kernel.page_table;

	for (int shift = 39;; shift -= 9) {
		const __u64 *entry = physical(table + (address >> shift) % 512 * 8, sizeof(*entry));
		__u64 inside = (1ULL << shift) - 1;

		if (!entry || !(*entry & PTE_PRESENT))
			return NULL;

		table = *entry & PTE_ADDRESS;
		if (shift == 12 || (*entry & PTE_HUGE))
			return physical((table & ~inside) | (address & inside), 1);
	}
}

/* The same for an object of up to a page, which has to be in one piece. */
static void *map(__u64 address, size_t size)
{
	__u8 *start = walk(address);

	return start && walk(address + size - 1) == start + size - 1 ? start : NULL;
}

/* Return: An aligned word of the kernel's, or zero. */
__u64 guest_read(__u64 address)
{
	const __u64 *word = address % sizeof(*word) ? NULL : (__u64 *)walk(address);

	return word ? *word : 0;
}

bool guest_in_stubs(__u64 pc)
{
	return pc - kernel.stubs < kernel.stubs_size;
}

/* Whether an instruction is part of a hook in the entry code */
bool guest_in_hook_site(__u64 pc)
{
	__s64 offset = pc - kernel.hooks_base;

	if (offset != (__s32)offset)
		return false;

	for (const struct pmusim_range *site = sites; site->size; site++) {
		if ((__u64)(offset - site->start) < site->size)
			return true;
	}
	return false;
}

/* Return: The handler that has not pushed anything before @pc, or NULL. */
const struct gate *guest_find_gate(__u64 pc)
{
	for (const struct gate *gate = gates; gate < gates + NR_VECTORS && pc >> 63; gate++) {
		if (pc >= gate->start && pc <= gate->push)
			return gate;
	}
	return NULL;
}

/* Return: The size of an instruction that a handler can have before its first push, or zero. */
static unsigned int lead_size(const __u8 *code)
{
	static const struct {
		unsigned int	size;
		__u8		bytes[4];
	} leads[] = {
		{ 4, { 0xf3, 0x0f, 0x1e, 0xfa } },	/* ENDBR64 */
		{ 3, { 0x0f, 0x01, 0xca } },		/* CLAC */
		{ 3, { 0x0f, 0x1f, 0x00 } },		/* The NOP in its place */
		{ 1, { 0xfc } },			/* CLD */
		{ 1, { 0x90 } },			/* NOP */
		{ }
	}, *lead;

	for (lead = leads; lead->size && memcmp(code, lead->bytes, lead->size); lead++)
		;
	return lead->size;
}

static bool read_gate(struct gate *gate, const struct idt_entry *entry)
{
	const __u8 *code;

	gate->start = entry->low | (__u64)entry->middle << 16 | (__u64)entry->high << 32;
	gate->push = gate->start;

	while ((code = map(gate->push, MAX_INSN_SIZE)) && lead_size(code)) {
		gate->push += lead_size(code);
		gate->lead++;
	}
	return code && (decode(code, MAX_INSN_SIZE).flags & INSN_PUSH);
}

static bool read_gates(void)
{
	const struct idt_entry *idt = map(kernel.idt, NR_VECTORS * sizeof(*idt));

	for (unsigned int vector = 0; idt && vector < NR_VECTORS; vector++) {
		gates[vector] = (struct gate){ .vector = vector };
		if (!read_gate(&gates[vector], &idt[vector]))
			return false;
	}
	return idt;
}

static bool read_sites(void)
{
	for (unsigned int i = 0; i < MAX_HOOK_SITES; i++) {
		const struct pmusim_range *site = map(kernel.hooks + i * sizeof(*site),
						      sizeof(*site));

		if (!site)
			return false;

		sites[i] = *site;
		if (!site->size)
			return true;
	}
	return false;
}

static bool map_cpu(struct cpu *cpu, unsigned int index)
{
	cpu->index = index;
	cpu->box = map(kernel.cpus[index].mailbox, sizeof(*cpu->box));
	cpu->ring = map(kernel.cpus[index].ring, sizeof(*cpu->ring));
	cpu->depth = map(kernel.cpus[index].depth, sizeof(*cpu->depth));
	return cpu->box && cpu->ring && cpu->depth;
}

/**
 * guest_attach - Take the kernel's description of itself
 * @hello:	That, where it lies in the guest's memory
 *
 * Return: NULL, or why the plugin cannot work with this kernel.
 */
const char *guest_attach(const struct pmusim_hello *hello)
{
	static_assert(sizeof(struct pmusim_mailbox) <= PAGE_SIZE, "map() checks two pages");

	if (hello->version != PMUSIM_PLUGIN_VERSION)
		return "the plugin and the kernel are from different sources";

	kernel = *hello;
	ram = (__u8 *)hello - hello->self;

	if (kernel.nr_cpus != nr_cpus)
		return "the kernel does not know of every CPU";
	if (!read_gates())
		return "a handler in the IDT does not start with a push";
	if (!read_sites())
		return "the table of hooks has no end";

	for (unsigned int index = 0; index < nr_cpus; index++) {
		if (!map_cpu(&cpus[index], index))
			return "the per-CPU data is not physically contiguous";
	}
	return NULL;
}

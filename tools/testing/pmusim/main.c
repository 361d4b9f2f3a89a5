// SPDX-License-Identifier: GPL-2.0-only
/*
 * A QEMU plugin that tells the kernel's simulated PMU what the guest really
 * does; see Documentation/arch/x86/pmusim-plugin.rst.
 *
 *   main.c		Loading, and the kernel's requests
 *   guest.c		The kernel's data and code, in the guest's memory
 *   translate.c	Puts callbacks in each block, which decode.c classifies
 *   count.c, entry.c	Those callbacks: for blocks, and for interrupts
 *   stop.c		Stops a CPU where a counter overflows
 *   predictor.c, cache.c  The two models
 *
 * There are no locks, because -icount runs all CPUs in one thread.
 */
#include <stdio.h>
#include <string.h>

#include "plugin.h"

#define KERNEL_IMAGE	0xffffffff80000000

/* One that QEMU 9 and later accept */
#define LATER_API	2

__exported int qemu_plugin_version = QEMU_API;

enum pmusim_level level;
unsigned int nr_cpus;

static struct pmusim_hello *hello;
static __u64 hello_address, plugin_id;
static bool can_stop;

/* From a virtual address in the kernel's image to the host's */
static __u64 image_offset;

static void subscribe(__u64 id);

static int complain(const char *reason)
{
	fprintf(stderr, "pmusim: refused: %s\n", reason);
	return -1;
}

static void set_level(__u64 id)
{
	for (unsigned int index = 0; index < nr_cpus; index++) {
		if (!level || !hello->wanted)
			restart(&cpus[index]);
	}

	/* Without QEMU's internals, a second flush would not be safe. */
	level = can_stop ? hello->wanted : PMUSIM_LEVEL_CACHE;
	hello->level = hello->wanted;
	subscribe(id);
}

static void answer(__u64 address)
{
	struct pmusim_hello *first = (void *)(address + image_offset);
	const char *reason = guest_attach(first);

	if (reason) {
		complain(reason);
		first->answer = PMUSIM_REFUSED;
		return;
	}

	hello = first;
	hello_address = address;
	hello->answer = can_stop ? PMUSIM_ACCEPTED : PMUSIM_CANNOT_STOP;
}

static void on_doorbell(unsigned int index, __u32 info, __u64 address, void *data)
{
	if (!hello && address >= KERNEL_IMAGE)
		answer(address);
	else if (!hello || address != hello_address || hello->wanted > PMUSIM_LEVEL_CACHE)
		return;
	else if (can_stop || !level)
		qemu_plugin_reset(plugin_id, set_level);
	else
		hello->level = hello->wanted;
}

static bool is_doorbell(const struct qemu_insn *insn)
{
	static const __u8 movl_to_rdi[] = { 0xc7, 0x07 };
	const __u8 *code = qemu_plugin_insn_data(insn);
	__u32 value = PMUSIM_DOORBELL;

	return qemu_plugin_insn_vaddr(insn) >= KERNEL_IMAGE &&
	       qemu_plugin_insn_size(insn) == sizeof(movl_to_rdi) + sizeof(value) &&
	       !memcmp(code, movl_to_rdi, sizeof(movl_to_rdi)) &&
	       !memcmp(code + sizeof(movl_to_rdi), &value, sizeof(value));
}

static void on_translation(__u64 id, struct qemu_tb *tb)
{
	struct qemu_insn *insn = qemu_plugin_tb_get_insn(tb, 0);

	if (is_doorbell(insn)) {
		image_offset = (__u64)qemu_plugin_insn_haddr(insn) - qemu_plugin_insn_vaddr(insn);
		qemu_plugin_register_vcpu_mem_cb(insn, on_doorbell, QEMU_NO_REGS, QEMU_ANY_ACCESS,
						 NULL);
	} else if (level) {
		translate(tb);
	}
}

static void subscribe(__u64 id)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
	qemu_plugin_register_flush_cb(id, forget_blocks);
}

/* A later QEMU would otherwise turn the plugin away before it can give the reason. */
static __attribute__((__constructor__)) void choose_version(void)
{
	if (qemu_plugin_scoreboard_new)
		qemu_plugin_version = LATER_API;
}

__exported int qemu_plugin_install(__u64 id, const struct qemu_info *info, int argc, char **argv)
{
	bool stop = true;

	if (info->api != QEMU_API)
		return complain("the plugin needs QEMU 7.2: 10.0 gives callbacks the wrong CPU");
	if (!info->system || strcmp(info->target, "x86_64"))
		return complain("the plugin is for qemu-system-x86_64");
	if (info->max_cpus > PMUSIM_PLUGIN_CPUS)
		return complain("the plugin takes at most 8 CPUs");

	for (int i = 0; i < argc; i++) {
		if (strcmp(argv[i], "stop=off"))
			return complain("the plugin's only option is stop=off");
		stop = false;
	}

	plugin_id = id;
	nr_cpus = info->max_cpus;
	can_stop = stop_init(stop);
	subscribe(id);
	return 0;
}

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The part of QEMU's plugin interface, version 1, that the plugin uses.
 * Distributions do not ship QEMU's own header.
 */
#ifndef PMUSIM_QEMU_H
#define PMUSIM_QEMU_H

#include <stdbool.h>
#include <stddef.h>

#include <linux/compiler.h>
#include <linux/types.h>

#define QEMU_API		1
#define QEMU_NO_REGS		0
#define QEMU_INLINE_ADD		0
/* QEMU 7.2 gets any narrower filter wrong. */
#define QEMU_ANY_ACCESS		3

#define __exported		__attribute__((__visibility__("default")))

/* Its address is NULL if this QEMU does not export it. */
#define __optional		__weak

struct qemu_tb;
struct qemu_insn;

struct qemu_info {
	const char	*target;
	int		oldest_api;
	int		api;
	bool		system;
	int		cpus;
	int		max_cpus;
};

typedef void qemu_exec_fn(unsigned int index, void *data);
typedef void qemu_access_fn(unsigned int index, __u32 info, __u64 address, void *data);

void qemu_plugin_reset(__u64 id, void (*done)(__u64 id));
void qemu_plugin_register_flush_cb(__u64 id, void (*fn)(__u64 id));
void qemu_plugin_register_vcpu_tb_trans_cb(__u64 id, void (*fn)(__u64 id, struct qemu_tb *tb));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_tb *tb, qemu_exec_fn *fn, int regs,
					  void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_insn *insn, qemu_exec_fn *fn, int regs,
					    void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_insn *insn, qemu_access_fn *fn, int regs,
				      int filter, void *data);

size_t qemu_plugin_tb_n_insns(const struct qemu_tb *tb);
struct qemu_insn *qemu_plugin_tb_get_insn(const struct qemu_tb *tb, size_t index);
const void *qemu_plugin_insn_data(const struct qemu_insn *insn);
size_t qemu_plugin_insn_size(const struct qemu_insn *insn);
__u64 qemu_plugin_insn_vaddr(const struct qemu_insn *insn);
void *qemu_plugin_insn_haddr(const struct qemu_insn *insn);

/* Later versions lack this. The plugin still has to load there, to say why it refuses. */
__optional void qemu_plugin_register_vcpu_insn_exec_inline(struct qemu_insn *insn, int op,
							   __u64 *sum, __u64 amount);

/* Version 1 lacks this. */
__optional void *qemu_plugin_scoreboard_new(size_t size);

/*
 * The interface cannot interrupt a CPU. These internals can, and a QEMU that
 * is built with modules exports them. Only stop.c uses them.
 */
#define QEMU_INTERRUPT_NMI	0x200

extern __optional int singlestep;
__optional void *qemu_get_cpu(int index);
__optional void async_run_on_cpu(void *cpu, void (*fn)(void *cpu, void *data), void *data);
__optional void cpu_interrupt(void *cpu, int mask);
__optional void cpu_loop_exit_restore(void *cpu, void *host_pc);
__optional void qemu_plugin_disable_mem_helpers(void *cpu);

#endif /* PMUSIM_QEMU_H */

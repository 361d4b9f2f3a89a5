/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Simulated PMU: the model of one logical CPU.
 *
 * The model is pure state. Register accesses, retired instructions and time
 * go in; register values and PMIs come out. It reads no clock, takes no lock
 * and touches no hardware, so a test can step a private instance by hand. The
 * only memory that it shares is the buffer that software gives it for PEBS, and
 * the ring of branch records, which the QEMU plugin fills.
 *
 * Counters have two numberings. The index into pmusim_core::counters has the
 * general counters from 0 and the fixed ones from PMUSIM_FIXED. The global
 * control and status registers have the fixed ones from bit 32.
 */
#ifndef _PMUSIM_MODEL_H
#define _PMUSIM_MODEL_H

#include <linux/bits.h>
#include <linux/limits.h>

#include "machine.h"

#define PMUSIM_FIXED		10
#define PMUSIM_SLOTS_COUNTER	(PMUSIM_FIXED + 3)
#define PMUSIM_NR_COUNTERS	(PMUSIM_FIXED + 7)
#define PMUSIM_COUNTER_MASK	GENMASK_ULL(47, 0)
#define PMUSIM_GLOBAL_METRICS	BIT_ULL(48)
#define PMUSIM_STATUS_LBR_FROZEN BIT_ULL(58)
#define PMUSIM_FREEZE_IN_SMM	BIT_ULL(14)
#define PMUSIM_NR_METRICS	8
#define PMUSIM_MAX_IN_FLIGHT	16
#define PMUSIM_CLEAR_METRICS	BIT_ULL(14)

/* A time or a distance that is never reached. */
#define PMUSIM_FOREVER		U64_MAX

/* Event select register */
#define PMUSIM_SEL_EVENT	GENMASK_ULL(7, 0)
#define PMUSIM_SEL_UMASK	GENMASK_ULL(15, 8)
#define PMUSIM_SEL_USER		BIT_ULL(16)
#define PMUSIM_SEL_KERNEL	BIT_ULL(17)
#define PMUSIM_SEL_EDGE		BIT_ULL(18)
#define PMUSIM_SEL_PMI		BIT_ULL(20)
#define PMUSIM_SEL_ENABLE	BIT_ULL(22)
#define PMUSIM_SEL_INVERT	BIT_ULL(23)
#define PMUSIM_SEL_THRESHOLD	GENMASK_ULL(31, 24)
/* Its upper half on AMD */
#define PMUSIM_SEL_EVENT_HIGH	GENMASK_ULL(35, 32)
#define PMUSIM_SEL_GUEST	BIT_ULL(40)
#define PMUSIM_SEL_HOST		BIT_ULL(41)
/* And on Intel */
#define PMUSIM_SEL_ADAPTIVE	BIT_ULL(34)
#define PMUSIM_SEL_EQUAL	BIT_ULL(36)
#define PMUSIM_SEL_UMASK2	GENMASK_ULL(47, 40)

/* What software did that hardware would not have complained about. */
enum pmusim_rule {
	PMUSIM_RULE_MISPLACED,
	PMUSIM_RULE_UNPAIRED,
	PMUSIM_RULE_RESERVED,
	PMUSIM_RULE_METRICS_ORDER,
	PMUSIM_RULE_METRICS_STALE,
	PMUSIM_RULE_PEBS_BUFFER,
	PMUSIM_NR_RULES,
	/* Not the driver's fault, but its zero must not pass for data. */
	PMUSIM_UNMODELLED = PMUSIM_NR_RULES,
};

/**
 * struct pmusim_log - Broken hardware rules, and events that are not modelled
 * @count:	How often each has happened
 * @last:	The latest
 * @value:	The register value that it was about
 * @unit:	The kind of counter that lacked an event, or NULL for a plain core
 * @unread:	Set with each entry, for the reader to clear
 */
struct pmusim_log {
	u64			count[PMUSIM_NR_RULES + 1];
	enum pmusim_rule	last;
	u64			value;
	const char		*unit;
	bool			unread;
};

static inline void pmusim_log(struct pmusim_log *log, enum pmusim_rule rule,
			      u64 value)
{
	log->count[rule]++;
	log->last = rule;
	log->value = value;
	log->unit = NULL;
	log->unread = true;
}

static inline void pmusim_log_unmodelled(struct pmusim_log *log, const char *unit, u64 select)
{
	pmusim_log(log, PMUSIM_UNMODELLED, select);
	log->unit = unit;
}

/**
 * struct pmusim_workload - The synthetic workload, and the truth about it
 * @retired:	Instructions retired in each set of rings
 * @rate:	Occurrences of each signal per million instructions
 * @offset:	What to add to @retired scaled by @rate to get the true count
 * @real:	What those of @retired have done that came with their own actions
 * @has_real:	For pmusim_real_signals[], @real takes the place of @retired scaled
 *		by @rate, and the other instructions add to @offset
 */
struct pmusim_workload {
	u64	retired[PMUSIM_NR_RING_SETS];
	u32	rate[PMUSIM_NR_SIGNALS + 1];
	u64	offset[PMUSIM_NR_SIGNALS][PMUSIM_NR_RING_SETS];
	u64	real[PMUSIM_BOTH][PMUSIM_NR_ACTIONS];
	bool	has_real;
};

/**
 * struct pmusim_counter - A general or fixed counter
 * @value:	The counter register
 * @select:	The select register, or its equivalent for a fixed counter
 * @signal:	What @select selects
 * @rings:	Where it counts; PMUSIM_NO_RING if it is disabled locally
 * @rate:	Increments per million instructions
 * @actions:	What it counts of a real instruction, in place of @rate, if anything
 * @armed:	Intel: the events until its PEBS record, or zero
 * @merged:	AMD: the next counter extends this one
 * @was_true:	The threshold condition held in the last hand-fed cycle
 */
struct pmusim_counter {
	u64			value;
	u64			select;
	enum pmusim_signal	signal;
	enum pmusim_rings	rings;
	u32			rate;
	u32			actions;
	u64			armed;
	bool			merged;
	bool			was_true;
};

/**
 * struct pmusim_metrics - The state behind PERF_METRICS
 * @total:	Slots in each category, times 255
 * @slots_written: Fixed counter 3 was written, and PERF_METRICS not yet
 * @stale:	Slots were counted in that state
 */
struct pmusim_metrics {
	u64	total[PMUSIM_NR_METRICS];
	bool	slots_written;
	bool	stale;
};

/* The registers of a site, in the order of an adaptive PEBS record */
enum pmusim_reg {
	PMUSIM_FLAGS, PMUSIM_IP, PMUSIM_AX, PMUSIM_CX, PMUSIM_DX, PMUSIM_BX,
	PMUSIM_SP, PMUSIM_BP, PMUSIM_SI, PMUSIM_DI, PMUSIM_R8,
	PMUSIM_NR_REGS = PMUSIM_R8 + 8,
};

/**
 * struct pmusim_site - The instruction that a precise sample is about
 * @ip:		Its address
 * @exact:	That is known. Otherwise @ip is an address from soon afterwards.
 * @actions:	The set of what it has done, or zero if that is not known
 * @load:	The address that it has loaded from, or zero
 * @store:	The address that it has stored to, or zero
 * @regs:	The registers once it has retired
 * @xmm:	And the halves of the XMM registers
 */
struct pmusim_site {
	u64	ip;
	bool	exact;
	u32	actions;
	u64	load;
	u64	store;
	u64	regs[PMUSIM_NR_REGS];
	u64	xmm[32];
};

/* Instructions that never ran have one byte each, from here on. */
#define PMUSIM_USER_TEXT	0x0000100000000000ULL
#define PMUSIM_KERNEL_TEXT	0xffff100000000000ULL
#define PMUSIM_TEXT_SIZE	BIT_ULL(44)

/* The cycles that a load takes from L1, from the last level, and from memory */
#define PMUSIM_HIT_LATENCY	5
#define PMUSIM_MISS_LATENCY	40
#define PMUSIM_DRAM_LATENCY	200

/**
 * struct pmusim_record - A PEBS record on its way to memory
 * @words:	Room for one that has every group
 * @size:	Its length in bytes
 */
struct pmusim_record {
	u64		words[96 + 6 + 3 * PMUSIM_MAX_RECORDS];
	unsigned int	size;
};

/**
 * struct pmusim_pebs - Intel's precise sampling
 * @enable:	PEBS_ENABLE
 * @threshold:	The load latency threshold
 * @due:	The counters that the current instruction has to record
 * @records:	Records written so far
 * @dropped:	Records that found the buffer full
 * @uncounted:	Events after an overflow that the reload has overwritten
 */
struct pmusim_pebs {
	u64		enable;
	u64		threshold;
	unsigned long	due;
	u64		records;
	u64		dropped;
	u64		uncounted;
};

/**
 * struct pmusim_lbr - The branch records
 * @select:	The register whose bits suppress kinds of branches
 * @control:	The architectural LBR's control, or the register with AMD's enable bit
 * @ring:	The records, and the filter that all the registers come to
 */
struct pmusim_lbr {
	u64				select;
	u64				control;
	struct pmusim_branch_ring	ring;
};

enum { PMUSIM_IBS_FETCH, PMUSIM_IBS_OP, PMUSIM_NR_IBS };

/**
 * struct pmusim_ibs - One of the two units of AMD's instruction-based sampling
 * @control:	Its control register, without the current count
 * @count:	The current count
 * @data:	The registers that describe the last sample, in their order
 * @tags:	How many fetches or ops it has tagged
 * @samples:	How many of those it has reported
 */
struct pmusim_ibs {
	u64	control;
	u64	count;
	u64	data[8];
	u64	tags;
	u64	samples;
};

/**
 * struct pmusim_setup - Registers that software writes once, and then relies on
 * @ds_area:	DS_AREA
 * @data_cfg:	PEBS_DATA_CFG
 * @pebs_base:	The address and size of the buffer of architectural PEBS
 * @pebs_index:	How full it is, and its threshold
 * @reloaded_by: CFG_B of each counter: the overflows that reload it
 * @config:	CFG_C of each counter: its reload value, and architectural PEBS
 * @extended_lvt: The local APIC's entry for IBS
 */
struct pmusim_setup {
	u64	ds_area;
	u64	data_cfg;
	u64	pebs_base;
	u64	pebs_index;
	u64	reloaded_by[PMUSIM_NR_COUNTERS];
	u64	config[PMUSIM_NR_COUNTERS];
	u32	extended_lvt;
};

/**
 * struct pmusim_pmi - A PMI on its way to the local APIC
 * @retired:	It arrives once this many instructions have retired
 * @time:	and this time has come
 * @ibs:	It is from IBS, and so does not pass the LVTPC
 */
struct pmusim_pmi {
	u64	retired;
	u64	time;
	bool	ibs;
};

/**
 * struct pmusim_faults - Standing misbehaviour; all zero when healthy
 * @skid:	Instructions that retire between an overflow and its PMI
 * @late:	Nanoseconds between them, or PMUSIM_FOREVER to hold each PMI
 *		until pmusim_core_release()
 * @lose:	Number of coming PMIs that never arrive
 * @repeat:	Number of coming PMIs that interrupt twice
 * @assist:	Further events that an armed PEBS counter lets pass
 * @stuck:	Status bits that do not clear
 * @truncate:	PERF_METRICS follows the second model in metrics.c
 * @excess:	Under the first, what level 1 adds up to beyond 255
 * @late_status: An overflow that raises a PMI shows in the status register
 *		only once a PMI arrives
 */
struct pmusim_faults {
	u64	skid;
	u64	late;
	u64	lose;
	u64	repeat;
	u64	assist;
	u64	stuck;
	bool	truncate;
	s8	excess;
	bool	late_status;
};

/**
 * struct pmusim_core - The PMU of one logical CPU
 * @machine:	What it models
 * @workload:	What runs on it
 * @counters:	General and fixed counters
 * @enabled:	Those of @counters that are enabled locally
 * @running:	Those that are enabled globally too
 * @wrapped:	The overflows of the current instruction that reload counters,
 *		as global bits
 * @global_ctrl: Global control register
 * @status:	Global status register
 * @status_due:	The bits that it gains when the next PMI arrives
 * @fixed_ctrl:	Intel fixed counter control register
 * @debugctl:	DEBUGCTL, for PMUSIM_FREEZE_IN_SMM and the branch records
 * @extra:	A hybrid's offcore, snoop and front-end selects, only stored
 * @metrics:	Intel PERF_METRICS
 * @pebs:	Intel PEBS
 * @record:	Its latest record
 * @ibs:	AMD IBS
 * @lbr:	Branch records
 * @setup:	What survives pmusim_core_reset()
 * @locate:	If set, describes the real instruction that has just retired
 * @lvtpc:	The local APIC's entry for PMIs
 * @now:	Time in nanoseconds
 * @in_flight:	PMIs raised that have not arrived yet, oldest first
 * @nr_in_flight: Their number
 * @nmis:	NMIs that the CPU has yet to take
 * @faults:	Standing misbehaviour
 * @overflows:	Counter overflows so far
 * @pmis:	PMIs that became NMIs
 * @pmis_masked: PMIs that met a masked LVTPC
 * @log:	Broken rules
 */
struct pmusim_core {
	const struct pmusim_machine	*machine;
	struct pmusim_workload		workload;
	struct pmusim_counter		counters[PMUSIM_NR_COUNTERS];
	unsigned long			enabled;
	unsigned long			running;
	u64				wrapped;
	u64				global_ctrl;
	u64				status;
	u64				status_due;
	u64				fixed_ctrl;
	u64				debugctl;
	u64				extra[5];
	struct pmusim_metrics		metrics;
	struct pmusim_pebs		pebs;
	struct pmusim_record		record;
	struct pmusim_ibs		ibs[PMUSIM_NR_IBS];
	struct pmusim_lbr		lbr;
	struct pmusim_setup		setup;
	void				(*locate)(struct pmusim_core *core, enum pmusim_rings ring,
						  struct pmusim_site *site);
	u32				lvtpc;
	u64				now;
	struct pmusim_pmi		in_flight[PMUSIM_MAX_IN_FLIGHT];
	unsigned int			nr_in_flight;
	unsigned int			nmis;
	struct pmusim_faults		faults;
	u64				overflows;
	u64				pmis;
	u64				pmis_masked;
	struct pmusim_log		log;
};

static inline bool pmusim_has_global_regs(const struct pmusim_machine *machine)
{
	return machine->version >= 2;
}

/* The bit of counter @idx in the global control and status registers. */
static inline u64 pmusim_global_bit(unsigned int idx)
{
	return BIT_ULL(idx < PMUSIM_FIXED ? idx : idx - PMUSIM_FIXED + 32);
}

/* The counters that exist, as global bits. */
static inline u64 pmusim_counter_mask(const struct pmusim_machine *machine)
{
	return (BIT_ULL(machine->nr_gp) - 1) |
	       (BIT_ULL(machine->nr_fixed) - 1 - machine->missing_fixed) << 32;
}

/* The bits of the global control register that exist. */
static inline u64 pmusim_global_mask(const struct pmusim_machine *machine)
{
	return pmusim_counter_mask(machine) | (machine->nr_metrics ? PMUSIM_GLOBAL_METRICS : 0);
}

/* A precise sample needs a look before its instruction, to learn the address. */
static inline u64 pmusim_approach(u64 instructions)
{
	return instructions - (instructions > 1);
}

/* workload.c */
extern const char * const pmusim_signal_names[PMUSIM_NR_SIGNALS];
extern const u8 pmusim_default_shares[PMUSIM_NR_METRICS];

u64 pmusim_occurrences(u64 start, u64 instructions, u32 rate);
u64 pmusim_instructions_for(u64 start, u64 occurrences, u32 rate);
void pmusim_workload_init(struct pmusim_workload *workload, unsigned int width);
int pmusim_workload_set_shares(struct pmusim_workload *workload, const u8 *percent);
u32 pmusim_workload_rate(const struct pmusim_workload *workload,
			 enum pmusim_signal signal, u64 select);
void pmusim_workload_retire(struct pmusim_workload *workload, enum pmusim_rings ring,
			    u64 instructions, bool real);
u64 pmusim_workload_real(const struct pmusim_workload *workload, u32 actions,
			 enum pmusim_rings rings);
u64 pmusim_workload_count(const struct pmusim_workload *workload,
			  enum pmusim_signal signal, enum pmusim_rings rings);

/* counter.c */
void pmusim_core_init(struct pmusim_core *core, const struct pmusim_machine *machine);
void pmusim_core_reset(struct pmusim_core *core);
void pmusim_core_power_off(struct pmusim_core *core);
void pmusim_core_write(struct pmusim_core *core, unsigned int idx, u64 value);
void pmusim_core_select(struct pmusim_core *core, unsigned int idx, u64 select);
void pmusim_core_set_global_ctrl(struct pmusim_core *core, u64 value);
int pmusim_core_set_shares(struct pmusim_core *core, const u8 *percent);
void pmusim_core_advance(struct pmusim_core *core, unsigned int idx, u64 amount);
void pmusim_core_firmware(struct pmusim_core *core, unsigned int idx);
void pmusim_core_smi(struct pmusim_core *core);
u64 pmusim_core_budget(const struct pmusim_core *core, enum pmusim_rings rings);
u64 pmusim_core_real_budget(const struct pmusim_core *core, enum pmusim_rings rings);
u64 pmusim_core_events_left(const struct pmusim_core *core, unsigned int idx);
u32 pmusim_core_watched(const struct pmusim_core *core);
u64 pmusim_core_step(struct pmusim_core *core, enum pmusim_rings ring, u64 limit);
void pmusim_core_retire(struct pmusim_core *core, enum pmusim_rings ring,
			u64 instructions);
void pmusim_core_execute(struct pmusim_core *core, enum pmusim_rings ring, const u64 *counts);
void pmusim_core_cycle(struct pmusim_core *core, enum pmusim_rings ring,
		       enum pmusim_signal signal, unsigned int occurrences);

/* pmi.c */
void pmusim_core_raise(struct pmusim_core *core);
void pmusim_core_raise_ibs(struct pmusim_core *core);
void pmusim_core_release(struct pmusim_core *core);
void pmusim_core_set_time(struct pmusim_core *core, u64 now);
u64 pmusim_core_pmi_budget(const struct pmusim_core *core);
u64 pmusim_core_pmi_time(const struct pmusim_core *core);

/* metrics.c */
void pmusim_metrics_count(struct pmusim_core *core, u64 start, u64 instructions);
u64 pmusim_metrics_read(struct pmusim_core *core);
u64 pmusim_metrics_take(struct pmusim_core *core);
void pmusim_metrics_write(struct pmusim_core *core, u64 value);

/* site.c */
void pmusim_core_locate(struct pmusim_core *core, enum pmusim_rings ring,
			struct pmusim_site *site);

/* pebs.c */
bool pmusim_pebs_is_on(const struct pmusim_core *core, unsigned int idx);
u64 pmusim_pebs_wait(const struct pmusim_core *core, unsigned int idx);
void pmusim_pebs_count(struct pmusim_core *core, unsigned int idx, u64 amount, bool carry);
void pmusim_pebs_assist(struct pmusim_core *core, enum pmusim_rings ring);
int pmusim_pebs_rdmsr(struct pmusim_core *core, u32 msr, u64 *value);
int pmusim_pebs_wrmsr(struct pmusim_core *core, u32 msr, u64 value);

/* ibs.c */
u64 pmusim_ibs_budget(const struct pmusim_core *core);
u32 pmusim_ibs_watched(const struct pmusim_core *core);
void pmusim_ibs_count(struct pmusim_core *core, enum pmusim_rings ring, u64 instructions);
int pmusim_ibs_rdmsr(struct pmusim_core *core, u32 msr, u64 *value);
int pmusim_ibs_wrmsr(struct pmusim_core *core, u32 msr, u64 value);

/* lbr.c */
void pmusim_lbr_reset(struct pmusim_core *core);
void pmusim_lbr_update(struct pmusim_core *core);
void pmusim_lbr_freeze(struct pmusim_core *core);
struct pmusim_branch_record *pmusim_lbr_record(struct pmusim_core *core, unsigned int age);
bool pmusim_lbr_has_entry(const struct pmusim_machine *machine, u32 msr);
bool pmusim_lbr_has_msr(const struct pmusim_machine *machine, u32 msr);
u64 pmusim_lbr_rdmsr(struct pmusim_core *core, u32 msr);
int pmusim_lbr_wrmsr(struct pmusim_core *core, u32 msr, u64 value);
void pmusim_lbr_cpuid(const struct pmusim_machine *machine, u32 leaf, u32 subleaf, u32 regs[4]);

/* regs.c */
bool pmusim_core_has_msr(u32 msr);
int pmusim_core_rdmsr(struct pmusim_core *core, u32 msr, u64 *value);
int pmusim_core_wrmsr(struct pmusim_core *core, u32 msr, u64 value);
int pmusim_core_rdpmc(struct pmusim_core *core, u32 index, u64 *value);
void pmusim_cpuid(const struct pmusim_machine *machine, u32 leaf, u32 subleaf, u32 regs[4]);

/**
 * struct pmusim_vendor_ops - One vendor's registers
 * @rdmsr:	Backs pmusim_core_rdmsr()
 * @wrmsr:	Backs pmusim_core_wrmsr()
 * @rdpmc:	Backs pmusim_core_rdpmc()
 * @cpuid:	Backs pmusim_cpuid()
 */
struct pmusim_vendor_ops {
	int	(*rdmsr)(struct pmusim_core *core, u32 msr, u64 *value);
	int	(*wrmsr)(struct pmusim_core *core, u32 msr, u64 value);
	int	(*rdpmc)(struct pmusim_core *core, u32 index, u64 *value);
	void	(*cpuid)(const struct pmusim_machine *machine, u32 leaf, u32 subleaf, u32 regs[4]);
};

extern const struct pmusim_vendor_ops pmusim_intel_ops, pmusim_amd_ops;

#endif /* _PMUSIM_MODEL_H */

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Simulated PMU: the commands that make it misbehave.
 *
 * Each command checks all of its arguments before it changes anything, and
 * returns NULL or what was wrong with them.
 */
#define pr_fmt(fmt) "pmusim: " fmt

#include <linux/cpumask.h>
#include <linux/kstrtox.h>
#include <linux/sched/signal.h>
#include <linux/string.h>
#include <linux/units.h>

#include <asm/mach_traps.h>

#include "names.h"
#include "pmusim.h"

#define MAX_LINE	128
#define MAX_WORDS	(1 + PMUSIM_NR_METRICS)
#define MAX_AMOUNT	BIT_ULL(52)
#define MAX_TRAFFIC	TERA

/* The drivers would take the other bits for PEBS and trace buffers. */
#define INTEL_STRAY_BITS (GENMASK_ULL(61, 58) | BIT_ULL(63))

struct request {
	char			*word[MAX_WORDS];
	unsigned int		nr_words;
	const char		*error;
	struct pmusim_item	item;
	enum pmusim_rings	ring;
	u64			retire;
	bool			takes_nmis;
};

static bool number(const char *word, u64 max, u64 *value)
{
	/* Base 0 would make a decimal with a leading zero octal. */
	return !kstrtou64(word, strncasecmp(word, "0x", 2) ? 10 : 16, value) && *value <= max;
}

static bool match_item(const struct pmusim_item *item, void *data)
{
	struct request *req = data;

	req->item = *item;
	return !strcasecmp(item->name, req->word[1]);
}

static bool find_item(struct pmusim_cpu *sim, struct request *req)
{
	return pmusim_visit_items(sim, match_item, req);
}

enum change { ROLL_BACK, ADVANCE, LOAD };

static u64 changed(u64 value, enum change change, u64 amount)
{
	return change == LOAD ? amount : change == ADVANCE ? value + amount : value - amount;
}

static const char *change_counter(struct pmusim_cpu *sim, struct request *req, enum change change)
{
	u64 amount = 0, now = sim->uncore->now;
	struct pmusim_meter *meter = NULL;
	struct pmusim_box *box = NULL;
	unsigned int idx, width = 48;
	unsigned long counters = 0;

	if (!strcasecmp(req->word[1], "active")) {
		counters = sim->core.running;
		if (!counters)
			return "no counter is active";
	} else if (!find_item(sim, req) || req->item.flow) {
		return "no such counter; see the registers file";
	} else if (req->item.box) {
		box = req->item.box;
		width = pmusim_box_width(box, req->item.idx);
	} else if (req->item.meters) {
		meter = &req->item.meters->meter[req->item.idx];
		width = meter->type->width;
	} else {
		counters = BIT(req->item.idx);
	}

	if (req->nr_words > 2 && !number(req->word[2], MAX_AMOUNT, &amount))
		return "the amount must be a number from 0 to 2^52";
	if (change == LOAD && fls64(amount) > width)
		return "the value is wider than the counter";

	if (box) {
		u64 value = pmusim_box_read(box, req->item.idx, now);

		pmusim_box_write(box, req->item.idx, changed(value, change, amount), now);
	}

	if (meter) {
		u64 value = pmusim_meter_read(req->item.meters, meter, now);

		pmusim_meter_write(req->item.meters, meter, changed(value, change, amount), now);
	}

	for_each_set_bit(idx, &counters, PMUSIM_NR_COUNTERS) {
		u64 *value = &sim->core.counters[idx].value;

		if (change == ADVANCE)
			pmusim_core_advance(&sim->core, idx, amount);
		else
			*value = changed(*value, change, amount) & PMUSIM_COUNTER_MASK;
	}
	return NULL;
}

static const char *cmd_rollback(struct pmusim_cpu *sim, struct request *req)
{
	return change_counter(sim, req, ROLL_BACK);
}

static const char *cmd_advance(struct pmusim_cpu *sim, struct request *req)
{
	return change_counter(sim, req, ADVANCE);
}

static const char *cmd_load(struct pmusim_cpu *sim, struct request *req)
{
	return change_counter(sim, req, LOAD);
}

static const char *cmd_reset(struct pmusim_cpu *sim, struct request *req)
{
	pmusim_core_reset(&sim->core);
	return NULL;
}

static const char *cmd_power_off(struct pmusim_cpu *sim, struct request *req)
{
	pmusim_core_power_off(&sim->core);
	return NULL;
}

static const char *cmd_firmware(struct pmusim_cpu *sim, struct request *req)
{
	if (!find_item(sim, req) || req->item.box || req->item.meters ||
	    req->item.idx >= PMUSIM_FIXED)
		return "no such general counter";

	pmusim_core_firmware(&sim->core, req->item.idx);
	return NULL;
}

static const char *set_amount(const char *word, u64 *setting)
{
	u64 amount;

	if (!number(word, MAX_AMOUNT, &amount))
		return "the amount must be a number from 0 to 2^52";

	*setting = amount;
	return NULL;
}

static const char *cmd_skid(struct pmusim_cpu *sim, struct request *req)
{
	return set_amount(req->word[1], &sim->core.faults.skid);
}

static const char *cmd_late(struct pmusim_cpu *sim, struct request *req)
{
	return set_amount(req->word[1], &sim->core.faults.late);
}

static const char *cmd_lose(struct pmusim_cpu *sim, struct request *req)
{
	return set_amount(req->word[1], &sim->core.faults.lose);
}

static const char *cmd_double(struct pmusim_cpu *sim, struct request *req)
{
	return set_amount(req->word[1], &sim->core.faults.repeat);
}

static const char *cmd_assist(struct pmusim_cpu *sim, struct request *req)
{
	if (!sim->core.machine->pebs_format)
		return "this machine has no PEBS";

	return set_amount(req->word[1], &sim->core.faults.assist);
}

static const char *cmd_hold(struct pmusim_cpu *sim, struct request *req)
{
	sim->core.faults.late = PMUSIM_FOREVER;
	return NULL;
}

static const char *cmd_release(struct pmusim_cpu *sim, struct request *req)
{
	sim->core.faults.late = 0;
	pmusim_core_release(&sim->core);
	return NULL;
}

static const char *cmd_pmi(struct pmusim_cpu *sim, struct request *req)
{
	pmusim_core_raise(&sim->core);
	return NULL;
}

static const char *cmd_nmi(struct pmusim_cpu *sim, struct request *req)
{
	const char *error;
	u64 delay = 0;
	u8 reason = 0;

	if (!strcasecmp(req->word[1], "serr"))
		reason = NMI_REASON_SERR;
	else if (!strcasecmp(req->word[1], "iochk"))
		reason = NMI_REASON_IOCHK;
	else if (strcasecmp(req->word[1], "unknown"))
		return "the kind must be unknown, serr or iochk";

	error = req->nr_words > 2 ? set_amount(req->word[2], &delay) : NULL;
	if (error)
		return error;
	if (sim->foreign_at != PMUSIM_FOREVER)
		return "an injected NMI is on its way already";

	sim->foreign_at = delay ? sim->core.now + delay : 0;
	sim->foreign_reason = reason;
	return NULL;
}

static const char *cmd_no_port(struct pmusim_cpu *sim, struct request *req)
{
	sim->no_port = true;
	return NULL;
}

static const char *cmd_smi(struct pmusim_cpu *sim, struct request *req)
{
	pmusim_core_smi(&sim->core);
	return NULL;
}

static const char *cmd_late_status(struct pmusim_cpu *sim, struct request *req)
{
	if (!pmusim_has_global_regs(sim->core.machine))
		return "this machine has no status register";

	sim->core.faults.late_status = true;
	return NULL;
}

static const char *status_bits(struct pmusim_cpu *sim, struct request *req, u64 *bits)
{
	const struct pmusim_machine *machine = sim->core.machine;

	if (!pmusim_has_global_regs(machine))
		return "this machine has no status register";
	if (!number(req->word[1], U64_MAX, bits))
		return "the mask must be a number";
	if (machine->vendor == PMUSIM_INTEL &&
	    (*bits & ~(pmusim_global_mask(machine) | INTEL_STRAY_BITS)))
		return "the mask has bits that this machine cannot set";
	return NULL;
}

static const char *cmd_status(struct pmusim_cpu *sim, struct request *req)
{
	u64 bits;
	const char *error = status_bits(sim, req, &bits);

	if (!error)
		sim->core.status |= bits;
	return error;
}

static const char *cmd_stuck(struct pmusim_cpu *sim, struct request *req)
{
	u64 bits;
	const char *error = status_bits(sim, req, &bits);

	if (error)
		return error;

	sim->core.status = (sim->core.status & ~sim->core.faults.stuck) | bits;
	sim->core.faults.stuck = bits;
	return NULL;
}

static const char *cmd_topdown(struct pmusim_cpu *sim, struct request *req)
{
	u8 percent[PMUSIM_NR_METRICS];
	u64 value;

	if (req->nr_words != 5 && req->nr_words != 9)
		return "four or eight percentages are needed";

	for (unsigned int i = 0; i < PMUSIM_NR_METRICS; i++) {
		if (i + 1 >= req->nr_words)
			value = percent[i - 4] / 2;
		else if (!number(req->word[i + 1], 100, &value))
			return "a percentage must be a number from 0 to 100";
		percent[i] = value;
	}

	if (pmusim_core_set_shares(&sim->core, percent))
		return "level 1 must add up to 100, and level 2 must not exceed it";
	return NULL;
}

static const char *cmd_metrics(struct pmusim_cpu *sim, struct request *req)
{
	bool truncate = !strcasecmp(req->word[1], "truncate");
	u64 sum = 255;

	if (!sim->core.machine->nr_metrics)
		return "this machine has no PERF_METRICS";
	if (!truncate && strcasecmp(req->word[1], "nearest") &&
	    (!number(req->word[1], 256, &sum) || sum < 254))
		return "the model must be nearest, truncate, or a sum from 254 to 256";

	sim->core.faults.truncate = truncate;
	sim->core.faults.excess = sum - 255;
	return NULL;
}

static const char *cmd_traffic(struct pmusim_cpu *sim, struct request *req)
{
	u64 rate;

	if (!find_item(sim, req) || !req->item.flow)
		return "no such port or flow; see the truth file";
	if (!number(req->word[2], MAX_TRAFFIC, &rate))
		return "the rate must be an amount per second up to 10^12";

	pmusim_flow_set_rate(req->item.flow, rate, sim->uncore->now);
	return NULL;
}

static const char *cmd_freeze(struct pmusim_cpu *sim, struct request *req)
{
	sim->frozen = true;
	return NULL;
}

static const char *cmd_thaw(struct pmusim_cpu *sim, struct request *req)
{
	sim->frozen = false;
	return NULL;
}

/* Only notes what to do, because the CPU has to take the PMIs on the way. */
static const char *cmd_retire(struct pmusim_cpu *sim, struct request *req)
{
	if (!strcasecmp(req->word[1], "user"))
		req->ring = PMUSIM_USER;
	else if (!strcasecmp(req->word[1], "kernel"))
		req->ring = PMUSIM_KERNEL;
	else
		return "the ring must be user or kernel";

	return set_amount(req->word[2], &req->retire);
}

static const char *cmd_heal(struct pmusim_cpu *sim, struct request *req)
{
	sim->core.status &= ~sim->core.faults.stuck;
	sim->core.status_due = 0;
	sim->core.faults = (struct pmusim_faults){ };
	sim->core.nr_in_flight = 0;
	sim->foreign_at = PMUSIM_FOREVER;
	sim->latched_reason = 0;
	sim->no_port = false;
	sim->frozen = false;
	pmusim_core_set_shares(&sim->core, pmusim_default_shares);
	return NULL;
}

static const struct command {
	const char	*name;
	u8		min_args;
	u8		max_args;
	const char	*(*run)(struct pmusim_cpu *sim, struct request *req);
} commands[] = {
	{ "rollback",	2, 2, cmd_rollback },
	{ "advance",	2, 2, cmd_advance },
	{ "load",	2, 2, cmd_load },
	{ "zero",	1, 1, cmd_load },
	{ "reset",	0, 0, cmd_reset },
	{ "power-off",	0, 0, cmd_power_off },
	{ "firmware",	1, 1, cmd_firmware },
	{ "skid",	1, 1, cmd_skid },
	{ "late",	1, 1, cmd_late },
	{ "lose",	1, 1, cmd_lose },
	{ "double",	1, 1, cmd_double },
	{ "assist",	1, 1, cmd_assist },
	{ "hold",	0, 0, cmd_hold },
	{ "release",	0, 0, cmd_release },
	{ "pmi",	0, 0, cmd_pmi },
	{ "nmi",	1, 2, cmd_nmi },
	{ "no-port",	0, 0, cmd_no_port },
	{ "smi",	0, 0, cmd_smi },
	{ "late-status", 0, 0, cmd_late_status },
	{ "status",	1, 1, cmd_status },
	{ "stuck",	1, 1, cmd_stuck },
	{ "topdown",	4, 8, cmd_topdown },
	{ "metrics",	1, 1, cmd_metrics },
	{ "traffic",	2, 2, cmd_traffic },
	{ "freeze",	0, 0, cmd_freeze },
	{ "thaw",	0, 0, cmd_thaw },
	{ "retire",	2, 2, cmd_retire },
	{ "heal",	0, 0, cmd_heal },
};

static const char *run_command(struct pmusim_cpu *sim, struct request *req)
{
	const struct command *cmd;

	for (cmd = commands; cmd < commands + ARRAY_SIZE(commands); cmd++) {
		if (strcasecmp(cmd->name, req->word[0]))
			continue;
		if (req->nr_words - 1 < cmd->min_args)
			return "too few arguments";
		if (req->nr_words - 1 > cmd->max_args)
			return "too many arguments";
		return cmd->run(sim, req);
	}
	return "no such command";
}

static long run_request(struct pmusim_cpu *sim, void *data)
{
	struct request *req = data;

	req->error = run_command(sim, req);
	return 0;
}

static const char *split(struct request *req, char *line)
{
	char *word;

	while ((word = strsep(&line, " \t"))) {
		if (!*word)
			continue;
		if (strpbrk(word, "\r\n"))
			return "one command at a time";
		if (req->nr_words == MAX_WORDS)
			return "too many arguments";
		req->word[req->nr_words++] = word;
	}
	return NULL;
}

static long step(struct pmusim_cpu *sim, void *data)
{
	struct request *req = data;

	/* The alarm is put off if another CPU's turn made the last step overrun. */
	if (sim->core.nmis && req->takes_nmis)
		return 0;

	do {
		req->retire -= pmusim_core_step(&sim->core, req->ring, req->retire);
	} while (req->retire && !sim->core.nmis);
	return 0;
}

/**
 * pmusim_retire - Retire instructions that the CPU never ran
 * @cpu:		The CPU
 * @ring:		PMUSIM_USER or PMUSIM_KERNEL
 * @instructions:	How many
 *
 * They are as true as the real ones. The CPU takes each PMI on the way as an
 * NMI, before the next instruction retires.
 *
 * Context: As pmusim_call().
 * Return: 0, -ENODEV if @cpu has no simulated PMU, or -EINTR if the caller
 * was killed on the way.
 */
int pmusim_retire(unsigned int cpu, enum pmusim_rings ring, u64 instructions)
{
	struct request req = { .ring = ring, .retire = instructions };
	int err = 0;

	req.takes_nmis = !in_nmi() && cpu < nr_cpu_ids && cpu_online(cpu);

	while (req.retire && !err)
		err = fatal_signal_pending(current) ? -EINTR : pmusim_call(cpu, step, &req);
	return err;
}

/**
 * pmusim_inject - Run a command of the debugfs file "inject"
 * @cpu:	The CPU
 * @fmt:	printf() format of the command
 * @...:	Its arguments
 *
 * Context: As pmusim_call().
 * Return: 0, an error of pmusim_retire(), or -EINVAL for a bad command, which
 * changes nothing and is explained in the kernel log.
 */
int pmusim_inject(unsigned int cpu, const char *fmt, ...)
{
	struct request req = { };
	char line[MAX_LINE];
	va_list args;
	int len, err;

	va_start(args, fmt);
	len = vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);

	req.error = len < sizeof(line) ? split(&req, strim(line)) : "the line is too long";
	if (!req.error && req.nr_words) {
		err = pmusim_call(cpu, run_request, &req);
		if (err)
			return err;
	}

	if (req.error) {
		pr_notice("note: bad command \"%.16s\": %s\n", req.word[0] ?: line, req.error);
		return -EINVAL;
	}
	return pmusim_retire(cpu, req.ring, req.retire);
}

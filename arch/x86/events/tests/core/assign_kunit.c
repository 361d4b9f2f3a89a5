// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf_assign_events() accepts a set of events exactly if it fits. An accepted
 * set is proved by its assignment, a refused one by trying every assignment.
 */
#include <kunit/perf_event.h>
#include <linux/prandom.h>
#include <linux/seq_buf.h>

#include "../../perf_event.h"
#include "../lib/constraint_tables.h"

#define MAX_EVENTS	24
#define MAX_POOL	64
#define MAX_REFUSALS	3

#define FIXED(n)	BIT_ULL(INTEL_PMC_IDX_FIXED + (n))
#define GP_MASK		(FIXED(0) - 1)

static unsigned int rounds = 40;
module_param(rounds, uint, 0444);
MODULE_PARM_DESC(rounds, "Random sets per constraint table");

static unsigned int seed = 1;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "Seed of the random sets");

/**
 * struct event_set - A problem for the scheduler
 * @name:	Where it comes from
 * @events:	The events' constraints
 * @n:		Their number
 * @gpmax:	How many of them may use general counters
 * @pool:	Constraints to draw events from
 * @pool_size:	Their number
 * @users:	For the oracle: the events that each counter can count
 * @random:	State of the generator
 * @accepted:	Sets that were accepted so far
 * @refused:	Sets that were refused so far
 * @meter:	Counts the instructions of a case about cost
 */
struct event_set {
	const char		*name;
	struct event_constraint	events[MAX_EVENTS];
	int			n;
	int			gpmax;
	struct event_constraint	pool[MAX_POOL];
	int			pool_size;
	u32			users[X86_PMC_IDX_MAX];
	struct rnd_state	random;
	unsigned int		accepted;
	unsigned int		refused;
	struct perf_event	*meter;
};

static u32 below(struct event_set *set, u32 limit)
{
	return prandom_u32_state(&set->random) % limit;
}

static struct event_constraint *add_event(struct event_set *set, u64 mask, int flags)
{
	struct event_constraint *c = &set->events[set->n++];

	*c = (struct event_constraint){
		.idxmsk64	= mask,
		.weight		= hweight64(mask),
		.flags		= flags,
	};
	return c;
}

static u64 occupied(const struct event_constraint *c, int idx)
{
	return (c->flags & PERF_X86_EVENT_PAIR ? 3ULL : 1ULL) << idx;
}

/*
 * Try each counter for the most constrained event of @left, and recurse. Unless
 * there are pairs, skip a general counter that the remaining events cannot tell
 * from the one just tried.
 */
static bool fits(struct event_set *set, u32 left, u64 used, int gpmax, bool pairs)
{
	int i, idx, event = -1;
	u32 tried = 0;
	u64 choices;

	if (gpmax < 0)
		return false;
	if (!left)
		return true;

	for (i = 0; i < set->n; i++) {
		if (!(left & BIT(i)))
			continue;
		if (event < 0 || set->events[i].weight < set->events[event].weight)
			event = i;
	}

	for (choices = set->events[event].idxmsk64; choices; choices &= choices - 1) {
		u64 wanted;
		bool gp;

		idx = __ffs64(choices);
		gp = idx < INTEL_PMC_IDX_FIXED;
		wanted = occupied(&set->events[event], idx);
		if (used & wanted || (gp && !pairs && (set->users[idx] & left) == tried))
			continue;

		tried = set->users[idx] & left;
		if (fits(set, left & ~BIT(event), used | wanted, gpmax - gp, pairs))
			return true;
	}
	return false;
}

static bool oracle(struct event_set *set)
{
	bool pairs = false;
	u64 mask;
	int i;

	memset(set->users, 0, sizeof(set->users));
	for (i = 0; i < set->n; i++) {
		pairs |= set->events[i].flags & PERF_X86_EVENT_PAIR;
		for (mask = set->events[i].idxmsk64; mask; mask &= mask - 1)
			set->users[__ffs64(mask)] |= BIT(i);
	}
	return fits(set, BIT(set->n) - 1, 0, set->gpmax, pairs);
}

static bool is_valid(const struct event_set *set, const int *assign)
{
	int i, nr_gp = 0;
	u64 used = 0;

	for (i = 0; i < set->n; i++) {
		const struct event_constraint *c = &set->events[i];
		unsigned int idx = assign[i];

		if (idx >= X86_PMC_IDX_MAX || !test_bit(idx, c->idxmsk) || used & occupied(c, idx))
			return false;
		used |= occupied(c, idx);
		nr_gp += idx < INTEL_PMC_IDX_FIXED;
	}
	return nr_gp <= set->gpmax;
}

KUNIT_DEFINE_ACTION_WRAPPER(release_meter, perf_event_release_kernel, struct perf_event *);

static void start_meter(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .pinned = 1);
	struct event_set *set = test->priv;

	set->meter = perf_event_create_kernel_counter(&attr, raw_smp_processor_id(), current, NULL,
						      NULL);
	if (IS_ERR(set->meter))
		kunit_skip(test, "needs a PMU that counts instructions");
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, release_meter, set->meter), 0);
}

static long instructions(struct event_set *set)
{
	u64 count;

	perf_event_read_local(set->meter, &count, NULL, NULL);
	return count;
}

/* With @cost, also count the instructions that it takes. */
static bool schedule_set(struct event_set *set, int *assign, long *cost)
{
	int i, unassigned, wmin = X86_PMC_IDX_MAX, wmax = 0;
	struct event_constraint *list[MAX_EVENTS];
	long first, start;

	for (i = 0; i < set->n; i++) {
		list[i] = &set->events[i];
		wmin = min(wmin, list[i]->weight);
		wmax = max(wmax, list[i]->weight);
	}
	if (!cost)
		return !perf_assign_events(list, set->n, wmin, wmax, set->gpmax, assign);

	guard(irqsave)();
	first = instructions(set);
	start = instructions(set);
	unassigned = perf_assign_events(list, set->n, wmin, wmax, set->gpmax, assign);
	*cost = instructions(set) - start - (start - first);
	return !unassigned;
}

static void fail_set(struct kunit *test, const char *problem)
{
	struct event_set *set = test->priv;
	DECLARE_SEQ_BUF(masks, 256);
	int i;

	for (i = 0; i < set->n; i++) {
		seq_buf_printf(&masks, " %llx%s", set->events[i].idxmsk64,
			       set->events[i].flags & PERF_X86_EVENT_PAIR ? "(pair)" : "");
	}
	KUNIT_FAIL_AND_ABORT(test, "%s: %s, with %d general counters:%s",
			     set->name, problem, set->gpmax, seq_buf_str(&masks));
}

/* Returns whether the set fits. */
static bool check(struct kunit *test)
{
	struct event_set *set = test->priv;
	int assign[MAX_EVENTS];
	bool accepted;

	memset(assign, -1, sizeof(assign));
	accepted = schedule_set(set, assign, NULL);
	if (accepted && !is_valid(set, assign))
		fail_set(test, "invalid assignment");

	/* Samples of the accepted sets keep the oracle honest. */
	if ((!accepted || !(set->accepted % 8)) && oracle(set) != accepted)
		fail_set(test, accepted ? "the oracle is wrong" : "refused a set that fits");
	if (!(set->accepted % 4) && schedule_set(set, NULL, NULL) != accepted)
		fail_set(test, "validation disagrees with scheduling");

	set->accepted += accepted;
	set->refused += !accepted;
	return accepted;
}

/* Add events from the pool, as the perf core would, until the PMU is full. */
static void fill(struct kunit *test, u64 counters)
{
	struct event_set *set = test->priv;
	int refusals = 0;

	for (set->n = 0; set->n < MAX_EVENTS && refusals < MAX_REFUSALS; ) {
		struct event_constraint *c = &set->events[set->n++];

		*c = set->pool[below(set, set->pool_size)];
		c->idxmsk64 &= counters;
		c->weight = hweight64(c->idxmsk64);
		if (!check(test)) {
			set->n--;
			refusals++;
		}
	}
}

static void add_to_pool(struct kunit *test, const struct event_constraint *c, u64 more)
{
	struct event_set *set = test->priv;
	int i;

	for (i = 0; i < set->pool_size; i++) {
		if (set->pool[i].idxmsk64 == (c->idxmsk64 | more))
			return;
	}
	KUNIT_ASSERT_LT(test, set->pool_size, MAX_POOL);
	set->pool[i] = *c;
	set->pool[i].idxmsk64 |= more;
	set->pool_size++;
}

static void add_driver_constraint(struct kunit *test, const struct event_constraint *c)
{
	add_to_pool(test, c, 0);
	/* The driver lets most events of fixed counters use general ones. */
	if (c->cmask == FIXED_EVENT_FLAGS && !use_fixed_pseudo_encoding(c->code))
		add_to_pool(test, c, GP_MASK);
}

static void add_table_to_pool(struct kunit *test, const struct event_constraint *table)
{
	const struct event_constraint *c;

	for_each_event_constraint(c, table)
		add_driver_constraint(test, c);
}

static void expect_both_outcomes(struct kunit *test)
{
	struct event_set *set = test->priv;

	kunit_info(test, "%u sets accepted, %u refused\n", set->accepted, set->refused);
	KUNIT_EXPECT_GT(test, set->accepted, rounds);
	KUNIT_EXPECT_GT(test, set->refused, rounds);
}

/* Draw from @table and from @lone, a list of constraints. Either may be NULL. */
static void try_constraints(struct kunit *test, const char *name,
			    const struct event_constraint *table,
			    const struct event_constraint *const *lone)
{
	static const struct event_constraint any = { .idxmsk64 = GP_MASK };
	struct event_set *set = test->priv;
	unsigned int i, nr_gp;

	set->name = name;
	set->pool_size = 0;
	add_to_pool(test, &any, 0);
	if (table)
		add_table_to_pool(test, table);
	for (; lone && *lone; lone++)
		add_driver_constraint(test, *lone);

	for (i = 0; i < rounds; i++) {
		nr_gp = 2 + 2 * (i % 5);
		set->gpmax = below(set, 4) ? nr_gp : nr_gp / 2;
		fill(test, ~GP_MASK | (BIT_ULL(nr_gp) - 1));
	}
}

static void test_tables(struct kunit *test)
{
	const struct constraint_table *table;
	unsigned int n;

	try_constraints(test, "amd", NULL, amd_lone_constraints);
	try_constraints(test, "intel", NULL, intel_lone_constraints);

	/* Intel's precise events bring constraints from outside the tables. */
	for (n = 0; (table = x86_pmu_test_table(n)); n++) {
		bool intel = str_has_prefix(table->name, "intel_");

		try_constraints(test, table->name, table->entries,
				intel ? intel_lone_constraints : NULL);
	}
	kunit_info(test, "%u tables\n", n);
	expect_both_outcomes(test);
}

static void random_sets(struct kunit *test, bool pairs)
{
	struct event_set *set = test->priv;
	unsigned int i, j, nr_gp;

	set->pool_size = 8;
	for (i = 0; i < 15 * rounds; i++) {
		nr_gp = 2 + below(set, 7);
		set->gpmax = below(set, 2) ? nr_gp : below(set, nr_gp);

		for (j = 0; j < set->pool_size; j++) {
			struct event_constraint *c = &set->pool[j];

			c->idxmsk64 = below(set, BIT(nr_gp));
			c->flags = pairs && !below(set, 3) ? PERF_X86_EVENT_PAIR : 0;
			if (c->flags)
				c->idxmsk64 &= i % 2 ? 0x55 : 0x7f;
			else if (below(set, 2))
				c->idxmsk64 |= below(set, 8) * FIXED(0);
		}
		fill(test, U64_MAX);
	}
	expect_both_outcomes(test);
}

static void test_random_masks(struct kunit *test)
{
	random_sets(test, false);
}

static void test_random_pairs(struct kunit *test)
{
	random_sets(test, true);
}

/* The first event has to give up counter 0, and then every counter is needed. */
static void test_family_15h(struct kunit *test)
{
	static const u64 masks[] = { 0x09, 0x07, 0x07, 0x07, 0x3f, 0x3f };
	const struct event_constraint *const *c;
	struct event_set *set = test->priv;
	int i;

	for (i = 0; i < ARRAY_SIZE(masks); i++) {
		for (c = amd_lone_constraints; *c && (*c)->idxmsk64 != masks[i];)
			c++;
		KUNIT_ASSERT_NOT_NULL(test, *c);
		set->events[set->n++] = **c;
	}
	set->gpmax = 6;
	KUNIT_EXPECT_TRUE(test, check(test));
}

/* Load latency, the pseudo-encoding of instructions, and instructions:ppp. */
static void test_gracemont(struct kunit *test)
{
	struct event_set *set = test->priv;

	add_event(set, 0x3, 0);
	add_event(set, FIXED(0), 0);
	add_event(set, FIXED(0) | 0x1, 0);
	set->gpmax = 6;
	KUNIT_EXPECT_TRUE(test, check(test));
}

/* All events but one have to move up, the last of them to the highest index. */
static void test_long_chain(struct kunit *test)
{
	struct event_set *set = test->priv;
	int i;

	for (i = 0; i < MAX_EVENTS - 1; i++)
		add_event(set, 3ULL << (X86_PMC_IDX_MAX - MAX_EVENTS + i), 0);
	add_event(set, 3ULL << (X86_PMC_IDX_MAX - MAX_EVENTS), 0);
	KUNIT_EXPECT_TRUE(test, check(test));
}

/*
 * The uncore caps wmin at the size of its arrays, which a box from a bad discovery
 * table can exceed. No event then has that weight, and none may be looked for
 * beyond the list.
 */
static void test_weight_above_wmin(struct kunit *test)
{
	struct event_constraint *list[] = { add_event(test->priv, 0xfff, 0), NULL };

	KUNIT_EXPECT_EQ(test, perf_assign_events(list, 1, 10, 12, 1, NULL), 1);
}

struct cost_case {
	const char	*name;
	int		gpmax;
	u64		masks[12];
};

/* The last event of each is one too many. */
static const struct cost_case cost_cases[] = {
	{ "1 event", 4, { 0x1, 0x1 } },
	{ "4 alike", 4, { 0xf, 0xf, 0xf, 0xf, 0xf } },
	{ "6 alike", 6, { 0x3f, 0x3f, 0x3f, 0x3f, 0x3f, 0x3f, 0x3f } },
	{ "10 of Ice Lake", 8, { FIXED(0) | 0xff, FIXED(1) | 0xff, 0xf, 0xf, 0xf, 0xf,
				 0xff, 0xff, 0xff, 0xff, 0xff } },
	{ "10 with twins", 8, { FIXED(0) | 0xff, FIXED(0) | 0xff, FIXED(1) | 0xff, FIXED(1) | 0xff,
				0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff } },
};

KUNIT_ARRAY_PARAM_DESC(cost, cost_cases, name);

/* Every rotation of a multiplexed PMU ends in a refusal, so that must be cheap too. */
static void test_cost(struct kunit *test)
{
	const struct cost_case *param = test->param_value;
	struct event_set *set = test->priv;
	long accepting, refusing;
	int assign[MAX_EVENTS];

	start_meter(test);
	set->gpmax = param->gpmax;
	while (param->masks[set->n])
		add_event(set, param->masks[set->n], 0);
	KUNIT_ASSERT_FALSE(test, schedule_set(set, assign, &refusing));
	set->n--;
	KUNIT_ASSERT_TRUE(test, schedule_set(set, assign, &accepting));

	kunit_info(test, "%s: %ld instructions to accept, %ld to refuse one more\n",
		   param->name, accepting, refusing);
	KUNIT_EXPECT_GT(test, accepting, 0);
	KUNIT_EXPECT_LT(test, refusing, 2 * accepting + 100);
}

static long cost_of_alike(struct kunit *test, int n)
{
	struct event_set *set = test->priv;
	int assign[MAX_EVENTS];
	long cost;

	set->gpmax = 8;
	for (set->n = 0; set->n < n;)
		add_event(set, 0xff, 0);
	KUNIT_ASSERT_TRUE(test, schedule_set(set, assign, &cost));
	return cost;
}

/* Placing an event costs the same however many counters are taken. */
static void test_linear_cost(struct kunit *test)
{
	long second, eighth;

	start_meter(test);
	second = cost_of_alike(test, 2) - cost_of_alike(test, 1);
	eighth = cost_of_alike(test, 8) - cost_of_alike(test, 7);
	KUNIT_EXPECT_GT(test, second, 0);
	KUNIT_EXPECT_LE(test, eighth, second + second / 10);
}

static int assign_init(struct kunit *test)
{
	struct event_set *set = kunit_kzalloc(test, sizeof(*set), GFP_KERNEL);

	if (!set)
		return -ENOMEM;

	/* The code does not depend on the CPU, so let each one try other sets. */
	prandom_seed_state(&set->random, seed << 16 | boot_cpu_data.x86_model);
	set->name = test->name;
	test->priv = set;
	return 0;
}

static struct kunit_case assign_cases[] = {
	KUNIT_CASE(test_family_15h),
	KUNIT_CASE(test_gracemont),
	KUNIT_CASE(test_long_chain),
	KUNIT_CASE(test_weight_above_wmin),
	KUNIT_CASE(test_tables),
	KUNIT_CASE(test_random_masks),
	KUNIT_CASE(test_random_pairs),
	KUNIT_CASE_PARAM(test_cost, cost_gen_params),
	KUNIT_CASE(test_linear_cost),
	{ }
};

static struct kunit_suite assign_suite = {
	.name		= "x86_pmu_assign",
	.init		= assign_init,
	.test_cases	= assign_cases,
};

kunit_test_suite(assign_suite);

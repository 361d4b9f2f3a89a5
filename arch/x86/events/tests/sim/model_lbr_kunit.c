// SPDX-License-Identifier: GPL-2.0-only
/* The model of the branch records, against the layouts that the kernel's headers have. */
#include <asm/msr-index.h>

#include "private.h"

#define USER		0x400000ULL
#define KERNEL		0xffffffff81000000ULL

#define SELECT_NO_KERNEL	BIT(0)
#define SELECT_NO_CALLS		BIT(3)
#define SELECT_CALL_STACK	BIT(9)
#define ARCH_CTL_USER		BIT(2)
#define ARCH_CTL_CALLS		BIT(19)
#define AMD_VALID		BIT_ULL(63)

struct bench {
	struct pmusim_machine	machine;
	struct pmusim_core	core;
};

static const struct row {
	const char	*name;
	unsigned int	depth;
} rows[] = {
	{ "skx", 32 }, { "spr", 32 }, { "zen4", 16 },
};

KUNIT_ARRAY_PARAM_DESC(lbr, rows, name);

static int bench_init(struct kunit *test)
{
	struct bench *bench = kunit_kzalloc(test, sizeof(*bench), GFP_KERNEL);
	const struct row *row = test->param_value;

	KUNIT_ASSERT_NOT_NULL(test, bench);
	bench->machine = *pmusim_find_machine(row->name);
	pmusim_vary_machine(&bench->machine, "real");
	pmusim_core_init(&bench->core, &bench->machine);
	test->priv = &bench->core;
	return 0;
}

static enum pmusim_lbr_type type(struct kunit *test)
{
	return ((struct pmusim_core *)test->priv)->machine->lbr;
}

static u64 get(struct kunit *test, u32 msr)
{
	u64 value;

	KUNIT_ASSERT_EQ_MSG(test, pmusim_core_rdmsr(test->priv, msr, &value), 0, "MSR %#x", msr);
	return value;
}

static void set(struct kunit *test, u32 msr, u64 value)
{
	KUNIT_ASSERT_EQ_MSG(test, pmusim_core_wrmsr(test->priv, msr, value), 0, "MSR %#x", msr);
}

static void branch(struct kunit *test, u64 from, u64 to, unsigned int action)
{
	struct pmusim_core *core = test->priv;

	pmusim_record_branch(&core->lbr.ring, from, to, action, 10);
}

/* Record everything, but for what @select suppresses or @control has flipped. */
static void start(struct kunit *test, u64 select, u64 control)
{
	if (type(test) == PMUSIM_LBR_ARCH) {
		set(test, MSR_ARCH_LBR_CTL,
		    (ARCH_LBR_CTL_LBREN | ARCH_LBR_CTL_CPL | ARCH_LBR_CTL_FILTER) ^ control);
	} else if (type(test) == PMUSIM_LBR_AMD) {
		set(test, MSR_AMD64_LBR_SELECT, select);
		set(test, MSR_AMD_DBG_EXTN_CFG, DBG_EXTN_CFG_LBRV2EN);
	} else {
		set(test, MSR_LBR_SELECT, select);
		set(test, MSR_IA32_DEBUGCTLMSR, DEBUGCTLMSR_LBR);
	}
}

static u64 from_of(struct kunit *test, unsigned int age)
{
	if (type(test) == PMUSIM_LBR_ARCH)
		return get(test, MSR_ARCH_LBR_FROM_0 + age);
	if (type(test) == PMUSIM_LBR_AMD)
		return sign_extend64(get(test, MSR_AMD_SAMP_BR_FROM + 2 * age), 57);
	return get(test, MSR_LBR_NHM_FROM + (get(test, MSR_LBR_TOS) - age) % 32);
}

static void keeps_the_newest(struct kunit *test)
{
	const struct row *row = test->param_value;

	branch(test, USER, USER, PMUSIM_BR_JUMP);
	KUNIT_EXPECT_EQ(test, from_of(test, 0), 0);

	start(test, 0, 0);
	for (unsigned int i = 0; i <= 50; i++) {
		branch(test, USER + i, USER, PMUSIM_BR_JUMP);
		branch(test, USER, USER + 2, PMUSIM_BR_NOT_TAKEN);
	}
	for (unsigned int age = 0; age < row->depth; age++)
		KUNIT_EXPECT_EQ(test, from_of(test, age), USER + 50 - age);
}

static void describes_a_branch(struct kunit *test)
{
	start(test, 0, 0);
	branch(test, KERNEL, KERNEL + 64, PMUSIM_DO_MISPREDICTED + PMUSIM_BR_RETURN);

	if (type(test) == PMUSIM_LBR_ARCH) {
		KUNIT_EXPECT_EQ(test, get(test, MSR_ARCH_LBR_TO_0), KERNEL + 64);
		KUNIT_EXPECT_EQ(test, get(test, MSR_ARCH_LBR_INFO_0),
				LBR_INFO_MISPRED | LBR_INFO_CYC_CNT_VALID |
				5ULL << LBR_INFO_BR_TYPE_OFFSET | 8);

		set(test, MSR_ARCH_LBR_DEPTH, 32);
		KUNIT_EXPECT_EQ(test, from_of(test, 0), 0);
		KUNIT_EXPECT_EQ(test, pmusim_core_wrmsr(test->priv, MSR_ARCH_LBR_DEPTH, 24), -EIO);
	} else if (type(test) == PMUSIM_LBR_AMD) {
		/* Mispredicted; valid and speculative, and with the erratum's bit clear */
		KUNIT_EXPECT_EQ(test, get(test, MSR_AMD_SAMP_BR_FROM), KERNEL);
		KUNIT_EXPECT_EQ(test, get(test, MSR_AMD_SAMP_BR_FROM + 1),
				(KERNEL + 64) & ~BIT_ULL(61));

		branch(test, KERNEL, KERNEL, PMUSIM_BR_JUMP);
		KUNIT_EXPECT_EQ(test, get(test, MSR_AMD_SAMP_BR_FROM), KERNEL & ~BIT_ULL(63));
		set(test, MSR_AMD_SAMP_BR_FROM + 1, 0);
		KUNIT_EXPECT_FALSE(test, get(test, MSR_AMD_SAMP_BR_FROM + 1) & AMD_VALID);
	} else {
		KUNIT_EXPECT_EQ(test, get(test, MSR_LBR_NHM_TO + 1), KERNEL + 64);
		KUNIT_EXPECT_EQ(test, get(test, MSR_LBR_INFO_0 + 1), LBR_INFO_MISPRED | 8);
	}
}

static void filters_kinds(struct kunit *test)
{
	start(test, SELECT_NO_CALLS, ARCH_CTL_CALLS);
	branch(test, USER + 1, USER, PMUSIM_BR_INDIRECT_CALL);
	branch(test, USER + 2, USER, PMUSIM_BR_CALL);
	KUNIT_EXPECT_EQ(test, from_of(test, 0), USER + 1);
}

/* Only the architectural LBR hides the other ring's end of a branch. */
static void filters_rings(struct kunit *test)
{
	bool arch = type(test) == PMUSIM_LBR_ARCH;

	start(test, SELECT_NO_KERNEL, ARCH_LBR_CTL_CPL & ~ARCH_CTL_USER);
	branch(test, USER, KERNEL, PMUSIM_BR_FAR);
	if (arch)
		KUNIT_EXPECT_EQ(test, get(test, MSR_ARCH_LBR_TO_0), U64_MAX);

	branch(test, KERNEL, KERNEL, PMUSIM_BR_JUMP);
	branch(test, KERNEL + 1, USER, PMUSIM_BR_FAR);
	KUNIT_EXPECT_EQ(test, from_of(test, 0), arch ? U64_MAX : KERNEL + 1);
	KUNIT_EXPECT_EQ(test, from_of(test, 1), arch ? USER : 0);
}

static void keeps_a_call_stack(struct kunit *test)
{
	if (type(test) == PMUSIM_LBR_AMD) {
		KUNIT_EXPECT_EQ(test, pmusim_core_wrmsr(test->priv, MSR_AMD64_LBR_SELECT,
							SELECT_CALL_STACK), -EIO);
		return;
	}

	start(test, SELECT_CALL_STACK, ARCH_LBR_CTL_STACK);
	branch(test, USER + 100, USER, PMUSIM_BR_CALL);
	branch(test, USER + 200, USER, PMUSIM_BR_CALL);
	branch(test, USER + 300, USER + 305, PMUSIM_BR_CALL);
	branch(test, USER, USER + 205, PMUSIM_BR_RETURN);

	KUNIT_EXPECT_EQ(test, from_of(test, 0), USER + 100);
	KUNIT_EXPECT_EQ(test, from_of(test, 1), 0);
	KUNIT_EXPECT_EQ(test, from_of(test, 31), 0);
}

static void freezes_until_acknowledged(struct kunit *test)
{
	struct pmusim_core *core = test->priv;
	bool amd = type(test) == PMUSIM_LBR_AMD;

	start(test, 0, 0);
	pmusim_core_raise(core);
	pmusim_core_release(core);
	branch(test, USER + 1, USER, PMUSIM_BR_JUMP);

	set(test, MSR_IA32_DEBUGCTLMSR,
	    get(test, MSR_IA32_DEBUGCTLMSR) | DEBUGCTLMSR_FREEZE_LBRS_ON_PMI);
	pmusim_core_raise(core);
	pmusim_core_release(core);
	branch(test, USER + 2, USER, PMUSIM_BR_JUMP);
	KUNIT_EXPECT_EQ(test, core->status, GLOBAL_STATUS_LBRS_FROZEN);

	set(test, amd ? MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR : MSR_CORE_PERF_GLOBAL_OVF_CTRL,
	    GLOBAL_STATUS_LBRS_FROZEN);
	branch(test, USER + 3, USER, PMUSIM_BR_JUMP);
	KUNIT_EXPECT_EQ(test, from_of(test, 0), USER + 3);
	KUNIT_EXPECT_EQ(test, from_of(test, 1), USER + 1);
}

static struct kunit_case lbr_cases[] = {
	KUNIT_CASE_PARAM(keeps_the_newest, lbr_gen_params),
	KUNIT_CASE_PARAM(describes_a_branch, lbr_gen_params),
	KUNIT_CASE_PARAM(filters_kinds, lbr_gen_params),
	KUNIT_CASE_PARAM(filters_rings, lbr_gen_params),
	KUNIT_CASE_PARAM(keeps_a_call_stack, lbr_gen_params),
	KUNIT_CASE_PARAM(freezes_until_acknowledged, lbr_gen_params),
	{ }
};

static struct kunit_suite lbr_suite = {
	.name		= "pmusim_model_lbr",
	.init		= bench_init,
	.test_cases	= lbr_cases,
};

kunit_test_suite(lbr_suite);

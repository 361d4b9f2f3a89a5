// SPDX-License-Identifier: GPL-2.0
/* A command may be typed loosely, but a bad one fails and changes nothing. */
#include <fcntl.h>

#include "kselftest_harness.h"

#include "lib/simctl.h"

#define MAX_LINE	127

/* Each loads 26. */
static const char * const good[] = {
	"load gp1 26",
	"load gp1 26\n",
	"load gp1 26\r\n",
	"LOAD GP1 0X1A",
	"Load gP1 0x1a",
	" \t load \t gp1   26 \t \r\n",
	"load gp1 026",
};

static const char * const bad[] = {
	"lode gp1 5",
	"load",
	"load gp1",
	"load gp1 5 6",
	"load gp10 5",
	"load fixed7 5",
	"load iio6.gp0 5",
	"load iio0.in0 5",
	"load gp1 -5",
	"load gp1 5x",
	"load gp1 0x",
	"load gp1 1.5",
	"load gp1 0x1000000000000",
	"load gp1 5\nload gp2 5",
	"zero gp1 5",
	"advance gp1 0x10000000000001",
	"rollback gp1 18446744073709551616",
	"reset gp1",
	"firmware fixed0",
	"firmware active",
	"skid",
	"skid 0x10000000000001",
	"late 5ms",
	"hold 1",
	"lose 1 1",
	"double -1",
	"pmi now",
	"nmi",
	"nmi watchdog",
	"nmi serr soon",
	"status all",
	"stuck 1 1",
	"topdown 25 25 25 26",
	"topdown 25 25 25 25 1",
	"topdown 25 25 25 25 26 1 1 1",
	"topdown 356 0 0 0",
	"topdown 25 25 25 25 1 1 1 1 1",
	"traffic gp1 5",
	"traffic iio0.in0 1000000000001",
	"thaw 1",
	"retire both 5",
	"retire user many",
	"heal all",
};

FIXTURE(syntax) {
	int inject;
};

FIXTURE_SETUP(syntax)
{
	REQUIRE_FROZEN_SIM();
	self->inject = open(SIM_DIR "/cpu0/inject", O_WRONLY);
	ASSERT_GE(self->inject, 0);
}

FIXTURE_TEARDOWN_PARENT(syntax)
{
	simctl_restore(0);
}

static int put(int fd, const char *text, size_t size)
{
	ssize_t written = write(fd, text, size);

	return written < 0 ? -errno : written != size;
}

TEST_F(syntax, accepted)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(good); i++) {
		sim_inject(0, "zero gp1");
		EXPECT_EQ(0, put(self->inject, good[i], strlen(good[i])));
		EXPECT_EQ(26, sim_register(0, "gp1"))
			TH_LOG("after \"%s\"", good[i]);
	}

	EXPECT_EQ(0, put(self->inject, "\r\n", 2));
	EXPECT_EQ(0, sim_try_inject(0, "%-*s", MAX_LINE, "load gp1 27"));
	EXPECT_EQ(27, sim_register(0, "gp1"));
	EXPECT_EQ(0, sim_try_inject(0, "advance gp2 %llu", 1ULL << 52));
}

/* The three reports, up to the uncore lines, which change with time. */
static char *snapshot(void)
{
	static const char * const files[] = { "registers", "stats", "truth" };
	static const char * const timed[] = {
		"iio0.", "rapl.", "cstate.", "energy-", "core-c6", "arb", "uclk", "cbox",
	};
	char *report[ARRAY_SIZE(files)], *end, *all;

	for (unsigned int i = 0; i < ARRAY_SIZE(files); i++) {
		report[i] = simctl_report(files[i]);
		for (unsigned int n = 0; n < ARRAY_SIZE(timed); n++) {
			end = strstr(report[i], timed[n]);
			if (end)
				*end = '\0';
		}
	}
	return asprintf(&all, "%s%s%s", report[0], report[1], report[2]) < 0 ? NULL : all;
}

TEST_F(syntax, refused)
{
	static char huge[3 * 4096] = "load gp1 5";
	__u64 retiring, slots, pmis;
	char *before, *after;

	sim_inject(0, "load gp1 26");
	before = snapshot();
	ASSERT_NE(NULL, before);

	for (unsigned int i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(-EINVAL, put(self->inject, bad[i], strlen(bad[i])))
			TH_LOG("\"%s\"", bad[i]);
	}
	EXPECT_EQ(-EINVAL, sim_try_inject(0, "%-*s", MAX_LINE + 1, "load gp1 5"));
	EXPECT_EQ(-EINVAL, put(self->inject, huge, strlen(huge) + 2));
	memset(huge + strlen(huge), ' ', sizeof(huge) - strlen(huge));
	EXPECT_EQ(-EINVAL, put(self->inject, huge, sizeof(huge)));

	after = snapshot();
	ASSERT_NE(NULL, after);
	EXPECT_STREQ(before, after);

	/* The settings that no report shows */
	retiring = sim_truth(0, "topdown-retiring", SIM_BOTH);
	slots = sim_truth(0, "slots", SIM_BOTH);
	pmis = sim_stat(0, "pmis");
	simctl_open_sampler(0);
	sim_inject(0, "retire user %llu", LONG_PERIOD);

	EXPECT_EQ(pmis + 1, sim_stat(0, "pmis"));
	EXPECT_EQ((sim_truth(0, "slots", SIM_BOTH) - slots) * 30 / 100,
		  sim_truth(0, "topdown-retiring", SIM_BOTH) - retiring);
}

TEST_HARNESS_MAIN

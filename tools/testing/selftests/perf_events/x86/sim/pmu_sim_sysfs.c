// SPDX-License-Identifier: GPL-2.0
/* The drivers' files in sysfs. */
#include <fcntl.h>
#include <glob.h>

#include "kselftest_harness.h"

#include "lib/simctl.h"
#include "lib/sysfs.h"

#define PMUS		"/sys/bus/event_source/devices/"
#define FREEZE_ON_SMI	core_pmu_path("freeze_on_smi")
#define RDPMC		core_pmu_path("rdpmc")

#define MSR_DEBUGCTL	0x1d9
#define FREEZE_IN_SMM	0x4000

TEST(every_file_has_a_value)
{
	char text[256];
	glob_t found;

	REQUIRE_SIM();

	/* On a hybrid, only the PMU of CPU 0 is checked. */
	ASSERT_EQ(0, glob(core_pmu_path("{events,format,caps}/*"), GLOB_BRACE, NULL, &found));
	glob(PMUS "{ibs_*,power,uncore_iio*_0}/{events,format,caps}/*", GLOB_BRACE | GLOB_APPEND,
	     NULL, &found);

	for (size_t i = 0; i < found.gl_pathc; i++) {
		int fd = open(found.gl_pathv[i], O_RDONLY);
		ssize_t len = read(fd, text, sizeof(text));

		EXPECT_TRUE(len > 0 && text[0] != '\n' && !memchr(text, 0, len))
			TH_LOG("%s", found.gl_pathv[i]);
		close(fd);
	}
}

TEST(settings)
{
	long rdpmc = read_long_or(RDPMC, -1);

	REQUIRE_SIM();
	EXPECT_EQ(-EINVAL, text_try_write(RDPMC, "3"));
	EXPECT_EQ(-EINVAL, text_try_write(RDPMC, "yes"));
	EXPECT_EQ(rdpmc, read_long_or(RDPMC, -2));

	if (!sim_is_intel()) {
		EXPECT_EQ(-ENOENT, text_try_write(FREEZE_ON_SMI, "1"));
		return;
	}

	EXPECT_EQ(-EINVAL, text_try_write(FREEZE_ON_SMI, "2"));
	EXPECT_EQ(-EINVAL, text_try_write(FREEZE_ON_SMI, "yes"));

	/* KVM has no such bit. */
	if (sim_is_kvm_guest())
		return;

	/* Only a change reaches the register, and the default is on. */
	for (int on = 0; on <= 1; on++) {
		EXPECT_EQ(0, text_try_write(FREEZE_ON_SMI, on ? "1" : "0"));
		EXPECT_EQ(on, read_long_or(FREEZE_ON_SMI, -1));
		EXPECT_EQ(on * FREEZE_IN_SMM, simctl_rdmsr(MSR_DEBUGCTL) & FREEZE_IN_SMM);
	}
}

TEST_HARNESS_MAIN

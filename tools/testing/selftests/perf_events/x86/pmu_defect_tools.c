// SPDX-License-Identifier: GPL-2.0
/*
 * The perf on $PATH counts valid TopDown groups, explains invalid ones, and can
 * read the files that it writes and find their symbols.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "lib/command.h"
#include "lib/compare.h"
#include "lib/event.h"

/* Long enough for two groups to take several turns each. */
#define WORKLOAD	"sh -c 'i=0; while [ $i -lt 3000 ]; do i=$((i + 1)); done'"
#define RECORD		"perf record --no-buildid --synth=no -c 1000000"

#define NO_METRICS	"there is no PERF_METRICS register"

static bool have_metrics(void)
{
	return core_pmu_has("events/slots");
}

/* How many lines of command_output[] start with a number above zero. */
static int positive_lines(void)
{
	int lines = 0;

	for (const char *line = command_output; line; line = strchr(line + 1, '\n'))
		lines += strtod(line, NULL) > 0;
	return lines;
}

FIXTURE(perf) {
	char dir[32];
};

FIXTURE_SETUP(perf)
{
	REQUIRE_CORE_PMU();
	REQUIRE_PERF_TOOL();

	strcpy(self->dir, "/tmp/pmu_tools.XXXXXX");
	ASSERT_NE(NULL, mkdtemp(self->dir));
	ASSERT_EQ(0, chdir(self->dir));
}

FIXTURE_TEARDOWN(perf)
{
	unlink("perf.data");
	unlink("perf.data.old");
	rmdir(self->dir);
}

static void expect_counted(struct __test_metadata *_metadata, const char *events, int nr)
{
	ASSERT_EQ(0, command_run("perf stat -x, -e '%s' -- %s", events, WORKLOAD));

	compare("tools | perf stat -e %s | %d events counted | %d", events, positive_lines(), nr);
	EXPECT_EQ(nr, positive_lines());
}

TEST_F_TIMEOUT(perf, topdown_groups, EXEC_TIMEOUT)
{
	if (!have_metrics())
		SKIP(return, NO_METRICS);

	expect_counted(_metadata, "{slots,topdown-retiring},{slots,topdown-be-bound}", 4);
	expect_counted(_metadata, "slots,slots", 2);
}

/* Record @events, of which one cannot be opened, and report on the others. */
static void expect_readable(struct __test_metadata *_metadata, const char *events)
{
	bool readable;

	ASSERT_EQ(0, command_run(RECORD " -o perf.data -e '%s' -- %s", events, WORKLOAD));
	ASSERT_NE(NULL, strstr(command_output, "will be removed"));

	readable = !command_run("perf report -i perf.data --stdio -q -s comm") &&
		   positive_lines();
	compare("tools | perf record -e %s | %s | readable",
		events, readable ? "readable" : "unreadable");
	EXPECT_TRUE(readable);
}

TEST_F_TIMEOUT(perf, dropped_member, EXEC_TIMEOUT)
{
	expect_readable(_metadata, "{cpu-clock,software/config=0xffff/}");
}

TEST_F_TIMEOUT(perf, script_reads_a_pipe, EXEC_TIMEOUT)
{
	bool readable = !command_run(RECORD " -q -e cpu-clock -o - -- %s | perf script -F period",
				     WORKLOAD) && positive_lines();

	compare("tools | perf script on a pipe | %s | readable",
		readable ? "readable" : "unreadable");
	EXPECT_TRUE(readable);
}

TEST_F_TIMEOUT(perf, topdown_dropped, EXEC_TIMEOUT)
{
	if (!have_metrics())
		SKIP(return, NO_METRICS);

	expect_readable(_metadata, "{slots,topdown-retiring}");
}

TEST_F_TIMEOUT(perf, topdown_sampled, EXEC_TIMEOUT)
{
	char *advice = NULL, *start;
	bool rule, works;

	if (!have_metrics())
		SKIP(return, NO_METRICS);

	command_run(RECORD " -o perf.data -e topdown-retiring -- true");

	rule = strstr(command_output, "cannot be sampled");
	start = strstr(command_output, "perf record -e");
	if (start)
		advice = strndup(start, strcspn(start, "\n"));

	/* Into a pipe, perf record would write its data. */
	works = advice && !command_run("%s >/dev/null", advice) &&
		!strstr(command_output, "Failure") && !command_run("perf script -F event") &&
		strstr(command_output, "topdown-retiring");
	free(advice);

	compare("tools | perf record -e topdown-retiring | %s, %s | rule, working command",
		rule ? "rule" : "no rule", works ? "working command" : "no working command");
	EXPECT_TRUE(rule);
	EXPECT_TRUE(works);
}

TEST_F_TIMEOUT(perf, stat_report_reads_a_file, EXEC_TIMEOUT)
{
	ASSERT_EQ(0, command_run("perf stat record -o perf.data -e instructions:u -- true"));
	EXPECT_EQ(NULL, strstr(command_output, "ERROR"));

	EXPECT_EQ(0, command_run("perf stat report -i perf.data"));
	EXPECT_NE(NULL, strstr(command_output, " instructions:u"));
	EXPECT_GT(positive_lines(), 0);
}

/* The kernel gives duration_time no ID. */
TEST_F_TIMEOUT(perf, stat_report_has_tool_events, EXEC_TIMEOUT)
{
	command_run("perf stat record -o - -e instructions:u,duration_time true 2>/dev/null | %s",
		    "perf stat report -i - 2>&1 | grep -e instructions -e duration_time");
	EXPECT_EQ(2, positive_lines());
}

/* Older versions of perf stat record wrote this feature, with every field 0. */
TEST_F_TIMEOUT(perf, header_says_not_compressed, EXEC_TIMEOUT)
{
	/* The 16 bytes that start a pipe, and PERF_RECORD_HEADER_FEATURE for HEADER_COMPRESSED */
	const __u64 stream[] = { 0x32454c4946524550, 16, 80 | 40ULL << 48, 27, 0, 0, 0 };
	FILE *file = fopen("perf.data", "w");

	ASSERT_NE(NULL, file);
	ASSERT_EQ(1, fwrite(stream, sizeof(stream), 1, file));
	ASSERT_EQ(0, fclose(file));

	command_run("cat perf.data | perf report --header-only -i -");
	EXPECT_EQ(NULL, strstr(command_output, "Invalid"));
	EXPECT_NE(NULL, strstr(command_output, "compressed"));
}

#define SHARES	"2>&1 | grep -o '[0-9.]* *%% *tma_[a-z_]*' | sort"

TEST_F_TIMEOUT(perf, stat_report_has_the_shares, EXEC_TIMEOUT)
{
	char *live;

	if (!have_metrics())
		SKIP(return, NO_METRICS);

	command_run("perf stat record -o perf.data -M TopdownL1 -- true " SHARES);
	ASSERT_LE(4, positive_lines());
	live = strdupa(command_output);

	command_run("perf stat report -i perf.data " SHARES);
	EXPECT_STREQ(live, command_output);

	command_run("perf stat record -o - -M TopdownL1 -- true 2>/dev/null | %s " SHARES,
		    "perf stat report -i -");
	EXPECT_LE(4, positive_lines());
}

/* This program is position-independent, and has debug information. */
TEST_F_TIMEOUT(perf, symbols_have_source_lines, EXEC_TIMEOUT)
{
	ASSERT_EQ(0, command_run("%s -o perf.data -e instructions:u /proc/%d/exe work",
				 RECORD, getpid()));
	command_run("perf report --stdio --sort srcfile");
	EXPECT_NE(NULL, strstr(command_output, " event.h"));
}

#define RECORD_KERNEL	"perf record -o perf.data -N -c 100000 -e instructions:k " \
			"dd if=/dev/zero of=/dev/null bs=1 count=5000"

TEST_F_TIMEOUT(perf, symbols_can_be_annotated, EXEC_TIMEOUT)
{
	if (access("/proc/kcore", R_OK))
		SKIP(return, "/proc/kcore cannot be read");

	ASSERT_EQ(0, command_run(RECORD_KERNEL));
	EXPECT_EQ(0, command_run("perf annotate --stdio -s do_syscall_64 | grep -m1 call"));
}

/* Change each copy of the build ID that command_output[] starts with. Return how many. */
static int change_build_id(void)
{
	int fd = open("perf.data", O_RDWR), found = 0;
	size_t size = lseek(fd, 0, SEEK_END);
	char *file = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), *at;
	unsigned char id[20];

	for (int i = 0; i < sizeof(id); i++) {
		if (sscanf(command_output + 2 * i, "%2hhx", &id[i]) != 1)
			return 0;
	}

	for (; file != MAP_FAILED && (at = memmem(file, size, id, sizeof(id))); found++)
		*at ^= 1;
	return found;
}

TEST_F_TIMEOUT(perf, symbols_of_another_kernel, EXEC_TIMEOUT)
{
	if (geteuid())
		SKIP(return, "only root sees the kernel's symbols");

	ASSERT_EQ(0, command_run(RECORD_KERNEL));
	ASSERT_EQ(0, command_run("perf buildid-list -k"));
	ASSERT_LT(0, change_build_id());

	command_run("perf report --stdio --sort symbol");
	EXPECT_NE(NULL, strstr(command_output, "No kallsyms or vmlinux with build-id"));
	EXPECT_EQ(NULL, strstr(command_output, "do_syscall_64"));
}

TEST_F_TIMEOUT(perf, file_of_the_sudo_user, EXEC_TIMEOUT)
{
	if (geteuid())
		SKIP(return, "only root can give a file away");

	ASSERT_EQ(0, command_run("%s -o perf.data -e instructions:u true", RECORD));
	ASSERT_EQ(0, chown("perf.data", 1234, -1));
	EXPECT_NE(0, command_run("SUDO_UID=1235 perf evlist"));
	EXPECT_EQ(0, command_run("SUDO_UID=1234 perf evlist"));
}

int main(int argc, char **argv)
{
	if (argc != 2 || strcmp(argv[1], "work"))
		return test_harness_run(argc, argv);

	spin(20000000);
	return 0;
}

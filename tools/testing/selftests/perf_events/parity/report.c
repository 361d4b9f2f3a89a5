// SPDX-License-Identifier: GPL-2.0
/*
 * The output. After the line that starts a trial, each is "with | TEXT" or
 * "RULE | WHAT | SEEN | TRUTH", where RULE says how to compare two kernels:
 *
 * required	Both see the truth, or the trial is not what it was meant to be.
 * exact	If the reference sees the truth, so does the other.
 * delivered	The other lies between the reference and the truth.
 * cost		The other is within a constant factor. There is no truth.
 */
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "parity.h"

static int log_fd;

void describe(const char *fmt, ...)
{
	va_list args;

	printf("with | ");
	va_start(args, fmt);
	vprintf(fmt, args);
	va_end(args);
	printf("\n");
}

void report_required(const char *what, __s64 seen, __s64 truth)
{
	printf("required | %s | %lld | %lld\n", what, seen, truth);
}

void report_exact(const char *what, __s64 seen, __s64 truth)
{
	printf("exact | %s | %lld | %lld\n", what, seen, truth);
}

void report_delivered(const char *what, __s64 seen, __s64 truth)
{
	printf("delivered | %s | %lld | %lld\n", what, seen, truth);
}

struct cost cost_begin(void)
{
	struct cost start = { .accesses = accesses() };

	start.time = now();
	return start;
}

void cost_end(const char *what, struct cost start)
{
	__u64 time = now() - start.time;

	printf("cost | accesses of %s | %llu | 0\n", what, accesses() - start.accesses);
	printf("cost | thousands of instructions of %s | %llu | 0\n", what, time / 1000);
}

static __u64 errors_logged(void)
{
	static __u64 errors;
	char record[2048];
	ssize_t len;

	while ((len = read(log_fd, record, sizeof(record) - 1)) > 0) {
		record[len] = '\0';
		if (strstr(record, "NMI: PCI system error") || strstr(record, "NMI: IOCK error"))
			errors++;
	}
	return errors;
}

static __u64 unknown_nmis(void)
{
	return statistic("unknown-nmis");
}

static __u64 broken_rules(void)
{
	return statistic("broken-rules");
}

static __u64 faults_absorbed(void)
{
	return read_long_or(core_pmu_path("accounting/rollbacks"), 0) +
	       read_long_or(core_pmu_path("accounting/resets"), 0);
}

static struct complaint {
	const char	*what;
	__u64		(*total)(void);
	__u64		reported;
} complaints[] = {
	{ "unknown NMIs",		unknown_nmis },
	{ "false SERRs and IOCHKs",	errors_logged },
	{ "broken hardware rules",	broken_rules },
	{ "false rollbacks and resets",	faults_absorbed },
};

void complaints_init(void)
{
	/* These count only where the reference kernel is quiet. */
	sim_expect_report("NMI received for unknown reason");
	sim_expect_report("PCI system error");

	log_fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	if (log_fd < 0 || lseek(log_fd, 0, SEEK_END) < 0)
		ksft_exit_fail_perror("/dev/kmsg");

	for (int i = 0; i < ARRAY_SIZE(complaints); i++)
		complaints[i].reported = complaints[i].total();
}

void complaints_report(void)
{
	for (int i = 0; i < ARRAY_SIZE(complaints); i++) {
		__u64 total = complaints[i].total();

		report_exact(complaints[i].what, total - complaints[i].reported, 0);
		complaints[i].reported = total;
	}
}

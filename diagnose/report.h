/* SPDX-License-Identifier: GPL-2.0 */
/* The report goes to standard output as it grows, and to a file. */
#ifndef DIAGNOSE_REPORT_H
#define DIAGNOSE_REPORT_H

#include "probes.h"
#include "trial.h"

/* Starts with the CPU and the kernel. */
void report_open(const char *path);
void report_measurement(const struct measurement *measurement, const struct result *result);
void report_probe(const struct probe *probe, const struct result *result);

/* Ends the program if the file could not be written. */
void report_close(bool restored);

#endif /* DIAGNOSE_REPORT_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* What the selftests' ring.c and sysfs.c need of kselftest.h, which is in the kernel tree */
#ifndef DIAGNOSE_KSELFTEST_H
#define DIAGNOSE_KSELFTEST_H

#include "trial.h"

#define ksft_exit_fail_perror(what)	give_up("%s failed: %m", what)

#endif /* DIAGNOSE_KSELFTEST_H */

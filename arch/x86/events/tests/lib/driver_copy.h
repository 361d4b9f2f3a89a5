/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A private copy of a driver whose hardware is not simulated.
 *
 * A test includes this and then the driver's source. That copy never registers,
 * and its hardware is one scripted counter.
 */
#ifndef _X86_PMU_TESTS_DRIVER_COPY_H
#define _X86_PMU_TESTS_DRIVER_COPY_H

#include <linux/module.h>
#include <linux/perf_event.h>

#include <asm/cpu_device_id.h>
#include <asm/msr.h>

/* Every register */
static u64 scripted_value __maybe_unused;

#undef rdmsrq
#undef rdmsrq_safe
#undef wrmsrq
#define rdmsrq(msr, result)		((void)(msr), (result) = scripted_value)
#define rdmsrq_safe(msr, result)	((void)(msr), *(result) = scripted_value, 0)
#define wrmsrq(msr, value)		((void)(msr), scripted_value = (value))

#undef device_initcall
#undef module_init
#undef module_exit
#undef module_param
#undef MODULE_DEVICE_TABLE
#define device_initcall(fn)	static void *const unused_##fn __maybe_unused = fn
#define module_init(fn)		device_initcall(fn)
#define module_exit(fn)		device_initcall(fn)
#define module_param(...)
#define MODULE_DEVICE_TABLE(...)

#endif /* _X86_PMU_TESTS_DRIVER_COPY_H */

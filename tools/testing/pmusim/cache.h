/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUSIM_CACHE_H
#define PMUSIM_CACHE_H

#include <linux/types.h>

#define LINE_SIZE	64
#define WAYS		8
#define L1_SETS		(32 * 1024 / LINE_SIZE / WAYS)
#define LLC_SETS	(1024 * 1024 / LINE_SIZE / WAYS)

enum source { FROM_L1, FROM_LLC, FROM_DRAM };

/**
 * struct cache - The data caches of one CPU. A set has its latest line first.
 * @l1:		The first level
 * @llc:	The last
 */
struct cache {
	__u64	l1[L1_SETS][WAYS];
	__u64	llc[LLC_SETS][WAYS];
};

enum source cache_access(struct cache *cache, __u64 address);

#endif /* PMUSIM_CACHE_H */

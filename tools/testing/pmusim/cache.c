// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two levels of cache that evict the least recently used line. They are not
 * those of any real processor. They go by virtual address, because asking QEMU
 * for the physical one would double the time that a guest takes.
 */
#include <stdbool.h>

#include "cache.h"

static bool hits(__u64 *set, __u64 line)
{
	__u64 moving = line;

	for (unsigned int way = 0; way < WAYS; way++) {
		__u64 was = set[way];

		set[way] = moving;
		if (was == line)
			return true;
		moving = was;
	}
	return false;
}

/**
 * cache_access - Load from or store to an address
 * @cache:	The caches
 * @address:	The address
 *
 * Return: Where its line was.
 */
enum source cache_access(struct cache *cache, __u64 address)
{
	__u64 line = address / LINE_SIZE;

	if (cache->l1[line % L1_SETS][0] == line || hits(cache->l1[line % L1_SETS], line))
		return FROM_L1;
	return hits(cache->llc[line % LLC_SETS], line) ? FROM_LLC : FROM_DRAM;
}

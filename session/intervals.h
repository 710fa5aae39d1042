/* A set of numbers, written as a list of ranges: CPUs, threads, addresses or times. */
#ifndef SESSION_INTERVALS_H
#define SESSION_INTERVALS_H

#include "base/vec.h"
#include "perfio/recording.h"

struct interval {
	uint64_t first, last;
};

/* Zeroed is empty. Release with vec_free. */
typedef VEC(struct interval) interval_list;

static inline bool intervals_hold(const interval_list *intervals, uint64_t value)
{
	vec_each (interval, intervals)
		if (interval->first <= value && value <= interval->last)
			return true;
	return false;
}

/* "0,2-3". */
bool intervals_parse_numbers(interval_list *, const char *);

/* perf's --time, in nanoseconds. Percentages are of the recording's first to last record. */
bool intervals_parse_times(interval_list *, const char *, const struct recording *, struct error *);

#endif

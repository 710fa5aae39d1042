/* A set of numbers, written as a list of ranges: CPUs, threads, addresses or times. */
#ifndef REPORT_SPANS_H
#define REPORT_SPANS_H

#include "base/vec.h"
#include "perfio/recording.h"

struct span {
	uint64_t first, last;
};

/* Zeroed is empty. Release with vec_free. */
typedef VEC(struct span) span_list;

static inline bool spans_hold(const span_list *spans, uint64_t value)
{
	vec_each (span, spans)
		if (span->first <= value && value <= span->last)
			return true;
	return false;
}

/* "0,2-3". */
bool spans_parse_numbers(span_list *, const char *);

/* perf's --time, in nanoseconds. Percentages are of the recording's first to last record. */
bool spans_parse_times(span_list *, const char *, const struct recording *, struct error *);

#endif

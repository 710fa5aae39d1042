/* Estimates the moment of a timestamp from another clock, which is taken to run steadily. */
#ifndef ANALYSIS_SAMPLES_CLOCK_FIT_H
#define ANALYSIS_SAMPLES_CLOCK_FIT_H

#include <stddef.h>
#include <stdint.h>

/* Trace with these first and last timestamps ran between these moments. */
struct clock_span {
	uint64_t first, last;
	uint64_t since, until;
};

struct clock_fit {
	uint64_t stamp, moment; /* a point of the line */
	double slope;           /* moments for each tick */
};

/* The steepest line that keeps each span within its moments. Needs at least one. */
struct clock_fit clock_fit_find(const struct clock_span *, size_t count);

/* How long after the moment the timestamp came; negative if before. */
double clock_fit_lead(const struct clock_fit *, uint64_t stamp, uint64_t moment);

#endif

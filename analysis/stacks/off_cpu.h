/* When each thread was switched out, by the recording's switch records. Zeroed is empty. */
#ifndef ANALYSIS_STACKS_OFF_CPU_H
#define ANALYSIS_STACKS_OFF_CPU_H

#include "base/table.h"
#include "base/vec.h"
#include "perfio/recording.h"

struct off_cpu_period {
	uint64_t until, since; /* nanoseconds; the end comes first, as the key of a search */
};

struct off_cpu_periods {
	const struct off_cpu_period *items; /* oldest first */
	size_t count;
};

struct off_cpu {
	struct table by_tid;
};

void off_cpu_load(struct off_cpu *, const struct recording *);
void off_cpu_free(struct off_cpu *);

/* The thread's periods that overlap that time. False if no switch record is about the thread. */
bool off_cpu_between(const struct off_cpu *, int tid, uint64_t since, uint64_t until,
		     struct off_cpu_periods *);

#endif

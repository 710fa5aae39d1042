/* A function's slowest call beside a median one, as one tree in which a path of calls is a row. */
#ifndef ANALYSIS_LATENCY_EXPLANATION_H
#define ANALYSIS_LATENCY_EXPLANATION_H

#include "analysis/latency/latency.h"

enum explanation_side {
	SIDE_SLOWEST,
	SIDE_MEDIAN,
	SIDE_COUNT,
};

/* The rows beneath a call add up to it. */
enum explanation_part {
	PART_CALL,
	PART_SELF, /* these three are what is left of a call without its callees */
	PART_OFF_CPU,
	PART_UNTRACED,
};

struct explanation_row {
	const struct function *function;
	enum explanation_part part;
	uint32_t depth;
	uint64_t calls[SIDE_COUNT], cost[SIDE_COUNT]; /* in the latency's unit */
};

static inline int64_t explanation_difference(const struct explanation_row *row)
{
	return (int64_t)(row->cost[SIDE_SLOWEST] - row->cost[SIDE_MEDIAN]);
}

/* Zeroed is empty. */
struct explanation {
	VEC(struct explanation_row)
	rows;                      /* each before those beneath it, greatest difference first */
	struct callstacks *stacks; /* owns the functions */
};

/* Decodes the trace twice more, as far as the two calls. The function has kept its slowest. */
bool explanation_find(struct explanation *, const struct latency *, const struct function_latency *,
		      const struct session *, struct error *);
void explanation_free(struct explanation *);

#endif

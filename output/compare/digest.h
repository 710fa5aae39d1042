/*
 * A hash of what a thread ran, which stands in for a list that is too long to keep. Threads with
 * one digest match. Threads that match may have different ones, where an input says less of a step.
 */
#ifndef OUTPUT_COMPARE_DIGEST_H
#define OUTPUT_COMPARE_DIGEST_H

#include "base/table.h"

struct execution;
struct step;

/* Zeroed is that of nothing. */
struct digest {
	uint64_t low, high;
};

/* A Feistel step, which can be undone: lists that differ in one item never come to one digest. */
static inline struct digest digest_join(struct digest before, struct digest more)
{
	uint64_t low = before.low ^ table_mix(before.high, more.low);
	return (struct digest){low, before.high ^ table_mix(low + 1, more.high)};
}

static inline struct digest digest_add(struct digest before, uint64_t number)
{
	return digest_join(before, (struct digest){number, number});
}

/* Zeroed for a start, which threads that match need not share. */
struct digest digest_of_step(const struct execution *, const struct step *);

#endif

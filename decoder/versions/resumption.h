/*
 * A thread resumes where it stopped. Where each one stopped depends on the whole path so far, which
 * the trellis of the version search cannot hold. So this follows each path among those that tie,
 * with the stops of its threads, and rules out the paths on which a thread resumes elsewhere.
 */
#ifndef DECODER_VERSIONS_RESUMPTION_H
#define DECODER_VERSIONS_RESUMPTION_H

#include "base/vec.h"
#include "decoder/versions/transitions.h"

/* A step that lies on a cheapest path at some segment. */
struct candidate {
	uint32_t step;
	uint64_t *misfit; /* raised if the step is ruled out; must not move until the next settle */
};

struct resumption;

struct resumption *resumption_new(void);
void resumption_free(struct resumption *);

/* Adds the next segment in user space. Its candidates are in order. */
void resumption_add(struct resumption *, const struct step *steps, const struct candidate *,
		    size_t count, uint64_t resume, uint64_t stop);

/* Makes the misfits of the segments so far final. */
void resumption_settle(struct resumption *);

#endif

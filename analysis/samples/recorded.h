/* The recording's own samples and side-band records, as samples in time order. */
#ifndef ANALYSIS_SAMPLES_RECORDED_H
#define ANALYSIS_SAMPLES_RECORDED_H

#include "analysis/samples/branch.h"
#include "analysis/samples/sample_places.h"
#include "analysis/samples/sampling.h"
#include "analysis/stacks/callstack.h"
#include "base/table.h"
#include "base/vec.h"
#include "perfio/deferred_callchains.h"

struct recorded {
	const struct sampling *sampling;
	struct sample_sink *sink;
	struct callstacks *callstacks; /* for --itrace=G, else unused */
	size_t next;                   /* the next event to pass on */
	uint64_t next_moment;          /* MOMENT_LAST at the end */
	struct table branch_stacks;    /* for --itrace=L, by thread */
	VEC(struct branch) branches;
	VEC(struct location) callchain;
	struct deferred_callchains deferred;

	/* Only where stacks are to be added, and the trace is not in kernel time. */
	bool by_place;
	struct sample_places places;
	size_t places_met;
	uint64_t step;
	struct table held; /* by event: the stacks at its place, until it is passed on */
};

void recorded_open(struct recorded *, const struct sampling *, struct sample_sink *,
		   struct callstacks *);
void recorded_close(struct recorded *);

/*
 * Passes on the events up to and at that moment, but stops at a sample whose place in the trace is
 * still to come. MOMENT_LAST passes all. False if the sink stopped it.
 */
bool recorded_pass(struct recorded *, uint64_t moment);

/* With by_place: call after the stacks have taken each range of the run, and its exception. */
void recorded_step(struct recorded *, const struct run *);

/* The stack that --itrace=L adds to that thread's samples. */
struct branch_stack *recorded_branch_stack(struct recorded *, const struct thread_state *);

#endif

/* The recording's own samples and side-band records, as samples in time order. */
#ifndef REPORT_RECORDED_H
#define REPORT_RECORDED_H

#include "base/table.h"
#include "base/vec.h"
#include "report/branch.h"
#include "report/callstack.h"
#include "report/sampler.h"

struct recorded {
	const struct sampling *sampling;
	struct sample_sink *sink;
	struct callstacks *callstacks; /* for --itrace=G, else unused */
	bool by_interrupt; /* stacks are to be added, and the trace is not in kernel time */
	size_t passing, interrupted; /* from 1: the event at hand, and the one to add them to */
	size_t next;                 /* the next event to pass on */
	uint64_t next_moment;        /* MOMENT_LAST at the end */
	struct table branch_stacks;  /* for --itrace=L, by thread */
	VEC(struct branch) branches;
	VEC(struct location) callchain;
};

void recorded_open(struct recorded *, const struct sampling *, struct sample_sink *,
		   struct callstacks *);
void recorded_close(struct recorded *);

/* Passes on the events up to and at that moment. False if the sink stopped it. */
bool recorded_pass(struct recorded *, uint64_t moment);

/*
 * Where no clock places a sample in the trace, its interrupt does. If the exception that ends the
 * run is a sample's, passes on the events up to that one, which alone gets stacks from the trace.
 */
bool recorded_pass_interrupt(struct recorded *, const struct run *);

/* The stack that --itrace=L adds to that thread's samples. */
struct branch_stack *recorded_branch_stack(struct recorded *, const struct phase *);

#endif

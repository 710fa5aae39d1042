/* One line of a script: made from the trace, or recorded beside it. */
#ifndef ANALYSIS_SAMPLES_SAMPLE_H
#define ANALYSIS_SAMPLES_SAMPLE_H

#include "decoder/run.h"
#include "session/filter.h"

enum sample_kind {
	SAMPLE_BRANCH,
	SAMPLE_INSTRUCTION,
	SAMPLE_ERROR,    /* --itrace=e: trace was lost, at ip if that is known */
	SAMPLE_RECORDED, /* a sample of another event */
	SAMPLE_SIDEBAND, /* any other record, for --show-mmap-events and its kin */
};

/* With the values that perf gives them in files and to filters. */
enum sample_flag {
	FLAG_BRANCH = 1 << 0,
	FLAG_CALL = 1 << 1,
	FLAG_RETURN = 1 << 2,
	FLAG_CONDITIONAL = 1 << 3,
	FLAG_SYSCALL = 1 << 4,
	FLAG_ASYNC = 1 << 5,
	FLAG_INTERRUPT = 1 << 6,
	FLAG_TRACE_BEGIN = 1 << 8,
	FLAG_TRACE_END = 1 << 9,
};

/* Why the trace gives an address and no instructions there. */
enum address_kind {
	ADDRESS_NONE,
	ADDRESS_EXCEPTION_TARGET,
	ADDRESS_NO_CODE,
};

struct branch {
	struct location from, to;
	uint64_t flags; /* the third word of a perf_branch_entry */
};

struct sample {
	enum sample_kind kind;
	const struct thread_state *thread_state; /* never NULL */
	int cpu;                                 /* -1 if unknown */
	uint64_t time;                           /* nanoseconds */
	uint64_t period;

	struct location ip;
	struct location target;   /* of a branch; a recorded sample's data address */
	uint32_t flags;           /* enum sample_flag */
	struct bytes instruction; /* at ip; empty if unknown */
	enum isa isa;

	const struct branch *branches; /* newest first */
	uint32_t branch_count;
	const struct location *callchain; /* innermost first, starting with ip */
	uint32_t callchain_depth;
	uint32_t call_depth; /* if asked for: of the function that a branch enters or leaves */

	uint64_t ipc_instructions, ipc_cycles; /* since the last sample that had them; or 0 */

	enum address_kind address_kind; /* SAMPLE_ERROR: if set, it is that of ip, and no loss */
	enum loss_cause loss;           /* SAMPLE_ERROR */
	const struct event *event;      /* SAMPLE_RECORDED and SAMPLE_SIDEBAND, else NULL */
};

/* A branch goes by its source. Errors and side-band records pass. */
static inline bool sample_passes_code_filter(const struct sample *sample,
					     const struct filter *filter)
{
	return sample->kind == SAMPLE_ERROR || sample->kind == SAMPLE_SIDEBAND ||
	       filter_keeps_code(filter, &sample->ip);
}

static inline bool sample_passes_filter(const struct sample *sample, const struct filter *filter)
{
	return filter_keeps_context(filter, sample->thread_state, sample->cpu, sample->time) &&
	       sample_passes_code_filter(sample, filter);
}

#endif

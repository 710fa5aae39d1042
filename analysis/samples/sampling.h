/* Which samples to make, and who takes them. */
#ifndef ANALYSIS_SAMPLES_SAMPLING_H
#define ANALYSIS_SAMPLES_SAMPLING_H

#include "analysis/samples/sample.h"
#include "analysis/stop_at.h"
#include "session/session.h"

struct sampling {
	const struct session *session;
	struct itrace itrace;       /* the options', with the caller's defaults */
	uint32_t event_kinds;       /* the recording's events to pass on: 1 << enum event_kind */
	bool ipc;                   /* fill in ipc_instructions and ipc_cycles */
	bool call_depths;           /* fill in call_depth */
	struct stop_at *stop_at;    /* where to stop; may be NULL */
	struct fault_watch *faults; /* is shown every run; may be NULL */
	bool ends_streams; /* make a `tr end` at the end of each stream too, which perf does not */
	bool shows_faulting_targets; /* likewise a branch whose target faulted at once */
};

/* Returning false stops the sampler. Nothing passed outlives the call, but see decoder_hold. */
struct sample_sink {
	bool (*sample)(struct sample_sink *, const struct sample *);

	/*
	 * Optional, and used only where a sample depends on nothing but its ranges. Stands for the
	 * branches between the run's ranges, or for all its instructions: see branch.h.
	 */
	bool (*whole_run)(struct sample_sink *, const struct run *, enum sample_kind);
	bool fills_ranges; /* whole_run needs no ranges filled in: see decoder_fill_lazily */
};

#endif

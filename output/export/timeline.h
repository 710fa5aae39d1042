/* What Perfetto's two formats share: one recording's calls, written as they come. */
#ifndef OUTPUT_EXPORT_TIMELINE_H
#define OUTPUT_EXPORT_TIMELINE_H

#include "output/calls/function_labels.h"
#include "output/export/export.h"

/* A format's state starts with this. It sets the job, the labels' escape and the callbacks. */
struct timeline {
	struct call_events events;
	struct export_job *job;
	struct function_labels labels;
	enum call_unit clock; /* time or, without that, instructions */
	bool has_cycles, started;
	VEC(const struct thread_state *) named; /* by thread: whose name was written last */
};

/* The ids of a thread's track. */
struct timeline_ids {
	uint32_t pid, tid;
};

struct timeline_ids timeline_ids(const struct thread_state *, uint32_t thread);

/* Whether the thread is new or has a new name. Gives true once for each. */
bool timeline_is_renamed(struct timeline *, const struct thread_state *, uint32_t thread);

/* What an event's callback returns. It writes the job's text if there is enough. */
bool timeline_goes_on(struct timeline *);

/* For struct export_format. */
bool timeline_add_trace(void *, const struct session *, struct error *);
bool timeline_finish(void *, struct error *);
void timeline_free(void *);

#endif

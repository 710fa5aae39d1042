#include "output/export/timeline.h"

/* Each CPU's idle or unknown thread needs a track of its own, past the highest tid. */
struct timeline_ids timeline_ids(const struct thread_state *thread_state, uint32_t thread)
{
	enum {
		PID_MAX_LIMIT = 1 << 22
	};
	int tid = thread_state->tid;
	return (struct timeline_ids){(uint32_t)MAX(thread_state->pid, 0),
				     tid > 0 ? (uint32_t)tid : PID_MAX_LIMIT + thread};
}

bool timeline_is_renamed(struct timeline *timeline, const struct thread_state *thread_state,
			 uint32_t thread)
{
	vec_extend(&timeline->named, (size_t)thread + 1);
	bool renamed = timeline->named.items[thread] != thread_state;
	timeline->named.items[thread] = thread_state;
	return renamed;
}

bool timeline_goes_on(struct timeline *timeline)
{
	enum {
		BUFFER_SIZE = 1 << 16
	};
	struct error kept_by_output;
	return timeline->job->out.size < BUFFER_SIZE ||
	       export_flush(timeline->job, &kept_by_output);
}

bool timeline_add_trace(void *profile, const struct session *session, struct error *err)
{
	struct timeline *timeline = profile;
	if (timeline->job->input_count > 1)
		return fail(err, "a timeline is of one recording: export each on its own");
	timeline->events.session = session;
	timeline->events.choice = timeline->job->calls;
	timeline->clock = decoder_has_trace_time(session->decoder) ? COST_TIME : COST_INSTRUCTIONS;
	timeline->has_cycles = decoder_has_cycles(session->decoder);
	return call_events_run(&timeline->events, err) && export_flush(timeline->job, err);
}

bool timeline_finish(void *profile, struct error *err)
{
	return ((struct timeline *)profile)->started ||
	       fail(err, "no timeline was written: no call was decoded that the filters keep");
}

void timeline_free(void *profile)
{
	struct timeline *timeline = profile;
	vec_free(&timeline->named);
	function_labels_free(&timeline->labels);
	free(timeline);
}

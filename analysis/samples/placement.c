#include "analysis/samples/placement.h"

#include <math.h>

#include "base/search.h"

static int by_thread_and_event(const void *left, const void *right)
{
	const struct placement *a = left, *b = right;
	return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->event, b->event);
}

static void gather_samples(struct placer *placer, const struct recording *recording)
{
	for (size_t i = 0; i < recording->event_count; i++) {
		if (recording_event_kind(recording, i) != EVENT_SAMPLE)
			continue;
		struct event event;
		recording_event(recording, i, &event);
		int cpu = recording->per_thread ? -1 : event.cpu;
		vec_push(&placer->samples,
			 (struct placement){event.moment, event.sample.ip, i, event.tid, cpu,
					    .distance = INFINITY});
	}
	vec_sort(&placer->samples, by_thread_and_event);
}

/* No run shows what a ring overwrote. After a truncation, tracing stays off for a while. */
static void gather_losses(struct placer *placer, const struct recording *recording)
{
	for (size_t i = 0; i < recording->aux_span_count; i++) {
		const struct aux_span *aux_span = &recording->aux_spans[i];
		if (aux_span->missing || aux_span->truncated)
			vec_push(&placer->losses, aux_span->until);
		if (aux_span->truncated)
			vec_push(&placer->losses, aux_span->until + 1);
	}
	vec_sort(&placer->losses, vec_compare_u64);
}

void placer_open(struct placer *placer, const struct recording *recording,
		 const struct decoder *model, struct notes *notes)
{
	*placer = (struct placer){.model = model, .notes = notes};
	gather_samples(placer, recording);
	gather_losses(placer, recording);
}

void placer_close(struct placer *placer)
{
	vec_free(&placer->samples);
	vec_free(&placer->spans);
	table_free(&placer->span_numbers);
	vec_free(&placer->losses);
}

/* Any ring's loss counts, since rings can share a sink. */
static struct stream_span span_between(const struct placer *placer, uint64_t since, uint64_t until)
{
	const uint64_t *losses = placer->losses.items;
	size_t count = placer->losses.count;
	return (struct stream_span){.clock = {.since = since, .until = until},
				    .has_loss = search_up_to(losses, count, since) <
						search_up_to(losses, count, until)};
}

/* Brings the stream's position to the start of the run. */
static struct stream_span *advance(struct placer *placer, struct decoder *decoder,
				   const struct run *run)
{
	uint64_t since, until, stamp = decoder_stamp(decoder);
	decoder_bounds(decoder, &since, &until);
	struct stream_position *at = &placer->positions[run->stream];
	if (!at->span || placer->spans.items[at->span - 1].clock.until != until) {
		struct table_entry *entry = table_insert(&placer->span_numbers, run->stream, until);
		if (!entry->number) {
			vec_push(&placer->spans, span_between(placer, since, until));
			entry->number = placer->spans.count;
		}
		*at = (struct stream_position){.span = entry->number, .stamp = stamp};
	}
	if (stamp != at->stamp)
		*at = (struct stream_position){.span = at->span, .stamp = stamp};
	return &placer->spans.items[at->span - 1];
}

void placer_pass(struct placer *placer,
		 void (*take)(void *context, const struct run *, struct stream_span *),
		 void *context)
{
	struct error repeated; /* the model meets it too, and reports it */
	struct decoder *decoder = decoder_twin(placer->model, placer->notes, &repeated);
	placer->positions =
	    memory_zeroed(decoder_stream_count(placer->model), sizeof *placer->positions);
	placer->steps = 0;
	if (decoder)
		decoder_split_runs(decoder, SPLIT_AT_STAMPS);
	for (const struct run *run; decoder && (run = decoder_next(decoder));) {
		take(context, run, advance(placer, decoder, run));
		placer->positions[run->stream].instructions += run->instructions;
		placer->steps += run->count + (run->end == RUN_EXCEPTION);
	}
	free(placer->positions);
	decoder_free(decoder);
}

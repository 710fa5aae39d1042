#include "report/sample_places.h"

#include <math.h>

#include "base/search.h"
#include "base/table.h"
#include "report/clock_fit.h"

enum {
	INTERRUPT_TRIES = 3, /* another interrupt may hit a later sample's address */
	MOST_PASSED = 1024,  /* samples looked at for one interrupt */
	NEAR_SAMPLES = 8,    /* on each side of the estimated time */
};

struct wanted {
	uint64_t moment, ip;
	size_t event;
	int tid, cpu;
	uint64_t step;   /* 0 until it is placed */
	double distance; /* from the estimated time of that step; negative if it is an interrupt */
};

struct wanted_list {
	struct wanted *items; /* by moment */
	size_t count;
};

/* One stream's trace in one fragment. */
struct leg {
	struct clock_span span; /* `last` is 0 without timestamps */
	uint64_t instructions;
	bool has_holes; /* a sample may have been taken in trace that is lost */
};

/* Where a stream is. */
struct position {
	size_t leg; /* from 1 */
	uint64_t stamp;
	uint64_t instructions; /* since that timestamp, or since the leg began */
};

struct placer {
	const struct recording *recording;
	VEC(struct wanted) wanted; /* by tid, then moment */
	struct table threads;      /* by tid: struct wanted_list */
	struct table leg_numbers;  /* by stream and end */
	struct table next_samples; /* by leg and tid: the first that an interrupt may be for */
	VEC(struct leg) legs;
	struct clock_fit fit;

	struct decoder *decoder;
	struct position *positions; /* by stream */
	uint64_t steps;             /* before the run at hand */
};

static int compare_wanted(const void *left, const void *right)
{
	const struct wanted *a = left, *b = right;
	return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->event, b->event);
}

static void gather_samples(struct placer *placer)
{
	for (size_t i = 0; i < placer->recording->event_count; i++) {
		if (recording_event_kind(placer->recording, i) != EVENT_SAMPLE)
			continue;
		struct event event;
		recording_event(placer->recording, i, &event);
		vec_push(&placer->wanted, (struct wanted){event.moment, event.sample.ip, i,
							  event.tid, event.cpu, 0, INFINITY});
	}
	vec_sort(&placer->wanted, compare_wanted);
	vec_each (wanted, &placer->wanted) {
		struct table_entry *entry =
		    table_insert(&placer->threads, (uint32_t)wanted->tid, 0);
		if (!entry->pointer)
			entry->pointer = memory_zeroed(1, sizeof(struct wanted_list));
		struct wanted_list *list = entry->pointer;
		list->items = list->count++ ? list->items : wanted;
	}
}

static struct wanted_list samples_of(const struct placer *placer, const struct run *run)
{
	const struct table_entry *entry =
	    table_find(&placer->threads, (uint32_t)run->phase->tid, 0);
	return entry ? *(struct wanted_list *)entry->pointer : (struct wanted_list){0};
}

/* Brings the stream's position to the start of the run. */
static struct leg *follow(struct placer *placer, const struct run *run)
{
	uint64_t since, until, stamp = decoder_stamp(placer->decoder);
	decoder_bounds(placer->decoder, &since, &until);
	struct position *at = &placer->positions[run->stream];
	if (!at->leg || placer->legs.items[at->leg - 1].span.until != until) {
		struct table_entry *entry = table_insert(&placer->leg_numbers, run->stream, until);
		if (!entry->number) {
			vec_push(&placer->legs,
				 (struct leg){.span = {.since = since, .until = until}});
			entry->number = placer->legs.count;
		}
		*at = (struct position){.leg = entry->number, .stamp = stamp};
	}
	if (stamp != at->stamp)
		*at = (struct position){.leg = at->leg, .stamp = stamp};
	return &placer->legs.items[at->leg - 1];
}

static bool may_lie_in(const struct placer *placer, const struct wanted *wanted,
		       const struct leg *leg, const struct run *run)
{
	return wanted->distance >= 0 && wanted->moment > leg->span.since &&
	       wanted->moment <= leg->span.until &&
	       (placer->recording->per_thread || wanted->cpu < 0 || wanted->cpu == run->cpu);
}

static void match_interrupt(struct placer *placer, const struct run *run, const struct leg *leg)
{
	struct wanted_list list = samples_of(placer, run);
	uint64_t *next = &table_insert(&placer->next_samples, placer->positions[run->stream].leg,
				       (uint32_t)run->phase->tid)
			      ->number;
	size_t at = MAX(*next, search_up_to(list.items, list.count, leg->span.since));
	size_t end = MIN(at + MOST_PASSED, search_up_to(list.items, list.count, leg->span.until));
	for (int tried = 0; at < end && tried < INTERRUPT_TRIES; at++) {
		struct wanted *wanted = &list.items[at];
		bool same_side = wanted->ip >> 63 == run->address >> 63;
		if (!same_side || !may_lie_in(placer, wanted, leg, run))
			continue;
		if (wanted->ip == run->address) {
			wanted->step = placer->steps + run->count + 1;
			wanted->distance = -1;
			*next = at + 1;
			return;
		}
		tried++;
	}
}

static void survey_run(struct placer *placer, const struct run *run, struct leg *leg)
{
	uint64_t stamp = placer->positions[run->stream].stamp;
	if (run->count) {
		leg->span.first = leg->span.first ? leg->span.first : stamp;
		leg->span.last = stamp;
	}
	leg->instructions += run->instructions;
	leg->has_holes |= run->end == RUN_LOSS && !run_lacks_only_code(run);
	if (run->end == RUN_EXCEPTION && run->detail >= EXCEPTION_IRQ)
		match_interrupt(placer, run, leg);
}

/* Between timestamps, and without any, instructions are taken to pass at the leg's mean rate. */
static void estimate_run(struct placer *placer, const struct run *run, struct leg *leg)
{
	struct wanted_list list = samples_of(placer, run);
	if (leg->has_holes || !run->instructions || !list.count)
		return;
	const struct position *at = &placer->positions[run->stream];
	const struct clock_span *span = &leg->span;
	double whole = (double)(span->until - span->since), time = 0; /* from span->since */
	double length = whole;
	if (span->last) {
		time = clock_fit_lead(&placer->fit, MAX(at->stamp, span->first), span->since);
		length = placer->fit.slope * (double)(span->last - span->first);
	}
	double rate = length / (double)leg->instructions;
	time += rate * (double)at->instructions;

	uint64_t now = time >= whole ? span->until : span->since + (uint64_t)MAX(time, 0);
	size_t middle = search_up_to(list.items, list.count, now);
	size_t end = MIN(middle + NEAR_SAMPLES, list.count);
	for (size_t i = middle - MIN(middle, NEAR_SAMPLES); i < end; i++) {
		struct wanted *wanted = &list.items[i];
		if (!may_lie_in(placer, wanted, leg, run))
			continue;
		double lead = time - (double)(wanted->moment - span->since);
		for (uint32_t r = 0; r < run->count && lead < wanted->distance; r++) {
			const struct range *range = &run->ranges[r];
			if (wanted->ip - range_start(range) < range->block->size &&
			    fabs(lead) < wanted->distance) {
				wanted->step = placer->steps + r + 1;
				wanted->distance = fabs(lead);
			}
			lead += rate * range->block->instructions;
		}
	}
}

static void read_trace(struct placer *placer, const struct decoder *model, struct notes *notes,
		       void (*take)(struct placer *, const struct run *, struct leg *))
{
	struct error repeated; /* the model meets it too, and reports it */
	placer->decoder = decoder_twin(model, notes, &repeated);
	placer->positions = memory_zeroed(decoder_stream_count(model), sizeof *placer->positions);
	placer->steps = 0;
	for (const struct run *run; placer->decoder && (run = decoder_next(placer->decoder));) {
		take(placer, run, follow(placer, run));
		placer->positions[run->stream].instructions += run->instructions;
		placer->steps += run->count + (run->end == RUN_EXCEPTION);
	}
	free(placer->positions);
	decoder_free(placer->decoder);
}

static void fit_clock(struct placer *placer)
{
	VEC(struct clock_span) spans = {0};
	vec_each (leg, &placer->legs)
		if (leg->span.last)
			vec_push(&spans, leg->span);
	if (spans.count)
		placer->fit = clock_fit_find(spans.items, spans.count);
	vec_free(&spans);
}

static size_t count_placed(const struct placer *placer)
{
	size_t count = 0;
	vec_each (wanted, &placer->wanted)
		count += wanted->step != 0;
	return count;
}

static int compare_places(const void *left, const void *right)
{
	return COMPARE(((const struct sample_place *)left)->step,
		       ((const struct sample_place *)right)->step);
}

struct sample_places sample_places_find(const struct recording *recording,
					const struct decoder *decoder, struct notes *notes)
{
	struct placer placer = {.recording = recording};
	gather_samples(&placer);
	size_t all = placer.wanted.count;
	if (all)
		read_trace(&placer, decoder, notes, survey_run);
	size_t exact = count_placed(&placer);
	if (exact < all) {
		fit_clock(&placer);
		read_trace(&placer, decoder, notes, estimate_run);
		size_t placed = count_placed(&placer);
		notes_add(notes,
			  "the trace is not in kernel time, and shows the interrupts of %zu of %zu "
			  "samples. --itrace=L and G give %zu others the stacks of the nearest run "
			  "of their address, by an estimate, and %zu none: pass --itrace=T if its "
			  "timestamps are kernel time",
			  exact, all, placed - exact, all - placed);
	}

	struct sample_places places = {0};
	vec_each (wanted, &placer.wanted)
		if (wanted->step)
			vec_push(&places.list, (struct sample_place){wanted->step, wanted->event});
	vec_sort(&places.list, compare_places);

	for (struct table_entry *entry = NULL; (entry = table_next(&placer.threads, entry));)
		free(entry->pointer);
	table_free(&placer.threads);
	table_free(&placer.leg_numbers);
	table_free(&placer.next_samples);
	vec_free(&placer.legs);
	vec_free(&placer.wanted);
	return places;
}

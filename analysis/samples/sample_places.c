#include "analysis/samples/sample_places.h"

#include <math.h>

#include "analysis/samples/clock_fit.h"
#include "base/arena.h"
#include "base/search.h"
#include "base/table.h"

enum {
	NEAR_SAMPLES = 8 /* on each side of the estimated time */
};

struct wanted {
	uint64_t moment, ip;
	size_t event;
	int tid, cpu;
	uint64_t step;   /* 0 until it is placed */
	double distance; /* from the estimated time of that step; negative if it is certain */
	bool has_interrupt;
};

struct wanted_list {
	struct wanted *items; /* by moment */
	size_t count;
};

struct site_sample {
	uint64_t moment;
	struct wanted *wanted;
};

/* The samples of one thread at one address, on one CPU if they tell which. */
struct site {
	VEC(struct site_sample) samples;
};

/* Of one site in one leg. */
struct tally {
	size_t samples, interrupts;
	size_t leg;            /* from 1 */
	uint64_t instructions; /* of the leg, before the last interrupt */
};

struct pair {
	struct wanted *wanted;
	const struct tally *tally;
	uint64_t step;
};

/* One stream's trace in one AUX span. */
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
	struct table sites;        /* by address and runner_of */
	struct table tallies;      /* by leg and site */
	VEC(struct pair) pairs;
	VEC(uint64_t) losses; /* sorted moments, before each of which a sink lost trace */
	VEC(struct leg) legs;
	struct clock_fit fit;
	struct arena arena;

	struct decoder *decoder;
	struct position *positions; /* by stream */
	uint64_t steps;             /* before the run at hand */
};

static int compare_wanted(const void *left, const void *right)
{
	const struct wanted *a = left, *b = right;
	return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->event, b->event);
}

static uint64_t runner_of(int tid, int cpu)
{
	return (uint64_t)(uint32_t)tid << 32 | (uint32_t)cpu;
}

static void *find_or_add(struct placer *placer, struct table *table, uint64_t key, uint64_t more,
			 size_t size)
{
	struct table_entry *entry = table_insert(table, key, more);
	if (!entry->pointer)
		entry->pointer = arena_alloc(&placer->arena, size);
	return entry->pointer;
}

static void gather_samples(struct placer *placer)
{
	for (size_t i = 0; i < placer->recording->event_count; i++) {
		if (recording_event_kind(placer->recording, i) != EVENT_SAMPLE)
			continue;
		struct event event;
		recording_event(placer->recording, i, &event);
		int cpu = placer->recording->per_thread ? -1 : event.cpu;
		vec_push(&placer->wanted, (struct wanted){event.moment, event.sample.ip, i,
							  event.tid, cpu, .distance = INFINITY});
	}
	vec_sort(&placer->wanted, compare_wanted);
	vec_each (wanted, &placer->wanted) {
		struct wanted_list *list =
		    find_or_add(placer, &placer->threads, (uint32_t)wanted->tid, 0, sizeof *list);
		list->items = list->count++ ? list->items : wanted;
		struct site *site = find_or_add(placer, &placer->sites, wanted->ip,
						runner_of(wanted->tid, wanted->cpu), sizeof *site);
		vec_push(&site->samples, (struct site_sample){wanted->moment, wanted});
	}
}

/* No run shows what a ring overwrote. After a truncation, tracing stays off for a while. */
static void gather_losses(struct placer *placer)
{
	for (size_t i = 0; i < placer->recording->aux_span_count; i++) {
		const struct aux_span *aux_span = &placer->recording->aux_spans[i];
		if (aux_span->missing || aux_span->truncated)
			vec_push(&placer->losses, aux_span->until);
		if (aux_span->truncated)
			vec_push(&placer->losses, aux_span->until + 1);
	}
	vec_sort(&placer->losses, vec_compare_u64);
}

/* Any ring's loss counts, since rings can share a sink. */
static struct leg leg_between(const struct placer *placer, uint64_t since, uint64_t until)
{
	const uint64_t *losses = placer->losses.items;
	size_t count = placer->losses.count;
	return (struct leg){.span = {.since = since, .until = until},
			    .has_holes = search_up_to(losses, count, since) <
					 search_up_to(losses, count, until)};
}

static struct wanted_list samples_of(const struct placer *placer, const struct run *run)
{
	const struct table_entry *entry =
	    table_find(&placer->threads, (uint32_t)run->thread_state->tid, 0);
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
			vec_push(&placer->legs, leg_between(placer, since, until));
			entry->number = placer->legs.count;
		}
		*at = (struct position){.leg = entry->number, .stamp = stamp};
	}
	if (stamp != at->stamp)
		*at = (struct position){.leg = at->leg, .stamp = stamp};
	return &placer->legs.items[at->leg - 1];
}

static bool may_lie_in(const struct wanted *wanted, const struct leg *leg, const struct run *run)
{
	return wanted->distance >= 0 && wanted->moment > leg->span.since &&
	       wanted->moment <= leg->span.until && (wanted->cpu < 0 || wanted->cpu == run->cpu);
}

static bool ends_in_interrupt(const struct run *run)
{
	return run->end == RUN_EXCEPTION && run->detail >= EXCEPTION_IRQ;
}

/* Pairs the leg's nth interrupt at a site with its nth sample there. */
static void pair_interrupt(struct placer *placer, const struct run *run, const struct leg *leg)
{
	const struct table_entry *entry =
	    table_find(&placer->sites, run->address, runner_of(run->thread_state->tid, run->cpu));
	if (!entry)
		entry =
		    table_find(&placer->sites, run->address, runner_of(run->thread_state->tid, -1));
	if (!entry)
		return;
	const struct site *site = entry->pointer;
	size_t low = search_up_to(site->samples.items, site->samples.count, leg->span.since);
	size_t high = search_up_to(site->samples.items, site->samples.count, leg->span.until);
	if (low >= high)
		return;
	struct tally *tally =
	    find_or_add(placer, &placer->tallies, placer->positions[run->stream].leg,
			(uintptr_t)site, sizeof *tally);
	tally->samples = high - low;
	tally->leg = placer->positions[run->stream].leg;
	tally->instructions = leg->instructions;
	size_t at = low + tally->interrupts++;
	if (at < high)
		vec_push(&placer->pairs, (struct pair){site->samples.items[at].wanted, tally,
						       placer->steps + run->count + 1});
}

/*
 * One interrupt too many, such as the timer's, or one lost would shift all the pairs after it.
 * The one that ends the leg shifts none.
 */
static bool adds_up(const struct placer *placer, const struct tally *tally)
{
	bool last_preempted =
	    tally->instructions == placer->legs.items[tally->leg - 1].instructions;
	return tally->interrupts == tally->samples ||
	       (last_preempted && tally->interrupts == tally->samples + 1);
}

static void accept_pairs(struct placer *placer)
{
	vec_each (pair, &placer->pairs) {
		pair->wanted->has_interrupt = pair->tally->interrupts >= pair->tally->samples;
		if (adds_up(placer, pair->tally)) {
			pair->wanted->step = pair->step;
			pair->wanted->distance = -1;
		}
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
	if (ends_in_interrupt(run))
		pair_interrupt(placer, run, leg);
}

/* `lead` is how long after the sample that step is estimated to be. */
static void offer(struct wanted *wanted, uint64_t step, double lead)
{
	if (fabs(lead) < wanted->distance) {
		wanted->step = step;
		wanted->distance = fabs(lead);
	}
}

static void offer_ranges(const struct placer *placer, struct wanted *wanted, const struct run *run,
			 double lead, double rate)
{
	for (uint32_t i = 0; i < run->count && lead < wanted->distance; i++) {
		const struct range *range = &run->ranges[i];
		if (wanted->ip - range_start(range) < range->block->size)
			offer(wanted, placer->steps + i + 1, lead);
		lead += rate * range->block->instructions;
	}
}

/* Between timestamps, and without any, instructions are taken to pass at the leg's mean rate. */
static void estimate_run(struct placer *placer, const struct run *run, struct leg *leg)
{
	struct wanted_list list = samples_of(placer, run);
	if (leg->has_holes || !leg->instructions || !list.count)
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
		if (!may_lie_in(wanted, leg, run))
			continue;
		double lead = time - (double)(wanted->moment - span->since);
		if (!wanted->has_interrupt)
			offer_ranges(placer, wanted, run, lead, rate);
		else if (ends_in_interrupt(run) && run->address == wanted->ip)
			offer(wanted, placer->steps + run->count + 1,
			      lead + rate * run->instructions);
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
	if (!recording->trace_source)
		return (struct sample_places){0};
	gather_samples(&placer);
	gather_losses(&placer);
	size_t all = placer.wanted.count;
	if (all)
		read_trace(&placer, decoder, notes, survey_run);
	accept_pairs(&placer);
	size_t exact = count_placed(&placer);
	if (exact < all) {
		fit_clock(&placer);
		read_trace(&placer, decoder, notes, estimate_run);
		size_t placed = count_placed(&placer);
		notes_add(
		    notes,
		    "the trace is not in kernel time, and identifies the interrupts of %zu of %zu "
		    "samples. --itrace=L and G give %zu others their stacks by an estimate, and "
		    "%zu none: %s",
		    exact, all, placed - exact, all - placed,
		    decoder_has_time(decoder) ? "pass --itrace=T if its timestamps are kernel time"
					      : "record per CPU with timestamps");
	}

	struct sample_places places = {0};
	vec_each (wanted, &placer.wanted)
		if (wanted->step)
			vec_push(&places.list, (struct sample_place){wanted->step, wanted->event});
	vec_sort(&places.list, compare_places);

	for (struct table_entry *entry = NULL; (entry = table_next(&placer.sites, entry));)
		vec_free(&((struct site *)entry->pointer)->samples);
	table_free(&placer.sites);
	table_free(&placer.threads);
	table_free(&placer.leg_numbers);
	table_free(&placer.tallies);
	vec_free(&placer.pairs);
	vec_free(&placer.losses);
	arena_free(&placer.arena);
	vec_free(&placer.legs);
	vec_free(&placer.wanted);
	return places;
}

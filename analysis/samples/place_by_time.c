#include "analysis/samples/place_by_time.h"

#include <math.h>

#include "base/arena.h"
#include "base/search.h"

enum {
	NEAR_SAMPLES = 8 /* on each side of the estimated time */
};

struct thread_samples {
	struct placement *items; /* by moment */
	size_t count;
};

struct estimator {
	const struct placer *placer;
	struct table threads; /* by tid: struct thread_samples */
	struct clock_fit fit;
};

static struct thread_samples samples_of(const struct estimator *estimator, const struct run *run)
{
	const struct table_entry *entry =
	    table_find(&estimator->threads, (uint32_t)run->thread_state->tid, 0);
	return entry ? *(struct thread_samples *)entry->pointer : (struct thread_samples){0};
}

static bool may_lie_in(const struct placement *sample, const struct stream_span *span,
		       const struct run *run)
{
	return sample->distance >= 0 && sample->moment > span->clock.since &&
	       sample->moment <= span->clock.until && (sample->cpu < 0 || sample->cpu == run->cpu);
}

/* `lead` is how long after the sample that step is estimated to be. */
static void consider(struct placement *sample, uint64_t step, double lead)
{
	if (fabs(lead) < sample->distance) {
		sample->step = step;
		sample->distance = fabs(lead);
	}
}

static void consider_ranges(const struct placer *placer, struct placement *sample,
			    const struct run *run, double lead, double rate)
{
	for (uint32_t i = 0; i < run->count && lead < sample->distance; i++) {
		const struct range *range = &run->ranges[i];
		if (sample->ip - range_start(range) < range->block->size)
			consider(sample, placer->steps + i + 1, lead);
		lead += rate * range->block->instructions;
	}
}

/* Between timestamps, and without any, instructions are taken to pass at the span's mean rate. */
static void take_run(void *context, const struct run *run, struct stream_span *span)
{
	const struct estimator *estimator = context;
	const struct placer *placer = estimator->placer;
	struct thread_samples list = samples_of(estimator, run);
	if (span->has_loss || !span->instructions || !list.count)
		return;
	const struct stream_position *at = &placer->positions[run->stream];
	const struct clock_span *clock = &span->clock;
	double whole = (double)(clock->until - clock->since), time = 0; /* from clock->since */
	double length = whole;
	if (clock->last) {
		time = clock_fit_lead(&estimator->fit, MAX(at->stamp, clock->first), clock->since);
		length = estimator->fit.slope * (double)(clock->last - clock->first);
	}
	double rate = length / (double)span->instructions;
	time += rate * (double)at->instructions;

	uint64_t now = time >= whole ? clock->until : clock->since + (uint64_t)MAX(time, 0);
	size_t middle = search_up_to(list.items, list.count, now);
	size_t end = MIN(middle + NEAR_SAMPLES, list.count);
	for (size_t i = middle - MIN(middle, NEAR_SAMPLES); i < end; i++) {
		struct placement *sample = &list.items[i];
		if (!may_lie_in(sample, span, run))
			continue;
		double lead = time - (double)(sample->moment - clock->since);
		if (!sample->has_interrupt)
			consider_ranges(placer, sample, run, lead, rate);
		else if (run_ends_in_interrupt(run) && run->address == sample->ip)
			consider(sample, placer->steps + run->count + 1,
				 lead + rate * run->instructions);
	}
}

static struct clock_fit fit_clock(const struct placer *placer)
{
	VEC(struct clock_span) clocks = {0};
	vec_each (span, &placer->spans)
		if (span->clock.last)
			vec_push(&clocks, span->clock);
	struct clock_fit fit =
	    clocks.count ? clock_fit_find(clocks.items, clocks.count) : (struct clock_fit){0};
	vec_free(&clocks);
	return fit;
}

void place_by_time(struct placer *placer)
{
	struct estimator estimator = {.placer = placer, .fit = fit_clock(placer)};
	struct arena lists = {0};
	vec_each (sample, &placer->samples) {
		struct table_entry *entry =
		    table_insert(&estimator.threads, (uint32_t)sample->tid, 0);
		if (!entry->pointer)
			entry->pointer = arena_copy(&lists, &(struct thread_samples){sample, 0},
						    sizeof(struct thread_samples));
		((struct thread_samples *)entry->pointer)->count++;
	}
	placer_pass(placer, take_run, &estimator);
	table_free(&estimator.threads);
	arena_free(&lists);
}

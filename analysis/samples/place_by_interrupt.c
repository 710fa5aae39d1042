#include "analysis/samples/place_by_interrupt.h"

#include "base/arena.h"
#include "base/search.h"

struct site_sample {
	uint64_t moment;
	struct placement *sample;
};

/* The samples of one thread at one address, on one CPU if they tell which. */
struct site {
	VEC(struct site_sample) samples;
};

/* Of one site in one span. */
struct site_count {
	size_t samples, interrupts;
	size_t span;           /* its index, plus 1 */
	uint64_t instructions; /* of the span, before the last interrupt */
};

struct pair {
	struct placement *sample;
	const struct site_count *count;
	uint64_t step;
};

struct pairing {
	struct placer *placer;
	struct table sites;  /* by address and thread_and_cpu */
	struct table counts; /* by span and site */
	VEC(struct pair) pairs;
	struct arena arena;
};

static uint64_t thread_and_cpu(int tid, int cpu)
{
	return (uint64_t)(uint32_t)tid << 32 | (uint32_t)cpu;
}

static void *find_or_add(struct pairing *pairing, struct table *table, uint64_t key, uint64_t more,
			 size_t size)
{
	struct table_entry *entry = table_insert(table, key, more);
	if (!entry->pointer)
		entry->pointer = arena_alloc(&pairing->arena, size);
	return entry->pointer;
}

/* Pairs the span's nth interrupt at a site with its nth sample there. */
static void pair_interrupt(struct pairing *pairing, const struct run *run,
			   const struct stream_span *span)
{
	const struct placer *placer = pairing->placer;
	const struct table_entry *entry = table_find(
	    &pairing->sites, run->address, thread_and_cpu(run->thread_state->tid, run->cpu));
	if (!entry)
		entry = table_find(&pairing->sites, run->address,
				   thread_and_cpu(run->thread_state->tid, -1));
	if (!entry)
		return;
	const struct site *site = entry->pointer;
	size_t low = search_up_to(site->samples.items, site->samples.count, span->clock.since);
	size_t high = search_up_to(site->samples.items, site->samples.count, span->clock.until);
	if (low >= high)
		return;
	struct site_count *count =
	    find_or_add(pairing, &pairing->counts, placer->positions[run->stream].span,
			(uintptr_t)site, sizeof *count);
	count->samples = high - low;
	count->span = placer->positions[run->stream].span;
	count->instructions = span->instructions;
	size_t at = low + count->interrupts++;
	if (at < high)
		vec_push(&pairing->pairs, (struct pair){site->samples.items[at].sample, count,
							placer->steps + run->count + 1});
}

/*
 * One interrupt too many, such as the timer's, or one lost would shift all the pairs after it.
 * The one that ends the span shifts none.
 */
static bool adds_up(const struct placer *placer, const struct site_count *count)
{
	bool last_preempted =
	    count->instructions == placer->spans.items[count->span - 1].instructions;
	return count->interrupts == count->samples ||
	       (last_preempted && count->interrupts == count->samples + 1);
}

static void accept_pairs(struct pairing *pairing)
{
	vec_each (pair, &pairing->pairs) {
		pair->sample->has_interrupt = pair->count->interrupts >= pair->count->samples;
		if (adds_up(pairing->placer, pair->count)) {
			pair->sample->step = pair->step;
			pair->sample->distance = -1;
		}
	}
}

static void take_run(void *context, const struct run *run, struct stream_span *span)
{
	struct pairing *pairing = context;
	uint64_t stamp = pairing->placer->positions[run->stream].stamp;
	if (run->count) {
		span->clock.first = span->clock.first ? span->clock.first : stamp;
		span->clock.last = stamp;
	}
	span->instructions += run->instructions;
	span->has_loss |= run->end == RUN_LOSS && !run_lacks_only_code(run);
	if (run_ends_in_interrupt(run))
		pair_interrupt(pairing, run, span);
}

void place_by_interrupt(struct placer *placer)
{
	struct pairing pairing = {.placer = placer};
	vec_each (sample, &placer->samples) {
		struct site *site =
		    find_or_add(&pairing, &pairing.sites, sample->ip,
				thread_and_cpu(sample->tid, sample->cpu), sizeof *site);
		vec_push(&site->samples, (struct site_sample){sample->moment, sample});
	}
	placer_pass(placer, take_run, &pairing);
	accept_pairs(&pairing);

	for (struct table_entry *entry = NULL; (entry = table_next(&pairing.sites, entry));)
		vec_free(&((struct site *)entry->pointer)->samples);
	table_free(&pairing.sites);
	table_free(&pairing.counts);
	vec_free(&pairing.pairs);
	arena_free(&pairing.arena);
}

#include "analysis/stop_at.h"

#include "analysis/fault.h"
#include "analysis/functions.h"
#include "base/number.h"
#include "session/remedy.h"

enum name_match {
	NAME_MATCH_UNKNOWN,
	NAME_MATCH_OTHER,
	NAME_MATCH_WANTED,
};

struct stop_at {
	const char *words;
	struct name_set names;
	const struct filter *filter;
	const struct history *history;
	bool has_address;
	uint64_t address;
	struct functions functions;
	VEC(uint8_t) name_match; /* by function: enum name_match */

	/* The run that reaches the place is split: the ranges before it, then one cut short there.
	 */
	struct run head, tail;
	struct range range;
	struct block block;
	bool tail_given;
};

struct stop_at *stop_at_new(const char *words, const struct filter *filter,
			    const struct history *history)
{
	struct stop_at *stop_at = memory_zeroed(1, sizeof *stop_at);
	stop_at->words = words;
	name_set_add(&stop_at->names, words);
	stop_at->filter = filter;
	stop_at->history = history;
	stop_at->has_address = number_parse(words, 16, &stop_at->address);
	return stop_at;
}

void stop_at_free(struct stop_at *stop_at)
{
	if (!stop_at)
		return;
	name_set_free(&stop_at->names);
	functions_free(&stop_at->functions);
	vec_free(&stop_at->name_match);
	free(stop_at);
}

static bool is_wanted(struct stop_at *stop_at, const struct function *function)
{
	vec_extend(&stop_at->name_match, (size_t)function->id + 1);
	uint8_t *name_match = &stop_at->name_match.items[function->id];
	if (*name_match == NAME_MATCH_UNKNOWN) {
		bool same = function_is_named(function, &stop_at->names);
		*name_match = same ? NAME_MATCH_WANTED : NAME_MATCH_OTHER;
	}
	return *name_match == NAME_MATCH_WANTED;
}

static bool is_at(struct stop_at *stop_at, struct location at)
{
	return (stop_at->has_address && at.address == stop_at->address) ||
	       is_wanted(stop_at, functions_at(&stop_at->functions, at));
}

static bool may_hit(struct stop_at *stop_at, const struct range *range)
{
	struct block_place place = functions_place(&stop_at->functions, range);
	return place.spills || is_wanted(stop_at, place.function) ||
	       (stop_at->has_address && stop_at->address - range_start(range) < range->block->size);
}

/* If the range reaches the place, keeps a copy of it that ends there. */
static bool cut_range(struct stop_at *stop_at, const struct range *range)
{
	const struct block *block = range->block;
	for (uint32_t distance = 0, count = 1; distance < block->size; count++) {
		struct location at = range_location(range, distance);
		uint32_t size = block_instruction_size(block, distance);
		distance += size;
		if (is_at(stop_at, at)) {
			stop_at->block = (struct block){.offset = block->offset,
							.instructions = count,
							.isa = block->isa,
							.last_size = (uint8_t)size,
							.size = distance,
							.id = block->id,
							.image = block->image,
							.code = block->code};
			stop_at->range = (struct range){&stop_at->block, range_start(range)};
			return true;
		}
	}
	return false;
}

static const struct run *cut_run(struct stop_at *stop_at, const struct run *run, uint32_t count)
{
	struct run part = *run;
	part.end = RUN_CONTINUES;
	part.ends_batch = true;
	part.cycles = part.instructions = 0;
	stop_at->head = stop_at->tail = part;
	stop_at->head.count = count;
	for (uint32_t i = 0; i < count; i++)
		stop_at->head.instructions += run->ranges[i].block->instructions;
	stop_at->tail.ranges = &stop_at->range;
	stop_at->tail.count = 1;
	stop_at->tail.instructions = stop_at->block.instructions;
	return &stop_at->head;
}

const struct run *stop_at_next(struct stop_at *stop_at, struct decoder *decoder)
{
	if (stop_at_hit(stop_at)) {
		bool given = stop_at->tail_given;
		stop_at->tail_given = true;
		return given ? NULL : &stop_at->tail;
	}
	const struct run *run = decoder_next(decoder);
	if (!run || !stop_at ||
	    !filter_keeps_context(stop_at->filter, run->thread_state, run->cpu, run->time))
		return run;
	for (uint32_t i = 0; i < run->count; i++)
		if (may_hit(stop_at, &run->ranges[i]) && cut_range(stop_at, &run->ranges[i]))
			return cut_run(stop_at, run, i);
	struct location fault;
	if (fault_find((struct fault_finder){stop_at->history, decoder}, run, &fault) &&
	    is_at(stop_at, fault)) {
		stop_at->tail.thread_state = run->thread_state;
		stop_at->tail_given = true;
	}
	return run;
}

const struct thread_state *stop_at_hit(const struct stop_at *stop_at)
{
	return stop_at ? stop_at->tail.thread_state : NULL;
}

bool stop_at_check(const struct stop_at *stop_at, const struct session *session, struct error *err)
{
	struct decoder *decoder = session->decoder;
	/* The rest is decoded too, so that the summary of loss is about the whole trace. */
	while (decoder_next(decoder))
		continue;
	if (!stop_at || stop_at_hit(stop_at) || decoder_outcome(decoder, err) != DECODER_OK)
		return true;
	const struct ledger *ledger = decoder_ledger(decoder);
	struct text problem = {0};
	for (size_t i = 0; i < ledger->loss_count; i++)
		if (remedy_explain_image(session->recording, ledger->losses[i].image, &problem)) {
			error_set(err, "--before: %s is not in the trace that was decoded; %s",
				  stop_at->words, text_terminated(&problem));
			text_free(&problem);
			return false;
		}
	return fail(err,
		    "--before: %s is not in the trace that was decoded: give a symbol or an "
		    "address as script prints it",
		    stop_at->words);
}

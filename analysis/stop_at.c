#include "analysis/stop_at.h"

#include "base/number.h"
#include "analysis/fault.h"
#include "analysis/functions.h"

enum naming {
	NAMING_UNKNOWN,
	NAMING_OTHER,
	NAMING_WANTED,
};

struct landmark {
	const char *words;
	const struct filter *filter;
	const struct history *history;
	bool has_address;
	uint64_t address;
	struct functions functions;
	VEC(uint8_t) naming; /* by function: enum naming */

	/* The run that hits is handed over in two: the ranges before, and that one cut short. */
	struct run head, tail;
	struct range range;
	struct block block;
	bool tail_given;
};

struct landmark *landmark_new(const char *words, const struct filter *filter,
			      const struct history *history)
{
	struct landmark *landmark = memory_zeroed(1, sizeof *landmark);
	landmark->words = words;
	landmark->filter = filter;
	landmark->history = history;
	landmark->has_address = number_parse(words, 16, &landmark->address);
	return landmark;
}

void landmark_free(struct landmark *landmark)
{
	if (!landmark)
		return;
	functions_free(&landmark->functions);
	vec_free(&landmark->naming);
	free(landmark);
}

static bool is_wanted(struct landmark *landmark, const struct function *function)
{
	while (landmark->naming.count <= function->id)
		vec_push(&landmark->naming, NAMING_UNKNOWN);
	uint8_t *naming = &landmark->naming.items[function->id];
	if (*naming == NAMING_UNKNOWN) {
		bool same =
		    function->symbol &&
		    !strcmp(landmark->words, image_symbol_name(function->image, function->symbol));
		*naming = same ? NAMING_WANTED : NAMING_OTHER;
	}
	return *naming == NAMING_WANTED;
}

static bool is_at(struct landmark *landmark, struct location at)
{
	return (landmark->has_address && at.address == landmark->address) ||
	       is_wanted(landmark, functions_at(&landmark->functions, at));
}

static bool may_hit(struct landmark *landmark, const struct range *range)
{
	struct block_place place = functions_place(&landmark->functions, range);
	return place.spills || is_wanted(landmark, place.function) ||
	       (landmark->has_address &&
		landmark->address - range_start(range) < range->block->size);
}

/* Keeps the range as far as the hit, if it has one. */
static bool cut_range(struct landmark *landmark, const struct range *range)
{
	const struct block *block = range->block;
	for (uint32_t distance = 0, count = 1; distance < block->size; count++) {
		struct location at = range_location(range, distance);
		uint32_t size = block_instruction_size(block, distance);
		distance += size;
		if (is_at(landmark, at)) {
			landmark->block = (struct block){.offset = block->offset,
							 .instructions = count,
							 .isa = block->isa,
							 .last_size = (uint8_t)size,
							 .size = distance,
							 .id = block->id,
							 .image = block->image,
							 .code = block->code};
			landmark->range = (struct range){&landmark->block, range_start(range)};
			return true;
		}
	}
	return false;
}

static const struct run *cut_run(struct landmark *landmark, const struct run *run, uint32_t count)
{
	struct run part = *run;
	part.end = RUN_CONTINUES;
	part.ends_batch = true;
	part.cycles = part.instructions = 0;
	landmark->head = landmark->tail = part;
	landmark->head.count = count;
	for (uint32_t i = 0; i < count; i++)
		landmark->head.instructions += run->ranges[i].block->instructions;
	landmark->tail.ranges = &landmark->range;
	landmark->tail.count = 1;
	landmark->tail.instructions = landmark->block.instructions;
	return &landmark->head;
}

const struct run *landmark_next(struct landmark *landmark, struct decoder *decoder)
{
	if (landmark_hit(landmark)) {
		bool given = landmark->tail_given;
		landmark->tail_given = true;
		return given ? NULL : &landmark->tail;
	}
	const struct run *run = decoder_next(decoder);
	if (!run || !landmark ||
	    !filter_keeps_context(landmark->filter, run->phase, run->cpu, run->time))
		return run;
	for (uint32_t i = 0; i < run->count; i++)
		if (may_hit(landmark, &run->ranges[i]) && cut_range(landmark, &run->ranges[i]))
			return cut_run(landmark, run, i);
	struct location fault;
	if (fault_find((struct fault_finder){landmark->history, decoder}, run, &fault) &&
	    is_at(landmark, fault)) {
		landmark->tail.phase = run->phase;
		landmark->tail_given = true;
	}
	return run;
}

const struct phase *landmark_hit(const struct landmark *landmark)
{
	return landmark ? landmark->tail.phase : NULL;
}

bool landmark_check(const struct landmark *landmark, struct decoder *decoder, struct error *err)
{
	/* The rest is decoded too, so that the summary of loss is about the whole trace. */
	while (decoder_next(decoder))
		continue;
	if (!landmark || landmark_hit(landmark) || decoder_outcome(decoder, err) != DECODER_OK)
		return true;
	const struct ledger *ledger = decoder_ledger(decoder);
	for (size_t i = 0; i < ledger->loss_count; i++)
		if (ledger->losses[i].image && image_problem(ledger->losses[i].image))
			return fail(err, "--before: %s is not in the trace that was decoded; %s",
				    landmark->words, image_problem(ledger->losses[i].image));
	return fail(err,
		    "--before: %s is not in the trace that was decoded: give a symbol or an "
		    "address as script prints it",
		    landmark->words);
}

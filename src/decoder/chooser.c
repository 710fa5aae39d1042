#include "decoder/chooser.h"

#include "arch-arm64/system_call.h"

enum {
	COST_UNKNOWN_CALL = 8,
	COST_ELSEWHERE = 16,
	COST_OTHER_ENTRY = 32,
	COST_WITHOUT_KERNEL = 256,

	/* These bound the memory. Past them, it decides on the evidence so far. */
	MOST_CANDIDATES = 1024,
	MOST_CELLS = 1 << 19,

	CALL_SETUP_SIZE = 64, /* how far before SVC its number is looked for */
};

#define UNREACHABLE (UINT64_MAX / 4)

static int system_call_at(struct chooser *chooser, struct version version, uint64_t return_address)
{
	struct absence absence;
	locator_try(chooser->locator, version, false);
	const struct placement *placement =
	    locator_place(chooser->locator, return_address - 4, &absence);
	if (!placement)
		return SYSTEM_CALL_UNKNOWN;
	size_t size = MIN(return_address - placement->start, CALL_SETUP_SIZE);
	struct bytes code =
	    window_code(placement->window, placement_offset(placement, return_address - size));
	if (code.size < size)
		return SYSTEM_CALL_UNKNOWN;
	code.size = size;
	return system_call_ends(ISA_A64, code) ? system_call_number(code) : SYSTEM_CALL_UNKNOWN;
}

static bool call_causes(int number, enum step_cause cause)
{
	if (cause == STEP_EXEC)
		return number == SYSTEM_CALL_EXECVE || number == SYSTEM_CALL_EXECVEAT;
	if (cause == STEP_RENAME)
		return number == SYSTEM_CALL_PRCTL;
	return number == SYSTEM_CALL_MMAP || number == SYSTEM_CALL_MPROTECT ||
	       number == SYSTEM_CALL_MREMAP;
}

/* Of going from the step before to this one, at that boundary. */
static uint64_t step_cost(struct chooser *chooser, uint32_t step, struct boundary boundary)
{
	enum step_cause cause = chooser->steps.items[step].cause;
	if (cause == STEP_ANYWHERE)
		return 0;
	if (boundary.kind == BOUNDARY_NONE)
		return COST_WITHOUT_KERNEL;
	if (cause == STEP_SWITCH)
		return 0;
	if (boundary.system_call_return) {
		int number = system_call_at(chooser, chooser->steps.items[step - 1].version,
					    boundary.system_call_return);
		if (number == SYSTEM_CALL_UNKNOWN)
			return COST_UNKNOWN_CALL;
		if (call_causes(number, cause))
			return 0;
	}
	return boundary.kind == BOUNDARY_AWAY ? COST_ELSEWHERE : COST_OTHER_ENTRY;
}

static void find_reach(struct chooser *chooser, const struct segment *segment)
{
	const struct segment *before = segment > chooser->undecided.items ? segment - 1 : NULL;
	uint32_t from = before ? before->first : chooser->decided;
	uint64_t cost = before ? UNREACHABLE : 0;
	for (uint32_t step = from; step <= segment->last; step++) {
		if (step > from)
			cost += step_cost(chooser, step, segment->before);
		if (before && step <= before->last) {
			const struct cell *cell = chooser_cell(chooser, before, step);
			cost = MIN(cost, cell->reach + cell->misfit);
		}
		if (step >= segment->first)
			chooser_cell(chooser, segment, step)->reach = cost;
	}
}

/* With no segment after it, the path ends at the piece's last version. */
static void find_finish(struct chooser *chooser, const struct segment *segment,
			const struct segment *after, struct boundary boundary)
{
	uint32_t from = after ? after->last : (uint32_t)chooser->steps.count - 1;
	uint64_t cost = after ? UNREACHABLE : 0;
	for (uint32_t step = from + 1; step-- > segment->first;) {
		if (step < from)
			cost += step_cost(chooser, step + 1, boundary);
		if (after && step >= after->first) {
			const struct cell *cell = chooser_cell(chooser, after, step);
			cost = MIN(cost, cell->misfit + cell->finish);
		}
		if (step <= segment->last)
			chooser_cell(chooser, segment, step)->finish = cost;
	}
}

static uint64_t path_cost(const struct cell *cell)
{
	return cell->reach + cell->misfit + cell->finish;
}

static void enter(struct chooser *chooser, const struct segment *segment)
{
	uint32_t first = segment->first, last = first;
	for (uint32_t step = first + 1; step <= segment->last; step++) {
		uint64_t best = path_cost(chooser_cell(chooser, segment, first));
		uint64_t cost = path_cost(chooser_cell(chooser, segment, step));
		first = cost < best ? step : first;
		last = cost <= best ? step : last;
	}
	chooser->decided = first;

	struct view view = {.first = chooser->steps.items[first].version,
			    .last = chooser->steps.items[last].version};
	if (chooser->has_entry && view.first.moment == chooser->entry.first.moment &&
	    view.last.moment == chooser->entry.last.moment)
		return;
	chooser->has_entry = true;
	chooser->entry = view;
	vec_push(&chooser->schedule->entries,
		 (struct scheduled){chooser->tid, segment->position, view});
}

static void decide(struct chooser *chooser)
{
	struct segment *segments = chooser->undecided.items;
	if (chooser->cells.count > 1) {
		vec_each (segment, &chooser->undecided)
			find_reach(chooser, segment);
		for (size_t i = chooser->undecided.count - 1; i > 0; i--)
			find_finish(chooser, &segments[i - 1], &segments[i], segments[i].before);
	}
	vec_each (segment, &chooser->undecided)
		enter(chooser, segment);
	chooser->undecided.count = chooser->cells.count = 0;
}

void chooser_open(struct chooser *chooser, struct timeline timeline, int tid,
		  struct schedule *schedule, struct locator *locator)
{
	*chooser = (struct chooser){.tid = tid, .schedule = schedule, .locator = locator};
	do
		vec_push(&chooser->steps, timeline.now);
	while (timeline_advance(&timeline));
}

/* The last step taken by that moment, but none before `least`. */
static uint32_t step_at(const struct chooser *chooser, uint64_t moment, uint32_t least)
{
	uint32_t high = (uint32_t)chooser->steps.count - 1;
	while (least < high) {
		uint32_t middle = high - (high - least) / 2;
		if (chooser->steps.items[middle].version.moment <= moment)
			least = middle;
		else
			high = middle - 1;
	}
	return least;
}

struct segment *chooser_add(struct chooser *chooser, uint64_t position, struct boundary boundary,
			    uint64_t since, uint64_t until)
{
	const struct segment *before =
	    chooser->undecided.count ? vec_last(&chooser->undecided) : NULL;
	uint32_t first = step_at(chooser, since, before ? before->first : chooser->decided);
	uint32_t last = step_at(chooser, until, before ? MAX(before->last, first) : first);
	if (last + 1 < chooser->steps.count &&
	    chooser->steps.items[last + 1].version.moment >= MOMENT_UNPLACED)
		last = (uint32_t)chooser->steps.count - 1;
	last = MIN(last, first + MOST_CANDIDATES);
	vec_push(&chooser->undecided,
		 (struct segment){position, boundary, first, last, chooser->cells.count});
	for (uint32_t step = first; step <= last; step++)
		vec_push(&chooser->cells, (struct cell){0});
	return vec_last(&chooser->undecided);
}

void chooser_settle(struct chooser *chooser)
{
	const struct segment *newest = vec_last(&chooser->undecided);
	if (newest->first == newest->last || chooser->cells.count > MOST_CELLS)
		decide(chooser);
}

void chooser_close(struct chooser *chooser, struct boundary boundary)
{
	if (chooser->undecided.count) {
		find_finish(chooser, vec_last(&chooser->undecided), NULL, boundary);
		decide(chooser);
	}
	vec_free(&chooser->steps);
	vec_free(&chooser->undecided);
	vec_free(&chooser->cells);
}

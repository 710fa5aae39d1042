#include "decoder/versions/version_search.h"

#include "arch-arm64/system_call.h"

enum {
	COST_UNSEEN = 16, /* in trace that is not at hand, or at a call of unknown number */
	COST_OTHER_ENTRY = 32,
	COST_WITHOUT_KERNEL = 256,

	/* These bound the memory. Past them, it decides on the evidence so far. */
	MOST_CELLS = 1 << 16,
	MOST_STRIKES = 8, /* then an old version is tried no more */
	MOST_BETWEEN = 8, /* versions that a view lists */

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
	int cpu = chooser->steps.items[step].cpu;
	if (cause == STEP_ANYWHERE)
		return 0;
	if (boundary.kind == BOUNDARY_NONE)
		return COST_WITHOUT_KERNEL;
	if (cause == STEP_SWITCH)
		return 0;
	if (boundary.system_call_return && (cpu < 0 || boundary.cpu < 0 || cpu == boundary.cpu)) {
		int number = system_call_at(chooser, chooser->steps.items[step - 1].version,
					    boundary.system_call_return);
		if (number == SYSTEM_CALL_UNKNOWN)
			return COST_UNSEEN;
		if (call_causes(number, cause))
			return 0;
	}
	return boundary.kind == BOUNDARY_AWAY ? COST_UNSEEN : COST_OTHER_ENTRY;
}

static void find_reach(struct chooser *chooser, const struct choice *choice)
{
	const struct choice *before = choice > chooser->undecided.items ? choice - 1 : NULL;
	uint32_t from = before ? before->first : chooser->decided;
	uint64_t cost = before ? UNREACHABLE : 0;
	for (uint32_t step = from; step <= choice->last; step++) {
		if (step > from)
			cost += step_cost(chooser, step, choice->before);
		if (before && step <= before->last) {
			const struct cell *cell = chooser_cell(chooser, before, step);
			cost = MIN(cost, cell->reach + cell->misfit);
		}
		if (step >= choice->first)
			chooser_cell(chooser, choice, step)->reach = cost;
	}
}

/* With no segment after it, the path ends at the piece's last version. */
static void find_finish(struct chooser *chooser, const struct choice *choice,
			const struct choice *after, struct boundary boundary)
{
	uint32_t from = after ? MAX(after->last, choice->last) : (uint32_t)chooser->steps.count - 1;
	uint64_t cost = after ? UNREACHABLE : 0;
	for (uint32_t step = from + 1; step-- > choice->first;) {
		if (step < from)
			cost += step_cost(chooser, step + 1, boundary);
		if (after && step >= after->first && step <= after->last) {
			const struct cell *cell = chooser_cell(chooser, after, step);
			cost = MIN(cost, cell->misfit + cell->finish);
		}
		if (step <= choice->last)
			chooser_cell(chooser, choice, step)->finish = cost;
	}
}

static uint64_t path_cost(const struct cell *cell)
{
	return cell->reach + cell->misfit + cell->finish;
}

static bool same_view(const struct view *a, const struct view *b)
{
	return a->first.moment == b->first.moment && a->last.moment == b->last.moment &&
	       a->any_between == b->any_between && a->between_count == b->between_count &&
	       (!a->between_count ||
		!memcmp(a->between, b->between, a->between_count * sizeof *a->between));
}

static void enter(struct chooser *chooser, const struct choice *choice)
{
	uint32_t first = choice->first, last = first;
	for (uint32_t step = first + 1; step <= choice->last; step++) {
		uint64_t best = path_cost(chooser_cell(chooser, choice, first));
		uint64_t cost = path_cost(chooser_cell(chooser, choice, step));
		first = cost < best ? step : first;
		last = cost <= best ? step : last;
	}
	chooser->decided = first;

	struct version between[MOST_BETWEEN];
	struct view view = {.first = chooser->steps.items[first].version,
			    .last = chooser->steps.items[last].version,
			    .between = between};
	uint64_t best = path_cost(chooser_cell(chooser, choice, first));
	for (uint32_t step = first + 1; step < last; step++) {
		if (path_cost(chooser_cell(chooser, choice, step)) > best)
			continue;
		view.any_between = view.between_count == MOST_BETWEEN;
		if (!view.any_between)
			between[view.between_count++] = chooser->steps.items[step].version;
	}
	if (chooser->entered == choice->schedule && same_view(&view, &chooser->entry))
		return;
	view.between = view.between_count ? arena_copy(&choice->schedule->arena, between,
						       view.between_count * sizeof *between)
					  : NULL;
	chooser->entered = choice->schedule;
	chooser->entry = view;
	vec_push(&choice->schedule->entries,
		 (struct scheduled){chooser->tid, choice->position, view});
}

static void decide(struct chooser *chooser)
{
	struct choice *choices = chooser->undecided.items;
	if (chooser->cells.count > 1) {
		vec_each (choice, &chooser->undecided)
			find_reach(chooser, choice);
		for (size_t i = chooser->undecided.count - 1; i > 0; i--)
			find_finish(chooser, &choices[i - 1], &choices[i], choices[i].before);
	}
	vec_each (choice, &chooser->undecided)
		enter(chooser, choice);
	chooser->undecided.count = chooser->cells.count = chooser->strikes = 0;
}

void chooser_open(struct chooser *chooser, struct timeline timeline, int tid,
		  struct locator *locator)
{
	*chooser = (struct chooser){.tid = tid, .locator = locator, .timeline = timeline};
	vec_push(&chooser->steps, timeline.now);
}

void chooser_reach(struct chooser *chooser, uint64_t moment)
{
	struct timeline *timeline = &chooser->timeline;
	timeline->until = MAX(timeline->until, moment);
	timeline->wide_until = MAX(timeline->wide_until, moment);
	while (timeline_advance(timeline)) {
		vec_push(&chooser->steps, timeline->now);
		chooser->changes_anywhere |= timeline->now.cause == STEP_ANYWHERE;
	}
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

struct choice *chooser_add(struct chooser *chooser, struct choice choice, uint64_t since,
			   uint64_t until)
{
	const struct choice *before =
	    chooser->undecided.count ? vec_last(&chooser->undecided) : NULL;
	uint32_t first = step_at(chooser, since, before ? before->first : chooser->decided);
	uint32_t last = step_at(chooser, until, first);
	if (last + 1 < chooser->steps.count &&
	    chooser->steps.items[last + 1].version.moment >= MOMENT_UNPLACED)
		last = (uint32_t)chooser->steps.count - 1;
	choice.cut_short = last - first >= PLAN_MOST_CANDIDATES;
	last = MIN(last, first + PLAN_MOST_CANDIDATES - 1);
	choice.first = first;
	choice.last = last;
	choice.cells = chooser->cells.count;
	vec_push(&chooser->undecided, choice);
	for (uint32_t step = first; step <= last; step++)
		vec_push(&chooser->cells, (struct cell){0});
	return vec_last(&chooser->undecided);
}

void chooser_settle(struct chooser *chooser)
{
	const struct choice *newest = vec_last(&chooser->undecided);
	bool another_fits = false;
	for (uint32_t step = newest->first + 1; step <= newest->last; step++)
		another_fits = another_fits || !chooser_cell(chooser, newest, step)->misfit;
	bool struck = another_fits &&
		      chooser_cell(chooser, newest, newest->first)->misfit >= COST_DISAGREEMENT;
	chooser->strikes = struck ? chooser->strikes + 1 : 0;
	if (newest->first == newest->last || chooser->strikes == MOST_STRIKES ||
	    chooser->cells.count > MOST_CELLS)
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

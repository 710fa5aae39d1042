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

static int system_call_at(struct version_search *version_search, struct version version,
			  uint64_t return_address)
{
	struct absence absence;
	locator_try(version_search->locator, version, false);
	const struct placement *placement =
	    locator_place(version_search->locator, return_address - 4, &absence);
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
static uint64_t step_cost(struct version_search *version_search, uint32_t step,
			  struct boundary boundary)
{
	enum step_cause cause = version_search->steps.items[step].cause;
	int cpu = version_search->steps.items[step].cpu;
	if (cause == STEP_ANYWHERE)
		return 0;
	if (boundary.kind == BOUNDARY_NONE)
		return COST_WITHOUT_KERNEL;
	if (cause == STEP_SWITCH)
		return 0;
	if (boundary.system_call_return && (cpu < 0 || boundary.cpu < 0 || cpu == boundary.cpu)) {
		int number =
		    system_call_at(version_search, version_search->steps.items[step - 1].version,
				   boundary.system_call_return);
		if (number == SYSTEM_CALL_UNKNOWN)
			return COST_UNSEEN;
		if (call_causes(number, cause))
			return 0;
	}
	return boundary.kind == BOUNDARY_AWAY ? COST_UNSEEN : COST_OTHER_ENTRY;
}

static void find_reach(struct version_search *version_search, const struct choice *choice)
{
	const struct choice *before = choice > version_search->undecided.items ? choice - 1 : NULL;
	uint32_t from = before ? before->first : version_search->decided;
	uint64_t cost = before ? UNREACHABLE : 0;
	for (uint32_t step = from; step <= choice->last; step++) {
		if (step > from)
			cost += step_cost(version_search, step, choice->before);
		if (before && step <= before->last) {
			const struct cell *cell = version_search_cell(version_search, before, step);
			cost = MIN(cost, cell->reach + cell->misfit);
		}
		if (step >= choice->first)
			version_search_cell(version_search, choice, step)->reach = cost;
	}
}

/* With no segment after it, the path ends at the chunk's last version. */
static void find_finish(struct version_search *version_search, const struct choice *choice,
			const struct choice *after, struct boundary boundary)
{
	uint32_t from =
	    after ? MAX(after->last, choice->last) : (uint32_t)version_search->steps.count - 1;
	uint64_t cost = after ? UNREACHABLE : 0;
	for (uint32_t step = from + 1; step-- > choice->first;) {
		if (step < from)
			cost += step_cost(version_search, step + 1, boundary);
		if (after && step >= after->first && step <= after->last) {
			const struct cell *cell = version_search_cell(version_search, after, step);
			cost = MIN(cost, cell->misfit + cell->finish);
		}
		if (step <= choice->last)
			version_search_cell(version_search, choice, step)->finish = cost;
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

static void enter(struct version_search *version_search, const struct choice *choice)
{
	uint32_t first = choice->first, last = first;
	for (uint32_t step = first + 1; step <= choice->last; step++) {
		uint64_t best = path_cost(version_search_cell(version_search, choice, first));
		uint64_t cost = path_cost(version_search_cell(version_search, choice, step));
		first = cost < best ? step : first;
		last = cost <= best ? step : last;
	}
	version_search->decided = first;

	struct version between[MOST_BETWEEN];
	struct view view = {.first = version_search->steps.items[first].version,
			    .last = version_search->steps.items[last].version,
			    .between = between};
	uint64_t best = path_cost(version_search_cell(version_search, choice, first));
	for (uint32_t step = first + 1; step < last; step++) {
		if (path_cost(version_search_cell(version_search, choice, step)) > best)
			continue;
		view.any_between = view.between_count == MOST_BETWEEN;
		if (!view.any_between)
			between[view.between_count++] = version_search->steps.items[step].version;
	}
	if (version_search->entered == choice->schedule && same_view(&view, &version_search->entry))
		return;
	view.between = view.between_count ? arena_copy(&choice->schedule->arena, between,
						       view.between_count * sizeof *between)
					  : NULL;
	version_search->entered = choice->schedule;
	version_search->entry = view;
	vec_push(&choice->schedule->entries,
		 (struct scheduled){version_search->tid, choice->position, view});
}

static void decide(struct version_search *version_search)
{
	struct choice *choices = version_search->undecided.items;
	if (version_search->cells.count > 1) {
		vec_each (choice, &version_search->undecided)
			find_reach(version_search, choice);
		for (size_t i = version_search->undecided.count - 1; i > 0; i--)
			find_finish(version_search, &choices[i - 1], &choices[i],
				    choices[i].before);
	}
	vec_each (choice, &version_search->undecided)
		enter(version_search, choice);
	version_search->undecided.count = version_search->cells.count = version_search->strikes = 0;
}

void version_search_open(struct version_search *version_search, struct timeline timeline, int tid,
			 struct locator *locator)
{
	*version_search =
	    (struct version_search){.tid = tid, .locator = locator, .timeline = timeline};
	vec_push(&version_search->steps, timeline.now);
}

void version_search_reach(struct version_search *version_search, uint64_t moment)
{
	struct timeline *timeline = &version_search->timeline;
	timeline->until = MAX(timeline->until, moment);
	timeline->wide_until = MAX(timeline->wide_until, moment);
	while (timeline_advance(timeline)) {
		vec_push(&version_search->steps, timeline->now);
		version_search->changes_anywhere |= timeline->now.cause == STEP_ANYWHERE;
	}
}

/* The last step taken by that moment, but none before `least`. */
static uint32_t step_at(const struct version_search *version_search, uint64_t moment,
			uint32_t least)
{
	uint32_t high = (uint32_t)version_search->steps.count - 1;
	while (least < high) {
		uint32_t middle = high - (high - least) / 2;
		if (version_search->steps.items[middle].version.moment <= moment)
			least = middle;
		else
			high = middle - 1;
	}
	return least;
}

struct choice *version_search_add(struct version_search *version_search, struct choice choice,
				  uint64_t since, uint64_t until)
{
	const struct choice *before =
	    version_search->undecided.count ? vec_last(&version_search->undecided) : NULL;
	uint32_t first =
	    step_at(version_search, since, before ? before->first : version_search->decided);
	uint32_t last = step_at(version_search, until, first);
	if (last + 1 < version_search->steps.count &&
	    version_search->steps.items[last + 1].version.moment >= MOMENT_UNPLACED)
		last = (uint32_t)version_search->steps.count - 1;
	choice.cut_short = last - first >= PLAN_MOST_CANDIDATES;
	last = MIN(last, first + PLAN_MOST_CANDIDATES - 1);
	choice.first = first;
	choice.last = last;
	choice.cells = version_search->cells.count;
	vec_push(&version_search->undecided, choice);
	for (uint32_t step = first; step <= last; step++)
		vec_push(&version_search->cells, (struct cell){0});
	return vec_last(&version_search->undecided);
}

void version_search_settle(struct version_search *version_search)
{
	const struct choice *newest = vec_last(&version_search->undecided);
	bool another_fits = false;
	for (uint32_t step = newest->first + 1; step <= newest->last; step++)
		another_fits =
		    another_fits || !version_search_cell(version_search, newest, step)->misfit;
	bool struck =
	    another_fits &&
	    version_search_cell(version_search, newest, newest->first)->misfit >= COST_DISAGREEMENT;
	version_search->strikes = struck ? version_search->strikes + 1 : 0;
	if (newest->first == newest->last || version_search->strikes == MOST_STRIKES ||
	    version_search->cells.count > MOST_CELLS)
		decide(version_search);
}

void version_search_close(struct version_search *version_search, struct boundary boundary)
{
	if (version_search->undecided.count) {
		find_finish(version_search, vec_last(&version_search->undecided), NULL, boundary);
		decide(version_search);
	}
	vec_free(&version_search->steps);
	vec_free(&version_search->undecided);
	vec_free(&version_search->cells);
}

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

static int system_call_at(struct version_search *search, struct version version,
			  uint64_t return_address)
{
	struct absence absence;
	locator_try(search->locator, version, false);
	const struct placement *placement =
	    locator_place(search->locator, return_address - 4, &absence);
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

/* The cost of going from the step before to this one, at that boundary. */
static uint64_t step_cost(struct version_search *search, uint32_t step, struct boundary boundary)
{
	enum step_cause cause = search->steps.items[step].cause;
	int cpu = search->steps.items[step].cpu;
	if (cause == STEP_ANYWHERE)
		return 0;
	if (boundary.kind == BOUNDARY_NONE)
		return COST_WITHOUT_KERNEL;
	if (cause == STEP_SWITCH)
		return 0;
	if (boundary.system_call_return && (cpu < 0 || boundary.cpu < 0 || cpu == boundary.cpu)) {
		int number = system_call_at(search, search->steps.items[step - 1].version,
					    boundary.system_call_return);
		if (number == SYSTEM_CALL_UNKNOWN)
			return COST_UNSEEN;
		if (call_causes(number, cause))
			return 0;
	}
	return boundary.kind == BOUNDARY_AWAY ? COST_UNSEEN : COST_OTHER_ENTRY;
}

static void pass_forward(struct version_search *search, const struct choice *choice)
{
	const struct choice *before = choice > search->undecided.items ? choice - 1 : NULL;
	uint32_t from = before ? before->first : search->decided;
	uint64_t cost = before ? UNREACHABLE : 0;
	for (uint32_t step = from; step <= choice->last; step++) {
		if (step > from)
			cost += step_cost(search, step, choice->before);
		if (before && step <= before->last) {
			const struct cell *cell = version_search_cell(search, before, step);
			cost = MIN(cost, cell->forward + cell->misfit);
		}
		if (step >= choice->first)
			version_search_cell(search, choice, step)->forward = cost;
	}
}

/* With no segment after it, the path ends at the chunk's last version. */
static void pass_backward(struct version_search *search, const struct choice *choice,
			  const struct choice *after, struct boundary boundary)
{
	uint32_t from = after ? MAX(after->last, choice->last) : (uint32_t)search->steps.count - 1;
	uint64_t cost = after ? UNREACHABLE : 0;
	for (uint32_t step = from + 1; step-- > choice->first;) {
		if (step < from)
			cost += step_cost(search, step + 1, boundary);
		if (after && step >= after->first && step <= after->last) {
			const struct cell *cell = version_search_cell(search, after, step);
			cost = MIN(cost, cell->misfit + cell->backward);
		}
		if (step <= choice->last)
			version_search_cell(search, choice, step)->backward = cost;
	}
}

static uint64_t path_cost(const struct cell *cell)
{
	return cell->forward + cell->misfit + cell->backward;
}

static bool same_view(const struct view *a, const struct view *b)
{
	return a->first.moment == b->first.moment && a->last.moment == b->last.moment &&
	       a->any_between == b->any_between && a->between_count == b->between_count &&
	       (!a->between_count ||
		!memcmp(a->between, b->between, a->between_count * sizeof *a->between));
}

static void enter(struct version_search *search, const struct choice *choice)
{
	uint32_t first = choice->first, last = first;
	for (uint32_t step = first + 1; step <= choice->last; step++) {
		uint64_t best = path_cost(version_search_cell(search, choice, first));
		uint64_t cost = path_cost(version_search_cell(search, choice, step));
		first = cost < best ? step : first;
		last = cost <= best ? step : last;
	}
	search->decided = first;

	struct version between[MOST_BETWEEN];
	struct view view = {.first = search->steps.items[first].version,
			    .last = search->steps.items[last].version,
			    .between = between};
	uint64_t best = path_cost(version_search_cell(search, choice, first));
	for (uint32_t step = first + 1; step < last; step++) {
		if (path_cost(version_search_cell(search, choice, step)) > best)
			continue;
		view.any_between = view.between_count == MOST_BETWEEN;
		if (!view.any_between)
			between[view.between_count++] = search->steps.items[step].version;
	}
	if (search->entered == choice->schedule && same_view(&view, &search->entry))
		return;
	view.between = view.between_count ? arena_copy(&choice->schedule->arena, between,
						       view.between_count * sizeof *between)
					  : NULL;
	search->entered = choice->schedule;
	search->entry = view;
	vec_push(&choice->schedule->entries,
		 (struct scheduled){search->tid, choice->position, view});
}

static void decide(struct version_search *search)
{
	struct choice *choices = search->undecided.items;
	if (search->cells.count > 1) {
		vec_each (choice, &search->undecided)
			pass_forward(search, choice);
		for (size_t i = search->undecided.count - 1; i > 0; i--)
			pass_backward(search, &choices[i - 1], &choices[i], choices[i].before);
	}
	vec_each (choice, &search->undecided)
		enter(search, choice);
	search->undecided.count = search->cells.count = search->strikes = 0;
}

void version_search_open(struct version_search *search, struct timeline timeline, int tid,
			 struct locator *locator)
{
	*search = (struct version_search){.tid = tid, .locator = locator, .timeline = timeline};
	vec_push(&search->steps, timeline.now);
}

void version_search_reach(struct version_search *search, uint64_t moment)
{
	struct timeline *timeline = &search->timeline;
	timeline->until = MAX(timeline->until, moment);
	timeline->wide_until = MAX(timeline->wide_until, moment);
	while (timeline_advance(timeline)) {
		vec_push(&search->steps, timeline->now);
		search->changes_anywhere |= timeline->now.cause == STEP_ANYWHERE;
	}
}

/* The last step taken by that moment, but none before `least`. */
static uint32_t step_at(const struct version_search *search, uint64_t moment, uint32_t least)
{
	uint32_t high = (uint32_t)search->steps.count - 1;
	while (least < high) {
		uint32_t middle = high - (high - least) / 2;
		if (search->steps.items[middle].version.moment <= moment)
			least = middle;
		else
			high = middle - 1;
	}
	return least;
}

struct choice *version_search_add(struct version_search *search, struct choice choice,
				  uint64_t since, uint64_t until)
{
	const struct choice *before = search->undecided.count ? vec_last(&search->undecided) : NULL;
	uint32_t first = step_at(search, since, before ? before->first : search->decided);
	uint32_t last = step_at(search, until, first);
	if (last + 1 < search->steps.count &&
	    search->steps.items[last + 1].version.moment >= MOMENT_UNPLACED)
		last = (uint32_t)search->steps.count - 1;
	choice.cut_short = last - first >= PLAN_MOST_CANDIDATES;
	last = MIN(last, first + PLAN_MOST_CANDIDATES - 1);
	choice.first = first;
	choice.last = last;
	choice.cells = search->cells.count;
	vec_push(&search->undecided, choice);
	for (uint32_t step = first; step <= last; step++)
		vec_push(&search->cells, (struct cell){0});
	return vec_last(&search->undecided);
}

void version_search_settle(struct version_search *search)
{
	const struct choice *newest = vec_last(&search->undecided);
	bool another_fits = false;
	for (uint32_t step = newest->first + 1; step <= newest->last; step++)
		another_fits = another_fits || !version_search_cell(search, newest, step)->misfit;
	bool struck = another_fits && version_search_cell(search, newest, newest->first)->misfit >=
					  COST_DISAGREEMENT;
	search->strikes = struck ? search->strikes + 1 : 0;
	if (newest->first == newest->last || search->strikes == MOST_STRIKES ||
	    search->cells.count > MOST_CELLS)
		decide(search);
}

void version_search_close(struct version_search *search, struct boundary boundary)
{
	if (search->undecided.count) {
		pass_backward(search, vec_last(&search->undecided), NULL, boundary);
		decide(search);
	}
	vec_free(&search->steps);
	vec_free(&search->undecided);
	vec_free(&search->cells);
}

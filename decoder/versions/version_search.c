#include "decoder/versions/version_search.h"

enum {
	BEAM_STEPS = 16,                   /* how far it reaches to each side of the best step */
	BEAM_COST = 8 * COST_DISAGREEMENT, /* an older step that is this much dearer drops out */

	MOST_CELLS = 1 << 17, /* past this, the older half is decided on the evidence so far */
	MOST_BETWEEN = 2 * BEAM_STEPS, /* versions that a view lists */
};

#define UNREACHABLE (UINT64_MAX / 4)

/* The least costs of the paths that cross one boundary, as far as some step. */
struct crossing {
	uint64_t staying; /* in one thread and program, which should go on where it stopped */
	uint64_t leaving;
};

static void cross_step(struct version_search *search, struct crossing *paths, uint32_t number,
		       const struct boundary *boundary)
{
	const struct step *step = &search->steps.items[number];
	uint64_t cost = transition_step_cost(search->locator, step, boundary);
	if (step->cause == STEP_SWITCH || step->cause == STEP_EXEC)
		*paths = (struct crossing){UNREACHABLE, MIN(paths->staying, paths->leaving)};
	paths->staying += cost;
	paths->leaving += cost;
}

static uint64_t cheapest(struct crossing paths, const struct boundary *boundary)
{
	return MIN(paths.staying + transition_stay_cost(boundary), paths.leaving);
}

static void pass_forward(struct version_search *search, const struct choice *choice)
{
	const struct choice *before = choice > search->columns.items ? choice - 1 : NULL;
	uint32_t from = before ? before->first : 0;
	struct crossing paths = {before ? UNREACHABLE : 0, UNREACHABLE};
	for (uint32_t step = from; step <= choice->last; step++) {
		if (step > from)
			cross_step(search, &paths, step, &choice->before);
		if (before && step <= before->last) {
			const struct cell *cell = version_search_cell(search, before, step);
			paths.staying = MIN(paths.staying, cell->forward + cell->misfit);
		}
		if (step >= choice->first)
			version_search_cell(search, choice, step)->forward =
			    cheapest(paths, &choice->before);
	}
}

/* With no segment after it, the path ends at the chunk's last version. */
static void pass_backward(struct version_search *search, const struct choice *choice,
			  const struct choice *after, const struct boundary *boundary)
{
	uint32_t from = after ? MAX(after->last, choice->last) : (uint32_t)search->steps.count - 1;
	struct crossing paths = {after ? UNREACHABLE : 0, UNREACHABLE};
	for (uint32_t step = from + 1; step-- > choice->first;) {
		if (step < from)
			cross_step(search, &paths, step + 1, boundary);
		if (after && step >= after->first && step <= after->last) {
			const struct cell *cell = version_search_cell(search, after, step);
			paths.staying = MIN(paths.staying, cell->misfit + cell->backward);
		}
		if (step <= choice->last)
			version_search_cell(search, choice, step)->backward =
			    cheapest(paths, boundary);
	}
}

static uint64_t path_cost(const struct version_search *search, const struct choice *choice,
			  uint32_t step)
{
	const struct cell *cell = version_search_cell(search, choice, step);
	return cell->forward + cell->misfit + cell->backward;
}

/* The steps of a column that lie on a cheapest path: the two outermost, and perhaps more. */
struct tie {
	uint32_t first, last;
	uint64_t cost;
};

static struct tie find_tie(const struct version_search *search, const struct choice *choice)
{
	struct tie tie = {.cost = UINT64_MAX};
	for (uint32_t step = choice->first; step <= choice->last; step++) {
		uint64_t cost = path_cost(search, choice, step);
		if (cost < tie.cost)
			tie = (struct tie){step, step, cost};
		else if (cost == tie.cost)
			tie.last = step;
	}
	return tie;
}

static void rule_out_by_stops(struct version_search *search, size_t end)
{
	VEC(struct candidate) tied = {0};
	if (!search->resumption)
		search->resumption = resumption_new();
	for (size_t i = search->decided; i < end; i++) {
		const struct choice *choice = &search->columns.items[i];
		if (choice->in_kernel)
			continue;
		struct tie tie = find_tie(search, choice);
		tied.count = 0;
		for (uint32_t step = tie.first; step <= tie.last; step++)
			if (path_cost(search, choice, step) == tie.cost)
				vec_push(
				    &tied,
				    (struct candidate){
					step, &version_search_cell(search, choice, step)->misfit});
		resumption_add(search->resumption, search->steps.items, tied.items, tied.count,
			       choice->before.resume, choice->stop);
	}
	resumption_settle(search->resumption);
	vec_free(&tied);
}

/* The kernel is then at work on the thread's own call, and the old name holds until it is done. */
static bool are_own_steps(const struct version_search *search, struct tie tie)
{
	for (uint32_t step = tie.first + 1; step <= tie.last; step++)
		if (!step_is_own(search->steps.items[step].cause))
			return false;
	return true;
}

static bool same_view(const struct view *a, const struct view *b)
{
	return a->first.moment == b->first.moment && a->last.moment == b->last.moment &&
	       a->any_between == b->any_between && a->guessed == b->guessed &&
	       a->between_count == b->between_count &&
	       (!a->between_count ||
		!memcmp(a->between, b->between, a->between_count * sizeof *a->between));
}

static void enter(struct version_search *search, const struct choice *choice)
{
	struct tie tie = find_tie(search, choice);
	if (choice->in_kernel && are_own_steps(search, tie))
		tie.last = tie.first;
	struct version between[MOST_BETWEEN];
	struct view view = {.first = search->steps.items[tie.first].version,
			    .last = search->steps.items[tie.last].version,
			    .between = between,
			    /* Only timestamps say where in the kernel's code a switch was. */
			    .guessed = choice->in_kernel && search->switches && !search->stamped};
	for (uint32_t step = tie.first + 1; step < tie.last; step++) {
		if (path_cost(search, choice, step) > tie.cost)
			continue;
		view.any_between = view.between_count == MOST_BETWEEN;
		if (!view.any_between)
			between[view.between_count++] = search->steps.items[step].version;
	}
	if (tie.first < tie.last && !choice->in_kernel)
		choice->schedule->has_doubt |=
		    !choice->same_code || view.first.thread_state != view.last.thread_state;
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

static void drop_columns(struct version_search *search, size_t count)
{
	size_t cells = search->columns.items[count].cells;
	search->columns.count -= count;
	search->cells.count -= cells;
	memmove(search->columns.items, search->columns.items + count,
		search->columns.count * sizeof(struct choice));
	memmove(search->cells.items, search->cells.items + cells,
		search->cells.count * sizeof(struct cell));
	vec_each (choice, &search->columns)
		choice->cells -= cells;
}

/* Decides the columns before that one, on the evidence of all. */
static void decide(struct version_search *search, size_t end)
{
	struct choice *columns = search->columns.items;
	for (size_t i = search->columns.count - 1; i > search->decided; i--)
		pass_backward(search, &columns[i - 1], &columns[i], &columns[i].before);
	if (search->switches)
		rule_out_by_stops(search, end);
	for (size_t i = search->decided; i < end; i++)
		enter(search, &columns[i]);
	drop_columns(search, end - 1);
	search->decided = 1;
}

void version_search_open(struct version_search *search, struct timeline timeline, int tid,
			 struct locator *locator)
{
	*search = (struct version_search){.tid = tid, .locator = locator, .timeline = timeline};
	vec_push(&search->steps, timeline.now);
}

static void add_step(struct version_search *search, struct step step)
{
	uint32_t number = (uint32_t)search->steps.count;
	struct table_entry *like = table_insert(&search->last_like, step.brings, step.brings_at);
	if (like->number)
		search->steps.items[like->number].next_like = number;
	if (like->number <= search->best)
		search->novel = number;
	like->number = number;
	vec_push(&search->steps, step);
	search->changes_anywhere |= step.cause == STEP_ANYWHERE;
	search->switches |= step.turn > 0;
}

void version_search_reach(struct version_search *search, uint64_t moment)
{
	struct timeline *timeline = &search->timeline;
	timeline->until = MAX(timeline->until, moment);
	timeline->wide_until = MAX(timeline->wide_until, moment);
	while (timeline_advance(timeline))
		add_step(search, timeline->now);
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

/*
 * The beam takes in the next step of each kind. A later one only repeats code or a thread that is
 * in the beam already, so it would explain no trace that the beam does not.
 */
static void move_beam(struct version_search *search, uint32_t best)
{
	while (search->best < best) {
		uint32_t next = search->steps.items[++search->best].next_like;
		search->novel = MAX(search->novel, next);
	}
}

struct choice *version_search_add(struct version_search *search, struct choice choice,
				  uint64_t since, uint64_t until)
{
	uint32_t first = step_at(search, since, search->floor);
	uint32_t last = step_at(search, until, first);
	if (last + 1 < search->steps.count &&
	    search->steps.items[last + 1].version.moment >= MOMENT_UNPLACED)
		last = (uint32_t)search->steps.count - 1;
	move_beam(search, first);
	last = MIN(last, MAX(search->best + BEAM_STEPS, search->novel));
	choice.cut_short = last - first >= PLAN_MOST_CANDIDATES;
	choice.first = first;
	choice.last = MIN(last, first + PLAN_MOST_CANDIDATES - 1);
	choice.cells = search->cells.count;
	vec_push(&search->columns, choice);
	for (uint32_t step = first; step <= choice.last; step++)
		vec_push(&search->cells, (struct cell){0});
	return vec_last(&search->columns);
}

/* The newest column has no backward costs yet. */
static void raise_floor(struct version_search *search, const struct choice *newest)
{
	struct tie best = find_tie(search, newest);
	search->floor = MAX(newest->first + BEAM_STEPS, best.first) - BEAM_STEPS;
	while (path_cost(search, newest, search->floor) >= best.cost + BEAM_COST)
		search->floor++;
	move_beam(search, best.first);
}

void version_search_settle(struct version_search *search)
{
	const struct choice *newest = vec_last(&search->columns);
	pass_forward(search, newest);
	raise_floor(search, newest);
	if (newest->first == newest->last)
		decide(search, search->columns.count);
	else if (search->cells.count > MOST_CELLS)
		decide(search, search->columns.count / 2 + 1);
}

void version_search_close(struct version_search *search, struct boundary boundary)
{
	if (search->columns.count > search->decided) {
		pass_backward(search, vec_last(&search->columns), NULL, &boundary);
		decide(search, search->columns.count);
	}
	vec_free(&search->steps);
	vec_free(&search->columns);
	vec_free(&search->cells);
	table_free(&search->last_like);
	resumption_free(search->resumption);
}

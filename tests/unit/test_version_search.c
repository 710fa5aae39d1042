/* The Viterbi search, against a search of every path. */
#include "unit.h"

#include "decoder/versions/version_search.h"

enum {
	STEPS = 4,
	SEGMENTS = 5,
	TID = 7,
};

struct trellis {
	enum step_cause cause; /* of every step */
	enum boundary_kind before[SEGMENTS];
	uint64_t misfits[SEGMENTS][STEPS];
};

/* A step's moment is its number. */
static void search(const struct trellis *trellis, struct versions found[SEGMENTS])
{
	struct schedule *schedule = memory_zeroed(1, sizeof *schedule);
	struct version_search search;
	version_search_open(&search, (struct timeline){0}, TID, NULL);
	for (uint64_t step = 1; step < STEPS; step++)
		vec_push(&search.steps,
			 (struct step){.version.moment = step, .cause = trellis->cause});
	for (size_t i = 0; i < SEGMENTS; i++) {
		struct choice segment = {
		    .schedule = schedule, .position = i, .before = {.kind = trellis->before[i]}};
		const struct choice *choice = version_search_add(&search, segment, 0, STEPS);
		for (uint32_t step = 0; step < STEPS; step++)
			version_search_cell(&search, choice, step)->misfit =
			    trellis->misfits[i][step];
		version_search_settle(&search);
	}
	version_search_close(&search, (struct boundary){.kind = BOUNDARY_NONE});

	schedule_sort(schedule);
	for (size_t i = 0; i < SEGMENTS; i++) {
		uint64_t until;
		struct view view = schedule_find(schedule, TID, i, &until)->view;
		found[i] = (struct versions){view.first.moment, view.last.moment};
	}
	schedule_free(schedule);
}

/* A path is a number with one digit for each segment. UINT64_MAX if it goes back. */
static uint64_t cost_of(const struct trellis *trellis, unsigned path)
{
	uint64_t cost = 0;
	for (unsigned i = 0, before = 0; i < SEGMENTS; i++, before = path % STEPS, path /= STEPS) {
		if (path % STEPS < before)
			return UINT64_MAX;
		cost += trellis->misfits[i][path % STEPS];
	}
	return cost;
}

static void search_every_path(const struct trellis *trellis, struct versions found[SEGMENTS])
{
	uint64_t least = UINT64_MAX;
	for (unsigned path = 0; path < STEPS * STEPS * STEPS * STEPS * STEPS; path++) {
		uint64_t cost = cost_of(trellis, path);
		for (unsigned i = 0, rest = path; cost <= least && i < SEGMENTS;
		     i++, rest /= STEPS) {
			uint64_t step = rest % STEPS;
			if (cost < least)
				found[i] = (struct versions){step, step};
			found[i] =
			    (struct versions){MIN(found[i].first, step), MAX(found[i].last, step)};
		}
		least = MIN(least, cost);
	}
}

static void each_segment_gets_the_versions_on_all_cheapest_paths(void **state)
{
	(void)state;
	unsigned seed = 1;
	for (int round = 0; round < 300; round++) {
		struct trellis trellis = {.cause = STEP_ANYWHERE};
		for (size_t i = 0; i < (size_t)SEGMENTS * STEPS; i++)
			trellis.misfits[i / STEPS][i % STEPS] =
			    (uint64_t)(rand_r(&seed) % 3) * COST_DISAGREEMENT;
		struct versions found[SEGMENTS], expected[SEGMENTS];
		search(&trellis, found);
		search_every_path(&trellis, expected);
		assert_memory_equal(found, expected, sizeof found);
	}
}

static void a_thread_changes_its_own_map_only_in_the_kernel(void **state)
{
	(void)state;
	struct trellis trellis = {.cause = STEP_MMAP, .before = {[2] = BOUNDARY_KERNEL}};
	struct versions found[SEGMENTS];
	search(&trellis, found);
	struct versions expected[SEGMENTS] = {{0, 0}, {0, 0}, {3, 3}, {3, 3}, {3, 3}};
	assert_memory_equal(found, expected, sizeof found);
}

static void a_contradiction_outweighs_an_unlikely_place(void **state)
{
	(void)state;
	struct trellis trellis = {.cause = STEP_MMAP,
				  .before = {[2] = BOUNDARY_KERNEL},
				  .misfits = {[1] = {COST_DISAGREEMENT}, [0] = {0, 1}}};
	struct versions found[SEGMENTS];
	search(&trellis, found);
	struct versions expected[SEGMENTS] = {{0, 0}, {1, 1}, {3, 3}, {3, 3}, {3, 3}};
	assert_memory_equal(found, expected, sizeof found);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(each_segment_gets_the_versions_on_all_cheapest_paths),
	    cmocka_unit_test(a_thread_changes_its_own_map_only_in_the_kernel),
	    cmocka_unit_test(a_contradiction_outweighs_an_unlikely_place),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

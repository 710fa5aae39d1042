#include "unit.h"

#include "addrspace/space_set.h"

#define PAGE UINT64_C(0x1000)

/* A space only compares images, so any distinct addresses can stand for them. */
static char image_stand_ins[1 << 17];
#define IMAGE(number) ((struct image *)(void *)&image_stand_ins[number])

enum {
	ANONYMOUS,
	RED,
	BLUE,
	GREEN,
};

static int set_up(void **state)
{
	struct space_set *set = memory_zeroed(1, sizeof *set);
	set->mapping_limit = 1 << 20;
	*state = set;
	return 0;
}

static int tear_down(void **state)
{
	space_set_free(*state);
	free(*state);
	return 0;
}

/* Pages [first, end), with addresses as offsets. */
static struct mapping pages(uint64_t since, uint64_t first, uint64_t end, enum mapping_kind kind,
			    size_t image)
{
	return (struct mapping){.start = first * PAGE,
				.end = end * PAGE,
				.file_offset = first * PAGE,
				.since = since,
				.image = IMAGE(image),
				.kind = kind,
				.tid = 7,
				.executable = true};
}

static void index_all(struct space_set *set)
{
	struct error err;
	assert_true(space_set_index(set, &err));
}

static void expect(const struct space *space, uint64_t page, uint64_t moment, size_t image,
		   uint64_t until)
{
	struct region region;
	assert_true(space_find(space, page * PAGE, moment, &region));
	assert_ptr_equal(region.mapping->image, IMAGE(image));
	assert_int_equal(region.until, until);
}

static void a_new_mapping_covers_what_it_overlaps(void **state)
{
	struct space *space = space_set_add(*state, 1, 0, NULL);
	space_set_map(space, pages(10, 1, 5, MAPPING_FILE, RED));
	space_set_map(space, pages(20, 2, 3, MAPPING_FILE, BLUE));
	index_all(*state);

	expect(space, 2, 19, RED, 20);
	expect(space, 2, 20, BLUE, MOMENT_LAST);
	expect(space, 3, 20, RED, MOMENT_LAST);
	struct region region;
	assert_false(space_find(space, 5 * PAGE, 20, &region));
	assert_true(space_find(space, PAGE, 0, &region));
	assert_int_equal(region.end, 2 * PAGE);
	const struct change *change = space_next_change(space, 0);
	assert_int_equal(change->moment, 20);
	assert_int_equal(change->cause, CHANGE_MMAP);
	assert_int_equal(change->tid, 7);
	assert_null(space_next_change(space, 20));
}

static void a_mapping_lasts_until_the_last_of_it_is_covered(void **state)
{
	struct space *space = space_set_add(*state, 1, 0, NULL);
	space_set_map(space, pages(10, 1, 3, MAPPING_FILE, RED));
	space_set_map(space, pages(15, 1, 2, MAPPING_FILE, RED));
	space_set_map(space, pages(20, 1, 2, MAPPING_FILE, BLUE));
	space_set_map(space, pages(30, 2, 3, MAPPING_FILE, GREEN));
	index_all(*state);

	size_t count;
	const struct mapping *mappings = space_mappings(space, &count);
	assert_int_equal(count, 4);
	assert_int_equal(mappings[0].until, 30);
	assert_int_equal(mappings[1].until, 15);
	assert_int_equal(mappings[2].until, MOMENT_LAST);
}

static void a_hole_in_a_child_takes_its_own_next_mapping_else_its_parents(void **state)
{
	struct space *parent = space_set_add(*state, 1, 0, NULL);
	struct space *child = space_set_add(*state, 2, 20, parent);
	space_set_map(parent, pages(10, 1, 2, MAPPING_FILE, RED));
	space_set_map(parent, pages(30, 1, 4, MAPPING_FILE, BLUE));
	space_set_map(child, pages(40, 2, 3, MAPPING_FILE, GREEN));
	index_all(*state);

	expect(child, 1, 35, RED, MOMENT_LAST);
	expect(child, 2, 35, GREEN, MOMENT_LAST);
	expect(child, 3, 25, BLUE, MOMENT_LAST);
	assert_null(space_next_change(child, 0));
}

static void a_child_inherits_what_was_left_of_each_mapping(void **state)
{
	struct space *parent = space_set_add(*state, 1, 0, NULL);
	struct space *child = space_set_add(*state, 2, 20, parent);
	space_set_map(parent, pages(10, 1, 5, MAPPING_FILE, RED));
	space_set_map(parent, pages(11, 1, 2, MAPPING_FILE, BLUE));
	space_set_map(parent, pages(30, 4, 9, MAPPING_FILE, BLUE));
	space_set_map(child, pages(40, 1, 3, MAPPING_FILE, GREEN));
	index_all(*state);

	size_t count;
	struct mapping *pieces = space_inheritance(child, &count);
	assert_int_equal(count, 2);
	assert_ptr_equal(pieces[0].image, IMAGE(BLUE));
	assert_int_equal(pieces[0].since, 20);
	assert_int_equal(pieces[0].until, 40);
	assert_int_equal(pieces[1].start, 2 * PAGE);
	assert_int_equal(pieces[1].file_offset, 2 * PAGE);
	assert_int_equal(pieces[1].end, 5 * PAGE);
	assert_int_equal(pieces[1].until, MOMENT_LAST);
	free(pieces);
}

static void anonymous_memory_gives_way_to_jit_code(void **state)
{
	struct space *space = space_set_add(*state, 1, 0, NULL);
	space_set_map(space, pages(10, 1, 9, MAPPING_ANONYMOUS, ANONYMOUS));
	space_set_map(space, pages(30, 1, 9, MAPPING_ANONYMOUS, ANONYMOUS));
	space_set_map(space, pages(20, 2, 3, MAPPING_JIT, RED));
	space_set_map(space, pages(40, 2, 3, MAPPING_JIT, BLUE));
	index_all(*state);

	expect(space, 1, 35, ANONYMOUS, MOMENT_LAST);
	expect(space, 2, 15, RED, 40);
	expect(space, 2, 35, RED, 40);
	assert_int_equal(space_next_change(space, 0)->moment, 40);
	assert_int_equal(space_next_change(space, 0)->cause, CHANGE_WRITE);
}

static void data_is_not_code(void **state)
{
	struct space *space = space_set_add(*state, 1, 0, NULL);
	struct mapping data = pages(20, 2, 4, MAPPING_FILE, BLUE);
	data.executable = false;
	space_set_map(space, pages(10, 1, 3, MAPPING_FILE, RED));
	space_set_map(space, data);
	index_all(*state);

	struct region region;
	expect(space, 2, 25, RED, MOMENT_LAST);
	assert_false(space_find(space, 3 * PAGE, 25, &region));
	assert_null(space_next_change(space, 0));
	assert_true(space_find_any(space, 2 * PAGE, 25, &region));
	assert_ptr_equal(region.mapping->image, IMAGE(BLUE));
}

static void mappings_past_the_limit_are_refused(void **state)
{
	struct space_set *set = *state;
	set->mapping_limit = 2;
	struct space *space = space_set_add(set, 1, 0, NULL);
	space_set_map(space, pages(1, 1, 2, MAPPING_FILE, RED));
	space_set_map(space, pages(2, 2, 3, MAPPING_FILE, RED));
	index_all(set);

	struct error err;
	space_set_map(space, pages(3, 3, 4, MAPPING_FILE, RED));
	assert_false(space_set_index(set, &err));
	assert_non_null(strstr(err.message, "more than 2 mappings"));
}

enum {
	MANY = 100000,
	WORK_EACH = 200, /* a few times the depth of a tree of MANY cells */
};

static void a_long_chain_of_forks_takes_n_log_n_work(void **state)
{
	struct space_set *set = *state;
	struct space *space = NULL;
	for (uint64_t n = 1; n <= MANY; n++) {
		space = space_set_add(set, (int)n, 2 * n, space);
		space_set_map(space, pages(2 * n + 1, n, n + 2, MAPPING_FILE, n));
	}
	index_all(set);

	for (uint64_t n = 1; n <= MANY; n++)
		expect(space, n, MOMENT_LAST, n, MOMENT_LAST);
	expect(set->spaces.items[MANY / 2 - 1], 1, 0, 1, MOMENT_LAST);
	assert_in_range(set->tree.steps, MANY, WORK_EACH * MANY);
}

static void jit_code_under_repeated_mprotect_takes_n_log_n_work(void **state)
{
	struct space_set *set = *state;
	struct space *space = space_set_add(set, 1, 0, NULL);
	for (uint64_t n = 1; n <= MANY; n++) {
		uint64_t page = n % (MANY / 2);
		space_set_map(space, pages(2 * n, 0, MANY, MAPPING_ANONYMOUS, ANONYMOUS));
		space_set_map(space, pages(2 * n + 1, page, page + 1, MAPPING_JIT, n));
	}
	index_all(set);

	for (uint64_t n = 1; n <= MANY / 2; n++)
		expect(space, n % (MANY / 2), 0, n, 2 * (n + MANY / 2) + 1);
	assert_in_range(set->tree.steps, MANY, WORK_EACH * MANY);
}

/* The model: for each page of each space, a list of its versions. */

enum {
	MODEL_PAGES = 12,
	MODEL_SPACES = 6,
	MODEL_MOMENTS = 40,
	MODEL_SEEDS = 600,
};

struct model_page {
	const struct mapping *versions[MODEL_MOMENTS]; /* the first may be inherited, or NULL */
	size_t count;
	size_t parent_count; /* how many versions the parent had at the fork */
};

struct model_space {
	struct space *space;
	const struct model_space *parent;
	struct model_page pages[MODEL_PAGES];
	bool changes[MODEL_MOMENTS];
};

struct model {
	struct model_space spaces[MODEL_SPACES];
	size_t count;
	struct mapping mappings[MODEL_MOMENTS];
	unsigned seed;
};

static unsigned pick(struct model *model, size_t count)
{
	return (unsigned)((size_t)rand_r(&model->seed) % count);
}

static void model_fork(struct model *model, struct space_set *set, const struct model_space *parent,
		       uint64_t moment)
{
	struct model_space *child = &model->spaces[model->count++];
	child->space = space_set_add(set, 1, moment, parent ? parent->space : NULL);
	child->parent = parent;
	for (size_t page = 0; page < MODEL_PAGES; page++) {
		child->pages[page].count = 1;
		if (parent) {
			const struct model_page *from = &parent->pages[page];
			child->pages[page].versions[0] = from->versions[from->count - 1];
			child->pages[page].parent_count = from->count;
		}
	}
}

static bool model_keeps(const struct mapping *old, const struct mapping *new)
{
	if (new->kind == MAPPING_ANONYMOUS)
		return old->kind != MAPPING_FILE;
	return old->image == new->image &&
	       old->start - old->file_offset == new->start - new->file_offset;
}

static bool is_first_jit(const struct mapping *old, const struct mapping *new)
{
	return old->kind == MAPPING_ANONYMOUS && new->kind == MAPPING_JIT;
}

static void model_map(struct model *model, struct model_space *space, uint64_t moment)
{
	uint64_t first = pick(model, MODEL_PAGES);
	uint64_t end = first + 1 + pick(model, MIN(MODEL_PAGES - first, 5));
	enum mapping_kind kind = pick(model, MAPPING_JIT + 1);
	size_t image = kind == MAPPING_ANONYMOUS ? ANONYMOUS : 1 + 2 * kind + pick(model, 2);
	struct mapping *mapping = &model->mappings[moment];
	*mapping = pages(moment, first, end, kind, image);
	mapping->file_offset += pick(model, 5) ? 0 : PAGE;
	mapping->executable = pick(model, 10);
	space_set_map(space->space, *mapping);

	for (uint64_t number = first; number < end && mapping->executable; number++) {
		struct model_page *page = &space->pages[number];
		const struct mapping *old = page->versions[page->count - 1];
		if (old && model_keeps(old, mapping))
			continue;
		space->changes[moment] |= old && !is_first_jit(old, mapping);
		page->versions[page->count++] = mapping;
	}
}

/* The next mapping of the nearest ancestor that has one. It may have JIT code on it by then. */
static const struct mapping *model_ancestors_next(const struct model_space *space, size_t number)
{
	for (; space->parent; space = space->parent) {
		const struct model_page *page = &space->parent->pages[number];
		if (space->pages[number].parent_count < page->count)
			return page->versions[space->pages[number].parent_count];
	}
	return NULL;
}

static void check_page(const struct model_space *space, size_t number, uint64_t moment)
{
	const struct model_page *page = &space->pages[number];
	size_t at = 0;
	while (at + 1 < page->count &&
	       (!page->versions[at] || page->versions[at + 1]->since <= moment ||
		is_first_jit(page->versions[at], page->versions[at + 1])))
		at++;
	const struct mapping *expected =
	    page->versions[at] ? page->versions[at] : model_ancestors_next(space, number);

	struct region region;
	uint64_t address = number * PAGE + 8;
	assert_int_equal(space_find(space->space, address, moment, &region), expected != NULL);
	if (!expected)
		return;
	if (page->versions[at] || !is_first_jit(expected, region.mapping))
		assert_int_equal(region.mapping->since, expected->since);
	assert_int_equal(region.until,
			 at + 1 < page->count ? page->versions[at + 1]->since : MOMENT_LAST);
	assert_in_range(region.start, region.mapping->start, address);
	assert_in_range(region.end, address + 1, region.mapping->end);
}

static void check_space(const struct model_space *space)
{
	uint64_t next_change = 0;
	for (uint64_t moment = MODEL_MOMENTS; moment--;) {
		const struct change *change = space_next_change(space->space, moment);
		assert_int_equal(change ? change->moment : 0, next_change);
		if (space->changes[moment])
			next_change = moment;
		for (size_t page = 0; page < MODEL_PAGES; page++)
			check_page(space, page, moment);
	}
}

static void random_histories_match_the_model(void **state)
{
	(void)state;
	for (unsigned seed = 0; seed < MODEL_SEEDS; seed++) {
		struct space_set set = {.mapping_limit = MODEL_MOMENTS};
		struct model model = {.seed = seed};
		model_fork(&model, &set, NULL, MOMENT_FIRST);
		for (uint64_t moment = 1; moment < MODEL_MOMENTS; moment++) {
			struct model_space *space = &model.spaces[pick(&model, model.count)];
			if (model.count < MODEL_SPACES && !pick(&model, 6))
				model_fork(&model, &set, pick(&model, 5) ? space : NULL, moment);
			else
				model_map(&model, space, moment);
		}
		index_all(&set);
		for (size_t i = 0; i < model.count; i++)
			check_space(&model.spaces[i]);
		space_set_free(&set);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
	    TEST(a_new_mapping_covers_what_it_overlaps),
	    TEST(a_mapping_lasts_until_the_last_of_it_is_covered),
	    TEST(a_hole_in_a_child_takes_its_own_next_mapping_else_its_parents),
	    TEST(a_child_inherits_what_was_left_of_each_mapping),
	    TEST(anonymous_memory_gives_way_to_jit_code),
	    TEST(data_is_not_code),
	    TEST(mappings_past_the_limit_are_refused),
	    TEST(a_long_chain_of_forks_takes_n_log_n_work),
	    TEST(jit_code_under_repeated_mprotect_takes_n_log_n_work),
	    cmocka_unit_test(random_histories_match_the_model),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

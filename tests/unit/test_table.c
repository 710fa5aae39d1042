#include "unit.h"

#include "base/table.h"

static void an_empty_table_holds_nothing(void **state)
{
	(void)state;
	struct table table = {0};
	assert_null(table_find(&table, 0, 0));
	assert_null(table_next(&table, NULL));
}

static void inserting_a_key_again_finds_its_entry(void **state)
{
	(void)state;
	struct table table = {0};
	assert_int_equal(table_insert(&table, 0, 0)->number, 0);
	table_insert(&table, 0, 0)->number = 7;
	assert_int_equal(table_insert(&table, 0, 0)->number, 7);
	assert_int_equal(table.count, 1);
	table_free(&table);
	assert_null(table_find(&table, 0, 0));
}

static void entries_survive_growth_and_differ_by_either_key(void **state)
{
	(void)state;
	struct table table = {0};
	for (uint64_t n = 0; n < 10000; n++) {
		assert_null(table_find(&table, n / 100 << 40, n % 100));
		table_insert(&table, n / 100 << 40, n % 100)->number = n;
	}
	for (uint64_t n = 0; n < 10000; n++)
		assert_int_equal(table_find(&table, n / 100 << 40, n % 100)->number, n);
	table_free(&table);
}

static void a_walk_visits_each_entry_once(void **state)
{
	(void)state;
	struct table table = {0};
	for (uint64_t key = 0; key < 64; key++)
		table_insert(&table, key, 0);
	uint64_t seen = 0;
	size_t visits = 0;
	for (struct table_entry *entry = NULL; (entry = table_next(&table, entry)); visits++)
		seen |= UINT64_C(1) << entry->key;
	assert_int_equal(visits, 64);
	assert_int_equal(seen, UINT64_MAX);
	table_free(&table);
}

static void the_hash_gives_the_published_fnv_1a_values(void **state)
{
	(void)state;
	assert_int_equal(table_hash("a", 1), 0xaf63dc4c8601ec8c);
	assert_int_equal(table_hash("foobar", 6), 0x85944171f73967e8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(an_empty_table_holds_nothing),
	    cmocka_unit_test(inserting_a_key_again_finds_its_entry),
	    cmocka_unit_test(entries_survive_growth_and_differ_by_either_key),
	    cmocka_unit_test(a_walk_visits_each_entry_once),
	    cmocka_unit_test(the_hash_gives_the_published_fnv_1a_values),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

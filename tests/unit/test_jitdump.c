#include "unit.h"

#include "base/memory.h"
#include "binaries/jitdump.h"

/* Laid out by the jitdump specification, in 32-bit words. */
/* clang-format off */
static const uint32_t dump_words[] = {
	0x4A695444, 1, 40, 183, 0, 100, 5, 0, 0, 0,                     /* header */
	2, 20, 6, 0, 0,                                                 /* line table */
	0, 64, 7, 0, 100, 101, 0x1000, 0, 0x1000, 0, 4, 0, 9, 0, 0x636261, 0xd65f03c0, /* load */
	1, 64, 8, 0, 100, 102, 0x2000, 0, 0x1000, 0, 0x2000, 0, 4, 0, 9, 0,            /* move */
	3, 16, 9, 0,                                                    /* close */
};
/* clang-format on */

enum {
	HEADER_END = 40,
	LOAD_START = 60,
	MOVE_START = 124,
	CLOSE_START = 188,
};

/* The number of records read from the first `size` bytes with one word changed, or -1. */
static int count_records(size_t size, size_t word, uint32_t value, bool *damaged)
{
	uint32_t words[COUNT_OF(dump_words)];
	memcpy(words, dump_words, sizeof words);
	words[word] = value;
	uint8_t *copy = memcpy(memory_zeroed(size, 1), words, size);

	struct jitdump dump = {0};
	struct jitdump_record record;
	struct error err;
	int count = jitdump_open(&dump, (struct bytes){copy, size}, &err) ? 0 : -1;
	while (count >= 0 && jitdump_next(&dump, &record))
		count++;
	*damaged = dump.damaged;
	free(copy);
	return count;
}

static void loads_and_moves_are_read_and_the_rest_is_skipped(void **state)
{
	(void)state;
	struct jitdump dump;
	struct jitdump_record record;
	struct error err;
	assert_true(jitdump_open(
	    &dump, (struct bytes){(const uint8_t *)dump_words, sizeof dump_words}, &err));
	assert_false(dump.counter_stamps);

	assert_true(jitdump_next(&dump, &record));
	assert_false(record.moved);
	assert_int_equal(record.stamp, 7);
	assert_int_equal(record.tid, 101);
	assert_int_equal(record.address, 0x1000);
	assert_string_equal(record.name, "abc");
	assert_int_equal(record.code.size, 4);
	assert_memory_equal(record.code.data, "\xc0\x03\x5f\xd6", 4);

	assert_true(jitdump_next(&dump, &record));
	assert_true(record.moved);
	assert_int_equal(record.address, 0x2000);
	assert_int_equal(record.size, 4);
	assert_int_equal(record.index, 9);

	assert_false(jitdump_next(&dump, &record));
	assert_false(dump.damaged);
}

static void a_cut_file_gives_its_whole_records(void **state)
{
	(void)state;
	for (size_t size = 0; size < sizeof dump_words; size++) {
		bool damaged;
		int expected =
		    size < HEADER_END ? -1 : (size >= MOVE_START) + (size >= CLOSE_START);
		assert_int_equal(count_records(size, 1, 1, &damaged), expected);
		assert_int_equal(damaged, size > HEADER_END && size != LOAD_START &&
					      size != MOVE_START && size != CLOSE_START);
	}
}

static void impossible_sizes_are_damage(void **state)
{
	(void)state;
	const uint32_t changes[][2] = {{16, 0}, {16, 15}, {16, UINT32_MAX}, {25, 5}, {26, 1}};
	for (size_t i = 0; i < COUNT_OF(changes); i++) {
		bool damaged;
		assert_int_equal(
		    count_records(sizeof dump_words, changes[i][0], changes[i][1], &damaged), 0);
		assert_true(damaged);
	}
}

static void other_magics_versions_and_header_sizes_are_refused(void **state)
{
	(void)state;
	const uint32_t changes[][2] = {{0, 0x4454694A}, {0, 0}, {1, 3}, {2, 8}, {2, 4096}};
	for (size_t i = 0; i < COUNT_OF(changes); i++) {
		bool damaged;
		assert_int_equal(
		    count_records(sizeof dump_words, changes[i][0], changes[i][1], &damaged), -1);
	}
}

static void only_jit_pid_dump_announces_a_file(void **state)
{
	(void)state;
	assert_true(jitdump_is_named("/tmp/jit-12.dump"));
	assert_false(jitdump_is_named("/tmp/jit-.dump"));
	assert_false(jitdump_is_named("/tmp/jit-12.dump.so"));
	assert_false(jitdump_is_named("/jit-12.dump/libjit.so"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(loads_and_moves_are_read_and_the_rest_is_skipped),
	    cmocka_unit_test(a_cut_file_gives_its_whole_records),
	    cmocka_unit_test(impossible_sizes_are_damage),
	    cmocka_unit_test(other_magics_versions_and_header_sizes_are_refused),
	    cmocka_unit_test(only_jit_pid_dump_announces_a_file),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

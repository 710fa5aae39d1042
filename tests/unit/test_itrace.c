/* The values are those of perf's itrace.txt. */
#include "unit.h"

#include "session/itrace.h"

static struct itrace parsed(const char *letters)
{
	struct itrace itrace = {0};
	struct error err;
	assert_true(itrace_parse(&itrace, letters, &err));
	return itrace;
}

static void a_period_counts_instructions_whatever_its_unit(void **state)
{
	(void)state;
	static const struct {
		const char *letters;
		uint64_t period;
	} cases[] = {
	    {"i", 100000},  {"i7", 7},         {"i7i", 7}, {"i7t", 7},  {"i7ns", 7},
	    {"i7us", 7000}, {"i7ms", 7000000}, {"i0", 1},  {"i0ms", 1}, {"i5ii", 5},
	};
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
		assert_int_equal(parsed(cases[i].letters).period, cases[i].period);
}

static void each_size_has_its_own_default(void **state)
{
	(void)state;
	struct itrace itrace = parsed("lgL3G1024");
	assert_int_equal(itrace.branch_stack_size, 64);
	assert_int_equal(itrace.callchain_size, 16);
	assert_int_equal(itrace.added_branch_stack_size, 3);
	assert_int_equal(itrace.added_callchain_size, 1024);
}

static void a_unit_is_not_read_as_letters(void **state)
{
	(void)state;
	struct itrace itrace = parsed("i0nss1000000, b");
	assert_int_equal(itrace.period, 1);
	assert_int_equal(itrace.skip, 1000000);
	assert_true(itrace.branches);
}

static void clock_letters_choose_no_samples(void **state)
{
	(void)state;
	struct itrace itrace = parsed("TZs4");
	assert_true(itrace.trust_stamps && itrace.timeless);
	assert_false(itrace_chooses_samples(&itrace));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(a_period_counts_instructions_whatever_its_unit),
	    cmocka_unit_test(each_size_has_its_own_default),
	    cmocka_unit_test(a_unit_is_not_read_as_letters),
	    cmocka_unit_test(clock_letters_choose_no_samples),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "analysis/latency/distribution.h"
#include "unit.h"

static struct distribution of_range(uint64_t first, uint64_t last)
{
	struct distribution distribution = {0};
	for (uint64_t value = last; value >= first; value--)
		distribution_add(&distribution, value);
	return distribution;
}

static void percentiles_are_by_nearest_rank(void **state)
{
	(void)state;
	struct distribution distribution = of_range(1, 200);
	distribution_finish(&distribution);
	assert_false(distribution.rounded);
	assert_int_equal(distribution_percentile(&distribution, 50), 100);
	assert_int_equal(distribution_percentile(&distribution, 99), 198);
	assert_int_equal(distribution.sum, 200 * 201 / 2);
	distribution_free(&distribution);
}

static void a_million_values_are_rounded_into_a_few_thousand(void **state)
{
	(void)state;
	struct distribution distribution = of_range(1001, 1001000);
	assert_true(distribution.counts.count <= DISTRIBUTION_EXACT_VALUES);
	distribution_finish(&distribution);
	assert_true(distribution.rounded);
	assert_int_equal(distribution.count, 1000000);
	assert_int_equal(distribution.min, 1001);
	assert_int_equal(distribution.max, 1001000);
	assert_in_range(distribution_percentile(&distribution, 50), 501000 * 996 / 1000, 501000);
	assert_true(distribution_is_percentile(&distribution, 50, 501000));
	distribution_free(&distribution);
}

static void a_histogram_is_as_fine_as_its_bins_allow(void **state)
{
	(void)state;
	struct distribution distribution = of_range(64, 127);
	distribution_add(&distribution, 9000);
	distribution_finish(&distribution);
	distribution_bins bins = distribution_histogram(&distribution, 5);
	static const struct distribution_bin expected[] = {
	    {64, 79, 16}, {80, 95, 16}, {96, 111, 16}, {112, 127, 16}, {9000, 9000, 1}};
	assert_int_equal(bins.count, 5);
	assert_memory_equal(bins.items, expected, sizeof expected);
	vec_free(&bins);
	distribution_free(&distribution);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(percentiles_are_by_nearest_rank),
	    cmocka_unit_test(a_million_values_are_rounded_into_a_few_thousand),
	    cmocka_unit_test(a_histogram_is_as_fine_as_its_bins_allow),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

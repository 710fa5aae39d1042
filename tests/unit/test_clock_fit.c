#include "analysis/samples/clock_fit.h"
#include "unit.h"

/* Too large for a double to hold to the tick. */
#define EPOCH ((uint64_t)1 << 62)

static void assert_maps(const struct clock_fit *fit, uint64_t stamp, uint64_t moment)
{
	assert_float_equal(clock_fit_lead(fit, stamp, moment), 0, 1e-3);
}

static void one_span_fills_its_bounds(void **state)
{
	(void)state;
	struct clock_span span = {EPOCH, EPOCH + 100, 5000, 5400};
	struct clock_fit fit = clock_fit_find(&span, 1);
	assert_maps(&fit, EPOCH, 5000);
	assert_maps(&fit, EPOCH + 25, 5100);
	assert_true(clock_fit_lead(&fit, EPOCH + 25, 5101) < 0);
}

/* The clock is moment = 1000 + 10 * tick. Only the inner bounds touch that line. */
static void the_tightest_bounds_decide(void **state)
{
	(void)state;
	struct clock_span spans[] = {
	    {EPOCH + 10, EPOCH + 20, 0, 1500},
	    {EPOCH + 100, EPOCH + 200, 2000, 3500},
	    {EPOCH + 300, EPOCH + 400, 3500, 5000},
	    {EPOCH + 500, EPOCH + 600, 5000, 9000},
	};
	struct clock_fit fit = clock_fit_find(spans, 4);
	assert_maps(&fit, EPOCH, 1000);
	assert_maps(&fit, EPOCH + 600, 7000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(one_span_fills_its_bounds),
	    cmocka_unit_test(the_tightest_bounds_decide),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

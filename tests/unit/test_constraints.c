#include "decoder/patching/constraints.h"

#include <string.h>

#include "unit.h"

/* A and B are capabilities, K and L keys, and S is soft and false. */
static const char names[] = "ABKLS";

enum {
	VARIABLES = FIRST_VARIABLE + sizeof names - 1,
	MOST = 32,
};

/* "Ab|K" is (A and not B) or K. */
static struct constraint *parse(const char *text)
{
	struct constraint *constraint =
	    memory_zeroed(1, sizeof *constraint + sizeof(uint32_t[MOST]));
	for (; *text; text++) {
		const char *name = strchr(names, *text & ~0x20);
		constraint->literals[constraint->size++] =
		    name ? literal_of((uint32_t)(FIRST_VARIABLE + (name - names)), *text < 'a')
			 : TERM_END;
	}
	constraint->literals[constraint->size++] = TERM_END;
	return constraint;
}

/* `expected` has one of 0, 1, ? and ~ (flips) for each of A, B, K and L. */
static void assert_solved(const char *const *texts, enum value k_earlier, const char *expected)
{
	struct constraint *constraints[MOST];
	size_t count = 0;
	for (; texts[count]; count++)
		constraints[count] = parse(texts[count]);
	struct variable variables[VARIABLES] = {
	    [FIRST_VARIABLE] = {.earlier = VALUE_UNKNOWN},
	    {.earlier = VALUE_UNKNOWN},
	    {.earlier = (uint8_t)k_earlier, .may_flip = true},
	    {.earlier = VALUE_UNKNOWN, .may_flip = true},
	    {.value = VALUE_FALSE, .soft = true},
	};
	constraints_solve((const struct constraint *const *)constraints, count, variables,
			  VARIABLES);
	char values[5] = {0};
	for (size_t i = 0; i < 4; i++)
		values[i] = "01?~"[variables[FIRST_VARIABLE + i].value];
	assert_string_equal(values, expected);
	while (count)
		free(constraints[--count]);
}

#define GIVEN(...) ((const char *const[]){__VA_ARGS__, NULL})

static void what_every_path_needs_is_fixed(void **state)
{
	(void)state;
	assert_solved(GIVEN("AB|Ab", "k"), VALUE_UNKNOWN, "1?0?");
}

static void each_value_decides_the_next(void **state)
{
	(void)state;
	assert_solved(GIVEN("Kl|kL", "bK|Bk", "AB|ab", "a"), VALUE_UNKNOWN, "0010");
}

static void a_key_that_is_needed_both_ways_flips_and_decides_nothing(void **state)
{
	(void)state;
	assert_solved(GIVEN("K", "k", "KL|kl"), VALUE_UNKNOWN, "??~?");
}

static void keys_that_no_one_value_reconciles_flip(void **state)
{
	(void)state;
	assert_solved(GIVEN("K", "L", "Kl|kL"), VALUE_UNKNOWN, "??~~");
}

static void a_capability_that_is_needed_both_ways_stays_open(void **state)
{
	(void)state;
	assert_solved(GIVEN("A", "a"), VALUE_UNKNOWN, "????");
}

static void a_copy_of_memory_counts_as_evidence(void **state)
{
	(void)state;
	assert_solved(GIVEN("KL|kl"), VALUE_TRUE, "??11");
	assert_solved(GIVEN("k"), VALUE_TRUE, "??~?");
}

static void likelihood_decides_only_what_proof_leaves_open(void **state)
{
	(void)state;
	assert_solved(GIVEN("KS|k", "LS|l", "L"), VALUE_UNKNOWN, "??01");
	assert_solved(GIVEN("KS|k", "K|kS"), VALUE_UNKNOWN, "????");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(what_every_path_needs_is_fixed),
	    cmocka_unit_test(each_value_decides_the_next),
	    cmocka_unit_test(a_key_that_is_needed_both_ways_flips_and_decides_nothing),
	    cmocka_unit_test(keys_that_no_one_value_reconciles_flip),
	    cmocka_unit_test(a_capability_that_is_needed_both_ways_stays_open),
	    cmocka_unit_test(a_copy_of_memory_counts_as_evidence),
	    cmocka_unit_test(likelihood_decides_only_what_proof_leaves_open),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "decoder/patching/flips.h"

/* One occurrence's use of one variable. */
struct use {
	const struct occurrence *occurrence;
	uint32_t variable;
	uint8_t own, value; /* enum value: by the occurrence alone, and with its neighbours */
};

typedef VEC(struct use) use_list;

bool flips_concern(const struct constraint *constraint, const struct variable *variables)
{
	for (uint32_t i = 0; i < constraint->size; i++)
		if (variables[constraint->literals[i] / 2].value == VALUE_FLIPS)
			return true;
	return false;
}

static uint64_t time_of(const struct occurrence *occurrence)
{
	return occurrence->earliest ? occurrence->earliest : occurrence->latest;
}

static int compare_occurrences(const void *left, const void *right)
{
	const struct occurrence *a = left, *b = right;
	if (time_of(a) != time_of(b))
		return COMPARE(time_of(a), time_of(b));
	return a->place.chunk != b->place.chunk ? COMPARE(a->place.chunk, b->place.chunk)
						: COMPARE(a->place.position, b->place.position);
}

static int compare_by_variable(const void *left, const void *right)
{
	const struct use *a = left, *b = right;
	return a->variable != b->variable ? COMPARE(a->variable, b->variable)
					  : COMPARE(a->occurrence, b->occurrence);
}

static int compare_by_occurrence(const void *left, const void *right)
{
	const struct use *a = left, *b = right;
	return a->occurrence != b->occurrence ? COMPARE(a->occurrence, b->occurrence)
					      : COMPARE(a->variable, b->variable);
}

static uint8_t implied_value(const literal_list *implied, uint32_t variable)
{
	vec_each (literal, implied)
		if (*literal / 2 == variable)
			return *literal & 1;
	return VALUE_UNKNOWN;
}

static void list_uses(const struct occurrence *occurrence, const struct variable *variables,
		      literal_list *implied, use_list *uses)
{
	const struct constraint *constraint = occurrence->constraint;
	constraint_implies(constraint, variables, false, implied);
	size_t first = uses->count;
	for (uint32_t i = 0; i < constraint->size; i++) {
		uint32_t variable = constraint->literals[i] / 2;
		bool is_new = variables[variable].value == VALUE_FLIPS;
		for (size_t known = first; is_new && known < uses->count; known++)
			is_new = uses->items[known].variable != variable;
		uint8_t value = is_new ? implied_value(implied, variable) : 0;
		if (is_new)
			vec_push(uses, (struct use){occurrence, variable, value, value});
	}
}

static bool surely_before(const struct use *a, const struct use *b)
{
	return a->occurrence->place.chunk == b->occurrence->place.chunk ||
	       a->occurrence->latest <= b->occurrence->earliest;
}

/* Uses from `first` to `last` decide for one value, or not at all. An end may be open. */
struct steady {
	struct use *first, *last;
	bool open_start, open_end;
};

static void fill(struct steady steady, struct use *begin, struct use *end)
{
	const struct use *before = steady.first, *after = steady.first;
	for (struct use *use = steady.open_start ? begin : steady.first;
	     use < (steady.open_end ? end : steady.last); use++) {
		if (use->own != VALUE_UNKNOWN) {
			before = use;
			continue;
		}
		while (after < steady.last && (after < use || after->own == VALUE_UNKNOWN))
			after++;
		if ((steady.open_start || surely_before(steady.first, use) ||
		     surely_before(before, use)) &&
		    (steady.open_end || surely_before(use, steady.last) ||
		     surely_before(use, after)))
			use->value = steady.first->own;
	}
}

/* The uses of one variable, in order of time. */
static void consult_neighbours(struct use *begin, struct use *end, uint8_t earlier)
{
	struct steady steady = {0};
	for (struct use *use = begin; use < end; use++) {
		if (use->own == VALUE_UNKNOWN)
			continue;
		if (!steady.first) {
			steady = (struct steady){use, .open_start = earlier != !use->own};
		} else if (use->own != steady.first->own) {
			fill(steady, begin, end);
			steady = (struct steady){.first = use};
		}
		steady.last = use;
	}
	steady.open_end = true;
	if (steady.first)
		fill(steady, begin, end);
}

/* What the neighbours say of one key may settle another, or may not fit at all. */
static void decide(const struct use *begin, const struct use *end, struct variable *variables,
		   literal_list *implied, struct key_changes *changes)
{
	const struct constraint *constraint = begin->occurrence->constraint;
	for (const struct use *use = begin; use < end; use++)
		variables[use->variable].value = use->value;
	bool fits = constraint_implies(constraint, variables, true, implied) &&
		    !constraint_doubts_keys(constraint, variables);
	for (const struct use *use = begin; use < end; use++) {
		variables[use->variable].value = VALUE_FLIPS;
		uint8_t value = !fits ? use->own
				: use->value != VALUE_UNKNOWN
				    ? use->value
				    : implied_value(implied, use->variable);
		vec_push(&changes->by_key,
			 (struct key_change){use->occurrence->place, use->variable,
					     value != VALUE_UNKNOWN, value == VALUE_TRUE});
	}
}

void flips_place(struct occurrence *occurrences, size_t count, struct variable *variables,
		 struct key_changes *changes)
{
	use_list uses = {0};
	literal_list implied = {0};
	qsort(occurrences, count, sizeof *occurrences, compare_occurrences);
	for (size_t i = 0; i < count; i++)
		list_uses(&occurrences[i], variables, &implied, &uses);
	struct use *last = vec_reserve(&uses, 0) + uses.count;

	vec_sort(&uses, compare_by_variable);
	for (struct use *begin = uses.items, *end = begin; begin < last; begin = end) {
		while (end < last && end->variable == begin->variable)
			end++;
		consult_neighbours(begin, end, variables[begin->variable].earlier);
	}
	vec_sort(&uses, compare_by_occurrence);
	for (struct use *begin = uses.items, *end = begin; begin < last; begin = end) {
		while (end < last && end->occurrence == begin->occurrence)
			end++;
		decide(begin, end, variables, &implied, changes);
	}
	key_changes_index(changes);
	vec_free(&uses);
	vec_free(&implied);
}

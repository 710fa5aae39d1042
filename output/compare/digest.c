#include "output/compare/digest.h"

#include "output/compare/execution.h"

static struct digest add_name(struct digest digest, const char *name)
{
	digest = digest_add(digest, name ? strlen(name) + 1 : 0);
	for (; name && *name; name++)
		digest = digest_add(digest, (uint8_t)*name);
	return digest;
}

static struct place without(struct place place, unsigned fields)
{
	return (struct place){
	    fields & PLACE_SYMBOL ? NULL : place.symbol,
	    fields & PLACE_BINARY ? NULL : place.binary,
	    fields & PLACE_ADDRESS ? EXECUTION_ABSENT : place.address,
	    fields & PLACE_SYMBOL_OFFSET ? EXECUTION_ABSENT : place.symbol_offset,
	    fields & PLACE_BINARY_OFFSET ? EXECUTION_ABSENT : place.binary_offset,
	};
}

/* Of its measures only the best counts, since match.c compares no other where both have that. */
static struct digest add_place(struct digest digest, const struct execution *execution,
			       const struct place *whole)
{
	struct place place = without(*whole, execution->ignored);
	digest = add_name(add_name(digest, place.binary), place.symbol);
	if (execution->exact)
		digest = digest_add(digest, whole->address);
	uint64_t measures[] = {place.symbol_offset, place.binary_offset, place_in_page(&place)};
	size_t best = 0;
	while (best + 1 < COUNT_OF(measures) && measures[best] == EXECUTION_ABSENT)
		best++;
	return digest_add(digest_add(digest, best), measures[best]);
}

struct digest digest_of_step(const struct execution *execution, const struct step *step)
{
	if (step->kind == STEP_START)
		return (struct digest){0};
	struct digest digest = digest_add((struct digest){0}, step->kind == STEP_INSTRUCTION);
	return add_place(add_place(digest, execution, &step->from), execution, &step->to);
}

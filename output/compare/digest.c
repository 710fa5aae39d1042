#include "output/compare/digest.h"

#include "output/compare/match.h"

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
	uint64_t measures[] = {place.symbol_offset, place.binary_offset,
			       match_place_in_page(&place)};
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

static int compare_digests(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct digest));
}

typedef VEC(struct digest) digest_list;

static digest_list digests_of(struct execution *execution)
{
	digest_list digests = {0};
	vec_each (thread, &execution->threads) {
		struct digest digest = execution_digest(execution, *thread);
		if (execution->exact)
			digest = digest_add(digest_add(digest, (uint32_t)(*thread)->pid),
					    (uint32_t)(*thread)->tid);
		if ((*thread)->count)
			vec_push(&digests, digest);
	}
	vec_sort(&digests, compare_digests);
	return digests;
}

bool digests_agree(struct execution *old, struct execution *new)
{
	digest_list olds = digests_of(old), news = digests_of(new);
	bool agree = olds.count == news.count;
	for (size_t i = 0; agree && i < olds.count; i++)
		agree = !compare_digests(&olds.items[i], &news.items[i]);
	vec_free(&olds);
	vec_free(&news);
	return agree;
}

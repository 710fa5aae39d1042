#include "output/compare/match.h"

static bool is_unknown(const char *name)
{
	return name && !strcmp(name, EXECUTION_UNKNOWN);
}

static bool names_match(const struct matcher *matcher, const char *old, const char *new)
{
	return !old || !new || !strcmp(old, new) || (matcher->options.superset && is_unknown(old));
}

static bool both_given(uint64_t old, uint64_t new)
{
	return old != EXECUTION_ABSENT && new != EXECUTION_ABSENT;
}

/* By the best measure that both have. */
static bool places_match(const struct matcher *matcher, const struct place *old,
			 const struct place *new)
{
	if (!names_match(matcher, old->binary, new->binary) ||
	    !names_match(matcher, old->symbol, new->symbol) ||
	    (matcher->options.exact && old->address != new->address))
		return false;
	if (both_given(old->symbol_offset, new->symbol_offset))
		return old->symbol_offset == new->symbol_offset;
	if (both_given(old->binary_offset, new->binary_offset))
		return old->binary_offset == new->binary_offset;
	uint64_t old_place = place_in_page(old), new_place = place_in_page(new);
	return !both_given(old_place, new_place) || old_place == new_place;
}

static bool moments_match(const struct matcher *matcher, struct visit old, struct visit new)
{
	uint64_t unit = matcher->old->coarse_time || matcher->new->coarse_time ? 1000 : 1;
	return (old.cpu < 0 || new.cpu < 0 || old.cpu == new.cpu) &&
	       (!old.time || !new.time || old.time / unit == new.time / unit);
}

struct side {
	struct execution_reader reader;
	struct visit visit;
	const struct step *step; /* of the visit; NULL at the end */
	uint64_t passed;

	/* A start with no stop before it, which may hide one branch to where it leads; or NULL. */
	const struct step *start;
};

static void advance(struct side *side)
{
	for (;; side->start = side->step) {
		side->passed += side->step != NULL;
		side->step = execution_read(&side->reader, &side->visit)
				 ? &side->reader.execution->steps.items[side->visit.step]
				 : NULL;
		if (!side->step || side->step->kind != STEP_START)
			return;
	}
}

static bool visits_match(const struct matcher *matcher, const struct side *old,
			 const struct side *new)
{
	if (!old->step || !new->step ||
	    (matcher->options.exact && !moments_match(matcher, old->visit, new->visit)))
		return false;
	uint32_t *last = &matcher->last_match[old->visit.step];
	if (*last == new->visit.step + 1)
		return true;
	if ((old->step->kind == STEP_INSTRUCTION) != (new->step->kind == STEP_INSTRUCTION) ||
	    !places_match(matcher, &old->step->from, &new->step->from) ||
	    !places_match(matcher, &old->step->to, &new->step->to))
		return false;
	*last = new->visit.step + 1;
	return true;
}

/* Whether the side's start may hide the other's branch. */
static bool may_hide(const struct matcher *matcher, const struct side *side,
		     const struct side *other)
{
	return side->start && other->step && other->step->kind != STEP_INSTRUCTION &&
	       places_match(matcher, &side->start->to, &other->step->to);
}

static bool pass_hidden(const struct matcher *matcher, struct side *side, struct side *other)
{
	if (!may_hide(matcher, side, other))
		return false;
	side->start = NULL;
	advance(other);
	return true;
}

static bool match_all(const struct matcher *matcher, struct side *old, struct side *new,
		      struct divergence *divergence)
{
	while (old->step || new->step) {
		if (visits_match(matcher, old, new)) {
			/* In a loop of one branch, the one that is hidden shows only at the end. */
			old->start = may_hide(matcher, old, new) ? old->start : NULL;
			new->start = may_hide(matcher, new, old) ? new->start : NULL;
			advance(old);
			advance(new);
		} else if (!pass_hidden(matcher, old, new) && !pass_hidden(matcher, new, old)) {
			*divergence = (struct divergence){old->passed, new->passed};
			return false;
		}
	}
	return true;
}

/* The old steps must come in order among the new. An old gap may have been filled. */
static bool match_within(const struct matcher *matcher, struct side *old, struct side *new,
			 struct divergence *divergence)
{
	for (; old->step; advance(old)) {
		if (old->step->kind == STEP_GAP)
			continue;
		if (!visits_match(matcher, old, new) && may_hide(matcher, new, old)) {
			new->start = NULL;
			continue;
		}
		*divergence = (struct divergence){old->passed, new->passed};
		while (new->step && !visits_match(matcher, old, new))
			advance(new);
		if (!new->step)
			return false;
		new->start = may_hide(matcher, new, old) ? new->start : NULL;
		advance(new);
	}
	return true;
}

static bool ids_match(int old, int new)
{
	return old < 0 || new < 0 || old == new;
}

bool match_threads(const struct matcher *matcher, const struct execution_thread *old,
		   const struct execution_thread *new, struct divergence *divergence)
{
	*divergence = (struct divergence){0};
	if (matcher->options.exact &&
	    !(ids_match(old->pid, new->pid) && ids_match(old->tid, new->tid)))
		return false;
	struct side sides[] = {{.reader = {.execution = matcher->old, .thread = old}},
			       {.reader = {.execution = matcher->new, .thread = new}}};
	for (size_t i = 0; i < COUNT_OF(sides); i++) {
		advance(&sides[i]);
		bool is_first_start = sides[i].passed == 1; /* which hides nothing */
		if (is_first_start && !matcher->options.superset)
			sides[i].start = NULL;
	}
	return (matcher->options.superset ? match_within : match_all)(matcher, &sides[0], &sides[1],
								      divergence);
}

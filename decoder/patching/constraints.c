#include "decoder/patching/constraints.h"

#include <string.h>

#define RULED_OUT UINT32_MAX

enum {
	MOST_ROUNDS = 64,
	/* Damaged trace, or a patch that no table lists, can speak against a fixed variable. */
	OVERWHELMING = 16,
};

static bool has_value(const struct variable *variable)
{
	return variable->value <= VALUE_TRUE;
}

static bool denies(uint32_t literal, const struct variable *variables)
{
	return variables[literal / 2].value == !(literal & 1);
}

/* How many soft variables the term denies, or RULED_OUT if it denies another. */
static uint32_t cost_of(const uint32_t *term, const uint32_t *end, const struct variable *variables)
{
	uint32_t cost = 0;
	for (; term < end; term++) {
		if (!denies(*term, variables))
			continue;
		if (!variables[*term / 2].soft)
			return RULED_OUT;
		cost++;
	}
	return cost;
}

static void keep_common(literal_list *implied, const uint32_t *term, const uint32_t *end)
{
	size_t kept = 0;
	vec_each (literal, implied) {
		const uint32_t *at = term;
		while (at < end && *at != *literal)
			at++;
		if (at < end)
			implied->items[kept++] = *literal;
	}
	implied->count = kept;
}

bool constraint_implies(const struct constraint *constraint, const struct variable *variables,
			bool likely, literal_list *implied)
{
	uint32_t best = RULED_OUT;
	const uint32_t *term = constraint->literals, *last = term + constraint->size;
	implied->count = 0;
	for (const uint32_t *end = term; end < last; end++) {
		if (*end != TERM_END)
			continue;
		uint32_t cost = cost_of(term, end, variables);
		cost = likely || cost == RULED_OUT ? cost : 0;
		if (cost == best) {
			keep_common(implied, term, end);
		} else if (cost < best) {
			best = cost;
			implied->count = 0;
			for (; term < end; term++)
				if (!has_value(&variables[*term / 2]))
					vec_push(implied, *term);
		}
		term = end + 1;
	}
	return best != RULED_OUT;
}

bool constraint_doubts_keys(const struct constraint *constraint, const struct variable *variables)
{
	enum {
		SOUND,
		UNCONVENTIONAL,
		IMPOSSIBLE
	};
	unsigned best = IMPOSSIBLE, best_with_any_keys = IMPOSSIBLE, rank = SOUND;
	bool denies_key = false;
	for (uint32_t i = 0; i < constraint->size; i++) {
		uint32_t literal = constraint->literals[i];
		const struct variable *variable = &variables[literal / 2];
		if (literal == TERM_END) {
			best = MIN(best, denies_key ? IMPOSSIBLE : rank);
			best_with_any_keys = MIN(best_with_any_keys, rank);
			rank = SOUND;
			denies_key = false;
		} else if (literal / 2 == BREAKS_CONVENTION) {
			rank = MAX(rank, UNCONVENTIONAL);
		} else if (denies(literal, variables) && !variable->soft) {
			denies_key = denies_key || variable->may_flip;
			rank = variable->may_flip ? rank : IMPOSSIBLE;
		}
	}
	return best_with_any_keys < best;
}

struct solver {
	const struct constraint *const *constraints;
	size_t count;
	struct variable *variables;
	size_t variable_count;
	uint32_t *votes; /* by literal: how many constraints imply it */
	literal_list implied;
};

/* No one value of its keys explains the constraint, so they are judged place by place. */
static bool unsettle(struct solver *solver, const struct constraint *constraint)
{
	bool changed = false;
	for (uint32_t i = 0; i < constraint->size; i++) {
		struct variable *variable = &solver->variables[constraint->literals[i] / 2];
		if (!variable->may_flip || !denies(constraint->literals[i], solver->variables))
			continue;
		variable->value = VALUE_FLIPS;
		changed = true;
	}
	return changed;
}

/* True if it had to take values back. */
static bool count_votes(struct solver *solver, bool likely)
{
	bool changed = false;
	memset(solver->votes, 0, 2 * solver->variable_count * sizeof *solver->votes);
	VEC(const struct constraint *) broken = {0};
	for (size_t i = 0; i < solver->count; i++) {
		const struct constraint *constraint = solver->constraints[i];
		constraint_implies(constraint, solver->variables, likely, &solver->implied);
		if (constraint_doubts_keys(constraint, solver->variables))
			vec_push(&broken, constraint);
		vec_each (literal, &solver->implied)
			solver->votes[*literal]++;
	}
	vec_each (constraint, &broken)
		changed = unsettle(solver, *constraint) || changed;
	vec_free(&broken);
	return changed;
}

static enum value judge(const struct variable *variable, const uint32_t votes[2], bool likely)
{
	uint64_t against = votes[false] + (variable->earlier == VALUE_FALSE);
	uint64_t in_favour = votes[true] + (variable->earlier == VALUE_TRUE);
	if (!against != !in_favour)
		return in_favour ? VALUE_TRUE : VALUE_FALSE;
	if (!against || likely)
		return VALUE_UNKNOWN;
	if (variable->may_flip)
		return VALUE_FLIPS;
	return in_favour >= OVERWHELMING * against   ? VALUE_TRUE
	       : against >= OVERWHELMING * in_favour ? VALUE_FALSE
						     : VALUE_UNKNOWN;
}

static bool settle(struct solver *solver, bool may_flip, bool likely)
{
	bool changed = false;
	for (size_t i = FIRST_VARIABLE; i < solver->variable_count; i++) {
		struct variable *variable = &solver->variables[i];
		if (variable->value != VALUE_UNKNOWN || variable->may_flip != may_flip)
			continue;
		variable->value = (uint8_t)judge(variable, &solver->votes[2 * i], likely);
		changed = changed || variable->value != VALUE_UNKNOWN;
	}
	return changed;
}

static void mark_met(const struct constraint *constraint, struct variable *variables)
{
	const uint32_t *term = constraint->literals, *last = term + constraint->size;
	for (const uint32_t *end = term; end < last; end++) {
		if (*end != TERM_END)
			continue;
		for (bool allowed = cost_of(term, end, variables) != RULED_OUT;
		     allowed && term < end; term++)
			variables[*term / 2].met = true;
		term = end + 1;
	}
}

/* A capability that only ever moves a barrier gives one path either way, so the file's is taken. */
static bool settle_harmless(struct solver *solver)
{
	struct variable *variables = solver->variables;
	for (size_t i = 0; i < solver->variable_count; i++)
		variables[i].met = false;
	for (size_t i = 0; i < solver->count; i++)
		if (!solver->constraints[i]->one_path)
			mark_met(solver->constraints[i], variables);
	for (size_t i = 0; i < solver->count; i++) {
		const struct constraint *constraint = solver->constraints[i];
		for (uint32_t at = 0; constraint->one_path && at < constraint->size; at++) {
			struct variable *variable = &variables[constraint->literals[at] / 2];
			if (variable->value == VALUE_UNKNOWN && !variable->met &&
			    !variable->may_flip) {
				variable->value = VALUE_FALSE;
				return true;
			}
		}
	}
	return false;
}

/* The surest steps go first: fixed variables before those that flip, and proof before likelihood.
 */
static bool take_step(struct solver *solver)
{
	for (unsigned likely = 0; likely < 2; likely++)
		if (count_votes(solver, likely) || settle(solver, false, likely) ||
		    settle(solver, true, likely))
			return true;
	return settle_harmless(solver);
}

void constraints_solve(const struct constraint *const *constraints, size_t count,
		       struct variable *variables, size_t variable_count)
{
	struct solver solver = {constraints, count, variables, variable_count,
				.votes = memory_zeroed(2 * variable_count, sizeof *solver.votes)};
	for (size_t i = 0; i < variable_count; i++)
		variables[i].value = variables[i].soft ? variables[i].value : VALUE_UNKNOWN;
	for (int round = 0; round < MOST_ROUNDS && take_step(&solver);)
		round++;
	for (size_t i = 0; i < count; i++)
		mark_met(constraints[i], variables);
	free(solver.votes);
	vec_free(&solver.implied);
}

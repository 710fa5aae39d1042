/* What a call takes, in each unit that a trace can give, and where it was made. */
#ifndef ANALYSIS_STACKS_CALL_COST_H
#define ANALYSIS_STACKS_CALL_COST_H

#include "analysis/stacks/callstack.h"

enum call_unit {
	COST_INSTRUCTIONS,
	COST_CYCLES,
	COST_TIME, /* nanoseconds, of which the next two are parts: see call_waits */
	COST_OFF_CPU,
	COST_UNTRACED,
	COST_UNIT_COUNT,
};

struct call_cost {
	uint64_t of[COST_UNIT_COUNT];
};

/* The thread's clocks. Two readings give a cost. */
static inline struct call_cost call_cost_now(const struct call_thread *thread)
{
	return (struct call_cost){{thread->totals.instructions, thread->totals.cycles,
				   thread->kept_time, thread->waits.off_cpu,
				   thread->waits.untraced}};
}

static inline struct call_cost call_cost_between(const struct call_cost *start,
						 struct call_cost end)
{
#pragma GCC unroll 8
	for (size_t unit = 0; unit < COST_UNIT_COUNT; unit++)
		end.of[unit] -= start->of[unit];
	return end;
}

/* For `enter`: the range that ends in the call or jump. It has no block if that was not traced. */
static inline struct range call_site(const struct call_thread *thread, const struct call *call,
				     const struct function *caller)
{
	bool traced =
	    call->kind == CALL_TAIL || (call->kind == CALL_PLAIN && caller && caller->image);
	return traced && !call->function->inlined ? *thread->from : (struct range){0};
}

bool call_unit_is_recorded(enum call_unit, const struct decoder *);

/* Fails if it is not, with the option's name and the remedy. */
bool call_unit_need(enum call_unit, const struct decoder *, const char *option, struct error *);

/* Zeroed lets every call pass. */
struct call_minimum {
	enum call_unit unit;
	uint64_t amount;
};

/* An option's setter: "1.5us", "200i" or "3000cycles". */
bool call_minimum_parse(void *minimum, const char *, struct error *);

#endif

#include "analysis/latency/latency.h"

struct function_slot {
	bool known;
	struct function_latency *latency; /* NULL if the filter drops it */
};

struct measurer {
	struct call_timer timer;
	struct latency *latency;
	const struct filter *filter;
	VEC(struct function_slot) by_function;
};

static struct function_latency *find(struct measurer *measurer, const struct function *function)
{
	vec_extend(&measurer->by_function, (size_t)function->id + 1);
	struct function_slot *slot = &measurer->by_function.items[function->id];
	if (slot->known)
		return slot->latency;
	slot->known = true;
	if (function->image && function_is_kept(function, measurer->filter)) {
		slot->latency = memory_zeroed(1, sizeof *slot->latency);
		slot->latency->function = function;
	}
	return slot->latency;
}

static void keep_if_slow(const struct latency *latency, struct function_latency *function,
			 const struct timed_call *call)
{
	size_t place = function->slowest.count;
	while (place && function->slowest.items[place - 1].spent.of[latency->unit] <
			    call->spent.of[latency->unit])
		place--;
	if (place == latency->slowest_count)
		return;
	if (function->slowest.count < latency->slowest_count)
		vec_push(&function->slowest, *call);
	struct timed_call *at = &function->slowest.items[place];
	memmove(at + 1, at, (function->slowest.count - 1 - place) * sizeof *at);
	*at = *call;
}

static void take_call(struct call_timer *timer, const struct call_thread *thread,
		      const struct timed_call *call)
{
	(void)thread;
	struct measurer *measurer = (struct measurer *)timer;
	const struct latency *latency = measurer->latency;
	struct function_latency *function = find(measurer, call->function);
	if (!function)
		return;
	if (!call->whole) {
		uint64_t instructions = call->spent.of[COST_INSTRUCTIONS];
		function->partial_calls += instructions != 0;
		function->longest_partial = MAX(function->longest_partial, instructions);
		return;
	}
	for (size_t unit = 0; unit < COST_UNIT_COUNT; unit++)
		if (latency->recorded[unit])
			distribution_add(&function->costs[unit], call->spent.of[unit]);
	if (latency->slowest_count)
		keep_if_slow(latency, function, call);
}

static void free_function(struct function_latency *function)
{
	for (size_t unit = 0; unit < COST_UNIT_COUNT; unit++)
		distribution_free(&function->costs[unit]);
	vec_free(&function->slowest);
	free(function);
}

static void finish_function(struct latency *latency, struct function_latency *function)
{
	for (size_t unit = 0; unit < COST_UNIT_COUNT; unit++)
		distribution_finish(&function->costs[unit]);
	const struct distribution *costs = &function->costs[latency->unit];
	latency->whole_calls += costs->count;
	latency->partial_calls += function->partial_calls;
	latency->longest_partial = MAX(latency->longest_partial, function->longest_partial);
	if (!costs->count) {
		free_function(function);
		return;
	}
	function->excess = costs->max - distribution_percentile(costs, LATENCY_MEDIAN);
	vec_push(&latency->functions, function);
}

static int by_excess(const void *left, const void *right)
{
	const struct function_latency *a = *(struct function_latency *const *)left;
	const struct function_latency *b = *(struct function_latency *const *)right;
	uint64_t a_max = a->costs[COST_INSTRUCTIONS].max, b_max = b->costs[COST_INSTRUCTIONS].max;
	if (a->excess != b->excess)
		return COMPARE(b->excess, a->excess);
	return a_max != b_max ? COMPARE(b_max, a_max) : COMPARE(a->function->id, b->function->id);
}

void latency_measure(struct latency *latency, const struct session *session)
{
	for (enum call_unit unit = 0; unit < COST_UNIT_COUNT; unit++)
		latency->recorded[unit] = call_unit_is_recorded(unit, session->decoder);
	struct measurer measurer = {{.left = take_call, .needs_no_sites = !latency->slowest_count},
				    latency,
				    .filter = session->filter};
	latency->stacks = call_timer_run(&measurer.timer, session, session->decoder);
	vec_each (slot, &measurer.by_function)
		if (slot->latency)
			finish_function(latency, slot->latency);
	vec_free(&measurer.by_function);
	vec_sort(&latency->functions, by_excess);
}

void latency_free(struct latency *latency)
{
	vec_each (function, &latency->functions)
		free_function(*function);
	vec_free(&latency->functions);
	callstacks_free(latency->stacks);
}

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "output/calls/code_place.h"
#include "output/latency/explanation_text.h"
#include "output/latency/latency_view.h"

enum {
	CALLS_WIDTH = 9,
	WIDTH = 12,
	UNIT_WIDTH = 12,
	BAR_WIDTH = 40,
};

static const char *const unit_words[] = {[COST_INSTRUCTIONS] = "instructions",
					 [COST_CYCLES] = "cycles",
					 [COST_TIME] = "ns",
					 [COST_OFF_CPU] = "ns off CPU",
					 [COST_UNTRACED] = "ns untraced"};

/* Most functions never wait. */
static bool shows_unit(const struct latency *latency, const struct function_latency *function,
		       size_t unit)
{
	return latency->recorded[unit] && (unit <= COST_TIME || function->costs[unit].max);
}

static void add_percentile(const struct distribution *costs, unsigned percent, struct text *out)
{
	char cell[24];
	snprintf(cell, sizeof cell, "%s%" PRIu64, costs->rounded ? "~" : "",
		 distribution_percentile(costs, percent));
	text_printf(out, " %*s", WIDTH - 1, cell);
}

static void add_summary(const struct latency *latency, const struct function_latency *function,
			struct latency_names *names, struct text *out)
{
	for (size_t unit = 0; unit < COST_UNIT_COUNT; unit++) {
		const struct distribution *costs = &function->costs[unit];
		if (!shows_unit(latency, function, unit))
			continue;
		if (unit)
			text_repeat(out, ' ', CALLS_WIDTH);
		else
			text_decimal(out, costs->count, CALLS_WIDTH);
		text_printf(out, " %*" PRIu64, WIDTH - 1, costs->min);
		add_percentile(costs, LATENCY_MEDIAN, out);
		add_percentile(costs, LATENCY_TAIL, out);
		text_printf(out, " %*" PRIu64 "  %s", WIDTH - 1, costs->max, unit_words[unit]);
		if (!unit) {
			const char *binary = basename(image_name(function->function->image));
			text_string(out, "  ");
			latency_names_add(names, function->function, strlen(binary) + strlen(" ()"),
					  out);
			text_string(out, " (");
			text_name(out, binary);
			text_char(out, ')');
		}
		text_char(out, '\n');
	}
}

static void add_heading(struct text *out)
{
	text_printf(out, "%*s%*s%*s%*s%*s  %-*s  function\n", CALLS_WIDTH, "calls", WIDTH, "min",
		    WIDTH, "median", WIDTH, "p99", WIDTH, "max", UNIT_WIDTH, "unit");
}

static void add_histogram(const struct distribution *costs, const char *words, struct text *out)
{
	distribution_bins bins = distribution_histogram(costs, LATENCY_HISTOGRAM_BINS);
	uint64_t fullest = 1;
	vec_each (bin, &bins)
		fullest = MAX(fullest, bin->count);
	text_printf(out, "\n%*s %*s\n", CALLS_WIDTH + WIDTH, words, WIDTH - 1, "calls");
	vec_each (bin, &bins) {
		char span[48];
		snprintf(span, sizeof span, "%" PRIu64, bin->least);
		if (bin->greatest != bin->least)
			snprintf(span, sizeof span, "%" PRIu64 "..%" PRIu64, bin->least,
				 bin->greatest);
		text_printf(out, "%*s %*" PRIu64 "  ", CALLS_WIDTH + WIDTH, span, WIDTH - 1,
			    bin->count);
		text_repeat(out, '#', MAX(bin->count * BAR_WIDTH / fullest, 1));
		text_char(out, '\n');
	}
	vec_free(&bins);
}

static void add_slow_call(const struct latency *latency, const struct function_latency *function,
			  const struct timed_call *call, struct text *out)
{
	for (size_t unit = 0; unit < COST_UNIT_COUNT; unit++)
		if (shows_unit(latency, function, unit))
			text_printf(out, " %*" PRIu64, WIDTH, call->spent.of[unit]);
	uint64_t time = call->start.of[COST_TIME];
	if (latency->recorded[COST_TIME])
		text_printf(out, " %9" PRIu64 ".%09" PRIu64, time / NANOSECONDS,
			    time % NANOSECONDS);
	else
		text_printf(out, " %19" PRIu64, call->start.of[COST_INSTRUCTIONS]);
	text_printf(out, " %7d  ", call->thread_state->tid);
	if (call->from.block)
		code_place_text((struct code_place){.at = range_last(&call->from)}, out);
	else
		text_char(out, '-');
	text_char(out, '\n');
}

static void add_slowest(const struct latency *latency, const struct function_latency *function,
			struct text *out)
{
	text_string(out, "\nThe slowest calls:\n");
	for (size_t unit = 0; unit < COST_UNIT_COUNT; unit++)
		if (shows_unit(latency, function, unit))
			text_printf(out, " %*s", WIDTH, unit_words[unit]);
	text_printf(out, " %19s %7s  called from\n",
		    latency->recorded[COST_TIME] ? "at time" : "at instruction", "tid");
	vec_each (call, &function->slowest)
		add_slow_call(latency, function, call, out);
}

static void add_partial(uint64_t count, uint64_t longest, struct text *out)
{
	if (count)
		text_printf(out,
			    "\nLeft out: %" PRIu64 " call%s traced only in part, of up to %" PRIu64
			    " instructions.\n",
			    count, count == 1 ? "" : "s", longest);
}

static void add_details(const struct latency_view *view, size_t index, struct latency_names *names,
			struct text *out)
{
	const struct latency *latency = view->latency;
	const struct function_latency *function = latency->functions.items[index];
	if (index)
		text_char(out, '\n');
	if (view->explanations) {
		explanation_text(&view->explanations[index], unit_words[latency->unit], names, out);
		text_char(out, '\n');
	}
	add_heading(out);
	add_summary(latency, function, names, out);
	add_histogram(&function->costs[latency->unit], unit_words[latency->unit], out);
	add_slowest(latency, function, out);
}

void latency_text(const struct latency_view *view, struct text *out)
{
	const struct latency *latency = view->latency;
	struct latency_names names = latency_names_of(view);
	if (!view->detailed)
		add_heading(out);
	for (size_t i = 0; i < view->count; i++) {
		if (view->detailed)
			add_details(view, i, &names, out);
		else
			add_summary(latency, latency->functions.items[i], &names, out);
	}
	add_partial(latency->partial_calls, latency->longest_partial, out);
	latency_names_free(&names);
}

#include <inttypes.h>

#include "output/calls/code_place.h"
#include "output/calls/function_labels.h"
#include "output/json_member.h"
#include "output/latency/latency_view.h"

enum {
	JSON_VERSION = 1
};

static const char *const unit_keys[] = {[COST_INSTRUCTIONS] = "instructions",
					[COST_CYCLES] = "cycles",
					[COST_TIME] = "nanoseconds",
					[COST_OFF_CPU] = "off_cpu",
					[COST_UNTRACED] = "untraced"};

static void add_costs(const char *key, const struct distribution *costs, struct text *out)
{
	if (!costs->count) {
		json_member_null(out, key);
		return;
	}
	json_member_key(out, key);
	text_printf(out, "{\"min\":%" PRIu64, costs->min);
	json_member_number(out, "median", distribution_percentile(costs, LATENCY_MEDIAN));
	json_member_number(out, "p99", distribution_percentile(costs, LATENCY_TAIL));
	json_member_number(out, "max", costs->max);
	json_member_number(out, "sum", costs->sum);
	json_member_boolean(out, "rounded", costs->rounded);
	text_char(out, '}');
}

static void add_signature(const struct function *function, struct text *out)
{
	json_member_string(out, "signature",
			   function->has_name
			       ? image_function_names(function->image, function->symbol).signature
			       : NULL);
}

static void add_histogram(const struct distribution *costs, struct text *out)
{
	distribution_bins bins = distribution_histogram(costs, LATENCY_HISTOGRAM_BINS);
	json_member_begin_list(out, "histogram");
	vec_each (bin, &bins) {
		json_member_begin_item(out, "min");
		text_decimal(out, bin->least, 0);
		json_member_number(out, "max", bin->greatest);
		json_member_number(out, "calls", bin->count);
		text_char(out, '}');
	}
	text_char(out, ']');
	vec_free(&bins);
}

static void add_slowest(const struct latency *latency, const struct function_latency *function,
			struct text *out)
{
	json_member_begin_list(out, "slowest");
	vec_each (call, &function->slowest) {
		json_member_begin_item(out, "comm");
		text_json(out, call->thread_state->comm);
		json_member_id(out, "pid", call->thread_state->pid);
		json_member_id(out, "tid", call->thread_state->tid);
		json_member_number_if(out, "time", latency->recorded[COST_TIME],
				      call->start.of[COST_TIME]);
		json_member_number(out, "at_instruction", call->start.of[COST_INSTRUCTIONS]);
		for (size_t unit = 0; unit < COST_UNIT_COUNT; unit++)
			json_member_number_if(out, unit_keys[unit], latency->recorded[unit],
					      call->spent.of[unit]);
		code_place_json_site(&call->from, out);
		text_char(out, '}');
	}
	text_char(out, ']');
}

static void add_explanation(const struct explanation *explanation, struct text *out)
{
	static const char *const parts[] = {[PART_CALL] = "call",
					    [PART_SELF] = "self",
					    [PART_OFF_CPU] = "off_cpu",
					    [PART_UNTRACED] = "untraced"};
	json_member_begin_list(out, "explanation");
	vec_each (row, &explanation->rows) {
		json_member_begin_item(out, "function");
		function_label(row->function, text_json, out);
		add_signature(row->function, out);
		json_member_string(out, "part", parts[row->part]);
		json_member_number(out, "depth", row->depth);
		json_member_number(out, "slowest", row->cost[SIDE_SLOWEST]);
		json_member_number(out, "median", row->cost[SIDE_MEDIAN]);
		json_member_number_if(out, "slowest_calls", row->part == PART_CALL,
				      row->calls[SIDE_SLOWEST]);
		json_member_number_if(out, "median_calls", row->part == PART_CALL,
				      row->calls[SIDE_MEDIAN]);
		text_char(out, '}');
	}
	text_char(out, ']');
}

void latency_json(const struct latency_view *view, struct text *out)
{
	const struct latency *latency = view->latency;
	text_printf(out, "{\"version\":%d", JSON_VERSION);
	json_member_string(out, "by", unit_keys[latency->unit]);
	json_member_number(out, "partial_calls", latency->partial_calls);
	json_member_begin_list(out, "functions");
	for (size_t i = 0; i < view->count; i++) {
		const struct function_latency *function = latency->functions.items[i];
		json_member_begin_item(out, "function");
		function_label(function->function, text_json, out);
		add_signature(function->function, out);
		json_member_string(out, "binary", image_name(function->function->image));
		json_member_number(out, "calls", function->costs[COST_INSTRUCTIONS].count);
		json_member_number(out, "partial_calls", function->partial_calls);
		for (size_t unit = 0; unit < COST_UNIT_COUNT; unit++)
			add_costs(unit_keys[unit], &function->costs[unit], out);
		if (view->detailed) {
			add_histogram(&function->costs[latency->unit], out);
			add_slowest(latency, function, out);
		}
		if (view->explanations)
			add_explanation(&view->explanations[i], out);
		text_char(out, '}');
	}
	text_string(out, "]}\n");
}

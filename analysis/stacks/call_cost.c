#include "analysis/stacks/call_cost.h"

#include <strings.h>

#include "base/number.h"

bool call_unit_is_recorded(enum call_unit unit, const struct decoder *decoder)
{
	return unit == COST_INSTRUCTIONS || (unit == COST_CYCLES ? decoder_has_cycles(decoder)
								 : decoder_has_trace_time(decoder));
}

bool call_unit_need(enum call_unit unit, const struct decoder *decoder, const char *option,
		    struct error *err)
{
	if (call_unit_is_recorded(unit, decoder))
		return true;
	if (unit == COST_CYCLES)
		return fail(err,
			    "%s: the trace has no cycle counts: record with cs_etm/cycacc/, or "
			    "use instructions",
			    option);
	return fail(err, "%s: the trace gives no times of calls: %s, or use instructions", option,
		    decoder_has_time(decoder) ? "pass --itrace=T if its timestamps are kernel time"
					      : "record per CPU with timestamps");
}

/* Reads a decimal number, and multiplies it by the scale. */
static bool scale_number(const char *digits, const char *end, uint64_t scale, uint64_t *amount)
{
	if (!number_read(&digits, 10, amount) || __builtin_mul_overflow(*amount, scale, amount))
		return false;
	if (*digits == '.')
		for (digits++; digits < end && *digits != '.'; digits++)
			if (__builtin_add_overflow(
				*amount, (uint64_t)(*digits - '0') * (scale /= 10), amount))
				return false;
	return digits == end;
}

bool call_minimum_parse(void *target, const char *value, struct error *err)
{
	static const struct {
		const char *suffix;
		enum call_unit unit;
		uint64_t scale;
	} units[] = {
	    {"ns", COST_TIME, 1},        {"us", COST_TIME, 1000},
	    {"ms", COST_TIME, 1000000},  {"s", COST_TIME, NANOSECONDS},
	    {"i", COST_INSTRUCTIONS, 1}, {"instructions", COST_INSTRUCTIONS, 1},
	    {"cycles", COST_CYCLES, 1},
	};
	struct call_minimum *minimum = target;
	const char *end = value + strspn(value, "0123456789.");
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		minimum->unit = units[i].unit;
		if (!strcasecmp(end + strspn(end, " "), units[i].suffix) &&
		    scale_number(value, end, units[i].scale, &minimum->amount))
			return true;
	}
	return fail(err,
		    "give a number and its unit: ns, us, ms, s, cycles, or i for instructions");
}

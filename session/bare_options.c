#include <strings.h>

#include "base/number.h"
#include "base/text.h"
#include "session/bare.h"

static const char *const protocols[] = {[PROTOCOL_ETMV3] = "etmv3",
					[PROTOCOL_PTM] = "ptm",
					[PROTOCOL_ETMV4] = "etmv4",
					[PROTOCOL_ETE] = "ete"};
static const char *const framings[] = {
    [FRAMING_FRAMES] = "frames", [FRAMING_RAW] = "raw", [FRAMING_DSTREAM] = "dstream"};
static const char *const profiles[] = {[PROFILE_A] = "a", [PROFILE_R] = "r", [PROFILE_M] = "m"};

/* The specifications write these names with capitals. */
static int choose(const char *value, const char *const *names, size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (!strcasecmp(value, names[i]))
			return (int)i;
	return option_choose(value, names, count, err);
}

bool bare_set_protocol(void *target, const char *value, struct error *err)
{
	struct bare_options *options = target;
	int chosen = choose(value, protocols, COUNT_OF(protocols), err);
	options->protocol = (enum trace_protocol)MAX(chosen, 0);
	return options->has_protocol = chosen >= 0;
}

bool bare_set_framing(void *target, const char *value, struct error *err)
{
	struct bare_options *options = target;
	int chosen = choose(value, framings, COUNT_OF(framings), err);
	options->framing = (enum framing)MAX(chosen, 0);
	return options->has_framing = chosen >= 0;
}

bool bare_set_profile(void *target, const char *value, struct error *err)
{
	struct bare_options *options = target;
	int chosen = choose(value, profiles, COUNT_OF(profiles), err);
	options->profile = (enum core_profile)MAX(chosen, 0);
	return options->has_profile = chosen >= 0;
}

static bool set_register(struct bare_options *options, char *setting, struct error *err)
{
	const char *names[UNIT_REGISTER_COUNT];
	for (size_t i = 0; i < UNIT_REGISTER_COUNT; i++)
		names[i] = unit_registers[i].name;
	char *digits = setting;
	int chosen = choose(strsep(&digits, "="), names, COUNT_OF(names), err);
	uint64_t value;
	if (chosen < 0)
		return false;
	if (!digits || !number_parse(digits, 16, &value) || value > UINT32_MAX)
		return fail(err, "write a hexadecimal value, as in %s=0x1000", names[chosen]);
	options->has_register[chosen] = true;
	options->registers[chosen] = (uint32_t)value;
	return true;
}

bool bare_set_registers(void *options, const char *value, struct error *err)
{
	char *copy = memory_string(value), *rest = copy;
	bool ok = true;
	for (char *setting; ok && (setting = strsep(&rest, ", "));)
		ok = !*setting || set_register(options, setting, err);
	free(copy);
	return ok;
}

const char *bare_framing_name(enum framing framing)
{
	return framings[framing];
}

bool bare_options_given(const struct bare_options *options)
{
	return options->has_protocol || options->has_framing || options->has_profile ||
	       memchr(options->has_register, true, sizeof options->has_register);
}

struct trace_unit bare_options_apply(const struct bare_options *options, struct trace_unit unit)
{
	for (size_t i = 0; i < UNIT_REGISTER_COUNT; i++)
		if (options->has_register[i] &&
		    unit_has_register(unit.protocol, &unit_registers[i]))
			*unit_register_in(&unit, &unit_registers[i]) = options->registers[i];
	return unit;
}

void bare_options_describe(enum framing framing, struct trace_unit unit, struct text *out)
{
	struct trace_unit usual = unit_usual(unit.protocol, unit.profile);
	text_printf(out, "--framing=%s", framings[framing]);
	if (unit.trace_id)
		text_printf(out, " --trace-id=%#x", unit.trace_id);
	text_printf(out, " --protocol=%s --core-profile=%s", protocols[unit.protocol],
		    profiles[unit.profile]);
	const char *before = " --registers=";
	for (const struct unit_register *row = unit_registers;
	     row < unit_registers + UNIT_REGISTER_COUNT; row++) {
		uint32_t value = *unit_register_in(&unit, row);
		if (unit_has_register(unit.protocol, row) &&
		    (row->may_matter || value != *unit_register_in(&usual, row))) {
			text_printf(out, "%s%s=0x%x", before, row->name, value);
			before = ",";
		}
	}
}

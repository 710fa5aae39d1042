#include "session/itrace.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"

enum {
	DEFAULT_PERIOD = 100000,
	DEFAULT_BRANCH_STACK = 64,
	DEFAULT_CALLCHAIN = 16,
	LARGEST_STACK = 1024,
};

static const struct unit {
	const char *name;
	uint64_t factor;
	bool time;
} units[] = {
    {"i", 1, false}, {"t", 1, true}, {"ns", 1, true}, {"us", 1000, true}, {"ms", 1000000, true},
};

/* perf's other letters. */
static const struct refusal {
	char letter;
	const char *meaning;
} refusals[] = {
    {'y', "cycles events"},
    {'x', "transaction events"},
    {'w', "ptwrite events"},
    {'p', "power events"},
    {'o', "aux-output events"},
    {'I', "interrupt events"},
    {'d', "a debug log"},
    {'f', "first level cache events"},
    {'m', "last level cache events"},
    {'M', "memory events"},
    {'t', "TLB events"},
    {'a', "remote access events"},
    {'q', "quicker decoding"},
    {'A', "approximate IPC"},
};

static void skip_separators(const char **at)
{
	*at += strspn(*at, " ,");
}

static bool number_follows(const char **at)
{
	skip_separators(at);
	return isdigit((unsigned char)**at);
}

static const struct unit *read_unit(const char **at)
{
	skip_separators(at);
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		size_t length = strlen(units[i].name);
		if (!strncmp(*at, units[i].name, length)) {
			*at += length;
			return &units[i];
		}
	}
	return &units[0];
}

static bool parse_period(struct itrace *itrace, const char **at, struct error *err)
{
	if (!number_follows(at)) {
		itrace->period = itrace->period ? itrace->period : DEFAULT_PERIOD;
		return true;
	}
	uint64_t count = 0;
	bool fits = number_read(at, 10, &count);
	const struct unit *unit = read_unit(at);
	if (!fits || count > INT64_MAX / unit->factor)
		return fail(err, "the period of 'i' is too large");
	/* 0 means every instruction, whatever the unit. */
	itrace->period = MAX(count * unit->factor, 1);
	itrace->period_is_time = unit->time && count;
	return true;
}

static bool parse_size(const char **at, uint32_t usual, uint32_t *size, struct error *err)
{
	char letter = (*at)[-1];
	uint64_t count = usual;
	if (number_follows(at) && (!number_read(at, 10, &count) || !count || count > LARGEST_STACK))
		return fail(err, "the size of '%c' must be from 1 to %d", letter, LARGEST_STACK);
	*size = (uint32_t)count;
	return true;
}

static bool refuse(char letter, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(refusals); i++)
		if (refusals[i].letter == letter)
			return fail(err, "'%c' (%s) is not supported", letter, refusals[i].meaning);
	return fail(err, "'%c' is not one of b c r i e l L g G s T Z", letter);
}

static bool parse_letter(struct itrace *itrace, const char **at, struct error *err)
{
	char letter = *(*at)++;
	switch (letter) {
	case 'b':
		return itrace->branches = true;
	case 'c':
		return itrace->branches = itrace->only_calls = true;
	case 'r':
		return itrace->branches = itrace->only_returns = true;
	case 'i':
		return parse_period(itrace, at, err);
	case 'e':
		itrace->errors = true;
		return (**at != '+' && **at != '-') ||
		       fail(err, "flags of 'e' ('%.2s') are not supported", *at);
	case 'l':
		return parse_size(at, DEFAULT_BRANCH_STACK, &itrace->branch_stack_size, err);
	case 'L':
		return parse_size(at, DEFAULT_BRANCH_STACK, &itrace->added_branch_stack_size, err);
	case 'g':
		return parse_size(at, DEFAULT_CALLCHAIN, &itrace->callchain_size, err);
	case 'G':
		return parse_size(at, DEFAULT_CALLCHAIN, &itrace->added_callchain_size, err);
	case 's':
		return number_read(at, 10, &itrace->skip) ||
		       fail(err, "'s' needs the number of samples to skip");
	case 'T':
		return itrace->trust_stamps = true;
	case 'Z':
		return itrace->timeless = true;
	default:
		return refuse(letter, err);
	}
}

bool itrace_parse(struct itrace *itrace, const char *letters, struct error *err)
{
	for (skip_separators(&letters); *letters; skip_separators(&letters))
		if (!parse_letter(itrace, &letters, err))
			return false;
	return true;
}

bool itrace_chooses_samples(const struct itrace *itrace)
{
	return itrace->branches || itrace->period || itrace->errors || itrace->branch_stack_size ||
	       itrace->callchain_size || itrace->added_branch_stack_size ||
	       itrace->added_callchain_size;
}

bool itrace_settle(struct itrace *itrace, struct error *err)
{
	if ((itrace->branch_stack_size || itrace->callchain_size) && !itrace->period &&
	    !itrace->branches)
		return fail(err, "--itrace: 'l' and 'g' add to instruction samples: add 'i'");
	if (!itrace_chooses_samples(itrace))
		itrace->branches = true;
	return true;
}

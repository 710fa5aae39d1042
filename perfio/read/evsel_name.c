#include "perfio/read/evsel_name.h"

#include <inttypes.h>

#include "base/text.h"
#include "perfio/format.h"

static const char *const hardware_names[] = {
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
};

static const char *const software_names[] = {
    "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
    "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
};

static const char *const cache_names[] = {
    "L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
};

/* By operation, then by result. */
static const char *const cache_accesses[][2] = {
    {"loads", "load-misses"},
    {"stores", "store-misses"},
    {"prefetches", "prefetch-misses"},
};

static void add_cache(struct text *name, uint64_t config)
{
	uint8_t cache = (uint8_t)config;
	uint8_t operation = (uint8_t)(config >> 8);
	uint8_t result = (uint8_t)(config >> 16);
	if (cache < COUNT_OF(cache_names) && operation < COUNT_OF(cache_accesses) &&
	    result < COUNT_OF(cache_accesses[0]))
		text_printf(name, "%s-%s", cache_names[cache], cache_accesses[operation][result]);
	else
		text_string(name, "invalid-cache");
}

static void add_breakpoint(struct text *name, struct bytes attr)
{
	uint64_t access = format_attr_word(attr, offsetof(struct perf_event_attr, bp_type));
	text_printf(name, "mem:0x%" PRIx64 ":",
		    format_attr_word(attr, offsetof(struct perf_event_attr, bp_addr)));
	for (unsigned bit = 0; bit < strlen("rwx"); bit++)
		if (access >> bit & 1)
			text_char(name, "rwx"[bit]);
}

/* Whether modifiers may follow. */
static bool add_event(struct text *name, const struct evsel *evsel)
{
	uint32_t number = (uint32_t)evsel->config; /* the high half may name a PMU */
	switch (evsel->type) {
	case PERF_TYPE_HARDWARE:
		text_string(name, number < COUNT_OF(hardware_names) ? hardware_names[number]
								    : "unknown-hardware");
		return true;
	case PERF_TYPE_SOFTWARE:
		text_string(name, number < COUNT_OF(software_names) ? software_names[number]
								    : "unknown-software");
		return true;
	case PERF_TYPE_HW_CACHE:
		add_cache(name, evsel->config);
		return true;
	case PERF_TYPE_RAW:
		text_printf(name, "raw 0x%" PRIx64, evsel->config);
		return true;
	case PERF_TYPE_BREAKPOINT:
		add_breakpoint(name, evsel->attr);
		return true;
	case PERF_TYPE_TRACEPOINT:
		text_string(name, "unknown tracepoint");
		return false;
	default:
		text_printf(name, "unknown attr type: %" PRId32, (int32_t)evsel->type);
		return false;
	}
}

static void add_modifiers(struct text *name, const struct evsel *evsel)
{
	uint64_t flags = format_attr_flags(evsel->attr);
	bool some_levels = evsel->exclude_kernel || evsel->exclude_user || evsel->exclude_hv;
	uint64_t precision = (flags & ATTR_PRECISE_IP) / ATTR_PRECISE_IP_ONE;
	bool host = !(flags & ATTR_EXCLUDE_HOST);
	bool guest = !(flags & ATTR_EXCLUDE_GUEST);

	/* perf leaves the machines out for the host alone, or, after other modifiers, for both. */
	bool machines = !host || guest != (some_levels || precision);
	const struct {
		char letter;
		bool shown;
	} modifiers[] = {
	    {'k', some_levels && !evsel->exclude_kernel},
	    {'u', some_levels && !evsel->exclude_user},
	    {'h', some_levels && !evsel->exclude_hv},
	    {'p', precision > 0},
	    {'p', precision > 1},
	    {'p', precision > 2},
	    {'H', machines && host},
	    {'G', machines && guest},
	};
	size_t bare = name->size;
	for (size_t i = 0; i < COUNT_OF(modifiers); i++) {
		if (!modifiers[i].shown)
			continue;
		if (name->size == bare)
			text_char(name, ':');
		text_char(name, modifiers[i].letter);
	}
}

const char *evsel_name(const struct evsel *evsel, struct arena *arena)
{
	struct text name = {0};
	if (add_event(&name, evsel))
		add_modifiers(&name, evsel);
	const char *kept = arena_string(arena, name.data, name.size);
	text_free(&name);
	return kept;
}

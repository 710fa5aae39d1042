#include "output/script/attr_text.h"

#include <inttypes.h>

/* The kernel's names for values or bits, from 0 up, parted by spaces. */
static const char types[] =
    "PERF_TYPE_HARDWARE software tracepoint PERF_TYPE_HW_CACHE PERF_TYPE_RAW "
    "breakpoint";
static const char hardware_events[] =
    "CPU_CYCLES INSTRUCTIONS CACHE_REFERENCES CACHE_MISSES BRANCH_INSTRUCTIONS BRANCH_MISSES "
    "BUS_CYCLES STALLED_CYCLES_FRONTEND STALLED_CYCLES_BACKEND REF_CPU_CYCLES";
static const char software_events[] =
    "CPU_CLOCK TASK_CLOCK PAGE_FAULTS CONTEXT_SWITCHES CPU_MIGRATIONS PAGE_FAULTS_MIN "
    "PAGE_FAULTS_MAJ ALIGNMENT_FAULTS EMULATION_FAULTS DUMMY BPF_OUTPUT CGROUP_SWITCHES";
static const char sample_bits[] =
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER "
    "WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE "
    "CODE_PAGE_SIZE WEIGHT_STRUCT";
static const char read_bits[] = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
static const char branch_bits[] =
    "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK IND_JUMP "
    "CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";
static const char flag_bits[] =
    "disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap "
    "comm freq inherit_stat enable_on_exec task watermark precise_ip - mmap_data sample_id_all "
    "exclude_host exclude_guest exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec "
    "use_clockid context_switch write_backward namespaces ksymbol bpf_event aux_output cgroup "
    "text_poke build_id inherit_thread remove_on_exec sigtrap";

/* Adds the prefix and the name, if there is one for that number. */
static bool add_name(struct text *out, const char *prefix, const char *names, uint64_t number)
{
	for (; number && names; number--) {
		names = strchr(names, ' ');
		names = names ? names + 1 : NULL;
	}
	if (names)
		text_printf(out, "%s%.*s", prefix, (int)strcspn(names, " "), names);
	return names;
}

static void add_bits(struct text *out, const char *member, const char *names, uint64_t bits)
{
	if (bits)
		text_printf(out, ", %s = ", member);
	for (const char *separator = ""; bits; bits &= bits - 1)
		if (add_name(out, separator, names, (uint64_t)__builtin_ctzll(bits)))
			separator = "|";
}

static void add_flags(struct text *out, uint64_t flags)
{
	for (unsigned bit = 0; bit < 64; bit++) {
		bool two_bits = UINT64_C(1) << bit == ATTR_PRECISE_IP_ONE;
		unsigned value = (unsigned)(flags >> bit) & (two_bits ? 3 : 1);
		if (value && add_name(out, ", ", flag_bits, bit))
			text_printf(out, " = %u", value);
		bit += two_bits;
	}
}

static void add_type(const struct evsel *evsel, const struct features *features, struct text *out)
{
	text_printf(out, ", type = %" PRIu32, evsel->type);
	vec_each (pmu, &features->pmus) {
		if (pmu->type == evsel->type) {
			text_string(out, " (");
			text_name(out, pmu->name);
			text_char(out, ')');
			return;
		}
	}
	if (add_name(out, " (", types, evsel->type))
		text_char(out, ')');
}

static void add_config(const struct evsel *evsel, struct text *out)
{
	text_printf(out, ", config = %#" PRIx64, evsel->config);
	if ((evsel->type == PERF_TYPE_HARDWARE &&
	     add_name(out, " (PERF_COUNT_HW_", hardware_events, evsel->config)) ||
	    (evsel->type == PERF_TYPE_SOFTWARE &&
	     add_name(out, " (PERF_COUNT_SW_", software_events, evsel->config)))
		text_char(out, ')');
}

enum notation {
	DECIMAL,
	HEXADECIMAL,
	SAMPLE_BITS,
	READ_BITS,
	BRANCH_BITS,
};

struct member {
	const char *name;
	size_t offset, size;
	enum notation notation;
};

#define PLACE(member)                                                                              \
	offsetof(struct perf_event_attr, member), sizeof((struct perf_event_attr){0}.member)

static const struct member before_flags[] = {
    {"{ sample_period, sample_freq }", PLACE(sample_period), DECIMAL},
    {"sample_type", PLACE(sample_type), SAMPLE_BITS},
    {"read_format", PLACE(read_format), READ_BITS},
};

static const struct member after_flags[] = {
    {"{ wakeup_events, wakeup_watermark }", PLACE(wakeup_events), DECIMAL},
    {"bp_type", PLACE(bp_type), DECIMAL},
    {"{ bp_addr, config1 }", PLACE(config1), HEXADECIMAL},
    {"{ bp_len, config2 }", PLACE(config2), HEXADECIMAL},
    {"branch_sample_type", PLACE(branch_sample_type), BRANCH_BITS},
    {"sample_regs_user", PLACE(sample_regs_user), HEXADECIMAL},
    {"sample_stack_user", PLACE(sample_stack_user), DECIMAL},
    {"clockid", PLACE(clockid), DECIMAL},
    {"sample_regs_intr", PLACE(sample_regs_intr), HEXADECIMAL},
    {"aux_watermark", PLACE(aux_watermark), DECIMAL},
    {"sample_max_stack", PLACE(sample_max_stack), DECIMAL},
    {"aux_sample_size", PLACE(aux_sample_size), DECIMAL},
};

static void add_members(struct bytes attr, const struct member *members, size_t count,
			struct text *out)
{
	static const char *const bit_names[] = {
	    [SAMPLE_BITS] = sample_bits, [READ_BITS] = read_bits, [BRANCH_BITS] = branch_bits};
	for (const struct member *member = members; member < members + count; member++) {
		struct cursor in = cursor_over(attr, 0);
		cursor_skip(&in, member->offset);
		uint64_t value = cursor_number(&in, member->size);
		if (bit_names[member->notation])
			add_bits(out, member->name, bit_names[member->notation], value);
		else if (value && member->notation == HEXADECIMAL)
			text_printf(out, ", %s = %#" PRIx64, member->name, value);
		else if (value)
			text_printf(out, ", %s = %" PRIu64, member->name, value);
	}
}

void attr_text_add(const struct evsel *evsel, const struct features *features, struct text *out)
{
	static const struct member size = {"size", PLACE(size), DECIMAL};
	add_type(evsel, features, out);
	add_members(evsel->attr, &size, 1, out);
	add_config(evsel, out);
	add_members(evsel->attr, before_flags, COUNT_OF(before_flags), out);
	add_flags(out, format_attr_flags(evsel->attr));
	add_members(evsel->attr, after_flags, COUNT_OF(after_flags), out);
}

#include "output/script/flag_names.h"

#include "analysis/samples/sample.h"
#include "base/memory.h"

static const struct combination {
	uint32_t flags; /* besides FLAG_BRANCH */
	const char *name;
} combinations[] = {
    {FLAG_CALL, "call"},
    {FLAG_RETURN, "return"},
    {FLAG_CONDITIONAL, "jcc"},
    {0, "jmp"},
    {FLAG_CALL | FLAG_INTERRUPT, "int"},
    {FLAG_RETURN | FLAG_INTERRUPT, "iret"},
    {FLAG_CALL | FLAG_SYSCALL, "syscall"},
    {FLAG_RETURN | FLAG_SYSCALL, "sysret"},
    {FLAG_ASYNC, "async"},
    {FLAG_CALL | FLAG_ASYNC | FLAG_INTERRUPT, "hw int"},
    {FLAG_TRACE_BEGIN, "tr strt"},
    {FLAG_TRACE_END, "tr end"},
};

static const struct combination prefixes[] = {
    {0, ""}, {FLAG_TRACE_BEGIN, "tr strt "}, {FLAG_TRACE_END, "tr end  "}};

static const char *name_of(uint32_t flags)
{
	for (size_t i = 0; i < COUNT_OF(combinations); i++)
		if ((combinations[i].flags | FLAG_BRANCH) == flags)
			return combinations[i].name;
	return NULL;
}

void flag_names_add(struct text *out, uint32_t sample_flags)
{
	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		const char *name = name_of(sample_flags & ~prefixes[i].flags);
		if (name) {
			text_string(out, prefixes[i].name);
			text_string(out, name);
			return;
		}
	}
	flag_names_add_letters(out, sample_flags);
}

void flag_names_add_letters(struct text *out, uint32_t sample_flags)
{
	static const char letters[] = "bcrosyiABE";
	for (unsigned bit = 0; letters[bit]; bit++)
		if (sample_flags >> bit & 1)
			text_char(out, letters[bit]);
}

/* By PERF_BR_*, of which the last says to go on to PERF_BR_NEW_*. */
static const char *const branch_types[] = {
    "",       "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",   "SYSCALL",
    "SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX",
};
static const char *const new_branch_types[] = {
    "FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1", "ARCH_2", "ARCH_3", "ARCH_4", "ARCH_5",
};
static const char *const speculations[] = {NULL, "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
					   "SPEC_CORRECT_PATH"};

struct branch_flags flag_names_of_branch(uint64_t flags)
{
	size_t type = flags >> 20 & 15, new_type = flags >> 26 & 15;
	struct branch_flags unpacked = {
	    .mispredicted = flags & 1,
	    .predicted = flags & 2,
	    .in_transaction = flags & 4,
	    .aborted = flags & 8,
	    .cycles = (uint16_t)(flags >> 4),
	    .type = "",
	    .speculation = speculations[flags >> 24 & 3],
	};
	if (type < COUNT_OF(branch_types))
		unpacked.type = branch_types[type];
	else if (new_type < COUNT_OF(new_branch_types))
		unpacked.type = new_branch_types[new_type];
	return unpacked;
}

/* perf's words for the flags of a sample and of a branch stack's entry. */
#ifndef OUTPUT_SCRIPT_FLAG_NAMES_H
#define OUTPUT_SCRIPT_FLAG_NAMES_H

#include "base/text.h"

/* The flags of a perf_branch_entry, unpacked. */
struct branch_flags {
	bool mispredicted, predicted, in_transaction, aborted;
	uint16_t cycles;
	const char *type;        /* "COND", "RET"...; "" if not recorded */
	const char *speculation; /* NULL if not recorded */
};

struct branch_flags flag_names_of_branch(uint64_t flags);

/* Adds "call", "tr end  syscall" or, for a combination with no name, its letters. */
void flag_names_add(struct text *, uint32_t sample_flags);

/* Adds "bcs". */
void flag_names_add_letters(struct text *, uint32_t sample_flags);

#endif

/* The table that report shows: instructions and cycles by function, binary, thread or line. */
#ifndef ANALYSIS_COUNTS_BREAKDOWN_H
#define ANALYSIS_COUNTS_BREAKDOWN_H

#include "analysis/stacks/callstack.h"
#include "base/names.h"

enum breakdown_key {
	BY_FUNCTION,
	BY_BINARY,
	BY_THREAD,
	BY_LINE,
	BREAKDOWN_KEY_COUNT,
};

extern const char *const breakdown_key_names[BREAKDOWN_KEY_COUNT];

struct breakdown_row {
	struct call_totals self, inclusive;
	const char *name; /* of the function, thread or source file; NULL if unknown, or a binary */
	const char *binary; /* NULL for a thread */
	uint64_t place;     /* a function's ELF address, or a line's number */
	int pid, tid;
	const char *identity; /* the same in every recording */
};

/* Zeroed, with its key set, is empty. */
struct breakdown {
	enum breakdown_key key;
	VEC(struct breakdown_row) rows;
	struct call_totals total; /* what the filters on code drop is in it too */
	bool has_cycles;
	bool selects_code; /* only rows with instructions of their own passed the filter */
	struct names identities, strings;
};

void breakdown_free(struct breakdown *);

/* The number of a row, which is added if it is new. */
uint32_t breakdown_function_row(struct breakdown *, struct image *, const struct symbol *);
uint32_t breakdown_binary_row(struct breakdown *, struct image *);
uint32_t breakdown_line_row(struct breakdown *, struct image *, struct source_line);
uint32_t breakdown_thread_row(struct breakdown *, const struct thread_state *);

#endif

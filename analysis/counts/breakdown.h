/* The table that report shows: instructions and cycles by function, binary, thread or line. */
#ifndef ANALYSIS_COUNTS_BREAKDOWN_H
#define ANALYSIS_COUNTS_BREAKDOWN_H

#include "analysis/stacks/callstack.h"
#include "base/names.h"

enum breakdown_key {
	BY_FUNCTION,
	BY_BINARY,
	BY_THREAD, /* by no property of the code: the splits alone make the rows */
	BY_LINE,
	BREAKDOWN_KEY_COUNT,
};

extern const char *const breakdown_key_names[BREAKDOWN_KEY_COUNT];

/* What else parts the rows of one key. */
enum breakdown_split {
	SPLIT_COMM = 1 << 0,
	SPLIT_TID = 1 << 1, /* comes with SPLIT_COMM */
	SPLIT_CPU = 1 << 2,
	SPLIT_FUNCTION = 1 << 3, /* of a line */

	SPLIT_CONTEXT = SPLIT_COMM | SPLIT_TID | SPLIT_CPU,
};

/* What is unknown, or is no part of the key and the splits, is NULL or 0. */
struct breakdown_row {
	struct call_totals self, inclusive;
	uint64_t calls; /* only of callers and callees */

	struct function_names function;
	bool inlined;
	bool unnamed;     /* only an unwind table knows the function */
	uint64_t address; /* of a function that is not inlined, as the ELF file has it */
	struct source_line line;
	const char *binary;
	const char *comm;
	int pid, tid, cpu;

	const char *identity; /* the same in every recording */
};

/* Zeroed, with the first four set, is empty. Equal strings in its rows are one pointer. */
struct breakdown {
	enum breakdown_key key;
	unsigned splits;   /* enum breakdown_split */
	bool self_only;    /* no inclusive counts, and so no stacks */
	bool with_inlined; /* inlined functions have rows of their own */

	VEC(struct breakdown_row) rows;
	struct call_totals total; /* what the filters on code drop is in it too */
	bool has_cycles;
	bool selects_code; /* only rows with instructions of their own passed the filter */
	struct names identities, strings;
};

void breakdown_free(struct breakdown *);

/* Each gives the number of a row, which is added if it is new. */

/* The inlined call's function, else the symbol's, else the rest of the binary. */
uint32_t breakdown_function_row(struct breakdown *, struct image *, const struct symbol *,
				const struct inlined_call *);
uint32_t breakdown_frame_row(struct breakdown *, const struct function *);

/* The part of a function's or a binary's row that is of one line. */
uint32_t breakdown_line_row(struct breakdown *, uint32_t whole, struct source_line);

/* The part of a row that ran in one context. By thread, `whole` is not used. */
uint32_t breakdown_context_row(struct breakdown *, uint32_t whole, const struct thread_state *,
			       int cpu);

/* One with these contents. Its strings are copied. */
uint32_t breakdown_find_row(struct breakdown *, const char *identity, struct breakdown_row);

/* Whether a row is worth showing. */
static inline bool breakdown_row_ran(const struct breakdown *breakdown,
				     const struct breakdown_row *row)
{
	return row->self.instructions || (row->inclusive.instructions && !breakdown->selects_code);
}

/* Which of a row's counts decides its order, and is compared with a baseline. */
struct breakdown_measure {
	bool inclusive, cycles;
};

static inline uint64_t breakdown_row_count(const struct breakdown_row *row,
					   struct breakdown_measure measure)
{
	struct call_totals totals = measure.inclusive ? row->inclusive : row->self;
	return measure.cycles ? totals.cycles : totals.instructions;
}

#endif

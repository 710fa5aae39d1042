/* The function that each block lies in, looked up once. Zeroed is empty. Not thread-safe. */
#ifndef ANALYSIS_FUNCTIONS_H
#define ANALYSIS_FUNCTIONS_H

#include "base/arena.h"
#include "base/table.h"
#include "base/text.h"
#include "base/vec.h"
#include "binaries/cold_parts.h"
#include "decoder/run.h"
#include "session/filter.h"

/* Functions that do not call and return as others do. */
enum function_role {
	FUNCTION_ORDINARY,
	FUNCTION_SETJMP,   /* may return a second time */
	FUNCTION_UNWINDER, /* lands in one of its callers */
	FUNCTION_RESUMER,  /* the same, but never in its own caller */
};

struct function {
	struct image *image;         /* NULL for code that ran but was not traced or not found */
	const struct symbol *symbol; /* NULL for all of the image's code that has none */
	const struct inlined_call *inlined; /* if it stands for such a call, within that symbol */
	uint32_t id;                        /* counts from 0, in order of first execution */
	enum function_role role;
	uint64_t address; /* of its start, in the first process that ran it */
	bool has_name;    /* by a symbol table, not only by an unwind table */
	bool is_stub;     /* of the PLT */
	bool unmapped;    /* a branch led to this address, where nothing was mapped */
};

struct block_place {
	const struct function *function; /* of the first instruction */
	bool spills;                     /* the last instruction is in another function */
};

struct functions {
	VEC(struct block_place) by_block;
	struct table by_symbol;
	struct {
		struct image *image;
		uint64_t from, until;
		const struct function *function;
	} last; /* that functions_at found. New blocks mostly come several to a function. */
	struct table pads; /* by image: struct landing_pads */
	struct cold_parts cold_parts;
	struct arena arena;
};

/* A cold part counts as its function. */
const struct function *functions_at(struct functions *, struct location);
const struct function *functions_unmapped(struct functions *, uint64_t address);
/* For a call that is inlined at that location. */
const struct function *functions_inlined(struct functions *, struct location,
					 const struct inlined_call *);
/* Its own copy of a function from another table. */
const struct function *functions_adopt(struct functions *, const struct function *);
struct block_place functions_add_block(struct functions *, const struct range *);

/* Whether an exception lands there if it passes through the call that returns to `after_call`. */
bool functions_is_landing_pad(struct functions *, struct location after_call, struct location);

void functions_free(struct functions *);

static inline struct block_place functions_place(struct functions *functions,
						 const struct range *range)
{
	uint32_t id = range->block->id;
	return id < functions->by_block.count && functions->by_block.items[id].function
		   ? functions->by_block.items[id]
		   : functions_add_block(functions, range);
}

/* Adds its name, else "[BINARY]", "[unmapped 0x0]" or "[untraced]", not escaped. */
void function_name(const struct function *, struct text *);

/* By the filter's choice of code. */
bool function_is_kept(const struct function *, const struct filter *);

bool function_is_named(const struct function *, const struct name_set *);

/* Where its symbol starts. */
struct location function_location(const struct function *);

#endif

/*
 * The symbols of one image. Zeroed is empty. Add them, finish, and then any thread may find them.
 * Loading reads no name: aliases are told apart, and names demangled, when one is asked for.
 */
#ifndef BINARIES_SYMBOLS_H
#define BINARIES_SYMBOLS_H

#include "base/arena.h"
#include "base/vec.h"
#include "binaries/image_types.h"

/* Of the symbols at one offset, the one with the highest rank gives the name. */
enum symbol_rank {
	SYMBOL_LABEL, /* its size is only a limit, and it ends at the next symbol; the last wins */
	SYMBOL_WEAK,
	SYMBOL_LOCAL,
	SYMBOL_GLOBAL,
	SYMBOL_LATEST, /* the last wins */
};

enum symbol_form {
	SYMBOL_PLAIN,
	SYMBOL_STUB,       /* shown as NAME@plt */
	SYMBOL_IFUNC_STUB, /* likewise, with the name of the symbol at `resolver` */
};

struct symbol_entry {
	struct symbol symbol;
	union {
		const char *name; /* outlives the table */
		uint64_t resolver;
	};
	uint8_t rank, form;
	bool exported; /* other files may refer to it by name */

	/* The table fills in the rest. Links count entries from 1; 0 is none. */
	uint32_t alias; /* another of this offset and rank */
	uint32_t outer; /* one that starts earlier and covers this one's start */
	const char *_Atomic shown;
};

struct symbols {
	VEC(struct symbol_entry) entries;
	uint64_t *offsets; /* ascending, each once */
	uint32_t *order;   /* for each of them, an entry's index */
	size_t order_count;
	uint32_t
	    *buckets; /* by distance from the first offset, shifted: where in `order` they start */
	size_t last_bucket;
	unsigned bucket_shift;
	struct arena names;
};

static inline void symbols_add(struct symbols *symbols, struct symbol_entry entry)
{
	vec_push(&symbols->entries, entry);
}

void symbols_finish(struct symbols *);

/* The innermost symbol that covers the offset, or NULL. */
const struct symbol *symbols_find(const struct symbols *, uint64_t offset);

/* Also lowers `*until`, which is above the offset, to where the answer may next be another. */
const struct symbol *symbols_find_until(const struct symbols *, uint64_t offset, uint64_t *until);

/* What symbols_name gave before, or NULL. Thread-safe. */
const char *symbols_known_name(const struct symbol *);

/* For one thread at a time. */
const char *symbols_name(struct symbols *, const struct symbol *, bool keep_mangled);

/* As the file has it. NULL for a stub. Thread-safe. */
const char *symbols_linkage_name(struct symbols *, const struct symbol *);

void symbols_free(struct symbols *);

#endif

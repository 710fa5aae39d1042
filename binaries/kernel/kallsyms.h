/* The symbols in a copy of /proc/kallsyms. Zeroed is empty. */
#ifndef BINARIES_KERNEL_KALLSYMS_H
#define BINARIES_KERNEL_KALLSYMS_H

#include "base/cursor.h"
#include "binaries/symbols.h"

struct kallsyms_entry {
	uint64_t address;
	const char *name;
	const char *module; /* "[name]", or NULL for the kernel itself */
	bool exported;
};

typedef VEC(struct kallsyms_entry) kallsyms_entries;

/* Thread-safe once read. A few names are looked up in the text; the rest is parsed on demand. */
struct kallsyms {
	struct kallsyms_text *text; /* or NULL */
};

/* False if the file cannot be read, or shows no address. */
bool kallsyms_read(struct kallsyms *, const char *path);

/* The same from its text, which must outlive it. */
bool kallsyms_parse(struct kallsyms *, struct bytes);

/* The symbols of code. */
const kallsyms_entries *kallsyms_code(const struct kallsyms *);

/* The first symbol of that name in a module or, for NULL, in the kernel itself. */
bool kallsyms_address(const struct kallsyms *, const char *module, const char *name,
		      uint64_t *address);

/* The symbol of code with the lowest address from that one on, or NULL. */
const struct kallsyms_entry *kallsyms_first_from(const struct kallsyms *, uint64_t address);

/* From _stext to the end of the kernel's own code. */
bool kallsyms_text_bounds(const struct kallsyms *, uint64_t *start, uint64_t *end);

/* Adds the symbols of a module or the kernel, at their addresses plus the slide. */
void kallsyms_add_symbols(const struct kallsyms *, const char *module, uint64_t slide,
			  struct symbols *);

void kallsyms_free(struct kallsyms *);

#endif

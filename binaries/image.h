/*
 * Something that can be mapped and run: an ELF file, the kernel, a piece of JIT code. Its file,
 * symbols and lines each load on first use. All of this is thread-safe.
 *
 * A place in an image is an offset: the mapping's file_offset plus the distance into the mapping.
 */
#ifndef BINARIES_IMAGE_H
#define BINARIES_IMAGE_H

#include "base/build_id.h"
#include "base/cursor.h"
#include "binaries/image_types.h"

struct image;

/* An address, and the code that was there. */
struct location {
	uint64_t address;
	struct image *image; /* NULL if nothing was mapped */
	uint64_t offset;
};

/* What perf prints as the dso: the recorded path, or "[kernel.kallsyms]". */
const char *image_name(const struct image *);

/* Counts from 0 in the order in which images were added to their set. */
size_t image_index(const struct image *);

bool image_is_kernel(const struct image *);

/* Whether its code can be read. Symbols may be known even if not. */
enum image_state image_state(struct image *);

/* If it is not ready: why, starting with its name, and the same as data. Else NULL and none. */
const char *image_problem(struct image *);
unsigned image_cause(struct image *); /* enum cause */

/* The file on disk that serves its code, or NULL. */
const char *image_file(struct image *);

/* As recorded, else that of the file. */
struct build_id image_build_id(struct image *);

/* The code from offset to the end of what is contiguous. Empty if there is none. */
struct bytes image_code(struct image *, uint64_t offset);

/* The address that the ELF file itself gives to an offset; the offset if there is no file. */
uint64_t image_elf_address(struct image *, uint64_t offset);

/*
 * Whether that address stands for nothing else. Each section of a module counts from 0, so only its
 * .text does; its veneers are in no file.
 */
bool image_has_own_address(struct image *, uint64_t offset);

/* The symbol that covers the offset, or NULL. */
const struct symbol *image_symbol(struct image *, uint64_t offset);

/* Demangled, unless the set's options say not to. */
const char *image_symbol_name(struct image *, const struct symbol *);

/*
 * As image_symbol but, where there is none, the function that the unwind table has there. Its name
 * is "[BINARY+0xADDRESS]", with the ELF file's address.
 */
const struct symbol *image_function(struct image *, uint64_t offset);

/* The same holds for every offset from that one up to `*until`, at least. */
const struct symbol *image_function_until(struct image *, uint64_t offset, uint64_t *until);

/* None is NULL. */
struct function_names image_function_names(struct image *, const struct symbol *);

/* The innermost inlined call that the offset lies in, or NULL. */
const struct inlined_call *image_inlined_call(struct image *, uint64_t offset);

/* Where the function at the offset is declared. No path if that is unknown. */
struct source_line image_declaration(struct image *, uint64_t offset);

bool image_source_line(struct image *, uint64_t offset, struct source_line *);

/* Whether it, or its separate debug file, has line information. */
bool image_has_lines(struct image *);

/* Visits all code that has a line, function by function. The visitor may call on the image. */
void image_each_line(struct image *, void (*visit)(void *context, const struct line_extent *),
		     void *context);

/* The name in the symbol table, whatever the set's options say. NULL for a PLT stub. */
const char *image_symbol_linkage_name(struct image *, const struct symbol *);

#endif

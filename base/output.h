/*
 * A buffered output: standard output, a pipe or device, or a file. A file has no name until it is
 * committed, so however the program ends before that, nothing is left and an older file is intact.
 */
#ifndef BASE_OUTPUT_H
#define BASE_OUTPUT_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct output;

/* Fails if writing the path would replace the input, or a file inside it. Either may be "-". */
bool output_spares_input(const char *path, const char *input, struct error *);

/* Whether the path's folder exists and, past all links, is that folder or lies under it. */
bool output_lies_inside(const char *path, const char *folder);

/* Standard output if the path is "-" or NULL. End it with output_commit or output_discard. */
struct output *output_open(const char *path, struct error *);

/* After a failure, every later write and the commit fail alike, so checking the commit will do. */
bool output_write(struct output *, const void *, size_t size, struct error *);

/* How much has been written. */
uint64_t output_size(const struct output *);

bool output_is_terminal(const struct output *);

/* Whether it is a file of its own, where output_patch can overwrite what was written. */
bool output_is_file(const struct output *);
bool output_patch(struct output *, uint64_t offset, const void *, size_t size, struct error *);

/* Both free the output. Discarding NULL does nothing. */
bool output_commit(struct output *, struct error *);
void output_discard(struct output *);

#endif

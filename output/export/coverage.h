/* Counts by source file: what an lcov tracefile holds. Zeroed is empty. */
#ifndef OUTPUT_EXPORT_COVERAGE_H
#define OUTPUT_EXPORT_COVERAGE_H

#include "analysis/counts/instruction_counts.h"

/* The number of each table entry is a count. */
struct file_coverage {
	struct table lines;          /* by line */
	struct table functions;      /* by the number of the name */
	struct table function_lines; /* likewise; the lowest line that it was given */
	struct table branches;       /* by line, and then block << 32 | branch */
};

struct coverage {
	struct names paths, function_names;
	VEC(struct file_coverage) files; /* by the number of the path */
};

/* Gives the number of the path, adding the file if it is new. */
uint32_t coverage_file(struct coverage *, const char *path);

/* Declares the function, and gives its count. */
uint64_t *coverage_function(struct coverage *, uint32_t file, const char *name, uint64_t line);

/* Adds every line, function and conditional branch of a binary, also those that never ran. */
void coverage_add_binary(struct coverage *, const struct binary_counts *);

void coverage_free(struct coverage *);

#endif

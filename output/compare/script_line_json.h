/* Reads the lines of script --json, with json-c. It is loaded at the first such line. */
#ifndef OUTPUT_COMPARE_SCRIPT_LINE_JSON_H
#define OUTPUT_COMPARE_SCRIPT_LINE_JSON_H

#include "output/compare/script_line.h"

struct script_json_reader;

/* Fails if json-c cannot be loaded. */
struct script_json_reader *script_json_reader_new(struct error *);
void script_json_reader_free(struct script_json_reader *);

/* Fills in only what the line gives. The strings are valid until the next line is read. */
enum line_verdict script_line_from_json(struct script_json_reader *, const char *line,
					struct script_line *);

#endif

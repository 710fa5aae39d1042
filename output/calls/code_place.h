/* An instruction's place, as calls and crashes show it: function, offset, binary and source line.
 */
#ifndef OUTPUT_CALLS_CODE_PLACE_H
#define OUTPUT_CALLS_CODE_PLACE_H

#include "base/text.h"
#include "decoder/run.h"

struct code_place {
	struct location at;
	bool is_return; /* it follows a call, and has the call's function and line */
	const struct source_line *line; /* in place of its own, or NULL */
};

/* "main+0x1c", or "app+0x41c" with the address in the binary; then " at main.c:12" if known. */
void code_place_text(struct code_place, struct text *);

/* Only " at main.c:12". */
void code_place_line_text(struct code_place, struct text *);

/* The members address, symbol, offset, binary, file and line of a JSON object that has none yet. */
void code_place_json(struct code_place, struct text *);

/* The member "site": the last instruction of the range, or null if that has no block. */
void code_place_json_site(const struct range *, struct text *);

#endif

/* A table of text in aligned columns. Zeroed is empty. Add the columns, then the cells by row. */
#ifndef OUTPUT_REPORT_COLUMNS_H
#define OUTPUT_REPORT_COLUMNS_H

#include "base/text.h"
#include "base/vec.h"

enum column_kind {
	COLUMN_NUMBER, /* aligned to the right */
	COLUMN_TEXT,
	COLUMN_PATH,     /* loses its folders if the table is too wide for the terminal */
	COLUMN_FUNCTION, /* is shortened if the table is still too wide */
};

struct column {
	enum column_kind kind;
	const char *title;
	size_t width; /* at least */
};

struct columns {
	VEC(struct column) list;
	VEC(size_t) cells; /* where each starts in the text */
	struct text text;
};

void columns_add(struct columns *, enum column_kind, const char *title, size_t width);

/* Starts the next cell, and gives where to write it. Names are escaped when they are printed. */
struct text *columns_cell(struct columns *);

/* Frees the table too. The terminal's width is 0 if there is none: then nothing is shortened. */
void columns_print(struct columns *, size_t terminal_width, struct text *);

#endif

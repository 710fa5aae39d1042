/* The names in latency's text: overloads read differently, and a long name fits the terminal. */
#ifndef OUTPUT_LATENCY_LATENCY_NAMES_H
#define OUTPUT_LATENCY_LATENCY_NAMES_H

#include "base/names.h"
#include "output/latency/latency_view.h"

struct latency_names {
	size_t terminal_width;
	struct names shown;
	struct table owners; /* by shown name and image: its function, or NULL if it has several */
};

struct latency_names latency_names_of(const struct latency_view *);
void latency_names_free(struct latency_names *);

/* Adds one of the view's functions to the last line, and leaves room for that many more bytes. */
void latency_names_add(struct latency_names *, const struct function *, size_t room, struct text *);

#endif

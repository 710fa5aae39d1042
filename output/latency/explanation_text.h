/* The tree of `latency --explain`, without the rows that make little difference. */
#ifndef OUTPUT_LATENCY_EXPLANATION_TEXT_H
#define OUTPUT_LATENCY_EXPLANATION_TEXT_H

#include "output/latency/latency_names.h"

void explanation_text(const struct explanation *, const char *unit_words, struct latency_names *,
		      struct text *);

#endif

/* What `latency` prints, as text or as one JSON object. */
#ifndef OUTPUT_LATENCY_LATENCY_VIEW_H
#define OUTPUT_LATENCY_LATENCY_VIEW_H

#include "analysis/latency/explanation.h"

enum {
	LATENCY_HISTOGRAM_BINS = 16
};

struct latency_view {
	const struct latency *latency;
	size_t count;                           /* how many of its functions to show */
	bool detailed;                          /* each with its histogram and slowest calls */
	const struct explanation *explanations; /* one for each, or NULL */
	size_t terminal_width;                  /* 0 if there is none: then no name is shortened */
};

void latency_text(const struct latency_view *, struct text *);
void latency_json(const struct latency_view *, struct text *);

#endif

/* Formats samples on all cores, and writes them in order. */
#ifndef OUTPUT_SCRIPT_PRINTER_H
#define OUTPUT_SCRIPT_PRINTER_H

#include "analysis/samples/sampler.h"
#include "output/script/format.h"
#include "session/intervals.h"

struct printing {
	const struct format *format;
	int fd;
	const char *name;             /* of fd, for messages */
	uint32_t last;                /* only so many samples of each thread; 0 for all */
	interval_list relative_times; /* --time with --reltime: since the first sample. Or empty. */
};

/* Prints every sample that the filter keeps, and counts them. Fails if it cannot write. */
bool printer_run(const struct sampling *, const struct printing *, uint64_t *printed,
		 struct error *);

#endif

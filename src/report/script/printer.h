/* Formats samples on all cores, and writes them in order. */
#ifndef REPORT_SCRIPT_PRINTER_H
#define REPORT_SCRIPT_PRINTER_H

#include "report/filter.h"
#include "report/sampler.h"
#include "report/script/format.h"

struct printing {
	const struct format *format;
	const struct filter *filter;
	struct pool *pool;
	int fd;
	const char *name; /* of fd, for messages */
	uint32_t last;    /* only so many samples of each thread; 0 for all */
};

/* Prints every sample that the filter keeps, and counts them. Fails if it cannot write. */
bool printer_run(const struct sampling *, const struct printing *, uint64_t *printed,
		 struct error *);

#endif

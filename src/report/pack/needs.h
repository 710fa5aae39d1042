/* Has every file sought that any report on a recording would read. */
#ifndef REPORT_PACK_NEEDS_H
#define REPORT_PACK_NEEDS_H

#include "report/filter.h"
#include "report/sampler.h"

/*
 * Decodes all the trace, which opens the code that it takes. Then loads the symbols and lines of
 * what the filter keeps. Only the sampling's recording, history and decoder are used.
 */
void needs_seek(const struct sampling *, const struct filter *);

#endif

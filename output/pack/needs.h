/* Has every file sought that any report on a recording would read. */
#ifndef OUTPUT_PACK_NEEDS_H
#define OUTPUT_PACK_NEEDS_H

#include "analysis/filter.h"
#include "analysis/samples/sampler.h"

/*
 * Decodes all the trace, which opens the code that it takes. Then loads the symbols and lines of
 * what the filter keeps. Only the sampling's recording, history and decoder are used.
 */
void needs_seek(const struct sampling *, const struct filter *);

#endif

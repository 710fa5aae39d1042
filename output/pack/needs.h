/* Has every file sought that any report on a recording would read. */
#ifndef OUTPUT_PACK_NEEDS_H
#define OUTPUT_PACK_NEEDS_H

#include "analysis/samples/sampler.h"

/*
 * Decodes all the trace, which opens the code that it takes. Then loads the symbols and lines of
 * what the filter keeps.
 */
void needs_seek(const struct session *);

#endif

/* Fills an execution from a decoder. */
#ifndef OUTPUT_COMPARE_FROM_TRACE_H
#define OUTPUT_COMPARE_FROM_TRACE_H

#include "analysis/samples/sampler.h"
#include "output/compare/execution.h"

/* The execution needs nothing of the recording afterwards. */
bool from_trace_read(struct execution *, const struct sampling *, struct error *);

#endif

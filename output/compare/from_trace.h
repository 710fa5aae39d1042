/* Fills a flow from a decoder. */
#ifndef OUTPUT_COMPARE_FROM_TRACE_H
#define OUTPUT_COMPARE_FROM_TRACE_H

#include "output/compare/execution.h"
#include "analysis/filter.h"
#include "analysis/samples/sampler.h"

/* The flow needs nothing of the recording afterwards. */
bool from_trace_read(struct flow *, const struct sampling *, const struct filter *, struct error *);

#endif

/* Fills a flow from a decoder. */
#ifndef REPORT_COMPARE_FROM_TRACE_H
#define REPORT_COMPARE_FROM_TRACE_H

#include "report/compare/flow.h"
#include "report/filter.h"
#include "report/sampler.h"

/* The flow needs nothing of the recording afterwards. */
bool from_trace_read(struct flow *, const struct sampling *, const struct filter *, struct error *);

#endif

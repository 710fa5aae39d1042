/* Which samples to keep: --cpu, --pid, --tid, --comms, --time, --dsos and --symbols. */
#ifndef REPORT_FILTER_H
#define REPORT_FILTER_H

#include "report/sample.h"

/* Read-only once built, so threads share it. */
struct filter;

/* Who ran, where and when. */
bool filter_keeps_context(const struct filter *, const struct phase *, int cpu, uint64_t time);

/* Which code: by its binary and symbol. */
bool filter_keeps_code(const struct filter *, const struct location *);

/* The same for a sample, which may have two ends. */
bool filter_keeps_sample_code(const struct filter *, const struct sample *);

#endif

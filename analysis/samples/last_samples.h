/* script --last and --before: holds samples back, and passes on the newest of each thread. */
#ifndef ANALYSIS_SAMPLES_LAST_SAMPLES_H
#define ANALYSIS_SAMPLES_LAST_SAMPLES_H

#include "analysis/samples/sampler.h"

/*
 * As sampler_run, for that many of the samples that the filter keeps, in their order. With a
 * stop_at, only for the thread that hits it.
 */
bool last_samples_run(const struct sampling *, uint32_t count, struct sample_sink *);

#endif

/* Makes samples from the decoder's runs, and merges the recording's own events in by time. */
#ifndef ANALYSIS_SAMPLES_SAMPLER_H
#define ANALYSIS_SAMPLES_SAMPLER_H

#include "analysis/samples/sampling.h"

/* Runs the decoder to its end. False if the sink stopped it. */
bool sampler_run(const struct sampling *, struct sample_sink *);

/* The same, a run at a time. A step is false at the end, or if the sink stopped it. */
struct sampler *sampler_new(const struct sampling *, struct sample_sink *);
bool sampler_step(struct sampler *);
void sampler_free(struct sampler *); /* before the decoder */

#endif

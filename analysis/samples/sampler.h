/* Makes samples from the decoder's runs, and merges the recording's own events in by time. */
#ifndef ANALYSIS_SAMPLES_SAMPLER_H
#define ANALYSIS_SAMPLES_SAMPLER_H

#include "analysis/samples/sampling.h"

/* Runs the decoder to its end. False if the sink stopped it. */
bool sampler_run(const struct sampling *, struct sample_sink *);

#endif

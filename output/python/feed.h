/* Sends samples to runner.py, which hands them to a script that was written for perf. */
#ifndef OUTPUT_PYTHON_FEED_H
#define OUTPUT_PYTHON_FEED_H

#include "analysis/samples/sampler.h"

/* The text of runner.py. */
extern const char python_runner[];

/* Sends every sample that the filter keeps, and counts them. False if the runner has gone. */
bool python_feed(const struct sampling *, int socket, uint64_t *sent);

#endif

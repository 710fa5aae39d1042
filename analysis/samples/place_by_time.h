/* The second pass of sample_places.h: places the remaining samples by estimated time. */
#ifndef ANALYSIS_SAMPLES_PLACE_BY_TIME_H
#define ANALYSIS_SAMPLES_PLACE_BY_TIME_H

#include "analysis/samples/placement.h"

void place_by_time(struct placer *);

#endif

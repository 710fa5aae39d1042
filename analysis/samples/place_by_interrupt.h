/* The first pass of sample_places.h: pairs samples with the interrupts that took them. */
#ifndef ANALYSIS_SAMPLES_PLACE_BY_INTERRUPT_H
#define ANALYSIS_SAMPLES_PLACE_BY_INTERRUPT_H

#include "analysis/samples/placement.h"

/* Also measures each span, for the second pass. */
void place_by_interrupt(struct placer *);

#endif

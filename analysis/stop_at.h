/* --before: ends the trace with the first instruction that runs or faults at a given place. */
#ifndef ANALYSIS_STOP_AT_H
#define ANALYSIS_STOP_AT_H

#include "decoder/decoder.h"
#include "analysis/filter.h"

struct landmark;

/* A name or a hexadecimal address. Only runs whose context the filter keeps can hit it. */
struct landmark *landmark_new(const char *words, const struct filter *, const struct history *);
void landmark_free(struct landmark *);

/* As decoder_next, up to the hit. With no landmark (NULL), up to the end. */
const struct run *landmark_next(struct landmark *, struct decoder *);

/* The thread that hit it; NULL if none has, or if there is no landmark. */
const struct phase *landmark_hit(const struct landmark *);

/* After the last run: fails if there is a landmark and it was not hit. */
bool landmark_check(const struct landmark *, struct decoder *, struct error *);

#endif

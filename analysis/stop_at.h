/* --before: ends the trace with the first instruction that runs or faults at a given place. */
#ifndef ANALYSIS_STOP_AT_H
#define ANALYSIS_STOP_AT_H

#include "decoder/decoder.h"
#include "session/filter.h"
#include "session/session.h"

struct stop_at;

/* A name or a hexadecimal address. Only runs whose context the filter keeps can hit it. */
struct stop_at *stop_at_new(const char *words, const struct filter *, const struct history *);
void stop_at_free(struct stop_at *);

/* As decoder_next, up to the hit. With no landmark (NULL), up to the end. */
const struct run *stop_at_next(struct stop_at *, struct decoder *);

/* The thread that hit it; NULL if none has, or if there is no landmark. */
const struct thread_state *stop_at_hit(const struct stop_at *);

/* After the last run: fails if there is a landmark and it was not hit. */
bool stop_at_check(const struct stop_at *, const struct session *, struct error *);

#endif

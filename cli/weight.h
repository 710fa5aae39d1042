/* --weight: whether a command goes by instructions or by cycles. */
#ifndef CLI_WEIGHT_H
#define CLI_WEIGHT_H

#include "session/session.h"

/* For an option's row. */
bool weight_set(void *by_cycles, const char *value, struct error *);

/* Fails if cycles are wanted of a trace that has none. */
bool weight_check(bool by_cycles, const struct session *, struct error *);

#endif

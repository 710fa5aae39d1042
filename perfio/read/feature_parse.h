/* Fills in the fields of struct features from its sections. */
#ifndef PERFIO_READ_FEATURE_PARSE_H
#define PERFIO_READ_FEATURE_PARSE_H

#include "perfio/features.h"

/* A section that is damaged or unknown gets a note. */
void feature_parse_all(struct features *, bool by_simpleperf, const char *path, struct notes *);

/* One BUILD_ID record or row, from its header on. */
void feature_parse_build_id(struct features *, struct cursor *);

void feature_parse_free(struct features *);

#endif

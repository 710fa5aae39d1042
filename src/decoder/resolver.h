/* Cuts a piece into segments, and tries each under every version that its bounds allow. */
#ifndef DECODER_RESOLVER_H
#define DECODER_RESOLVER_H

#include "decoder/schedule.h"

/* Adds nothing for trace that the native engine cannot parse. False past PLAN_MOST_VERSIONS. */
bool resolver_run(const struct plan *, const struct piece *, struct locator *, struct schedule *);

#endif

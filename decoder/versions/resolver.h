/* Tries each segment under every version that its bounds allow, and fills in schedules. */
#ifndef DECODER_VERSIONS_RESOLVER_H
#define DECODER_VERSIONS_RESOLVER_H

#include "decoder/plan.h"
#include "decoder/versions/schedule.h"

/*
 * Gives each chunk a schedule, which stays empty for trace that the native engine cannot parse.
 * Several streams are taken together, in the order of their timestamps.
 */
void resolver_run(const struct plan *, const struct chunk_list *streams, size_t count,
		  struct locator *);

#endif

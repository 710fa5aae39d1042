/* OpenCSD's packet printer, for the protocols that packet.h does not parse. */
#ifndef DECODER_OPENCSD_LISTER_H
#define DECODER_OPENCSD_LISTER_H

#include "base/error.h"
#include "perfio/trace.h"

/* Fill in the first three, and zero the rest. Then open it. */
struct opencsd_lister {
	const struct trace_unit *unit;
	void (*packet)(void *context, uint32_t position, struct bytes, const char *words);
	void *context;
	struct opencsd_pool *pool; /* NULL unless it is open */
	struct opencsd_client *client;
};

bool opencsd_lister_open(struct opencsd_lister *, struct error *);

/* The position counts the bytes that were fed before. */
void opencsd_lister_feed(struct opencsd_lister *, uint32_t position, struct bytes);

/* Lists what is left over. */
void opencsd_lister_close(struct opencsd_lister *, uint32_t position);

#endif

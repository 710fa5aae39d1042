/* The program's end of one OpenCSD process, and a pool of those that are idle. */
#ifndef DECODER_OPENCSD_CLIENT_H
#define DECODER_OPENCSD_CLIENT_H

#include "base/pool.h"
#include "decoder/opencsd/messages.h"

struct opencsd_client;
struct opencsd_pool; /* thread-safe */

/* Takes the threads that will use it, or NULL if there is only one. */
struct opencsd_pool *opencsd_pool_new(struct pool *);

/* Ends the idle processes. Otherwise they end with this one, and are left for init to reap. */
void opencsd_pool_drain(struct opencsd_pool *);

/* Once all its clients are closed. */
void opencsd_pool_free(struct opencsd_pool *);

/* Adds a note if OpenCSD could not be loaded or started. */
void opencsd_pool_report(struct opencsd_pool *, struct notes *);

/* A process with a new decoder or lister, or NULL if it cannot have one for that unit. */
struct opencsd_client *opencsd_client_open(struct opencsd_pool *, enum request_type,
					   const struct setup *, struct error *);

/* One that has met bad trace is not used again, since its heap may be damaged. */
void opencsd_client_close(struct opencsd_pool *, struct opencsd_client *);

void opencsd_client_request(struct opencsd_client *, struct request, const void *payload);

/*
 * The next element of the answer, valid until the next call. Its enums are in range and a packet is
 * whole, whatever the process sent. After an outcome from OUTCOME_CRASHED on, close the client.
 */
const struct element *opencsd_client_next(struct opencsd_client *);

/* Answers ELEMENT_NEEDS_CODE. */
void opencsd_client_give_code(struct opencsd_client *, struct code_span, const uint8_t *code);

#endif

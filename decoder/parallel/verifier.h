/* Holds one stream's batches against what OpenCSD makes of the same chunks, unsplit. */
#ifndef DECODER_PARALLEL_VERIFIER_H
#define DECODER_PARALLEL_VERIFIER_H

#include "decoder/parallel/stream.h"

struct verifier;

struct verifier *verifier_new(struct workers *, struct chunk_list);

/* Both take NULL. */
void verifier_wait(struct verifier *);
void verifier_free(struct verifier *);

/* Fails with the first difference. */
bool verifier_check(struct verifier *, const struct job *, struct error *);

#endif

/* Adds the plan and the batches up to a ledger. */
#ifndef DECODER_PARALLEL_ACCOUNTS_H
#define DECODER_PARALLEL_ACCOUNTS_H

#include "decoder/parallel/job.h"

struct accounts {
	const struct plan *plan;
	struct ledger ledger;
	uint64_t done; /* of ledger.total */
	VEC(struct loss) losses, sorted;
	struct table places; /* in losses, from 1, by cause and image */
};

void accounts_open(struct accounts *, const struct plan *);
void accounts_close(struct accounts *);
void accounts_add(struct accounts *, const struct job *);
const struct ledger *accounts_ledger(struct accounts *);

#endif

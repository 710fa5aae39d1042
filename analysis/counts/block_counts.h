/* How often each block ran. Whatever is counted by code is added up from this, at the end. */
#ifndef ANALYSIS_COUNTS_BLOCK_COUNTS_H
#define ANALYSIS_COUNTS_BLOCK_COUNTS_H

#include "base/vec.h"
#include "decoder/decoder.h"

struct block_count {
	const struct block *block; /* NULL if the block with this id did not run */
	uint64_t count;
};

/* By the block's id. Zeroed is empty. Release with vec_free. */
typedef VEC(struct block_count) block_counts;

void block_counts_add(block_counts *, const struct range *, uint32_t count);

/* Has the decoder's workers count every run. Zeroed counts nothing. */
struct block_counter {
	struct worker_counts *by_worker;
	unsigned workers;
};

/* Before the first run. */
void block_counter_open(struct block_counter *, struct decoder *);

/* After the last run: adds the workers' counts to the sum. */
void block_counter_close(struct block_counter *, block_counts *sum);

#endif

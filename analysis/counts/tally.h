/* How many instructions each thread and each binary ran. */
#ifndef ANALYSIS_COUNTS_TALLY_H
#define ANALYSIS_COUNTS_TALLY_H

#include "analysis/stacks/final_faults.h"
#include "base/vec.h"
#include "decoder/decoder.h"

/* A thread that changes its name has a row for each. */
struct tally_thread {
	const struct thread_state *thread_state;
	uint64_t instructions;
};

/* Images of one name and file share a row, as the kernel does with its patches. */
struct tally_binary {
	struct image *image;
	uint64_t instructions;
};

struct tally_unit {
	uint64_t ranges, instructions;
};

/* Threads and binaries have the most instructions first. */
struct tally {
	uint64_t instructions;
	VEC(struct tally_thread) threads;
	VEC(struct tally_binary) binaries;
	struct tally_unit *units;  /* one for each of the recording's */
	struct fault_watch faults; /* for final_faults_find */
};

/* Takes all of the decoder's runs. */
struct tally tally_runs(struct decoder *, const struct recording *, const struct image_set *);
void tally_free(struct tally *);

#endif

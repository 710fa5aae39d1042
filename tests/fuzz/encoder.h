/* Writes well-formed ETMv4 and ETE packets, in whichever legal form the fuzzer's bytes choose. */
#ifndef FUZZ_ENCODER_H
#define FUZZ_ENCODER_H

#include "base/cursor.h"
#include "base/text.h"

struct encoder {
	struct text out;
	struct cursor *choices;
	bool counts_cycles;

	uint64_t history[3]; /* of addresses, the newest first */
	unsigned history_count;
	uint32_t atoms; /* held back, the oldest in bit 0 */
	unsigned atom_count;
};

/* All but encoder_atom first write the atoms that are held back. */
void encoder_atom(struct encoder *, bool taken);
void encoder_flush(struct encoder *);
void encoder_byte(struct encoder *, unsigned byte);

/* A-sync and Trace Info. */
void encoder_sync(struct encoder *);

void encoder_address(struct encoder *, uint64_t);
void encoder_address_with_context(struct encoder *, uint64_t);

/* A timestamp, a cycle count or an event. */
void encoder_noise(struct encoder *);

#endif

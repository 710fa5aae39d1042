/* Reads the whole trace, on several threads, for what it says about patches. */
#ifndef DECODER_PATCHING_EVIDENCE_H
#define DECODER_PATCHING_EVIDENCE_H

#include "base/arena.h"
#include "decoder/patching/flips.h"
#include "decoder/patching/patched_images.h"
#include "decoder/plan.h"

struct address_range {
	uint64_t start, end;
};

/* Fill in the first three, and zero the rest. */
struct evidence {
	const struct plan *plan;
	struct patched_images *images;
	VEC(struct address_range) vdsos; /* where any process has one with patches; by address */

	VEC(const struct constraint *) constraints; /* no two are the same */
	VEC(struct occurrence) occurrences;

	_Atomic bool complete; /* more trace can say nothing new */
	VEC(struct scanner *) scanners;
	struct table known_constraints;
	struct arena arena;
};

/* Replaces the constraints. */
void evidence_gather(struct evidence *, struct pool *);

/* Lists the occurrences of constraints whose variables flip. */
void evidence_find_flips(struct evidence *, struct pool *);

void evidence_free(struct evidence *);

#endif

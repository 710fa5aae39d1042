/* The value of each static key or ftrace site that flipped, at each place in the trace. */
#ifndef DECODER_KEY_CHANGES_H
#define DECODER_KEY_CHANGES_H

#include <stdbool.h>

#include "base/vec.h"

struct trace_place {
	uint32_t chunk; /* its index in the plan */
	uint64_t position;
};

/* It holds up to the key's next change in the same chunk. A chunk starts with no key known. */
struct key_change {
	struct trace_place place;
	uint32_t key;
	bool known, value;
};

/* Zeroed is empty. Add the changes in any order, then index them. */
struct key_changes {
	VEC(struct key_change) by_key;
	VEC(struct trace_place) places;
};

void key_changes_index(struct key_changes *);
void key_changes_free(struct key_changes *);

/* The next position in the chunk at which any key changes, or UINT64_MAX. */
uint64_t key_changes_next(const struct key_changes *, struct trace_place);

/* False if the key's value there is not known. */
bool key_changes_value(const struct key_changes *, uint32_t key, struct trace_place, bool *value);

#endif

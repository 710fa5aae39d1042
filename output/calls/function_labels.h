/* Each function's name, escaped once for one kind of output. Zeroed, but for `escape`, is empty. */
#ifndef OUTPUT_CALLS_FUNCTION_LABELS_H
#define OUTPUT_CALLS_FUNCTION_LABELS_H

#include "analysis/functions.h"

struct function_labels {
	void (*escape)(struct text *, const char *name);
	VEC(const char *) by_function;
	struct arena arena;
};

/* Adds one name, with no cache. */
void function_label(const struct function *, void (*escape)(struct text *, const char *),
		    struct text *);

const char *function_labels_get(struct function_labels *, const struct function *);
void function_labels_free(struct function_labels *);

#endif

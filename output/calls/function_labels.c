#include "output/calls/function_labels.h"

const char *function_labels_get(struct function_labels *labels, const struct function *function)
{
	while (labels->by_function.count <= function->id)
		vec_push(&labels->by_function, NULL);
	const char **label = &labels->by_function.items[function->id];
	if (!*label) {
		struct text plain = {0}, escaped = {0};
		function_name(function, &plain);
		labels->escape(&escaped, text_terminated(&plain));
		*label = arena_string(&labels->arena, text_terminated(&escaped), escaped.size);
		text_free(&plain);
		text_free(&escaped);
	}
	return *label;
}

void function_labels_free(struct function_labels *labels)
{
	vec_free(&labels->by_function);
	arena_free(&labels->arena);
}

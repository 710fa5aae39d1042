#include "output/calls/function_labels.h"

void function_label(const struct function *function, void (*escape)(struct text *, const char *),
		    struct text *out)
{
	struct text plain = {0};
	function_name(function, &plain);
	escape(out, text_terminated(&plain));
	text_free(&plain);
}

const char *function_labels_get(struct function_labels *labels, const struct function *function)
{
	vec_extend(&labels->by_function, (size_t)function->id + 1);
	const char **label = &labels->by_function.items[function->id];
	if (!*label) {
		struct text escaped = {0};
		function_label(function, labels->escape, &escaped);
		*label = arena_string(&labels->arena, text_terminated(&escaped), escaped.size);
		text_free(&escaped);
	}
	return *label;
}

void function_labels_free(struct function_labels *labels)
{
	vec_free(&labels->by_function);
	arena_free(&labels->arena);
}

#include "output/latency/latency_names.h"

#include "output/short_name.h"

static struct table_entry *owner_of(struct latency_names *names, const struct function *function)
{
	const char *shown = image_symbol_name(function->image, function->symbol);
	return table_insert(&names->owners, names_number(&names->shown, shown),
			    (uintptr_t)function->image);
}

static void enlist(struct latency_names *names, const struct function *function)
{
	if (!function->symbol)
		return;
	size_t before = names->owners.count;
	struct table_entry *owner = owner_of(names, function);
	bool alone = names->owners.count > before || owner->pointer == function;
	owner->pointer = alone ? (void *)function : NULL;
}

struct latency_names latency_names_of(const struct latency_view *view)
{
	struct latency_names names = {.terminal_width = view->terminal_width};
	vec_each (function, &view->latency->functions)
		enlist(&names, (*function)->function);
	for (size_t i = 0; view->explanations && i < view->count; i++)
		vec_each (row, &view->explanations[i].rows)
			enlist(&names, row->function);
	return names;
}

void latency_names_free(struct latency_names *names)
{
	names_free(&names->shown);
	table_free(&names->owners);
}

static size_t width_left(const struct latency_names *names, size_t room, const struct text *out)
{
	if (!names->terminal_width)
		return SIZE_MAX;
	const char *newline = memrchr(out->data, '\n', out->size);
	size_t taken = room + (newline ? (size_t)(out->data + out->size - newline - 1) : out->size);
	return MAX(names->terminal_width, taken + SHORT_NAME_NARROWEST) - taken;
}

void latency_names_add(struct latency_names *names, const struct function *function, size_t room,
		       struct text *out)
{
	struct text whole = {0}, shorter = {0};
	const char *signature =
	    function->symbol && !owner_of(names, function)->pointer
		? image_function_names(function->image, function->symbol).signature
		: NULL;
	if (signature)
		text_string(&whole, signature);
	else
		function_name(function, &whole);
	short_name_add(&shorter, text_terminated(&whole), width_left(names, room, out));
	text_name(out, text_terminated(&shorter));
	text_free(&whole);
	text_free(&shorter);
}

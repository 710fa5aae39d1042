#include "base/names.h"

/* Its number is one more than the name's, or zero if the name is new. */
static struct table_entry *entry_of(struct names *names, const char *name, size_t length)
{
	uint64_t hash = table_hash(name, length);
	for (uint64_t attempt = 0;; attempt++) {
		struct table_entry *entry = table_insert(&names->by_hash, hash, attempt);
		if (!entry->number)
			return entry;
		const char *known = names->list.items[entry->number - 1];
		if (!strncmp(known, name, length) && !known[length])
			return entry;
	}
}

uint32_t names_number_part(struct names *names, const char *name, size_t length)
{
	length = strnlen(name, length);
	struct table_entry *entry = entry_of(names, name, length);
	if (!entry->number) {
		vec_push(&names->list, arena_string(&names->strings, name, length));
		entry->number = names->list.count;
	}
	return (uint32_t)entry->number - 1;
}

uint32_t names_number(struct names *names, const char *name)
{
	return names_number_part(names, name, strlen(name));
}

const char *names_keep(struct names *names, const char *name)
{
	if (!name)
		return NULL;
	uint32_t number = names_number(names, name);
	return names->list.items[number];
}

void names_free(struct names *names)
{
	vec_free(&names->list);
	table_free(&names->by_hash);
	arena_free(&names->strings);
}

const char *names_in_brief(struct text *buffer, const struct names *names)
{
	enum {
		MOST_SHOWN = 4
	};
	size_t shown = MIN(names->list.count, MOST_SHOWN);
	buffer->size = 0;
	for (size_t i = 0; i < shown; i++)
		text_printf(buffer, "%s%s", i ? ", " : "", names->list.items[i]);
	if (shown < names->list.count)
		text_printf(buffer, " and %zu more", names->list.count - shown);
	return text_terminated(buffer);
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void names_sort(struct names *names)
{
	vec_sort(&names->list, compare_strings);
	table_free(&names->by_hash);
	for (size_t i = 0; i < names->list.count; i++) {
		const char *name = names->list.items[i];
		entry_of(names, name, strlen(name))->number = i + 1;
	}
}

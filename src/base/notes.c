#include "base/notes.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/table.h"
#include "base/vec.h"

struct notes {
	pthread_mutex_t lock;
	VEC(char *) messages;
	struct table seen;
};

struct notes *notes_new(void)
{
	struct notes *notes = memory_zeroed(1, sizeof *notes);
	pthread_mutex_init(&notes->lock, NULL);
	return notes;
}

void notes_free(struct notes *notes)
{
	if (!notes)
		return;
	vec_each (message, &notes->messages)
		free(*message);
	vec_free(&notes->messages);
	table_free(&notes->seen);
	pthread_mutex_destroy(&notes->lock);
	free(notes);
}

void notes_add(struct notes *notes, const char *format, ...)
{
	struct error note;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(note.message, sizeof note.message, format, arguments);
	va_end(arguments);

	uint64_t hash = table_hash(note.message, strlen(note.message));
	pthread_mutex_lock(&notes->lock);
	for (uint64_t twin = 0;; twin++) {
		struct table_entry *entry = table_insert(&notes->seen, hash, twin);
		if (!entry->pointer)
			entry->pointer = vec_push(&notes->messages, memory_string(note.message));
		if (!strcmp(entry->pointer, note.message))
			break;
	}
	pthread_mutex_unlock(&notes->lock);
}

static int compare_messages(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

const char *const *notes_list(struct notes *notes, size_t *count)
{
	pthread_mutex_lock(&notes->lock);
	vec_sort(&notes->messages, compare_messages);
	*count = notes->messages.count;
	const char *const *messages = (const char *const *)notes->messages.items;
	pthread_mutex_unlock(&notes->lock);
	return messages;
}

#include "base/notes.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/names.h"

struct notes {
	pthread_mutex_t lock;
	struct names messages;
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
	names_free(&notes->messages);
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

	pthread_mutex_lock(&notes->lock);
	names_number(&notes->messages, note.message);
	pthread_mutex_unlock(&notes->lock);
}

const char *const *notes_list(struct notes *notes, size_t *count)
{
	pthread_mutex_lock(&notes->lock);
	names_sort(&notes->messages);
	*count = notes->messages.list.count;
	const char *const *messages = notes->messages.list.items;
	pthread_mutex_unlock(&notes->lock);
	return messages;
}

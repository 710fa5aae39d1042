#include "base/notes.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/cause.h"
#include "base/names.h"

struct notes {
	pthread_mutex_t lock;
	struct names messages;
	VEC(const char *) listed; /* a copy, since workers may add more */
	struct table causes;      /* by the address of the message */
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
	vec_free(&notes->listed);
	table_free(&notes->causes);
	pthread_mutex_destroy(&notes->lock);
	free(notes);
}

static void add(struct notes *notes, unsigned cause, const char *format, va_list arguments)
{
	struct error note;
	vsnprintf(note.message, sizeof note.message, format, arguments);
	pthread_mutex_lock(&notes->lock);
	const char *kept = names_keep(&notes->messages, note.message);
	table_insert(&notes->causes, (uintptr_t)kept, 0)->number = cause;
	pthread_mutex_unlock(&notes->lock);
}

void notes_add(struct notes *notes, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	add(notes, CAUSE_NONE, format, arguments);
	va_end(arguments);
}

void notes_add_cause(struct notes *notes, unsigned cause, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	add(notes, cause, format, arguments);
	va_end(arguments);
}

unsigned notes_cause(struct notes *notes, const char *note)
{
	pthread_mutex_lock(&notes->lock);
	unsigned cause = (unsigned)table_find(&notes->causes, (uintptr_t)note, 0)->number;
	pthread_mutex_unlock(&notes->lock);
	return cause;
}

const char *const *notes_list(struct notes *notes, size_t *count)
{
	pthread_mutex_lock(&notes->lock);
	names_sort(&notes->messages);
	notes->listed.count = 0;
	vec_each (message, &notes->messages.list)
		vec_push(&notes->listed, *message);
	pthread_mutex_unlock(&notes->lock);
	*count = notes->listed.count;
	return notes->listed.items;
}

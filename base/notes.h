/* Warnings, gathered for the caller to show. Thread-safe. */
#ifndef BASE_NOTES_H
#define BASE_NOTES_H

#include <stddef.h>

#include "base/error.h"

struct notes;

struct notes *notes_new(void);
void notes_free(struct notes *);

/* Worded like an error: the cause, then the remedy. A repeated note is kept once. */
void notes_add(struct notes *, const char *format, ...) PRINTF_LIKE(2);

/* The same for a note that gives only the cause: session/remedy.h adds the remedy. */
void notes_add_cause(struct notes *, unsigned cause, const char *format, ...) PRINTF_LIKE(3);

/* The enum cause of a note in the list, or CAUSE_NONE. */
unsigned notes_cause(struct notes *, const char *note);

/* Sorted, so that the order does not depend on threads. Valid until the next call. */
const char *const *notes_list(struct notes *, size_t *count);

#endif

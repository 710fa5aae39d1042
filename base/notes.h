/* Warnings, gathered for the command line to print. Thread-safe. */
#ifndef BASE_NOTES_H
#define BASE_NOTES_H

#include <stddef.h>

#include "base/error.h"

struct notes;

struct notes *notes_new(void);
void notes_free(struct notes *);

/* Worded like an error: the cause, then the remedy. A repeated note is kept once. */
void notes_add(struct notes *, const char *format, ...) PRINTF_LIKE(2);

/* Sorted, so that the order does not depend on threads. Valid until the next notes_add. */
const char *const *notes_list(struct notes *, size_t *count);

#endif

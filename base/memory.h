/* Allocation that never returns NULL. Release with free(). */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define NEVER_NULL __attribute__((returns_nonnull))

void *memory_zeroed(size_t count, size_t size) NEVER_NULL;

/*
 * The same for a table that is read before it is written. A fresh page would fault twice then, and
 * the second time interrupt every other thread.
 */
void *memory_cleared(size_t count, size_t size) NEVER_NULL;

/* Not zeroed. The size is a multiple of the alignment. */
void *memory_aligned(size_t alignment, size_t size) NEVER_NULL;

void *memory_resize(void *, size_t count, size_t size) NEVER_NULL;
char *memory_string(const char *) NEVER_NULL;

/* Called when allocation fails. The default tells the host and aborts; the command has its own. */
_Noreturn void memory_exhausted(void);

/* After a failure in a library: calls that if errno blames memory, so that no file is blamed. */
void memory_check_errno(void);

#endif

/* Why an operation failed, in words fit for the user. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

struct error {
	char message[1024]; /* no program name in front, no full stop or newline behind */
};

void error_set(struct error *, const char *format, ...) PRINTF_LIKE(2);

/* Sets the message and is false, for `return ok || fail(err, ...)`. */
#define fail(err, ...) (error_set(err, __VA_ARGS__), error_result())

static inline bool error_result(void)
{
	return false;
}

#endif

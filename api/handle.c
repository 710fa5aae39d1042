#include "api/handle.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/version.h"

static _Thread_local struct error last_error;

int handle_fail(enum etm_status status, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(last_error.message, sizeof last_error.message, format, arguments);
	va_end(arguments);
	return status;
}

const char *etm_error(void)
{
	return last_error.message;
}

const char *etm_version(void)
{
	return PROGRAM_VERSION;
}

uint32_t handle_thread_index(struct etm_recording *recording, const struct thread_state *state)
{
	struct table_entry *entry = table_insert(&recording->thread_indexes, (uintptr_t)state, 0);
	if (!entry->number) {
		vec_push(&recording->threads, state);
		entry->number = recording->threads.count;
	}
	return (uint32_t)entry->number - 1;
}

#include "base/memory.h"

#include "base/host.h"

#include <errno.h>
#include <string.h>

__attribute__((weak)) _Noreturn void memory_exhausted(void)
{
	if (host_current()->out_of_memory)
		host_current()->out_of_memory();
	abort();
}

void memory_check_errno(void)
{
	if (errno == ENOMEM)
		memory_exhausted();
}

static void *checked(void *memory)
{
	if (!memory)
		memory_exhausted();
	return memory;
}

void *memory_zeroed(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), size));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, MAX(count, 1), size));
}

char *memory_string(const char *string)
{
	return checked(strdup(string));
}

void *memory_cleared(size_t count, size_t size)
{
	void *memory = memory_resize(NULL, count, size);
	explicit_bzero(memory, count * size); /* the compiler would make a calloc of memset */
	return memory;
}

void *memory_aligned(size_t alignment, size_t size)
{
	return checked(aligned_alloc(alignment, size));
}

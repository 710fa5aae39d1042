#include "base/library.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/resource.h>

#include "base/memory.h"

/* The loader gives no errno, only words. */
static bool cannot_load(const char *why, struct error *err)
{
	struct rlimit space;
	bool limited = !getrlimit(RLIMIT_AS, &space) && space.rlim_cur != RLIM_INFINITY;
	if (strstr(why, "allocate") || (limited && strstr(why, " map ")))
		memory_exhausted();
	return fail(err, "cannot load %s: install it", why);
}

bool library_load(const char *soname, const char *const *names, void *pointers, struct error *err)
{
	void *library = dlopen(soname, RTLD_LAZY | RTLD_NODELETE);
	if (!library)
		return cannot_load(dlerror(), err);
	size_t found = 0;
	for (void *function; names[found] && (function = dlsym(library, names[found])); found++)
		memcpy((char *)pointers + found * sizeof function, &function, sizeof function);
	dlclose(library);
	return !names[found] || fail(err, "%s has no function %s", soname, names[found]);
}

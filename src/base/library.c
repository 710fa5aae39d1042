#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

bool library_load(const char *soname, const char *const *names, void *pointers, struct error *err)
{
	void *library = dlopen(soname, RTLD_LAZY | RTLD_NODELETE);
	if (!library)
		return fail(err, "cannot load %s: install it", dlerror());
	size_t found = 0;
	for (void *function; names[found] && (function = dlsym(library, names[found])); found++)
		memcpy((char *)pointers + found * sizeof function, &function, sizeof function);
	dlclose(library);
	return !names[found] || fail(err, "%s has no function %s", soname, names[found]);
}

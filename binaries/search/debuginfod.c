#include "binaries/search/debuginfod.h"

#include "base/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* It is loaded only now, since it brings in libcurl, which takes milliseconds to start. */
#define LIBRARY "libdebuginfod.so.1"

struct library {
	void *(*begin)(void);
	void (*end)(void *client);
	int (*find)(void *client, const unsigned char *id, int size, char **path);
};

static const char *finder_for(enum search_goal goal)
{
	if (goal == SEARCH_BINARY || goal == SEARCH_VMLINUX)
		return "debuginfod_find_executable";
	return goal == SEARCH_DEBUG_FILE || goal == SEARCH_ALT_FILE ? "debuginfod_find_debuginfo"
								    : NULL;
}

static bool load(struct library *library, const char *finder)
{
	void *handle = dlopen(LIBRARY, RTLD_LAZY | RTLD_NODELETE);
	if (!handle)
		return false;
	*(void **)&library->begin = dlsym(handle, "debuginfod_begin");
	*(void **)&library->end = dlsym(handle, "debuginfod_end");
	*(void **)&library->find = dlsym(handle, finder);
	dlclose(handle);
	return library->begin && library->end && library->find;
}

/* The path, to be freed, or NULL. */
static char *fetch(const struct search *search, const char *finder)
{
	struct notes *notes = search->options->notes;
	struct library library;
	if (!load(&library, finder)) {
		notes_add(notes, "DEBUGINFOD_URLS is set, but " LIBRARY
				 " cannot be loaded: install it to fetch binaries");
		return NULL;
	}
	char *path = NULL;
	void *client = library.begin();
	int fd = client ? library.find(client, search->build_id.bytes, search->build_id.size, &path)
			: -ENOMEM;
	if (client)
		library.end(client);
	if (fd >= 0)
		close(fd);
	else if (fd != -ENOENT)
		notes_add(notes, "a file could not be fetched (%s): check DEBUGINFOD_URLS",
			  strerror(-fd));
	return fd >= 0 ? path : NULL;
}

static bool offer(const struct search *search, const char *finder,
		  bool (*accept)(const char *path, void *), void *context)
{
	char *path = fetch(search, finder);
	bool accepted = path && accept(path, context);
	free(path);
	return accepted;
}

bool debuginfod_offer(const struct search *search, bool (*accept)(const char *path, void *),
		      void *context)
{
	const char *urls = host_variable("DEBUGINFOD_URLS");
	const char *finder = finder_for(search->goal);
	if (!urls || !*urls || !finder || !search->build_id.size || !search->options->notes)
		return false;

	/* Distributions ship the vmlinux that has code as the kernel's debug file. */
	return offer(search, finder, accept, context) ||
	       (search->goal == SEARCH_VMLINUX &&
		offer(search, finder_for(SEARCH_DEBUG_FILE), accept, context));
}

#include "base/staging.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_NAME_TRIES = 100,
	WALK_DESCRIPTORS = 8,
};

static bool cannot_write(const char *name, struct error *err)
{
	return fail(err, "cannot write %s: %s", name, strerror(errno));
}

bool staging_check(const char *name, struct error *err)
{
	DIR *folder = opendir(name);
	if (!folder)
		return (errno == ENOENT && *name) || cannot_write(name, err);
	bool empty = true;
	for (const struct dirent *entry; empty && (entry = readdir(folder));)
		empty = !strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..");
	closedir(folder);
	return empty || fail(err, "%s exists and is not empty: remove it, or choose another", name);
}

static bool fits(int length)
{
	if (length >= PATH_MAX)
		errno = ENAMETOOLONG;
	return length < PATH_MAX;
}

static bool make_temporary(struct staging *staging)
{
	char *target = staging->target;
	if (!realpath(staging->name, target) &&
	    !fits(snprintf(target, PATH_MAX, "%s", staging->name)))
		return false;
	for (size_t length = strlen(target); length > 1 && target[length - 1] == '/';)
		target[--length] = '\0';
	const char *slash = strrchr(target, '/');
	int parent_size = slash ? (int)(slash + 1 - target) : 0;
	errno = EEXIST;
	for (int try = 0; errno == EEXIST && try < MAX_NAME_TRIES; try++)
		if (fits(snprintf(staging->temporary, PATH_MAX, "%.*s.etmdecode-%d-%d", parent_size,
				  target, getpid(), try)) &&
		    !mkdir(staging->temporary, 0777))
			return true;
	return false;
}

bool staging_begin(struct staging *staging, const char *name, struct error *err)
{
	staging->name = name;
	staging->hold = interrupt_hold();
	if (make_temporary(staging))
		return true;
	cannot_write(name, err);
	interrupt_release(&staging->hold);
	return false;
}

int staging_create(const struct staging *staging, const char *path, mode_t mode, struct error *err)
{
	char whole[PATH_MAX];
	int fd = -1;
	if (fits(snprintf(whole, sizeof whole, "%s/%s", staging->temporary, path))) {
		for (char *slash = whole + strlen(staging->temporary);
		     (slash = strchr(slash + 1, '/')); *slash = '/') {
			*slash = '\0';
			mkdir(whole, 0777);
		}
		fd = open(whole, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	}
	if (fd < 0)
		error_set(err, "cannot write %s/%s: %s", staging->name, path, strerror(errno));
	return fd;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	remove(path);
	return 0;
}

bool staging_end(struct staging *staging, bool complete, struct error *err)
{
	if (complete && interrupt_pending())
		complete = fail(err, "interrupted while writing %s", staging->name);
	if (complete && rename(staging->temporary, staging->target))
		complete = cannot_write(staging->name, err);
	if (!complete)
		nftw(staging->temporary, remove_entry, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS);
	interrupt_release(&staging->hold);
	return complete;
}

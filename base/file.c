#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/host.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/sanitizer.h"
#include "base/text.h"

/* The rest of the last page reads as zeros, which would hide a parser's overrun from ASan. */
static void guard_tail(struct bytes mapping, bool guarded)
{
	sanitizer_forbid(mapping.data + mapping.size, -mapping.size % (size_t)getpagesize(),
			 guarded);
}

bool file_map_descriptor(int fd, const char *name, struct bytes *contents, struct error *err)
{
	struct stat status;
	*contents = (struct bytes){0};
	if (fstat(fd, &status))
		return fail(err, "cannot read %s: %s", name, strerror(errno));
	if (!S_ISREG(status.st_mode))
		return fail(err, "%s is not a regular file", name);
	if (!status.st_size)
		return true;
	void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED) {
		memory_check_errno();
		return fail(err, "cannot map %s: %s", name, strerror(errno));
	}
	*contents = (struct bytes){data, (size_t)status.st_size};
	guard_tail(*contents, true);
	return true;
}

int file_open(const char *path, struct error *err)
{
	/* Merely opening a device can have effects. */
	struct stat status;
	bool exists = !stat(path, &status);
	if (exists && !S_ISREG(status.st_mode)) {
		error_set(err, "%s is not a regular file", path);
		errno = EINVAL;
		return -1;
	}
	int fd = exists ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;
	if (fd < 0) {
		int cause = errno;
		error_set(err, "cannot open %s: %s", path, strerror(cause));
		errno = cause;
	}
	return fd;
}

/* A file in memory can be mapped like any other, by libelf too, and no one else can change it. */
static int copy_of(int fd, const char *name, struct error *err)
{
	int copy = memfd_create("etmdecode", MFD_CLOEXEC);
	ssize_t sent = copy < 0 ? -1 : 1;
	for (off_t done = 0; sent > 0;)
		sent = sendfile(copy, fd, &done, 1 << 30);
	if (!sent)
		return copy;
	int cause = errno;
	error_set(err, "cannot read %s into memory: %s", name, strerror(cause));
	if (copy >= 0)
		close(copy);
	errno = cause;
	return -1;
}

int file_open_to_map(const char *path, struct error *err)
{
	int fd = file_open(path, err);
	if (fd < 0 || !host_current()->copies_files)
		return fd;
	int copy = copy_of(fd, path, err);
	close(fd);
	return copy;
}

bool file_map(const char *path, struct bytes *contents, struct error *err)
{
	*contents = (struct bytes){0};
	int fd = file_open_to_map(path, err);
	if (fd < 0)
		return false;
	bool mapped = file_map_descriptor(fd, path, contents, err);
	close(fd);
	return mapped;
}

void file_unmap(struct bytes contents)
{
	if (!contents.size)
		return;
	guard_tail(contents, false);
	munmap((void *)contents.data, contents.size);
}

bool file_read(const char *path, struct text *text, struct error *err)
{
	enum {
		READ_SIZE = 1 << 16,
		LARGEST_FILE = 1 << 30,
	};
	int fd = file_open(path, err);
	if (fd < 0)
		return false;
	ssize_t got;
	while ((got = read(fd, text_reserve(text, READ_SIZE), READ_SIZE)) > 0 &&
	       text->size < LARGEST_FILE)
		text->size += (size_t)got;
	if (got)
		error_set(err, "cannot read %s: %s", path, strerror(got < 0 ? errno : EFBIG));
	close(fd);
	return !got;
}

bool file_write(int fd, const char *name, const void *data, size_t size, struct error *err)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)data + done, size - done);
		if (written >= 0) {
			done += (size_t)written;
		} else if (errno != EINTR) {
			int cause = errno;
			error_set(err, "cannot write %s: %s", name, strerror(cause));
			errno = cause;
			return false;
		}
	}
	return true;
}

bool file_copy(int from, int to, const char *name, struct error *err)
{
	char buffer[1 << 16];
	for (off_t done = 0; !interrupt_pending();) {
		ssize_t size = pread(from, buffer, sizeof buffer, done);
		if (size <= 0)
			return !size || fail(err, "cannot copy to %s: %s", name, strerror(errno));
		if (!file_write(to, name, buffer, (size_t)size, err))
			return false;
		done += size;
	}
	error_set(err, "interrupted while writing %s", name);
	errno = EINTR;
	return false;
}

int file_temporary(struct error *err)
{
	const char *folder = host_variable("TMPDIR");
	if (!folder || !*folder)
		folder = "/tmp";
	int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (fd >= 0)
		return fd;

	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/etmdecode-XXXXXX", folder);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		error_set(err, "cannot make a temporary file in %s: %s: set TMPDIR", folder,
			  strerror(errno));
	else
		unlink(path);
	return fd;
}

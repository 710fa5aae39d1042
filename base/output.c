#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/text.h"

enum {
	BUFFER_SIZE = 1 << 16,
	MAX_NAME_TRIES = 100,
};

struct output {
	int fd;
	char *name;   /* for messages */
	char *target; /* a file's path, past symbolic links; otherwise NULL */
	bool replaces;
	mode_t mode; /* of the file that it replaces */
	struct text buffer;
	uint64_t size;
	bool failed;
	struct error failure;
};

static bool is_standard(const char *path)
{
	return !path || !strcmp(path, "-");
}

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool look_at(const char *path, int standard, struct stat *status)
{
	return !(is_standard(path) ? fstat(standard, status) : stat(path, status));
}

static bool lies_inside(const char *path, const struct stat *folder)
{
	char *real = realpath(path, NULL);
	bool inside = false;
	for (char *slash; real && !inside && (slash = strrchr(real, '/'));) {
		struct stat status;
		*slash = '\0';
		inside = !stat(*real ? real : "/", &status) && same_file(&status, folder);
	}
	free(real);
	return inside;
}

bool output_lies_inside(const char *path, const char *folder)
{
	struct stat outer, own;
	char *copy = memory_string(path);
	const char *parent = dirname(copy);
	bool inside = !stat(folder, &outer) && !stat(parent, &own) &&
		      (same_file(&own, &outer) || lies_inside(parent, &outer));
	free(copy);
	return inside;
}

bool output_spares_input(const char *path, const char *input, struct error *err)
{
	struct stat written, source;
	if (!look_at(path, STDOUT_FILENO, &written) || !S_ISREG(written.st_mode) ||
	    !look_at(input, STDIN_FILENO, &source))
		return true;
	const char *name = is_standard(path) ? "standard output" : path;
	if (same_file(&written, &source))
		return fail(err, "%s is also an input: choose another output", name);
	if (S_ISDIR(source.st_mode) && !is_standard(path) && lies_inside(path, &source))
		return fail(err, "%s is a file of the input %s: choose another output", name,
			    input);
	return true;
}

static bool cannot_write(const struct output *out, struct error *err)
{
	return fail(err, "cannot write %s: %s", out->name, strerror(errno));
}

static bool open_nameless(struct output *out, struct error *err)
{
	char *real = realpath(out->name, NULL);
	out->target = real ? real : memory_string(out->name);
	if (out->replaces && access(out->target, W_OK))
		return cannot_write(out, err);

	char *copy = memory_string(out->target);
	const char *folder = dirname(copy);
	out->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
	bool unsupported = out->fd < 0 && (errno == EOPNOTSUPP || errno == EISDIR);
	if (unsupported && !access(folder, W_OK))
		out->fd = file_temporary(err);
	else if (out->fd < 0)
		cannot_write(out, err);
	free(copy);
	return out->fd >= 0;
}

static bool open_path(struct output *out, struct error *err)
{
	struct stat status, standard;
	if (stat(out->name, &status)) {
		bool is_new = errno == ENOENT && *out->name && strrchr(out->name, '\0')[-1] != '/';
		return is_new ? open_nameless(out, err) : cannot_write(out, err);
	}
	/* /dev/stdout leads to the file that the shell opened, perhaps to append. */
	if (!strncmp(out->name, "/dev/", 5) && !fstat(STDOUT_FILENO, &standard) &&
	    same_file(&status, &standard))
		return true;
	if (S_ISREG(status.st_mode)) {
		out->replaces = true;
		out->mode = status.st_mode & 0777;
		return open_nameless(out, err);
	}
	out->fd = open(out->name, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	return out->fd >= 0 || cannot_write(out, err);
}

struct output *output_open(const char *path, struct error *err)
{
	struct output *out = memory_zeroed(1, sizeof *out);
	out->fd = STDOUT_FILENO;
	out->name = memory_string(is_standard(path) ? "standard output" : path);
	if (is_standard(path) || open_path(out, err))
		return out;
	output_discard(out);
	return NULL;
}

static bool sound(const struct output *out, struct error *err)
{
	if (out->failed)
		*err = out->failure;
	return !out->failed;
}

static void write_through(struct output *out, const void *data, size_t size)
{
	out->failed = out->failed || !file_write(out->fd, out->name, data, size, &out->failure);
}

static void flush(struct output *out)
{
	write_through(out, out->buffer.data, out->buffer.size);
	out->buffer.size = 0;
}

bool output_write(struct output *out, const void *data, size_t size, struct error *err)
{
	out->size += size;
	if (out->buffer.size + size >= BUFFER_SIZE)
		flush(out);
	if (size >= BUFFER_SIZE)
		write_through(out, data, size);
	else
		text_add(&out->buffer, data, size);
	return sound(out, err);
}

uint64_t output_size(const struct output *out)
{
	return out->size;
}

bool output_is_terminal(const struct output *out)
{
	return isatty(out->fd);
}

bool output_is_file(const struct output *out)
{
	return out->target;
}

static void seek(struct output *out, uint64_t offset)
{
	if (!out->failed && lseek(out->fd, (off_t)offset, SEEK_SET) < 0)
		out->failed = !cannot_write(out, &out->failure);
}

bool output_patch(struct output *out, uint64_t offset, const void *data, size_t size,
		  struct error *err)
{
	flush(out);
	seek(out, offset);
	write_through(out, data, size);
	seek(out, out->size);
	return sound(out, err);
}

/* The way for a file system without nameless files, and for a machine without /proc. */
static bool copy_as(const struct output *out, const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0)
		return false;
	struct error ignored;
	bool copied = file_copy(out->fd, fd, path, &ignored);
	copied = !close(fd) && copied;
	int cause = errno;
	if (!copied)
		unlink(path);
	errno = cause;
	return copied;
}

static bool link_as(const struct output *out, const char *path)
{
	char self[32];
	snprintf(self, sizeof self, "/proc/self/fd/%d", out->fd);
	return !linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) || copy_as(out, path);
}

/* A link cannot replace a file, so it gets a temporary name beside it first. */
static bool give_name(const struct output *out, struct error *err)
{
	const char *slash = strrchr(out->target, '/');
	int folder_size = slash ? (int)(slash + 1 - out->target) : 0;
	struct text temporary = {0};
	bool linked = false;
	errno = EEXIST;
	for (int try = 0; !linked && errno == EEXIST && try < MAX_NAME_TRIES; try++) {
		temporary.size = 0;
		text_printf(&temporary, "%.*s.etmdecode-%d-%d", folder_size, out->target, getpid(),
			    try);
		linked = link_as(out, text_terminated(&temporary));
	}
	if (linked && out->replaces)
		chmod(temporary.data, out->mode);
	bool named = (linked && !rename(temporary.data, out->target)) || cannot_write(out, err);
	if (linked && !named)
		unlink(temporary.data);
	text_free(&temporary);
	return named;
}

bool output_commit(struct output *out, struct error *err)
{
	flush(out);
	bool done = sound(out, err);
	if (done && out->target) {
		struct interrupt_hold hold = interrupt_hold();
		done = give_name(out, err);
		interrupt_release(&hold);
	}
	output_discard(out);
	return done;
}

void output_discard(struct output *out)
{
	if (!out)
		return;
	if (out->fd >= 0 && out->fd != STDOUT_FILENO)
		close(out->fd);
	text_free(&out->buffer);
	free(out->target);
	free(out->name);
	free(out);
}

#include "perfio/read/input.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/host.h"
#include "base/spill.h"
#include "base/text.h"
#include "perfio/limits.h"
#include "perfio/read/container.h"
#include "perfio/read/records.h"

enum {
	STREAM_BUFFER_SIZE = 256 << 10,
	WRITER_WAIT_MS = 3000, /* for something to open the other end of a FIFO */
};

/* Fills the buffer unless the stream ends. */
static bool read_fully(int fd, const char *name, uint8_t *buffer, size_t *size, struct error *err)
{
	size_t wanted = *size;
	for (*size = 0; *size < wanted;) {
		ssize_t got = read(fd, buffer + *size, wanted - *size);
		if (!got)
			break;
		if (got > 0)
			*size += (size_t)got;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
		else if (errno != EINTR)
			return fail(err, "cannot read %s: %s", name, strerror(errno));
	}
	return true;
}

/* The magic is checked first, so that an endless stream of something else is refused at once. */
static bool map_stream(int fd, const char *name, struct bytes *contents, struct error *err)
{
	uint8_t *buffer = memory_resize(NULL, STREAM_BUFFER_SIZE, 1);
	struct spill spill = {0};
	size_t size = FORMAT_MAGIC_SIZE;
	bool ok = read_fully(fd, name, buffer, &size, err) &&
		  container_check_magic(name, (struct bytes){buffer, size}, err);
	while (ok && size) {
		ok = spill_write(&spill, buffer, size, err);
		size = STREAM_BUFFER_SIZE;
		ok = ok && read_fully(fd, name, buffer, &size, err);
	}
	ok = ok && spill_map(&spill, contents, err);
	spill_close(&spill);
	free(buffer);
	return ok;
}

static bool map_standard_input(const char *name, struct bytes *contents, struct error *err)
{
	struct stat status;
	if (isatty(STDIN_FILENO))
		return fail(err, "%s is a terminal: pipe a recording into it, or name a file",
			    name);
	if (!host_current()->copies_files && !fstat(STDIN_FILENO, &status) &&
	    S_ISREG(status.st_mode) && !lseek(STDIN_FILENO, 0, SEEK_CUR))
		return file_map_descriptor(STDIN_FILENO, name, contents, err);
	return map_stream(STDIN_FILENO, name, contents, err);
}

/* One that nothing opens for writing reads as empty. */
static bool map_fifo(const char *path, struct bytes *contents, struct error *err)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return fail(err, "cannot open %s: %s", path, strerror(errno));
	poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, WRITER_WAIT_MS);
	bool ok = map_stream(fd, path, contents, err);
	close(fd);
	return ok;
}

static bool map_main_file(struct builder *builder, const char *path, struct bytes *contents,
			  struct error *err)
{
	struct stat status;
	if (!strcmp(path, "-"))
		return map_standard_input(builder_name(builder), contents, err);
	if (!stat(path, &status)) {
		if (S_ISFIFO(status.st_mode))
			return map_fifo(path, contents, err);
		builder_storage(builder)->modified = status.st_mtime;
	}
	return file_map(path, contents, err);
}

static bool read_main_file(struct builder *builder, const char *path, struct notes *notes,
			   struct error *err)
{
	struct bytes contents = {0};
	if (!map_main_file(builder, path, &contents, err))
		return false;
	builder_keep(builder, contents);
	vec_push(&builder_storage(builder)->files, contents);
	return container_read(builder, contents, notes, err);
}

/* A data.N file, which one of the recorder's threads wrote: records and no header. */
static bool read_part(struct builder *builder, const char *path, struct error *err)
{
	struct data_section section = {.name = path};
	if (!file_map(path, &section.bytes, err))
		return false;
	builder_keep(builder, section.bytes);
	vec_push(&builder_storage(builder)->files, section.bytes);
	builder_storage(builder)->size += section.bytes.size;
	return records_read(builder, &section, err);
}

static int is_part(const struct dirent *entry)
{
	static const char prefix[] = "data.";
	if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0)
		return false;
	const char *number = entry->d_name + strlen(prefix);
	return *number && !number[strspn(number, "0123456789")];
}

static const char *path_in(struct text *path, const char *folder, const char *name)
{
	path->size = 0;
	text_printf(path, "%s/%s", folder, name);
	return text_terminated(path);
}

static bool read_parts(struct builder *builder, const char *folder, struct text *path,
		       struct error *err)
{
	struct dirent **parts;
	int count = scandir(folder, &parts, is_part, versionsort);
	if (count < 0)
		return fail(err, "cannot list %s: %s", folder, strerror(errno));
	bool ok =
	    count <= LIMIT_DATA_FILES ||
	    fail(err, "%s has more than the limit of %d data files", folder, LIMIT_DATA_FILES);
	for (int i = 0; i < count; i++) {
		ok = ok && read_part(builder, path_in(path, folder, parts[i]->d_name), err);
		free(parts[i]);
	}
	free(parts);
	return ok;
}

static bool refuse_directory(const char *folder, struct text *path, struct error *err)
{
	return fail(err, "%s is a directory but not a recording: %s", folder,
		    access(path_in(path, folder, "perf.data"), F_OK)
			? "it has no file named data or snapshot.ini"
			: "name the perf.data in it");
}

static bool read_directory(struct builder *builder, const char *folder, struct notes *notes,
			   struct error *err)
{
	struct text path = {0};
	builder_storage(builder)->directory = true;
	bool ok = access(path_in(&path, folder, "data"), F_OK) && errno == ENOENT
		      ? refuse_directory(folder, &path, err)
		      : read_main_file(builder, text_terminated(&path), notes, err) &&
			    read_parts(builder, folder, &path, err);
	text_free(&path);
	return ok;
}

bool input_read(struct builder *builder, const char *path, struct notes *notes, struct error *err)
{
	struct stat status;
	if (strcmp(path, "-") != 0 && !stat(path, &status) && S_ISDIR(status.st_mode))
		return read_directory(builder, path, notes, err);
	return read_main_file(builder, path, notes, err);
}

/* Output on a file system that has no nameless files. */
#include "unit.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/output.h"

static int refusals;

/* Takes the place of the C library's. No file that is made here needs another mode. */
int refusing_open(const char *path, int flags, ...) __asm__("open");

int refusing_open(const char *path, int flags, ...)
{
	if ((flags & O_TMPFILE) != O_TMPFILE)
		return openat(AT_FDCWD, path, flags, 0600);
	refusals++;
	errno = EOPNOTSUPP;
	return -1;
}

static int count_files(const char *path)
{
	int count = -2; /* . and .. */
	DIR *folder = opendir(path);
	while (folder && readdir(folder))
		count++;
	if (folder)
		closedir(folder);
	return count;
}

static struct output *written(const char *path, const char *text)
{
	struct error err;
	struct output *output = output_open(path, &err);
	assert_non_null(output);
	assert_true(output_write(output, text, strlen(text), &err));
	return output;
}

static void assert_holds(const char *path, const char *text)
{
	struct error err;
	struct bytes contents;
	assert_true(file_map(path, &contents, &err));
	assert_int_equal(contents.size, strlen(text));
	assert_memory_equal(contents.data, text, contents.size);
	file_unmap(contents);
}

static void a_file_appears_or_changes_only_when_it_is_committed(void **state)
{
	(void)state;
	struct error err;
	char folder[] = "/tmp/etmdecode-test-XXXXXX", path[sizeof folder + sizeof "/out"];
	assert_non_null(mkdtemp(folder));
	snprintf(path, sizeof path, "%s/out", folder);

	struct output *output = written(path, "first");
	assert_true(refusals > 0);
	assert_int_equal(count_files(folder), 0);
	assert_true(output_patch(output, 0, "F", 1, &err));
	assert_true(output_commit(output, &err));
	assert_holds(path, "First");

	output_discard(written(path, "second"));
	assert_holds(path, "First");
	assert_true(output_commit(written(path, "3rd"), &err));
	assert_holds(path, "3rd");

	assert_int_equal(unlink(path), 0);
	assert_int_equal(rmdir(folder), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(a_file_appears_or_changes_only_when_it_is_committed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

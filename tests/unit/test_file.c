#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static void what_is_written_can_be_mapped(void **state)
{
	(void)state;
	struct error err;
	struct bytes contents;
	int fd = file_temporary(&err);
	assert_true(file_map_descriptor(fd, "spill", &contents, &err));
	assert_int_equal(contents.size, 0);
	assert_true(file_write(fd, "spill", "trace", 5, &err));
	assert_true(file_map_descriptor(fd, "spill", &contents, &err));
	close(fd);
	assert_int_equal(contents.size, 5);
	assert_memory_equal(contents.data, "trace", 5);
	file_unmap(contents);
}

static void a_temporary_file_has_no_name(void **state)
{
	(void)state;
	struct error err;
	struct stat status;
	int fd = file_temporary(&err);
	assert_int_equal(fstat(fd, &status), 0);
	assert_int_equal(status.st_nlink, 0);
	close(fd);
}

static void a_missing_file_is_named(void **state)
{
	(void)state;
	struct error err;
	struct bytes contents;
	assert_false(file_map("/nonexistent/a.out", &contents, &err));
	assert_string_equal(err.message,
			    "cannot open /nonexistent/a.out: No such file or directory");
}

static void a_fifo_a_folder_and_a_device_are_refused(void **state)
{
	(void)state;
	char folder[] = "/tmp/etmdecode-test-XXXXXX";
	char fifo[64];
	assert_non_null(mkdtemp(folder));
	snprintf(fifo, sizeof fifo, "%s/fifo", folder);
	assert_int_equal(mkfifo(fifo, 0600), 0);

	struct error err;
	struct bytes contents;
	assert_false(file_map(fifo, &contents, &err));
	assert_false(file_map(folder, &contents, &err));
	assert_false(file_map("/dev/zero", &contents, &err));
	assert_string_equal(err.message, "/dev/zero is not a regular file");
	unlink(fifo);
	rmdir(folder);
}

static void a_full_disk_is_an_error_that_keeps_errno(void **state)
{
	(void)state;
	struct error err;
	int fd = open("/dev/full", O_WRONLY);
	assert_false(file_write(fd, "the output", "x", 1, &err));
	assert_int_equal(errno, ENOSPC);
	assert_string_equal(err.message, "cannot write the output: No space left on device");
	close(fd);
}

static void an_unusable_tmpdir_comes_with_the_remedy(void **state)
{
	(void)state;
	struct error err;
	setenv("TMPDIR", "/nonexistent", 1);
	int fd = file_temporary(&err);
	unsetenv("TMPDIR");
	assert_int_equal(fd, -1);
	assert_string_equal(err.message, "cannot make a temporary file in /nonexistent: "
					 "No such file or directory: set TMPDIR");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(what_is_written_can_be_mapped),
	    cmocka_unit_test(a_temporary_file_has_no_name),
	    cmocka_unit_test(a_missing_file_is_named),
	    cmocka_unit_test(a_fifo_a_folder_and_a_device_are_refused),
	    cmocka_unit_test(a_full_disk_is_an_error_that_keeps_errno),
	    cmocka_unit_test(an_unusable_tmpdir_comes_with_the_remedy),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/memory_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"

int memory_file_open(struct bytes bytes)
{
	struct error ignored;
	int fd = memfd_create("etmdecode", MFD_CLOEXEC);
	if (fd < 0 ||
	    (file_write(fd, "", bytes.data, bytes.size, &ignored) && !lseek(fd, 0, SEEK_SET)))
		return fd;
	close(fd);
	return -1;
}

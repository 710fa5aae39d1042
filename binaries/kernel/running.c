#include "binaries/kernel/running.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "binaries/elf/objfile.h"

bool running_has_build_id(const struct build_id *id)
{
	struct text notes = {0};
	struct error ignored;
	struct build_id running = {0};
	if (id->size && file_read("/sys/kernel/notes", &notes, &ignored))
		running = objfile_build_id_in((struct bytes){(uint8_t *)notes.data, notes.size});
	text_free(&notes);
	return running.size && build_id_equal(&running, id);
}

bool running_has_release(const char *release)
{
	struct utsname host;
	return release && !uname(&host) && !strcmp(host.release, release);
}

/* The kernel maps the whole file, which ends with its section headers, in whole pages. */
struct bytes running_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes it */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return (struct bytes){0};
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return (struct bytes){(const uint8_t *)header, size + -size % (size_t)getpagesize()};
}

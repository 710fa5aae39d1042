#include "binaries/kernel/kcore.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "binaries/kernel/running.h"

enum {
	LARGEST_COPY = 1 << 29
};

struct kcore_search {
	struct kcore *kcore;
	const char *anchor;
	uint64_t address;
};

static bool is_readable(const char *path)
{
	struct error ignored;
	int fd = file_open(path, &ignored);
	return fd >= 0 && !close(fd);
}

static bool accept_kcore(const char *path, void *context)
{
	const struct kcore_search *search = context;
	struct kcore *kcore = search->kcore;
	struct text listing = {0};
	text_printf(&listing, "%.*s/kallsyms", (int)(strrchr(path, '/') - path), path);
	*kcore = (struct kcore){memory_string(path), .kallsyms_path = listing.data};
	uint64_t listed;
	if (is_readable(path) && kallsyms_read(&kcore->kallsyms, kcore->kallsyms_path) &&
	    kallsyms_address(&kcore->kallsyms, NULL, search->anchor, &listed) &&
	    listed == search->address)
		return true;
	kcore_free(kcore);
	return false;
}

bool kcore_find(struct kcore *kcore, const struct image_options *options, const struct build_id *id,
		const char *anchor, uint64_t address)
{
	struct search search = {options, SEARCH_CACHED_KCORE, .build_id = *id, .not_packed = true};
	struct kcore_search state = {kcore, anchor, address};
	return id->size && address &&
	       (search_paths(&search, accept_kcore, &state) ||
		(running_has_build_id(id) && accept_kcore("/proc/kcore", &state)));
}

static bool read_at(int fd, void *to, size_t size, uint64_t offset)
{
	return pread(fd, to, size, (off_t)offset) == (ssize_t)size;
}

struct core_headers {
	Elf64_Ehdr file;
	Elf64_Phdr segment;
};

static bool find_segment(int fd, uint64_t address, struct core_headers *headers)
{
	const Elf64_Ehdr *file = &headers->file;
	Elf64_Phdr *segment = &headers->segment;
	if (!read_at(fd, &headers->file, sizeof *file, 0) || file->e_machine != EM_AARCH64)
		return false;
	for (size_t i = 0; i < file->e_phnum; i++)
		if (read_at(fd, segment, sizeof *segment, file->e_phoff + i * sizeof *segment) &&
		    segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return true;
	return false;
}

static struct objfile *copy_from(int fd, const char *path, uint64_t start, uint64_t size)
{
	struct core_headers headers;
	if (!find_segment(fd, start, &headers))
		return NULL;
	uint64_t skipped = start - headers.segment.p_vaddr;
	uint64_t offset = headers.segment.p_offset + skipped;
	size = MIN(MIN(size, LARGEST_COPY), headers.segment.p_filesz - skipped);

	headers.file.e_phoff = sizeof headers.file;
	headers.file.e_phnum = 1;
	headers.file.e_shoff = headers.file.e_shnum = headers.file.e_shstrndx = 0;
	headers.segment =
	    (Elf64_Phdr){PT_LOAD,          PF_R | PF_X,      .p_offset = sizeof headers,
			 .p_vaddr = start, .p_filesz = size, .p_memsz = size};
	struct text copy = {0};
	text_add(&copy, &headers, sizeof headers);
	if (read_at(fd, text_reserve(&copy, size), size, offset))
		copy.size += size;
	else
		text_free(&copy);
	return objfile_adopt(path, &copy);
}

struct objfile *kcore_copy(const struct kcore *kcore, uint64_t start, uint64_t size)
{
	struct error ignored;
	int fd = file_open(kcore->path, &ignored);
	if (fd < 0)
		return NULL;
	struct objfile *copy = copy_from(fd, kcore->path, start, size);
	close(fd);
	return copy;
}

void kcore_free(struct kcore *kcore)
{
	free(kcore->path);
	free(kcore->kallsyms_path);
	kallsyms_free(&kcore->kallsyms);
	*kcore = (struct kcore){0};
}

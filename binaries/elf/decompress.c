#include "binaries/elf/decompress.h"

#include <elfutils/libdwelf.h>
#include <unistd.h>
#include <zstd.h>

#include "base/memory.h"
#include "base/memory_file.h"

enum {
	LARGEST_FILE = 1 << 30
};

static const char zstd_magic[] = "\x28\xb5\x2f\xfd";

bool decompress_knows(struct bytes bytes)
{
	return bytes_start_with(bytes, "\x1f\x8b") || bytes_start_with(bytes, "\3757zXZ") ||
	       bytes_start_with(bytes, zstd_magic);
}

/* Debian 12 builds libdw without zstd. */
static bool with_zstd(struct bytes bytes, struct text *out)
{
	ZSTD_DCtx *stream = ZSTD_createDCtx();
	if (!stream)
		memory_exhausted();
	ZSTD_inBuffer in = {bytes.data, bytes.size, 0};
	size_t wanted, room = ZSTD_DStreamOutSize();
	ZSTD_outBuffer part;
	do {
		part = (ZSTD_outBuffer){text_reserve(out, room), room, 0};
		wanted = ZSTD_decompressStream(stream, &part, &in);
		out->size += part.pos;
	} while (!ZSTD_isError(wanted) && out->size < LARGEST_FILE &&
		 (in.pos < in.size || (wanted && part.pos == room)));
	ZSTD_freeDCtx(stream);
	return !wanted && in.pos == in.size;
}

static bool with_libdw(struct bytes bytes, struct text *out)
{
	int fd = memory_file_open(bytes);
	if (fd < 0)
		return false;
	size_t size = 0;
	Elf *elf = dwelf_elf_begin(fd);
	const char *contents = elf_kind(elf) == ELF_K_ELF ? elf_rawfile(elf, &size) : NULL;
	if (contents)
		text_add(out, contents, size);
	elf_end(elf);
	close(fd);
	return contents;
}

bool decompress(struct bytes bytes, struct text *out)
{
	return bytes_start_with(bytes, zstd_magic) ? with_zstd(bytes, out) : with_libdw(bytes, out);
}

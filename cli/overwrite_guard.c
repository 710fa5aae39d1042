#include "cli/overwrite_guard.h"

#include <elf.h>

#include "base/file.h"
#include "base/output.h"
#include "perfio/snapshot/snapshot.h"

/* No output is ELF. This covers the binaries that did not run and the debug files not needed. */
static bool spare_elf(const char *output, struct error *err)
{
	struct bytes old;
	struct error absent;
	if (!output || !strcmp(output, "-") || !file_map(output, &old, &absent))
		return true;
	bool is_elf = bytes_start_with(old, ELFMAG);
	file_unmap(old);
	return !is_elf || fail(err, "%s is an ELF file: choose another output", output);
}

bool spare_named(const struct session_options *options, const char *output, struct error *err)
{
	const struct image_options *images = &options->images;
	for (size_t i = 0; i < images->given.count; i++)
		if (!output_spares_input(output, images->given.items[i].path, err))
			return false;
	return (!images->vmlinux || output_spares_input(output, images->vmlinux, err)) &&
	       (!images->kallsyms || output_spares_input(output, images->kallsyms, err)) &&
	       spare_elf(output, err);
}

static bool spare_snapshot(const struct snapshot *snapshot, const char *output, struct error *err)
{
	vec_each (file, &snapshot->files)
		if (!output_spares_input(output, file->path, err))
			return false;
	return true;
}

bool spare_found(const struct session *session, const char *output, struct error *err)
{
	/* After a failure, workers may still be finding files, and no output is written. */
	if (decoder_outcome(session->decoder, err) != DECODER_OK)
		return true;
	size_t count;
	const struct find *finds = finds_list(session->finds, &count);
	for (size_t i = 0; i < count; i++)
		if (!output_spares_input(output, finds[i].path, err))
			return false;
	const char *const *lists = filter_files(session->filter, &count);
	for (size_t i = 0; i < count; i++)
		if (!output_spares_input(output, lists[i], err))
			return false;
	const struct snapshot *snapshot = session->recording->arm_snapshot;
	return !snapshot || spare_snapshot(snapshot, output, err);
}

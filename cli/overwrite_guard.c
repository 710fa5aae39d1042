#include "cli/overwrite_guard.h"

#include <elf.h>

#include "base/file.h"
#include "base/output.h"
#include "perfio/snapshot/snapshot.h"

/* No output is ELF. This covers the binaries that did not run and the debug files not needed. */
static bool overwrite_guard_elf(const char *output, struct error *err)
{
	struct bytes old;
	struct error absent;
	if (!output || !strcmp(output, "-") || !file_map(output, &old, &absent))
		return true;
	bool is_elf = bytes_start_with(old, ELFMAG);
	file_unmap(old);
	return !is_elf || fail(err, "%s is an ELF file: choose another output", output);
}

bool overwrite_guard_named(const struct session_options *options, const char *output,
			   struct error *err)
{
	const struct image_options *images = &options->images;
	for (size_t i = 0; i < images->given.count; i++)
		if (!output_spares_input(output, images->given.items[i].path, err))
			return false;
	return (!images->vmlinux || output_spares_input(output, images->vmlinux, err)) &&
	       (!images->kallsyms || output_spares_input(output, images->kallsyms, err)) &&
	       overwrite_guard_elf(output, err);
}

static bool overwrite_guard_snapshot(const struct snapshot *snapshot, const char *output,
				     struct error *err)
{
	vec_each (file, &snapshot->files)
		if (!output_spares_input(output, file->path, err))
			return false;
	return true;
}

bool overwrite_guard_found(const struct session *session, const char *output, struct error *err)
{
	/* After a failure, workers may still be finding files, and no output is written. */
	if (decoder_outcome(session->decoder, err) != DECODER_OK)
		return true;
	size_t count;
	const struct find *found_files = found_files_list(session->found_files, &count);
	for (size_t i = 0; i < count; i++)
		if (!output_spares_input(output, found_files[i].path, err))
			return false;
	const char *const *lists = filter_files(session->filter, &count);
	for (size_t i = 0; i < count; i++)
		if (!output_spares_input(output, lists[i], err))
			return false;
	const struct snapshot *snapshot = session->recording->arm_snapshot;
	return !snapshot || overwrite_guard_snapshot(snapshot, output, err);
}

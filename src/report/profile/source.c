#include "report/profile/source.h"

#include <strings.h>

#include "addrspace/elf_file.h"

struct binary_choice source_binary_choice(const char *words)
{
	struct binary_choice choice = {.words = words};
	struct error ignored;
	bool absent;
	struct elf_file *file = words ? elf_file_open(words, &absent, &ignored) : NULL;
	if (file)
		choice.file_id = build_id_text(&file->build_id);
	elf_file_free(file);
	return choice;
}

/* Recorders pad a short build-id with zeros. */
static bool same_build_id(const char *a, const char *b)
{
	size_t common = MIN(strlen(a), strlen(b));
	const char *rest = a[common] ? a + common : b + common;
	return common && !strncasecmp(a, b, common) && !rest[strspn(rest, "0")];
}

bool source_binary_matches(const struct binary_choice *choice, const char *path,
			   const char *build_id)
{
	const char *words = choice->words;
	if (!words || same_build_id(words, build_id))
		return true;
	bool is_base_name = !strchr(words, '/');
	if (choice->file_id.hex[0] && build_id[0])
		return same_build_id(choice->file_id.hex, build_id) ||
		       (!is_base_name && !strcmp(words, path));
	/* A copy of a file with no build-id can be known only by its name. */
	bool by_base_name = is_base_name || !build_id[0];
	return by_base_name ? !strcmp(basename(words), basename(path)) : !strcmp(words, path);
}

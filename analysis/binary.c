#include "analysis/binary.h"

#include <strings.h>

#include "binaries/elf/objfile.h"

struct binary_choice binary_choice_parse(const char *words)
{
	struct binary_choice choice = {.words = words};
	struct error ignored;
	bool absent;
	elf_version(EV_CURRENT);
	struct objfile *file = words ? objfile_open(words, &absent, &ignored) : NULL;
	if (file)
		choice.file_id = build_id_text(&file->build_id);
	objfile_free(file);
	return choice;
}

/* Recorders pad a short build-id with zeros. */
static bool same_build_id(const char *a, const char *b)
{
	size_t common = MIN(strlen(a), strlen(b));
	const char *rest = a[common] ? a + common : b + common;
	return common && !strncasecmp(a, b, common) && !rest[strspn(rest, "0")];
}

bool binary_choice_matches(const struct binary_choice *choice, const char *path,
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

void binary_identity(struct text *out, const char *path, const char *build_id)
{
	size_t length = strlen(build_id);
	while (length && build_id[length - 1] == '0')
		length--;
	text_add(out, build_id, length);
	if (!length)
		text_printf(out, " %s", path);
}

void binary_image_identity(struct text *out, struct image *image)
{
	struct build_id id = image_build_id(image);
	binary_identity(out, image_name(image), build_id_text(&id).hex);
	if (!image_file(image))
		text_printf(out, " %zu", image_index(image));
}

void binary_note_no_lines(const struct session *session, struct names *binaries, const char *reader)
{
	if (!binaries->list.count)
		return;
	struct text list = {0};
	names_sort(binaries);
	notes_add(session->notes,
		  "%s %s no line information, which %s needs: compile with -g, and keep a copy "
		  "that is not stripped",
		  names_in_brief(&list, binaries), binaries->list.count > 1 ? "have" : "has",
		  reader);
	text_free(&list);
}

bool binary_choice_explain_nothing(const struct binary_choice *choice, struct names *passed_over,
				   const char *remedy, struct error *err)
{
	if (!passed_over->list.count)
		return fail(err,
			    "no profile was written: no instruction was counted in any binary; %s",
			    remedy ? remedy : "check the profiles");
	struct text list = {0};
	names_sort(passed_over);
	const char *id = choice->file_id.hex;
	error_set(err,
		  "no profile was written: --binary %s%s%s%s matches no binary that was counted; "
		  "there %s %s",
		  choice->words, *id ? " (build-id " : "", id, *id ? ")" : "",
		  passed_over->list.count > 1 ? "are" : "is", names_in_brief(&list, passed_over));
	text_free(&list);
	return false;
}

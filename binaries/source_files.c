#include "binaries/source_files.h"

#include <pthread.h>

#include "base/lines.h"
#include "base/names.h"

typedef VEC(const char *) line_list;

struct source_files {
	const char *folder;
	struct notes *notes;
	pthread_mutex_t lock;
	struct names paths;
	VEC(line_list) files; /* by the number of the path */
	struct arena strings;
	bool noted;
};

struct source_files *source_files_new(const char *folder, struct notes *notes)
{
	struct source_files *sources = memory_zeroed(1, sizeof *sources);
	*sources = (struct source_files){
	    .folder = folder, .notes = notes, .lock = PTHREAD_MUTEX_INITIALIZER};
	return sources;
}

void source_files_free(struct source_files *sources)
{
	if (!sources)
		return;
	vec_each (file, &sources->files)
		vec_free(file);
	vec_free(&sources->files);
	names_free(&sources->paths);
	arena_free(&sources->strings);
	free(sources);
}

/* The tree was built elsewhere, so ever shorter ends of the path are tried under the folder. */
static bool open_in_folder(const char *folder, const char *path, struct lines *lines)
{
	struct text moved = {0};
	struct error ignored;
	bool found = false;
	for (const char *end = path; end && !found; end = *end ? strchr(end + 1, '/') : NULL) {
		moved.size = 0;
		text_printf(&moved, "%s/%s", folder, end);
		found = lines_open_file(lines, text_terminated(&moved), &ignored);
	}
	text_free(&moved);
	return found;
}

static line_list read_file(struct source_files *sources, const char *path)
{
	line_list list = {0};
	struct lines lines;
	struct error err;
	if (!(sources->folder && open_in_folder(sources->folder, path, &lines)) &&
	    !lines_open_file(&lines, path, &err)) {
		if (!sources->noted)
			notes_add(sources->notes,
				  "source text is missing: %s; pass the folder that "
				  "holds it as --source-dir",
				  err.message);
		sources->noted = true;
		return list;
	}
	for (const char *line; (line = lines_next(&lines));) {
		while (list.count + 1 < lines.number)
			vec_push(&list, "");
		vec_push(&list, arena_string(&sources->strings, line, strlen(line)));
	}
	lines_close(&lines);
	return list;
}

const char *source_files_text(struct source_files *sources, struct source_line line)
{
	if (!line.path || !line.number)
		return NULL;
	pthread_mutex_lock(&sources->lock);
	uint32_t number = names_number(&sources->paths, line.path);
	if (number == sources->files.count)
		vec_push(&sources->files, read_file(sources, line.path));
	line_list list = sources->files.items[number];
	pthread_mutex_unlock(&sources->lock);
	return line.number <= list.count ? list.items[line.number - 1] : NULL;
}

#include "binaries/search/found_files.h"

#include <pthread.h>

#include "base/arena.h"
#include "base/vec.h"
#include "binaries/search/manifest.h"

struct found_files {
	pthread_mutex_t lock;
	VEC(struct find) list;
	struct arena arena;
};

struct found_files *found_files_new(void)
{
	struct found_files *found_files = memory_zeroed(1, sizeof *found_files);
	pthread_mutex_init(&found_files->lock, NULL);
	return found_files;
}

void found_files_free(struct found_files *found_files)
{
	pthread_mutex_destroy(&found_files->lock);
	vec_free(&found_files->list);
	arena_free(&found_files->arena);
	free(found_files);
}

void found_files_add(const struct search *search, const char *path)
{
	found_files_add_bytes(search, path, (struct bytes){0});
}

void found_files_add_bytes(const struct search *search, const char *path, struct bytes bytes)
{
	struct found_files *found_files = search->options->found_files;
	if (!found_files)
		return;
	const char *name = search->path ? search->path : path;
	struct text key = {0};
	manifest_add_key(&key, search, path);
	pthread_mutex_lock(&found_files->lock);
	vec_push(&found_files->list,
		 (struct find){arena_string(&found_files->arena, key.data, key.size),
			       arena_string(&found_files->arena, path, strlen(path)),
			       arena_string(&found_files->arena, name, strlen(name)), bytes,
			       search->not_packed});
	pthread_mutex_unlock(&found_files->lock);
	text_free(&key);
}

static int compare_found_files(const void *left, const void *right)
{
	const struct find *a = left, *b = right;
	int order = strcmp(a->key, b->key);
	order = order ? order : strcmp(a->path, b->path);
	return order ? order : COMPARE(a->not_packed, b->not_packed);
}

const struct find *found_files_list(struct found_files *found_files, size_t *count)
{
	vec_sort(&found_files->list, compare_found_files);
	*count = found_files->list.count;
	return found_files->list.items;
}

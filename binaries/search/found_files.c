#include "binaries/search/found_files.h"

#include <pthread.h>

#include "binaries/search/manifest.h"
#include "base/arena.h"
#include "base/vec.h"

struct finds {
	pthread_mutex_t lock;
	VEC(struct find) list;
	struct arena arena;
};

struct finds *finds_new(void)
{
	struct finds *finds = memory_zeroed(1, sizeof *finds);
	pthread_mutex_init(&finds->lock, NULL);
	return finds;
}

void finds_free(struct finds *finds)
{
	pthread_mutex_destroy(&finds->lock);
	vec_free(&finds->list);
	arena_free(&finds->arena);
	free(finds);
}

void finds_add(const struct search *search, const char *path)
{
	struct finds *finds = search->options->finds;
	if (!finds)
		return;
	const char *name = search->path ? search->path : path;
	struct text key = {0};
	manifest_add_key(&key, search, path);
	pthread_mutex_lock(&finds->lock);
	vec_push(&finds->list, (struct find){arena_string(&finds->arena, key.data, key.size),
					     arena_string(&finds->arena, path, strlen(path)),
					     arena_string(&finds->arena, name, strlen(name))});
	pthread_mutex_unlock(&finds->lock);
	text_free(&key);
}

static int compare_finds(const void *left, const void *right)
{
	const struct find *a = left, *b = right;
	int order = strcmp(a->key, b->key);
	return order ? order : strcmp(a->path, b->path);
}

const struct find *finds_list(struct finds *finds, size_t *count)
{
	vec_sort(&finds->list, compare_finds);
	*count = finds->list.count;
	return finds->list.items;
}

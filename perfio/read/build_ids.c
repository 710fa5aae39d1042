#include "perfio/read/build_ids.h"

/* The kernel's mapping adds a symbol to this, as in "[kernel.kallsyms]_text". */
static const char kernel_name[] = "[kernel.kallsyms]";

static bool names_kernel(const char *path)
{
	return !strncmp(path, kernel_name, strlen(kernel_name));
}

/* A recorder that found the kernel's file lists it under that file's path. */
static bool is_kernel_file(const struct feature_build_id *row)
{
	return row->kernel && row->path[0] != '[' && !strstr(row->path, ".ko") &&
	       strncmp(row->path, "bpf_", strlen("bpf_")) != 0;
}

/* The row for that path; else NULL, with a subkey that is free for it. */
static const struct feature_build_id *find_row(const struct build_ids *ids, const char *path,
					       uint64_t hash, uint64_t *twin)
{
	const struct table_entry *entry;
	for (*twin = 0; (entry = table_find(&ids->by_path, hash, *twin)); ++*twin) {
		const struct feature_build_id *row = entry->pointer;
		if (!strcmp(row->path, path))
			return row;
	}
	return NULL;
}

void build_ids_index(struct build_ids *ids, const struct features *features, struct notes *notes)
{
	vec_each (row, &features->build_ids) {
		uint64_t hash = table_hash(row->path, strlen(row->path));
		uint64_t twin;
		const struct feature_build_id *first = find_row(ids, row->path, hash, &twin);
		if (!first)
			table_insert(&ids->by_path, hash, twin)->pointer = row;
		else if (!build_id_equal(&first->id, &row->id))
			notes_add(notes,
				  "the recording lists several build-ids for one path, and %s is "
				  "taken for all its mappings: record with --buildid-mmap",
				  build_id_text(&first->id).hex);
		if (names_kernel(row->path) || (!ids->kernel && is_kernel_file(row)))
			ids->kernel = row;
	}
}

struct build_id build_ids_find(const struct build_ids *ids, const struct mmap_event *mmap)
{
	uint64_t twin;
	const struct feature_build_id *row =
	    names_kernel(mmap->path)
		? ids->kernel
		: find_row(ids, mmap->path, table_hash(mmap->path, strlen(mmap->path)), &twin);
	return row ? row->id : (struct build_id){0};
}

void build_ids_free(struct build_ids *ids)
{
	table_free(&ids->by_path);
}

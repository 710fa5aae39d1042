#include "perfio/read/record_list.h"

#include "perfio/snapshot/snapshot.h"

static uint32_t file_of(struct record_list *list, const struct data_section *section)
{
	for (size_t i = list->files.count; i--;)
		if (!strcmp(list->files.items[i].name, section->name))
			return (uint32_t)i;
	vec_push(&list->files,
		 (struct listed_file){memory_string(section->name),
				      (uintptr_t)section->bytes.data - section->file_offset});
	return (uint32_t)list->files.count - 1;
}

void record_list_add(struct record_list *list, const struct data_section *section,
		     struct bytes record, uint64_t file_offset)
{
	struct cursor in = cursor_over(record, 0);
	struct listed_record listed = {.address = (uintptr_t)record.data,
				       .header = format_record_header(&in),
				       .file = file_of(list, section)};
	listed.compressed = listed.address - (uintptr_t)section->bytes.data >= section->bytes.size;
	listed.offset =
	    listed.compressed ? file_offset : listed.address - list->files.items[listed.file].base;
	if (listed.header.type == RECORD_AUXTRACE) {
		listed.auxtrace.size = cursor_u64(&in);
		listed.auxtrace.offset = cursor_u64(&in);
		cursor_skip(&in, sizeof(uint64_t)); /* reference */
		listed.auxtrace.index = cursor_u32(&in);
		listed.auxtrace.tid = cursor_i32(&in);
		listed.auxtrace.cpu = cursor_i32(&in);
	}
	vec_push(&list->records, listed);
}

const char *record_list_file_of(const struct record_list *list, const struct recording *recording,
				const struct aux_span *aux_span)
{
	if (recording->arm_snapshot)
		return aux_span->stripped || aux_span->unframed
			   ? NULL
			   : recording->arm_snapshot->buffers.items[aux_span->ring].path;
	vec_each (file, &list->files)
		if (file->base + aux_span->file_offset == (uintptr_t)aux_span->bytes.data)
			return file->name;
	return NULL;
}

void record_list_free(struct record_list *list)
{
	vec_each (file, &list->files)
		free(file->name);
	vec_free(&list->files);
	vec_free(&list->records);
}

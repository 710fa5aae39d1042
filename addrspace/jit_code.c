#include "addrspace/jit_code.h"

#include <inttypes.h>
#include <time.h>

#include "base/text.h"
#include "binaries/jitdump.h"
#include "perfio/format.h"

enum {
	ATTR_USE_CLOCKID = 1 << 25, /* beside those of enum attr_flag */
};

struct loader {
	const struct jit_file *file;
	struct image_set *images;
	struct table loaded; /* from a code index to its image */
	struct text name;
	size_t lost_moves;
};

void jit_code_announce(struct jit_files *files, const char *path, struct space *space)
{
	uint64_t key = table_hash(path, strlen(path));
	for (uint64_t subkey = (uint64_t)space->life.pid << 32;; subkey++) {
		struct table_entry *entry = table_insert(&files->numbers, key, subkey);
		if (!entry->number) {
			vec_push(&files->list, (struct jit_file){path, space});
			entry->number = files->list.count;
		}
		struct jit_file *file = &files->list.items[entry->number - 1];
		if (!strcmp(file->path, path)) {
			file->space = space;
			return;
		}
	}
}

/* clockid is the upper half of the word that sample_stack_user begins. */
static bool uses_monotonic_clock(const struct evsel *evsel)
{
	uint64_t clock =
	    format_attr_word(evsel->attr, offsetof(struct perf_event_attr, sample_stack_user)) >>
	    32;
	return (format_attr_flags(evsel->attr) & ATTR_USE_CLOCKID) && clock == CLOCK_MONOTONIC;
}

/* Why the file's stamps are not moments of the recording, or NULL if they are. */
static const char *clock_problem(const struct recording *recording, const struct jitdump *dump)
{
	if (!recording->timed)
		return "the recording has no times: record with -T";
	if (dump->counter_stamps)
		return recording->clock.known ? NULL : "the recording does not convert its counter";
	for (size_t i = 0; i < recording->evsel_count; i++)
		if (uses_monotonic_clock(&recording->evsels[i]))
			return NULL;
	return "perf record cannot use its clock with CoreSight: have the JIT compiler stamp it "
	       "with the processor's counter (JITDUMP_FLAGS_ARCH_TIMESTAMP)";
}

/* The name of the file that `perf inject --jit` would write, beside the dump. */
static const char *image_name_for(struct loader *loader, const struct jitdump_record *record)
{
	const char *path = loader->file->path;
	struct text *name = &loader->name;
	name->size = 0;
	text_add(name, path, (size_t)(strrchr(path, '/') - path));
	text_printf(name, "/jitted-%d-%" PRIu64 ".so", record->pid, record->index);
	return arena_string(&loader->file->space->set->arena, name->data, name->size);
}

static void add_record(struct loader *loader, const struct jitdump_record *record, uint64_t moment)
{
	if (!record->size)
		return;
	struct table_entry *entry = table_insert(&loader->loaded, record->index, 0);
	if (!record->moved)
		entry->pointer = image_set_add_code(loader->images, image_name_for(loader, record),
						    record->name, 0, record->code);
	if (!entry->pointer) {
		loader->lost_moves++;
		return;
	}
	space_set_map(loader->file->space,
		      (struct mapping){.start = record->address,
				       .end = space_end_of(record->address, record->size),
				       .since = moment,
				       .image = entry->pointer,
				       .kind = MAPPING_JIT,
				       .tid = record->tid,
				       .executable = true});
}

static void add_records(struct loader *loader, struct jitdump *dump,
			const struct recording *recording, struct notes *notes)
{
	const char *path = loader->file->path;
	const char *problem = clock_problem(recording, dump);
	struct jitdump_record record;
	uint64_t count = 0;
	while (!space_set_is_full(loader->file->space->set) && jitdump_next(dump, &record)) {
		uint64_t time = dump->counter_stamps ? time_convert(&recording->clock, record.stamp)
						     : record.stamp;
		add_record(loader, &record, problem ? MOMENT_UNPLACED + count : time);
		count++;
	}
	if (problem && count)
		notes_add(notes, "the code in %s is known in order but not in time, since %s", path,
			  problem);
	if (dump->damaged)
		notes_add(notes, "%s is cut short or damaged at offset %#zx: later code is unknown",
			  path, dump->offset);
	if (loader->lost_moves)
		notes_add(notes, "%s moves code that it never loaded: that code is unknown", path);
}

static void load_file(const struct jit_file *file, const struct recording *recording,
		      struct image_set *images, struct notes *notes)
{
	struct bytes contents;
	struct jitdump dump;
	struct error err;
	if (!image_set_read(images, file->path, &contents)) {
		notes_add(notes, "%s was not found, so its JIT code is unknown: pass --symfs DIR",
			  file->path);
	} else if (!jitdump_open(&dump, contents, &err)) {
		notes_add(notes, "%s %s, so its JIT code is unknown", file->path, err.message);
	} else {
		struct loader loader = {.file = file, .images = images};
		add_records(&loader, &dump, recording, notes);
		table_free(&loader.loaded);
		text_free(&loader.name);
	}
}

void jit_code_load(struct jit_files *files, const struct recording *recording,
		   struct image_set *images, struct notes *notes)
{
	vec_each (file, &files->list)
		load_file(file, recording, images, notes);
	vec_free(&files->list);
	table_free(&files->numbers);
}

#include "output/inject/sideband_writer.h"

#include <sys/mman.h>

#include "base/arena.h"
#include "base/table.h"
#include "base/vec.h"
#include "output/inject/interval_map.h"
#include "output/inject/jit_file.h"

enum {
	SHORTEST_INSTRUCTION = 2
};

struct process {
	struct interval_map mappings;
	uint32_t generation; /* perf starts afresh at a leader's fork or exit */
};

struct thread {
	int pid;
	struct process *process;
	uint32_t generation; /* of process, when the thread came to share its mappings */
	const char *comm;    /* NULL if the reader may have any */
};

struct sideband_writer {
	const struct recording *recording;
	const struct history *history;
	struct writer *writer;
	struct table threads, processes; /* by tid and by pid */
	struct table models;             /* from a path and build-id to an MMAP's index */
	struct table jit_seen;
	VEC(struct image *) jit_images;
	struct arena arena;

	const struct thread_state
	    *thread_state;       /* that the reader was last prepared for, or NULL */
	struct process *process; /* that thread's */
};

/* The sample that is being written. */
struct occasion {
	const struct writer_stamp *stamp;
	uint64_t moment;
	bool narrowly; /* map single instructions, so as to cover no other that it needs */
};

static uint64_t hash_of_id(struct build_id id)
{
	return table_hash(id.bytes, sizeof id.bytes);
}

struct sideband_writer *sideband_writer_new(const struct recording *recording,
					    const struct history *history, struct writer *writer)
{
	struct sideband_writer *sideband_writer = memory_zeroed(1, sizeof *sideband_writer);
	*sideband_writer =
	    (struct sideband_writer){.recording = recording, .history = history, .writer = writer};
	for (size_t i = 0; i < recording->event_count; i++) {
		struct event event;
		if (recording_event_kind(recording, i) != EVENT_MMAP)
			continue;
		recording_event(recording, i, &event);
		uint64_t key = table_hash(event.mmap.path, strlen(event.mmap.path));
		table_insert(&sideband_writer->models, key, hash_of_id(event.mmap.build_id))
		    ->number = i;
	}
	return sideband_writer;
}

void sideband_writer_free(struct sideband_writer *sideband_writer)
{
	for (struct table_entry *entry = NULL;
	     (entry = table_next(&sideband_writer->processes, entry));)
		interval_map_clear(&((struct process *)entry->pointer)->mappings);
	table_free(&sideband_writer->threads);
	table_free(&sideband_writer->processes);
	table_free(&sideband_writer->models);
	table_free(&sideband_writer->jit_seen);
	vec_free(&sideband_writer->jit_images);
	arena_free(&sideband_writer->arena);
	free(sideband_writer);
}

static void *find_or_add(struct sideband_writer *sideband_writer, struct table *table, int key,
			 size_t size)
{
	struct table_entry *entry = table_insert(table, (uint32_t)key, 0);
	if (!entry->pointer)
		entry->pointer = arena_alloc(&sideband_writer->arena, size);
	return entry->pointer;
}

/* A thread that the reader makes anew, or may have dropped. */
static struct thread *renew(struct sideband_writer *sideband_writer, int pid, int tid,
			    bool with_process)
{
	struct process *process =
	    find_or_add(sideband_writer, &sideband_writer->processes, pid, sizeof *process);
	struct thread *thread =
	    find_or_add(sideband_writer, &sideband_writer->threads, tid, sizeof *thread);
	if (with_process) {
		interval_map_clear(&process->mappings);
		process->generation++;
	}
	*thread = (struct thread){pid, process, process->generation, NULL};
	return thread;
}

/* The stamp's thread, once the reader has it share the mappings of the stamp's process. */
static struct thread *attach(struct sideband_writer *sideband_writer,
			     const struct writer_stamp *stamp)
{
	struct thread *thread =
	    find_or_add(sideband_writer, &sideband_writer->threads, stamp->tid, sizeof *thread);
	if (!thread->process)
		return renew(sideband_writer, stamp->pid, stamp->tid, false);
	if (thread->pid == stamp->pid && thread->generation == thread->process->generation)
		return thread;
	writer_fork(sideband_writer->writer, stamp);
	return renew(sideband_writer, stamp->pid, stamp->tid, stamp->pid == stamp->tid);
}

static void learn_mapping(struct sideband_writer *sideband_writer, struct process *process,
			  const struct event *event)
{
	const struct mmap_event *mmap = &event->mmap;
	const struct space *space =
	    history_thread_state(sideband_writer->history, event->tid, event->moment)->space;
	struct mapped_interval mapped_interval = {
	    mmap->start, mmap->start + MIN(mmap->size, ~mmap->start), 0, NULL};
	struct region region;
	if (space_find_any(space, mmap->start, event->moment, &region)) {
		const struct mapping *mapping = region.mapping;
		bool same = mapping->start == mapped_interval.start &&
			    mapping->end == mapped_interval.end &&
			    mapping->file_offset == mmap->file_offset &&
			    mapping->since == event->moment &&
			    !strcmp(image_name(mapping->image), mmap->path);
		mapped_interval.bias = mapping->start - mapping->file_offset;
		mapped_interval.image = same ? mapping->image : NULL;
	}
	interval_map_put(&process->mappings, mapped_interval);
}

void sideband_writer_copy(struct sideband_writer *sideband_writer, const struct event *event)
{
	struct writer_stamp stamp = writer_stamp_of(sideband_writer->writer, event);
	stamp.pid = event->pid;
	stamp.tid = event->tid;
	sideband_writer->thread_state = NULL;
	if (event->kind == EVENT_FORK || event->kind == EVENT_EXIT)
		renew(sideband_writer, event->pid, event->tid, event->pid == event->tid);
	else if (event->kind == EVENT_COMM)
		attach(sideband_writer, &stamp)->comm = event->comm.name;
	else if (event->kind == EVENT_MMAP && !event->mmap.kernel)
		learn_mapping(sideband_writer, attach(sideband_writer, &stamp)->process, event);
	writer_copy(sideband_writer->writer, event, NULL);
}

static bool holds(const struct mapping *mapping, const struct location *place)
{
	return mapping->image == place->image &&
	       mapping->start - mapping->file_offset == place->address - place->offset;
}

/* The mapping that put this code there, if the process ever had one. */
static const struct mapping *find_mapping(const struct space *space, const struct location *place,
					  uint64_t hint)
{
	struct region region;
	if (space_find_any(space, place->address, hint, &region) && holds(region.mapping, place))
		return region.mapping;
	for (uint64_t moment = MOMENT_FIRST; space_find(space, place->address, moment, &region);
	     moment = region.until) {
		if (holds(region.mapping, place))
			return region.mapping;
		if (region.until <= moment || region.until == MOMENT_LAST)
			break;
	}
	return NULL;
}

/* perf tells files apart by more than their path, so it is given what it was given before. */
static struct mmap_event describe_file(const struct sideband_writer *sideband_writer,
				       struct image *image)
{
	const char *path = image_name(image);
	uint64_t key = table_hash(path, strlen(path));
	const struct table_entry *model =
	    table_find(&sideband_writer->models, key, hash_of_id(image_build_id(image)));
	if (!model)
		model = table_find(&sideband_writer->models, key, hash_of_id((struct build_id){0}));
	if (!model)
		return (struct mmap_event){.path = path};
	struct event event;
	recording_event(sideband_writer->recording, model->number, &event);
	if (event.type != PERF_RECORD_MMAP2 || !(event.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		event.mmap.build_id.size = 0;
	return event.mmap;
}

/* A snapshot's memory is in no file either. */
static bool is_jit_code(struct image *image)
{
	return !image_file(image) && image_state(image) == IMAGE_READY &&
	       strstr(image_name(image), "/jitted-");
}

static void write_mapping(struct sideband_writer *sideband_writer, const struct occasion *occasion,
			  const struct location *place)
{
	const struct mapping *mapping =
	    find_mapping(sideband_writer->thread_state->space, place, occasion->moment);
	struct mapped_interval mapped_interval = {place->address,
						  place->address + SHORTEST_INSTRUCTION,
						  place->address - place->offset, place->image};
	if (mapping && !occasion->narrowly) {
		mapped_interval.start = mapping->start;
		mapped_interval.end = mapping->end;
	}
	interval_map_put(&sideband_writer->process->mappings, mapped_interval);

	struct mmap_event mmap = describe_file(sideband_writer, place->image);
	mmap.start = mapped_interval.start;
	mmap.size = mapped_interval.end - mapped_interval.start;
	mmap.file_offset = mapped_interval.start - mapped_interval.bias;
	mmap.executable = !mapping || mapping->executable;
	mmap.protection = PROT_READ | (mmap.executable ? PROT_EXEC : 0);
	mmap.flags = MAP_PRIVATE;
	if (is_jit_code(place->image)) {
		mmap.file_offset += JIT_FILE_CODE_OFFSET;
		if (!table_insert(&sideband_writer->jit_seen, image_index(place->image), 0)
			 ->number++)
			vec_push(&sideband_writer->jit_images, place->image);
	}
	writer_mmap(sideband_writer->writer, occasion->stamp, &mmap);
}

/* The kernel's mappings hold for all processes, and are only copied. */
bool sideband_writer_knows(struct sideband_writer *sideband_writer, const struct location *place)
{
	if (!place->image)
		return true;
	const struct mapped_interval *known =
	    interval_map_find(&sideband_writer->process->mappings, place->address);
	if (known && known->image == place->image && known->bias == place->address - place->offset)
		return true;
	return image_is_kernel(place->image);
}

/* Gives whether it wrote a record. */
static bool map_place(struct sideband_writer *sideband_writer, const struct occasion *occasion,
		      const struct location *place)
{
	if (sideband_writer_knows(sideband_writer, place))
		return false;
	write_mapping(sideband_writer, occasion, place);
	return true;
}

/* Where two places had other code at one address, the last one here wins. */
static bool map_places(struct sideband_writer *sideband_writer, const struct occasion *occasion,
		       const struct sample *sample)
{
	bool wrote = false;
	for (uint32_t i = sample->branch_count; i--;) {
		wrote |= map_place(sideband_writer, occasion, &sample->branches[i].from);
		wrote |= map_place(sideband_writer, occasion, &sample->branches[i].to);
	}
	for (uint32_t i = sample->callchain_depth; i--;)
		wrote |= map_place(sideband_writer, occasion, &sample->callchain[i]);
	wrote |= map_place(sideband_writer, occasion, &sample->target);
	return map_place(sideband_writer, occasion, &sample->ip) || wrote;
}

void sideband_writer_prepare(struct sideband_writer *sideband_writer,
			     const struct writer_stamp *stamp, const struct sample *sample,
			     uint64_t moment)
{
	const struct thread_state *thread_state = sample->thread_state;
	if (thread_state != sideband_writer->thread_state) {
		struct thread *thread = attach(sideband_writer, stamp);
		if (thread_state->tid >= 0 &&
		    (!thread->comm || strcmp(thread->comm, thread_state->comm) != 0))
			writer_comm(sideband_writer->writer, stamp,
				    thread->comm = thread_state->comm);
		sideband_writer->thread_state = thread_state;
		sideband_writer->process = thread->process;
	}
	if (map_places(sideband_writer, &(struct occasion){stamp, moment, false}, sample))
		map_places(sideband_writer, &(struct occasion){stamp, moment, true}, sample);
}

struct image *const *sideband_writer_jit_images(const struct sideband_writer *sideband_writer,
						size_t *count)
{
	*count = sideband_writer->jit_images.count;
	return sideband_writer->jit_images.items;
}

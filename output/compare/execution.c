#include "output/compare/execution.h"

#include <zstd.h>

enum {
	PAGE_OF_VISITS = 64 << 10, /* bytes; holds whole visits of either size */
	FIRST_INDEX_SIZE = 1 << 10,
	MOST_HELD = 4 << 20, /* bytes of compressed pages */
};

struct pager {
	ZSTD_CCtx *compressor;
	ZSTD_DCtx *decompressor;
	uint8_t page[ZSTD_COMPRESSBOUND(PAGE_OF_VISITS)];
};

const char *execution_name(struct execution *execution, const char *name, size_t length)
{
	uint32_t number = names_number_part(&execution->names, name, length);
	return execution->names.list.items[number];
}

const char *execution_base_name(struct execution *execution, const char *path, size_t length)
{
	const char *slash = memrchr(path, '/', length), *base = slash ? slash + 1 : path;
	return execution_name(execution, base, length - (size_t)(base - path));
}

static uint32_t *slot_of(const struct execution *execution, const struct step *step)
{
	uint64_t words[sizeof *step / sizeof(uint64_t)], key = 0;
	memcpy(words, step, sizeof words);
	for (size_t i = 0; i < COUNT_OF(words); i++) /* table_hash goes a byte at a time */
		key = table_mix(key, words[i]);
	for (;; key++) {
		uint32_t *slot =
		    &execution->step_index.items[key & (execution->step_index.count - 1)];
		if (!*slot || !memcmp(&execution->steps.items[*slot - 1], step, sizeof *step))
			return slot;
	}
}

static void grow_index(struct execution *execution)
{
	size_t size = MAX(2 * execution->step_index.count, FIRST_INDEX_SIZE);
	vec_free(&execution->step_index);
	execution->step_index.items = memory_zeroed(size, sizeof(uint32_t));
	execution->step_index.count = size;
	for (uint32_t i = 0; i < execution->steps.count; i++)
		*slot_of(execution, &execution->steps.items[i]) = i + 1;
}

uint32_t execution_step(struct execution *execution, const struct step *step)
{
	if (2 * execution->steps.count >= execution->step_index.count)
		grow_index(execution);
	uint32_t *slot = slot_of(execution, step);
	if (!*slot) {
		vec_push(&execution->steps, *step);
		*slot = (uint32_t)execution->steps.count;
	}
	return *slot - 1;
}

struct execution_thread *execution_new_thread(struct execution *execution, int pid, int tid)
{
	struct execution_thread *thread = arena_alloc(&execution->arena, sizeof *thread);
	thread->pid = pid;
	thread->tid = tid;
	vec_push(&execution->threads, thread);
	return thread;
}

struct execution_thread *execution_thread(struct execution *execution, int pid, int tid)
{
	if (execution->one_thread)
		pid = tid = -1;
	struct table_entry *entry = table_insert(&execution->threads_by_tid, (uint32_t)tid, 0);
	if (!entry->pointer)
		entry->pointer = execution_new_thread(execution, pid, tid);
	return entry->pointer;
}

static void store_page(struct execution *execution, struct execution_thread *thread)
{
	struct pager *pager = execution->pager;
	if (!pager) {
		pager = execution->pager = memory_zeroed(1, sizeof *pager);
		pager->compressor = ZSTD_createCCtx();
		pager->decompressor = ZSTD_createDCtx();
	}
	if (!pager->compressor || !pager->decompressor)
		memory_exhausted();
	size_t size = ZSTD_compressCCtx(pager->compressor, pager->page, sizeof pager->page,
					thread->newest.data, thread->newest.size, 1);
	if (ZSTD_isError(size))
		memory_exhausted();
	vec_push(&thread->pages, execution->streams ? execution->held.size : execution->spill.size);
	if (execution->streams)
		text_add(&execution->held, pager->page, size);
	else if (!execution->failed)
		execution->failed =
		    !spill_write(&execution->spill, pager->page, size, &execution->failure);
	thread->newest.size = 0;
}

static void drop_visits(struct execution *execution, struct execution_thread *thread)
{
	thread->dropped = execution_digest(execution, thread);
	thread->pages.count = thread->newest.size = 0;
}

static void end_page(struct execution *execution, struct execution_thread *thread)
{
	if (execution->has_dropped) {
		drop_visits(execution, thread);
	} else if (execution->held.size + ZSTD_COMPRESSBOUND(PAGE_OF_VISITS) <= MOST_HELD) {
		store_page(execution, thread);
	} else {
		vec_each (each, &execution->threads)
			drop_visits(execution, *each);
		text_free(&execution->held);
		execution->has_dropped = true;
	}
}

static void append(struct execution *execution, struct execution_thread *thread, struct visit visit)
{
	struct text *newest = &thread->newest;
	if (execution->exact)
		text_add(newest, &visit, sizeof visit);
	else
		text_add(newest, &visit.step, sizeof visit.step);
	thread->count += execution->steps.items[visit.step].kind != STEP_START;
	if (newest->size >= PAGE_OF_VISITS)
		end_page(execution, thread);
}

/* Text does not say whether an interrupt hid such a branch, so none of them counts. */
static bool leads_to_next_instruction(const struct step *step)
{
	uint64_t distance = step->to.address - step->from.address;
	return step->kind != STEP_INSTRUCTION && (distance == 2 || distance == 4);
}

bool execution_lists(const struct execution *execution, uint32_t step)
{
	return execution->exact || !leads_to_next_instruction(&execution->steps.items[step]);
}

void execution_add(struct execution *execution, struct execution_thread *thread, struct visit visit)
{
	const struct step *step = &execution->steps.items[visit.step];
	if (step->kind >= STEP_STOP) {
		thread->stopped = true;
		thread->stop = visit;
		return;
	}
	if (step->kind == STEP_START && thread->stopped) {
		const struct step *stop = &execution->steps.items[thread->stop.step];
		bool hid_branch = stop->kind == STEP_INTERRUPT && !execution->exact;
		struct step joined = {stop->from, step->to, hid_branch ? STEP_BRANCH : STEP_GAP};
		thread->stopped = false;
		if (execution->exact || !leads_to_next_instruction(&joined)) {
			visit.step = execution_step(execution, &joined);
			append(execution, thread, visit);
		}
	} else if (execution_lists(execution, visit.step)) {
		append(execution, thread, visit);
	}
}

void execution_add_branches(struct execution *execution, struct execution_thread *thread,
			    const uint32_t *steps, size_t count)
{
	thread->count += count;
	for (size_t done = 0, part; done < count; done += part) {
		part = MIN(count - done, (PAGE_OF_VISITS - thread->newest.size) / sizeof *steps);
		text_add(&thread->newest, steps + done, part * sizeof *steps);
		if (thread->newest.size == PAGE_OF_VISITS)
			end_page(execution, thread);
	}
}

bool execution_finish(struct execution *execution, struct error *err)
{
	if (execution->failed)
		return fail(err, "%s", execution->failure.message);
	return spill_map(&execution->spill, &execution->spilled, err);
}

void execution_free(struct execution *execution)
{
	vec_each (thread, &execution->threads) {
		vec_free(&(*thread)->pages);
		text_free(&(*thread)->newest);
	}
	vec_free(&execution->threads);
	vec_free(&execution->steps);
	vec_free(&execution->step_index);
	vec_free(&execution->step_digests);
	text_free(&execution->held);
	if (execution->pager) {
		ZSTD_freeCCtx(execution->pager->compressor);
		ZSTD_freeDCtx(execution->pager->decompressor);
	}
	free(execution->pager);
	names_free(&execution->names);
	table_free(&execution->threads_by_tid);
	arena_free(&execution->arena);
	file_unmap(execution->spilled);
	spill_close(&execution->spill);
}

static struct bytes read_page(const struct execution *execution, uint64_t offset)
{
	struct pager *pager = execution->pager;
	struct bytes pages = execution->spilled;
	if (execution->streams)
		pages = (struct bytes){(const uint8_t *)execution->held.data, execution->held.size};
	const uint8_t *frame = pages.data + offset;
	size_t size =
	    ZSTD_decompressDCtx(pager->decompressor, pager->page, sizeof pager->page, frame,
				ZSTD_findFrameCompressedSize(frame, pages.size - offset));
	if (ZSTD_isError(size)) /* the frame is our own */
		memory_exhausted();
	return (struct bytes){pager->page, size};
}

bool execution_read(struct execution_reader *reader, struct visit *visit)
{
	const struct execution_thread *thread = reader->thread;
	if (!reader->in.left && reader->page <= thread->pages.count) {
		struct bytes page = {(const uint8_t *)thread->newest.data, thread->newest.size};
		if (reader->page < thread->pages.count)
			page = read_page(reader->execution, thread->pages.items[reader->page]);
		reader->in = cursor_over(page, 0);
		reader->page++;
	}
	if (!reader->in.left)
		return false;
	*visit = (struct visit){.step = cursor_u32(&reader->in), .cpu = -1};
	if (reader->execution->exact) {
		visit->cpu = cursor_i32(&reader->in);
		visit->time = cursor_u64(&reader->in);
	}
	return true;
}

static unsigned fields_of(const struct place *place)
{
	return (place->symbol ? PLACE_SYMBOL : 0U) | (place->binary ? PLACE_BINARY : 0U) |
	       (place->address != EXECUTION_ABSENT ? PLACE_ADDRESS : 0U) |
	       (place->symbol_offset != EXECUTION_ABSENT ? PLACE_SYMBOL_OFFSET : 0U) |
	       (place->binary_offset != EXECUTION_ABSENT ? PLACE_BINARY_OFFSET : 0U);
}

unsigned execution_lacks(const struct execution *execution)
{
	unsigned given = 0;
	vec_each (step, &execution->steps)
		given |= fields_of(&step->from) | fields_of(&step->to);
	return ~given;
}

struct digest execution_digest(struct execution *execution, const struct execution_thread *thread)
{
	for (size_t i = execution->step_digests.count; i < execution->steps.count; i++)
		vec_push(&execution->step_digests,
			 digest_of_step(execution, &execution->steps.items[i]));
	struct digest digest = thread->dropped;
	struct execution_reader reader = {.execution = execution, .thread = thread};
	for (struct visit visit; execution_read(&reader, &visit);) {
		struct digest step = execution->step_digests.items[visit.step];
		if (!step.low && !step.high)
			continue;
		digest = digest_join(digest, step);
		if (execution->exact)
			digest = digest_add(digest_add(digest, visit.time), (uint32_t)visit.cpu);
	}
	return digest;
}

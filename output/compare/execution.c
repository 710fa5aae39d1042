#include "output/compare/execution.h"

enum {
	CHUNK_SIZE = 16 << 10, /* holds whole visits of either size */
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

uint32_t execution_step(struct execution *execution, const struct step *step)
{
	uint64_t words[sizeof *step / sizeof(uint64_t)], key = 0;
	memcpy(words, step, sizeof words);
	for (size_t i = 0; i < COUNT_OF(words); i++) /* table_hash goes a byte at a time */
		key = (key ^ key >> 29 ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
	for (uint64_t subkey = 0;; subkey++) {
		struct table_entry *entry = table_insert(&execution->step_ids, key, subkey);
		if (!entry->number) {
			vec_push(&execution->steps, *step);
			entry->number = execution->steps.count;
		}
		if (!memcmp(&execution->steps.items[entry->number - 1], step, sizeof *step))
			return (uint32_t)entry->number - 1;
	}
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

static void append(struct execution *execution, struct execution_thread *thread, struct visit visit)
{
	struct text *newest = &thread->newest;
	if (execution->exact)
		text_add(newest, &visit, sizeof visit);
	else
		text_add(newest, &visit.step, sizeof visit.step);
	thread->count += execution->steps.items[visit.step].kind != STEP_START;
	if (newest->size < CHUNK_SIZE)
		return;
	vec_push(&thread->chunks, execution->spill.size);
	execution->failed = execution->failed || !spill_write(&execution->spill, newest->data,
							      newest->size, &execution->failure);
	newest->size = 0;
}

/* Text does not say whether an interrupt hid such a branch, so none of them counts. */
static bool leads_to_next_instruction(const struct step *step)
{
	uint64_t distance = step->to.address - step->from.address;
	return step->kind != STEP_INSTRUCTION && (distance == 2 || distance == 4);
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
	} else if (execution->exact || !leads_to_next_instruction(step)) {
		append(execution, thread, visit);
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
		vec_free(&(*thread)->chunks);
		text_free(&(*thread)->newest);
	}
	vec_free(&execution->threads);
	vec_free(&execution->steps);
	table_free(&execution->step_ids);
	names_free(&execution->names);
	table_free(&execution->threads_by_tid);
	arena_free(&execution->arena);
	file_unmap(execution->spilled);
	spill_close(&execution->spill);
}

bool execution_read(struct execution_reader *reader, struct visit *visit)
{
	const struct execution_thread *thread = reader->thread;
	if (!reader->in.left && reader->chunk <= thread->chunks.count) {
		struct bytes chunk = {(const uint8_t *)thread->newest.data, thread->newest.size};
		if (reader->chunk < thread->chunks.count)
			chunk = (struct bytes){reader->execution->spilled.data +
						   thread->chunks.items[reader->chunk],
					       CHUNK_SIZE};
		reader->in = cursor_over(chunk, 0);
		reader->chunk++;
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

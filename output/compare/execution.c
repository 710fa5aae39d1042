#include "output/compare/execution.h"

enum {
	CHUNK_SIZE = 16 << 10, /* holds whole visits of either size */
};

const char *flow_name(struct flow *flow, const char *name, size_t length)
{
	uint32_t number = names_number_part(&flow->names, name, length);
	return flow->names.list.items[number];
}

const char *flow_base_name(struct flow *flow, const char *path, size_t length)
{
	const char *slash = memrchr(path, '/', length), *base = slash ? slash + 1 : path;
	return flow_name(flow, base, length - (size_t)(base - path));
}

uint32_t flow_step(struct flow *flow, const struct step *step)
{
	uint64_t words[sizeof *step / sizeof(uint64_t)], key = 0;
	memcpy(words, step, sizeof words);
	for (size_t i = 0; i < COUNT_OF(words); i++) /* table_hash goes a byte at a time */
		key = (key ^ key >> 29 ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
	for (uint64_t subkey = 0;; subkey++) {
		struct table_entry *entry = table_insert(&flow->step_ids, key, subkey);
		if (!entry->number) {
			vec_push(&flow->steps, *step);
			entry->number = flow->steps.count;
		}
		if (!memcmp(&flow->steps.items[entry->number - 1], step, sizeof *step))
			return (uint32_t)entry->number - 1;
	}
}

struct flow_thread *flow_new_thread(struct flow *flow, int pid, int tid)
{
	struct flow_thread *thread = arena_alloc(&flow->arena, sizeof *thread);
	thread->pid = pid;
	thread->tid = tid;
	vec_push(&flow->threads, thread);
	return thread;
}

struct flow_thread *flow_thread(struct flow *flow, int pid, int tid)
{
	if (flow->one_thread)
		pid = tid = -1;
	struct table_entry *entry = table_insert(&flow->threads_by_tid, (uint32_t)tid, 0);
	if (!entry->pointer)
		entry->pointer = flow_new_thread(flow, pid, tid);
	return entry->pointer;
}

static void append(struct flow *flow, struct flow_thread *thread, struct visit visit)
{
	struct text *newest = &thread->newest;
	if (flow->exact)
		text_add(newest, &visit, sizeof visit);
	else
		text_add(newest, &visit.step, sizeof visit.step);
	thread->count += flow->steps.items[visit.step].kind != STEP_START;
	if (newest->size < CHUNK_SIZE)
		return;
	vec_push(&thread->chunks, flow->spill.size);
	flow->failed =
	    flow->failed || !spill_write(&flow->spill, newest->data, newest->size, &flow->failure);
	newest->size = 0;
}

/* Text does not say whether an interrupt hid such a branch, so none of them counts. */
static bool leads_to_next_instruction(const struct step *step)
{
	uint64_t distance = step->to.address - step->from.address;
	return step->kind != STEP_INSTRUCTION && (distance == 2 || distance == 4);
}

void flow_add(struct flow *flow, struct flow_thread *thread, struct visit visit)
{
	const struct step *step = &flow->steps.items[visit.step];
	if (step->kind >= STEP_STOP) {
		thread->stopped = true;
		thread->stop = visit;
		return;
	}
	if (step->kind == STEP_START && thread->stopped) {
		const struct step *stop = &flow->steps.items[thread->stop.step];
		bool hid_branch = stop->kind == STEP_INTERRUPT && !flow->exact;
		struct step joined = {stop->from, step->to, hid_branch ? STEP_BRANCH : STEP_GAP};
		thread->stopped = false;
		if (flow->exact || !leads_to_next_instruction(&joined)) {
			visit.step = flow_step(flow, &joined);
			append(flow, thread, visit);
		}
	} else if (flow->exact || !leads_to_next_instruction(step)) {
		append(flow, thread, visit);
	}
}

bool flow_finish(struct flow *flow, struct error *err)
{
	if (flow->failed)
		return fail(err, "%s", flow->failure.message);
	return spill_map(&flow->spill, &flow->spilled, err);
}

void flow_free(struct flow *flow)
{
	vec_each (thread, &flow->threads) {
		vec_free(&(*thread)->chunks);
		text_free(&(*thread)->newest);
	}
	vec_free(&flow->threads);
	vec_free(&flow->steps);
	table_free(&flow->step_ids);
	names_free(&flow->names);
	table_free(&flow->threads_by_tid);
	arena_free(&flow->arena);
	file_unmap(flow->spilled);
	spill_close(&flow->spill);
}

bool flow_read(struct flow_reader *reader, struct visit *visit)
{
	const struct flow_thread *thread = reader->thread;
	if (!reader->in.left && reader->chunk <= thread->chunks.count) {
		struct bytes chunk = {(const uint8_t *)thread->newest.data, thread->newest.size};
		if (reader->chunk < thread->chunks.count)
			chunk = (struct bytes){reader->flow->spilled.data +
						   thread->chunks.items[reader->chunk],
					       CHUNK_SIZE};
		reader->in = cursor_over(chunk, 0);
		reader->chunk++;
	}
	if (!reader->in.left)
		return false;
	*visit = (struct visit){.step = cursor_u32(&reader->in), .cpu = -1};
	if (reader->flow->exact) {
		visit->cpu = cursor_i32(&reader->in);
		visit->time = cursor_u64(&reader->in);
	}
	return true;
}

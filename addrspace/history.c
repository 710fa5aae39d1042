/* Lookups in a built history. */
#include "addrspace/history_parts.h"
#include "addrspace/tasks.h"

void history_free(struct history *history)
{
	if (!history)
		return;
	turns_free(&history->turns);
	pthread_mutex_destroy(&history->unrecorded->lock);
	table_free(&history->unrecorded->thread_states);
	arena_free(&history->unrecorded->arena);
	free(history->unrecorded);
	free(history->thread_states);
	space_set_free(&history->user);
	space_set_free(&history->other);
	free(history);
}

static const struct thread_state *unrecorded_state(const struct history *history, int tid)
{
	struct unrecorded *unrecorded = history->unrecorded;
	pthread_mutex_lock(&unrecorded->lock);
	struct table_entry *entry = table_insert(&unrecorded->thread_states, (uint32_t)tid, 0);
	if (!entry->pointer) {
		struct thread_state state = {.pid = tid ? -1 : 0,
					     .tid = tid,
					     .comm = tasks_default_name(&unrecorded->arena, tid),
					     .space = history->empty,
					     .thread = unrecorded->next_thread++};
		entry->pointer = arena_copy(&unrecorded->arena, &state, sizeof state);
	}
	const struct thread_state *state = entry->pointer;
	pthread_mutex_unlock(&unrecorded->lock);
	return state;
}

const struct thread_state *history_thread_state(const struct history *history, int tid,
						uint64_t moment)
{
	size_t low = 0;
	size_t high = history->thread_state_count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct thread_state *state = &history->thread_states[middle];
		if (state->tid < tid || (state->tid == tid && state->since <= moment))
			low = middle + 1;
		else
			high = middle;
	}
	if (low && history->thread_states[low - 1].tid == tid)
		return &history->thread_states[low - 1];
	return unrecorded_state(history, tid);
}

const struct thread_state *history_thread_states(const struct history *history, size_t *count)
{
	*count = history->thread_state_count;
	return history->thread_states;
}

int history_identify(const struct history *history, int traced, int owner)
{
	if (traced == owner || history_thread_state(history, traced, MOMENT_LAST)->pid >= 0 ||
	    history_thread_state(history, owner, MOMENT_LAST)->pid < 0)
		return traced;
	notes_add(history->unrecorded->notes,
		  "the trace has thread IDs that no record has, as when perf runs in a PID "
		  "namespace: trace is given to the thread that its AUX record names");
	return owner;
}

const struct space *history_kernel(const struct history *history)
{
	return history->kernel;
}

const struct turns *history_turns(const struct history *history)
{
	return &history->turns;
}

static struct location location_in(const struct mapping *mapping, uint64_t address)
{
	return (struct location){address, mapping->image,
				 address - mapping->start + mapping->file_offset};
}

struct location history_locate(const struct history *history, const struct thread_state *state,
			       uint64_t address, uint64_t moment)
{
	struct region region;
	if (!space_find_any(state->space, address, moment, &region) &&
	    !space_find(history->kernel, address, moment, &region))
		return (struct location){.address = address};
	return location_in(region.mapping, address);
}

struct location history_locate_code(const struct history *history, const struct thread_state *state,
				    uint64_t address, uint64_t moment)
{
	struct region region;
	return space_find(state->space, address, moment, &region)
		   ? location_in(region.mapping, address)
		   : history_locate(history, state, address, moment);
}

size_t history_space_count(const struct history *history)
{
	return history->user.spaces.count;
}

const struct space *history_space(const struct history *history, size_t index)
{
	return history->user.spaces.items[index];
}

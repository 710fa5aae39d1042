#include "analysis/stacks/forks.h"

#include "arch-arm64/system_call.h"

enum {
	SYSTEM_CALL_CLONE = 220
};

struct fork_site {
	VEC(struct frame) stack;
	uint32_t awaited; /* children that have not run yet */
	bool ambiguous;   /* they came from different stacks */
};

static bool is_clone(const struct block *block)
{
	struct bytes code = {block->code, block->size};
	return block->isa == ISA_A64 && system_call_ends(ISA_A64, code) &&
	       system_call_number(code) == SYSTEM_CALL_CLONE;
}

static bool same_stack(const struct fork_site *site, const struct frames *frames)
{
	bool same = site->stack.count == frames->stack.count;
	for (size_t i = 0; same && i < site->stack.count; i++)
		same = site->stack.items[i].return_to.address ==
		       frames->stack.items[i].return_to.address;
	return same;
}

void forks_notice(struct forks *forks, const struct frames *frames)
{
	const struct range *last = &frames->departure.last;
	if (frames->departure.gap || frames->suspended.count || !is_clone(last->block))
		return;
	struct table_entry *entry = table_insert(
	    &forks->by_site, (uintptr_t)frames->thread.thread_state->space, range_end(last));
	if (!entry->pointer)
		entry->pointer = memory_zeroed(1, sizeof(struct fork_site));
	struct fork_site *site = entry->pointer;
	site->ambiguous = site->awaited++ && (site->ambiguous || !same_stack(site, frames));
	site->stack.count = 0;
	vec_each (frame, &frames->stack)
		vec_push(&site->stack, *frame);
}

void forks_inherit(struct forks *forks, struct frames *frames, uint64_t address)
{
	const struct thread_state *thread_state = frames->thread.thread_state;
	const struct space *parent = space_life(thread_state->space)->parent;
	struct table_entry *entry = table_find(&forks->by_site, (uintptr_t)parent, address);
	struct fork_site *site =
	    entry && thread_state->tid == thread_state->pid ? entry->pointer : NULL;
	if (!site || !site->awaited)
		return;
	site->awaited--;
	if (site->ambiguous)
		return;
	vec_each (frame, &site->stack) {
		struct arrival arrival = {frame->call.function, {.offset = frame->call.offset}};
		frames_push(frames, &arrival, CALL_OPEN, frame->return_to);
		frames_top(frames)->landing = frame->landing;
	}
}

void forks_free(struct forks *forks)
{
	for (struct table_entry *entry = NULL; (entry = table_next(&forks->by_site, entry));) {
		struct fork_site *site = entry->pointer;
		vec_free(&site->stack);
		free(site);
	}
	table_free(&forks->by_site);
}

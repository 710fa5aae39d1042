#include "analysis/stacks/inline_frames.h"

/* Instructions in a row that are of one inlined call, or of none. */
struct inline_part {
	const struct inlined_call *call;
	uint32_t distance, instructions; /* the first is from the block's start */
};

struct inline_thread {
	VEC(struct call) open;
	VEC(size_t)
	beneath; /* for each of the machine's frames: how many of those lie beneath it */
};

struct inline_frames {
	struct call_sink sink; /* first, so that it leads here */
	struct call_sink *next;
	struct functions *functions;
	VEC(struct inline_thread) threads;
	VEC(struct inline_part) parts;
	VEC(size_t) first_parts; /* by the block's id: 1 + the index of its first part */
};

static void tell_enter(struct inline_frames *frames, struct call_thread *thread,
		       const struct call *call, size_t depth)
{
	uint32_t machine_depth = thread->depth;
	thread->depth = (uint32_t)depth;
	frames->next->enter(frames->next, thread, call);
	thread->depth = machine_depth;
}

static void tell_leave(struct inline_frames *frames, struct call_thread *thread,
		       const struct call *call, size_t depth, enum call_end end)
{
	uint32_t machine_depth = thread->depth;
	thread->depth = (uint32_t)depth;
	frames->next->leave(frames->next, thread, call, end);
	thread->depth = machine_depth;
}

static size_t depth_of(const struct inline_thread *own)
{
	return own->open.count + own->beneath.count;
}

static void leave_inlined(struct inline_frames *frames, struct call_thread *thread,
			  enum call_end end)
{
	struct inline_thread *own = &frames->threads.items[thread->index];
	const struct call *call = &own->open.items[--own->open.count];
	tell_leave(frames, thread, call, depth_of(own), end);
}

/* What ran before a caller was revealed, ran within the inlined calls at its call site too. */
static void reveal_call_site(struct inline_frames *frames, struct call_thread *thread,
			     const struct call *caller)
{
	struct location site = function_location(caller->function);
	site.address += caller->offset - 1 - site.offset;
	site.offset = caller->offset - 1;
	for (const struct inlined_call *inlined = image_inlined_call(site.image, site.offset);
	     inlined; inlined = inlined->outer) {
		struct call call = *caller;
		call.function = functions_inlined(frames->functions, site, inlined);
		tell_enter(frames, thread, &call, 0);
		tell_leave(frames, thread, &call, 0, CALL_RETURNED);
	}
}

static void enter(struct call_sink *sink, struct call_thread *thread, const struct call *call)
{
	struct inline_frames *frames = (struct inline_frames *)sink;
	vec_extend(&frames->threads, (size_t)thread->index + 1);
	struct inline_thread *own = &frames->threads.items[thread->index];
	if (call->kind == CALL_REVEALED && call->function->image)
		reveal_call_site(frames, thread, call);
	tell_enter(frames, thread, call, depth_of(own));
	vec_push(&own->beneath, own->open.count);
}

static void leave(struct call_sink *sink, struct call_thread *thread, const struct call *call,
		  enum call_end end)
{
	struct inline_frames *frames = (struct inline_frames *)sink;
	struct inline_thread *own = &frames->threads.items[thread->index];
	while (own->open.count > *vec_last(&own->beneath))
		leave_inlined(frames, thread, end == CALL_JUMPED ? CALL_RETURNED : end);
	own->beneath.count--;
	tell_leave(frames, thread, call, depth_of(own), end);
}

struct inline_frames *inline_frames_new(struct call_sink *next, struct functions *functions)
{
	struct inline_frames *frames = memory_zeroed(1, sizeof *frames);
	*frames =
	    (struct inline_frames){.sink = {enter, leave}, .next = next, .functions = functions};
	return frames;
}

void inline_frames_free(struct inline_frames *frames)
{
	if (!frames)
		return;
	vec_each (thread, &frames->threads) {
		vec_free(&thread->open);
		vec_free(&thread->beneath);
	}
	vec_free(&frames->threads);
	vec_free(&frames->parts);
	vec_free(&frames->first_parts);
	free(frames);
}

struct call_sink *inline_frames_sink(struct inline_frames *frames)
{
	return &frames->sink;
}

/* Of the call and those that it lies in, the one at that depth; or NULL. */
static const struct inlined_call *at_depth(const struct inlined_call *call, size_t depth)
{
	while (call && call->depth > depth)
		call = call->outer;
	return call && call->depth == depth ? call : NULL;
}

static void move_into(struct inline_frames *frames, struct call_thread *thread, struct location at,
		      const struct inlined_call *target)
{
	struct inline_thread *own = &frames->threads.items[thread->index];
	size_t depth = own->open.count - *vec_last(&own->beneath);
	for (; depth && vec_last(&own->open)->function->inlined != at_depth(target, depth); depth--)
		leave_inlined(frames, thread, CALL_RETURNED);
	for (const struct inlined_call *inlined; (inlined = at_depth(target, ++depth));) {
		vec_push(&own->open, (struct call){.function = functions_inlined(frames->functions,
										 at, inlined),
						   .kind = CALL_PLAIN,
						   .entered = thread->totals,
						   .time = thread->time,
						   .offset = at.offset});
		tell_enter(frames, thread, vec_last(&own->open), depth_of(own) - 1);
	}
}

void inline_frames_move(struct inline_frames *frames, struct call_thread *thread,
			struct location at)
{
	move_into(frames, thread, at, image_inlined_call(at.image, at.offset));
}

static const struct inline_part *parts_of(struct inline_frames *frames, const struct block *block)
{
	vec_extend(&frames->first_parts, (size_t)block->id + 1);
	size_t *first = &frames->first_parts.items[block->id];
	if (!*first) {
		*first = frames->parts.count + 1;
		for (uint32_t at = 0; at < block->size; at += block_instruction_size(block, at)) {
			const struct inlined_call *call =
			    image_inlined_call(block->image, block->offset + at);
			if (!at || vec_last(&frames->parts)->call != call)
				vec_push(&frames->parts, (struct inline_part){call, at, 0});
			vec_last(&frames->parts)->instructions++;
		}
	}
	return &frames->parts.items[*first - 1];
}

void inline_frames_run(struct inline_frames *frames, struct call_thread *thread,
		       const struct function *function, const struct range *range)
{
	/* Where tail calls nest, a stub has no frame until its target is known. */
	if (function->is_stub) {
		thread->totals.instructions += thread->kept ? range->block->instructions : 0;
		return;
	}
	/* --before ends the trace with a block that is cut short, and has the id of the whole. */
	uint32_t left = range->block->instructions;
	for (const struct inline_part *part = parts_of(frames, range->block); left; part++) {
		uint32_t count = MIN(left, part->instructions);
		move_into(frames, thread, range_location(range, part->distance), part->call);
		thread->totals.instructions += thread->kept ? count : 0;
		left -= count;
	}
}

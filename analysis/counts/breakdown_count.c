/* Self counts come from a count for each block, and inclusive ones from the threads' stacks. */
#include "analysis/counts/breakdown_count.h"

#include "analysis/binary.h"
#include "analysis/counts/block_counts.h"
#include "analysis/counts/block_rows.h"
#include "analysis/counts/inclusive.h"

/* The last instruction that a stream ran, which is given the cycles that come next. */
struct latest {
	bool kept;
	uint32_t row;
	struct inclusive *thread; /* by line only */
};

struct counter {
	struct call_sink sink; /* first, so that it leads here */
	struct breakdown *breakdown;
	struct feed feed;
	block_counts blocks;
	struct block_rows rows;
	struct callstacks *stacks; /* NULL by thread */
	struct latest *latest;     /* by stream */
	struct table threads;      /* struct inclusive, by thread and CPU */
	struct table known;        /* rows plus 1: of a call site, or by thread of a thread state */
	VEC(uint32_t) by_function; /* rows plus 1, by the function's id */
};

static struct inclusive *thread_of(struct counter *counter, const struct thread_state *thread_state,
				   int cpu)
{
	/* As for the stacks, the idle thread and an unknown one are another on each CPU. */
	struct table_entry *entry = table_insert(&counter->threads, thread_state->thread,
						 thread_state->tid > 0 ? 0 : (uint64_t)cpu);
	if (!entry->pointer)
		entry->pointer = memory_zeroed(1, sizeof(struct inclusive));
	return entry->pointer;
}

static struct inclusive *user_of(struct counter *counter, struct call_thread *thread)
{
	if (!thread->user)
		thread->user = thread_of(counter, thread->thread_state, thread->cpu);
	return thread->user;
}

static uint32_t function_row(struct counter *counter, const struct function *function,
			     uint64_t offset)
{
	while (counter->by_function.count <= function->id)
		vec_push(&counter->by_function, 0);
	uint32_t *known = &counter->by_function.items[function->id];
	if (!*known && function->image)
		*known = block_rows_at(&counter->rows, function->image,
				       function->symbol ? function->symbol->offset : offset) +
			 1;
	return *known ? *known - 1 : INCLUSIVE_NO_ROW;
}

/* Adds to a function's own counts, if the filter keeps it. */
static void add_self(struct counter *counter, const struct function *function, uint64_t offset,
		     struct call_totals more)
{
	uint32_t row = function_row(counter, function, offset);
	struct location start = function_location(function);
	if (!counter->feed.selects_code || filter_keeps_code(counter->feed.session->filter, &start))
		inclusive_sum(&counter->breakdown->rows.items[row].self, more);
}

static void enter_function(struct call_sink *sink, struct call_thread *thread,
			   const struct call *call)
{
	struct counter *counter = (struct counter *)sink;
	const struct folded_stub *stub = &thread->stub;
	if (stub->function) {
		add_self(counter, call->function, call->offset, stub->spent);
		add_self(counter, stub->function, 0,
			 call_totals_between(stub->spent, (struct call_totals){0}));
	}
	inclusive_enter(user_of(counter, thread),
			function_row(counter, call->function, call->offset), thread, call);
}

/* The line of the call that returns to that place. */
static uint32_t call_site_row(struct counter *counter, struct image *image, uint64_t returns_to)
{
	if (!image)
		return INCLUSIVE_NO_ROW;
	struct table_entry *known = table_insert(&counter->known, (uintptr_t)image, returns_to);
	if (!known->number)
		known->number = block_rows_at(&counter->rows, image, returns_to - 1) + 1U;
	return (uint32_t)known->number - 1;
}

static void enter_from_line(struct call_sink *sink, struct call_thread *thread,
			    const struct call *call)
{
	struct counter *counter = (struct counter *)sink;
	struct inclusive *inclusive = user_of(counter, thread);
	if (call->kind == CALL_REVEALED) {
		/* All that ran so far was within the call that has just returned. */
		inclusive_enter(inclusive,
				call_site_row(counter, call->function->image, call->offset), thread,
				call);
		inclusive_leave(inclusive, thread);
	}
	struct location caller = {0};
	callstacks_chain(counter->stacks, thread->thread_state, thread->cpu, &caller, 1);
	inclusive_enter(inclusive, call_site_row(counter, caller.image, caller.offset), thread,
			call);
}

static void leave(struct call_sink *sink, struct call_thread *thread, const struct call *call,
		  enum call_end end)
{
	(void)sink, (void)call, (void)end;
	inclusive_leave(thread->user, thread);
}

/* A line is on the stack only while it calls, so its own instructions are added as they run. */
static void count_lines(struct counter *counter, const struct run *run, struct inclusive *thread)
{
	for (const struct range *range = run->ranges; range < run->ranges + run->count; range++) {
		callstacks_enter_range(counter->stacks, run, range);
		struct block_parts parts = block_rows_parts(&counter->rows, range->block);
		vec_each (part, &parts)
			if (part->row != INCLUSIVE_NO_ROW)
				inclusive_add(
				    thread, part->row,
				    (struct call_totals){.instructions = part->instructions});
	}
}

static uint64_t kept_instructions(struct counter *counter, const struct run *run)
{
	if (!counter->feed.selects_code)
		return run->instructions;
	uint64_t kept = 0;
	for (const struct range *range = run->ranges; range < run->ranges + run->count; range++) {
		struct block_parts parts = block_rows_parts(&counter->rows, range->block);
		vec_each (part, &parts)
			kept += part->row != INCLUSIVE_NO_ROW ? part->instructions : 0;
	}
	return kept;
}

static uint32_t count_thread(struct counter *counter, const struct run *run)
{
	struct table_entry *known = table_insert(&counter->known, (uintptr_t)run->thread_state, 0);
	if (!known->number)
		known->number = breakdown_thread_row(counter->breakdown, run->thread_state) + 1U;
	uint32_t row = (uint32_t)known->number - 1;
	counter->breakdown->rows.items[row].self.instructions += kept_instructions(counter, run);
	return row;
}

/* The run has ranges, and the filter keeps it. */
static struct latest count_run(struct counter *counter, const struct run *run)
{
	struct block_parts last =
	    block_rows_parts(&counter->rows, run->ranges[run->count - 1].block);
	struct latest latest = {true, vec_last(&last)->row, NULL};
	counter->breakdown->total.instructions += run->instructions;
	if (counter->breakdown->key == BY_THREAD) {
		uint32_t row = count_thread(counter, run);
		latest.row = latest.row == INCLUSIVE_NO_ROW ? INCLUSIVE_NO_ROW : row;
	} else if (counter->breakdown->key == BY_LINE) {
		latest.thread = thread_of(counter, run->thread_state, run->cpu);
		count_lines(counter, run, latest.thread);
	}
	if (counter->breakdown->key != BY_THREAD)
		block_counts_add(&counter->blocks, run->ranges, run->count);
	return latest;
}

static void count_cycles(struct counter *counter, const struct latest *latest, uint32_t cycles)
{
	counter->breakdown->total.cycles += cycles;
	if (latest->row == INCLUSIVE_NO_ROW)
		return;
	counter->breakdown->rows.items[latest->row].self.cycles += cycles;
	if (latest->thread)
		inclusive_add(latest->thread, latest->row, (struct call_totals){.cycles = cycles});
}

static void take_run(struct counter *counter, const struct run *run)
{
	struct latest *latest = &counter->latest[run->stream];
	bool counted = run->count && feed_keeps_run(&counter->feed, run);
	if (run->count)
		*latest = counted ? count_run(counter, run) : (struct latest){0};
	if (run->cycles && latest->kept)
		count_cycles(counter, latest, run->cycles);
	if (counted && counter->breakdown->key == BY_LINE)
		callstacks_end_run(counter->stacks, run);
	else if (counter->stacks)
		callstacks_take_run(counter->stacks, run);
}

static void add_up(struct counter *counter)
{
	vec_each (ran, &counter->blocks) {
		if (!ran->block)
			continue;
		struct block_parts parts = block_rows_parts(&counter->rows, ran->block);
		vec_each (part, &parts)
			if (part->row != INCLUSIVE_NO_ROW)
				counter->breakdown->rows.items[part->row].self.instructions +=
				    ran->count * part->instructions;
	}
	struct breakdown_row *rows = counter->breakdown->rows.items;
	for (struct table_entry *entry = NULL; (entry = table_next(&counter->threads, entry));) {
		struct inclusive *thread = entry->pointer;
		vec_each (row, &thread->rows)
			inclusive_sum(&rows[row->row].inclusive, row->total);
		inclusive_free(thread);
		free(thread);
	}
	/* A thread or a cold part has only its own, and cycles may come when a frame has just left.
	 */
	vec_each (row, &counter->breakdown->rows) {
		row->inclusive.instructions =
		    MAX(row->inclusive.instructions, row->self.instructions);
		row->inclusive.cycles = MAX(row->inclusive.cycles, row->self.cycles);
	}
}

void breakdown_count(struct breakdown *breakdown, const struct session *session)
{
	struct counter counter = {
	    .sink = {breakdown->key == BY_LINE ? enter_from_line : enter_function, leave},
	    .breakdown = breakdown,
	    .feed = feed_open(session),
	    .rows = {.breakdown = breakdown, .feed = &counter.feed},
	    .latest = memory_zeroed(decoder_stream_count(session->decoder), sizeof(struct latest)),
	};
	if (breakdown->key != BY_THREAD)
		counter.stacks = callstacks_open(&counter.sink, session, session->decoder);
	for (const struct run *run; (run = feed_next(&counter.feed));)
		take_run(&counter, run);
	if (counter.stacks)
		callstacks_finish(counter.stacks);
	add_up(&counter);
	breakdown->has_cycles |= decoder_has_cycles(session->decoder);
	breakdown->selects_code = counter.feed.selects_code;
	binary_note_no_lines(session, &counter.rows.without_lines, "a report by line");

	callstacks_free(counter.stacks);
	vec_free(&counter.blocks);
	block_rows_free(&counter.rows);
	feed_close(&counter.feed);
	free(counter.latest);
	table_free(&counter.threads);
	table_free(&counter.known);
	vec_free(&counter.by_function);
}

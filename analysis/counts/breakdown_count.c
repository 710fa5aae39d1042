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
	struct inclusive *thread; /* by line, with stacks */
	uint32_t lines;           /* then its block_part's */
	const struct thread_state *thread_state;
};

/* Where the thread that last entered a function keeps its row. */
struct entered {
	const struct inclusive *thread;
	uint32_t place;
};

struct counter {
	struct call_sink sink; /* first, so that it leads here */
	struct breakdown *breakdown;
	struct feed feed;
	block_counts blocks;
	struct block_rows rows;
	struct callstacks *stacks; /* NULL if there are no inclusive counts */
	struct latest *latest;     /* by stream */
	bool needs_latest;
	struct table threads;         /* struct inclusive, by thread and CPU */
	struct table known;           /* a call site's list of lines, plus 1 */
	struct table by_context;      /* rows plus 1, by thread state, and CPU and row */
	struct table wholes;          /* by such a row: the row of code that it is a part of */
	VEC(uint32_t) by_function;    /* rows plus 1, by the function's id */
	VEC(struct entered) entered;  /* by the function's id; empty if rows are split by context */
	struct block_counter workers; /* zeroed if `blocks` is counted here */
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

static uint32_t split_row(struct counter *counter, uint32_t row,
			  const struct thread_state *thread_state, int cpu)
{
	struct table_entry *known =
	    table_insert(&counter->by_context, (uintptr_t)thread_state, (uint64_t)cpu << 32 | row);
	if (!known->number) {
		uint32_t part = breakdown_context_row(counter->breakdown, row, thread_state, cpu);
		table_insert(&counter->wholes, part, 0)->number = row;
		known->number = part + 1U;
	}
	return (uint32_t)known->number - 1;
}

/* The part of a row of code that the thread has, if rows are split so. */
static inline uint32_t in_context(struct counter *counter, uint32_t row,
				  const struct thread_state *thread_state, int cpu)
{
	return (counter->breakdown->splits & SPLIT_CONTEXT) && row != INCLUSIVE_NO_ROW
		   ? split_row(counter, row, thread_state, cpu)
		   : row;
}

static uint32_t function_row(struct counter *counter, const struct function *function,
			     const struct call_thread *thread)
{
	vec_extend(&counter->by_function, (size_t)function->id + 1);
	uint32_t *known = &counter->by_function.items[function->id];
	if (!*known && function->image)
		*known = block_rows_of_function(&counter->rows, function) + 1;
	return in_context(counter, *known ? *known - 1 : INCLUSIVE_NO_ROW, thread->thread_state,
			  thread->cpu);
}

/* Adds to a function's own counts, if the filter keeps it. */
static void add_self(struct counter *counter, const struct function *function,
		     const struct call_thread *thread, struct call_totals more)
{
	uint32_t row = function_row(counter, function, thread);
	if (!counter->feed.selects_code ||
	    function_is_kept(function, counter->feed.session->filter))
		inclusive_sum(&counter->breakdown->rows.items[row].self, more);
}

static __attribute__((noinline)) uint32_t
find_place(struct counter *counter, struct call_thread *thread, const struct function *function)
{
	uint32_t row = function_row(counter, function, thread);
	uint32_t place = inclusive_place(user_of(counter, thread), row);
	if (!(counter->breakdown->splits & SPLIT_CONTEXT)) {
		vec_extend(&counter->entered, (size_t)function->id + 1);
		counter->entered.items[function->id] = (struct entered){thread->user, place};
	}
	return place;
}

/* Where the thread keeps the function's row. The thread then has its `user`. */
static inline uint32_t place_of(struct counter *counter, struct call_thread *thread,
				const struct function *function)
{
	uint32_t id = function->id;
	return id < counter->entered.count && thread->user &&
		       counter->entered.items[id].thread == thread->user
		   ? counter->entered.items[id].place
		   : find_place(counter, thread, function);
}

static void enter_function(struct call_sink *sink, struct call_thread *thread,
			   const struct call *call)
{
	struct counter *counter = (struct counter *)sink;
	const struct folded_stub *stub = &thread->stub;
	if (stub->function) {
		add_self(counter, call->function, thread, stub->spent);
		add_self(counter, stub->function, thread,
			 call_totals_between(stub->spent, (struct call_totals){0}));
	}
	uint32_t place = place_of(counter, thread, call->function);
	inclusive_enter_place(thread->user, place, thread, call);
}

static void add_closed_calls(struct call_sink *sink, struct call_thread *thread,
			     const struct closed_calls *calls)
{
	struct counter *counter = (struct counter *)sink;
	struct inclusive *inclusive = user_of(counter, thread);
	inclusive_begin_closed(inclusive);
	const struct closed_calls list = *calls;
	vec_each (call, &list)
		inclusive_add_closed(
		    inclusive, place_of(counter, thread, closed_call_function(&list, call)), call);
}

static void leave_function(struct call_sink *sink, struct call_thread *thread,
			   const struct call *call, enum call_end end)
{
	(void)sink, (void)call, (void)end;
	inclusive_leave(thread->user, thread);
}

/* Opens the lines of the call that returns to that place, above a frame with no row. */
static void open_call_site(struct counter *counter, struct call_thread *thread,
			   const struct call *call, struct image *image, uint64_t returns_to)
{
	inclusive_enter(user_of(counter, thread), INCLUSIVE_NO_ROW, thread, call);
	if (!image)
		return;
	struct table_entry *known = table_insert(&counter->known, (uintptr_t)image, returns_to);
	if (!known->number)
		known->number = block_rows_lines_at(&counter->rows, image, returns_to - 1) + 1U;
	for (const uint32_t *row = &counter->rows.line_lists.items[known->number - 1];
	     *row != INCLUSIVE_NO_ROW; row++)
		inclusive_enter(thread->user,
				in_context(counter, *row, thread->thread_state, thread->cpu),
				thread, call);
}

static void close_call_site(struct call_thread *thread)
{
	struct inclusive *inclusive = thread->user;
	for (bool last = false; !last; inclusive_leave(inclusive, thread))
		last = *vec_last(&inclusive->frames) == INCLUSIVE_NO_ROW;
}

/* The lines of inlined calls are known for each instruction, and need no frames. */
static void enter_from_line(struct call_sink *sink, struct call_thread *thread,
			    const struct call *call)
{
	struct counter *counter = (struct counter *)sink;
	if (call->function->inlined)
		return;
	if (call->kind == CALL_REVEALED) {
		/* All that ran so far was within the call that has just returned. */
		open_call_site(counter, thread, call, call->function->image, call->offset);
		close_call_site(thread);
	}
	struct location caller = {0};
	callstacks_chain(counter->stacks, thread->thread_state, thread->cpu, &caller, 1);
	open_call_site(counter, thread, call, caller.image, caller.offset);
}

static void leave_to_line(struct call_sink *sink, struct call_thread *thread,
			  const struct call *call, enum call_end end)
{
	(void)sink, (void)end;
	if (!call->function->inlined)
		close_call_site(thread);
}

static void add_to_lines(struct counter *counter, const struct latest *latest, uint32_t lines,
			 struct call_totals own)
{
	for (const uint32_t *row = &counter->rows.line_lists.items[lines]; *row != INCLUSIVE_NO_ROW;
	     row++)
		inclusive_add(latest->thread, in_context(counter, *row, latest->thread_state, 0),
			      own);
}

/* A line is on the stack only while it calls, so its own instructions are added as they run. */
static void count_lines(struct counter *counter, const struct run *run, const struct latest *latest)
{
	for (const struct range *range = run->ranges; range < run->ranges + run->count; range++) {
		callstacks_enter_range(counter->stacks, run, range);
		struct block_parts parts = block_rows_parts(&counter->rows, range->block);
		vec_each (part, &parts)
			add_to_lines(counter, latest, part->lines,
				     (struct call_totals){.instructions = part->instructions});
	}
}

static void add_in_context(struct counter *counter, const struct run *run, uint32_t row,
			   uint32_t instructions)
{
	row = in_context(counter, row, run->thread_state, run->cpu);
	if (row != INCLUSIVE_NO_ROW)
		counter->breakdown->rows.items[row].self.instructions += instructions;
}

static void count_in_context(struct counter *counter, const struct run *run)
{
	if (counter->breakdown->key == BY_THREAD && !counter->feed.selects_code) {
		add_in_context(counter, run, 0, run->instructions);
		return;
	}
	for (const struct range *range = run->ranges; range < run->ranges + run->count; range++) {
		struct block_parts parts = block_rows_parts(&counter->rows, range->block);
		vec_each (part, &parts)
			add_in_context(counter, run, part->row, part->instructions);
	}
}

static struct latest latest_of(struct counter *counter, const struct run *run)
{
	if (counter->workers.workers)
		decoder_fill(counter->feed.session->decoder, &run->ranges[run->count - 1], 1);
	struct block_parts parts =
	    block_rows_parts(&counter->rows, run->ranges[run->count - 1].block);
	return (struct latest){
	    .kept = true,
	    .row = in_context(counter, vec_last(&parts)->row, run->thread_state, run->cpu),
	    .lines = vec_last(&parts)->lines,
	    .thread_state = run->thread_state};
}

/* The run has ranges, and the filter keeps it. */
static struct latest count_run(struct counter *counter, const struct run *run)
{
	struct latest latest = counter->needs_latest ? latest_of(counter, run) : (struct latest){0};
	counter->breakdown->total.instructions += run->instructions;
	if (counter->breakdown->splits & SPLIT_CONTEXT)
		count_in_context(counter, run);
	else if (!counter->workers.workers)
		block_counts_add(&counter->blocks, run->ranges, run->count);
	if (counter->breakdown->key == BY_LINE && counter->stacks) {
		latest.thread = thread_of(counter, run->thread_state, run->cpu);
		count_lines(counter, run, &latest);
	}
	return latest;
}

static void count_cycles(struct counter *counter, const struct latest *latest, uint32_t cycles)
{
	counter->breakdown->total.cycles += cycles;
	if (latest->row != INCLUSIVE_NO_ROW)
		counter->breakdown->rows.items[latest->row].self.cycles += cycles;
	if (latest->thread)
		add_to_lines(counter, latest, latest->lines,
			     (struct call_totals){.cycles = cycles});
}

/* From here on, the open calls of a thread that was renamed count under its new name. */
static void follow_rename(struct counter *counter, const struct run *run)
{
	const struct call_thread *thread =
	    callstacks_find(counter->stacks, run->thread_state, run->cpu);
	if (!thread || !thread->user || thread->thread_state == run->thread_state)
		return;
	struct inclusive *inclusive = thread->user;
	VEC(uint32_t) open = {0};
	for (; inclusive->frames.count; inclusive_leave(inclusive, thread)) {
		uint32_t place = *vec_last(&inclusive->frames);
		vec_push(&open, place == INCLUSIVE_NO_ROW
				    ? place
				    : (uint32_t)table_find(&counter->wholes,
							   inclusive->rows.items[place].row, 0)
					  ->number);
	}
	while (open.count)
		inclusive_enter(
		    inclusive,
		    in_context(counter, open.items[--open.count], run->thread_state, run->cpu),
		    thread, &(struct call){.entered = thread->totals});
	vec_free(&open);
}

static void take_run(struct counter *counter, const struct run *run)
{
	if (counter->stacks && (counter->breakdown->splits & SPLIT_COMM) &&
	    (run->count || run->end == RUN_EXCEPTION || run_lacks_only_code(run)))
		follow_rename(counter, run);
	struct latest *latest = &counter->latest[run->stream];
	bool counted = run->count && feed_keeps_run(&counter->feed, run);
	if (run->count)
		*latest = counted ? count_run(counter, run) : (struct latest){0};
	if (run->cycles && latest->kept)
		count_cycles(counter, latest, run->cycles);
	if (counted && latest->thread)
		callstacks_end_run(counter->stacks, run);
	else if (counter->stacks)
		callstacks_take_run(counter->stacks, run);
}

static void add_up(struct counter *counter)
{
	block_counter_close(&counter->workers, &counter->blocks);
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

/* Has the workers count the blocks, unless a filter or a split needs the runs as they are merged.
 */
static void share_out(struct counter *counter, const struct session *session)
{
	if (filter_selects_context(session->filter))
		return;
	bool by_code =
	    !counter->feed.places_blocks && !(counter->breakdown->splits & SPLIT_CONTEXT);
	decoder_split_runs(session->decoder, SPLIT_FOR_ORDER);
	if (!by_code)
		return;
	block_counter_open(&counter->workers, session->decoder);
	if (!counter->stacks)
		decoder_fill_lazily(session->decoder);
	else if (counter->breakdown->key != BY_LINE)
		callstacks_take_shortcuts(counter->stacks, session->decoder, add_closed_calls, 0);
}

void breakdown_count(struct breakdown *breakdown, const struct session *session)
{
	struct counter counter = {
	    .sink = breakdown->key == BY_LINE ? (struct call_sink){enter_from_line, leave_to_line}
					      : (struct call_sink){enter_function, leave_function},
	    .breakdown = breakdown,
	    .feed = feed_open(session),
	    .rows = {.breakdown = breakdown, .feed = &counter.feed},
	    .latest = memory_zeroed(decoder_stream_count(session->decoder), sizeof(struct latest)),
	    .needs_latest = breakdown->key == BY_LINE || decoder_has_cycles(session->decoder),
	};
	if (!breakdown->self_only)
		counter.stacks = callstacks_open(&counter.sink, session, session->decoder);
	share_out(&counter, session);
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
	table_free(&counter.by_context);
	table_free(&counter.wholes);
	vec_free(&counter.by_function);
	vec_free(&counter.entered);
}

#include "decoder/resolver.h"

#include "base/search.h"
#include "decoder/chooser.h"
#include "decoder/native.h"

enum {
	READ_SIZE = 16 << 10,
	USUAL_SEGMENT = 16 << 10, /* past this, the next address starts a new one */
	LONGEST_SEGMENT = 64 << 10,
	LONGEST_WAIT = 256 << 10, /* for the timestamp that bounds a segment */
};

enum stay_end {
	FIRST_ARRIVAL,
	LAST_DEPARTURE,
};

struct thread {
	uint64_t since, until; /* it was on this CPU only between these moments */
	struct chooser chooser;
	struct boundary boundary; /* since its last segment */
	bool changes_anywhere;    /* so segments are as short as addresses allow */
};

/* A segment whose bytes are still at hand. */
struct stretch {
	struct thread *thread;       /* NULL until it has a packet that runs code */
	struct packet_parser parser; /* at its start */
	uint64_t start, first_p0, end;
	uint64_t since, until;
	uint64_t likely_since; /* the end of the tick that `since` stands for */
	struct boundary before;
};

struct resolver {
	const struct plan *plan;
	const struct piece *piece;
	struct locator *locator;
	struct schedule *schedule;
	bool kernel_time;

	struct piece_reader reader;
	VEC(uint8_t) buffer;
	uint64_t buffer_start, position;
	bool drained;

	struct packet_parser parser;
	struct packet exception; /* whose address is due, if its size is not 0 */
	uint64_t time;           /* of the last timestamp */
	uint64_t tick_end;       /* when the counter next moved */
	struct table threads;
	size_t versions;    /* of all threads */
	struct table stays; /* by tid and enum stay_end, from switch records */
	struct thread *last_thread;
	struct stretch open;
	VEC(struct stretch) waiting;
	struct batch scratch;
};

static struct bytes bytes_between(const struct resolver *resolver, uint64_t start, uint64_t end)
{
	return (struct bytes){resolver->buffer.items + (start - resolver->buffer_start),
			      end - start};
}

static struct bytes bytes_ahead(struct resolver *resolver)
{
	uint64_t end = resolver->buffer_start + resolver->buffer.count;
	if (end - resolver->position < PACKET_LONGEST && !resolver->drained) {
		uint64_t keep =
		    resolver->waiting.count ? resolver->waiting.items->start : resolver->open.start;
		vec_reserve(&resolver->buffer, READ_SIZE + FRAME_SIZE + PACKET_LONGEST);
		struct bytes kept = bytes_between(resolver, keep, end);
		memmove(resolver->buffer.items, kept.data, kept.size);
		size_t more =
		    piece_read(&resolver->reader, resolver->buffer.items + kept.size, READ_SIZE);
		resolver->buffer_start = keep;
		resolver->buffer.count = kept.size + more;
		resolver->drained = more < READ_SIZE;
		end += more;
	}
	return bytes_between(resolver, resolver->position, end);
}

static uint64_t try_version(struct resolver *resolver, const struct stretch *stretch,
			    struct version version)
{
	native_try(resolver->piece->unit, &stretch->parser,
		   bytes_between(resolver, stretch->start, stretch->end), resolver->locator,
		   version, &resolver->scratch);
	uint64_t misfit = 0;
	vec_each (loss, &resolver->scratch.losses) {
		if (loss->cause == LOSS_CODE_DISAGREES || loss->cause == LOSS_NO_MAPPING)
			misfit += loss->count * COST_DISAGREEMENT;
		else if (loss->image)
			misfit += loss->count * COST_NO_CODE;
	}
	return misfit;
}

static void judge(struct resolver *resolver, const struct stretch *stretch)
{
	struct chooser *chooser = &stretch->thread->chooser;
	const struct segment *segment = chooser_add(chooser, stretch->first_p0, stretch->before,
						    MAX(stretch->since, stretch->thread->since),
						    MIN(stretch->until, stretch->thread->until));
	const struct space *tried = NULL;
	uint64_t misfit = 0;
	for (uint32_t step = segment->first;
	     segment->first < segment->last && step <= segment->last; step++) {
		struct version version = chooser->steps.items[step].version;
		if (version.phase->space != tried ||
		    version.moment >= resolver->locator->stable_until)
			misfit = try_version(resolver, stretch, version);
		tried = version.phase->space;
		bool ends_at_once =
		    step < segment->last &&
		    chooser->steps.items[step + 1].version.moment <= stretch->likely_since;
		chooser_cell(chooser, segment, step)->misfit =
		    misfit + (ends_at_once ? COST_WITHIN_TICK : 0);
	}
	chooser_settle(chooser);
}

static void judge_waiting(struct resolver *resolver, uint64_t until)
{
	vec_each (stretch, &resolver->waiting) {
		stretch->until = MIN(stretch->until, until);
		judge(resolver, stretch);
	}
	resolver->waiting.count = 0;
}

/* The next segment starts at the current position, which may lie before the end. */
static void cut(struct resolver *resolver, uint64_t end, const struct packet_parser *parser)
{
	struct stretch *open = &resolver->open;
	if (open->thread && open->thread->chooser.steps.count > 1) {
		open->end = end;
		vec_push(&resolver->waiting, *open);
	}
	if (resolver->waiting.count && (!resolver->kernel_time || open->until != MOMENT_LAST ||
					end - resolver->waiting.items->start > LONGEST_WAIT))
		judge_waiting(resolver, MOMENT_LAST);
	*open =
	    (struct stretch){.parser = *parser, .start = resolver->position, .until = MOMENT_LAST};
}

static void enter_kernel(struct resolver *resolver, uint64_t system_call_return)
{
	struct thread *thread = resolver->last_thread;
	if (thread && thread->boundary.kind == BOUNDARY_NONE)
		thread->boundary = (struct boundary){BOUNDARY_KERNEL, system_call_return};
}

static void find_stays(struct resolver *resolver)
{
	const struct piece *piece = resolver->piece;
	struct cpu_turns turns = history_cpu_turns(resolver->plan->history, piece->unit->cpu);
	size_t begun = search_up_to(turns.items, turns.count, piece->since);
	for (size_t i = begun - (begun > 0);
	     turns.complete && i < turns.count && turns.items[i].since <= piece->until; i++) {
		uint32_t tid = (uint32_t)turns.items[i].tid;
		if (!table_find(&resolver->stays, tid, FIRST_ARRIVAL))
			table_insert(&resolver->stays, tid, FIRST_ARRIVAL)->number =
			    i ? turns.items[i].since : MOMENT_FIRST;
		table_insert(&resolver->stays, tid, LAST_DEPARTURE)->number =
		    i + 1 < turns.count ? turns.items[i + 1].since : MOMENT_LAST;
	}
}

static uint64_t stay(const struct resolver *resolver, int tid, enum stay_end end,
		     uint64_t otherwise)
{
	const struct table_entry *entry =
	    tid < 0 ? NULL : table_find(&resolver->stays, (uint32_t)tid, end);
	return entry ? entry->number : otherwise;
}

static struct thread *thread_for(struct resolver *resolver, int tid)
{
	struct table_entry *entry = table_insert(&resolver->threads, (uint32_t)tid, 0);
	if (!entry->pointer) {
		struct thread *thread = entry->pointer = memory_zeroed(1, sizeof *thread);
		thread->since = stay(resolver, tid, FIRST_ARRIVAL, MOMENT_FIRST);
		thread->until = stay(resolver, tid, LAST_DEPARTURE, MOMENT_LAST);
		chooser_open(&thread->chooser, timeline_start(resolver->plan, resolver->piece, tid),
			     tid, resolver->schedule, resolver->locator);
		resolver->versions += thread->chooser.steps.count;
		for (size_t i = 1; i < thread->chooser.steps.count; i++)
			thread->changes_anywhere |=
			    thread->chooser.steps.items[i].cause == STEP_ANYWHERE;
	}
	return entry->pointer;
}

static int tid_of(const struct resolver *resolver, const struct packet_parser *parser)
{
	return packet_tid(&parser->context, resolver->plan->recording->tid_source);
}

static void note_p0(struct resolver *resolver)
{
	struct stretch *open = &resolver->open;
	open->until = MOMENT_LAST;
	if (open->thread)
		return;
	struct thread *thread = thread_for(resolver, tid_of(resolver, &resolver->parser));
	if (thread != resolver->last_thread)
		thread->boundary.kind = BOUNDARY_AWAY;
	open->thread = resolver->last_thread = thread;
	open->first_p0 = resolver->position;
	open->since = resolver->time;
	open->likely_since = resolver->tick_end;
	open->before = thread->boundary;
	thread->boundary = (struct boundary){BOUNDARY_NONE, 0};
}

static void note_timestamp(struct resolver *resolver)
{
	if (!resolver->kernel_time || !resolver->parser.timestamp)
		return;
	const struct time_conversion *clock = &resolver->plan->recording->clock;
	resolver->time = time_convert(clock, resolver->parser.timestamp);
	resolver->tick_end = time_convert(clock, resolver->parser.timestamp + 1);
	judge_waiting(resolver, resolver->time);
	if (resolver->open.thread)
		resolver->open.until = MIN(resolver->open.until, resolver->time);
}

static bool wants_cut_at_address(const struct resolver *resolver)
{
	const struct stretch *open = &resolver->open;
	if (resolver->position - open->start > USUAL_SEGMENT)
		return true;
	if (!open->thread) /* a Trace On before it says that the return stack is empty */
		return false;
	return open->thread->changes_anywhere || resolver->time != open->since;
}

/* `before` is the parser as it was before this packet. */
static void take(struct resolver *resolver, struct packet packet,
		 const struct packet_parser *before)
{
	uint64_t end = resolver->position + packet.size;
	bool ends_exception = packet.kind == PACKET_ADDRESS && resolver->exception.size;
	if (ends_exception) {
		resolver->position = end;
		cut(resolver, end, &resolver->parser);
		enter_kernel(resolver, resolver->exception.value == EXCEPTION_CALL
					   ? resolver->parser.addresses[0]
					   : 0);
		resolver->exception.size = 0;
	} else if (packet_is_p0(packet.kind)) {
		note_p0(resolver);
		if (packet.exception_address != EXCEPTION_HAS_NO_ADDRESS)
			resolver->exception = packet;
	} else if (packet.kind == PACKET_TIMESTAMP) {
		note_timestamp(resolver);
	} else if (packet.kind == PACKET_TRACE_ON || packet_loses_sync(packet.kind)) {
		cut(resolver, resolver->position, before);
		enter_kernel(resolver, 0);
		resolver->exception.size = 0;
	} else if (packet.has_context && resolver->open.thread &&
		   tid_of(resolver, before) != tid_of(resolver, &resolver->parser)) {
		cut(resolver, resolver->position, before);
	} else if (packet.kind == PACKET_ADDRESS && wants_cut_at_address(resolver)) {
		cut(resolver, end, before); /* the address tests the code before it, too */
	}
	resolver->position = end;
	if (end - resolver->open.start > LONGEST_SEGMENT)
		cut(resolver, end, &resolver->parser);
}

static bool skip_to_sync(struct resolver *resolver, struct bytes ahead)
{
	size_t at = packet_find_async(ahead, PACKET_ASYNC_SIZE);
	bool found = at < ahead.size;
	resolver->position += found || resolver->drained ? at : at - (PACKET_ASYNC_SIZE - 1);
	cut(resolver, resolver->position, &resolver->parser);
	return found;
}

static void scan(struct resolver *resolver)
{
	bool synced = false;
	for (struct bytes ahead;
	     resolver->versions <= PLAN_MOST_VERSIONS && (ahead = bytes_ahead(resolver)).size;) {
		if (!synced) {
			synced = skip_to_sync(resolver, ahead);
			continue;
		}
		struct packet_parser before = resolver->parser;
		struct packet packet = packet_parse(&resolver->parser, ahead);
		while (packet.kind == PACKET_ATOMS && packet.size < ahead.size &&
		       ahead.data[packet.size] >= PACKET_FIRST_ATOM_HEADER)
			packet.size++;
		take(resolver, packet, &before);
		synced = !packet_loses_sync(packet.kind);
	}
	cut(resolver, resolver->position, &resolver->parser);
	judge_waiting(resolver, MOMENT_LAST);
}

bool resolver_run(const struct plan *plan, const struct piece *piece, struct locator *locator,
		  struct schedule *schedule)
{
	if (!native_supports(piece->unit))
		return true;
	struct resolver resolver = {.plan = plan,
				    .piece = piece,
				    .locator = locator,
				    .schedule = schedule,
				    .kernel_time = plan->trace_time && plan->recording->timed,
				    .reader = piece_open(piece),
				    .parser = packet_parser_for(piece->unit)};
	if (!resolver.kernel_time && plan->recording->timed)
		find_stays(&resolver);
	scan(&resolver);
	for (struct table_entry *entry = NULL; (entry = table_next(&resolver.threads, entry));) {
		struct thread *thread = entry->pointer;
		thread->boundary.kind = BOUNDARY_AWAY;
		chooser_close(&thread->chooser, thread->boundary);
		free(thread);
	}
	table_free(&resolver.threads);
	table_free(&resolver.stays);
	vec_free(&resolver.buffer);
	vec_free(&resolver.waiting);
	batch_free(&resolver.scratch);
	return resolver.versions <= PLAN_MOST_VERSIONS;
}

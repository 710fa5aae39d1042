#include "decoder/patching/evidence.h"

#include "base/search.h"
#include "decoder/native/native.h"
#include "decoder/patching/path_search.h"
#include "perfio/snapshot/snapshot.h"

#define UPPER_HALF (UINT64_C(1) << 63)

enum {
	MEMO_BITS = 16,
	MOST_SCANNERS = 8, /* each has a flow graph of its own */
};

/* A kernel runs the same few sequences over and over, so each is searched about once. */
struct memo {
	uint64_t hash;
	const struct constraint *constraint; /* NULL if it says nothing */
};

struct scanner {
	struct sequence_sink sink;
	struct task task;
	struct evidence *evidence;
	_Atomic size_t *next_chunk;
	bool seeks_flips;

	const struct trace_chunk *chunk;
	uint64_t stamp;
	VEC(struct occurrence) occurrences;
	size_t first_unstamped;

	struct path_search search;
	struct memo memos[1 << MEMO_BITS];
};

static bool is_in_vdso(const struct evidence *evidence, uint64_t address)
{
	size_t before = search_up_to(evidence->vdsos.items, evidence->vdsos.count, address);
	return before && address < evidence->vdsos.items[before - 1].end;
}

/* The space in which the sequence ran, or NULL if that holds no code with patches there. */
static const struct space *space_of(const struct scanner *scanner,
				    const struct atom_sequence *sequence)
{
	const struct plan *plan = scanner->evidence->plan;
	const struct trace_chunk *chunk = scanner->chunk;
	const struct history *history = plan->history;
	if (plan->recording->arm_snapshot)
		return history_thread_state(history, snapshot_tid(chunk->unit->cpu), 0)->space;
	if (sequence->start >= UPPER_HALF) {
		bool in_guest = plan->guests_at_el1 && sequence->exception_level == 1;
		return scanner->evidence->images->kernel && !in_guest ? scanner->search.graph.kernel
								      : NULL;
	}
	if (!is_in_vdso(scanner->evidence, sequence->start))
		return NULL;
	int tid = sequence->tid > 0 ? sequence->tid : chunk->aux_span->tid;
	for (const struct thread_state *state = history_thread_state(history, tid, chunk->since);
	     state && state->since <= chunk->until; state = state->next) {
		struct region region;
		if (space_find(state->space, sequence->start, MOMENT_LAST, &region) &&
		    patches_is_linked_vdso(region.mapping->image))
			return state->space;
	}
	return NULL;
}

static uint64_t hash_of(const struct atom_sequence *sequence, const struct space *space)
{
	uint64_t hash = table_mix(table_mix(0, sequence->start), sequence->target);
	hash = table_mix(table_mix(hash, (uintptr_t)space),
			 (uint64_t)sequence->count << 2 | sequence->end);
	for (uint32_t i = 0; i * 64 < sequence->count; i++)
		hash = table_mix(hash, sequence->atoms[i]);
	return hash | 1;
}

static const struct constraint *intern(struct evidence *evidence, const literal_list *terms,
				       bool one_path)
{
	size_t size = terms->count * sizeof *terms->items;
	uint64_t hash = table_hash(terms->items, size);
	pthread_mutex_lock(&evidence->images->lock);
	struct table_entry *entry =
	    table_insert(&evidence->known_constraints, hash, 2 * size + one_path);
	if (!entry->pointer) {
		struct constraint *added = arena_alloc(&evidence->arena, sizeof *added + size);
		added->one_path = one_path;
		added->size = (uint32_t)terms->count;
		memcpy(added->literals, terms->items, size);
		vec_push(&evidence->constraints, entry->pointer = added);
	}
	const struct constraint *constraint = entry->pointer;
	pthread_mutex_unlock(&evidence->images->lock);
	return constraint;
}

/* The vDSO alone has one or two variables, so its first few calls may say all that there is. */
static void note_proof(struct evidence *evidence, const struct constraint *constraint)
{
	struct patched_images *images = evidence->images;
	pthread_mutex_lock(&images->lock);
	for (uint32_t i = 0; constraint->literals[i] != TERM_END; i++)
		images->variables.items[constraint->literals[i] / 2].met = true;
	bool all = true;
	vec_each (variable, &images->variables)
		all = all && (variable->met || variable->soft);
	evidence->complete = all;
	pthread_mutex_unlock(&images->lock);
}

static void take_sequence(struct sequence_sink *sink, const struct atom_sequence *sequence)
{
	struct scanner *scanner = (struct scanner *)sink;
	struct evidence *evidence = scanner->evidence;
	const struct trace_chunk *chunk = scanner->chunk;
	const struct space *space = space_of(scanner, sequence);
	if (!space)
		return;
	uint64_t hash = hash_of(sequence, space);
	struct memo *memo = &scanner->memos[hash >> (64 - MEMO_BITS)];
	if (memo->hash != hash) {
		path_search_run(&scanner->search, chunk->unit, space, sequence);
		const literal_list *terms = &scanner->search.terms;
		*memo = (struct memo){
		    hash, terms->count ? intern(evidence, terms, scanner->search.one_path) : NULL};
		if (memo->constraint && !evidence->images->kernel &&
		    scanner->search.finished.count == 1)
			note_proof(evidence, memo->constraint);
	}
	if (!scanner->seeks_flips || !memo->constraint ||
	    !flips_concern(memo->constraint, evidence->images->variables.items))
		return;
	bool timeless = evidence->plan->timeless;
	vec_push(&scanner->occurrences,
		 (struct occurrence){.place = {(uint32_t)(chunk - evidence->plan->chunks.items),
					       sequence->position},
				     .earliest = timeless ? chunk->since : scanner->stamp,
				     .latest = timeless ? chunk->until : UINT64_MAX,
				     .constraint = memo->constraint});
}

static void take_timestamp(struct sequence_sink *sink, uint64_t stamp)
{
	struct scanner *scanner = (struct scanner *)sink;
	scanner->stamp = stamp;
	while (scanner->first_unstamped < scanner->occurrences.count)
		scanner->occurrences.items[scanner->first_unstamped++].latest = stamp;
}

static void scan(struct task *task, unsigned worker)
{
	(void)worker;
	struct scanner *scanner = (void *)((char *)task - offsetof(struct scanner, task));
	const struct plan *plan = scanner->evidence->plan;
	for (size_t i; (i = (*scanner->next_chunk)++) < plan->chunks.count;) {
		scanner->chunk = &plan->chunks.items[i];
		scanner->stamp = 0;
		scanner->first_unstamped = scanner->occurrences.count;
		if (native_supports(scanner->chunk->unit))
			atom_sequences_read(plan, scanner->chunk, &scanner->sink);
	}
}

static void add_scanner(struct evidence *evidence)
{
	struct scanner *scanner = memory_zeroed(1, sizeof *scanner);
	scanner->sink.sequence = take_sequence;
	scanner->sink.lowest = evidence->vdsos.count ? evidence->vdsos.items->start : UPPER_HALF;
	scanner->sink.skips_el1 = evidence->plan->guests_at_el1;
	scanner->sink.stop = &evidence->complete;
	scanner->evidence = evidence;
	scanner->search.graph.images = evidence->images;
	scanner->search.graph.kernel = history_kernel(evidence->plan->history);
	vec_push(&evidence->scanners, scanner);
}

static void scan_all(struct evidence *evidence, struct pool *pool, bool seeks_flips)
{
	const struct plan *plan = evidence->plan;
	while (evidence->scanners.count <
	       MIN(MIN(pool_size(pool), MOST_SCANNERS), plan->chunks.count))
		add_scanner(evidence);
	_Atomic size_t next_chunk = 0;
	vec_each (each, &evidence->scanners) {
		struct scanner *scanner = *each;
		scanner->task = (struct task){.run = scan};
		scanner->next_chunk = &next_chunk;
		scanner->seeks_flips = seeks_flips;
		scanner->sink.timestamp = seeks_flips && !plan->timeless ? take_timestamp : NULL;
		pool_submit(pool, &scanner->task);
	}
	vec_each (scanner, &evidence->scanners) {
		pool_wait(pool, &(*scanner)->task);
		vec_each (occurrence, &(*scanner)->occurrences)
			vec_push(&evidence->occurrences, *occurrence);
		vec_free(&(*scanner)->occurrences);
	}
}

static void forget(struct evidence *evidence)
{
	vec_each (scanner, &evidence->scanners) {
		path_search_free(&(*scanner)->search);
		free(*scanner);
	}
	vec_free(&evidence->scanners);
	vec_free(&evidence->constraints);
	vec_free(&evidence->occurrences);
	table_free(&evidence->known_constraints);
	arena_free(&evidence->arena);
}

static bool is_known(const struct evidence *evidence, uint64_t address, enum address_fact fact)
{
	vec_each (scanner, &evidence->scanners)
		if (table_find(&(*scanner)->search.addresses, address, fact))
			return true;
	return false;
}

/* Adds each term to the lists of those of its variables that have one. */
static void list_terms(const struct constraint *constraint, literal_list *lists)
{
	const uint32_t *term = constraint->literals, *last = term + constraint->size;
	for (const uint32_t *end = term; end < last; end++) {
		if (*end != TERM_END)
			continue;
		for (const uint32_t *literal = term; literal < end; literal++)
			for (const uint32_t *at = term; lists[*literal / 2].count && at <= end;
			     at++)
				vec_push(&lists[*literal / 2], *at);
		term = end + 1;
	}
}

/*
 * A call is the more likely if the trace returns from it. And where the trace returns from a call
 * that no sure path has made, one of the paths that make it has most likely run.
 */
static void use_returns(struct evidence *evidence)
{
	struct patched_images *images = evidence->images;
	literal_list *callers = memory_zeroed(images->variables.count, sizeof *callers);
	for (const struct table_entry *entry = NULL;
	     (entry = table_next(&images->returns, entry));) {
		if (!is_known(evidence, entry->key, ADDRESS_REACHED))
			continue;
		images->variables.items[entry->number].value = VALUE_TRUE;
		if (is_known(evidence, entry->key, ADDRESS_AFTER_CALL))
			continue;
		vec_push(&callers[entry->number], literal_of(UNEXPLAINED, true));
		vec_push(&callers[entry->number], TERM_END);
	}
	vec_each (constraint, &evidence->constraints)
		list_terms(*constraint, callers);
	for (size_t i = 0; i < images->variables.count; i++) {
		if (callers[i].count)
			intern(evidence, &callers[i], false);
		vec_free(&callers[i]);
	}
	free(callers);
}

void evidence_gather(struct evidence *evidence, struct pool *pool)
{
	forget(evidence);
	scan_all(evidence, pool, false);
	use_returns(evidence);
}

void evidence_find_flips(struct evidence *evidence, struct pool *pool)
{
	scan_all(evidence, pool, true);
}

void evidence_free(struct evidence *evidence)
{
	forget(evidence);
	vec_free(&evidence->vdsos);
}

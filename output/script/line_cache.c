/*
 * Formatting a line takes some hundred nanoseconds and copying it a few, so each branch edge and
 * each block is formatted once. What then costs most is mispredicted branches, so ranges go through
 * in groups, one simple loop at a time.
 */
#include "output/script/line_cache.h"

#include "analysis/samples/branch.h"
#include "base/vec.h"
#include "output/script/line_copy.h"

enum {
	FIRST_SLOT_BITS = 16,
	FIRST_STORE = 3 << 20, /* untouched until used; growing to it would copy */
	MOST_BYTES = 8 << 20,  /* then it starts afresh */
	HEADS = 8,
	GROUP = 128,
	USUAL_LINES = 8, /* of a block */
};

struct entry {
	struct range from, to; /* for instructions, `to` is zero */
	uint32_t lines, size;  /* of all bodies */
	struct body bodies[];
};

struct head {
	const struct thread_state *thread_state;
	int cpu;
	uint64_t time;
	struct text text;
};

struct line_cache {
	struct formatter *formatter;
	const struct filter *filter;
	enum sample_kind kind;
	uint32_t *slots; /* offsets into the store; 0 for none */
	unsigned slot_bits;
	size_t count;
	struct text store;        /* entries, each followed by the text of its bodies */
	VEC(struct body) bodies;  /* of the group at hand */
	struct head heads[HEADS]; /* by CPU */
};

static void reset(struct line_cache *cache, unsigned slot_bits)
{
	free(cache->slots);
	cache->slots = memory_zeroed((size_t)1 << slot_bits, sizeof *cache->slots);
	cache->slot_bits = slot_bits;
	cache->count = 0;
	cache->store.size = 0;
	text_reserve(&cache->store, FIRST_STORE);
	text_repeat(&cache->store, 0, _Alignof(struct entry));
}

struct line_cache *line_cache_new(struct formatter *formatter, const struct filter *filter,
				  enum sample_kind kind)
{
	struct line_cache *cache = memory_zeroed(1, sizeof *cache);
	*cache = (struct line_cache){.formatter = formatter, .filter = filter, .kind = kind};
	reset(cache, FIRST_SLOT_BITS);
	return cache;
}

void line_cache_free(struct line_cache *cache)
{
	if (!cache)
		return;
	for (size_t i = 0; i < HEADS; i++)
		text_free(&cache->heads[i].text);
	text_free(&cache->store);
	vec_free(&cache->bodies);
	free(cache->slots);
	free(cache);
}

static inline struct entry *entry_at(const struct line_cache *cache, size_t offset)
{
	return (void *)(cache->store.data + offset);
}

static inline size_t first_slot(const struct line_cache *cache, struct range from, struct range to)
{
	uint64_t hash = (from.start_and_taken + (to.start_and_taken << 20)) * 0x9e3779b97f4a7c15;
	return hash >> (64 - cache->slot_bits);
}

static inline uint32_t *slot_for(const struct line_cache *cache, struct range from, struct range to)
{
	for (size_t at = first_slot(cache, from, to);; at++) {
		uint32_t *slot = &cache->slots[at & (((size_t)1 << cache->slot_bits) - 1)];
		const struct entry *entry = entry_at(cache, *slot);
		if (!*slot || (entry->from.start_and_taken == from.start_and_taken &&
			       entry->from.block == from.block &&
			       entry->to.start_and_taken == to.start_and_taken &&
			       entry->to.block == to.block))
			return slot;
	}
}

static void grow_slots(struct line_cache *cache)
{
	uint32_t *old = cache->slots;
	size_t old_count = (size_t)1 << cache->slot_bits++;
	cache->slots = memory_zeroed(2 * old_count, sizeof *cache->slots);
	for (size_t i = 0; i < old_count; i++)
		if (old[i])
			*slot_for(cache, entry_at(cache, old[i])->from,
				  entry_at(cache, old[i])->to) = old[i];
	free(old);
}

static void add_body(struct line_cache *cache, size_t entry_offset, const struct sample *sample)
{
	if (!sample_passes_code_filter(sample, cache->filter))
		return;
	struct body body = {.offset = (uint32_t)cache->store.size};
	formatter_body(cache->formatter, sample, &cache->store);
	body.size = (uint32_t)cache->store.size - body.offset;
	struct entry *entry = entry_at(cache, entry_offset);
	entry->bodies[entry->lines++] = body;
	entry->size += body.size;
}

static __attribute__((noinline)) uint32_t add_entry(struct line_cache *cache,
						    const struct thread_state *thread_state,
						    struct range from, struct range to)
{
	if (++cache->count > (size_t)1 << (cache->slot_bits - 2))
		grow_slots(cache);
	bool branch = cache->kind == SAMPLE_BRANCH;
	size_t offset = cache->store.size, most_lines = branch ? 1 : from.block->instructions;
	text_add(&cache->store, &(struct entry){.from = from, .to = to}, sizeof(struct entry));
	text_repeat(&cache->store, 0, most_lines * sizeof(struct body));

	struct sample sample = {.kind = cache->kind, .thread_state = thread_state, .period = 1};
	for (uint32_t line = 0, at = 0; line < most_lines && at < from.block->size; line++) {
		if (branch)
			branch_describe(&sample, &from, &to);
		else
			branch_describe_instruction(&sample, &from, at);
		add_body(cache, offset, &sample);
		at += (uint32_t)sample.instruction.size;
	}
	text_repeat(&cache->store, 0, -cache->store.size % _Alignof(struct entry));
	text_reserve(&cache->store, LINE_COPY_OVERSHOOT);
	return *slot_for(cache, from, to) = (uint32_t)offset;
}

static const struct text *head_for(struct line_cache *cache, const struct printed_run *run)
{
	struct head *head = &cache->heads[(unsigned)run->cpu % HEADS];
	if (head->thread_state != run->thread_state || head->cpu != run->cpu ||
	    head->time != run->time) {
		*head = (struct head){run->thread_state, run->cpu, run->time, head->text};
		head->text.size = 0;
		formatter_head(cache->formatter,
			       &(struct sample){.kind = cache->kind,
						.thread_state = head->thread_state,
						.cpu = head->cpu,
						.time = head->time,
						.period = 1},
			       &head->text);
		text_reserve(&head->text, LINE_COPY_OVERSHOOT);
	}
	return &head->text;
}

static inline struct range untaken(struct range range)
{
	return (struct range){range.block, range_start(&range)};
}

static inline uint32_t find_entry(struct line_cache *cache, const struct thread_state *thread_state,
				  struct range from, struct range to)
{
	uint32_t offset = *slot_for(cache, from, to);
	return offset ? offset : add_entry(cache, thread_state, from, to);
}

/* Large programs miss the core's cache, and this way the misses overlap. */
static void prefetch_branches(const struct line_cache *cache, const struct range *ranges,
			      const uint32_t *taken, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct range *from = &ranges[taken[i]];
		const char *entry =
		    cache->store.data + cache->slots[first_slot(cache, *from, untaken(from[1]))];
		__builtin_prefetch(entry);
		__builtin_prefetch(entry + 64);
	}
}

/* Gives how many entries the ranges have. A branch also reads the range after them. */
static size_t find_entries(struct line_cache *cache, const struct thread_state *thread_state,
			   const struct range *ranges, size_t count, uint32_t *entries)
{
	if (cache->kind == SAMPLE_INSTRUCTION) {
		for (size_t i = 0; i < count; i++)
			entries[i] =
			    find_entry(cache, thread_state, untaken(ranges[i]), (struct range){0});
		return count;
	}
	size_t taken = 0;
	for (uint32_t i = 0; i < count; i++) {
		entries[taken] = i;
		taken += range_taken(&ranges[i]);
	}
	prefetch_branches(cache, ranges, entries, taken);
	for (size_t i = 0; i < taken; i++)
		entries[i] = find_entry(cache, thread_state, ranges[entries[i]],
					untaken(ranges[entries[i] + 1]));
	return taken;
}

/* As list_bodies, for entries of at most one line. */
static size_t list_single_bodies(struct line_cache *cache, const uint32_t *entries, size_t count)
{
	size_t size = 0;
	cache->bodies.count = 0;
	struct body *out = vec_reserve(&cache->bodies, count);
	for (size_t i = 0; i < count; i++) {
		const struct entry *entry = entry_at(cache, entries[i]);
		*out = entry->bodies[0];
		out += entry->lines;
		size += entry->size;
	}
	cache->bodies.count = (size_t)(out - cache->bodies.items);
	return size;
}

/* Gives the size of their text. */
static size_t list_bodies(struct line_cache *cache, const uint32_t *entries, size_t count)
{
	size_t lines = 0, size = 0;
	for (size_t i = 0; i < count; i++) {
		lines += entry_at(cache, entries[i])->lines;
		size += entry_at(cache, entries[i])->size;
	}
	cache->bodies.count = 0;
	struct body *out = vec_reserve(&cache->bodies, lines + USUAL_LINES);
	for (size_t i = 0; i < count; i++) {
		const struct entry *entry = entry_at(cache, entries[i]);
		memcpy(out, entry->bodies, USUAL_LINES * sizeof *out);
		if (entry->lines > USUAL_LINES)
			memcpy(out, entry->bodies, entry->lines * sizeof *out);
		out += entry->lines;
	}
	cache->bodies.count = lines;
	return size;
}

uint64_t line_cache_print(struct line_cache *cache, const struct printed_run *run,
			  struct text *text)
{
	const struct text *head = head_for(cache, run);
	size_t count = run->count - (cache->kind == SAMPLE_BRANCH);
	uint64_t lines = 0;
	for (size_t done = 0; done < count; done += GROUP) {
		if (cache->store.size > MOST_BYTES)
			reset(cache, cache->slot_bits);
		uint32_t entries[GROUP];
		size_t found = find_entries(cache, run->thread_state, run->ranges + done,
					    MIN(count - done, GROUP), entries);
		size_t size = cache->kind == SAMPLE_BRANCH
				  ? list_single_bodies(cache, entries, found)
				  : list_bodies(cache, entries, found);
		size += cache->bodies.count * head->size;
		line_copy(text_reserve(text, size + LINE_COPY_OVERSHOOT), head, cache->store.data,
			  cache->bodies.items, cache->bodies.count);
		text->size += size;
		lines += cache->bodies.count;
	}
	return lines;
}

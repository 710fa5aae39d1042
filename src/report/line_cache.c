/*
 * Formatting a line takes some hundred nanoseconds and copying it a few, so each branch edge and
 * each block is formatted once. Copies go in whole chunks and overshoot, since a copy of the exact
 * length costs a mispredicted branch.
 */
#include "report/line_cache.h"

#include "base/memory.h"
#include "report/branch.h"

enum {
	CHUNK = 64,
	FIRST_SLOT_BITS = 14,
	MOST_BYTES = 8 << 20, /* then it starts afresh */
	HEADS = 8,
	GROUP = 256,
};

/* In the store, each is followed by its bodies: a 32-bit size, then the text. */
struct entry {
	struct range from, to; /* for instructions, `to` is zero */
	uint32_t lines, size;
};

struct head {
	const struct phase *phase;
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
	struct text store;
	struct head heads[HEADS]; /* by CPU */
};

static void start_afresh(struct line_cache *cache, unsigned slot_bits)
{
	free(cache->slots);
	cache->slots = memory_zeroed((size_t)1 << slot_bits, sizeof *cache->slots);
	cache->slot_bits = slot_bits;
	cache->count = 0;
	cache->store.size = 0;
	text_repeat(&cache->store, 0, _Alignof(struct entry));
}

struct line_cache *line_cache_new(struct formatter *formatter, const struct filter *filter,
				  enum sample_kind kind)
{
	struct line_cache *cache = memory_zeroed(1, sizeof *cache);
	*cache = (struct line_cache){.formatter = formatter, .filter = filter, .kind = kind};
	start_afresh(cache, FIRST_SLOT_BITS);
	return cache;
}

void line_cache_free(struct line_cache *cache)
{
	if (!cache)
		return;
	for (size_t i = 0; i < HEADS; i++)
		text_free(&cache->heads[i].text);
	text_free(&cache->store);
	free(cache->slots);
	free(cache);
}

static inline struct entry *entry_at(const struct line_cache *cache, size_t offset)
{
	return (void *)(cache->store.data + offset);
}

static inline uint32_t *slot_for(const struct line_cache *cache, struct range from, struct range to)
{
	uint64_t hash = (from.start_and_taken + (to.start_and_taken << 20)) * 0x9e3779b97f4a7c15;
	for (size_t at = hash >> (64 - cache->slot_bits);; at++) {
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

static uint32_t add_body(struct line_cache *cache, const struct sample *sample)
{
	if (!filter_keeps_sample_code(cache->filter, sample))
		return 0;
	uint32_t size = 0;
	text_add(&cache->store, &size, sizeof size);
	size_t start = cache->store.size;
	formatter_body(cache->formatter, sample, &cache->store);
	size = (uint32_t)(cache->store.size - start);
	memcpy(cache->store.data + start - sizeof size, &size, sizeof size);
	return 1;
}

static __attribute__((noinline)) const struct entry *add_entry(struct line_cache *cache,
							       const struct passage *passage,
							       struct range from, struct range to)
{
	if (cache->store.size > MOST_BYTES)
		start_afresh(cache, cache->slot_bits);
	if (++cache->count > (size_t)1 << (cache->slot_bits - 2))
		grow_slots(cache);

	struct entry entry = {.from = from, .to = to};
	size_t offset = cache->store.size;
	text_add(&cache->store, &entry, sizeof entry);
	struct sample sample = {.kind = cache->kind, .phase = passage->phase, .period = 1};
	if (cache->kind == SAMPLE_BRANCH) {
		branch_describe(&sample, &from, &to);
		entry.lines = add_body(cache, &sample);
	}
	for (uint32_t at = 0; cache->kind == SAMPLE_INSTRUCTION && at < from.block->size;
	     at += (uint32_t)sample.instruction.size) {
		branch_describe_instruction(&sample, &from, at);
		entry.lines += add_body(cache, &sample);
	}
	entry.size = (uint32_t)(cache->store.size - offset);
	text_repeat(&cache->store, 0, -cache->store.size % _Alignof(struct entry));
	text_reserve(&cache->store, (size_t)2 * CHUNK);
	*slot_for(cache, from, to) = (uint32_t)offset;
	return memcpy(entry_at(cache, offset), &entry, sizeof entry);
}

static const struct text *head_for(struct line_cache *cache, const struct passage *passage)
{
	struct head *head = &cache->heads[(unsigned)passage->cpu % HEADS];
	if (head->phase != passage->phase || head->cpu != passage->cpu ||
	    head->time != passage->time) {
		*head = (struct head){passage->phase, passage->cpu, passage->time, head->text};
		head->text.size = 0;
		formatter_head(cache->formatter,
			       &(struct sample){.kind = cache->kind,
						.phase = head->phase,
						.cpu = head->cpu,
						.time = head->time,
						.period = 1},
			       &head->text);
		text_reserve(&head->text, (size_t)2 * CHUNK);
	}
	return &head->text;
}

static inline __attribute__((always_inline)) char *copy(char *out, const char *from, size_t size,
							size_t usual)
{
	memcpy(out, from, usual);
	for (size_t done = usual; done < size; done += CHUNK)
		memcpy(out + done, from + done, CHUNK);
	return out + size;
}

static inline __attribute__((always_inline)) uint32_t
print(struct line_cache *cache, const struct passage *passage, struct range from, struct range to,
      struct text head, struct text *text, size_t usual_body)
{
	uint32_t offset = *slot_for(cache, from, to);
	const struct entry *entry =
	    offset ? entry_at(cache, offset) : add_entry(cache, passage, from, to);
	uint32_t lines = entry->lines;
	char *out = text_reserve(text, entry->size + lines * head.size + (size_t)2 * CHUNK);
	const char *body = (const char *)(entry + 1);
	for (uint32_t line = 0; line < lines; line++) {
		uint32_t size;
		memcpy(&size, body, sizeof size);
		out = copy(out, head.data, head.size, CHUNK);
		out = copy(out, body + sizeof size, size, usual_body);
		body += sizeof size + size;
	}
	text->size = (size_t)(out - text->data);
	return lines;
}

static inline struct range untaken(struct range range)
{
	return (struct range){range.block, range_start(&range)};
}

uint64_t line_cache_print(struct line_cache *cache, const struct passage *passage,
			  struct text *text)
{
	struct text head = *head_for(cache, passage);
	const struct range *range = passage->ranges, *end = range + passage->count;
	uint64_t lines = 0;
	for (; cache->kind == SAMPLE_INSTRUCTION && range < end; range++)
		lines +=
		    print(cache, passage, untaken(*range), (struct range){0}, head, text, CHUNK);
	while (end - range > 1) {
		const struct range
		    *taken[GROUP]; /* picked without branching: atoms do not predict */
		size_t count = 0;
		for (const struct range *stop = range + MIN(end - range - 1, GROUP); range < stop;
		     range++) {
			taken[count] = range;
			count += range_taken(range);
		}
		for (size_t i = 0; i < count; i++)
			lines += print(cache, passage, taken[i][0], untaken(taken[i][1]), head,
				       text, (size_t)2 * CHUNK);
	}
	return lines;
}

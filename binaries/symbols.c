#include "binaries/symbols.h"

#include <inttypes.h>

#include "base/search.h"
#include "base/text.h"
#include "binaries/demangle.h"

enum {
	DIGIT_BITS = 11,
	DIGIT_VALUES = 1 << DIGIT_BITS,
};

static struct symbol_entry *linked(const struct symbols *symbols, uint32_t link)
{
	return link ? &symbols->entries.items[link - 1] : NULL;
}

static bool covers(const struct symbol_entry *entry, uint64_t offset)
{
	return offset - entry->symbol.offset < entry->symbol.size;
}

static size_t digit_of(const struct symbol_entry *entry, unsigned shift)
{
	return (entry->symbol.offset >> shift) % DIGIT_VALUES;
}

static void sort_by_digit(const struct symbols *symbols, unsigned shift, const uint32_t *from,
			  uint32_t *to)
{
	uint32_t starts[DIGIT_VALUES + 1] = {0};
	vec_each (entry, &symbols->entries)
		starts[digit_of(entry, shift) + 1]++;
	for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < symbols->entries.count; i++)
		to[starts[digit_of(&symbols->entries.items[from[i]], shift)]++] = from[i];
}

/* A stable radix sort of indexes, over only the bits in which offsets differ: two passes, mostly.
 */
static uint32_t *sorted_indexes(const struct symbols *symbols)
{
	const struct symbol_entry *entries = symbols->entries.items;
	size_t count = symbols->entries.count;
	uint32_t *order = memory_resize(NULL, count, sizeof *order);
	uint32_t *spare = memory_resize(NULL, count, sizeof *spare);
	uint64_t differing = 0;
	for (uint32_t i = 0; i < count; i++) {
		order[i] = i;
		differing |= entries[i].symbol.offset ^ entries[0].symbol.offset;
	}
	while (differing) {
		unsigned shift = (unsigned)__builtin_ctzll(differing);
		sort_by_digit(symbols, shift, order, spare);
		differing &= ~((uint64_t)(DIGIT_VALUES - 1) << shift);
		uint32_t *sorted = spare;
		spare = order;
		order = sorted;
	}
	free(spare);
	return order;
}

/* Which of two entries at one offset stands for it. Equals are linked as aliases. */
static uint32_t merge(struct symbols *symbols, uint32_t earlier, uint32_t later)
{
	const struct symbol_entry *first = &symbols->entries.items[earlier];
	struct symbol_entry *second = &symbols->entries.items[later];
	if (first->rank != second->rank)
		return first->rank > second->rank ? earlier : later;
	if (second->rank != SYMBOL_LABEL && second->rank != SYMBOL_LATEST) {
		second->alias = earlier + 1;
		second->symbol.size = MAX(first->symbol.size, second->symbol.size);
	}
	return later;
}

/* Puts an entry behind those that start earlier. A label within one of them ends with it. */
static void append(struct symbols *symbols, uint32_t index)
{
	struct symbol_entry *entry = &symbols->entries.items[index];
	uint64_t offset = entry->symbol.offset;
	uint32_t outer = symbols->order_count ? symbols->order[symbols->order_count - 1] + 1 : 0;
	struct symbol_entry *previous = linked(symbols, outer);
	if (previous && previous->rank == SYMBOL_LABEL && covers(previous, offset))
		previous->symbol.size = offset - previous->symbol.offset;
	while (outer && !covers(linked(symbols, outer), offset))
		outer = linked(symbols, outer)->outer;
	entry->outer = outer;
	if (outer && entry->rank == SYMBOL_LABEL) {
		const struct symbol *around = &linked(symbols, outer)->symbol;
		entry->symbol.size =
		    MIN(entry->symbol.size, around->size - (offset - around->offset));
	}
	symbols->offsets[symbols->order_count] = offset;
	symbols->order[symbols->order_count++] = index;
}

/* A binary search of all offsets misses the cache at most steps. */
static void make_buckets(struct symbols *symbols)
{
	size_t count = symbols->order_count;
	uint64_t first = symbols->offsets[0], span = symbols->offsets[count - 1] - first;
	while (span >> symbols->bucket_shift > count)
		symbols->bucket_shift++;
	symbols->last_bucket = span >> symbols->bucket_shift;
	symbols->buckets = memory_resize(NULL, symbols->last_bucket + 2, sizeof *symbols->buckets);
	size_t bucket = 0;
	for (uint32_t i = 0; i < count; i++)
		while (bucket <= (symbols->offsets[i] - first) >> symbols->bucket_shift)
			symbols->buckets[bucket++] = i;
	symbols->buckets[bucket] = (uint32_t)count;
}

void symbols_finish(struct symbols *symbols)
{
	const struct symbol_entry *entries = symbols->entries.items;
	size_t count = symbols->entries.count = MIN(symbols->entries.count, UINT32_MAX - 1);
	if (!count)
		return;
	const uint32_t *order = symbols->order = sorted_indexes(symbols);
	symbols->offsets = memory_resize(NULL, count, sizeof *symbols->offsets);
	for (size_t i = 0; i < count;) {
		uint32_t best = order[i++];
		while (i < count && entries[order[i]].symbol.offset == entries[best].symbol.offset)
			best = merge(symbols, best, order[i++]);
		append(symbols, best);
	}
	make_buckets(symbols);
}

const struct symbol *symbols_find_until(const struct symbols *symbols, uint64_t offset,
					uint64_t *until)
{
	size_t before = 0;
	if (symbols->order_count && offset >= symbols->offsets[0]) {
		const uint32_t *bucket = &symbols->buckets[MIN(
		    (offset - symbols->offsets[0]) >> symbols->bucket_shift, symbols->last_bucket)];
		__builtin_prefetch(&symbols->order[*bucket]);
		before =
		    *bucket + search_up_to(symbols->offsets + *bucket, bucket[1] - *bucket, offset);
	}
	if (before < symbols->order_count)
		*until = MIN(*until, symbols->offsets[before]);
	const struct symbol_entry *entry =
	    before ? &symbols->entries.items[symbols->order[before - 1]] : NULL;
	while (entry && !covers(entry, offset))
		entry = linked(symbols, entry->outer);
	if (!entry)
		return NULL;
	if (entry->symbol.size < *until - entry->symbol.offset)
		*until = entry->symbol.offset + entry->symbol.size;
	return &entry->symbol;
}

const struct symbol *symbols_find(const struct symbols *symbols, uint64_t offset)
{
	return symbols_find_until(symbols, offset, &(uint64_t){UINT64_MAX});
}

const char *symbols_known_name(const struct symbol *symbol)
{
	return ((const struct symbol_entry *)symbol)->shown;
}

/* As perf chooses: fewer leading underscores, then the longer name. */
static int compare_aliases(const char *a, const char *b)
{
	size_t a_underscores = strspn(a, "_");
	size_t b_underscores = strspn(b, "_");
	if (a_underscores != b_underscores)
		return COMPARE(a_underscores, b_underscores);
	return COMPARE(strlen(b), strlen(a));
}

static const char *best_alias(struct symbols *symbols, const struct symbol_entry *entry,
			      bool keep_mangled)
{
	const char *best = NULL;
	for (; entry; entry = linked(symbols, entry->alias)) {
		if (entry->form == SYMBOL_IFUNC_STUB)
			continue;
		const char *name =
		    keep_mangled ? entry->name : demangle(entry->name, &symbols->names);
		/* Links run backwards, and the first in the file wins a tie. */
		if (!best || compare_aliases(name, best) <= 0)
			best = name;
	}
	return best;
}

static const char *stub_name(struct symbols *symbols, const struct symbol_entry *stub,
			     bool keep_mangled)
{
	const struct symbol_entry *target = stub;
	if (stub->form == SYMBOL_IFUNC_STUB) {
		const struct symbol *found = symbols_find(symbols, stub->resolver);
		bool exact = found && found->offset == stub->resolver;
		target = exact ? (const struct symbol_entry *)found : NULL;
	}
	const char *name = best_alias(symbols, target, keep_mangled);
	struct text text = {0};
	if (name && *name)
		text_add(&text, name, strcspn(name, "@"));
	else
		text_printf(&text, "offset_%#" PRIx64, stub->symbol.offset);
	text_string(&text, "@plt");
	name = arena_string(&symbols->names, text.data, text.size);
	text_free(&text);
	return name;
}

const char *symbols_name(struct symbols *symbols, const struct symbol *symbol, bool keep_mangled)
{
	struct symbol_entry *entry = (struct symbol_entry *)symbol;
	if (!entry->shown)
		entry->shown = entry->form == SYMBOL_PLAIN
				   ? best_alias(symbols, entry, keep_mangled)
				   : stub_name(symbols, entry, keep_mangled);
	return entry->shown;
}

const char *symbols_linkage_name(struct symbols *symbols, const struct symbol *symbol)
{
	const struct symbol_entry *entry = (const struct symbol_entry *)symbol;
	return entry->form == SYMBOL_PLAIN ? best_alias(symbols, entry, true) : NULL;
}

void symbols_free(struct symbols *symbols)
{
	vec_free(&symbols->entries);
	free(symbols->order);
	free(symbols->offsets);
	free(symbols->buckets);
	arena_free(&symbols->names);
}

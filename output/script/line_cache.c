/*
 * Formatting a line takes some hundred nanoseconds and copying it a few, so each branch edge and
 * each block is formatted once, and each path lists its branches' lines. What then costs most is
 * mispredicted branches and cache misses, so ranges go through in groups, one simple loop at a
 * time.
 */
#include "output/script/line_cache.h"

#include "analysis/samples/branch.h"
#include "base/vec.h"

enum {
	CACHE_LINE = 64,
	HEADS = 8,
	GROUP = 128,     /* of ranges or paths */
	USUAL_LINES = 8, /* of a block or a path */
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
	struct line_source *source;
	struct line_store *store;
	struct line_chunk chunk;
	bool is_full;             /* the group at hand is to be taken again, with the next store */
	struct text scratch;      /* an entry that is being made */
	VEC(struct body) bodies;  /* of the group at hand */
	struct path_store *paths; /* held, so that no other takes its address; or NULL */
	uint32_t *by_path;        /* offsets of entries, or 0: see offset_for */
	struct head heads[HEADS]; /* by CPU */
	size_t hints[HEADS];      /* likewise, for decoder_held_run */
};

static void follow_paths(struct line_cache *cache, struct path_store *paths)
{
	struct path_store *before = cache->paths;
	cache->paths = paths ? path_store_hold(paths) : NULL;
	path_store_release(before);
	free(cache->by_path);
	cache->by_path = paths ? memory_zeroed(PATH_NUMBERS, sizeof *cache->by_path) : NULL;
}

struct line_cache *line_cache_new(struct line_source *source, struct formatter *formatter,
				  const struct filter *filter, enum sample_kind kind)
{
	struct line_cache *cache = memory_zeroed(1, sizeof *cache);
	*cache = (struct line_cache){formatter, filter, kind, source,
				     .store = line_store_next(source, NULL, false)};
	return cache;
}

void line_cache_free(struct line_cache *cache)
{
	if (!cache)
		return;
	for (size_t i = 0; i < HEADS; i++)
		text_free(&cache->heads[i].text);
	text_free(&cache->scratch);
	vec_free(&cache->bodies);
	follow_paths(cache, NULL);
	line_store_release(cache->source, cache->store);
	free(cache);
}

static inline const struct line_entry *entry_at(const struct line_cache *cache, size_t offset)
{
	return line_store_at(cache->store, offset);
}

static inline void prefetch_entry(const struct line_cache *cache, uint32_t offset)
{
	const char *entry = (const char *)entry_at(cache, offset);
	__builtin_prefetch(entry);
	__builtin_prefetch(entry + CACHE_LINE);
}

static struct line_entry *begin_entry(struct line_cache *cache, struct line_key key,
				      size_t most_lines)
{
	cache->scratch.size = 0;
	text_repeat(&cache->scratch, 0,
		    sizeof(struct line_entry) + most_lines * sizeof(struct body));
	struct line_entry *entry = (void *)cache->scratch.data;
	entry->key = key;
	return entry;
}

static void list_body(struct line_cache *cache, struct body body)
{
	struct line_entry *entry = (void *)cache->scratch.data;
	entry->bodies[entry->lines++] = body;
	entry->size += body.size;
}

/* Gives its offset, or 0 if the store is full. */
static uint32_t end_entry(struct line_cache *cache, bool has_text)
{
	uint32_t offset = cache->is_full ? 0
					 : line_store_add(cache->store, &cache->chunk,
							  (void *)cache->scratch.data,
							  cache->scratch.size, has_text);
	cache->is_full = !offset;
	return offset;
}

static void add_body(struct line_cache *cache, const struct sample *sample)
{
	if (!sample_passes_code_filter(sample, cache->filter))
		return;
	struct body body = {.offset = (uint32_t)cache->scratch.size};
	formatter_body(cache->formatter, sample, &cache->scratch);
	body.size = (uint32_t)cache->scratch.size - body.offset;
	list_body(cache, body);
}

static __attribute__((noinline)) uint32_t
add_entry(struct line_cache *cache, const struct thread_state *thread_state, struct line_key key)
{
	if (cache->is_full) /* the key may be made of no entry */
		return 0;
	bool branch = cache->kind == SAMPLE_BRANCH;
	size_t most_lines = branch ? 1 : key.from.block->instructions;
	begin_entry(cache, key, most_lines);
	struct sample sample = {.kind = cache->kind, .thread_state = thread_state, .period = 1};
	for (uint32_t line = 0, at = 0; line < most_lines && at < key.from.block->size; line++) {
		if (branch)
			branch_describe(&sample, &key.from, &key.to);
		else
			branch_describe_instruction(&sample, &key.from, at);
		add_body(cache, &sample);
		at += (uint32_t)sample.instruction.size;
	}
	return end_entry(cache, true);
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
				  struct line_key key)
{
	size_t slot;
	uint32_t offset = line_store_find(cache->store, key, &slot);
	return offset ? offset : add_entry(cache, thread_state, key);
}

/* Their slots have been fetched. */
static inline void find_all(struct line_cache *cache, const struct thread_state *thread_state,
			    const struct line_key *keys, size_t count, uint32_t *offsets)
{
	for (size_t i = 0; i < count; i++)
		prefetch_entry(cache, cache->store->slots[line_store_first_slot(&keys[i])]);
	for (size_t i = 0; i < count; i++)
		offsets[i] = find_entry(cache, thread_state, keys[i]);
}

static inline void prefetch_slot(const struct line_cache *cache, const struct line_key *key)
{
	__builtin_prefetch((const void *)&cache->store->slots[line_store_first_slot(key)]);
}

static struct line_key key_of_path(const struct path *path, const struct path_use *use)
{
	return (struct line_key){{path->first, use->address}, {NULL, path->packets}};
}

static __attribute__((noinline)) uint32_t find_path(struct line_cache *cache,
						    const struct thread_state *thread_state,
						    const struct path_use *use)
{
	const struct path *path = path_at(cache->paths, use->path.place);
	struct line_key key = key_of_path(path, use);
	size_t slot;
	uint32_t known = line_store_find(cache->store, key, &slot);
	if (known)
		return known;
	struct range ranges[PATH_MOST_RANGES];
	path_expand(path, use->address, ranges);
	struct line_key keys[PATH_MOST_RANGES];
	size_t count = 0;
	for (const struct range *range = ranges; range + 1 < ranges + use->path.count; range++) {
		keys[count] = (struct line_key){*range, untaken(range[1])};
		prefetch_slot(cache, &keys[count]);
		__builtin_prefetch(range->block);
		count += range_taken(range);
	}
	uint32_t branches[PATH_MOST_RANGES];
	find_all(cache, thread_state, keys, count, branches);
	begin_entry(cache, key, count)->last = path->ranges[use->path.count - 1];
	for (size_t i = 0; i < count; i++)
		if (entry_at(cache, branches[i])->lines)
			list_body(cache, entry_at(cache, branches[i])->bodies[0]);
	return end_entry(cache, false);
}

/* What is left of a run of branches. */
struct position {
	struct previewed_run left;
	struct range last; /* before that */
};

/* Processes have a path at different addresses. At one address, each path has its own place. */
static inline uint32_t *offset_for(const struct line_cache *cache, const struct path_use *use)
{
	return &cache->by_path[(use->path.number + (use->address >> 22) * 0x9e37) % PATH_NUMBERS];
}

static void prefetch_paths(const struct line_cache *cache, const struct previewed_run *run)
{
	const struct path_use *unknown[GROUP];
	size_t count = 0;
	for (const struct path_use *use = run->uses;
	     use != run->uses_end && use - run->uses < GROUP; use++) {
		uint32_t offset = *offset_for(cache, use);
		prefetch_entry(cache, offset);
		unknown[count] = use;
		count += !offset;
	}
	for (size_t i = 0; i < count; i++) {
		struct line_key key =
		    key_of_path(path_at(cache->paths, unknown[i]->path.place), unknown[i]);
		prefetch_slot(cache, &key);
	}
}

/* Gives its entry. */
static inline uint32_t take_path(struct line_cache *cache, const struct thread_state *thread_state,
				 const struct path_use *use)
{
	uint32_t *offset = offset_for(cache, use);
	if (entry_at(cache, *offset)->key.from.start_and_taken != use->address)
		*offset = find_path(cache, thread_state, use);
	return *offset;
}

/* Takes a group of paths and ranges. Gives how many entries they and the branches between have. */
static size_t find_branches(struct line_cache *cache, const struct thread_state *thread_state,
			    struct position *at, uint32_t *entries)
{
	struct previewed_run run = at->left;
	struct range last = at->last;
	prefetch_paths(cache, &run);
	struct line_key keys[GROUP];
	uint32_t places[GROUP], branches = 0, count = 0;
	for (size_t taken = 0; taken < GROUP && run.start < run.end; taken++) {
		bool is_path = run.uses < run.uses_end && run.uses->start == run.start;
		uint32_t path = is_path ? take_path(cache, thread_state, run.uses) : 0;
		struct range first =
		    is_path ? entry_at(cache, path)->key.from : run.ranges[run.start];
		keys[branches] = (struct line_key){last, untaken(first)};
		prefetch_slot(cache, &keys[branches]);
		places[branches] = count;
		branches += range_taken(&last);
		count += range_taken(&last);
		if (!is_path) {
			last = first;
			run.start++;
			continue;
		}
		entries[count++] = path;
		last = path_range_from(first, entry_at(cache, path)->last);
		run.start += run.uses++->path.count;
	}
	*at = (struct position){run, last};
	uint32_t found[GROUP];
	find_all(cache, thread_state, keys, branches, found);
	for (size_t i = 0; i < branches; i++)
		entries[places[i]] = found[i];
	return count;
}

static size_t find_blocks(struct line_cache *cache, const struct thread_state *thread_state,
			  struct previewed_run *run, uint32_t *entries)
{
	size_t count = MIN(run->end - run->start, GROUP);
	struct line_key keys[GROUP];
	for (size_t i = 0; i < count; i++) {
		keys[i] = (struct line_key){.from = untaken(run->ranges[run->start++])};
		prefetch_slot(cache, &keys[i]);
	}
	find_all(cache, thread_state, keys, count, entries);
	return count;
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
		const struct line_entry *entry = entry_at(cache, entries[i]);
		memcpy(out, entry->bodies, USUAL_LINES * sizeof *out);
		if (entry->lines > USUAL_LINES)
			memcpy(out, entry->bodies, entry->lines * sizeof *out);
		out += entry->lines;
	}
	cache->bodies.count = lines;
	return size;
}

/* The first range of a run of branches may be the last of the run before, and so of a path. */
static struct position start_of(struct previewed_run run)
{
	if (run.uses == run.uses_end || run.uses->start >= run.start)
		return (struct position){.left = run};
	const struct path_use *use = run.uses++;
	const struct path *path = path_at(run.store, use->path.place);
	run.start++;
	return (struct position){run, path_range_from((struct range){path->first, use->address},
						      path->ranges[use->path.count - 1])};
}

/* Takes a group, and gives how many entries it has. */
static size_t find_entries(struct line_cache *cache, const struct thread_state *thread_state,
			   struct position *at, uint32_t *entries)
{
	const struct position start = *at;
	for (bool again = false;; again = true) {
		size_t found = cache->kind == SAMPLE_BRANCH
				   ? find_branches(cache, thread_state, at, entries)
				   : find_blocks(cache, thread_state, &at->left, entries);
		if (!cache->is_full)
			return found;
		cache->is_full = false;
		cache->store = line_store_next(cache->source, cache->store, again);
		cache->chunk = (struct line_chunk){0};
		follow_paths(cache, cache->paths);
		*at = start;
	}
}

uint64_t line_cache_print(struct line_cache *cache, const struct printed_run *run,
			  struct text *text)
{
	const struct text *head = head_for(cache, run);
	uint64_t lines = 0;
	struct previewed_run held = decoder_held_run(run->hold, run->ranges, run->count,
						     &cache->hints[(unsigned)run->cpu % HEADS]);
	if (held.store && held.store != cache->paths)
		follow_paths(cache, held.store);
	for (struct position at = start_of(held); at.left.start < at.left.end;) {
		uint32_t entries[2 * GROUP];
		size_t found = find_entries(cache, run->thread_state, &at, entries);
		size_t size = list_bodies(cache, entries, found);
		size += cache->bodies.count * head->size;
		line_copy(text_reserve(text, size + LINE_COPY_OVERSHOOT), head,
			  (const char *)cache->store, cache->bodies.items, cache->bodies.count);
		text->size += size;
		lines += cache->bodies.count;
	}
	return lines;
}

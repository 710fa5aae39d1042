/*
 * The native engine's hot loop. It takes groups of packets from the scanner, and looks their atoms
 * up as paths. What is not found is walked through the blocks' links, and only a missing link or a
 * surprise goes to walk.c.
 */
#include "decoder/native/native.h"

#define INLINE static inline __attribute__((always_inline))

enum {
	MOST_ATOMS = 64,
	MOST_IN_PACKET = 24,
	MOST_PREFETCHED = 48,
	RANGES_AT_ONCE = 1024, /* that room is made for */
};

/* The groups of one scan. */
struct groups {
	struct packet_group *next;
	const struct packet_group *end;
	const struct packet_group *prefetched; /* the first whose search is not */
	uint64_t origin;                       /* plus a pointer into the trace, its position */
};

/* Adds atom packets to those that wait, for as long as any packet would fit. */
INLINE const uint8_t *gather(struct native *native, const uint8_t *at, const uint8_t *end)
{
	uint64_t atoms = native->atoms;
	unsigned count = native->atom_count;
	for (; at < end && *at >= PACKET_FIRST_ATOM_HEADER && count <= MOST_ATOMS - MOST_IN_PACKET;
	     at++) {
		uint32_t entry = packet_atoms[*at - PACKET_FIRST_ATOM_HEADER];
		atoms |= (uint64_t)(entry >> 8) << count;
		count += entry & 0xff;
	}
	native->atoms = atoms;
	native->atom_count = count;
	return at;
}

/* Walks the atoms that wait, at one load for each, up to a missing link. */
INLINE void follow_links_as(struct native *native, bool has_return_stack)
{
	struct batch_builder *builder = &native->engine.builder;
	struct range *ranges = batch_reserve_ranges(builder->batch, MOST_ATOMS);
	struct range *out = ranges + builder->batch->ranges.count;
	struct block *block = native->block;
	uint64_t bias = native->bias, atoms = native->atoms;
	unsigned count = native->atom_count;
	uint32_t instructions = builder->run_instructions;
	for (; count; count--, atoms >>= 1) {
		struct block *next =
		    atomic_load_explicit(&block->next[atoms & 1], memory_order_acquire);
		if (!next)
			break;
		*out++ = (struct range){block, (bias + block->offset) | (atoms & 1)};
		instructions += block->instructions;
		if (has_return_stack)
			return_stack_note(&native->returns, block, bias + block->offset, atoms & 1);
		block = next;
	}
	native->block = block;
	native->atoms = atoms;
	native->atom_count = count;
	builder->run_instructions = instructions;
	builder->batch->ranges.count = (size_t)(out - ranges);
}

/* Walks what can be gathered at once. */
static const uint8_t *follow_links(struct native *native, const uint8_t *at, const uint8_t *end)
{
	at = gather(native, at, end);
	if (native->has_return_stack)
		follow_links_as(native, true);
	else
		follow_links_as(native, false);
	return at;
}

/* Walks all atoms up to the next other packet. `origin` plus a pointer is its position. */
static const uint8_t *walk_atoms(struct native *native, const uint8_t *at, const uint8_t *end,
				 uint64_t origin)
{
	while (native->atom_count || (at < end && *at >= PACKET_FIRST_ATOM_HEADER)) {
		at = follow_links(native, at, end);
		batch_builder_limit_run(&native->engine.builder);
		if (!native->atom_count)
			continue;
		native->atom_count--;
		bool taken = native->atoms & 1;
		native->atoms >>= 1;
		walk_atom(native, taken, origin + (uintptr_t)at - 1);
		if (native->block == &native_no_block && !native->has_pc && !native->rejoin.count)
			native->atoms = native->atom_count = 0;
	}
	return at;
}

/* A copy of the exact length would cost a mispredicted branch. */
INLINE void copy_ranges(const struct path *path, uint32_t count, uint64_t address,
			struct range *out)
{
	typedef uint64_t two_ranges __attribute__((vector_size(32), aligned(8), may_alias));
	const struct path_range *from = path->ranges;
	two_ranges first = {(uintptr_t)path->first, address, (uintptr_t)path->first, address};
	two_ranges *to = (void *)out, *end = (void *)(out + count);
	do {
#pragma GCC unroll 8
		for (int i = 0; i < PATH_COPY_RANGES / 2; i++, from += 2)
			*to++ = first + (two_ranges){(uint64_t)from[0].block,
						     (uint64_t)from[0].start_and_taken,
						     (uint64_t)from[1].block,
						     (uint64_t)from[1].start_and_taken};
	} while (to < end);
}

INLINE void fill_as(struct path_store *store, const struct path_use *use,
		    const struct path_use *end, struct range *ranges)
{
	for (const struct path_use *ahead = use; ahead < end; ahead++)
		__builtin_prefetch(path_at(store, ahead->path.place));
	for (; use < end; use++)
		copy_ranges(path_at(store, use->path.place), use->path.count, use->address,
			    ranges + use->start);
}

#ifdef __x86_64__
static __attribute__((target("avx2"))) void fill_avx2(struct path_store *store,
						      const struct path_use *use,
						      const struct path_use *end,
						      struct range *ranges)
{
	fill_as(store, use, end, ranges);
}
#endif

static void fill(struct path_store *store, const struct path_use *use, const struct path_use *end,
		 struct range *ranges)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2")) {
		fill_avx2(store, use, end, ranges);
		return;
	}
#endif
	fill_as(store, use, end, ranges);
}

/* The batch's ranges, under the open run's instructions. */
static uint64_t counts_of(const struct batch_builder *builder)
{
	return builder->batch->ranges.count | (uint64_t)builder->run_instructions << 32;
}

/* Takes groups from pc for as long as their paths are among the recent ones, and there is room. */
static __attribute__((noinline)) struct packet_group *
take_recent(struct native *native, struct packet_group *group, const struct packet_group *end)
{
	struct batch_builder *builder = &native->engine.builder;
	struct batch *batch = builder->batch;
	const struct paths *paths = &native->engine.locator->paths;
	uint32_t limit = (uint32_t)MIN(builder->run_start + batch_builder_run_ranges(builder),
				       batch->ranges.count + RANGES_AT_ONCE);
	batch_reserve_ranges(batch, RANGES_AT_ONCE + PATH_MOST_RANGES + PATH_COPY_RANGES);
	vec_reserve(&batch->path_uses, (size_t)(end - group));
	struct path_use *first = batch->path_uses.items + batch->path_uses.count, *use = first;
	const struct recent_paths recents = paths->recent;
	uint64_t address = native->pc, counts = counts_of(builder);
	uint32_t view_id = locator_view_id(native->engine.locator, address);
	for (; (uint32_t)counts < limit; group++, use++) {
		const struct recent_path *recent = recent_path_at(recents, group->recent_place);
		uint64_t packets = group->packets, given = group->address, path;
		if (!recent_path_is(recent, address, packets, view_id))
			break;
		memcpy(&path, &recent->path, sizeof path);
		memcpy(&use->path, &path, sizeof path);
		use->address = address;
		use->start = (uint32_t)counts;
		group->counts = counts += path & UINT64_C(0xffff000000ff);
		address += (uint64_t)(int64_t)recent->step;
		address = packets >> 63 ? given : address;
	}
	native->pc = address;
	if (use > first)
		native->block = (struct block *)&native_no_block;
	batch->ranges.count = (uint32_t)counts;
	builder->run_instructions = (uint32_t)(counts >> 32);
	if (!builder->skips_paths)
		fill(paths->store, first, use, batch->ranges.items);
	if (builder->lists_paths)
		batch->path_uses.count += (size_t)(use - first);
	return group;
}

/* A path that is not recent takes a chain of cache misses to find. This overlaps those of many. */
static const struct packet_group *prefetch_searches(const struct native *native,
						    const struct packet_group *group,
						    const struct packet_group *end)
{
	struct locator *locator = native->engine.locator;
	const struct recent_paths recents = locator->paths.recent;
	uint64_t addresses[MOST_PREFETCHED], packets[MOST_PREFETCHED], address = native->pc;
	size_t count = 0;
	for (; group < end && count < MOST_PREFETCHED; group++) {
		const struct recent_path *recent = recent_path_at(recents, group->recent_place);
		uint64_t given = group->address;
		addresses[count] = address;
		packets[count] = group->packets;
		count += ((recent->address ^ address) | (recent->packets ^ group->packets)) != 0;
		address += (uint64_t)(int64_t)recent->step;
		address = group_has_address(group) ? given : address;
	}
	for (size_t i = 0; i < count; i++) {
		__builtin_prefetch(locator_cache_slot(locator, addresses[i]));
		paths_prefetch_slot(&locator->paths, addresses[i], packets[i]);
	}
	for (size_t i = 0; i < count; i++) {
		locator_prefetch_block(locator, addresses[i]);
		paths_prefetch_path(&locator->paths, addresses[i], packets[i]);
	}
	return group;
}

enum search {
	PATH_FOUND,  /* and it is now among the recent ones */
	PATH_WALKED, /* the group is taken */
	PATH_STUCK,  /* the engine's state says where */
};

/* An address is looked up only once atoms follow it, as in walk.c: that may load a file. */
static enum search search(struct native *native, struct packet_group *group, const uint8_t **at)
{
	struct locator *locator = native->engine.locator;
	struct batch_builder *builder = &native->engine.builder;
	struct path_key key = {native->pc, group->packets, locator_view_id(locator, native->pc),
			       group->recent_place};
	/* A path would not push its calls on a return stack. */
	bool has_paths = !native->has_return_stack && group_atoms(group);
	if (has_paths && paths_recall(&locator->paths, key))
		return PATH_FOUND;
	struct absence absence;
	struct block *block = native->block;
	if (block == &native_no_block)
		block = group_atoms(group) ? locator_block(locator, key.address, &absence) : NULL;
	if (has_paths && block && paths_find(&locator->paths, block, key))
		return PATH_FOUND;

	*at = group_begin(&native->scanner, group);
	native->block = block ? block : (struct block *)&native_no_block;
	if (!block)
		return PATH_STUCK;
	native->bias = key.address - block->offset;
	size_t start = builder->batch->ranges.count;
	const uint8_t *stop = group_atoms_end(&native->scanner, group);
	do
		*at = follow_links(native, *at, stop);
	while (*at < stop && !native->atom_count);
	if (native->atom_count || !group_atoms(group) ||
	    (native->block == &native_target_due) != group_has_address(group))
		return PATH_STUCK;

	int64_t step =
	    group_has_address(group) ? 0 : (int64_t)(native->block->offset - block->offset);
	group->counts = counts_of(builder);
	native->pc = group_has_address(group) ? group->address : key.address + (uint64_t)step;
	if (group_has_address(group))
		native->block = (struct block *)&native_no_block;
	if (has_paths)
		paths_offer(&locator->paths, key.packets, builder->batch->ranges.items + start,
			    (uint32_t)(group->counts - start), step);
	return PATH_WALKED;
}

static struct stamp stamp_after(const struct native *native, const struct packet_group *group,
				uint64_t value)
{
	return (struct stamp){value, (uint32_t)(group->counts - native->engine.builder.run_start),
			      (uint32_t)(group->counts >> 32)};
}

static size_t list_stamps(struct native *native, const struct packet_group *group,
			  const struct packet_group *end, struct stamp *restrict out)
{
	uint64_t value = native->parser.timestamp;
	size_t count = 0;
	for (; group < end; group++) {
		value = group_stamp(&native->scanner, group, value);
		out[count] = stamp_after(native, group, value);
		count += group_stamp_size(&native->scanner, group) >> 1;
	}
	native->parser.timestamp = value;
	return count;
}

/* Of all timestamps, only the last and the last long one leave bits in the value. */
static size_t list_last_stamp(struct native *native, const struct packet_group *first,
			      const struct packet_group *end, struct stamp *out)
{
	const struct group_scanner *scanner = &native->scanner;
	while (end > first && !group_stamp_size(scanner, end - 1))
		end--;
	if (end == first)
		return 0;
	const struct packet_group *last = end - 1, *longer = last;
	while (longer > first && group_stamp_size(scanner, longer) < 3)
		longer--;
	native->parser.timestamp =
	    group_stamp(scanner, last, group_stamp(scanner, longer, native->parser.timestamp));
	*out = stamp_after(native, last, native->parser.timestamp);
	return 1;
}

/* Tells the builder of the addresses and timestamps in groups that were taken. */
static void commit(struct native *native, const struct packet_group *first,
		   const struct packet_group *end, uint64_t origin)
{
	struct batch_builder *builder = &native->engine.builder;
	for (const struct packet_group *group = end; group-- > first;)
		if (group_has_address(group)) {
			builder->unconfirmed = (uint32_t)group->counts;
			builder->unconfirmed_position =
			    origin + (uintptr_t)group_atoms_end(&native->scanner, group);
			break;
		}
	if (builder->stamps_kept == STAMPS_NONE)
		return;
	struct batch *batch = builder->batch;
	struct stamp *stamps =
	    vec_reserve(&batch->stamps, (size_t)(end - first)) + batch->stamps.count;
	batch_builder_add_stamps(builder,
				 builder->stamps_kept == STAMPS_ALL || builder->awaiting_stamp
				     ? list_stamps(native, first, end, stamps)
				     : list_last_stamp(native, first, end, stamps));
}

/* Gives where in the next group it is stuck, or NULL if the groups have ended or the run is full.
 */
static const uint8_t *take_plain_groups(struct native *native, struct groups *groups)
{
	const struct batch_builder *builder = &native->engine.builder;
	walk_look_again(native);
	for (;;) {
		if (!native->has_return_stack)
			groups->next = take_recent(native, groups->next, groups->end);
		if (groups->next == groups->end || batch_builder_run_is_full(builder))
			break;
		if (groups->next >= groups->prefetched && !native->has_return_stack)
			groups->prefetched = prefetch_searches(native, groups->next, groups->end);
		const uint8_t *at;
		enum search found = search(native, groups->next, &at);
		if (found == PATH_STUCK)
			return at;
		groups->next += found == PATH_WALKED;
	}
	native->block = (struct block *)&native_no_block;
	return NULL;
}

static bool next_address_is_known(const struct native *native)
{
	return native->has_pc && native->block != &native_target_due &&
	       native->parser.context.aarch64 && !native->engine.builder.losing;
}

/* The address and the timestamp of a group whose atoms walk.c has taken. */
static void take_tail(struct native *native, const struct packet_group *group, uint64_t origin)
{
	const struct group_scanner *scanner = &native->scanner;
	if (group_has_address(group))
		walk_address(native, group->address,
			     origin + (uintptr_t)group_atoms_end(scanner, group));
	if (group_stamp_size(scanner, group)) {
		native->parser.timestamp = group_stamp(scanner, group, native->parser.timestamp);
		batch_builder_timestamp(&native->engine.builder, native->parser.timestamp);
	}
}

/* Gives where the last one ends, or the atoms that go on from it. */
static const uint8_t *take_groups(struct native *native, struct groups groups, const uint8_t *end)
{
	const struct group_scanner *scanner = &native->scanner;
	while (groups.next < groups.end) {
		const struct packet_group *first = groups.next;
		const uint8_t *at = group_begin(scanner, first);
		if (next_address_is_known(native)) {
			at = take_plain_groups(native, &groups);
			commit(native, first, groups.next, groups.origin);
			batch_builder_limit_run(&native->engine.builder);
		}
		if (!at)
			continue;
		at = walk_atoms(native, at, end, groups.origin);
		while (groups.next < groups.end && group_atoms_end(scanner, groups.next) < at)
			groups.next++;
		if (groups.next == groups.end)
			return at;
		take_tail(native, groups.next++, groups.origin);
	}
	return group_end(scanner, groups.end - 1);
}

const uint8_t *native_fast_path(struct native *native, const uint8_t *at, const uint8_t *end,
				uint64_t position)
{
	uint64_t origin = position - (uintptr_t)at;
	if (native->atom_count)
		at = walk_atoms(native, at, end, origin);
	struct packet_group scanned[GROUPS_WINDOW];
	for (size_t count; (count = group_scanner_scan(
				&native->scanner, &native->parser, &native->engine.locator->paths,
				(struct bytes){at, (size_t)(end - at)}, scanned));) {
		scanned[count] = (struct packet_group){.packets = UINT64_MAX}; /* matches no path */
		at = take_groups(native, (struct groups){scanned, scanned + count, scanned, origin},
				 end);
	}
	return walk_atoms(native, at, end, origin);
}

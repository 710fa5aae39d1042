/*
 * The native engine's hot loop. It takes groups of packets from the scanner, and looks their atoms
 * up as paths. What is not found is walked through the blocks' links, and only a missing link or a
 * surprise goes to walk.c.
 */
#include "decoder/native/native.h"

enum {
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
		path_uses_fill(paths->store, first, use, batch->ranges.items);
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
		*at = links_follow(native, *at, stop);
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
		at = links_walk(native, at, end, groups.origin);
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
		at = links_walk(native, at, end, origin);
	struct packet_group scanned[GROUPS_WINDOW];
	for (size_t count; (count = group_scanner_scan(
				&native->scanner, &native->parser, &native->engine.locator->paths,
				(struct bytes){at, (size_t)(end - at)}, scanned));) {
		scanned[count] = (struct packet_group){.packets = UINT64_MAX}; /* matches no path */
		at = take_groups(native, (struct groups){scanned, scanned + count, scanned, origin},
				 end);
	}
	return links_walk(native, at, end, origin);
}

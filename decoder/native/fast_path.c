/*
 * The native engine's hot loop. Nearly all trace is a few atom packets, an address and perhaps a
 * timestamp, over and over. What costs is mispredicted branches and chains of loads, so one turn of
 * the loop takes all three with no branch on their sizes, and looks the atoms up as a path.
 */
#include "decoder/native/native.h"

#define INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define NO_VIEW (UINT64_C(1) << 32) /* matches no entry */
#define EACH_BYTE UINT64_C(0x0101010101010101)

enum {
	MOST_ATOMS = 64,
	MOST_IN_PACKET = 24,
	MOST_IN_TURN = MOST_ATOMS + PATH_PACKETS * MOST_IN_PACKET,
	LONGEST_ADDRESS = 9,
	LONGEST_STAMP = 5, /* that is taken here */
	LONGEST_TURN = PATH_PACKETS + LONGEST_ADDRESS + LONGEST_STAMP,
	FIRST_ADDRESS_HEADER = 0x90,
	STAMP_HEADER = 0x02,
	NO_HEADER = 0x100, /* matches no byte */
};

/* Which bits of an earlier address stay, and which of the payload's take the place of the rest. */
struct address_form {
	uint64_t kept, payload;
	uint64_t earlier;
	uint64_t size; /* 0 if the packet is not an A64 address alone */
};

#define FORM(header, more) [2 * ((header)-FIRST_ADDRESS_HEADER) + (more)]
#define BOTH(header, ...) FORM(header, 0) = {__VA_ARGS__}, FORM(header, 1) = {__VA_ARGS__}

/* By the header, and by the top bit of the byte after it. */
static const struct address_form address_forms[32] = {
    BOTH(0x90, UINT64_MAX, 0, 0, 1),
    BOTH(0x91, UINT64_MAX, 0, 1, 1),
    BOTH(0x92, UINT64_MAX, 0, 2, 1),
    FORM(0x95, 0) = {~UINT64_C(0x1ff), 0x7f, 0, 2},
    FORM(0x95, 1) = {~UINT64_C(0x1ffff), 0xff7f, 0, 3},
    BOTH(0x9a, ~UINT64_C(0xffffffff), 0xffff7f7f, 0, 5),
    BOTH(0x9d, 0, ~UINT64_C(0x8080), 0, 9),
};

/* The payload's first byte goes two bits up, and its second one bit. */
INLINE uint64_t address_in(const struct address_form *form, uint64_t payload, const uint64_t *known)
{
	payload &= form->payload;
	return (known[form->earlier] & form->kept) + payload + (uint16_t)payload +
	       2 * (uint64_t)(uint8_t)payload;
}

/* The same as the form's size, with no load: the next packet waits for it. */
INLINE size_t address_size(uint64_t packet)
{
	const uint64_t by_header = 0x0090050000200111; /* a digit each, from the right */
	return (by_header >> (4 * packet & 63) & 15) + ((packet & 0x80ff) == 0x8095);
}

INLINE uint64_t word_at(const uint8_t *at)
{
	uint64_t word;
	memcpy(&word, at, sizeof word);
	return word;
}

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
INLINE void follow_links(struct native *native, bool has_return_stack)
{
	struct batch_builder *builder = &native->engine.builder;
	struct range *ranges = builder->batch->ranges.items;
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
static const uint8_t *walk_packets(struct native *native, const uint8_t *at, const uint8_t *end)
{
	at = gather(native, at, end);
	if (native->has_return_stack)
		follow_links(native, true);
	else
		follow_links(native, false);
	return at;
}

/* Walks the packets that no path was found for, and offers them as one. */
static const uint8_t *walk_new_path(struct native *native, const uint8_t *at, const uint8_t *stop,
				    uint64_t packets)
{
	struct batch_builder *builder = &native->engine.builder;
	size_t start = builder->batch->ranges.count;
	do {
		at = gather(native, at, stop);
		follow_links(native, false);
	} while (at < stop && !native->atom_count);
	if (native->atom_count)
		return at;
	const struct range *ranges = builder->batch->ranges.items + start;
	int64_t step = native->block == &native_target_due
			   ? PATH_TARGET_DUE
			   : (int64_t)(native->block->offset - ranges->block->offset);
	paths_offer(&native->engine.locator->paths, packets, ranges,
		    (uint32_t)(builder->batch->ranges.count - start), step);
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

/* What take_turns works on. The size is the open run's: its instructions, over its ranges. */
struct loop {
	const uint8_t *at, *end;
	uint64_t address, size;
	struct range *run;
	struct stamp *stamp;
	struct path_use *use;
	const uint8_t *confirmed_at; /* the last address packet, or NULL */
	uint64_t confirmed_size;
};

/* After an indirect branch, the loop's address is odd and means nothing. */
INLINE bool target_is_due(uint64_t address)
{
	return address & PATH_TARGET_DUE;
}

static void save_size(struct batch_builder *builder, uint64_t size)
{
	builder->batch->ranges.count = builder->run_start + (uint32_t)size;
	builder->run_instructions = (uint32_t)(size >> 32);
}

static uint64_t size_of_run(const struct batch_builder *builder)
{
	return (builder->batch->ranges.count - builder->run_start) |
	       (uint64_t)builder->run_instructions << 32;
}

enum search {
	PATH_FOUND,  /* and it is now among the recent ones */
	PATH_WALKED, /* the loop has moved past it */
	PATH_STUCK,  /* the engine's state says where, for the slow path */
};

/* An address is looked up only once atoms follow it, as in the slow path: that may load a file. */
static __attribute__((noinline)) enum search search(struct native *native, struct loop *loop,
						    size_t size, uint64_t packets)
{
	struct locator *locator = native->engine.locator;
	struct absence absence;
	struct block *block = locator_block(locator, loop->address, &absence);
	uint32_t place =
	    block && !native->has_return_stack ? paths_find(&locator->paths, block, packets) : 0;
	if (place) {
		const struct path *path = path_at(locator->paths.store, place);
		locator->paths.recent[paths_recent_index(loop->address, packets)] =
		    (struct recent_path){loop->address,
					 packets,
					 locator_view_id(locator, loop->address),
					 {path->count, place & 0xffffff},
					 path->instructions,
					 path->step};
		return PATH_FOUND;
	}
	save_size(&native->engine.builder, loop->size);
	native->pc = loop->address;
	native->block = block ? block : (struct block *)&native_no_block;
	if (!block)
		return PATH_STUCK;
	native->bias = loop->address - block->offset;
	loop->at = native->has_return_stack
		       ? walk_packets(native, loop->at, loop->end + LONGEST_TURN)
		       : walk_new_path(native, loop->at, loop->at + size, packets);
	loop->size = size_of_run(&native->engine.builder);
	loop->address = native->block == &native_target_due ? PATH_TARGET_DUE
							    : native->bias + native->block->offset;
	return native->atom_count || loop->at > loop->end + PATH_PACKETS ? PATH_STUCK : PATH_WALKED;
}

/* Takes a timestamp of more than one byte. Gives the packet's size, or 0 if it is long. */
static size_t parse_stamp(const uint8_t *at, uint64_t *stamp)
{
	uint64_t bits = 0;
	for (size_t size = 1; size < LONGEST_STAMP; size++) {
		bits |= (uint64_t)(at[size] & 0x7f) << 7 * (size - 1);
		if (at[size] < 0x80) {
			*stamp = *stamp >> 7 * size << 7 * size | bits;
			return size + 1;
		}
	}
	return 0;
}

/* Gives the place for the next. Mostly only the low seven bits of a timestamp change. */
INLINE struct stamp *take_stamp(const uint8_t **at, unsigned header, uint64_t *value, uint64_t size,
				struct stamp *stamp)
{
	/* What comes is mostly this or atoms, which the top bit tells apart soonest. */
	int64_t absent = (int64_t)(int8_t) * *at >> 63;
	uint64_t start = (word_at(*at) & 0x80ff) ^ header;
	if (LIKELY(!(start & ~(uint64_t)absent))) {
		*value ^= (*value ^ (*at)[1]) & 0x7f & ~(uint64_t)absent;
		*at += 2 + 2 * absent;
	} else {
		size_t taken = start == 0x8000 ? parse_stamp(*at, value) : 0;
		absent = -!taken;
		*at += taken;
	}
	*stamp = (struct stamp){*value, (uint32_t)size, (uint32_t)(size >> 32)};
	return stamp + 1 + absent;
}

enum output {
	FILLS = 1, /* the paths' ranges */
	LISTS = 2, /* the paths */
};

/* With a return stack no entry matches, since a path would not push its calls. */
static uint64_t view_id_at(const struct native *native, uint64_t address)
{
	return native->has_return_stack ? NO_VIEW
					: locator_view_id(native->engine.locator, address);
}

/* False if it is stuck. */
/* NOLINTBEGIN(readability-function-cognitive-complexity): its state must stay in registers */
INLINE bool take_turns_as(struct native *native, struct loop *loop, unsigned output)
{
	struct batch_builder *builder = &native->engine.builder;
	struct recent_path *recents = native->engine.locator->paths.recent;
	uint64_t view_id = view_id_at(native, loop->address);
	unsigned stamp_header = builder->awaiting_stamp ? NO_HEADER : STAMP_HEADER;
	const uint8_t *at = loop->at;
	uint64_t address = loop->address, size = loop->size;
	struct stamp *stamp = loop->stamp;
	struct path_use *use = loop->use;
	bool stuck = false;

	while (at <= loop->end && (uint32_t)size < BATCH_RUN_RANGES) {
		uint64_t word = word_at(at);
		uint64_t others = ~(word & word << 1 & UINT64_MAX >> 1) & 0x80 * EACH_BYTE;
		size_t atom_bytes = (size_t)__builtin_ctzll(others) / 8;
		uint64_t packets = word & (others ^ (others - 1)) >> 8;
		const struct recent_path *recent = &recents[paths_recent_index(address, packets)];
		if (LIKELY(recent->address == address && recent->packets == packets &&
			   recent->view_id == view_id)) {
			if (output & FILLS)
				copy_ranges(path_at(native->engine.locator->paths.store,
						    recent->path.place),
					    recent->path.count, address,
					    loop->run + (uint32_t)size);
			if (output & LISTS) {
				memcpy(&use->path, &recent->path, sizeof use->path);
				use->start = (uint32_t)(size + builder->run_start);
				use++->address = address;
			}
			size += recent->path.count | (uint64_t)recent->instructions << 32;
			at += atom_bytes;
			address += (uint64_t)(int64_t)recent->step;
		} else {
			if (!atom_bytes)
				break;
			loop->at = at;
			loop->address = address;
			loop->size = size;
			view_id = view_id_at(native, address);
			enum search found = search(native, loop, atom_bytes, packets);
			at = loop->at;
			address = loop->address;
			size = loop->size;
			if (found == PATH_FOUND)
				continue;
			if ((stuck = found == PATH_STUCK))
				break;
		}

		size_t header = *at - (size_t)FIRST_ADDRESS_HEADER;
		if (LIKELY(header < COUNT_OF(address_forms) / 2)) {
			uint64_t payload = word_at(at + 1);
			const struct address_form *form =
			    &address_forms[2 * header + (payload >> 7 & 1)];
			uint64_t given = address_in(form, payload, native->parser.addresses);
			if (!LIKELY(form->size) ||
			    (!LIKELY(target_is_due(address)) && given != address))
				break;
			packet_push_address(&native->parser, given);
			loop->confirmed_size = size;
			loop->confirmed_at = at;
			at += address_size(word_at(at));
			address = given;
		} else if (target_is_due(address)) {
			break;
		}

		uint64_t value = native->parser.timestamp;
		stamp = take_stamp(&at, stamp_header, &value, size, stamp);
		native->parser.timestamp = value;
	}
	loop->at = at;
	loop->address = address;
	loop->size = size;
	loop->stamp = stamp;
	loop->use = use;
	return !stuck;
}
/* NOLINTEND(readability-function-cognitive-complexity) */

INLINE bool take_turns(struct native *native, struct loop *loop)
{
	const struct batch_builder *builder = &native->engine.builder;
	return builder->skips_paths   ? take_turns_as(native, loop, LISTS)
	       : builder->lists_paths ? take_turns_as(native, loop, FILLS | LISTS)
				      : take_turns_as(native, loop, FILLS);
}

#ifdef __x86_64__
static __attribute__((target("avx2,bmi,bmi2"))) bool take_turns_avx2(struct native *native,
								     struct loop *loop)
{
	return take_turns(native, loop);
}
#endif

static bool take_turns_at_best(struct native *native, struct loop *loop)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
		return take_turns_avx2(native, loop);
#endif
	return take_turns(native, loop);
}

/* Carries the engine's state into the loop and out again. The next address must be known. */
static const uint8_t *run_loop(struct native *native, const uint8_t *at, const uint8_t *end,
			       uint64_t origin)
{
	struct batch_builder *builder = &native->engine.builder;
	struct batch *batch = builder->batch;
	vec_reserve(&batch->stamps, BATCH_RUN_RANGES + 1);
	vec_reserve(&batch->path_uses, builder->lists_paths ? BATCH_RUN_RANGES : 0);
	walk_look_again(native);
	struct loop loop = {at,
			    end - LONGEST_TURN,
			    native->pc,
			    size_of_run(builder),
			    .run = batch->ranges.items + builder->run_start,
			    .stamp = batch->stamps.items + batch->stamps.count,
			    .use = batch->path_uses.items + batch->path_uses.count};
	if (take_turns_at_best(native, &loop)) {
		native->block = (struct block *)(target_is_due(loop.address) ? &native_target_due
									     : &native_no_block);
		native->pc = loop.address;
	}
	if (loop.confirmed_at) {
		builder->unconfirmed = builder->run_start + (uint32_t)loop.confirmed_size;
		builder->unconfirmed_position = origin + (uintptr_t)loop.confirmed_at;
	}
	save_size(builder, loop.size);
	batch->path_uses.count = (size_t)(loop.use - batch->path_uses.items);
	batch_builder_add_stamps(builder,
				 (size_t)(loop.stamp - batch->stamps.items) - batch->stamps.count);
	return loop.at;
}

static bool can_run_loop(const struct native *native)
{
	return native->has_pc && !target_is_due(native->pc) &&
	       native->block != &native_target_due && !native->atom_count &&
	       native->parser.context.aarch64 && !native->engine.builder.losing;
}

const uint8_t *native_fast_path(struct native *native, const uint8_t *at, const uint8_t *end,
				uint64_t position)
{
	struct batch_builder *builder = &native->engine.builder;
	struct batch *batch = builder->batch;
	uint64_t origin = position - (uintptr_t)at;
	while (native->atom_count || (at < end && *at >= PACKET_FIRST_ATOM_HEADER)) {
		vec_reserve(&batch->ranges, BATCH_RUN_RANGES + MOST_IN_TURN + PATH_COPY_RANGES);
		const uint8_t *from = at;
		if (can_run_loop(native) && end - at >= LONGEST_TURN)
			at = run_loop(native, at, end, origin);
		if (at == from || native->atom_count)
			at = walk_packets(native, at, end);
		if (batch->ranges.count - builder->run_start >= BATCH_RUN_RANGES)
			batch_builder_end_run(builder, RUN_CONTINUES, 0, 0);
		if (native->atom_count)
			break;
	}
	return at;
}

/* Walks atoms through the links between blocks. A missing link goes to walk.c, which makes it. */
#include "decoder/native/native.h"

#define INLINE static inline __attribute__((always_inline))

enum {
	MOST_ATOMS = 64,
	MOST_IN_PACKET = 24,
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
INLINE void follow(struct native *native, bool has_return_stack)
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

const uint8_t *links_follow(struct native *native, const uint8_t *at, const uint8_t *end)
{
	at = gather(native, at, end);
	if (native->has_return_stack)
		follow(native, true);
	else
		follow(native, false);
	return at;
}

const uint8_t *links_walk(struct native *native, const uint8_t *at, const uint8_t *end,
			  uint64_t origin)
{
	while (native->atom_count || (at < end && *at >= PACKET_FIRST_ATOM_HEADER)) {
		at = links_follow(native, at, end);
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

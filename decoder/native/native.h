/* The native engine's state, shared by its packet handling and its hot loop. */
#ifndef DECODER_NATIVE_NATIVE_H
#define DECODER_NATIVE_NATIVE_H

#include "decoder/engine.h"
#include "decoder/native/packet_groups.h"
#include "decoder/native/rejoin.h"

/* Trace units keep 15 entries at most. */
enum {
	RETURN_STACK_SIZE = 16
};

struct return_stack {
	uint64_t addresses[RETURN_STACK_SIZE];
	unsigned top, depth;
	unsigned stale;   /* so many of the oldest are from before code that could not be walked */
	bool just_pushed; /* by the last atom */
};

struct native {
	struct engine engine;
	struct packet_parser parser;

	/* What runs next: a block at bias + its offset, or one of the two stand-ins below. */
	struct block *block;
	uint64_t bias;
	uint64_t pc; /* with native_no_block, if has_pc */
	bool has_pc;
	struct rejoin rejoin; /* without either, the paths of which one runs */
	uint8_t last_kind;    /* enum waypoint_kind of the last range in earlier batches */

	uint64_t atoms; /* parsed but not yet walked, oldest in bit 0 */
	unsigned atom_count;

	bool has_return_stack;
	struct return_stack returns;
	struct absence returns_lost; /* why the stack may lack entries; its cause is COUNT if not */

	/* An exception or Q packet whose address is due. Its size is 0 if there is none. */
	struct packet unfinished;

	struct group_scanner scanner;
};

/* Their links are NULL, so the hot loop needs no other test to leave them to the slow path. */
extern const struct block native_no_block, native_target_due;

bool native_supports(const struct trace_unit *);

/* Decodes bytes under one version, with no known address at first, for the batch's losses. */
void native_try(const struct trace_unit *, const struct packet_parser *, struct bytes,
		struct locator *, struct version, struct batch *);

/*
 * Takes the atoms that wait, then atoms, plain addresses and short timestamps. Gives where it
 * stopped, which is at no atom. `position` is that of `at`.
 */
const uint8_t *native_fast_path(struct native *, const uint8_t *at, const uint8_t *end,
				uint64_t position);

/* Walks as many atoms as can wait at once, up to a missing link. Gives where their packets end. */
const uint8_t *links_follow(struct native *, const uint8_t *at, const uint8_t *end);

/* Walks all atoms up to the next other packet. `origin` plus a pointer is its position. */
const uint8_t *links_walk(struct native *, const uint8_t *at, const uint8_t *end, uint64_t origin);

/* The slow path: what packets mean for the walk through the code. */
void walk_forget(struct native *);
void walk_look_again(struct native *);
void walk_atom(struct native *, bool taken, uint64_t position);
void walk_address(struct native *, uint64_t address, uint64_t position);
void walk_exception(struct native *, struct packet, uint64_t return_address, uint64_t position);
void walk_source_address(struct native *, uint64_t source, uint64_t position);
void walk_q(struct native *, struct packet, uint64_t next, uint64_t position);

static inline void return_stack_note(struct return_stack *stack, const struct block *block,
				     uint64_t start, bool taken)
{
	stack->just_pushed = taken && waypoint_is_call(block->kind);
	if (stack->just_pushed) {
		stack->addresses[++stack->top % RETURN_STACK_SIZE] = start + block->size;
		stack->depth += stack->depth < RETURN_STACK_SIZE;
	}
}

#endif

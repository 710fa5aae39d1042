/* The instructions that trace reports on: each one takes an atom. */
#ifndef ARCH_ARM64_WAYPOINT_H
#define ARCH_ARM64_WAYPOINT_H

#include <stdbool.h>
#include <stdint.h>

enum isa {
	ISA_A64,
	ISA_A32,
	ISA_T32,
};

enum waypoint_kind {
	WAYPOINT_NONE,
	WAYPOINT_BARRIER, /* ISB, TSTART and traced waits: an atom, but no branch */
	WAYPOINT_JUMP,
	WAYPOINT_CALL,
	WAYPOINT_INDIRECT_JUMP,
	WAYPOINT_INDIRECT_CALL,
	WAYPOINT_RETURN,
	WAYPOINT_EXCEPTION_RETURN,
};

struct waypoint {
	enum waypoint_kind kind;
	bool conditional;
	int32_t displacement; /* from the instruction to its target, for a jump or a call */
	bool recent;          /* newer than OpenCSD 1.3, which walks past it */
};

/* waits_traced: the trace unit gives WFI and WFE an atom. */
struct waypoint waypoint_classify(uint32_t instruction, bool waits_traced);

/* Points a direct branch elsewhere, and leaves other instructions. False if it cannot reach. */
bool waypoint_set_displacement(uint32_t *instruction, uint64_t displacement);

static inline bool waypoint_is_call(enum waypoint_kind kind)
{
	return kind == WAYPOINT_CALL || kind == WAYPOINT_INDIRECT_CALL;
}

static inline bool waypoint_is_indirect(enum waypoint_kind kind)
{
	return kind >= WAYPOINT_INDIRECT_JUMP;
}

/* Some trace units call a branch to the next instruction not taken, though it has no condition. */
static inline bool waypoint_takes_atom(struct waypoint waypoint, bool taken)
{
	return taken || waypoint.conditional || waypoint.kind == WAYPOINT_BARRIER ||
	       (!waypoint_is_indirect(waypoint.kind) && waypoint.displacement == 4);
}

/* The length of the instruction whose first halfword this is. */
static inline unsigned isa_instruction_size(enum isa isa, uint16_t halfword)
{
	return isa == ISA_T32 && halfword < 0xe800 ? 2 : 4;
}

#endif

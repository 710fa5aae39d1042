/* What A32 and T32 branches do, beyond what OpenCSD tells of them. */
#ifndef ARCH_ARM64_AARCH32_H
#define ARCH_ARM64_AARCH32_H

#include "arch-arm64/waypoint.h"
#include "base/cursor.h"

/* Each takes one whole instruction. */

/* SUBS PC and its kin, LDM with the PC and ^, RFE and ERET. M-profile has none of them. */
bool aarch32_is_exception_return(enum isa, struct bytes instruction);

/* The target of B, BL, BLX, CBZ or CBNZ at that address, or 0 for any other instruction. */
uint32_t aarch32_direct_target(enum isa, struct bytes instruction, uint32_t address);

/* An IT instruction governs at most three others before a branch. */
enum {
	T32_IT_REACH = 2 + 3 * 4
};

/* Whether a T32 instruction that follows these bytes may be in an IT block, and so conditional. */
bool t32_may_follow_it(struct bytes before);

#endif

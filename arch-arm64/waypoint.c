#include "arch-arm64/waypoint.h"

#include <stddef.h>

#include "base/memory.h"

struct encoding {
	uint32_t mask, value;
	enum waypoint_kind kind;
	bool conditional;
	uint8_t offset_shift, offset_bits; /* of a direct branch's word offset */
	bool wait, recent;
};

/* The direct branches come first. */
static const struct encoding encodings[] = {
    {0xff000000, 0x54000000, WAYPOINT_JUMP, true, 5, 19, false, false},  /* B.cond, BC.cond */
    {0x7e000000, 0x34000000, WAYPOINT_JUMP, true, 5, 19, false, false},  /* CBZ, CBNZ */
    {0xfc000000, 0x94000000, WAYPOINT_CALL, false, 0, 26, false, false}, /* BL */
    {0xfc000000, 0x14000000, WAYPOINT_JUMP, false, 0, 26, false, false}, /* B */
    {0x7e000000, 0x36000000, WAYPOINT_JUMP, true, 5, 14, false, false},  /* TBZ, TBNZ */
    {0x7f00c000, 0x74000000, WAYPOINT_JUMP, true, 5, 9, false, true},    /* CB<cc>, register */
    {0xff008000, 0x74008000, WAYPOINT_JUMP, true, 5, 9, false, true},    /* CBB<cc>, CBH<cc> */
    {0x7f004000, 0x75000000, WAYPOINT_JUMP, true, 5, 9, false, true},    /* CB<cc>, immediate */
    {0xfffffc1f, 0xd65f0000, .kind = WAYPOINT_RETURN},                   /* RET */
    {0xfffffbff, 0xd65f0bff, .kind = WAYPOINT_RETURN},                   /* RETAA */
    {0xfffffbe0, 0xd65f0be0, .kind = WAYPOINT_RETURN, .recent = true},   /* RETAASPPCR */
    {0xffc0001f, 0x5500001f, .kind = WAYPOINT_RETURN, .recent = true},   /* RETAASPPC */
    {0xfffffc1f, 0xd61f0000, .kind = WAYPOINT_INDIRECT_JUMP},            /* BR */
    {0xfffff81f, 0xd61f081f, .kind = WAYPOINT_INDIRECT_JUMP},            /* BRAAZ */
    {0xfffff800, 0xd71f0800, .kind = WAYPOINT_INDIRECT_JUMP},            /* BRAA */
    {0xfffffc1f, 0xd63f0000, .kind = WAYPOINT_INDIRECT_CALL},            /* BLR */
    {0xfffff81f, 0xd63f081f, .kind = WAYPOINT_INDIRECT_CALL},            /* BLRAAZ */
    {0xfffff800, 0xd73f0800, .kind = WAYPOINT_INDIRECT_CALL},            /* BLRAA */
    {0xffffffff, 0xd69f03e0, .kind = WAYPOINT_EXCEPTION_RETURN},         /* ERET */
    {0xfffffbff, 0xd69f0bff, .kind = WAYPOINT_EXCEPTION_RETURN},         /* ERETAA */
    {0xfffffbff, 0xd6ff03e0, .kind = WAYPOINT_EXCEPTION_RETURN, .recent = true}, /* TEXIT */
    {0xfffff0ff, 0xd50330df, .kind = WAYPOINT_BARRIER},                          /* ISB */
    {0xffffffe0, 0xd5233060, .kind = WAYPOINT_BARRIER},                          /* TSTART */
    {0xffffffdf, 0xd503205f, .kind = WAYPOINT_BARRIER, .wait = true},            /* WFE, WFI */
    {0xffffffc0, 0xd5031000, .kind = WAYPOINT_BARRIER, .wait = true},            /* WFET, WFIT */
};

static int32_t displacement(uint32_t instruction, const struct encoding *encoding)
{
	if (!encoding->offset_bits)
		return 0;
	uint32_t sign = UINT32_C(1) << (encoding->offset_bits - 1);
	uint32_t words = instruction >> encoding->offset_shift & (2 * sign - 1);
	return ((int32_t)(words ^ sign) - (int32_t)sign) * 4;
}

struct waypoint waypoint_classify(uint32_t instruction, bool waits_traced)
{
	bool branch_or_system = (instruction & 0x1c000000) == 0x14000000;
	for (size_t i = 0; branch_or_system && i < COUNT_OF(encodings); i++) {
		const struct encoding *encoding = &encodings[i];
		if ((instruction & encoding->mask) == encoding->value &&
		    (waits_traced || !encoding->wait))
			return (struct waypoint){encoding->kind, encoding->conditional,
						 displacement(instruction, encoding),
						 encoding->recent};
	}
	return (struct waypoint){.kind = WAYPOINT_NONE};
}

bool waypoint_set_displacement(uint32_t *instruction, uint64_t displacement)
{
	for (const struct encoding *encoding = encodings; encoding->offset_bits; encoding++) {
		if ((*instruction & encoding->mask) != encoding->value)
			continue;
		uint64_t reach = UINT64_C(2) << encoding->offset_bits;
		uint32_t field = ((UINT32_C(1) << encoding->offset_bits) - 1)
				 << encoding->offset_shift;
		if (displacement + reach >= 2 * reach)
			return false;
		*instruction = (*instruction & ~field) |
			       ((uint32_t)(displacement >> 2 << encoding->offset_shift) & field);
		break;
	}
	return true;
}

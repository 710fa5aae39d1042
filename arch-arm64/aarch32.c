#include "arch-arm64/aarch32.h"

#include "base/memory.h"

/* As the Arm ARM draws it: a T32 instruction has its first halfword on top. */
static uint32_t word_of(enum isa isa, struct bytes instruction)
{
	struct cursor in = cursor_over(instruction, 0);
	if (isa == ISA_A32)
		return cursor_u32(&in);
	uint32_t first = cursor_u16(&in);
	return first << 16 | (in.left ? cursor_u16(&in) : 0);
}

bool aarch32_is_exception_return(enum isa isa, struct bytes instruction)
{
	static const struct {
		enum isa isa;
		uint32_t mask, value;
		bool returns;
	} forms[] = {
	    {ISA_A32, 0xfe50ffff, 0xf8100a00, true},  /* RFE */
	    {ISA_A32, 0xf0000000, 0xf0000000, false}, /* the rest that has no condition */
	    {ISA_A32, 0x0fffffff, 0x0160006e, true},  /* ERET */
	    {ISA_A32, 0x0e508000, 0x08508000, true},  /* LDM {..., PC}^ */
	    {ISA_A32, 0x0d800000, 0x01000000, false}, /* TST, TEQ, CMP and CMN */
	    {ISA_A32, 0x0e10f010, 0x0010f000, true},  /* SUBS PC, Rn, Rm; MOVS PC, LR; and so on */
	    {ISA_A32, 0x0e10f000, 0x0210f000, true},  /* the same with a constant */
	    {ISA_T32, 0xfff0ff00, 0xf3d08f00, true},  /* SUBS PC, LR, #n and ERET */
	    {ISA_T32, 0xffd0ffff, 0xe810c000, true},  /* RFEDB */
	    {ISA_T32, 0xffd0ffff, 0xe990c000, true},  /* RFEIA */
	};
	uint32_t word = word_of(isa, instruction);
	for (size_t i = 0; i < COUNT_OF(forms); i++)
		if (forms[i].isa == isa && (word & forms[i].mask) == forms[i].value)
			return forms[i].returns;
	return false;
}

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count)
{
	return word >> lowest & ((UINT32_C(1) << count) - 1);
}

static uint32_t sign_extend(uint32_t value, unsigned count)
{
	uint32_t sign = UINT32_C(1) << (count - 1);
	return (value ^ sign) - sign;
}

static uint32_t t32_wide_target(uint32_t word, uint32_t pc)
{
	uint32_t sign = bits(word, 26, 1), j1 = bits(word, 13, 1), j2 = bits(word, 11, 1);
	uint32_t low = bits(word, 0, 11) << 1;
	if (!(word & 0x5000)) { /* B with a condition, unless that is 111x */
		uint32_t offset = sign << 20 | j2 << 19 | j1 << 18 | bits(word, 16, 6) << 12 | low;
		return bits(word, 23, 3) == 7 ? 0 : pc + sign_extend(offset, 21);
	}
	uint32_t offset = sign << 24 | (j1 ^ sign ^ 1) << 23 | (j2 ^ sign ^ 1) << 22 |
			  bits(word, 16, 10) << 12 | low;
	if (word & 0x1000) /* B or BL */
		return pc + sign_extend(offset, 25);
	return word & 1 ? 0 : (pc & ~3U) + sign_extend(offset, 25); /* BLX, or Armv8.1-M's loops */
}

uint32_t aarch32_direct_target(enum isa isa, struct bytes instruction, uint32_t address)
{
	uint32_t word = word_of(isa, instruction), pc = address + (isa == ISA_A32 ? 8 : 4);
	if (isa == ISA_A32) {
		uint32_t halfword = bits(word, 28, 4) == 0xf ? bits(word, 24, 1) << 1 : 0; /* BLX */
		return bits(word, 25, 3) == 5
			   ? pc + sign_extend(bits(word, 0, 24) << 2, 26) + halfword
			   : 0;
	}
	if (bits(word, 28, 4) == 0xd && bits(word, 25, 3) != 7) /* B with a condition */
		return pc + sign_extend(bits(word, 16, 8) << 1, 9);
	if (bits(word, 27, 5) == 0x1c) /* B */
		return pc + sign_extend(bits(word, 16, 11) << 1, 12);
	if ((word & 0xf5000000) == 0xb1000000) /* CBZ and CBNZ */
		return pc + (bits(word, 25, 1) << 6 | bits(word, 19, 5) << 1);
	return (word & 0xf8008000) == 0xf0008000 ? t32_wide_target(word, pc) : 0;
}

bool t32_may_follow_it(struct bytes before)
{
	for (size_t back = 2; back <= MIN(before.size, T32_IT_REACH); back += 2) {
		const uint8_t *halfword = before.data + before.size - back;
		if (halfword[1] == 0xbf && (halfword[0] & 0xf))
			return true;
	}
	return false;
}

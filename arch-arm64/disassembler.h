/* Instructions as text, through capstone. One disassembler serves one thread. */
#ifndef ARCH_ARM64_DISASSEMBLER_H
#define ARCH_ARM64_DISASSEMBLER_H

#include "arch-arm64/waypoint.h"
#include "base/cursor.h"
#include "base/text.h"

struct disassembler;

struct disassembler *disassembler_new(struct error *);
void disassembler_free(struct disassembler *);

/* Adds "mnemonic operands" for the first instruction, or ".inst 0x..." if it is not known. */
void disassembler_print(struct disassembler *, enum isa, struct bytes code, uint64_t address,
			struct text *);

#endif

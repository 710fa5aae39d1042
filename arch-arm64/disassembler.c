#include "arch-arm64/disassembler.h"

#include <capstone/capstone.h>

#include "base/library.h"
#include "base/memory.h"

#define FUNCTIONS(each)                                                                            \
	each(cs_open) each(cs_close) each(cs_strerror) each(cs_disasm) each(cs_errno) each(cs_free)

static const struct {
	cs_arch arch;
	cs_mode mode;
} targets[] = {
    [ISA_A64] = {CS_ARCH_ARM64, CS_MODE_ARM},
    [ISA_A32] = {CS_ARCH_ARM, CS_MODE_ARM | CS_MODE_V8},
    [ISA_T32] = {CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_V8},
};

struct disassembler {
	struct {
		FUNCTIONS(LIBRARY_POINTER)
	} capstone;
	csh handles[COUNT_OF(targets)];
};

struct disassembler *disassembler_new(struct error *err)
{
	struct disassembler *disassembler = memory_zeroed(1, sizeof *disassembler);
	static const char *const names[] = {FUNCTIONS(LIBRARY_NAME) NULL};
	if (!library_load(LIBRARY_SONAME("capstone", CS_API_MAJOR), names, &disassembler->capstone,
			  err)) {
		free(disassembler);
		return NULL;
	}
	for (size_t isa = 0; isa < COUNT_OF(targets); isa++) {
		cs_err status = disassembler->capstone.cs_open(targets[isa].arch, targets[isa].mode,
							       &disassembler->handles[isa]);
		if (status != CS_ERR_OK) {
			error_set(err, "capstone cannot disassemble Arm code: %s",
				  disassembler->capstone.cs_strerror(status));
			disassembler_free(disassembler);
			return NULL;
		}
	}
	return disassembler;
}

void disassembler_free(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	for (size_t isa = 0; isa < COUNT_OF(targets); isa++)
		if (disassembler->handles[isa])
			disassembler->capstone.cs_close(&disassembler->handles[isa]);
	free(disassembler);
}

static void print_unknown(enum isa isa, struct bytes code, struct text *text)
{
	struct cursor in = cursor_over(code, 0);
	uint32_t first = cursor_u16(&in);
	uint32_t second = cursor_u16(&in);
	if (isa_instruction_size(isa, (uint16_t)first) == 2)
		text_printf(text, ".inst 0x%04x", first);
	else
		text_printf(text, ".inst 0x%08x",
			    isa == ISA_T32 ? first << 16 | second : second << 16 | first);
}

void disassembler_print(struct disassembler *disassembler, enum isa isa, struct bytes code,
			uint64_t address, struct text *text)
{
	cs_insn *instruction;
	if (!disassembler->capstone.cs_disasm(disassembler->handles[isa], code.data,
					      MIN(code.size, 4), address, 1, &instruction)) {
		if (disassembler->capstone.cs_errno(disassembler->handles[isa]) == CS_ERR_MEM)
			memory_exhausted();
		print_unknown(isa, code, text);
		return;
	}
	text_string(text, instruction->mnemonic);
	if (instruction->op_str[0]) {
		text_char(text, ' ');
		text_string(text, instruction->op_str);
	}
	disassembler->capstone.cs_free(instruction, 1);
}

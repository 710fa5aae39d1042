#include "binaries/kernel/trampoline.h"

#include "arch-arm64/encoding.h"
#include "binaries/kernel/kernel.h"

enum {
	PAGE_MASK = 0xfff,
	LONGEST_RETURN = 4096, /* bytes from ret_to_user to its branch into the trampoline */
};

/* The constant from which the first BR of the code takes its target, or 0. */
static uint64_t first_br_constant(struct bytes code)
{
	uint64_t registers[32] = {0};
	code.size = MIN(code.size, LONGEST_RETURN);
	for (struct cursor in = cursor_over(code, 0); in.left;) {
		uint32_t instruction = cursor_u32(&in);
		unsigned number;
		if (!encoding_move_wide(instruction, registers) &&
		    encoding_is_br(instruction, &number))
			return registers[number];
	}
	return 0;
}

/*
 * The return to user space builds the address from immediates, and branches there. Since Linux 6.4
 * it is that of tramp_exit. Before, there is no such symbol, and it is the trampoline's start.
 */
bool trampoline_find(struct image *kernel, struct trampoline *trampoline)
{
	uint64_t start, end, leave, target;
	if (!kernel_trampoline_bounds(kernel, &start, &end) ||
	    !kernel_symbol_address(kernel, "ret_to_user", &leave))
		return false;
	if (!kernel_symbol_address(kernel, "tramp_exit", &target))
		target = start;
	uint64_t address = first_br_constant(image_code(kernel, leave)) - (target - start);
	*trampoline = (struct trampoline){address, start, end - start};
	return address > end && !(address & PAGE_MASK) && address + (end - start) > address;
}

#include "workshop.h"

#include "arch-arm64/disassembler.h"
#include "base/file.h"

/* Assembles the lines at address 0, and expects to get them back. */
static void round_trip(struct workshop *shop, enum isa isa, const char *lines)
{
	static const char *const preludes[] = {
	    [ISA_A64] = "",
	    [ISA_A32] = ".syntax unified; .arch armv8-a; .arm",
	    [ISA_T32] = ".syntax unified; .arch armv8-a; .thumb",
	};
	const char *tools = isa == ISA_A64 ? A64 : A32;
	write_file("p.s", lines);
	shell(shop, "echo '%s' | cat - p.s | %sas -o p.o && %sobjcopy -O binary p.o p",
	      preludes[isa], tools, tools);

	struct error err;
	struct bytes code;
	struct text text = {0};
	struct disassembler *disassembler = disassembler_new(&err);
	assert_true(file_map("p", &code, &err));
	for (size_t at = 0; at < code.size;) {
		struct bytes rest = {code.data + at, code.size - at};
		struct cursor in = cursor_over(rest, 0);
		disassembler_print(disassembler, isa, rest, at, &text);
		text_char(&text, '\n');
		at += isa_instruction_size(isa, cursor_u16(&in));
	}
	assert_string_equal(text_terminated(&text), lines);
	text_free(&text);
	file_unmap(code);
	disassembler_free(disassembler);
}

static void a64_reads_as_it_was_written(void **state)
{
	round_trip(*state, ISA_A64, "add x0, x1, #0x10\nldr w2, [sp, #8]\nret\n.inst 0xffffffff\n");
}

static void a32_reads_as_it_was_written(void **state)
{
	round_trip(*state, ISA_A32, "addeq r0, r1, r2\nlda r0, [r1]\nbx lr\n.inst 0xffffffff\n");
}

static void t32_reads_as_it_was_written(void **state)
{
	round_trip(*state, ISA_T32, "adds r0, r1, r2\nmovw r3, #0x1234\nbx lr\n.inst 0xe8001234\n");
}

static void an_instruction_does_not_depend_on_the_one_printed_before(void **state)
{
	(void)state;
	static const uint8_t it_eq[] = {0x08, 0xbf};
	static const uint8_t branch_to_self[] = {0xfe, 0xe7};
	struct error err;
	struct text text = {0};
	struct disassembler *disassembler = disassembler_new(&err);
	disassembler_print(disassembler, ISA_T32, (struct bytes){it_eq, 2}, 0, &text);
	text_char(&text, '\n');
	disassembler_print(disassembler, ISA_T32, (struct bytes){branch_to_self, 2}, 0x8000, &text);
	assert_string_equal(text_terminated(&text), "it eq\nb #0x8000");
	text_free(&text);
	disassembler_free(disassembler);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    workshop_test(a64_reads_as_it_was_written),
	    workshop_test(a32_reads_as_it_was_written),
	    workshop_test(t32_reads_as_it_was_written),
	    workshop_test(an_instruction_does_not_depend_on_the_one_printed_before),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

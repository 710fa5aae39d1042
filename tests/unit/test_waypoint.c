/* The encodings are those that the GNU assembler gives. */
#include "unit.h"

#include "arch-arm64/system_call.h"
#include "base/memory.h"

#define SVC 0xd4000001
#define NOP 0xd503201f
#define RET 0xd65f03c0
#define B_NE 0x54000041
#define WFI 0xd503207f
#define WFET 0xd5031000

static void instructions_have_their_kind_and_target(void **state)
{
	(void)state;
	static const struct {
		uint32_t instruction;
		enum waypoint_kind kind;
		bool conditional;
		int32_t displacement;
	} cases[] = {
	    {0x17ffffff, WAYPOINT_JUMP, false, -4},         /* b */
	    {0x15ffffff, WAYPOINT_JUMP, false, 0x7fffffc},  /* b */
	    {0x96000000, WAYPOINT_CALL, false, -0x8000000}, /* bl */
	    {B_NE, WAYPOINT_JUMP, true, 8},
	    {0x54ffffd0, WAYPOINT_JUMP, true, -8},        /* bc.eq */
	    {0xb4800000, WAYPOINT_JUMP, true, -0x100000}, /* cbz */
	    {0xb7fbffe3, WAYPOINT_JUMP, true, 0x7ffc},    /* tbnz */
	    {0xd61f0200, .kind = WAYPOINT_INDIRECT_JUMP}, /* br */
	    {0xd71f0822, .kind = WAYPOINT_INDIRECT_JUMP}, /* braa */
	    {0xd63f0020, .kind = WAYPOINT_INDIRECT_CALL}, /* blr */
	    {0xd63f083f, .kind = WAYPOINT_INDIRECT_CALL}, /* blraaz */
	    {RET, .kind = WAYPOINT_RETURN},
	    {0xd65f0fff, .kind = WAYPOINT_RETURN},           /* retab */
	    {0xd69f03e0, .kind = WAYPOINT_EXCEPTION_RETURN}, /* eret */
	    {0xd69f0bff, .kind = WAYPOINT_EXCEPTION_RETURN}, /* eretaa */
	    {0xd5033fdf, .kind = WAYPOINT_BARRIER},          /* isb */
	    {0xd5233060, .kind = WAYPOINT_BARRIER},          /* tstart */
	    {SVC, .kind = WAYPOINT_NONE},
	    {NOP, .kind = WAYPOINT_NONE},
	    {0xd503245f, .kind = WAYPOINT_NONE}, /* bti */
	    {0xd5033f9f, .kind = WAYPOINT_NONE}, /* dsb */
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct waypoint waypoint = waypoint_classify(cases[i].instruction, false);
		assert_int_equal(waypoint.kind, cases[i].kind);
		assert_int_equal(waypoint.conditional, cases[i].conditional);
		assert_int_equal(waypoint.displacement, cases[i].displacement);
	}
}

static void waits_are_waypoints_only_if_traced(void **state)
{
	(void)state;
	assert_int_equal(waypoint_classify(WFI, false).kind, WAYPOINT_NONE);
	assert_int_equal(waypoint_classify(WFI, true).kind, WAYPOINT_BARRIER);
	assert_int_equal(waypoint_classify(WFET, true).kind, WAYPOINT_BARRIER);
}

static void a_system_call_has_a_number_only_if_the_code_is_plain(void **state)
{
	(void)state;
	static const struct {
		uint32_t code[3];
		int number;
	} cases[] = {
	    {{NOP, 0xd2801bc8, SVC}, 222},                        /* mov x8, #222 */
	    {{0x52801ba8, B_NE, SVC}, 221},                       /* mov w8, #221 */
	    {{0xd2801bc8, 0xf9400008, SVC}, SYSTEM_CALL_UNKNOWN}, /* then ldr x8 */
	    {{0xd2801bc8, RET, SVC}, SYSTEM_CALL_UNKNOWN},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct bytes code = {(const uint8_t *)cases[i].code, sizeof cases[i].code};
		assert_true(system_call_ends(ISA_A64, code));
		assert_int_equal(system_call_number(code), cases[i].number);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(instructions_have_their_kind_and_target),
	    cmocka_unit_test(waits_are_waypoints_only_if_traced),
	    cmocka_unit_test(a_system_call_has_a_number_only_if_the_code_is_plain),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

/*
 * The engines agree on well-formed trace over any code. The input is a byte of settings, a count of
 * instructions, those instructions, and then the choices of a walk through them.
 *
 * The walk avoids what OpenCSD 1.3 gets wrong: newer branch instructions, the return stack at an
 * indirect call or at an exception on an indirect branch's target, and Q packets.
 */
#include "arch-arm64/waypoint.h"
#include "base/memory.h"
#include "encoder.h"
#include "scene.h"

#define CODE_ADDRESS UINT64_C(0x1fffe00) /* as in fuzz/scenes.py */
#define NOP UINT32_C(0xd503201f)
#define RET UINT32_C(0xd65f03c0)

enum {
	CODE_LONGEST = 256,
	STACK_DEPTH = 15,
	TRACE_ON = 0x04,
	EXCEPTION = 0x06,
	EXCEPTION_RETURN = 0x07,
	OVERFLOW = 0x05,
};

struct walk {
	bool ete, return_stack, broadcast, waits;
	uint32_t code[CODE_LONGEST];
	size_t length;

	struct cursor *choices;
	struct encoder encoder;
	uint64_t address;
	bool predicted; /* the return stack gave the address */
	uint64_t stack[STACK_DEPTH];
	size_t depth;
};

static bool in_code(const struct walk *walk)
{
	return (walk->address - CODE_ADDRESS) / 4 < walk->length;
}

static uint64_t anywhere(struct walk *walk)
{
	return CODE_ADDRESS + 4 * (cursor_u8(walk->choices) % walk->length);
}

static struct waypoint instruction_at(const struct walk *walk, uint64_t address)
{
	return waypoint_classify(walk->code[(address - CODE_ADDRESS) / 4], walk->waits);
}

static uint64_t next_waypoint(const struct walk *walk)
{
	uint64_t address = walk->address;
	while (instruction_at(walk, address).kind == WAYPOINT_NONE)
		address += 4;
	return address;
}

static void restate(struct walk *walk, bool sync, bool trace_on)
{
	if (sync)
		encoder_sync(&walk->encoder);
	if (trace_on) {
		encoder_byte(&walk->encoder, TRACE_ON);
		walk->address = anywhere(walk);
	}
	encoder_address_with_context(&walk->encoder, walk->address);
	walk->depth = 0;
	walk->predicted = false;
}

static void push(struct walk *walk, uint64_t link)
{
	if (walk->depth == STACK_DEPTH)
		memmove(walk->stack, walk->stack + 1, --walk->depth * sizeof link);
	walk->stack[walk->depth++] = link;
}

static void branch(struct walk *walk, struct waypoint waypoint, uint64_t from, bool returns)
{
	bool indirect = waypoint_is_indirect(waypoint.kind);
	if (waypoint.kind == WAYPOINT_EXCEPTION_RETURN && !walk->ete)
		encoder_byte(&walk->encoder, EXCEPTION_RETURN);
	walk->predicted =
	    returns && walk->depth &&
	    (waypoint.kind == WAYPOINT_RETURN || waypoint.kind == WAYPOINT_INDIRECT_JUMP);
	walk->address = walk->predicted ? walk->stack[--walk->depth]
			: indirect      ? anywhere(walk)
					: from + (uint64_t)(int64_t)waypoint.displacement;
	if (!walk->predicted && (indirect || walk->broadcast))
		encoder_address(&walk->encoder, walk->address);
	if (walk->return_stack && waypoint_is_call(waypoint.kind))
		push(walk, from + 4);
}

static void run_to_waypoint(struct walk *walk, unsigned choice)
{
	uint64_t from = next_waypoint(walk);
	struct waypoint waypoint = instruction_at(walk, from);
	bool taken = !waypoint.conditional || choice & 1;
	encoder_atom(&walk->encoder, taken);
	walk->address = from + 4;
	walk->predicted = false;
	if (taken && waypoint.kind != WAYPOINT_BARRIER)
		branch(walk, waypoint, from, choice & 2);
}

static void take_exception(struct walk *walk, bool handler_traced)
{
	static const uint8_t numbers[] = {2, 3, 4, 6, 7, 10, 11, 12, 14, 15};
	uint64_t room = (next_waypoint(walk) - walk->address) / 4;
	unsigned number = numbers[cursor_u8(walk->choices) % sizeof numbers];
	encoder_byte(&walk->encoder, EXCEPTION);
	encoder_byte(&walk->encoder, number << 1 | 1);
	encoder_address(&walk->encoder,
			walk->address + 4 * (cursor_u8(walk->choices) % (room + 1)));
	walk->predicted = false;
	if (!handler_traced) {
		restate(walk, false, true);
		return;
	}
	walk->address = anywhere(walk);
	encoder_address(&walk->encoder, walk->address);
}

static void step(struct walk *walk)
{
	unsigned choice = cursor_u8(walk->choices);
	if (!in_code(walk)) {
		if (choice & 1)
			encoder_atom(&walk->encoder, choice & 2);
		restate(walk, choice & 4, true);
	} else if (choice < 0xd0) {
		run_to_waypoint(walk, choice);
	} else if (choice < 0xe0) {
		encoder_noise(&walk->encoder);
	} else if (choice < 0xf0) {
		take_exception(walk, choice & 1);
	} else if (choice < 0xfc) {
		restate(walk, !(choice & 1) || choice & 2, choice & 1);
	} else {
		encoder_byte(&walk->encoder, 0);
		encoder_byte(&walk->encoder, OVERFLOW);
		restate(walk, true, true);
	}
}

static void write_code(struct walk *walk)
{
	walk->length = cursor_u8(walk->choices) + 1U;
	for (size_t i = 0; i + 1 < walk->length; i++) {
		uint32_t instruction = cursor_u32(walk->choices);
		walk->code[i] = waypoint_classify(instruction, true).recent ? NOP : instruction;
	}
	walk->code[walk->length - 1] = RET;
	scene_write("walk/code.bin", (struct bytes){(uint8_t *)walk->code, 4 * walk->length});
}

static void write_unit(const struct walk *walk)
{
	struct text ini = {0};
	text_printf(&ini,
		    "[device]\nname=unit\nclass=trace_source\ntype=%s\n[regs]\nTRCTRACEIDR=16\n"
		    "TRCCONFIGR=%d\nTRCIDR0=0x28000ea1\nTRCIDR1=%s\nTRCIDR2=%s\n",
		    walk->ete ? "ETE" : "ETM4",
		    0x801 | walk->broadcast << 3 | walk->encoder.counts_cycles << 4 |
			walk->return_stack << 12,
		    walk->ete ? "0x4100fff0" : "0x4100f443", walk->waits ? "0x80001088" : "0x1088");
	scene_write("walk/unit.ini", (struct bytes){(uint8_t *)ini.data, ini.size});
	text_free(&ini);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor choices = cursor_over((struct bytes){data, size}, 0);
	unsigned settings = cursor_u8(&choices);
	struct walk walk = {
	    .ete = settings & 1,
	    .return_stack = settings & 2,
	    .broadcast = settings & 4,
	    .waits = settings & 8,
	    .choices = &choices,
	    .encoder = {.choices = &choices, .counts_cycles = settings & 16},
	};
	write_unit(&walk);
	write_code(&walk);
	for (restate(&walk, true, true); choices.left && cursor_ok(&choices);)
		step(&walk);
	encoder_flush(&walk.encoder);
	struct bytes trace = {(uint8_t *)walk.encoder.out.data, walk.encoder.out.size};
	scene_require(scene_play_with((uint8_t)(settings >> 5), trace) == STATUS_DONE);
	text_free(&walk.encoder.out);
	return 0;
}

#include "decoder/versions/transitions.h"

#include "arch-arm64/system_call.h"

enum {
	CALL_SETUP_SIZE = 64, /* how far before SVC its number is looked for */
};

static int system_call_at(struct locator *locator, struct version version, uint64_t return_address)
{
	struct absence absence;
	locator_try(locator, version, false);
	const struct placement *placement = locator_place(locator, return_address - 4, &absence);
	if (!placement)
		return SYSTEM_CALL_UNKNOWN;
	size_t size = MIN(return_address - placement->start, CALL_SETUP_SIZE);
	struct bytes code =
	    window_code(placement->window, placement_offset(placement, return_address - size));
	if (code.size < size)
		return SYSTEM_CALL_UNKNOWN;
	code.size = size;
	return system_call_ends(ISA_A64, code) ? system_call_number(code) : SYSTEM_CALL_UNKNOWN;
}

static bool call_causes(int number, enum step_cause cause)
{
	if (cause == STEP_EXEC)
		return number == SYSTEM_CALL_EXECVE || number == SYSTEM_CALL_EXECVEAT;
	if (cause == STEP_RENAME)
		return number == SYSTEM_CALL_PRCTL;
	return number == SYSTEM_CALL_MMAP || number == SYSTEM_CALL_MPROTECT ||
	       number == SYSTEM_CALL_MREMAP;
}

/* A new thread's first instruction is the one behind the call that made it. */
static uint64_t switch_cost(struct locator *locator, const struct step *step, uint64_t resume)
{
	if (step->origin != TURN_FROM_FORK)
		return 0;
	int number = resume ? system_call_at(locator, step->version, resume) : SYSTEM_CALL_UNKNOWN;
	return number == SYSTEM_CALL_CLONE || number == SYSTEM_CALL_CLONE3 ? 0 : COST_WRONG_START;
}

uint64_t transition_step_cost(struct locator *locator, const struct step *step,
			      const struct boundary *boundary)
{
	if (step->cause == STEP_ANYWHERE)
		return 0;
	if (boundary->kind == BOUNDARY_NONE)
		return COST_WITHOUT_KERNEL;
	if (step->cause == STEP_SWITCH)
		return switch_cost(locator, step, boundary->resume);
	if (boundary->system_call_return &&
	    (step->cpu < 0 || boundary->cpu < 0 || step->cpu == boundary->cpu)) {
		int number =
		    system_call_at(locator, step[-1].version, boundary->system_call_return);
		if (number == SYSTEM_CALL_UNKNOWN)
			return COST_UNSEEN;
		if (call_causes(number, step->cause))
			return 0;
	}
	return boundary->kind == BOUNDARY_AWAY ? COST_UNSEEN : COST_OTHER_ENTRY;
}

uint64_t transition_stop(struct locator *locator, struct version version, enum exception exception,
			 uint64_t return_address)
{
	if (!return_address)
		return 0;
	if (exception != EXCEPTION_CALL)
		return return_address | (exception == EXCEPTION_TRAP ? STOP_MAY_SKIP : 0);
	int number = system_call_at(locator, version, return_address);
	return number == SYSTEM_CALL_RT_SIGRETURN ? 0 : return_address | STOP_MAY_REPEAT;
}

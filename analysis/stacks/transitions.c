#include "analysis/stacks/transitions.h"

#include "arch-arm64/system_call.h"

#define NOWHERE ((struct location){0})

static enum waypoint_kind branch_taken(const struct range *range)
{
	return range->block && range_taken(range) ? range->block->kind : WAYPOINT_NONE;
}

/* longjmp leaves by BR X30. */
static bool returns(const struct range *range)
{
	static const uint8_t br_x30[] = {0xc0, 0x03, 0x1f, 0xd6};
	const struct block *block = range->block;
	return branch_taken(range) == WAYPOINT_RETURN ||
	       (branch_taken(range) == WAYPOINT_INDIRECT_JUMP && block->isa == ISA_A64 &&
		!memcmp(block->code + block->size - sizeof br_x30, br_x30, sizeof br_x30));
}

static bool ends_in_system_call(const struct range *range)
{
	const struct block *block = range->block;
	return block && system_call_ends(block->isa, (struct bytes){block->code, block->size});
}

static struct location after(const struct range *range)
{
	return range_location(range, range->block->size);
}

static bool is_function_start(const struct arrival *to)
{
	return to->function->symbol && to->function->symbol->offset == to->at.offset;
}

static bool may_be_function_start(const struct arrival *to)
{
	return !to->function->symbol || is_function_start(to);
}

static void stay_or_jump(struct frames *frames, const struct arrival *to)
{
	if (frames_top(frames)->call.function != to->function)
		frames_replace(frames, to);
}

/* The lowest frame that a jump can reach: none leaves the kernel. */
static size_t floor_of(const struct frames *frames)
{
	for (size_t i = frames->stack.count; frames->suspended.count && i-- > 0;)
		if (frames->stack.items[i].origin == CALL_EXCEPTION)
			return i;
	return 0;
}

/* The role of longjmp or of the unwinder if it is what runs, perhaps by way of a helper. */
static enum function_role unwinder_at_work(const struct frames *frames, size_t *index)
{
	enum {
		HELPERS = 2
	};
	for (size_t i = frames->stack.count; i-- > 0 && i + HELPERS + 1 >= frames->stack.count;) {
		*index = i;
		if (frames->stack.items[i].call.function->role >= FUNCTION_UNWINDER)
			return frames->stack.items[i].call.function->role;
	}
	return FUNCTION_ORDINARY;
}

/* These give how many frames stay if the thread has come back to one of them, else 0. */
static size_t find_by_address(const struct frames *frames, struct location at)
{
	const struct frame *stack = frames->stack.items;
	for (size_t i = frames->stack.count - 1, floor = floor_of(frames); i > floor; i--)
		if (stack[i].return_to.address == at.address ||
		    stack[i - 1].landing == at.address ||
		    functions_is_landing_pad(frames->functions, stack[i].return_to, at))
			return i;
	return 0;
}

static size_t find_by_function(const struct frames *frames, const struct arrival *to)
{
	const struct frame *stack = frames->stack.items;
	size_t unwinder, best = 0, count = frames->stack.count - 1;
	enum function_role role = unwinder_at_work(frames, &unwinder);
	if (role != FUNCTION_ORDINARY)
		count = unwinder - (role == FUNCTION_RESUMER && unwinder);
	for (size_t floor = floor_of(frames); count > floor; count--) {
		const struct frame *frame = &stack[count - 1];
		if (frame->call.function != to->function && frame->first != to->function)
			continue;
		if (to->function->symbol)
			return count;
		/* With no symbols, the function is the one that was entered nearest before. */
		if (frame->call.offset <= to->at.offset &&
		    (!best || frame->call.offset > stack[best - 1].call.offset))
			best = count;
	}
	return best;
}

static bool unwind(struct frames *frames, const struct arrival *to)
{
	size_t count = find_by_address(frames, to->at);
	if (!count && !is_function_start(to))
		count = find_by_function(frames, to);
	if (count) {
		frames_pop_to(frames, count, CALL_UNWOUND);
		stay_or_jump(frames, to);
	}
	return count;
}

static bool return_to_caller(struct frames *frames, const struct arrival *to)
{
	const struct frame *top = frames_top(frames);
	if (top->return_to.address != to->at.address || frames->stack.count == 1 ||
	    top->origin == CALL_SIGNAL || top->origin == CALL_EXCEPTION)
		return false;
	bool is_setjmp =
	    top->call.function->role == FUNCTION_SETJMP || top->first->role == FUNCTION_SETJMP;
	frames_pop_to(frames, frames->stack.count - 1, CALL_RETURNED);
	if (is_setjmp)
		frames_top(frames)->landing = to->at.address;
	stay_or_jump(frames, to);
	return true;
}

/* A return to somewhere other than after the last call. */
static void return_elsewhere(struct frames *frames, const struct arrival *to)
{
	size_t unwinder;
	bool unwinding = unwinder_at_work(frames, &unwinder) != FUNCTION_ORDINARY;
	struct frame *top = frames_top(frames);
	if (top->origin == CALL_SIGNAL && !unwinding) {
		top->handler_returned = true;
		stay_or_jump(frames, to);
	} else if (unwind(frames, to)) {
		return;
	} else if (floor_of(frames)) {
		frames_pop_to(frames, floor_of(frames) + 1, CALL_UNWOUND);
		stay_or_jump(frames, to);
	} else if (!is_function_start(to) && (frames->stack.count == 1 || unwinding)) {
		frames_reveal(frames, to, unwinding ? CALL_UNWOUND : CALL_RETURNED);
	} else {
		frames_restart(frames, to, CALL_UNWOUND); /* a coroutine's stack, most likely */
	}
}

static void jump_indirectly(struct frames *frames, const struct range *last,
			    const struct arrival *to)
{
	size_t unwinder;
	const struct function *running = frames_top(frames)->call.function;
	bool leaves = to->function != running && !may_be_function_start(to);
	/* AArch32 returns with any instruction that writes the PC. */
	if (returns(last) || (leaves && (last->block->isa != ISA_A64 ||
					 unwinder_at_work(frames, &unwinder) != FUNCTION_ORDINARY)))
		return_elsewhere(frames, to);
	else
		stay_or_jump(frames, to);
}

/* Nothing came between the last range and the arrival. */
static void follow(struct frames *frames, const struct range *last, const struct arrival *to)
{
	enum waypoint_kind kind = branch_taken(last);
	if (waypoint_is_call(kind) && (to->at.address != range_end(last) || is_function_start(to)))
		frames_push(frames, to, CALL_PLAIN, after(last));
	else if (kind != WAYPOINT_RETURN && kind != WAYPOINT_INDIRECT_JUMP)
		stay_or_jump(frames, to);
	else if (!return_to_caller(frames, to))
		jump_indirectly(frames, last, to);
}

/* Whether the range leads straight to the address, as far as its code and the stack can tell. */
static bool leads_to(const struct frames *frames, const struct range *last, uint64_t address)
{
	enum waypoint_kind kind = branch_taken(last);
	if (kind == WAYPOINT_JUMP || kind == WAYPOINT_CALL)
		return address ==
		       range_last(last).address + (uint64_t)(int64_t)last->block->displacement;
	if (returns(last))
		return address == frames_top(frames)->return_to.address;
	return !waypoint_is_indirect(kind) && address == range_end(last);
}

/* For longjmp or an exception that lands where the trace cannot follow. */
static size_t find_untraced(const struct frames *frames)
{
	size_t count;
	if (unwinder_at_work(frames, &count) == FUNCTION_ORDINARY)
		return 0;
	while (count && frames->stack.items[count - 1].call.function->image)
		count--;
	return count;
}

static void go_untraced(struct frames *frames, const struct range *last)
{
	struct arrival untraced = {functions_at(frames->functions, NOWHERE), NOWHERE};
	enum waypoint_kind kind = branch_taken(last);
	if (waypoint_is_call(kind))
		frames_push(frames, &untraced, CALL_PLAIN, after(last));
	else if (returns(last) && find_untraced(frames))
		frames_pop_to(frames, find_untraced(frames), CALL_UNWOUND);
	else if (returns(last) && frames->stack.count == 1)
		frames_reveal(frames, &untraced, CALL_RETURNED);
	else if (returns(last))
		frames_pop_to(frames, frames->stack.count - 1, CALL_RETURNED);
	else if (kind == WAYPOINT_JUMP || kind == WAYPOINT_INDIRECT_JUMP)
		frames_replace(frames, &untraced);
}

/* The thread ran code that is filtered out or missing, and that returns or calls back. */
static void cross_gap(struct frames *frames, const struct range *last, const struct arrival *to)
{
	if (frames_top(frames)->call.function->image && leads_to(frames, last, to->at.address)) {
		follow(frames, last, to);
		return;
	}
	go_untraced(frames, last);
	const struct function *top = frames_top(frames)->call.function;
	if (!is_function_start(to) && return_to_caller(frames, to))
		return;
	if (!top->image && may_be_function_start(to))
		frames_push(frames, to, CALL_PLAIN, NOWHERE);
	else if (top == to->function || unwind(frames, to))
		return;
	else if (!top->image && frames->stack.count == 1)
		frames_reveal(frames, to, CALL_RETURNED);
	else
		frames_restart(frames, to, CALL_LOST);
}

/* Leaves the handler whose frame this is. The thread is then as it was before it. */
static void end_handler(struct frames *frames, size_t index)
{
	frames_pop_to(frames, index + 1, CALL_RETURNED);
	frames->departure = *vec_last(&frames->suspended);
	frames->departure.handler_next = false;
	frames->departure.gap = true;
	frames_pop_to(frames, index, CALL_RETURNED);
}

static void take_exception_return(struct frames *frames)
{
	if (branch_taken(&frames->departure.last) == WAYPOINT_EXCEPTION_RETURN && floor_of(frames))
		end_handler(frames, floor_of(frames));
}

/* A system call may be made again, from the instruction before. */
static bool resumes(const struct departure *from, uint64_t address)
{
	return from->interrupted &&
	       (address == from->resume ||
		(ends_in_system_call(&from->last) && address == range_last(&from->last).address));
}

static bool is_sigreturn(const struct frames *frames)
{
	const struct departure *from = &frames->departure;
	const struct frame *top = frames_top(frames);
	if (top->origin != CALL_SIGNAL || from->handler_next)
		return false;
	return top->handler_returned ? ends_in_system_call(&from->last)
				     : returns(&from->last) && (from->unseen || !from->interrupted);
}

static void come_back(struct frames *frames, const struct arrival *to, uint32_t losses)
{
	const struct departure *from = &frames->departure;
	take_exception_return(frames);
	if (!resumes(from, to->at.address) && is_sigreturn(frames))
		end_handler(frames, frames->stack.count - 1);

	bool leaves_kernel = branch_taken(&from->last) == WAYPOINT_EXCEPTION_RETURN;
	bool certain = from->losses == losses;
	if (resumes(from, to->at.address) && !leaves_kernel)
		follow(frames, &from->last, to);
	else if (from->handler_next && !leaves_kernel)
		frames_push(frames, to, CALL_EXCEPTION, from->place);
	else if (leaves_kernel && !from->gap && !from->interrupted && !is_function_start(to))
		frames_reveal(frames, to, CALL_RETURNED); /* the trace began in the kernel */
	else if (leaves_kernel)
		frames_restart(frames, to, CALL_RETURNED);
	else if (!from->interrupted || from->unseen)
		cross_gap(frames, &from->last, to);
	else if (certain && !is_function_start(to) && return_to_caller(frames, to))
		return; /* from code that is filtered out, and was interrupted at once */
	else if (certain && may_be_function_start(to))
		frames_push(frames, to, CALL_SIGNAL, from->place);
	else if (!certain || frames_top(frames)->call.function != to->function)
		frames_restart(frames, to, CALL_LOST);
}

void transition_arrive(struct frames *frames, const struct arrival *to, uint32_t losses)
{
	const struct departure *from = &frames->departure;
	if (!frames->stack.count)
		frames_push(frames, to, CALL_OPEN, NOWHERE);
	else if (from->interrupted || from->gap ||
		 branch_taken(&from->last) == WAYPOINT_EXCEPTION_RETURN)
		come_back(frames, to, losses);
	else
		follow(frames, &from->last, to);
}

/*
 * An exception that follows a call or a return belongs to where that led, though nothing ran
 * there: a function may crash in its first instruction.
 */
static void complete_branch(struct frames *frames)
{
	struct departure *from = &frames->departure;
	struct range *last = &from->last;
	if (!leads_to(frames, last, from->resume))
		return;
	struct arrival to;
	if (branch_taken(last) == WAYPOINT_CALL) {
		to.at = range_last(last);
		to.at.offset += from->resume - to.at.address;
		to.at.address = from->resume;
		to.function = functions_at(frames->functions, to.at);
	} else if (returns(last) && frames->stack.count > 1) {
		to = (struct arrival){frames_top(frames)[-1].call.function,
				      frames_top(frames)->return_to};
	} else {
		return;
	}
	follow(frames, last, &to);
	last->start_and_taken = range_start(last);
	from->place = to.at;
}

/* Its site tells where any other branch led. Code that is missing is left to cross_gap. */
static void complete_branch_to_site(struct frames *frames, struct fault_site site)
{
	struct range *last = &frames->departure.last;
	enum waypoint_kind kind = branch_taken(last);
	if (kind == WAYPOINT_NONE || kind == WAYPOINT_EXCEPTION_RETURN)
		return;
	struct arrival to = {.at = site.at};
	bool to_untraced_caller = returns(last) && frames->stack.count > 1 &&
				  !frames_top(frames)[-1].call.function->image;
	if (to.at.image && image_code(to.at.image, to.at.offset).size)
		to.function = functions_at(frames->functions, to.at);
	else if (site.is_wild && !to_untraced_caller)
		to.function = functions_unmapped(frames->functions, to.at.address);
	else
		return;
	if (to.at.image || waypoint_is_call(kind))
		follow(frames, last, &to);
	else
		frames_replace(frames, &to); /* a wild return has unwound nothing */
	last->start_and_taken = range_start(last);
	frames->departure.place = to.at;
}

void transition_interrupt(struct frames *frames, struct fault_site site)
{
	struct departure *from = &frames->departure;
	take_exception_return(frames);
	from->handler_next = true;
	if (from->interrupted || from->gap)
		return;
	from->interrupted = true;
	from->resume = site.at.address;
	from->place = range_taken(&from->last) ? range_last(&from->last) : after(&from->last);
	complete_branch(frames);
	complete_branch_to_site(frames, site);
}

void transition_pause(struct frames *frames, bool unseen)
{
	take_exception_return(frames);
	frames->departure.handler_next = false;
	frames->departure.gap = true;
	frames->departure.unseen |= unseen;
}

void transition_end(struct frames *frames)
{
	const struct departure *from = &frames->departure;
	bool stopped_on_arrival =
	    from->interrupted && waypoint_is_indirect(branch_taken(&from->last));
	if (frames->stack.count && (from->unseen || stopped_on_arrival) && !returns(&from->last))
		go_untraced(frames, &from->last);
}

#include "analysis/stacks/transitions.h"

#include "arch-arm64/system_call.h"

#define NOWHERE ((struct location){0})

static enum waypoint_kind branch_taken(const struct range *range)
{
	return range->block && range_taken(range) ? range->block->kind : WAYPOINT_NONE;
}

static inline bool returns(const struct range *range)
{
	return branch_taken(range) != WAYPOINT_NONE && transition_returns(range->block);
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

static inline void stay_or_jump(struct thread_stack *stack, const struct arrival *to)
{
	if (thread_stack_top(stack)->call.function != to->function)
		thread_stack_replace(stack, to);
}

/* The frame of the innermost exception, or 0. No jump unwinds past it. */
static size_t kernel_entry_index(const struct thread_stack *stack)
{
	for (size_t i = stack->frames.count; stack->suspended.count && i-- > 0;)
		if (stack->frames.items[i].origin == CALL_EXCEPTION)
			return i;
	return 0;
}

/* If longjmp or the C++ unwinder is among the top few frames: its role and its index. */
static enum function_role running_unwinder(const struct thread_stack *stack, size_t *index)
{
	enum {
		HELPERS = 2
	};
	for (size_t i = stack->frames.count; i-- > 0 && i + HELPERS + 1 >= stack->frames.count;) {
		*index = i;
		if (stack->frames.items[i].call.function->role >= FUNCTION_UNWINDER)
			return stack->frames.items[i].call.function->role;
	}
	return FUNCTION_ORDINARY;
}

bool transition_may_unwind(const struct thread_stack *stack)
{
	size_t unwinder;
	return running_unwinder(stack, &unwinder) != FUNCTION_ORDINARY;
}

/*
 * The find functions give how many frames remain if the arrival is in one of them, else 0. This one
 * looks for a return address, the return of a setjmp, or a call's landing pad.
 */
static size_t find_by_address(const struct thread_stack *stack, struct location at)
{
	const struct stack_frame *frames = stack->frames.items;
	for (size_t i = stack->frames.count - 1, lowest = kernel_entry_index(stack); i > lowest;
	     i--)
		if (frames[i].return_to.address == at.address ||
		    frames[i - 1].setjmp_return == at.address ||
		    functions_is_landing_pad(stack->functions, frames[i].return_to, at))
			return i;
	return 0;
}

/* The innermost frame of the arrival's function, beneath the unwinder's own. */
static size_t find_by_function(const struct thread_stack *stack, const struct arrival *to)
{
	const struct stack_frame *frames = stack->frames.items;
	size_t unwinder, best = 0, count = stack->frames.count - 1;
	enum function_role role = running_unwinder(stack, &unwinder);
	if (role != FUNCTION_ORDINARY)
		count = unwinder - (role == FUNCTION_RESUMER && unwinder);
	for (size_t lowest = kernel_entry_index(stack); count > lowest; count--) {
		const struct stack_frame *frame = &frames[count - 1];
		if (frame->call.function != to->function && frame->first != to->function)
			continue;
		if (to->function->symbol)
			return count;
		/* With no symbols, the function is the one that was entered nearest before. */
		if (frame->call.offset <= to->at.offset &&
		    (!best || frame->call.offset > frames[best - 1].call.offset))
			best = count;
	}
	return best;
}

static bool unwind(struct thread_stack *stack, const struct arrival *to)
{
	size_t count = find_by_address(stack, to->at);
	if (!count && !is_function_start(to))
		count = find_by_function(stack, to);
	if (count) {
		thread_stack_pop_to(stack, count, CALL_UNWOUND);
		stay_or_jump(stack, to);
	}
	return count;
}

static inline bool return_to_caller(struct thread_stack *stack, const struct arrival *to)
{
	const struct stack_frame *top = thread_stack_top(stack);
	if (top->return_to.address != to->at.address || stack->frames.count == 1 ||
	    top->origin == CALL_SIGNAL || top->origin == CALL_EXCEPTION)
		return false;
	bool is_setjmp =
	    top->call.function->role == FUNCTION_SETJMP || top->first->role == FUNCTION_SETJMP;
	thread_stack_pop(stack, CALL_RETURNED);
	if (is_setjmp)
		thread_stack_top(stack)->setjmp_return = to->at.address;
	stay_or_jump(stack, to);
	return true;
}

/* Linux switches threads in this function alone, and both ends of a switch are beneath it. */
static bool is_scheduler(const struct function *function)
{
	return function->symbol && image_is_kernel(function->image) &&
	       !strcmp(image_symbol_name(function->image, function->symbol), "__schedule");
}

/*
 * A thread's own trace is turned off and on again some calls below the scheduler. The frames down
 * to that one stay; those between it and the arrival show only as they are returned to.
 */
static bool resume_below_scheduler(struct thread_stack *stack, const struct arrival *to)
{
	if (!stack->is_traced_alone || stack->departure.unreadable || is_scheduler(to->function))
		return false;
	size_t count = stack->frames.count;
	while (count && !is_scheduler(stack->frames.items[count - 1].call.function))
		count--;
	if (count) {
		thread_stack_pop_to(stack, count, CALL_CUT);
		thread_stack_push(stack, to, CALL_OPEN, NOWHERE);
	}
	return count;
}

static bool return_towards_scheduler(struct thread_stack *stack, const struct arrival *to)
{
	const struct stack_frame *top = thread_stack_top(stack);
	if (top->origin != CALL_OPEN || stack->frames.count == 1 ||
	    !is_scheduler(top[-1].call.function))
		return false;
	thread_stack_pop(stack, CALL_RETURNED);
	if (!is_scheduler(to->function))
		thread_stack_push(stack, to, CALL_OPEN, NOWHERE);
	return true;
}

/* A return to somewhere other than after the last call. */
static void return_elsewhere(struct thread_stack *stack, const struct arrival *to)
{
	bool unwinding = transition_may_unwind(stack);
	struct stack_frame *top = thread_stack_top(stack);
	if (top->origin == CALL_SIGNAL && !unwinding) {
		top->handler_returned = true;
		stay_or_jump(stack, to);
	} else if (return_towards_scheduler(stack, to) || unwind(stack, to)) {
		return;
	} else if (kernel_entry_index(stack)) {
		thread_stack_pop_to(stack, kernel_entry_index(stack) + 1, CALL_UNWOUND);
		stay_or_jump(stack, to);
	} else if (!is_function_start(to) && (stack->frames.count == 1 || unwinding)) {
		thread_stack_reveal(stack, to, unwinding ? CALL_UNWOUND : CALL_RETURNED);
	} else {
		thread_stack_restart(stack, to, CALL_UNWOUND); /* most likely a coroutine's stack */
	}
}

static void jump_indirectly(struct thread_stack *stack, const struct range *last,
			    const struct arrival *to)
{
	const struct function *running = thread_stack_top(stack)->call.function;
	bool leaves = to->function != running && !may_be_function_start(to);
	/* AArch32 returns with any instruction that writes the PC. */
	if (returns(last) ||
	    (leaves && (last->block->isa != ISA_A64 || transition_may_unwind(stack))))
		return_elsewhere(stack, to);
	else
		stay_or_jump(stack, to);
}

/* Nothing came between the last range and the arrival. */
static inline __attribute__((always_inline)) void
follow(struct thread_stack *stack, const struct range *last, const struct arrival *to)
{
	enum waypoint_kind kind = branch_taken(last);
	if (waypoint_is_call(kind) && (to->at.address != range_end(last) || is_function_start(to)))
		thread_stack_call(stack, to, last);
	else if (kind != WAYPOINT_RETURN && kind != WAYPOINT_INDIRECT_JUMP)
		stay_or_jump(stack, to);
	else if (!return_to_caller(stack, to))
		jump_indirectly(stack, last, to);
}

/* Whether the range leads straight to the address, as far as its code and the stack can tell. */
static bool leads_to(const struct thread_stack *stack, const struct range *last, uint64_t address)
{
	enum waypoint_kind kind = branch_taken(last);
	if (kind == WAYPOINT_JUMP || kind == WAYPOINT_CALL)
		return address ==
		       range_last(last).address + (uint64_t)(int64_t)last->block->displacement;
	if (returns(last))
		return address == thread_stack_top(stack)->return_to.address;
	return !waypoint_is_indirect(kind) && address == range_end(last);
}

/* For longjmp or an exception that lands where the trace cannot follow. */
static size_t find_untraced(const struct thread_stack *stack)
{
	size_t count;
	if (running_unwinder(stack, &count) == FUNCTION_ORDINARY)
		return 0;
	while (count && stack->frames.items[count - 1].call.function->image)
		count--;
	return count;
}

static void go_untraced(struct thread_stack *stack, const struct range *last)
{
	struct arrival untraced = {functions_at(stack->functions, NOWHERE), NOWHERE};
	enum waypoint_kind kind = branch_taken(last);
	if (waypoint_is_call(kind))
		thread_stack_push(stack, &untraced, CALL_PLAIN, after(last));
	else if (returns(last) && find_untraced(stack))
		thread_stack_pop_to(stack, find_untraced(stack), CALL_UNWOUND);
	else if (returns(last) && stack->frames.count == 1)
		thread_stack_reveal(stack, &untraced, CALL_RETURNED);
	else if (returns(last))
		thread_stack_pop_to(stack, stack->frames.count - 1, CALL_RETURNED);
	else if (kind == WAYPOINT_JUMP || kind == WAYPOINT_INDIRECT_JUMP)
		thread_stack_replace(stack, &untraced);
}

/* The thread ran code that is filtered out or missing, and that returns or calls back. */
static void cross_gap(struct thread_stack *stack, const struct range *last,
		      const struct arrival *to)
{
	if (thread_stack_top(stack)->call.function->image &&
	    leads_to(stack, last, to->at.address)) {
		follow(stack, last, to);
		return;
	}
	go_untraced(stack, last);
	const struct function *top = thread_stack_top(stack)->call.function;
	if (!is_function_start(to) && return_to_caller(stack, to))
		return;
	if (!top->image && may_be_function_start(to))
		thread_stack_push(stack, to, CALL_PLAIN, NOWHERE);
	else if (resume_below_scheduler(stack, to) || top == to->function || unwind(stack, to))
		return;
	else if (!top->image && stack->frames.count == 1)
		thread_stack_reveal(stack, to, CALL_RETURNED);
	else
		thread_stack_restart(stack, to, CALL_LOST);
}

/* Leaves the handler whose frame this is. The thread is then as it was before it. */
static void end_handler(struct thread_stack *stack, size_t index)
{
	thread_stack_pop_to(stack, index + 1, CALL_RETURNED);
	stack->departure = *vec_last(&stack->suspended);
	stack->departure.handler_next = false;
	stack->departure.gap = true;
	thread_stack_pop_to(stack, index, CALL_RETURNED);
}

static void take_exception_return(struct thread_stack *stack)
{
	if (branch_taken(&stack->departure.last) == WAYPOINT_EXCEPTION_RETURN &&
	    kernel_entry_index(stack))
		end_handler(stack, kernel_entry_index(stack));
}

/* Whether the address is where the exception returns to, or restarts its system call. */
static bool resumes(const struct departure *from, uint64_t address)
{
	return from->interrupted &&
	       (address == from->resume ||
		(ends_in_system_call(&from->last) && address == range_last(&from->last).address));
}

static bool is_sigreturn(const struct thread_stack *stack)
{
	const struct departure *from = &stack->departure;
	const struct stack_frame *top = thread_stack_top(stack);
	if (top->origin != CALL_SIGNAL || from->handler_next)
		return false;
	return top->handler_returned
		   ? ends_in_system_call(&from->last)
		   : returns(&from->last) && (from->unreadable || !from->interrupted);
}

static bool is_firmware(const struct thread_stack *stack)
{
	const struct block *block = stack->departure.last.block;
	return stack->is_core && block && block->isa != ISA_A64;
}

/*
 * The thread goes on after an exception, an exception return (ERET) or a gap. First a handler that
 * has returned is popped, which restores the departure that it interrupted. Then the first case
 * that fits applies:
 *
 *   departure                   arrival                    meaning                       stack
 *   exception                   where it returns to        it was handled                as if none
 *   exception, and no gap       anywhere                   the kernel's handler          push
 *   ERET of an untraced entry   within a function, no gap  trace began in the kernel     reveal
 *   ERET of an untraced entry   anywhere else              exec, a new thread, a signal  restart
 *   gap, or unreadable code     anywhere                   untraced code ran             cross_gap
 *   exception, no loss since    the top's return address   filtered code returned        pop
 *   exception, no loss since    a function's start         a signal handler              push
 *   the same, in firmware       a function's start         a new task                    restart
 *   exception, no loss since    within the top function    a handler moved the PC        unchanged
 *   exception                   anywhere else              unknown                       restart
 */
static void resume(struct thread_stack *stack, const struct arrival *to, uint32_t losses)
{
	const struct departure *from = &stack->departure;
	take_exception_return(stack);
	if (!resumes(from, to->at.address) && is_sigreturn(stack))
		end_handler(stack, stack->frames.count - 1);

	bool leaves_kernel = branch_taken(&from->last) == WAYPOINT_EXCEPTION_RETURN;
	bool no_loss = from->losses == losses;
	if (resumes(from, to->at.address) && !leaves_kernel)
		follow(stack, &from->last, to);
	else if (from->handler_next && !leaves_kernel)
		thread_stack_push(stack, to, CALL_EXCEPTION, from->place);
	else if (leaves_kernel && !from->gap && !from->interrupted && !is_function_start(to))
		thread_stack_reveal(stack, to, CALL_RETURNED); /* the trace began in the kernel */
	else if (leaves_kernel)
		thread_stack_restart(stack, to, CALL_RETURNED);
	else if (!from->interrupted || from->unreadable)
		cross_gap(stack, &from->last, to);
	else if (no_loss && !is_function_start(to) && return_to_caller(stack, to))
		return; /* from code that is filtered out, and was interrupted at once */
	else if (no_loss && is_function_start(to) && is_firmware(stack))
		thread_stack_restart(stack, to, CALL_UNWOUND);
	else if (no_loss && may_be_function_start(to))
		thread_stack_push(stack, to, CALL_SIGNAL, from->place);
	else if (!no_loss || thread_stack_top(stack)->call.function != to->function)
		thread_stack_restart(stack, to,
				     no_loss && is_firmware(stack) ? CALL_UNWOUND : CALL_LOST);
}

void transition_arrive(struct thread_stack *stack, const struct arrival *to, uint32_t losses)
{
	const struct departure *from = &stack->departure;
	if (!stack->frames.count)
		thread_stack_push(stack, to, CALL_OPEN, NOWHERE);
	else if (from->interrupted || from->gap ||
		 branch_taken(&from->last) == WAYPOINT_EXCEPTION_RETURN)
		resume(stack, to, losses);
	else
		follow(stack, &from->last, to);
}

void transition_cross(struct thread_stack *stack, const struct crossing *crossing, size_t count,
		      uint32_t losses)
{
	uint64_t cycles = stack->thread.totals.cycles;
	for (; count; count--, crossing++) {
		const struct range *last = crossing->range - 1;
		struct arrival to = {crossing->function, range_location(crossing->range, 0)};
		/* Whole, since a wide load of two narrow stores would stall. */
		stack->thread.totals = (struct call_totals){crossing->instructions, cycles};
		stack->departure.last = *last;
		if (last->block->kind != WAYPOINT_EXCEPTION_RETURN) {
			follow(stack, last, &to);
		} else {
			transition_arrive(stack, &to, losses);
			stack->departure = (struct departure){0};
		}
	}
}

/* The target of a direct call or of a return to the caller, if the exception returns there. */
static bool expected_target(const struct thread_stack *stack, struct arrival *to)
{
	const struct range *last = &stack->departure.last;
	uint64_t address = stack->departure.resume;
	if (!leads_to(stack, last, address))
		return false;
	if (branch_taken(last) == WAYPOINT_CALL) {
		struct location call = range_last(last);
		to->at =
		    (struct location){address, call.image, call.offset + address - call.address};
		to->function = functions_at(stack->functions, to->at);
		return true;
	}
	if (!returns(last) || stack->frames.count == 1)
		return false;
	const struct stack_frame *top = thread_stack_top(stack);
	*to = (struct arrival){top[-1].call.function, top->return_to};
	return true;
}

/* The target of any other branch, from the mappings. Missing code is left to cross_gap. */
static bool mapped_target(const struct thread_stack *stack, struct fault_site site,
			  struct arrival *to)
{
	bool to_untraced_caller = returns(&stack->departure.last) && stack->frames.count > 1 &&
				  !thread_stack_top(stack)[-1].call.function->image;
	*to = (struct arrival){.at = site.at};
	if (site.at.image && image_code(site.at.image, site.at.offset).size)
		to->function = functions_at(stack->functions, site.at);
	else if (site.is_wild && !to_untraced_caller)
		to->function = functions_unmapped(stack->functions, site.at.address);
	return to->function;
}

/*
 * An exception that follows a taken branch belongs to the branch's target, though nothing ran
 * there: a function may crash in its first instruction.
 */
static void complete_branch(struct thread_stack *stack, struct fault_site site)
{
	struct range *last = &stack->departure.last;
	enum waypoint_kind kind = branch_taken(last);
	if (kind == WAYPOINT_NONE || kind == WAYPOINT_EXCEPTION_RETURN)
		return;
	struct arrival to;
	bool expected = expected_target(stack, &to);
	if (!expected && !mapped_target(stack, site, &to))
		return;
	if (expected || to.at.image || waypoint_is_call(kind))
		follow(stack, last, &to);
	else
		thread_stack_replace(stack, &to);  /* a wild return has unwound nothing */
	last->start_and_taken = range_start(last); /* so that it is not followed again */
	stack->departure.place = to.at;
}

/* An exception at another's vector interrupts that one's handler, though nothing of it has run. */
static void enter_pending_handler(struct thread_stack *stack, struct fault_site site)
{
	struct departure *from = &stack->departure;
	if (!from->handler_next || resumes(from, site.at.address) ||
	    branch_taken(&from->last) == WAYPOINT_EXCEPTION_RETURN || !site.at.image ||
	    !image_code(site.at.image, site.at.offset).size)
		return;
	struct arrival to = {functions_at(stack->functions, site.at), site.at};
	thread_stack_push(stack, &to, CALL_EXCEPTION, from->place);
	from->last.start_and_taken = range_start(&from->last);
	from->interrupted = true;
	from->gap = from->unreadable = false;
	from->resume = site.at.address;
	from->place = site.at;
}

void transition_interrupt(struct thread_stack *stack, struct fault_site site)
{
	struct departure *from = &stack->departure;
	take_exception_return(stack);
	enter_pending_handler(stack, site);
	from->handler_next = true;
	if (from->interrupted || from->gap)
		return;
	from->interrupted = true;
	from->resume = site.at.address;
	from->place = range_taken(&from->last) ? range_last(&from->last) : after(&from->last);
	complete_branch(stack, site);
}

void transition_reach(struct thread_stack *stack, struct fault_site site)
{
	struct departure *from = &stack->departure;
	if (from->interrupted || from->gap)
		return;
	from->resume = site.at.address;
	complete_branch(stack, site);
}

void transition_pause(struct thread_stack *stack, bool unreadable)
{
	take_exception_return(stack);
	stack->departure.handler_next = false;
	stack->departure.gap = true;
	stack->departure.unreadable |= unreadable;
}

void transition_end(struct thread_stack *stack)
{
	const struct departure *from = &stack->departure;
	bool stopped_on_arrival =
	    from->interrupted && waypoint_is_indirect(branch_taken(&from->last));
	if (stack->frames.count && (from->unreadable || stopped_on_arrival) &&
	    !returns(&from->last))
		go_untraced(stack, &from->last);
}

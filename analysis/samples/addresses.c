#include "analysis/samples/addresses.h"

static bool has_code_at(const struct location *at, uint64_t back)
{
	return at->image && at->offset >= back && image_code(at->image, at->offset - back).size;
}

static enum address_kind kind_at_end(const struct address_finder *finder, const struct run *run,
				     const struct location *at)
{
	bool is_loss = run->end == RUN_LOSS;
	bool repeats = finder->after_exception && run->address == finder->return_address;
	if (repeats || (is_loss && !run_lacks_only_code(run)))
		return ADDRESS_NONE;
	if (finder->after_exception && run->end != RUN_EXCEPTION)
		return ADDRESS_EXCEPTION_TARGET;
	if (is_loss && run->detail == LOSS_UNDECIDED_PATCH)
		return ADDRESS_NONE; /* the code is at hand */
	/* The line of a loss has its address, but no name for it. */
	if (is_loss)
		return at->image && image_symbol(at->image, at->offset) ? ADDRESS_NO_CODE
									: ADDRESS_NONE;
	/* A system call that is the last instruction of its file returns just past the code. */
	bool has_code = has_code_at(at, 0) || (run->end == RUN_EXCEPTION && has_code_at(at, 1));
	return has_code || run->address == EXCEPTION_TAIL_CHAIN ? ADDRESS_NONE : ADDRESS_NO_CODE;
}

bool address_finder_take(struct address_finder *finder, const struct run *run,
			 const struct history *history, struct sample *sample)
{
	finder->after_exception = finder->after_exception && !run->count;
	enum address_kind kind = ADDRESS_NONE;
	struct location at;
	if (run->address) {
		run_locate(run, history, run->address, &at);
		kind = kind_at_end(finder, run, &at);
	}
	if (run->end != RUN_CONTINUES)
		*finder = (struct address_finder){run->end == RUN_EXCEPTION, run->address};
	if (kind)
		*sample = (struct sample){.kind = SAMPLE_ERROR,
					  .address_kind = kind,
					  .thread_state = run->thread_state,
					  .cpu = run->cpu,
					  .time = run->time,
					  .ip = at};
	return kind;
}

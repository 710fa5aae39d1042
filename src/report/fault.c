#include "report/fault.h"

static bool is_fault(enum exception exception)
{
	switch (exception) {
	case EXCEPTION_TRAP:
	case EXCEPTION_INSTRUCTION_DEBUG:
	case EXCEPTION_DATA_DEBUG:
	case EXCEPTION_ALIGNMENT:
	case EXCEPTION_INSTRUCTION_FAULT:
	case EXCEPTION_DATA_FAULT:
		return true;
	default:
		return false;
	}
}

/* 0 stands for no address too, but ETMv4 always gives that of an instruction fault. */
static bool has_address(const struct decoder *decoder, const struct run *run)
{
	return run->address || (run->detail == EXCEPTION_INSTRUCTION_FAULT &&
				decoder_unit(decoder)->protocol >= PROTOCOL_ETMV4);
}

/* Runs do not say which version of the code they were decoded under. */
static bool may_have_changed(struct fault_finder finder, const struct run *run)
{
	uint64_t since, until;
	struct region region;
	decoder_bounds(finder.decoder, &since, &until);
	if (decoder_has_trace_time(finder.decoder))
		since = until = decoder_moment(finder.decoder);
	return space_find(run->phase->space, run->address, since, &region) &&
	       region.until != MOMENT_LAST &&
	       (region.until <= until || region.until >= MOMENT_UNPLACED);
}

struct fault_site fault_site_of(struct fault_finder finder, const struct run *run)
{
	struct fault_site site = {.at.address = run->address};
	if (!has_address(finder.decoder, run) || may_have_changed(finder, run))
		return site;
	site.at = history_locate(finder.history, run->phase, run->address,
				 decoder_moment(finder.decoder));
	site.is_wild = !site.at.image && (run->detail == EXCEPTION_INSTRUCTION_FAULT ||
					  run->detail == EXCEPTION_ALIGNMENT);
	return site;
}

bool fault_find(struct fault_finder finder, const struct run *run, struct location *at)
{
	if (run->end != RUN_EXCEPTION || !is_fault(run->detail) ||
	    !has_address(finder.decoder, run))
		return false;
	*at = fault_site_of(finder, run).at;
	return true;
}

#include "decoder/native/rejoin.h"

enum {
	MOST_STEPS = 64 /* for one atom: blocks with no waypoint, and further sites */
};

struct step {
	struct locator *locator;
	bool taken;
	unsigned budget;
	bool lost; /* some path goes where it cannot be followed */
	struct rejoin next;
};

static void add_path(struct step *step, uint64_t address)
{
	for (unsigned i = 0; i < step->next.count; i++)
		if (step->next.addresses[i] == address)
			return;
	if (step->next.count == REJOIN_MOST_PATHS)
		step->lost = true;
	else
		step->next.addresses[step->next.count++] = address;
}

static void advance(struct step *, uint64_t address);

static void pass(struct step *step, struct waypoint waypoint, uint64_t end)
{
	bool branches = step->taken && waypoint.kind != WAYPOINT_BARRIER;
	if (waypoint.kind == WAYPOINT_NONE)
		advance(step, end);
	else if (branches && waypoint_is_indirect(waypoint.kind))
		step->lost = true;
	else if (waypoint_takes_atom(waypoint, step->taken))
		add_path(step, branches ? end - 4 + (uint64_t)(int64_t)waypoint.displacement : end);
}

static void advance(struct step *step, uint64_t address)
{
	struct absence absence;
	const struct block *block = locator_block(step->locator, address, &absence);
	const struct open_site *site = block ? NULL : locator_open_site(step->locator, address);
	step->lost = step->lost || !step->budget-- || !(block || (site && site->instructions[0]));
	if (step->lost)
		return;
	if (block)
		pass(step, block_waypoint(block), address + block->size);
	for (size_t i = 0; site && i < COUNT_OF(site->instructions); i++)
		pass(step, waypoint_classify(site->instructions[i], step->locator->waits_traced),
		     address + 4);
}

/* Paths that lie in one stretch of straight code all run its last part. */
static bool have_met(const struct rejoin *rejoin, struct locator *locator, uint64_t *last)
{
	uint64_t first = *last = rejoin->addresses[0];
	for (unsigned i = 1; i < rejoin->count; i++) {
		first = MIN(first, rejoin->addresses[i]);
		*last = MAX(*last, rejoin->addresses[i]);
	}
	struct absence absence;
	const struct block *block = first == *last ? NULL : locator_block(locator, first, &absence);
	return first == *last || (block && *last - first < block->size);
}

bool rejoin_take_atom(struct rejoin *rejoin, struct locator *locator, bool taken, uint64_t *next)
{
	struct step step = {.locator = locator, .taken = taken, .budget = MOST_STEPS};
	for (unsigned i = 0; i < rejoin->count; i++)
		advance(&step, rejoin->addresses[i]);
	bool met = !step.lost && step.next.count && have_met(&step.next, locator, next);
	*rejoin = step.next;
	if (met || step.lost)
		rejoin->count = 0;
	return met;
}

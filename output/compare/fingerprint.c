#include "output/compare/fingerprint.h"

static uint64_t hash_name(const char *name)
{
	return name ? table_hash(name, strlen(name)) : 0;
}

static struct fingerprint hash_place(const struct place *place, unsigned lacking, bool exact)
{
	uint64_t binary = hash_name(place->binary), symbol = hash_name(place->symbol);
	uint64_t in_page = place_in_page(place);
	uint64_t shared =
	    !(lacking & PLACE_SYMBOL_OFFSET) && place->symbol_offset != EXECUTION_ABSENT
		? table_mix(symbol, place->symbol_offset)
		: in_page;
	uint64_t own = table_mix(table_mix(table_mix(binary, symbol), place->symbol_offset),
				 place->binary_offset);
	return (struct fingerprint){table_mix(shared, lacking & PLACE_BINARY ? 0 : binary),
				    table_mix(own, exact ? place->address : in_page)};
}

static bool has_ids(const struct execution *execution)
{
	return execution->threads.count && execution->threads.items[0]->tid >= 0;
}

struct fingerprinter fingerprinter_new(const struct matcher *matcher,
				       const struct execution *execution)
{
	unsigned lacking = execution_lacks(matcher->old) | execution_lacks(matcher->new);
	bool exact = matcher->options.exact;
	struct fingerprint *steps = memory_zeroed(execution->steps.count, sizeof *steps);
	for (size_t i = 0; i < execution->steps.count; i++) {
		const struct step *step = &execution->steps.items[i];
		struct fingerprint from = hash_place(&step->from, lacking, exact);
		struct fingerprint to = hash_place(&step->to, lacking, exact);
		steps[i] = (struct fingerprint){table_mix(from.shared, to.shared),
						table_mix(table_mix(from.own, to.own), step->kind)};
	}
	return (struct fingerprinter){
	    execution, exact, exact && has_ids(matcher->old) && has_ids(matcher->new), steps};
}

void fingerprinter_free(struct fingerprinter *fingerprinter)
{
	free(fingerprinter->steps);
}

struct fingerprint fingerprint_of(const struct fingerprinter *fingerprinter,
				  const struct execution_thread *thread)
{
	const struct execution *execution = fingerprinter->execution;
	struct fingerprint sum = {fingerprinter->with_ids ? (uint32_t)thread->tid : 0,
				  fingerprinter->exact ? (uintptr_t)thread : 0};
	struct execution_reader reader = {.execution = execution, .thread = thread};
	for (struct visit visit; execution_read(&reader, &visit);) {
		struct fingerprint step = fingerprinter->steps[visit.step];
		if (execution->steps.items[visit.step].kind != STEP_START)
			sum.shared = table_mix(sum.shared, step.shared);
		sum.own = table_mix(sum.own, step.own);
	}
	return sum;
}

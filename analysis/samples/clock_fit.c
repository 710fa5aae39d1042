#include "analysis/samples/clock_fit.h"

enum {
	MOST_ROUNDS = 32 /* each makes the line flatter; a few are usual */
};

/* Subtracts first, since a double cannot hold a whole timestamp. */
static double difference(uint64_t a, uint64_t b)
{
	return a >= b ? (double)(a - b) : -(double)(b - a);
}

double clock_fit_lead(const struct clock_fit *fit, uint64_t stamp, uint64_t moment)
{
	return difference(fit->moment, moment) + fit->slope * difference(stamp, fit->stamp);
}

struct clock_fit clock_fit_find(const struct clock_span *spans, size_t count)
{
	const struct clock_span *start = spans, *end = spans;
	for (const struct clock_span *span = spans; span < spans + count; span++) {
		start = span->first < start->first ? span : start;
		end = span->last > end->last ? span : end;
	}

	/* Draw a line from a start to an end; repeat with the two that it fits worst. */
	struct clock_fit fit = {end->last, end->until, 0};
	for (int round = 0;
	     round < MOST_ROUNDS && end->last > start->first && end->until > start->since;
	     round++) {
		double slope =
		    difference(end->until, start->since) / difference(end->last, start->first);
		if (round && slope >= fit.slope)
			break;
		fit = (struct clock_fit){end->last, end->until, slope};
		for (const struct clock_span *span = spans; span < spans + count; span++) {
			if (clock_fit_lead(&fit, span->first, span->since) <
			    clock_fit_lead(&fit, start->first, start->since))
				start = span;
			if (clock_fit_lead(&fit, span->last, span->until) >
			    clock_fit_lead(&fit, end->last, end->until))
				end = span;
		}
	}
	return fit;
}

#include "analysis/samples/sample_places.h"

#include "analysis/samples/place_by_interrupt.h"
#include "analysis/samples/place_by_time.h"

static size_t count_placed(const struct placer *placer)
{
	size_t count = 0;
	vec_each (sample, &placer->samples)
		count += sample->step != 0;
	return count;
}

static int compare_places(const void *left, const void *right)
{
	return COMPARE(((const struct sample_place *)left)->step,
		       ((const struct sample_place *)right)->step);
}

struct sample_places sample_places_find(const struct recording *recording,
					const struct decoder *decoder, struct notes *notes)
{
	if (!recording->trace_evsel)
		return (struct sample_places){0};
	struct placer placer;
	placer_open(&placer, recording, decoder, notes);
	size_t all = placer.samples.count;
	if (all)
		place_by_interrupt(&placer);
	size_t exact = count_placed(&placer);
	if (exact < all) {
		place_by_time(&placer);
		size_t placed = count_placed(&placer);
		notes_add(
		    notes,
		    "the trace is not in kernel time, and identifies the interrupts of %zu of %zu "
		    "samples. --itrace=L and G give %zu others their stacks by an estimate, and "
		    "%zu none: %s",
		    exact, all, placed - exact, all - placed,
		    decoder_has_time(decoder) ? "pass --itrace=T if its timestamps are kernel time"
					      : "record per CPU with timestamps");
	}

	struct sample_places places = {0};
	vec_each (sample, &placer.samples)
		if (sample->step)
			vec_push(&places.list, (struct sample_place){sample->step, sample->event});
	vec_sort(&places.list, compare_places);
	placer_close(&placer);
	return places;
}

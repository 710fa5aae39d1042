#include "output/pack/needs.h"

#include "analysis/samples/recorded.h"

struct seeker {
	struct sample_sink sink; /* first, so that a pointer to it is one to the seeker */
	const struct filter *filter;
	struct table loaded; /* by an image's index */
};

static bool is_loaded(const struct seeker *seeker, const struct image *image)
{
	return !image || table_find(&seeker->loaded, image_index(image), 0);
}

static void load(struct seeker *seeker, struct location place)
{
	struct source_line line;
	if (is_loaded(seeker, place.image))
		return;
	table_insert(&seeker->loaded, image_index(place.image), 0);
	image_symbol(place.image, place.offset);
	image_source_line(place.image, place.offset, &line);
}

static bool take_recorded(struct sample_sink *sink, const struct sample *sample)
{
	struct seeker *seeker = (struct seeker *)sink;
	if (!filter_keeps_context(seeker->filter, sample->thread_state, sample->cpu,
				  sample->time) ||
	    !sample_passes_code_filter(sample, seeker->filter))
		return true;
	load(seeker, sample->ip);
	load(seeker, sample->target);
	for (uint32_t i = 0; i < sample->callchain_depth; i++)
		load(seeker, sample->callchain[i]);
	for (uint32_t i = 0; i < sample->branch_count; i++) {
		load(seeker, sample->branches[i].from);
		load(seeker, sample->branches[i].to);
	}
	return true;
}

/* The range after one that is kept is a branch's target, and is shown too. */
static void take_ranges(struct seeker *seeker, const struct run *run, bool *after_kept)
{
	const struct image *loaded = NULL;
	for (const struct range *range = run->ranges; range < run->ranges + run->count; range++) {
		const struct image *image = range->block->image;
		bool is_last = range + 1 == run->ranges + run->count;
		if (image == loaded && !is_last && range[1].block->image == image)
			continue;
		struct location last = range_last(range);
		bool kept = filter_keeps_code(seeker->filter, &last);
		if (kept || *after_kept) {
			load(seeker, last);
			loaded = image;
		}
		*after_kept = kept;
	}
}

void needs_seek(const struct session *session)
{
	const struct filter *filter = session->filter;
	struct seeker seeker = {.sink = {.sample = take_recorded}, .filter = filter};
	bool *after_kept = memory_zeroed(decoder_stream_count(session->decoder), sizeof(bool));
	for (const struct run *run; (run = decoder_next(session->decoder));) {
		if (!filter_keeps_context(filter, run->thread_state, run->cpu, run->time))
			continue;
		take_ranges(&seeker, run, &after_kept[run->stream]);
		if (run->end != RUN_LOSS || !run->address)
			continue;
		load(&seeker, history_locate_code(session->history, run->thread_state, run->address,
						  run->versions.first));
		load(&seeker, history_locate_code(session->history, run->thread_state, run->address,
						  run->versions.last));
	}
	free(after_kept);

	struct sampling samples = {.session = session, .event_kinds = 1U << EVENT_SAMPLE};
	struct recorded recorded;
	recorded_open(&recorded, &samples, &seeker.sink, NULL);
	recorded_pass(&recorded, MOMENT_LAST);
	recorded_close(&recorded);
	table_free(&seeker.loaded);
}

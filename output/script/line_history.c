#include "output/script/line_history.h"

static bool take_time(struct line_history *history, uint64_t *time)
{
	uint64_t absolute = *time;
	history->first_time = history->first_time ? history->first_time : absolute;
	if (history->times->count &&
	    !intervals_hold(history->times, absolute - history->first_time))
		return false;
	*time = history->base_time ? absolute - history->base_time : 0;
	if (!history->base_time || history->origin == TIME_SINCE_PREVIOUS)
		history->base_time = absolute;
	return true;
}

static struct source_line take_line(struct line_history *history, const struct sample *sample)
{
	struct source_line line;
	if (!sample->ip.image || !image_source_line(sample->ip.image, sample->ip.offset, &line) ||
	    !line.number)
		return (struct source_line){0};
	struct table_entry *path =
	    table_insert(&history->source_paths, sample->thread_state->thread, 0);
	struct table_entry *number =
	    table_insert(&history->source_numbers, sample->thread_state->thread, 0);
	if (number->number == line.number && !strcmp(path->pointer, line.path))
		return (struct source_line){0};
	path->pointer = (void *)line.path;
	number->number = line.number;
	return line;
}

bool line_history_take(struct line_history *history, const struct sample *sample, uint64_t *time,
		       struct source_line *new_line)
{
	if (sample->kind == SAMPLE_ERROR)
		return true;
	if (history->origin != TIME_ABSOLUTE && *time && !take_time(history, time))
		return false;
	if (history->tracks_source && sample->kind != SAMPLE_SIDEBAND)
		*new_line = take_line(history, sample);
	return true;
}

void line_history_free(struct line_history *history)
{
	table_free(&history->source_paths);
	table_free(&history->source_numbers);
}

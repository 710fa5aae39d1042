/* What a line shows only by the lines before it: a relative time, or a new line of source. */
#ifndef OUTPUT_SCRIPT_LINE_HISTORY_H
#define OUTPUT_SCRIPT_LINE_HISTORY_H

#include "analysis/samples/sample.h"
#include "base/table.h"
#include "output/script/format_options.h"
#include "session/intervals.h"

/* Zeroed, with the first three set, is empty. */
struct line_history {
	enum time_origin origin;
	const interval_list *times; /* --time, if it counts from the first sample; else empty */
	bool tracks_source;

	uint64_t first_time, base_time;
	struct table source_paths,
	    source_numbers; /* of each thread's last sample that had a line */
};

static inline bool line_history_is_needed(const struct line_history *history)
{
	return history->origin != TIME_ABSOLUTE || history->tracks_source;
}

/*
 * Call it in order for each sample that the filter keeps. It makes `time` relative, and gives
 * the line of source if that is new. False if `times` drops the sample.
 */
bool line_history_take(struct line_history *, const struct sample *, uint64_t *time,
		       struct source_line *new_line);

void line_history_free(struct line_history *);

#endif

#include "output/latency/explanation_text.h"

#include <inttypes.h>

enum {
	SIGNIFICANT_SHARE =
	    50,         /* a row is opened if it makes that part of the difference, or more */
	MINOR_ROWS = 3, /* so many others are shown beneath each, and the rest as a sum */
	WIDTH = 12,
};

static const char *const part_words[] = {[PART_SELF] = "(self)",
					 [PART_OFF_CPU] = "(off CPU)",
					 [PART_UNTRACED] = "(in the kernel, or not traced)"};

static void begin_row(const struct explanation_row *row, bool with_calls, struct text *out)
{
	text_printf(out, "%+*" PRId64, WIDTH, explanation_difference(row));
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		text_printf(out, " %*" PRIu64, WIDTH, row->cost[side]);
		if (with_calls)
			text_printf(out, " %7" PRIu64, row->calls[side]);
		else
			text_repeat(out, ' ', 8);
	}
	text_repeat(out, ' ', 2 + 2 * (size_t)row->depth);
}

static void add_row(const struct explanation_row *row, struct latency_names *names,
		    struct text *out)
{
	begin_row(row, row->part == PART_CALL, out);
	if (row->part == PART_CALL)
		latency_names_add(names, row->function, 0, out);
	else
		text_string(out, part_words[row->part]);
	text_char(out, '\n');
}

/* The rows of one depth that are left out. */
struct remainder {
	struct explanation_row sum;
	size_t minor_rows;
};

static void close_level(struct remainder *rest, struct text *out)
{
	if (rest->minor_rows <= MINOR_ROWS)
		return;
	begin_row(&rest->sum, false, out);
	text_printf(out, "(%zu more)\n", rest->minor_rows - MINOR_ROWS);
}

static void add_tree(const struct explanation *explanation, struct latency_names *names,
		     struct text *out)
{
	int64_t least = MAX(explanation_difference(explanation->rows.items) / SIGNIFICANT_SHARE, 1);
	VEC(struct remainder) levels = {0}; /* one for each depth that is being shown */
	vec_push(&levels, (struct remainder){0});
	vec_each (row, &explanation->rows) {
		if (row->depth >= levels.count)
			continue;
		while (levels.count > row->depth + 1)
			close_level(&levels.items[--levels.count], out);
		struct remainder *rest = vec_last(&levels);
		bool opens = !row->depth || imaxabs(explanation_difference(row)) >= least;
		if (opens || ++rest->minor_rows <= MINOR_ROWS)
			add_row(row, names, out);
		else
			for (size_t side = 0; side < SIDE_COUNT; side++)
				rest->sum.cost[side] += row->cost[side];
		if (opens)
			vec_push(&levels, (struct remainder){.sum.depth = row->depth + 1});
	}
	while (levels.count)
		close_level(&levels.items[--levels.count], out);
	vec_free(&levels);
}

/* Of the rows with none beneath them, the one that differs most. */
static const struct explanation_row *main_cause(const struct explanation *explanation)
{
	const struct explanation_row *last = vec_last(&explanation->rows), *cause = last;
	for (const struct explanation_row *row = last; row-- > explanation->rows.items;)
		if (row[1].depth <= row->depth &&
		    explanation_difference(row) >= explanation_difference(cause))
			cause = row;
	return cause;
}

void explanation_text(const struct explanation *explanation, const char *unit_words,
		      struct latency_names *names, struct text *out)
{
	int64_t difference = explanation_difference(explanation->rows.items);
	if (difference) {
		const struct explanation_row *cause = main_cause(explanation);
		text_printf(out, "The slowest call took %" PRId64 " %s more than the median one.\n",
			    difference, unit_words);
		text_printf(out, "The largest part is %" PRId64 " in ",
			    explanation_difference(cause));
		const char *part = cause->part > PART_SELF ? part_words[cause->part] : "";
		latency_names_add(names, cause->function, strlen(part) + strlen(" ."), out);
		text_printf(out, "%s%s.\n\n", *part ? " " : "", part);
	} else {
		text_string(out, "The slowest call took no more than the median one.\n\n");
	}
	text_printf(out, "%*s %*s %7s %*s %7s  function\n", WIDTH, "difference", WIDTH, "slowest",
		    "calls", WIDTH, "median", "calls");
	add_tree(explanation, names, out);
}

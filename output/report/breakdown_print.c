#include "output/report/breakdown_print.h"

#include <inttypes.h>

#include "output/json_member.h"
#include "output/report/row_names.h"

struct listing {
	const struct breakdown *breakdown;
	const struct callers *callers; /* or NULL */
	size_t shown;                  /* how many rows */
};

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct breakdown_row *a = left, *b = right;
	const struct breakdown_measure *measure = context;
	uint64_t first = breakdown_row_count(a, *measure),
		 second = breakdown_row_count(b, *measure);
	if (first != second)
		return COMPARE(second, first);
	if (a->inclusive.instructions != b->inclusive.instructions)
		return COMPARE(b->inclusive.instructions, a->inclusive.instructions);
	return strcmp(a->identity, b->identity);
}

bool breakdown_view_shows(const struct breakdown_view *view, size_t index, uint64_t count,
			  uint64_t total)
{
	return (!view->top || index < view->top) &&
	       100 * (double)count >= view->percent_limit * (double)total;
}

/* Gives how many are shown. */
static size_t order_rows(struct breakdown *breakdown, const struct breakdown_view *view,
			 struct call_totals total)
{
	struct breakdown_row *rows = breakdown->rows.items;
	struct breakdown_measure measure = view->measure;
	size_t kept = 0, shown = 0;
	vec_each (row, &breakdown->rows)
		if (breakdown_row_ran(breakdown, row) || row->calls)
			rows[kept++] = *row;
	breakdown->rows.count = kept;
	if (kept)
		qsort_r(rows, kept, sizeof *rows, compare_rows, &measure);
	while (shown < kept &&
	       breakdown_view_shows(view, shown, breakdown_row_count(&rows[shown], measure),
				    measure.cycles ? total.cycles : total.instructions))
		shown++;
	return shown;
}

static void add_json_row(const struct listing *listing, const struct breakdown_row *row,
			 struct text *out)
{
	const struct breakdown *breakdown = listing->breakdown;
	/* A thread has always been its own inclusive count. */
	bool inclusive = !breakdown->self_only || breakdown->key == BY_THREAD;
	size_t start = out->size;
	if (listing->callers)
		json_member_number_if(out, "calls", row->calls, row->calls);
	else
		json_member_number(out, "self", row->self.instructions);
	json_member_number_if(out, "inclusive", inclusive, row->inclusive.instructions);
	if (!listing->callers)
		json_member_number_if(out, "self_cycles", breakdown->has_cycles, row->self.cycles);
	json_member_number_if(out, "inclusive_cycles", breakdown->has_cycles && inclusive,
			      row->inclusive.cycles);
	row_names_add_json(breakdown, row, out);
	out->data[start] = '{'; /* over the first member's comma */
	text_char(out, '}');
}

static void print_json(const struct listing *listing, struct text *out)
{
	const struct breakdown *breakdown = listing->breakdown;
	const struct callers *callers = listing->callers;
	text_printf(out, "{\"version\":%d", REPORT_JSON_VERSION);
	row_names_add_json_keys(breakdown, out);
	json_member_number(out, "instructions", breakdown->total.instructions);
	json_member_number_if(out, "cycles", breakdown->has_cycles, breakdown->total.cycles);
	if (callers) {
		json_member_string(out, callers->callees ? "callees_of" : "callers_of",
				   callers->subjects.words.items[0]);
		json_member_number(out, "inclusive", callers->inclusive.instructions);
		json_member_number_if(out, "inclusive_cycles", breakdown->has_cycles,
				      callers->inclusive.cycles);
	}
	text_string(out, ",\"rows\":[");
	for (size_t i = 0; i < listing->shown; i++) {
		text_string(out, i ? ",\n" : "\n");
		add_json_row(listing, &breakdown->rows.items[i], out);
	}
	text_string(out, "\n]}\n");
}

/* The columns of a count and its share of the total. */
static const struct {
	struct breakdown_measure measure;
	const char *title;
} count_columns[] = {
    {{false, false}, "self       %"},
    {{true, false}, "inclusive       %"},
    {{false, true}, "cycles       %"},
    {{true, true}, "inclusive       %"},
};

static bool has_column(const struct listing *listing, struct breakdown_measure measure)
{
	const struct breakdown *breakdown = listing->breakdown;
	return (!measure.cycles || breakdown->has_cycles) &&
	       (measure.inclusive ? !breakdown->self_only : !listing->callers);
}

static void add_count(uint64_t count, uint64_t total, struct text *out)
{
	text_printf(out, "%" PRIu64 " %6.2f%%", count,
		    count ? 100 * (double)count / (double)total : 0);
}

static void add_count_columns(const struct listing *listing, struct call_totals total,
			      struct columns *columns)
{
	if (listing->callers)
		columns_add(columns, COLUMN_NUMBER, "calls", 0);
	for (size_t i = 0; i < COUNT_OF(count_columns); i++) {
		struct breakdown_measure measure = count_columns[i].measure;
		const char *title = count_columns[i].title;
		if (!measure.cycles && (listing->breakdown->self_only || listing->callers))
			title = "instructions       %";
		else if (listing->callers)
			title = "cycles       %";
		struct text widest = {0};
		uint64_t all = measure.cycles ? total.cycles : total.instructions;
		add_count(all, all, &widest);
		if (has_column(listing, measure))
			columns_add(columns, COLUMN_NUMBER, title, widest.size);
		text_free(&widest);
	}
}

static void add_count_cells(const struct listing *listing, const struct breakdown_row *row,
			    struct call_totals total, struct columns *columns)
{
	if (listing->callers && row->calls)
		text_decimal(columns_cell(columns), row->calls, 0);
	else if (listing->callers)
		text_char(columns_cell(columns), '-');
	for (size_t i = 0; i < COUNT_OF(count_columns); i++) {
		struct breakdown_measure measure = count_columns[i].measure;
		if (has_column(listing, measure))
			add_count(breakdown_row_count(row, measure),
				  measure.cycles ? total.cycles : total.instructions,
				  columns_cell(columns));
	}
}

static void print_table(const struct listing *listing, struct call_totals total,
			size_t terminal_width, struct text *out)
{
	const struct breakdown *breakdown = listing->breakdown;
	if (listing->callers) {
		text_string(out, listing->callers->callees ? "callees of " : "callers of ");
		text_name(out, listing->callers->subjects.words.items[0]);
		text_string(out, ": ");
	}
	text_printf(out, "%" PRIu64 " instructions", total.instructions);
	if (breakdown->has_cycles)
		text_printf(out, ", %" PRIu64 " cycles", total.cycles);
	text_string(out, "\n\n");

	struct columns columns = {0};
	struct row_names names = row_names_of(breakdown);
	add_count_columns(listing, total, &columns);
	row_names_add_columns(&names, &columns);
	for (size_t i = 0; i < listing->shown; i++) {
		add_count_cells(listing, &breakdown->rows.items[i], total, &columns);
		row_names_add_cells(&names, &breakdown->rows.items[i], &columns);
	}
	columns_print(&columns, terminal_width, out);
	row_names_free(&names);
}

void breakdown_print(struct breakdown *breakdown, const struct callers *callers,
		     const struct breakdown_view *view, struct text *out)
{
	struct call_totals total = callers ? callers->inclusive : breakdown->total;
	struct listing listing = {breakdown, callers, order_rows(breakdown, view, total)};
	if (view->json)
		print_json(&listing, out);
	else
		print_table(&listing, total, view->terminal_width, out);
}

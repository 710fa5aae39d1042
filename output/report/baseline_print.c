#include "output/report/baseline_print.h"

#include <inttypes.h>

#include "output/json_member.h"
#include "output/report/row_names.h"

static const char *unit_of(struct breakdown_measure measure)
{
	return measure.cycles ? "cycles" : "instructions";
}

static void add_difference(const struct count_change *change, const char *plus, struct text *out)
{
	text_string(out, change->new > change->old ? plus : change->new < change->old ? "-" : "");
	text_decimal(out, change_size(change), 0);
}

static void add_percentage(const struct count_change *change, struct text *out)
{
	if (change->old == change->new)
		text_string(out, "0.00%");
	else if (!change->old)
		text_string(out, "new");
	else
		text_printf(out, "%+.2f%%",
			    100 * ((double)change->new - (double)change->old) /
				(double)change->old);
}

static void add_json_counts(const struct count_change *change, struct text *out)
{
	text_printf(out, "\"baseline\":%" PRIu64 ",\"new\":%" PRIu64 ",\"change\":", change->old,
		    change->new);
	add_difference(change, "", out);
}

static void print_json(const struct changes *changes, size_t shown,
		       struct breakdown_measure measure, struct text *out)
{
	const struct breakdown *merged = &changes->merged;
	text_printf(out, "{\"version\":%d", REPORT_JSON_VERSION);
	row_names_add_json_keys(merged, out);
	json_member_string(out, "weight", unit_of(measure));
	json_member_boolean(out, "inclusive", measure.inclusive);
	text_char(out, ',');
	add_json_counts(&changes->total, out);
	text_string(out, ",\"rows\":[");
	for (size_t i = 0; i < shown; i++) {
		const struct breakdown_row *names = &changes->list.items[i].names;
		text_string(out, i ? ",\n{" : "\n{");
		add_json_counts(&changes->list.items[i], out);
		if (merged->key == BY_FUNCTION) {
			json_member_string(out, "function", names->function.shown);
			json_member_string(out, "signature", names->function.signature);
		}
		if (merged->key == BY_FUNCTION && merged->with_inlined)
			json_member_boolean(out, "inlined", names->inlined);
		json_member_string(out, "binary", names->binary);
		text_char(out, '}');
	}
	text_string(out, "\n]}\n");
}

static void print_table(const struct changes *changes, size_t shown,
			const struct breakdown_view *view, struct text *out)
{
	static const char *const titles[] = {"change", "%", "baseline", "new"};
	const struct count_change *total = &changes->total;
	text_printf(out, "%" PRIu64 " %s, %" PRIu64 " in the baseline: ", total->new,
		    unit_of(view->measure), total->old);
	add_difference(total, "+", out);
	text_string(out, " (");
	add_percentage(total, out);
	text_string(out, view->measure.inclusive ? "). The rows are inclusive.\n\n" : ")\n\n");

	struct columns columns = {0};
	struct row_names names = row_names_of(&changes->merged);
	for (size_t i = 0; i < COUNT_OF(titles); i++)
		columns_add(&columns, COLUMN_NUMBER, titles[i], 0);
	row_names_add_columns(&names, &columns);
	for (size_t i = 0; i < shown; i++) {
		const struct count_change *change = &changes->list.items[i];
		add_difference(change, "+", columns_cell(&columns));
		add_percentage(change, columns_cell(&columns));
		text_decimal(columns_cell(&columns), change->old, 0);
		text_decimal(columns_cell(&columns), change->new, 0);
		row_names_add_cells(&names, &change->names, &columns);
	}
	columns_print(&columns, view->terminal_width, out);
	row_names_free(&names);
}

void baseline_print(const struct changes *changes, const struct breakdown_view *view,
		    struct text *out)
{
	size_t shown = 0;
	while (shown < changes->list.count &&
	       breakdown_view_shows(view, shown, change_size(&changes->list.items[shown]),
				    changes->total.old))
		shown++;
	if (view->json)
		print_json(changes, shown, view->measure, out);
	else
		print_table(changes, shown, view, out);
}

void baseline_describe(const struct changes *changes, const struct count_change *change,
		       struct breakdown_measure measure, struct text *out)
{
	struct row_names names = row_names_of(&changes->merged);
	if (change == &changes->total)
		text_string(out, "the total");
	else if (changes->merged.key == BY_BINARY)
		text_string(out, change->names.binary);
	else
		row_names_add_function(&names, &change->names, out);
	row_names_free(&names);
	text_printf(out, " grew from %" PRIu64 " to %" PRIu64 " %s (", change->old, change->new,
		    unit_of(measure));
	add_percentage(change, out);
	text_char(out, ')');
}

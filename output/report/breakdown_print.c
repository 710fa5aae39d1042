#include "output/report/breakdown_print.h"

#include "output/json_member.h"

enum {
	JSON_VERSION = 1,
	WIDEST_NAME = 48, /* a longer one pushes its binary to the right */
};

static int compare_rows(const struct breakdown_row *a, const struct breakdown_row *b,
			uint64_t first, uint64_t second)
{
	if (first != second)
		return COMPARE(second, first);
	if (a->inclusive.instructions != b->inclusive.instructions)
		return COMPARE(b->inclusive.instructions, a->inclusive.instructions);
	return strcmp(a->identity, b->identity);
}

static int compare_self(const void *left, const void *right)
{
	const struct breakdown_row *a = left, *b = right;
	return compare_rows(a, b, a->self.instructions, b->self.instructions);
}

static int compare_inclusive(const void *left, const void *right)
{
	return compare_rows(left, right, 0, 0);
}

static void order_rows(struct breakdown *breakdown, const struct breakdown_view *view)
{
	size_t kept = 0;
	vec_each (row, &breakdown->rows)
		if (row->self.instructions ||
		    (row->inclusive.instructions && !breakdown->selects_code))
			breakdown->rows.items[kept++] = *row;
	breakdown->rows.count = kept;
	vec_sort(&breakdown->rows, view->by_inclusive ? compare_inclusive : compare_self);
	if (view->top)
		breakdown->rows.count = MIN(kept, view->top);
}

static void add_json_names(enum breakdown_key key, const struct breakdown_row *row,
			   struct text *out)
{
	if (key == BY_THREAD) {
		json_member_string(out, "comm", row->name);
		json_member_id(out, "pid", row->pid);
		json_member_id(out, "tid", row->tid);
		return;
	}
	if (key != BY_BINARY) {
		json_member_string(out, key == BY_LINE ? "file" : "function", row->name);
		if (!row->name)
			json_member_null(out, key == BY_LINE ? "line" : "address");
		else if (key == BY_LINE)
			json_member_number(out, "line", row->place);
		else
			json_member_address(out, "address", row->place);
	}
	json_member_string(out, "binary", row->binary);
}

static void add_json_cycles(const struct breakdown *breakdown, const char *key, uint64_t cycles,
			    struct text *out)
{
	if (breakdown->has_cycles)
		json_member_number(out, key, cycles);
	else
		json_member_null(out, key);
}

static void print_json(const struct breakdown *breakdown, struct text *out)
{
	text_printf(out, "{\"version\":%d", JSON_VERSION);
	json_member_string(out, "by", breakdown_key_names[breakdown->key]);
	json_member_number(out, "instructions", breakdown->total.instructions);
	add_json_cycles(breakdown, "cycles", breakdown->total.cycles, out);
	text_string(out, ",\"rows\":[");
	vec_each (row, &breakdown->rows) {
		text_string(out, row == breakdown->rows.items ? "\n{\"self\":" : ",\n{\"self\":");
		text_decimal(out, row->self.instructions, 0);
		json_member_number(out, "inclusive", row->inclusive.instructions);
		add_json_cycles(breakdown, "self_cycles", row->self.cycles, out);
		add_json_cycles(breakdown, "inclusive_cycles", row->inclusive.cycles, out);
		add_json_names(breakdown->key, row, out);
		text_char(out, '}');
	}
	text_string(out, "\n]}\n");
}

/* A count and its share of the total. */
struct column {
	const char *title;
	size_t offset; /* in a row */
	uint64_t total;
	int width;
};

typedef VEC(struct column) column_list;

static void add_column(column_list *columns, const char *title, size_t offset, uint64_t total)
{
	size_t width = 1;
	for (uint64_t rest = total; rest >= 10; rest /= 10)
		width++;
	vec_push(columns, (struct column){title, offset, total, (int)MAX(width, strlen(title))});
}

#define AT(member) offsetof(struct breakdown_row, member)

static column_list choose_columns(const struct breakdown *breakdown)
{
	column_list columns = {0};
	struct call_totals total = breakdown->total;
	bool calls = breakdown->key != BY_THREAD;
	add_column(&columns, calls ? "self" : "instructions", AT(self.instructions),
		   total.instructions);
	if (calls)
		add_column(&columns, "inclusive", AT(inclusive.instructions), total.instructions);
	if (breakdown->has_cycles)
		add_column(&columns, "cycles", AT(self.cycles), total.cycles);
	if (breakdown->has_cycles && calls)
		add_column(&columns, "inclusive", AT(inclusive.cycles), total.cycles);
	return columns;
}

static void add_cell(const struct column *column, const struct breakdown_row *row, struct text *out)
{
	uint64_t count;
	memcpy(&count, (const char *)row + column->offset, sizeof count);
	text_decimal(out, count, (size_t)column->width);
	text_printf(out, " %6.2f%%  ", count ? 100 * (double)count / (double)column->total : 0);
}

static void add_name(enum breakdown_key key, const struct breakdown_row *row, struct text *out)
{
	text_name(out, key == BY_BINARY ? row->binary : row->name ? row->name : "[unknown]");
	if (key == BY_LINE && row->name)
		text_printf(out, ":%u", (unsigned)row->place);
}

static size_t name_width(const struct breakdown *breakdown)
{
	struct text name = {0};
	size_t width = strlen(breakdown_key_names[breakdown->key]);
	vec_each (row, &breakdown->rows) {
		name.size = 0;
		add_name(breakdown->key, row, &name);
		width = MAX(width, MIN(name.size, WIDEST_NAME));
	}
	text_free(&name);
	return width;
}

static void add_row(enum breakdown_key key, const struct breakdown_row *row, size_t width,
		    struct text *out)
{
	size_t end = out->size + width;
	add_name(key, row, out);
	if (key != BY_BINARY)
		text_repeat(out, ' ', 2 + (end > out->size ? end - out->size : 0));
	if (key == BY_THREAD)
		text_printf(out, "%d/%d", row->pid, row->tid);
	else if (key != BY_BINARY)
		text_name(out, row->binary);
	text_char(out, '\n');
}

static void print_table(const struct breakdown *breakdown, struct text *out)
{
	enum breakdown_key key = breakdown->key;
	text_decimal(out, breakdown->total.instructions, 0);
	text_string(out, " instructions");
	if (breakdown->has_cycles)
		text_printf(out, ", %llu cycles", (unsigned long long)breakdown->total.cycles);
	text_string(out, "\n\n");

	column_list columns = choose_columns(breakdown);
	size_t width = name_width(breakdown);
	vec_each (column, &columns)
		text_printf(out, "%*s %7s  ", column->width, column->title, "%");
	if (key != BY_BINARY)
		text_printf(out, "%-*s  ", (int)width, breakdown_key_names[key]);
	text_string(out, key == BY_THREAD ? "pid/tid\n" : "binary\n");
	vec_each (row, &breakdown->rows) {
		vec_each (column, &columns)
			add_cell(column, row, out);
		add_row(key, row, width, out);
	}
	vec_free(&columns);
}

void breakdown_print(struct breakdown *breakdown, const struct breakdown_view *view,
		     struct text *out)
{
	order_rows(breakdown, view);
	if (view->json)
		print_json(breakdown, out);
	else
		print_table(breakdown, out);
}

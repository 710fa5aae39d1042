#include "output/report/columns.h"

#include "base/names.h"
#include "output/short_name.h"

enum {
	GAP = 2,
	WIDEST_NAME = 48, /* with no terminal, a longer one pushes the rest of its row aside */
};

struct fit {
	bool base_names;
	size_t function_width;
	struct table
	    differences; /* by cell: where it differs from a name that is shortened alike */
};

void columns_add(struct columns *columns, enum column_kind kind, const char *title, size_t width)
{
	vec_push(&columns->list, (struct column){kind, title, MAX(width, strlen(title))});
}

struct text *columns_cell(struct columns *columns)
{
	text_char(&columns->text, '\0');
	vec_push(&columns->cells, columns->text.size);
	return &columns->text;
}

static const char *cell_at(const struct columns *columns, size_t index)
{
	return columns->text.data + columns->cells.items[index];
}

static void add_cell(const struct columns *columns, size_t index, struct fit fit, struct text *out)
{
	const char *cell = cell_at(columns, index);
	enum column_kind kind = columns->list.items[index % columns->list.count].kind;
	struct text shorter = {0};
	if (kind == COLUMN_PATH && fit.base_names)
		cell = basename(cell);
	if (kind == COLUMN_FUNCTION && strlen(cell) > fit.function_width) {
		const struct table_entry *difference = table_find(&fit.differences, index, 0);
		if (difference)
			short_name_add_showing(&shorter, cell, fit.function_width,
					       difference->number);
		else
			short_name_add(&shorter, cell, fit.function_width);
		cell = text_terminated(&shorter);
	}
	text_name(out, cell);
	text_free(&shorter);
}

/* Finds the names in a column that shortening would make alike. */
static void find_differences(const struct columns *columns, size_t column, struct fit *fit)
{
	struct names shortened = {0};
	VEC(size_t) firsts = {0}; /* by shortened name: the first cell that has it */
	struct text name = {0};
	for (size_t i = column; i < columns->cells.count; i += columns->list.count) {
		name.size = 0;
		short_name_add(&name, cell_at(columns, i), fit->function_width);
		uint32_t number = names_number(&shortened, text_terminated(&name));
		if (number == firsts.count)
			vec_push(&firsts, i);
		const char *own = cell_at(columns, i),
			   *first = cell_at(columns, firsts.items[number]);
		size_t common = 0;
		while (own[common] && own[common] == first[common])
			common++;
		if (own[common] == first[common])
			continue;
		table_insert(&fit->differences, i, 0)->number = common;
		table_insert(&fit->differences, firsts.items[number], 0)->number = common;
	}
	text_free(&name);
	vec_free(&firsts);
	names_free(&shortened);
}

/* Gives the width of the table. */
static size_t measure(const struct columns *columns, struct fit fit, size_t *widths)
{
	struct text cell = {0};
	size_t count = columns->list.count, total = GAP * (count - 1);
	for (size_t column = 0; column < count; column++) {
		widths[column] = columns->list.items[column].width;
		for (size_t i = column; i < columns->cells.count; i += count) {
			cell.size = 0;
			add_cell(columns, i, fit, &cell);
			widths[column] = MAX(widths[column], cell.size);
		}
		total += widths[column];
	}
	text_free(&cell);
	return total;
}

static struct fit choose_widths(const struct columns *columns, size_t terminal_width,
				size_t *widths)
{
	struct fit fit = {.function_width = SIZE_MAX};
	size_t total = measure(columns, fit, widths);
	for (size_t i = 0; !terminal_width && i < columns->list.count; i++)
		widths[i] = MIN(widths[i], WIDEST_NAME);
	if (!terminal_width || total <= terminal_width)
		return fit;
	fit.base_names = true;
	total = measure(columns, fit, widths);
	for (size_t i = 0; total > terminal_width && i < columns->list.count; i++) {
		size_t others = total - widths[i];
		if (columns->list.items[i].kind != COLUMN_FUNCTION)
			continue;
		fit.function_width = MAX(terminal_width, others + SHORT_NAME_NARROWEST) - others;
		find_differences(columns, i, &fit);
	}
	measure(columns, fit, widths);
	return fit;
}

static void add_padded(const struct columns *columns, size_t column, size_t width,
		       struct text *cell, struct text *out)
{
	size_t padding = width - MIN(width, cell->size);
	bool right = columns->list.items[column].kind == COLUMN_NUMBER;
	text_repeat(out, ' ', right ? padding : 0);
	text_add(out, cell->data, cell->size);
	if (column + 1 < columns->list.count)
		text_repeat(out, ' ', GAP + (right ? 0 : padding));
	else
		text_char(out, '\n');
	cell->size = 0;
}

void columns_print(struct columns *columns, size_t terminal_width, struct text *out)
{
	size_t count = columns->list.count, *widths = memory_zeroed(count, sizeof *widths);
	text_terminated(&columns->text);
	struct fit fit = choose_widths(columns, terminal_width, widths);
	struct text cell = {0};
	for (size_t i = 0; i < count; i++) {
		text_string(&cell, columns->list.items[i].title);
		add_padded(columns, i, widths[i], &cell, out);
	}
	for (size_t i = 0; count && i < columns->cells.count; i++) {
		add_cell(columns, i, fit, &cell);
		add_padded(columns, i % count, widths[i % count], &cell, out);
	}
	text_free(&cell);
	table_free(&fit.differences);
	free(widths);
	vec_free(&columns->list);
	vec_free(&columns->cells);
	text_free(&columns->text);
}

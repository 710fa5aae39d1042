#include "output/report/row_names.h"

#include "output/json_member.h"
#include "output/source_text.h"

#define UNKNOWN "[unknown]"

static uint64_t place_of(const struct breakdown_row *row)
{
	return (uintptr_t)row->binary << 1 | row->inlined;
}

struct row_names row_names_of(const struct breakdown *breakdown)
{
	struct row_names names = {.breakdown = breakdown};
	vec_each (row, &breakdown->rows) {
		size_t before = names.signatures.count;
		struct table_entry *entry =
		    table_insert(&names.signatures, (uintptr_t)row->function.shown, place_of(row));
		bool agrees =
		    names.signatures.count > before || entry->pointer == row->function.signature;
		entry->pointer = agrees ? (void *)row->function.signature : NULL;
	}
	return names;
}

void row_names_free(struct row_names *names)
{
	table_free(&names->signatures);
}

static bool has_function(const struct breakdown *breakdown)
{
	return breakdown->key == BY_FUNCTION || (breakdown->splits & SPLIT_FUNCTION);
}

void row_names_add_columns(const struct row_names *names, struct columns *columns)
{
	const struct breakdown *breakdown = names->breakdown;
	if (breakdown->splits & SPLIT_COMM)
		columns_add(columns, COLUMN_TEXT, breakdown->splits & SPLIT_TID ? "thread" : "comm",
			    0);
	if (breakdown->splits & SPLIT_TID)
		columns_add(columns, COLUMN_TEXT, "pid/tid", 0);
	if (breakdown->splits & SPLIT_CPU)
		columns_add(columns, COLUMN_NUMBER, "cpu", 0);
	if (breakdown->key == BY_LINE)
		columns_add(columns, COLUMN_PATH, "line", 0);
	if (has_function(breakdown))
		columns_add(columns, COLUMN_FUNCTION, "function", 0);
	if (breakdown->key != BY_THREAD)
		columns_add(columns, COLUMN_PATH, "binary", 0);
}

void row_names_add_function(const struct row_names *names, const struct breakdown_row *row,
			    struct text *out)
{
	const struct table_entry *entry =
	    table_find(&names->signatures, (uintptr_t)row->function.shown, place_of(row));
	const char *name = entry && !entry->pointer && row->function.signature
			       ? row->function.signature
			       : row->function.shown;
	text_string(out, name ? name : UNKNOWN);
	text_string(out, row->inlined ? INLINED_MARK : "");
}

void row_names_add_cells(const struct row_names *names, const struct breakdown_row *row,
			 struct columns *columns)
{
	const struct breakdown *breakdown = names->breakdown;
	if (breakdown->splits & SPLIT_COMM)
		text_string(columns_cell(columns), row->comm);
	if (breakdown->splits & SPLIT_TID)
		text_printf(columns_cell(columns), "%d/%d", row->pid, row->tid);
	if (breakdown->splits & SPLIT_CPU)
		text_printf(columns_cell(columns), "%d", row->cpu);
	if (breakdown->key == BY_LINE && row->line.path)
		text_printf(columns_cell(columns), "%s:%u", row->line.path, row->line.number);
	else if (breakdown->key == BY_LINE)
		text_string(columns_cell(columns), UNKNOWN);
	if (has_function(breakdown))
		row_names_add_function(names, row, columns_cell(columns));
	if (breakdown->key != BY_THREAD)
		text_string(columns_cell(columns), row->binary);
}

void row_names_add_json_keys(const struct breakdown *breakdown, struct text *out)
{
	unsigned splits = breakdown->splits;
	json_member_key(out, "by");
	text_printf(out, "\"%s%s%s",
		    splits & SPLIT_TID    ? "thread,"
		    : splits & SPLIT_COMM ? "comm,"
					  : "",
		    splits & SPLIT_CPU ? "cpu," : "", splits & SPLIT_FUNCTION ? "function," : "");
	if (breakdown->key == BY_THREAD)
		out->size--;
	else
		text_string(out, breakdown_key_names[breakdown->key]);
	text_char(out, '"');
	if (breakdown->with_inlined)
		json_member_boolean(out, "inline", true);
}

static void add_json_function(const struct breakdown *breakdown, const struct breakdown_row *row,
			      struct text *out)
{
	json_member_string(out, "function", row->function.shown);
	if (row->function.shown && !row->inlined)
		json_member_address(out, "address", row->address);
	else
		json_member_null(out, "address");
	json_member_string(out, "signature", row->unnamed ? NULL : row->function.signature);
	json_member_string(out, "linkage_name", row->unnamed ? NULL : row->function.linkage);
	if (breakdown->with_inlined)
		json_member_boolean(out, "inlined", row->inlined);
}

void row_names_add_json(const struct breakdown *breakdown, const struct breakdown_row *row,
			struct text *out)
{
	if (breakdown->splits & SPLIT_COMM)
		json_member_string(out, "comm", row->comm);
	if (breakdown->splits & SPLIT_TID) {
		json_member_id(out, "pid", row->pid);
		json_member_id(out, "tid", row->tid);
	}
	if (breakdown->splits & SPLIT_CPU)
		json_member_id(out, "cpu", row->cpu);
	if (breakdown->key == BY_LINE)
		source_text_add_json_line(row->line, out);
	if (has_function(breakdown))
		add_json_function(breakdown, row, out);
	if (breakdown->key != BY_THREAD)
		json_member_string(out, "binary", row->binary);
}

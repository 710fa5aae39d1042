#include "output/report/breakdown_read.h"

#include <stdio.h>

#include "base/file.h"
#include "base/lines.h"
#include "output/json_reader.h"
#include "output/report/breakdown_print.h"

bool breakdown_is_stored(const char *path)
{
	enum {
		START_SIZE = 4096
	};
	struct bytes file;
	struct lines lines;
	struct error ignored;
	if (!file_map(path, &file, &ignored))
		return false;
	bool is_text = lines_open(&lines, path,
				  (struct bytes){file.data, MIN(file.size, START_SIZE)}, &ignored);
	const char *first = is_text ? lines_next_trimmed(&lines) : NULL;
	bool stored = first && *first == '{';
	lines_close(&lines);
	file_unmap(file);
	return stored;
}

static bool parse(struct json_reader *json, const char *path, struct error *err)
{
	struct lines lines;
	if (!lines_open_file(&lines, path, err))
		return false;
	struct text text = {0};
	for (const char *line; (line = lines_next(&lines));)
		text_printf(&text, "%s\n", line);
	lines_close(&lines);
	json_reader_parse(json, text_terminated(&text));
	text_free(&text);
	return json->root || fail(err, "%s is not valid JSON, or is cut short", path);
}

static bool check_settings(const struct json_reader *json, const struct breakdown *breakdown,
			   const char *path, struct error *err)
{
	uint64_t version, instructions;
	const char *by = json_reader_string(json, json->root, "by"),
		   *wanted = breakdown_key_names[breakdown->key];
	if (!json_reader_number(json, json->root, "version", &version) || !by ||
	    !json_reader_number(json, json->root, "instructions", &instructions) ||
	    json_reader_has(json, json->root, "inclusive") ||
	    !json_reader_member(json, json->root, "rows", json_type_array))
		return fail(err, "%s is neither a recording nor a plain report --json", path);
	if (version > REPORT_JSON_VERSION)
		return fail(
		    err, "%s has a newer version of report's JSON: use the release that wrote it",
		    path);
	if (strcmp(by, wanted) != 0)
		return fail(err, "%s is a report by %s: store one by %s", path, by, wanted);
	if (json_reader_is_true(json, json->root, "inline") != breakdown->with_inlined)
		return fail(
		    err,
		    "%s was stored %s --inline: give that option to both reports or to neither",
		    path, breakdown->with_inlined ? "without" : "with");
	return true;
}

static bool read_row(const struct json_reader *json, struct json_object *object,
		     struct breakdown *breakdown, struct breakdown_row *row)
{
	*row = (struct breakdown_row){
	    .function = {json_reader_string(json, object, "function"),
			 json_reader_string(json, object, "linkage_name"),
			 json_reader_string(json, object, "signature")},
	    .inlined = json_reader_is_true(json, object, "inlined"),
	    .binary = json_reader_string(json, object, "binary"),
	};
	row->unnamed = json_reader_has(json, object, "signature") && !row->function.signature;
	breakdown->self_only |=
	    !json_reader_number(json, object, "inclusive", &row->inclusive.instructions);
	json_reader_number(json, object, "self_cycles", &row->self.cycles);
	json_reader_number(json, object, "inclusive_cycles", &row->inclusive.cycles);
	return row->binary && json_reader_number(json, object, "self", &row->self.instructions);
}

static bool read_rows(const struct json_reader *json, struct breakdown *breakdown, const char *path,
		      bool may_lack_rows, struct error *err)
{
	struct json_object *rows = json_reader_member(json, json->root, "rows", json_type_array);
	json_reader_number(json, json->root, "instructions", &breakdown->total.instructions);
	breakdown->has_cycles =
	    json_reader_number(json, json->root, "cycles", &breakdown->total.cycles);
	uint64_t listed = 0;
	for (size_t i = 0; i < json->library.json_object_array_length(rows); i++) {
		struct breakdown_row row;
		if (!read_row(json, json->library.json_object_array_get_idx(rows, i), breakdown,
			      &row))
			return fail(err, "%s: row %zu lacks its binary or its self count", path,
				    i + 1);
		listed += row.self.instructions;
		char identity[24];
		snprintf(identity, sizeof identity, "%zu", i);
		uint32_t number = breakdown_find_row(breakdown, identity, row);
		breakdown->rows.items[number].self = row.self;
		breakdown->rows.items[number].inclusive = row.inclusive;
	}
	return listed == breakdown->total.instructions || may_lack_rows ||
	       fail(err,
		    "%s lacks some rows: store it without --top, --percent-limit, --symbols and "
		    "--dsos",
		    path);
}

bool breakdown_read(struct breakdown *breakdown, const char *path, bool may_lack_rows,
		    struct error *err)
{
	struct json_reader json;
	bool ok = json_reader_open(&json, err) && parse(&json, path, err) &&
		  check_settings(&json, breakdown, path, err) &&
		  read_rows(&json, breakdown, path, may_lack_rows, err);
	json_reader_close(&json);
	return ok;
}

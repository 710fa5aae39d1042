#include "output/compare/script_line_json.h"

#include "output/json_reader.h"

struct script_json_reader {
	struct json_reader json;
	struct text step;
};

struct place_keys {
	const char *address, *symbol, *symbol_offset, *binary;
};

static const struct place_keys source_keys = {"ip", "sym", "symoff", "dso"};
static const struct place_keys target_keys = {"addr", "addr_sym", "addr_symoff", "addr_dso"};

struct script_json_reader *script_json_reader_new(struct error *err)
{
	struct script_json_reader *reader = memory_zeroed(1, sizeof *reader);
	if (json_reader_open(&reader->json, err))
		return reader;
	free(reader);
	return NULL;
}

void script_json_reader_free(struct script_json_reader *reader)
{
	if (!reader)
		return;
	json_reader_close(&reader->json);
	text_free(&reader->step);
	free(reader);
}

/* NULL if the member is absent. A null is a name that script did not know. */
static const char *string_of(const struct script_json_reader *reader, const char *key)
{
	const struct json_reader *json = &reader->json;
	const char *string = json_reader_string(json, json->root, key);
	return string || !json_reader_has(json, json->root, key) ? string : EXECUTION_UNKNOWN;
}

static uint64_t number_of(const struct script_json_reader *reader, const char *key,
			  uint64_t if_unknown)
{
	uint64_t number = if_unknown;
	json_reader_number(&reader->json, reader->json.root, key, &number);
	return number;
}

static int id_of(const struct script_json_reader *reader, const char *key)
{
	uint64_t id = number_of(reader, key, UINT64_MAX);
	return id <= INT32_MAX ? (int)id : -1;
}

static void add_place(struct script_json_reader *reader, const struct place_keys *keys)
{
	const char *symbol = string_of(reader, keys->symbol);
	const char *offset = string_of(reader, keys->symbol_offset);
	const char *binary = string_of(reader, keys->binary);
	struct text *out = &reader->step;
	text_string(out, string_of(reader, keys->address));
	if (symbol) {
		text_char(out, ' ');
		text_name(out, symbol);
	}
	if (offset && offset[0] == '0') {
		text_char(out, '+');
		text_string(out, offset);
	}
	if (binary) {
		text_string(out, " (");
		text_name(out, binary);
		text_char(out, ')');
	}
}

enum line_verdict script_line_from_json(struct script_json_reader *reader, const char *line,
					struct script_line *parsed)
{
	json_reader_parse(&reader->json, line);
	const char *type = string_of(reader, "type");
	if (!type)
		return LINE_UNREADABLE;
	parsed->says_branch = !strcmp(type, "branch");
	if (!parsed->says_branch && strcmp(type, "instruction") != 0)
		return LINE_OTHER;
	if (!string_of(reader, source_keys.address))
		return LINE_UNREADABLE;

	parsed->comm = string_of(reader, "comm");
	parsed->comm_length = parsed->comm ? strlen(parsed->comm) : 0;
	parsed->pid = id_of(reader, "pid");
	parsed->tid = id_of(reader, string_of(reader, "tid") ? "tid" : "pid");
	parsed->visit.cpu = id_of(reader, "cpu");
	parsed->visit.time = number_of(reader, "time", 0);
	parsed->period = number_of(reader, "period", 0);
	reader->step.size = 0;
	add_place(reader, &source_keys);
	if (parsed->says_branch && string_of(reader, target_keys.address)) {
		text_string(&reader->step, " => ");
		add_place(reader, &target_keys);
	}
	text_terminated(&reader->step);
	parsed->step = reader->step.data;
	return LINE_SAMPLE;
}

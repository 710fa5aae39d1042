/* Reads the flat members at the front of script's JSON objects. Arrays come later, and end it. */
#include "base/number.h"
#include "output/compare/script_line.h"

enum key {
	KEY_TYPE,
	KEY_COMM,
	KEY_PID,
	KEY_TID,
	KEY_CPU,
	KEY_TIME,
	KEY_PERIOD,
	KEY_IP,               /* then its sym, symoff and dso */
	KEY_ADDR = KEY_IP + 4 /* likewise */
};

static const char *const keys[] = {"type", "comm",   "pid",      "tid",         "cpu",
				   "time", "period", "ip",       "sym",         "symoff",
				   "dso",  "addr",   "addr_sym", "addr_symoff", "addr_dso"};

/* The character of an escape that starts after its backslash; script escapes only ASCII. */
static char unescape(char **at)
{
	static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
	char letter = *(*at)++, digits[5] = {0};
	const char *known = strchr(letters, letter);
	uint64_t code;
	if (letter != 'u' || strnlen(*at, 4) < 4)
		return (char)(known ? meanings[known - letters] : letter);
	memcpy(digits, *at, 4);
	*at += 4;
	return (char)(number_parse(digits, 16, &code) && code < 0x80 ? code : '?');
}

/* The next string or bare value, terminated in place. NULL at the end, or at an array. */
static const char *next_token(char **line)
{
	char *at = *line + strspn(*line, " {:,"), *start = at, *out = at;
	if (!*at || *at == '[' || *at == '}')
		return NULL;
	if (*at != '"') {
		out = at += strcspn(at, " ,}");
	} else {
		for (at++; *at && *at != '"';) {
			char next = *at++;
			*out++ = (char)(next == '\\' && *at ? unescape(&at) : next);
		}
	}
	*line = at + (*at != '\0');
	bool null = out == at && !strncmp(start, "null", 4);
	*out = '\0';
	return null ? EXECUTION_UNKNOWN : start;
}

static void add_place(const char *const *values, struct text *out)
{
	text_string(out, values[0]);
	if (values[1]) {
		text_char(out, ' ');
		text_name(out, values[1]);
	}
	if (values[2] && values[2][0] == '0') {
		text_char(out, '+');
		text_string(out, values[2]);
	}
	if (values[3]) {
		text_string(out, " (");
		text_name(out, values[3]);
		text_char(out, ')');
	}
}

static int id_of(const char *value)
{
	uint64_t id;
	return value && number_parse(value, 10, &id) ? (int)(id & INT32_MAX) : -1;
}

static uint64_t count_of(const char *value)
{
	uint64_t count;
	return value && number_parse(value, 10, &count) ? count : 0;
}

enum line_verdict script_line_from_json(char *line, struct text *scratch,
					struct script_line *parsed)
{
	const char *values[COUNT_OF(keys)] = {0}, *key, *value;
	while ((key = next_token(&line)) && (value = next_token(&line)))
		for (size_t i = 0; i < COUNT_OF(keys); i++)
			if (*key == *keys[i] && !strcmp(key, keys[i]))
				values[i] = value;
	if (!values[KEY_TYPE])
		return LINE_UNREADABLE;
	parsed->says_branch = !strcmp(values[KEY_TYPE], "branch");
	if (!parsed->says_branch && strcmp(values[KEY_TYPE], "instruction") != 0)
		return LINE_OTHER;
	if (!values[KEY_IP])
		return LINE_UNREADABLE;

	parsed->comm = values[KEY_COMM];
	parsed->comm_length = parsed->comm ? strlen(parsed->comm) : 0;
	parsed->pid = id_of(values[KEY_PID]);
	parsed->tid = id_of(values[values[KEY_TID] ? KEY_TID : KEY_PID]);
	parsed->visit.cpu = id_of(values[KEY_CPU]);
	parsed->visit.time = count_of(values[KEY_TIME]);
	parsed->period = count_of(values[KEY_PERIOD]);
	scratch->size = 0;
	add_place(values + KEY_IP, scratch);
	if (parsed->says_branch && values[KEY_ADDR]) {
		text_string(scratch, " => ");
		add_place(values + KEY_ADDR, scratch);
	}
	text_terminated(scratch);
	parsed->step = scratch->data;
	return LINE_SAMPLE;
}

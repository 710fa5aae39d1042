#include "perfio/snapshot/ini.h"

#include <strings.h>

#include "base/lines.h"
#include "base/number.h"

enum {
	LONGEST_FILE = 1 << 20,
	MOST_SECTIONS = 8192,
	MOST_ENTRIES = 32768,
};

static const char blanks[] = " \t\v\f\x1a";

struct parser {
	struct arena *arena;
	struct ini_section *section;
	const struct ini_entry **link; /* where the next entry goes */
	unsigned line, section_count, entry_count;
};

/* A copy in which each no-break space, as pasted from a page, is a plain one. */
static char *copy_line(const char *line, struct arena *arena)
{
	static const char no_break[] = "\xc2\xa0";
	char *copy = arena_alloc(arena, strlen(line) + 1);
	for (char *to = copy; *line; to++) {
		bool is_space = !strncmp(line, no_break, strlen(no_break));
		*to = (char)(is_space ? ' ' : *line);
		line += is_space ? strlen(no_break) : 1;
	}
	return copy;
}

static char *trim(char *string)
{
	string += strspn(string, blanks);
	for (size_t end = strlen(string); end && strchr(blanks, string[end - 1]);)
		string[--end] = '\0';
	return string;
}

static bool starts_comment(const char *at)
{
	return *at == ';' || *at == '#' || !strncmp(at, "//", 2);
}

static char *clean_value(char *value)
{
	value = trim(value);
	char *quote = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
	if (quote) {
		*quote = '\0';
		return value + 1;
	}
	for (char *at = value; *at; at++)
		if (*at == ';' || (starts_comment(at) && (at == value || strchr(blanks, at[-1])))) {
			*at = '\0';
			break;
		}
	return trim(value);
}

static bool parse_heading(struct parser *parser, char *line, struct error *err)
{
	const char *file = parser->section->file;
	char *end = strchr(line, ']');
	if (!end)
		return fail(err, "%s:%u: the heading has no closing ]", file, parser->line);
	if (++parser->section_count > MOST_SECTIONS)
		return fail(err, "%s has more than the limit of %d sections", file, MOST_SECTIONS);
	*end = '\0';
	struct ini_section *section = arena_alloc(parser->arena, sizeof *section);
	*section = (struct ini_section){.file = file, .name = trim(line + 1)};
	parser->section->next = section;
	parser->section = section;
	parser->link = &section->entries;
	return true;
}

/* A key's suffix may itself hold a separator: "PC(size:64)". */
static char *find_separator(char *line)
{
	char *equals = strchr(line, '=');
	char *bracket = strrchr(line, ')');
	return equals ? equals : strchr(bracket ? bracket : line, ':');
}

static bool parse_line(struct parser *parser, char *line, struct error *err)
{
	if (!*line || starts_comment(line))
		return true;
	if (*line == '[')
		return parse_heading(parser, line, err);
	char *separator = find_separator(line);
	if (!separator)
		return !parser->section_count || /* a title */
		       fail(err, "%s:%u: expected KEY=VALUE, a [heading] or a ; comment",
			    parser->section->file, parser->line);
	if (++parser->entry_count > MOST_ENTRIES)
		return fail(err, "%s has more than the limit of %d keys", parser->section->file,
			    MOST_ENTRIES);
	*separator = '\0';
	struct ini_entry *entry = arena_alloc(parser->arena, sizeof *entry);
	*entry = (struct ini_entry){trim(line), clean_value(separator + 1), parser->line, NULL};
	*parser->link = entry;
	parser->link = &entry->next;
	return true;
}

const struct ini_section *ini_parse(const char *file, struct bytes bytes, struct arena *arena,
				    struct error *err)
{
	if (bytes.size > LONGEST_FILE) {
		error_set(err, "%s is past the limit of %d bytes for an ini file", file,
			  LONGEST_FILE);
		return NULL;
	}
	struct ini_section *first = arena_alloc(arena, sizeof *first);
	*first = (struct ini_section){.file = arena_string(arena, file, strlen(file)), .name = ""};
	struct parser parser = {.arena = arena, .section = first, .link = &first->entries};
	struct lines lines;
	bool ok = lines_open(&lines, file, bytes, err) &&
		  (!lines_find_zero(&lines) ||
		   fail(err, "%s is not a text file: save it as UTF-8", file));
	for (const char *line; ok && (line = lines_next(&lines));) {
		parser.line = (unsigned)lines.number;
		ok = parse_line(&parser, trim(copy_line(line, arena)), err);
	}
	lines_close(&lines);
	return ok ? first : NULL;
}

struct ini_section ini_section(const struct ini_section *first, const char *name)
{
	for (const struct ini_section *section = first; section; section = section->next)
		if (!strcasecmp(section->name, name))
			return *section;
	return (struct ini_section){.file = first ? first->file : "", .name = name};
}

const struct ini_entry *ini_find(const struct ini_section *section, const char *key)
{
	size_t length = strlen(key);
	for (const struct ini_entry *entry = section->entries; entry; entry = entry->next) {
		if (strncasecmp(entry->key, key, length) != 0 || !*entry->value)
			continue;
		const char *suffix = entry->key + length + strspn(entry->key + length, blanks);
		if (!*suffix || *suffix == '(')
			return entry;
	}
	return NULL;
}

const char *ini_value(const struct ini_section *section, const char *key)
{
	const struct ini_entry *entry = ini_find(section, key);
	return entry ? entry->value : NULL;
}

const char *ini_required(const struct ini_section *section, const char *key, struct error *err)
{
	const char *value = ini_value(section, key);
	if (!value)
		error_set(err, "%s: [%s] has no %s: add it", section->file, section->name, key);
	return value;
}

bool ini_number(const struct ini_section *section, const char *key, uint64_t *number,
		struct error *err)
{
	const struct ini_entry *entry = ini_find(section, key);
	if (!entry)
		return true;
	const char *value = entry->value;
	bool hexadecimal = !strncasecmp(value, "0x", 2);
	/* With zeros in front, some tools read it as octal, and its writer may have meant hex. */
	if (number_parse(hexadecimal ? value + 2 : value, hexadecimal ? 16 : 10, number) &&
	    (hexadecimal || *value != '0' || *number < 8))
		return true;
	return fail(err, "%s:%u: %s=%s is not a clear number: write it in decimal, or with 0x",
		    section->file, entry->line, entry->key, value);
}

const char *ini_next_item(const char **list, struct arena *arena)
{
	*list += strspn(*list, ", \t");
	size_t length = strcspn(*list, ",");
	char *item = length ? trim(arena_string(arena, *list, length)) : NULL;
	*list += length;
	return item;
}

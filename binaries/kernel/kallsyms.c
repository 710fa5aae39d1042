#include "binaries/kernel/kallsyms.h"

#include <pthread.h>

#include "base/file.h"
#include "base/lines.h"

enum {
	PAGE_BYTES = 4096
};

struct kallsyms_text {
	struct bytes all, mapping;
	const uint8_t *_Atomic modules; /* where their lines start; NULL until that is sought */
	pthread_mutex_t lock;           /* for what follows */
	struct lines lines;             /* that have not been parsed */
	kallsyms_entries code;
	struct arena names;
};

/* "ADDRESS TYPE NAME", and for a module a tab and "[MODULE]". */
struct line {
	uint64_t address;
	uint8_t type;
	struct bytes rest; /* from the name on */
};

static bool is_blank(uint8_t byte)
{
	return byte == ' ' || byte == '\t';
}

/* There are some 200,000 lines. With copies, strtoull and strspn they took about twice as long. */
static bool parse_line(struct bytes text, struct line *line)
{
	static const uint8_t successors[256] = {
	    ['0'] = 1,  2,  3,  4,  5,  6,  7,          8,  9,  10, /* of the digits' values */
	    ['A'] = 11, 12, 13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
	const uint8_t *at = text.data, *end = at + text.size;
	while (at < end && is_blank(*at))
		at++;
	at += end - at > 2 && at[0] == '0' && (at[1] == 'x' || at[1] == 'X') ? 2 : 0;
	uint64_t address = 0;
	for (; at < end && successors[*at]; at++)
		address = address << 4 | (successors[*at] - 1U);
	const uint8_t *digits_end = at;
	while (at < end && is_blank(*at))
		at++;
	if (!address || at == digits_end || end - at < 3 || at[1] != ' ')
		return false;
	*line = (struct line){address, at[0], {at + 2, (size_t)(end - at) - 2}};
	return at[2] && at[2] != '$' && !is_blank(at[2]);
}

static bool next_line(struct lines *lines, struct line *line)
{
	for (struct bytes text; (text = lines_next_bytes(lines)).size;)
		if (parse_line(text, line))
			return true;
	return false;
}

static bool is_of_code(const struct line *line)
{
	return line->type == 'T' || line->type == 't' || line->type == 'W' || line->type == 'w';
}

/* Its names are in the arena. */
static struct kallsyms_entry entry_of(const struct line *line, struct arena *names)
{
	char *name = arena_string(names, (const char *)line->rest.data, line->rest.size);
	char *end = name + strcspn(name, " \t");
	struct kallsyms_entry entry = {line->address, name, *end ? strchr(end, '[') : NULL,
				       line->type == 'T' || line->type == 'W'};
	*end = '\0';
	return entry;
}

/* Takes over the lines, if they show an address of code. */
static bool take_lines(struct kallsyms *kallsyms, struct lines *lines)
{
	struct bytes all = lines->left;
	for (struct line line; next_line(lines, &line);) {
		if (!is_of_code(&line))
			continue;
		kallsyms->text = memory_zeroed(1, sizeof *kallsyms->text);
		kallsyms->text->lines = *lines;
		kallsyms->text->all = kallsyms->text->lines.left = all;
		pthread_mutex_init(&kallsyms->text->lock, NULL);
		return true;
	}
	lines_close(lines);
	return false;
}

bool kallsyms_read(struct kallsyms *kallsyms, const char *path)
{
	struct lines lines;
	struct error ignored;
	struct bytes mapping;
	/* A copy has megabytes, and is mapped. The one in /proc has no size, and must be read. */
	if (!file_map(path, &mapping, &ignored) || !mapping.size)
		return lines_open_file(&lines, path, &ignored) && take_lines(kallsyms, &lines);
	if (!kallsyms_parse(kallsyms, mapping)) {
		file_unmap(mapping);
		return false;
	}
	kallsyms->text->mapping = mapping;
	return true;
}

bool kallsyms_parse(struct kallsyms *kallsyms, struct bytes text)
{
	struct lines lines;
	struct error ignored;
	return lines_open(&lines, "kallsyms", text, &ignored) && take_lines(kallsyms, &lines);
}

static bool is_in(const struct kallsyms_entry *entry, const char *module)
{
	return module && entry->module ? !strcmp(entry->module, module) : entry->module == module;
}

const kallsyms_entries *kallsyms_code(const struct kallsyms *kallsyms)
{
	static const kallsyms_entries none;
	struct kallsyms_text *text = kallsyms->text;
	if (!text)
		return &none;
	pthread_mutex_lock(&text->lock);
	for (struct line line; next_line(&text->lines, &line);)
		if (is_of_code(&line))
			vec_push(&text->code, entry_of(&line, &text->names));
	pthread_mutex_unlock(&text->lock);
	return &text->code;
}

/* They come last, and are a small part. */
static struct bytes lines_of_modules(struct kallsyms_text *text)
{
	const uint8_t *end = text->all.data + text->all.size, *start = text->modules;
	if (!start) {
		struct lines lines = {.left = text->all};
		text->modules = start = lines_skip_to(&lines, "[") ? lines.left.data : end;
	}
	return (struct bytes){start, (size_t)(end - start)};
}

bool kallsyms_address(const struct kallsyms *kallsyms, const char *module, const char *name,
		      uint64_t *address)
{
	if (!kallsyms->text)
		return false;
	struct lines lines = {.left =
				  module ? lines_of_modules(kallsyms->text) : kallsyms->text->all};
	struct arena names = {0};
	bool found = false, settled = false;
	for (struct line line;
	     !settled && lines_skip_to(&lines, name) && next_line(&lines, &line);) {
		struct kallsyms_entry entry = entry_of(&line, &names);
		if (!is_in(&entry, module) || strcmp(entry.name, name) != 0 ||
		    (found && !is_of_code(&line)))
			continue;
		*address = entry.address;
		found = true;
		settled = is_of_code(&line);
	}
	arena_free(&names);
	return found;
}

const struct kallsyms_entry *kallsyms_first_from(const struct kallsyms *kallsyms, uint64_t address)
{
	const struct kallsyms_entry *first = NULL;
	const kallsyms_entries *code = kallsyms_code(kallsyms);
	vec_each (entry, code)
		if (entry->address >= address && (!first || entry->address < first->address))
			first = entry;
	return first;
}

/* No size is listed. The last symbol is taken to end with the page after its own. */
static uint64_t end_of(const struct kallsyms *kallsyms, const char *module)
{
	uint64_t last = 0;
	const kallsyms_entries *code = kallsyms_code(kallsyms);
	vec_each (entry, code)
		if (is_in(entry, module))
			last = MAX(last, entry->address);
	return (last / PAGE_BYTES + 2) * PAGE_BYTES;
}

bool kallsyms_text_bounds(const struct kallsyms *kallsyms, uint64_t *start, uint64_t *end)
{
	*end = end_of(kallsyms, NULL);
	return (kallsyms_address(kallsyms, NULL, "_stext", start) ||
		kallsyms_address(kallsyms, NULL, "_text", start)) &&
	       *start < *end;
}

void kallsyms_add_symbols(const struct kallsyms *kallsyms, const char *module, uint64_t slide,
			  struct symbols *symbols)
{
	uint64_t end = end_of(kallsyms, module);
	const kallsyms_entries *code = kallsyms_code(kallsyms);
	vec_each (entry, code)
		if (is_in(entry, module))
			symbols_add(symbols,
				    (struct symbol_entry){
					.symbol = {entry->address + slide, end - entry->address},
					.name = entry->name,
					.exported = entry->exported,
				    });
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	struct kallsyms_text *text = kallsyms->text;
	if (!text)
		return;
	lines_close(&text->lines);
	file_unmap(text->mapping);
	vec_free(&text->code);
	arena_free(&text->names);
	pthread_mutex_destroy(&text->lock);
	free(text);
	kallsyms->text = NULL;
}

#include "binaries/kernel/kallsyms.h"

#include <pthread.h>

#include "base/file.h"
#include "base/lines.h"

enum {
	PAGE_BYTES = 4096
};

struct kallsyms_text {
	struct bytes all, mapping;
	pthread_mutex_t lock; /* for what follows */
	struct lines lines;   /* that have not been parsed */
	kallsyms_entries code;
	struct arena names;
};

/* Most lines are of data, and this tells so without parsing the address. */
static bool is_of_code(const char *line)
{
	const char *type = line + strcspn(line, " \t");
	while (*type == ' ' || *type == '\t')
		type++;
	return *type == 'T' || *type == 't' || *type == 'W' || *type == 'w';
}

/* "ADDRESS TYPE NAME", and for a module a tab and "[MODULE]". */
static bool parse_line(char *line, struct kallsyms_entry *entry)
{
	if (!lines_hex_field(&line, &entry->address) || !entry->address || !line[0] ||
	    line[1] != ' ')
		return false;
	char type = line[0];
	char *name = line + 2;
	char *end = name + strcspn(name, " \t");
	entry->name = name;
	entry->module = strchr(end, '[');
	entry->exported = type == 'T' || type == 'W';
	*end = '\0';
	return name[0] && name[0] != '$';
}

/* Takes over the lines, if they show an address of code. */
static bool take_lines(struct kallsyms *kallsyms, struct lines *lines)
{
	struct bytes all = lines->left;
	struct kallsyms_entry entry;
	for (char *line; (line = lines_next_trimmed(lines));) {
		if (!is_of_code(line) || !parse_line(line, &entry))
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
	for (const char *line; (line = lines_next_trimmed(&text->lines));) {
		struct kallsyms_entry entry;
		if (is_of_code(line) &&
		    parse_line(arena_string(&text->names, line, strlen(line)), &entry))
			vec_push(&text->code, entry);
	}
	pthread_mutex_unlock(&text->lock);
	return &text->code;
}

bool kallsyms_address(const struct kallsyms *kallsyms, const char *module, const char *name,
		      uint64_t *address)
{
	struct lines lines = {.left = kallsyms->text ? kallsyms->text->all : (struct bytes){0}};
	bool found = false, settled = false;
	if (module && !lines_skip_to(&lines, "[")) /* modules come last, and this is quick */
		return false;
	for (char *line;
	     !settled && lines_skip_to(&lines, name) && (line = lines_next_trimmed(&lines));) {
		struct kallsyms_entry entry;
		bool is_code = is_of_code(line);
		if (!parse_line(line, &entry) || !is_in(&entry, module) ||
		    strcmp(entry.name, name) != 0 || (found && !is_code))
			continue;
		*address = entry.address;
		found = true;
		settled = is_code;
	}
	lines_close(&lines);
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

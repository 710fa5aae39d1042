#include "binaries/kernel/kallsyms.h"

#include "base/lines.h"

enum {
	PAGE_BYTES = 4096
};

/* "ADDRESS TYPE NAME", and for a module a tab and "[MODULE]". */
static bool parse_line(char *line, struct kallsyms_entry *entry, bool *is_code)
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
	*is_code = strchr("TtWw", type);
	return name[0] && name[0] != '$';
}

/* Closes the lines. */
static bool parse_lines(struct kallsyms *kallsyms, struct lines *lines)
{
	for (const char *line; (line = lines_next_trimmed(lines));) {
		struct kallsyms_entry entry;
		bool is_code;
		if (!parse_line(arena_string(&kallsyms->text, line, strlen(line)), &entry,
				&is_code))
			continue;
		if (is_code)
			vec_push(&kallsyms->entries, entry);
		else
			vec_push(&kallsyms->data, entry);
	}
	lines_close(lines);
	return kallsyms->entries.count;
}

bool kallsyms_read(struct kallsyms *kallsyms, const char *path)
{
	struct lines lines;
	struct error ignored;
	return lines_open_file(&lines, path, &ignored) && parse_lines(kallsyms, &lines);
}

bool kallsyms_parse(struct kallsyms *kallsyms, struct bytes text)
{
	struct lines lines;
	struct error ignored;
	return lines_open(&lines, "kallsyms", text, &ignored) && parse_lines(kallsyms, &lines);
}

static bool is_in(const struct kallsyms_entry *entry, const char *module)
{
	return module && entry->module ? !strcmp(entry->module, module) : entry->module == module;
}

static bool find(const struct kallsyms_entry *entries, size_t count, const char *module,
		 const char *name, uint64_t *address)
{
	for (size_t i = 0; i < count; i++) {
		if (is_in(&entries[i], module) && !strcmp(entries[i].name, name)) {
			*address = entries[i].address;
			return true;
		}
	}
	return false;
}

bool kallsyms_address(const struct kallsyms *kallsyms, const char *module, const char *name,
		      uint64_t *address)
{
	return find(kallsyms->entries.items, kallsyms->entries.count, module, name, address) ||
	       find(kallsyms->data.items, kallsyms->data.count, module, name, address);
}

const struct kallsyms_entry *kallsyms_first_from(const struct kallsyms *kallsyms, uint64_t address)
{
	const struct kallsyms_entry *first = NULL;
	vec_each (entry, &kallsyms->entries)
		if (entry->address >= address && (!first || entry->address < first->address))
			first = entry;
	return first;
}

/* No size is listed. The last symbol is taken to end with the page after its own. */
static uint64_t end_of(const struct kallsyms *kallsyms, const char *module)
{
	uint64_t last = 0;
	vec_each (entry, &kallsyms->entries)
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
	vec_each (entry, &kallsyms->entries)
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
	vec_free(&kallsyms->entries);
	vec_free(&kallsyms->data);
	arena_free(&kallsyms->text);
}

#include "binaries/kernel/kallsyms.h"

#include "base/lines.h"

enum {
	PAGE_BYTES = 4096
};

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
	return strchr("TtWw", type) && name[0] && name[0] != '$';
}

/* Closes the lines. */
static bool parse_lines(struct kallsyms *kallsyms, struct lines *lines)
{
	for (const char *line; (line = lines_next_trimmed(lines));) {
		struct kallsyms_entry entry;
		if (parse_line(arena_string(&kallsyms->text, line, strlen(line)), &entry))
			vec_push(&kallsyms->entries, entry);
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

bool kallsyms_address(const struct kallsyms *kallsyms, const char *module, const char *name,
		      uint64_t *address)
{
	vec_each (entry, &kallsyms->entries) {
		if (is_in(entry, module) && !strcmp(entry->name, name)) {
			*address = entry->address;
			return true;
		}
	}
	return false;
}

void kallsyms_add_symbols(const struct kallsyms *kallsyms, const char *module, uint64_t slide,
			  struct symbols *symbols)
{
	uint64_t last = 0;
	vec_each (entry, &kallsyms->entries)
		if (is_in(entry, module))
			last = MAX(last, entry->address);
	/* No size is listed. The last symbol is taken to end with the page after its own. */
	uint64_t end = (last / PAGE_BYTES + 2) * PAGE_BYTES;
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
	arena_free(&kallsyms->text);
}

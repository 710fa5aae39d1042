#include "binaries/kernel/module_file.h"

const char *module_file_info(const struct objfile *file, const char *key)
{
	struct elf_section section;
	if (!objfile_section_named(file, ".modinfo", &section))
		return "";
	size_t length = strlen(key);
	for (struct cursor in = cursor_over(objfile_section_bytes(file, &section), 0); in.left;) {
		const char *entry = cursor_string(&in);
		if (!strncmp(entry, key, length) && entry[length] == '=')
			return entry + length + 1;
	}
	return "";
}

bool module_file_is_adrp(const struct elf_relocation *relocation)
{
	return relocation->type == R_AARCH64_ADR_PREL_PG_HI21 ||
	       relocation->type == R_AARCH64_ADR_PREL_PG_HI21_NC;
}

static int by_target(const void *left, const void *right)
{
	const struct elf_relocation *a = left, *b = right;
	return a->type != b->type       ? COMPARE(a->type, b->type)
	       : a->symbol != b->symbol ? COMPARE(a->symbol, b->symbol)
					: COMPARE(a->addend, b->addend);
}

static bool leaves(const struct module_relocations *found, const struct elf_relocation *entry,
		   size_t section)
{
	GElf_Sym symbol;
	return (entry->type == R_AARCH64_CALL26 || entry->type == R_AARCH64_JUMP26) &&
	       objfile_symbol(&found->symbols, entry->symbol, &symbol) &&
	       symbol.st_shndx != section;
}

void module_file_relocations(const struct objfile *file, size_t section,
			     struct module_relocations *found)
{
	*found = (struct module_relocations){0};
	struct elf_relocation entry;
	for (struct elf_section table = {0}; objfile_next_section(file, &table);) {
		if (table.header.sh_info != section || !objfile_relocation(&table, 0, &entry))
			continue;
		found->symbols = objfile_symbol_table(file, table.header.sh_link);
		for (size_t i = 0; objfile_relocation(&table, i, &entry); i++) {
			if (leaves(found, &entry, section))
				vec_push(&found->calls, entry);
			else
				vec_push(&found->others, entry);
		}
	}
	/* Where a section has nothing but such calls, the loader leaves the last one in its place.
	 */
	if (found->calls.count)
		qsort(found->calls.items, found->calls.count - !found->others.count, sizeof entry,
		      by_target);
}

void module_relocations_free(struct module_relocations *found)
{
	vec_free(&found->calls);
	vec_free(&found->others);
}

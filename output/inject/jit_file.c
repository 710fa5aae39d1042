#include "output/inject/jit_file.h"

#include <elf.h>
#include <sys/stat.h>

#include "base/output.h"
#include "base/text.h"

enum section {
	SECTION_TEXT = 1,
	SECTION_SYMBOLS,
	SECTION_STRINGS,
	SECTION_COUNT,
};

/* The symbol's name follows. */
static const char section_names[] = "\0.text\0.symtab\0.strtab";

static void align(struct text *out)
{
	text_repeat(out, '\0', -out->size % sizeof(uint64_t));
}

/* Adds the contents, and gives the start of their header. */
static Elf64_Shdr add_section(struct text *out, const char *name, uint32_t type,
			      const void *contents, size_t size)
{
	align(out);
	const char *found = memmem(section_names, sizeof section_names, name, strlen(name));
	Elf64_Shdr header = {.sh_name = (uint32_t)(found - section_names),
			     .sh_type = type,
			     .sh_offset = out->size,
			     .sh_size = size,
			     .sh_addralign = 1};
	text_add(out, contents, size);
	return header;
}

static void add_sections(struct text *out, struct bytes code, const char *name, Elf64_Shdr *headers)
{
	Elf64_Shdr *text = &headers[SECTION_TEXT], *symbols = &headers[SECTION_SYMBOLS];
	*text = add_section(out, ".text", SHT_PROGBITS, code.data, code.size);
	text->sh_addr = text->sh_offset;
	text->sh_flags = SHF_ALLOC | SHF_EXECINSTR;

	const Elf64_Sym entries[] = {{0},
				     {.st_name = sizeof section_names,
				      .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
				      .st_shndx = SECTION_TEXT,
				      .st_value = text->sh_addr,
				      .st_size = code.size}};
	*symbols = add_section(out, ".symtab", SHT_SYMTAB, entries, sizeof entries);
	symbols->sh_link = SECTION_STRINGS;
	symbols->sh_info = 1; /* the first that is not local */
	symbols->sh_entsize = sizeof *entries;

	headers[SECTION_STRINGS] =
	    add_section(out, ".strtab", SHT_STRTAB, section_names, sizeof section_names);
	headers[SECTION_STRINGS].sh_size += strlen(name) + 1;
	text_add(out, name, strlen(name) + 1);
}

static void make_elf(struct text *out, struct image *image)
{
	struct bytes code = image_code(image, 0);
	const struct symbol *symbol = image_symbol(image, 0);
	Elf64_Shdr sections[SECTION_COUNT] = {{0}};
	text_repeat(out, '\0', JIT_FILE_CODE_OFFSET);
	add_sections(out, code, symbol ? image_symbol_name(image, symbol) : "", sections);
	align(out);

	Elf64_Ehdr header = {
	    .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
	    .e_type = ET_DYN,
	    .e_machine = EM_AARCH64,
	    .e_version = EV_CURRENT,
	    .e_phoff = sizeof header,
	    .e_shoff = out->size,
	    .e_ehsize = sizeof header,
	    .e_phentsize = sizeof(Elf64_Phdr),
	    .e_phnum = 1,
	    .e_shentsize = sizeof *sections,
	    .e_shnum = SECTION_COUNT,
	    .e_shstrndx = SECTION_STRINGS,
	};
	Elf64_Phdr segment = {.p_type = PT_LOAD,
			      .p_flags = PF_R | PF_X,
			      .p_filesz = JIT_FILE_CODE_OFFSET + code.size,
			      .p_memsz = JIT_FILE_CODE_OFFSET + code.size};
	text_add(out, sections, sizeof sections);
	memcpy(out->data, &header, sizeof header);
	memcpy(out->data + sizeof header, &segment, sizeof segment);
}

/* The path comes from a recording, and the folder is often one that all may write. */
static bool check_place(const char *path, const char *root, struct error *err)
{
	struct stat status;
	if (!lstat(path, &status) && !S_ISREG(status.st_mode))
		return fail(err, "cannot write %s: it is not a regular file", path);
	return !*root || output_lies_inside(path, root) ||
	       fail(err, "cannot write %s: its folder is missing, or is outside %s", path, root);
}

bool jit_file_write(struct image *image, const char *root, struct error *err)
{
	struct text path = {0}, elf = {0};
	text_printf(&path, "%s%s", root, image_name(image));
	make_elf(&elf, image);
	struct output *out =
	    check_place(text_terminated(&path), root, err) ? output_open(path.data, err) : NULL;
	if (out)
		output_write(out, elf.data, elf.size, err);
	text_free(&path);
	text_free(&elf);
	return out && output_commit(out, err);
}

#include "binaries/kernel/module_layout.h"

#include "arch-arm64/encoding.h"
#include "base/number.h"
#include "binaries/kernel/kernel.h"
#include "binaries/kernel/module_file.h"
#include "binaries/recorded_symbols.h"

enum {
	PAGE_BYTES = 4096,
	PLT_ALIGNMENT = 64,
	VENEERS_PER_PAGE = PAGE_BYTES / ENCODING_VENEER_SIZE,
};

#define VERSION(major, minor) ((major) << 8 | (minor))

/* What is known of how the loader sized its own sections. */
enum loader {
	LOADER_PLAIN,
	LOADER_AVOIDS_ADRP,
	LOADER_UNKNOWN,
	LOADER_EITHER, /* of the first two */
};

struct code_section {
	const char *name;
	size_t index;
	struct bytes bytes;
	uint64_t listed;    /* where kallsyms or the recording has it, or 0 */
	bool in_other_boot; /* so that only its place in a page is of use */
	uint64_t size[LOADER_UNKNOWN + 1], alignment[LOADER_UNKNOWN + 1]; /* by loader */
	bool is_plt, is_ftrace;
	uint64_t address[LOADER_UNKNOWN + 1]; /* 0 if it is not known */
};

typedef VEC(struct code_section) section_list;

/* A global one if there is any: a local one may share its name, or be stripped on the device. */
static const char *function_in(const struct objfile *file, size_t index, uint64_t *offset)
{
	struct elf_section section;
	if (!objfile_section_of_type(file, SHT_SYMTAB, &section))
		return NULL;
	struct elf_symbol_table table = objfile_symbol_table(file, section.index);
	GElf_Sym symbol;
	const char *name, *chosen = NULL;
	for (size_t i = 0; (name = objfile_symbol(&table, i, &symbol)); i++) {
		bool global = GELF_ST_BIND(symbol.st_info) == STB_GLOBAL;
		if (symbol.st_shndx != index || GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
		    (chosen && !global))
			continue;
		chosen = name;
		*offset = symbol.st_value & ~1ULL;
		if (global)
			break;
	}
	return chosen;
}

/* Where a section was, going by the recording or by one of its functions in kallsyms. */
static void find_listed(const struct image *image, const struct objfile *file,
			struct code_section *section)
{
	if (!strcmp(section->name, ".text") && recorded_symbols_text_start(image, &section->listed))
		return;
	struct kernel_files *files = kernel_files(image->context->kernel);
	uint64_t address, offset;
	const char *name = function_in(file, section->index, &offset);
	if (!name || !kallsyms_address(kernel_files_kallsyms(files), image->name, name, &address))
		return;
	section->listed = address - offset;
	section->in_other_boot = files->kallsyms_slide;
}

/* Adds the veneers that each loader reserves for the section. One also aligns it more strictly. */
static void count_veneers(const struct objfile *file, struct code_section *section,
			  uint64_t counts[LOADER_UNKNOWN])
{
	struct module_relocations found;
	module_file_relocations(file, section->index, &found);
	uint64_t count = 0;
	vec_each (call, &found.calls)
		count += call == found.calls.items || call->addend || call[-1].addend ||
			 call->type != call[-1].type || call->symbol != call[-1].symbol;
	counts[LOADER_PLAIN] += count;

	uint64_t *alignment = &section->alignment[LOADER_AVOIDS_ADRP];
	vec_each (other, &found.others) {
		if (!module_file_is_adrp(other))
			continue;
		/* Aligned to this, it keeps a zero bit that the last words of a page lack. */
		uint64_t safe = 2 * (uint64_t)(~other->place & ((other->place | 7) + 1) & 0xff8);
		count += !safe;
		*alignment = MAX(*alignment, safe);
	}
	counts[LOADER_AVOIDS_ADRP] += count + (count + VENEERS_PER_PAGE - 1) / VENEERS_PER_PAGE;
	module_relocations_free(&found);
}

static uint64_t linux_version(const struct objfile *file)
{
	const char *magic = module_file_info(file, "vermagic");
	uint64_t major, minor;
	return number_read(&magic, 10, &major) && *magic++ == '.' && number_read(&magic, 10, &minor)
		   ? VERSION(major, minor)
		   : 0;
}

static void find_sections(const struct image *image, const struct objfile *file,
			  section_list *sections)
{
	uint64_t veneers[LOADER_UNKNOWN] = {1, 1};
	for (struct elf_section next = {0}; objfile_next_section(file, &next);) {
		const char *name = objfile_section_name(file, &next);
		uint64_t size = next.header.sh_size, alignment = MAX(next.header.sh_addralign, 1);
		struct code_section section = {name,
					       next.index,
					       objfile_section_bytes(file, &next),
					       .size = {size, size, size},
					       .alignment = {alignment, alignment, alignment},
					       .is_plt = !strcmp(name, ".plt"),
					       .is_ftrace =
						   !strcmp(name, ".text.ftrace_trampoline")};
		if (!section.is_plt && !section.is_ftrace) {
			if (~next.header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR) ||
			    !strncmp(name, ".init", strlen(".init")))
				continue;
			find_listed(image, file, &section);
			count_veneers(file, &section, veneers);
		}
		vec_push(sections, section);
	}
	/* Before Linux 6.2, how many veneers ftrace has depends on the configuration. */
	uint64_t for_ftrace = linux_version(file) >= VERSION(6, 2);
	vec_each (section, sections) {
		if (!section->is_plt && !section->is_ftrace)
			continue;
		for (size_t loader = 0; loader < LOADER_UNKNOWN; loader++) {
			section->size[loader] =
			    ENCODING_VENEER_SIZE * (section->is_plt ? veneers[loader] : for_ftrace);
			section->alignment[loader] = section->is_plt ? PLT_ALIGNMENT : 4;
		}
		section->size[LOADER_UNKNOWN] = 0;
	}
}

/* False if that loader would have put a section elsewhere than where it is listed. */
static bool place(section_list *sections, uint64_t start, enum loader loader)
{
	bool fits = true;
	uint64_t next = start;
	vec_each (section, sections) {
		uint64_t size = section->size[loader];
		if ((section->is_plt || section->is_ftrace) && !size)
			next = 0;
		next += -next & (section->alignment[loader] - 1);
		uint64_t compared = section->in_other_boot ? PAGE_BYTES - 1 : UINT64_MAX;
		fits = fits && !(next && section->listed && (section->listed ^ next) & compared);
		if (section->listed && !section->in_other_boot)
			next = section->listed;
		section->address[loader] = next;
		next += next ? size : 0;
	}
	return fits;
}

/* By the first CPU's MIDR_EL1. Whether a Cortex-A53 has the erratum, it does not say. */
static bool may_be_cortex_a53(const char *cpu_id)
{
	uint64_t midr;
	return !cpu_id || strncmp(cpu_id, "0x", 2) != 0 || !number_parse(cpu_id + 2, 16, &midr) ||
	       (midr & 0xff00fff0) == 0x4100d030;
}

static enum loader find_loader(const struct image *image, const struct objfile *file,
			       section_list *sections)
{
	place(sections, image->start, LOADER_UNKNOWN);
	if (file->header.e_machine != EM_AARCH64 || linux_version(file) < VERSION(5, 10))
		return LOADER_UNKNOWN;
	bool plain = place(sections, image->start, LOADER_PLAIN);
	bool avoids = place(sections, image->start, LOADER_AVOIDS_ADRP);
	if (plain != avoids)
		return plain ? LOADER_PLAIN : LOADER_AVOIDS_ADRP;
	if (!plain)
		return LOADER_UNKNOWN;
	return may_be_cortex_a53(image->context->options.cpu_id) ? LOADER_EITHER : LOADER_PLAIN;
}

void module_layout_find(struct module_layout *layout, const struct image *image,
			const struct objfile *file, struct notes *notes)
{
	section_list sections = {0};
	find_sections(image, file, &sections);
	enum loader loader = find_loader(image, file, &sections);
	*layout = (struct module_layout){.avoids_adrp = loader == LOADER_AVOIDS_ADRP,
					 .may_avoid_adrp = loader == LOADER_AVOIDS_ADRP ||
							   loader == LOADER_EITHER};
	/* Where either may have done it, only what both would have done is taken. */
	enum loader one = loader == LOADER_EITHER ? LOADER_PLAIN : loader,
		    other = loader == LOADER_EITHER ? LOADER_AVOIDS_ADRP : loader;
	vec_each (section, &sections) {
		uint64_t address =
		    section->address[one] == section->address[other] ? section->address[one] : 0;
		if (section->is_plt || section->is_ftrace)
			*(section->is_plt ? &layout->plt : &layout->ftrace) =
			    (struct veneer_section){section->index, address,
						    address ? section->size[one] : 0};
		else if (address)
			extents_add(&layout->sections, (struct extent){.offset = address,
								       .section = section->index,
								       .bytes = section->bytes});
		else if (notes && section->size[one])
			notes_add_cause(notes, CAUSE_MODULE_LAYOUT_UNKNOWN,
					"it is not known where %s of %s was loaded", section->name,
					image->name);
	}
	extents_sort(&layout->sections);
	vec_free(&sections);
}

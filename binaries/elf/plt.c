/*
 * A stub's size depends on the linker and on BTI and PAC, and not every relocation has one. So each
 * stub is recognised by its instructions, which say through which slot of the GOT it jumps.
 */
#include "binaries/elf/plt.h"

/* Reads the stub that starts at the cursor, whose address is pc. False if none starts there. */
typedef bool stub_reader(struct cursor *, uint64_t pc, uint64_t *slot);

static uint64_t sign_extended(uint64_t value, unsigned bits)
{
	uint64_t sign = 1ULL << (bits - 1);
	return (value ^ sign) - sign;
}

static bool read_a64_stub(struct cursor *in, uint64_t pc, uint64_t *slot)
{
	uint32_t adrp = cursor_u32(in);
	if (adrp == 0xd503245f) { /* bti c */
		adrp = cursor_u32(in);
		pc += 4;
	}
	uint32_t ldr = cursor_u32(in);
	uint64_t pages = sign_extended((adrp >> 3 & 0x1ffffc) | (adrp >> 29 & 3), 21);
	*slot = (((pc >> 12) + pages) << 12) + (uint64_t)(ldr >> 10 & 0xfff) * 8;
	/* adrp x16, page; ldr x17, [x16, #offset] */
	return (adrp & 0x9f00001f) == 0x90000010 && (ldr & 0xffc003ff) == 0xf9400211;
}

static uint32_t a32_immediate(uint32_t instruction)
{
	uint32_t value = instruction & 0xff;
	unsigned rotation = instruction >> 7 & 0x1e;
	return value >> rotation | value << (-rotation & 31);
}

static bool read_a32_stub(struct cursor *in, uint64_t pc, uint64_t *slot)
{
	uint32_t word = cursor_u32(in);
	if ((word & 0xffff) == 0x4778) { /* bx pc, for Thumb callers */
		word = cursor_u32(in);
		pc += 4;
	}
	if (word == 0xe59fc004) { /* ldr ip, [pc, #4]; add ip, ip, pc; ldr pc, [ip]; distance */
		cursor_skip(in, 8);
		*slot = (uint32_t)(pc + 12 + cursor_u32(in));
		return true;
	}
	if (word >> 12 != 0xe28fc) /* add ip, pc, #distance */
		return false;
	uint32_t sum = (uint32_t)pc + 8 + a32_immediate(word);
	for (int i = 0; (word = cursor_u32(in)) >> 12 == 0xe28cc && i < 2; i++) /* add ip, ip, # */
		sum += a32_immediate(word);
	*slot = sum + (word & 0xfff);
	return word >> 12 == 0xe5bcf; /* ldr pc, [ip, #offset]! */
}

static bool read_x86_stub(struct cursor *in, uint64_t pc, uint64_t *slot)
{
	size_t left = in->left;
	struct cursor ahead = *in;
	if (cursor_u32(&ahead) == 0xfa1e0ff3) /* endbr64 */
		*in = ahead;
	ahead = *in;
	if (cursor_u8(&ahead) == 0xf2) /* bnd */
		*in = ahead;
	bool jumps = cursor_u16(in) == 0x25ff; /* jmp *distance(%rip) */
	uint64_t distance = sign_extended(cursor_u32(in), 32);
	*slot = pc + (left - in->left) + distance;
	return jumps;
}

static const struct machine {
	uint16_t number;
	uint32_t jump_slot, irelative; /* types of relocation */
	size_t alignment;
	stub_reader *read_stub;
} machines[] = {
    {EM_AARCH64, R_AARCH64_JUMP_SLOT, R_AARCH64_IRELATIVE, 4, read_a64_stub},
    {EM_ARM, R_ARM_JUMP_SLOT, R_ARM_IRELATIVE, 4, read_a32_stub},
    {EM_X86_64, R_X86_64_JUMP_SLOT, R_X86_64_IRELATIVE, 16, read_x86_stub},
};

struct slot {
	uint64_t address;
	const char *name;  /* NULL for an ifunc */
	uint64_t resolver; /* the offset of an ifunc's */
};

struct plt {
	const struct objfile *file;
	const struct extents *layout;
	const struct machine *machine;
	VEC(struct slot) slots;
	bool disordered;
};

static uint64_t resolver_of(const struct plt *plt, const struct elf_relocation *relocation)
{
	uint64_t address = (uint64_t)relocation->addend;
	uint64_t offset;
	/* A 32-bit file keeps the addend in the slot, with the Thumb bit. */
	if (!address && extents_offset_of(plt->layout, 0, relocation->place, &offset)) {
		struct cursor in = cursor_over(extents_bytes(plt->layout, offset), 0);
		address = cursor_u32(&in) & ~1U;
	}
	return extents_offset_of(plt->layout, 0, address, &offset) ? offset : UINT64_MAX;
}

static void add_slots(struct plt *plt, const struct elf_section *section)
{
	struct elf_symbol_table table = objfile_symbol_table(plt->file, section->header.sh_link);
	struct elf_relocation relocation;
	for (size_t i = 0; objfile_relocation(section, i, &relocation); i++) {
		struct slot slot = {.address = relocation.place, .resolver = UINT64_MAX};
		GElf_Sym symbol;
		if (relocation.type == plt->machine->jump_slot)
			slot.name = objfile_symbol(&table, relocation.symbol, &symbol);
		else if (relocation.type == plt->machine->irelative)
			slot.resolver = resolver_of(plt, &relocation);
		else
			continue;
		if (plt->slots.count && slot.address < vec_last(&plt->slots)->address)
			plt->disordered = true;
		vec_push(&plt->slots, slot);
	}
}

static int compare_slots(const void *a, const void *b)
{
	return COMPARE(((const struct slot *)a)->address, ((const struct slot *)b)->address);
}

static const struct slot *read_stub(const struct plt *plt, struct cursor *in, uint64_t pc)
{
	struct slot key;
	if (!plt->slots.count || !plt->machine->read_stub(in, pc, &key.address) || !cursor_ok(in))
		return NULL;
	return bsearch(&key, plt->slots.items, plt->slots.count, sizeof key, compare_slots);
}

/* Each is a label, and so ends at the next. The first stub hides ".plt" if there is no header. */
static void add_stubs(const struct plt *plt, const struct elf_section *section, const char *name,
		      struct symbols *symbols)
{
	struct bytes code = objfile_section_bytes(plt->file, section);
	uint64_t start;
	if (!code.size || !extents_offset_of(plt->layout, 0, section->header.sh_addr, &start))
		return;
	symbols_add(symbols, (struct symbol_entry){.symbol = {start, code.size}, .name = name});
	for (size_t at = 0; at < code.size;) {
		struct cursor in = cursor_over(code, 0);
		cursor_skip(&in, at);
		const struct slot *slot = read_stub(plt, &in, section->header.sh_addr + at);
		if (slot) {
			struct symbol_entry stub = {.symbol = {start + at, code.size - at}};
			stub.form = slot->name ? SYMBOL_STUB : SYMBOL_IFUNC_STUB;
			if (slot->name)
				stub.name = slot->name;
			else
				stub.resolver = slot->resolver;
			symbols_add(symbols, stub);
			at = code.size - in.left - 1;
		}
		at += plt->machine->alignment - at % plt->machine->alignment;
	}
}

static bool is_named(const char *name, const char *const *names)
{
	while (*names && strcmp(name, *names) != 0)
		names++;
	return *names;
}

void plt_add_symbols(const struct objfile *file, const struct extents *layout,
		     struct symbols *symbols)
{
	static const char *const tables[] = {".rela.plt", ".rel.plt", ".rela.iplt", ".rel.iplt",
					     NULL};
	static const char *const general_tables[] = {".rela.dyn", ".rel.dyn", NULL};
	static const char *const stubs[] = {".plt", ".iplt", ".plt.sec", NULL};

	struct plt plt = {.file = file, .layout = layout};
	for (size_t i = 0; i < COUNT_OF(machines); i++)
		if (machines[i].number == file->header.e_machine)
			plt.machine = &machines[i];
	if (!plt.machine)
		return;

	/* The general table is long, and matters only where ifuncs have a section of their own. */
	struct elf_section section;
	bool ifuncs_apart = objfile_section_named(file, ".iplt", &section);
	for (section.handle = NULL; objfile_next_section(file, &section);) {
		const char *name = objfile_section_name(file, &section);
		if (is_named(name, tables) || (ifuncs_apart && is_named(name, general_tables)))
			add_slots(&plt, &section);
	}
	if (plt.disordered)
		vec_sort(&plt.slots, compare_slots);
	for (section.handle = NULL; objfile_next_section(file, &section);) {
		const char *name = objfile_section_name(file, &section);
		if (is_named(name, stubs))
			add_stubs(&plt, &section, name, symbols);
	}
	vec_free(&plt.slots);
}

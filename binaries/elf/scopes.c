#include "binaries/elf/scopes.h"

#include <dwarf.h>

#include "base/text.h"
#include "base/vec.h"
#include "binaries/demangle.h"

enum {
	DEEPEST_DIE = 1000, /* bounds the recursion on a malformed file */
};

/* A function or an inlined call. Scopes are numbered from 1, and 0 stands for the unit. */
struct scope {
	Dwarf_Die die;
	const struct inlined_call *call; /* NULL until it is asked for */
};

struct scope_range {
	uint32_t parent, scope;
	uint64_t start, end;
};

struct unit_scopes {
	VEC(struct scope) scopes;
	VEC(struct scope_range) ranges; /* by parent, then start */
};

/* Gives its number, or 0 if it has no code. */
static uint32_t add_scope(struct unit_scopes *unit, Dwarf_Die *die, uint32_t parent)
{
	struct scope_range range = {.parent = parent, .scope = (uint32_t)unit->scopes.count + 1};
	size_t before = unit->ranges.count;
	Dwarf_Addr base;
	for (ptrdiff_t next = 0;
	     (next = dwarf_ranges(die, next, &base, &range.start, &range.end)) > 0;)
		if (range.start < range.end)
			vec_push(&unit->ranges, range);
	if (unit->ranges.count == before)
		return 0;
	vec_push(&unit->scopes, (struct scope){*die, NULL});
	return range.scope;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_children(struct unit_scopes *unit, Dwarf_Die *die, uint32_t parent, unsigned depth)
{
	Dwarf_Die child;
	if (depth > DEEPEST_DIE || dwarf_child(die, &child))
		return;
	do {
		int tag = dwarf_tag(&child);
		uint32_t scope = parent;
		if (tag == DW_TAG_subprogram)
			scope = add_scope(unit, &child, 0);
		else if (tag == DW_TAG_inlined_subroutine && parent)
			scope = add_scope(unit, &child, parent);
		add_children(unit, &child, scope, depth + 1);
	} while (!dwarf_siblingof(&child, &child));
}

static int compare_ranges(const void *left, const void *right)
{
	const struct scope_range *a = left, *b = right;
	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->scope, b->scope);
}

static struct unit_scopes *read_unit(struct scopes *scopes, Dwarf_Die *die)
{
	struct table_entry *entry = table_insert(&scopes->units, (uintptr_t)die->addr, 0);
	if (!entry->pointer) {
		struct unit_scopes *unit = entry->pointer =
		    arena_alloc(&scopes->arena, sizeof *unit);
		Dwarf_Die split = {
		    0}; /* with -gsplit-dwarf, the unit's contents are in a .dwo file */
		uint8_t type = 0;
		dwarf_cu_info(die->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
		add_children(unit, type == DW_UT_skeleton && split.addr ? &split : die, 0, 0);
		vec_sort(&unit->ranges, compare_ranges);
	}
	return entry->pointer;
}

/* The scope directly within the parent that holds the address, or 0. */
static uint32_t child_at(const struct unit_scopes *unit, uint32_t parent, uint64_t address)
{
	const struct scope_range key = {parent, UINT32_MAX, address, 0},
				 *range = unit->ranges.items;
	for (size_t left = unit->ranges.count; left > 1; left -= left / 2)
		if (compare_ranges(&range[left / 2], &key) <= 0)
			range += left / 2;
	return range && range->parent == parent && range->start <= address && address < range->end
		   ? range->scope
		   : 0;
}

/* The file's number is one of the unit that has the attribute, which may not be the DIE's. */
static struct source_line read_line(struct scopes *scopes, Dwarf_Die *die, unsigned file_attribute,
				    unsigned line_attribute)
{
	Dwarf_Attribute file, line;
	Dwarf_Word index, number;
	Dwarf_Die unit;
	Dwarf_Files *files;
	if (dwarf_formudata(dwarf_attr_integrate(die, file_attribute, &file), &index) ||
	    dwarf_formudata(dwarf_attr_integrate(die, line_attribute, &line), &number) ||
	    !dwarf_cu_die(file.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return (struct source_line){0};
	const char *path = dwarf_filesrc(files, index, NULL, NULL);
	return path ? (struct source_line){source_paths_full(scopes->paths, &unit, path),
					   (unsigned)number}
		    : (struct source_line){0};
}

static const char *read_linkage_name(Dwarf_Die *die)
{
	static const unsigned attributes[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
					      DW_AT_name};
	for (size_t i = 0; i < COUNT_OF(attributes); i++) {
		Dwarf_Attribute attribute;
		const char *name =
		    dwarf_formstring(dwarf_attr_integrate(die, attributes[i], &attribute));
		if (name)
			return name;
	}
	return "[unknown]";
}

static const struct inlined_function *read_function(struct scopes *scopes, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin;
	if (!dwarf_formref_die(dwarf_attr(call, DW_AT_abstract_origin, &attribute), &origin))
		origin = *call;
	struct table_entry *entry = table_insert(&scopes->functions, (uintptr_t)origin.addr, 0);
	if (!entry->pointer) {
		const char *linkage = read_linkage_name(&origin);
		struct inlined_function function = {
		    {scopes->keep_mangled ? linkage : demangle(linkage, &scopes->arena), linkage,
		     demangle_signature(linkage, &scopes->arena)},
		    read_line(scopes, &origin, DW_AT_decl_file, DW_AT_decl_line),
		};
		entry->pointer = arena_copy(&scopes->arena, &function, sizeof function);
	}
	return entry->pointer;
}

static uint64_t entry_address(Dwarf_Die *die)
{
	Dwarf_Addr entry = 0, base, end;
	if (dwarf_entrypc(die, &entry))
		dwarf_ranges(die, 0, &base, &entry, &end);
	return entry;
}

const struct inlined_call *scopes_inlined_call(struct scopes *scopes, Dwarf_Die *unit_die,
					       uint64_t address, uint64_t offset)
{
	struct unit_scopes *unit = read_unit(scopes, unit_die);
	const struct inlined_call *innermost = NULL;
	for (uint32_t number = child_at(unit, 0, address);
	     number && (number = child_at(unit, number, address));) {
		struct scope *scope = &unit->scopes.items[number - 1];
		if (!scope->call) {
			struct inlined_call call = {
			    .function = read_function(scopes, &scope->die),
			    .outer = innermost,
			    .call_site =
				read_line(scopes, &scope->die, DW_AT_call_file, DW_AT_call_line),
			    .entry = offset + (entry_address(&scope->die) - address),
			    .depth = innermost ? innermost->depth + 1 : 1,
			};
			scope->call = arena_copy(&scopes->arena, &call, sizeof call);
		}
		innermost = scope->call;
	}
	return innermost;
}

struct source_line scopes_declaration(struct scopes *scopes, Dwarf_Die *unit_die, uint64_t address)
{
	struct unit_scopes *unit = read_unit(scopes, unit_die);
	uint32_t number = child_at(unit, 0, address);
	return number ? read_line(scopes, &unit->scopes.items[number - 1].die, DW_AT_decl_file,
				  DW_AT_decl_line)
		      : (struct source_line){0};
}

void scopes_free(struct scopes *scopes)
{
	for (struct table_entry *entry = NULL; (entry = table_next(&scopes->units, entry));) {
		struct unit_scopes *unit = entry->pointer;
		vec_free(&unit->scopes);
		vec_free(&unit->ranges);
	}
	table_free(&scopes->units);
	table_free(&scopes->functions);
	arena_free(&scopes->arena);
}

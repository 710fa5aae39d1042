#include "output/export/coverage.h"

#include "output/export/saved.h"

enum {
	BRANCH_TAKEN,
	BRANCH_NOT_TAKEN,
};

uint32_t coverage_file(struct coverage *coverage, const char *path)
{
	uint32_t number = names_number(&coverage->paths, path);
	if (number == coverage->files.count)
		vec_push(&coverage->files, (struct file_coverage){0});
	return number;
}

uint64_t *coverage_function(struct coverage *coverage, uint32_t file_number, const char *name,
			    uint64_t line)
{
	struct file_coverage *file = &coverage->files.items[file_number];
	uint32_t number = names_number(&coverage->function_names, name);
	uint64_t *lowest = &table_insert(&file->function_lines, number, 0)->number;
	*lowest = *lowest ? MIN(*lowest, line) : line;
	return &table_insert(&file->functions, number, 0)->number;
}

void coverage_free(struct coverage *coverage)
{
	vec_each (file, &coverage->files) {
		table_free(&file->lines);
		table_free(&file->functions);
		table_free(&file->function_lines);
		table_free(&file->branches);
	}
	vec_free(&coverage->files);
	names_free(&coverage->paths);
	names_free(&coverage->function_names);
}

/* One pass over a binary's lines. */
struct walk {
	struct coverage *coverage;
	const struct binary_counts *counts;
	struct text name;
	struct table files;            /* by the address of a path; its number plus 1 */
	struct table blocks;           /* by file and line: how many branches it had so far */
	const struct symbol *function; /* that of the last extent */
	struct table busiest;          /* in it, by file and line: the highest count */
	struct source_line
	    first_line; /* of the function, as far as is known; no path if it has none */
	struct source_line declaration;
	struct table inlined_ran;   /* by inlined call: whether any of its code ran */
	struct table inlined_loops; /* likewise: jumps from within back to the entry */
};

/* Takes "a/./b" and "a/x/../b" for "a/b", so that units agree on the name of a header. */
static void tidy_path(char *path)
{
	char *start = path + (*path == '/'), *out = start, *rest = start;
	for (const char *part; (part = strsep(&rest, "/"));) {
		if (!*part || !strcmp(part, "."))
			continue;
		if (!strcmp(part, "..") && out > start) {
			char *parent = out - 1;
			while (parent > start && parent[-1] != '/')
				parent--;
			if (strncmp(parent, "../", 3) != 0) {
				out = parent;
				continue;
			}
		}
		size_t length = strlen(part);
		memmove(out, part, length);
		out += length;
		*out++ = '/';
	}
	out[out > start ? -1 : 0] = '\0';
}

static uint32_t file_of(struct walk *walk, const char *path)
{
	struct table_entry *known = table_insert(&walk->files, (uintptr_t)path, 0);
	if (!known->number) {
		char *tidy = memory_string(path);
		tidy_path(tidy);
		known->number = coverage_file(walk->coverage, saved_name(&walk->name, tidy)) + 1U;
		free(tidy);
	}
	return (uint32_t)known->number - 1;
}

/* If the trace began inside a loop, or elsewhere than at the entry, it ran though no call was seen.
 */
static void add_function(struct walk *walk, const char *name, struct source_line line,
			 uint64_t entry, uint64_t loops, bool ran)
{
	uint64_t executed = instruction_counts_at(&walk->counts->executed, entry);
	uint32_t file = file_of(walk, line.path);
	*coverage_function(walk->coverage, file, saved_name(&walk->name, name), line.number) +=
	    executed > loops ? executed - loops : executed || ran;
}

static void add_own_function(struct walk *walk)
{
	const struct binary_counts *counts = walk->counts;
	const char *name =
	    walk->first_line.path ? image_symbol_linkage_name(counts->image, walk->function) : NULL;
	/* The part of a function that the compiler moved aside is no function of its own. */
	if (name && !strstr(name, ".cold"))
		add_function(walk, name, walk->first_line, walk->function->offset,
			     instruction_counts_at(&counts->looped, walk->function->offset), false);
	walk->first_line.path = NULL;
}

/* A line's count is that of its busiest instruction, in each function that has a copy of it. */
static void end_function(struct walk *walk)
{
	add_own_function(walk);
	for (struct table_entry *line = NULL; (line = table_next(&walk->busiest, line));)
		table_insert(&walk->coverage->files.items[line->key].lines, line->subkey, 0)
		    ->number += line->number;
	table_free(&walk->busiest);
}

static void add_inlined_functions(struct walk *walk)
{
	for (struct table_entry *ran = NULL; (ran = table_next(&walk->inlined_ran, ran));) {
		const struct inlined_call *call =
		    (const void *)(uintptr_t)ran->key; /* NOLINT(performance-no-int-to-ptr) */
		const struct inlined_function *function = call->function;
		if (function->declaration.path && function->declaration.number)
			add_function(
			    walk, function->names.linkage, function->declaration, call->entry,
			    instruction_counts_at(&walk->inlined_loops, ran->key), ran->number);
	}
}

static bool follows_declaration(const struct walk *walk, struct source_line line)
{
	struct source_line declaration = walk->declaration;
	return declaration.path && line.number >= declaration.number &&
	       !strcmp(line.path, declaration.path);
}

/*
 * A function's first address may have several lines, all but the last with no code: the end of the
 * function before it, its own opening, and its first statements. The opening is the one nearest
 * after its declaration. If none is, the line with the code will do.
 */
static void offer_first_line(struct walk *walk, struct source_line line)
{
	if (!walk->first_line.path || !follows_declaration(walk, walk->first_line) ||
	    (follows_declaration(walk, line) && line.number < walk->first_line.number))
		walk->first_line = line;
}

static void add_inlined_calls(struct walk *walk, uint64_t offset, struct waypoint waypoint,
			      bool ran)
{
	uint64_t target = offset + (uint64_t)(int64_t)waypoint.displacement;
	for (const struct inlined_call *call = image_inlined_call(walk->counts->image, offset);
	     call; call = call->outer) {
		table_insert(&walk->inlined_ran, (uintptr_t)call, 0)->number |= ran;
		if (waypoint.kind == WAYPOINT_JUMP && target == call->entry)
			table_insert(&walk->inlined_loops, (uintptr_t)call, 0)->number +=
			    instruction_counts_at(&walk->counts->taken, offset);
	}
}

static void add_branch(struct walk *walk, uint32_t file, unsigned line, uint64_t offset)
{
	struct table *branches = &walk->coverage->files.items[file].branches;
	uint64_t block = table_insert(&walk->blocks, file, line)->number++;
	uint64_t executed = instruction_counts_at(&walk->counts->executed, offset);
	uint64_t taken = instruction_counts_at(&walk->counts->taken, offset);
	table_insert(branches, line, block << 32 | BRANCH_TAKEN)->number += taken;
	table_insert(branches, line, block << 32 | BRANCH_NOT_TAKEN)->number += executed - taken;
}

static void add_extent(void *context, const struct line_extent *extent)
{
	struct walk *walk = context;
	const struct binary_counts *counts = walk->counts;
	uint32_t file = file_of(walk, extent->line.path);
	const struct symbol *function = image_symbol(counts->image, extent->offset);
	if (function != walk->function) {
		end_function(walk);
		walk->function = function;
		walk->declaration = image_declaration(counts->image, extent->offset);
	}
	if (function && function->offset == extent->offset)
		offer_first_line(walk, extent->line);
	struct bytes code = image_code(counts->image, extent->offset);
	code.size = MIN(code.size, extent->size);
	if (!code.size)
		return;

	bool is_a64 = !counts->isa.count;
	uint64_t *busiest = &table_insert(&walk->busiest, file, extent->line.number)->number;
	for (struct cursor in = cursor_over(code, 0); in.left;) {
		uint64_t offset = extent->offset + (code.size - in.left);
		uint64_t executed = instruction_counts_at(&counts->executed, offset);
		*busiest = MAX(*busiest, executed);
		struct waypoint waypoint = {0};
		if (is_a64)
			waypoint = waypoint_classify(cursor_u32(&in), false);
		else
			cursor_skip(&in, 2);
		if (waypoint.conditional)
			add_branch(walk, file, extent->line.number, offset);
		add_inlined_calls(walk, offset, waypoint, executed);
	}
}

void coverage_add_binary(struct coverage *coverage, const struct binary_counts *counts)
{
	struct walk walk = {.coverage = coverage, .counts = counts};
	image_each_line(counts->image, add_extent, &walk);
	end_function(&walk);
	add_inlined_functions(&walk);
	table_free(&walk.inlined_ran);
	table_free(&walk.inlined_loops);
	text_free(&walk.name);
	table_free(&walk.files);
	table_free(&walk.blocks);
}

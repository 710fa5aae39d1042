#include <inttypes.h>

#include "analysis/counts/pairs.h"
#include "output/export/lcov.h"

/* A function or a file. */
struct named {
	uint64_t line;
	const char *name;
	uint64_t number;
};

typedef VEC(struct named) named_list;

static int compare_named(const void *left, const void *right)
{
	const struct named *a = left, *b = right;
	return a->line != b->line ? COMPARE(a->line, b->line) : strcmp(a->name, b->name);
}

static void write_functions(const struct coverage *coverage, const struct file_coverage *file,
			    struct text *out)
{
	named_list functions = {0};
	for (struct table_entry *entry = NULL; (entry = table_next(&file->functions, entry));)
		vec_push(&functions,
			 (struct named){table_find(&file->function_lines, entry->key, 0)->number,
					coverage->function_names.list.items[entry->key],
					entry->number});
	vec_sort(&functions, compare_named);
	size_t hit = 0;
	vec_each (function, &functions)
		text_printf(out, "FN:%" PRIu64 ",%s\n", function->line, function->name);
	vec_each (function, &functions) {
		text_printf(out, "FNDA:%" PRIu64 ",%s\n", function->number, function->name);
		hit += function->number > 0;
	}
	text_printf(out, "FNF:%zu\nFNH:%zu\n", functions.count, hit);
	vec_free(&functions);
}

/* Writes the branches of the first one's block, and gives the end of them. */
static const struct pair *write_block(const struct pair *first, const struct pair *end,
				      struct text *out)
{
	const struct pair *stop = first;
	bool ran = false;
	while (stop < end && stop->from == first->from && stop->to >> 32 == first->to >> 32)
		ran |= stop++->count > 0;
	for (const struct pair *branch = first; branch < stop; branch++) {
		text_printf(out, "BRDA:%" PRIu64 ",%" PRIu64 ",%" PRIu32 ",", branch->from,
			    branch->to >> 32, (uint32_t)branch->to);
		if (ran)
			text_decimal(out, branch->count, 0);
		text_string(out, ran ? "\n" : "-\n");
	}
	return stop;
}

static size_t count_hit(const struct table *table)
{
	size_t hit = 0;
	for (struct table_entry *entry = NULL; (entry = table_next(table, entry));)
		hit += entry->number > 0;
	return hit;
}

static void write_branches(const struct table *table, struct text *out)
{
	struct pair *branches = pairs_sorted(table);
	for (const struct pair *next = branches; next < branches + table->count;)
		next = write_block(next, branches + table->count, out);
	text_printf(out, "BRF:%zu\nBRH:%zu\n", table->count, count_hit(table));
	free(branches);
}

static void write_lines(const struct table *table, struct text *out)
{
	struct pair *lines = pairs_sorted(table);
	for (size_t i = 0; i < table->count; i++)
		text_printf(out, "DA:%" PRIu64 ",%" PRIu64 "\n", lines[i].from, lines[i].count);
	text_printf(out, "LF:%zu\nLH:%zu\n", table->count, count_hit(table));
	free(lines);
}

void lcov_write(const struct coverage *coverage, struct text *out)
{
	named_list paths = {0};
	for (size_t i = 0; i < coverage->files.count; i++)
		if (coverage->files.items[i].lines.count)
			vec_push(&paths, (struct named){0, coverage->paths.list.items[i], i});
	vec_sort(&paths, compare_named);
	vec_each (path, &paths) {
		const struct file_coverage *file = &coverage->files.items[path->number];
		text_printf(out, "TN:\nSF:%s\n", path->name);
		write_functions(coverage, file, out);
		write_branches(&file->branches, out);
		write_lines(&file->lines, out);
		text_string(out, "end_of_record\n");
	}
	vec_free(&paths);
}

#include "session/filter.h"

#include "base/arena.h"
#include "base/lines.h"
#include "base/number.h"
#include "session/intervals.h"

/* Sorted. */
typedef VEC(const char *) name_list;

/* An empty list keeps all. */
struct filter {
	interval_list cpus, pids, tids, times;
	name_list comms, dsos, symbols;
	interval_list addresses; /* those of the symbols that read as numbers */
	name_list files;         /* from which names were read; not sorted */
	struct arena strings;
};

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool names_hold(const name_list *names, const char *name)
{
	return bsearch((const void *)&name, (const void *)names->items, names->count, sizeof name,
		       compare_names);
}

/* One name a line. */
static bool read_names(struct filter *filter, name_list *names, const char *path, struct error *err)
{
	struct lines lines;
	if (!lines_open_file(&lines, path, err))
		return false;
	vec_push(&filter->files, path);
	for (const char *name; (name = lines_next_trimmed(&lines));)
		vec_push(names, arena_string(&filter->strings, name, strlen(name)));
	lines_close(&lines);
	return true;
}

static bool parse_names(struct filter *filter, name_list *names, const char *option,
			const char *list, struct error *err)
{
	static const char file_prefix[] = "file://";
	if (!list)
		return true;
	char *rest = arena_string(&filter->strings, list, strlen(list));
	for (char *name; (name = strsep(&rest, ","));) {
		if (!strncmp(name, file_prefix, strlen(file_prefix))) {
			if (!read_names(filter, names, name + strlen(file_prefix), err))
				return false;
		} else if (*name) {
			vec_push(names, name);
		}
	}
	if (!names->count)
		return fail(err, "%s needs at least one name", option);
	qsort((void *)names->items, names->count, sizeof(char *), compare_names);
	return true;
}

static bool parse_numbers(interval_list *intervals, const char *option, const char *list,
			  struct error *err)
{
	return !list || intervals_parse_numbers(intervals, list) ||
	       fail(err, "%s %s: write numbers or ranges, as in 0,2-3", option, list);
}

static bool parse_addresses(struct filter *filter, const char *range, struct error *err)
{
	uint64_t size = 1, address;
	if (range && (!number_parse(range, 0, &size) || !size))
		return fail(err, "--addr-range %s: write a number of bytes", range);
	vec_each (name, &filter->symbols)
		if (number_parse(*name, 16, &address))
			vec_push(&filter->addresses,
				 (struct interval){address, address + MIN(size - 1, ~address)});
	return !range || filter->addresses.count ||
	       fail(err, "--addr-range needs an address in --symbols");
}

struct filter *filter_new(const struct filter_options *options, const struct recording *recording,
			  struct error *err)
{
	struct filter *filter = memory_zeroed(1, sizeof *filter);
	if (parse_numbers(&filter->cpus, "--cpu", options->cpus, err) &&
	    parse_numbers(&filter->pids, "--pid", options->pids, err) &&
	    parse_numbers(&filter->tids, "--tid", options->tids, err) &&
	    parse_names(filter, &filter->comms, "--comms", options->comms, err) &&
	    parse_names(filter, &filter->dsos, "--dsos", options->dsos, err) &&
	    parse_names(filter, &filter->symbols, "--symbols", options->symbols, err) &&
	    parse_addresses(filter, options->address_range, err) &&
	    (!options->time ||
	     intervals_parse_times(&filter->times, options->time, recording, err)))
		return filter;
	filter_free(filter);
	return NULL;
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	vec_free(&filter->cpus);
	vec_free(&filter->pids);
	vec_free(&filter->tids);
	vec_free(&filter->times);
	vec_free(&filter->files);
	vec_free(&filter->comms);
	vec_free(&filter->dsos);
	vec_free(&filter->symbols);
	vec_free(&filter->addresses);
	arena_free(&filter->strings);
	free(filter);
}

static bool keeps_number(const interval_list *intervals, uint64_t number)
{
	return !intervals->count || intervals_hold(intervals, number);
}

bool filter_keeps_context(const struct filter *filter, const struct thread_state *thread_state,
			  int cpu, uint64_t time)
{
	return (cpu < 0 || keeps_number(&filter->cpus, (uint64_t)cpu)) &&
	       (!time || keeps_number(&filter->times, time)) &&
	       keeps_number(&filter->pids, (uint64_t)thread_state->pid) &&
	       keeps_number(&filter->tids, (uint64_t)thread_state->tid) &&
	       (!filter->comms.count || names_hold(&filter->comms, thread_state->comm));
}

static bool keeps_binary(const struct filter *filter, const struct image *image)
{
	return image && (names_hold(&filter->dsos, image_name(image)) ||
			 names_hold(&filter->dsos, basename(image_name(image))));
}

static bool keeps_symbol(const struct filter *filter, const struct location *at)
{
	if (intervals_hold(&filter->addresses, at->address))
		return true;
	const struct symbol *symbol = at->image ? image_symbol(at->image, at->offset) : NULL;
	return symbol && names_hold(&filter->symbols, image_symbol_name(at->image, symbol));
}

const char *const *filter_files(const struct filter *filter, size_t *count)
{
	*count = filter->files.count;
	return filter->files.items;
}

bool filter_keeps_code(const struct filter *filter, const struct location *at)
{
	return (!filter->dsos.count || keeps_binary(filter, at->image)) &&
	       (!filter->symbols.count || keeps_symbol(filter, at));
}

bool filter_selects_code(const struct filter *filter)
{
	return filter->dsos.count || filter->symbols.count;
}

bool filter_selects_context(const struct filter *filter)
{
	return filter->cpus.count || filter->pids.count || filter->tids.count ||
	       filter->times.count || filter->comms.count;
}

bool filter_selects_addresses(const struct filter *filter)
{
	return filter->addresses.count;
}

#include "session/filter.h"

#include "base/number.h"
#include "session/intervals.h"

/* An empty list keeps all. */
struct filter {
	interval_list cpus, pids, tids, times;
	struct name_set comms, dsos, symbols;
	interval_list addresses; /* those of the symbols that read as numbers */
	name_list files;         /* from which names were read */
	bool follows_inlining;
};

static bool parse_names(struct filter *filter, struct name_set *names, const char *option,
			const char *list, struct error *err)
{
	if (!list)
		return true;
	if (!name_set_add_list(names, list, err))
		return false;
	vec_each (path, &names->files)
		vec_push(&filter->files, *path);
	return names->words.count || fail(err, "%s needs at least one name", option);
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
	vec_each (name, &filter->symbols.words)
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
	filter->follows_inlining = options->inlined;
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
	name_set_free(&filter->comms);
	name_set_free(&filter->dsos);
	name_set_free(&filter->symbols);
	vec_free(&filter->addresses);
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
	       (!filter->comms.words.count || name_set_holds(&filter->comms, thread_state->comm));
}

static bool keeps_binary(const struct filter *filter, const char *path)
{
	return !filter->dsos.words.count ||
	       (path && (name_set_holds(&filter->dsos, path) ||
			 name_set_holds(&filter->dsos, basename(path))));
}

static bool keeps_symbol(const struct filter *filter, const struct location *at,
			 const struct inlined_call *inlined)
{
	return intervals_hold(&filter->addresses, at->address) ||
	       name_set_find_inlined(&filter->symbols, inlined) ||
	       name_set_matches_function(&filter->symbols, at->image,
					 at->image ? image_function(at->image, at->offset) : NULL);
}

const char *const *filter_files(const struct filter *filter, size_t *count)
{
	*count = filter->files.count;
	return filter->files.items;
}

bool filter_keeps_frame(const struct filter *filter, const struct location *at,
			const struct inlined_call *inlined)
{
	return keeps_binary(filter, at->image ? image_name(at->image) : NULL) &&
	       (!filter->symbols.words.count || keeps_symbol(filter, at, inlined));
}

bool filter_keeps_code(const struct filter *filter, const struct location *at)
{
	bool asks = filter->follows_inlining && filter->symbols.words.count && at->image;
	return filter_keeps_frame(filter, at,
				  asks ? image_inlined_call(at->image, at->offset) : NULL);
}

bool filter_keeps_names(const struct filter *filter, const char *binary,
			const struct function_names *names, bool inlined)
{
	return keeps_binary(filter, binary) &&
	       (!filter->symbols.words.count ||
		(names &&
		 (inlined ? name_set_matches_inlined : name_set_matches)(&filter->symbols, names)));
}

const struct name_set *filter_symbols(const struct filter *filter)
{
	return &filter->symbols;
}

bool filter_follows_inlining(const struct filter *filter)
{
	return filter->follows_inlining;
}

bool filter_selects_code(const struct filter *filter)
{
	return filter->dsos.words.count || filter->symbols.words.count;
}

bool filter_selects_context(const struct filter *filter)
{
	return filter->cpus.count || filter->pids.count || filter->tids.count ||
	       filter->times.count || filter->comms.words.count;
}

bool filter_selects_addresses(const struct filter *filter)
{
	return filter->addresses.count;
}

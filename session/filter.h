/* Which samples to keep: --cpu, --pid, --tid, --comms, --time, --dsos and --symbols. */
#ifndef SESSION_FILTER_H
#define SESSION_FILTER_H

#include "addrspace/history.h"
#include "session/name_set.h"

/* Read-only once built, so threads share it. */
struct filter;

/* Each as the user wrote it, or NULL to keep all. A list of names may hold file://PATH. */
struct filter_options {
	const char *cpus;          /* "0,2-3" */
	const char *pids, *tids;   /* "12,13" */
	const char *comms;         /* "cc1,as" */
	const char *dsos;          /* paths or base names */
	const char *symbols;       /* names, globs or hexadecimal addresses */
	const char *address_range; /* how many bytes each such address stands for */
	const char *time;          /* "START,STOP START,STOP", "10%/2" or "0%-10%,30%-40%" */
	bool inlined;              /* --inline: inlined functions count as functions */
};

static inline bool filter_options_given(const struct filter_options *options)
{
	return options->cpus || options->pids || options->tids || options->comms || options->dsos ||
	       options->symbols || options->address_range || options->time || options->inlined;
}

/* Percentages of time are of the recording's span. */
struct filter *filter_new(const struct filter_options *, const struct recording *, struct error *);
void filter_free(struct filter *);

/* The paths that its lists gave as file://PATH. */
const char *const *filter_files(const struct filter *, size_t *count);

/* Who ran, where and when. A cpu of -1 and a time of 0 are unknown, and pass. */
bool filter_keeps_context(const struct filter *, const struct thread_state *, int cpu,
			  uint64_t time);

/* Which code: by its binary, and by its function or, with --inline, any that it was inlined from.
 */
bool filter_keeps_code(const struct filter *, const struct location *);

/* The same for a frame: a function, or an inlined call in it. The location is the function's. */
bool filter_keeps_frame(const struct filter *, const struct location *,
			const struct inlined_call *);

/* The same for code of which only names are known. The function's may be NULL. */
bool filter_keeps_names(const struct filter *, const char *binary, const struct function_names *,
			bool inlined);

const struct name_set *filter_symbols(const struct filter *);
bool filter_follows_inlining(const struct filter *);

/* Whether filter_keeps_code can be false, and whether it can depend on where code was loaded. */
bool filter_selects_code(const struct filter *);
bool filter_selects_addresses(const struct filter *);

/* Whether filter_keeps_context can be false at all. */
bool filter_selects_context(const struct filter *);

#endif

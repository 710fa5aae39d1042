/* Prints whole runs by copying lines that were formatted once. One cache serves one thread. */
#ifndef OUTPUT_SCRIPT_LINE_CACHE_H
#define OUTPUT_SCRIPT_LINE_CACHE_H

#include "decoder/decoder.h"
#include "output/script/format.h"
#include "output/script/line_store.h"
#include "session/filter.h"

/* Ranges that ran in a row, to be printed as branches or as instructions. */
struct printed_run {
	const struct range *ranges;
	uint32_t count;
	int cpu;
	const struct thread_state *thread_state;
	uint64_t time;
	struct job *hold; /* branches need not be filled in */
};

struct line_cache;

struct line_cache *line_cache_new(struct line_source *, struct formatter *, const struct filter *,
				  enum sample_kind);
void line_cache_free(struct line_cache *);

/* Gives how many samples it added to the text. */
uint64_t line_cache_print(struct line_cache *, const struct printed_run *, struct text *);

#endif

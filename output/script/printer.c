/* The sampler fills pages with work, and any thread formats a page into its own buffer. */
#include "output/script/printer.h"

#include <fcntl.h>

#include "analysis/samples/last_samples.h"
#include "base/arena.h"
#include "base/vec.h"
#include "binaries/preloader.h"
#include "output/script/line_cache.h"
#include "output/script/line_history.h"
#include "output/script/page_writer.h"

enum {
	PAGE_LINES = 2048,
	PIPE_SIZE = 1 << 20,      /* so that a page is written without waiting for the reader */
	LARGEST_BUFFER = 1 << 20, /* a page of long lines is written in parts */
};

/* A sample or, if there is none, a whole run. */
struct entry {
	const struct sample *sample;
	const struct source_line *new_line; /* for srccode, or NULL */
	struct printed_run run;
	uint32_t lines;
};

struct page {
	struct task task;
	struct printer *printer;
	uint64_t number;
	bool submitted;
	size_t lines;
	VEC(struct entry) entries;
	struct arena samples;
};

struct worker {
	_Alignas(64) struct formatter *formatter;
	struct line_cache *cache;
	struct text text;
	uint64_t printed;
};

struct printer {
	struct sample_sink sink;
	const struct sampling *sampling;
	const struct printing *printing;
	enum sample_kind run_kind;
	struct line_history history;
	struct line_source lines;
	struct preloader preloader;
	struct worker *workers; /* one for each thread of the pool */
	struct page *pages, *filling;
	size_t page_count;
	struct page_writer *writer;
};

static void print_run(struct page *page, struct worker *worker, const struct entry *entry)
{
	struct printer *printer = page->printer;
	if (!worker->cache)
		worker->cache =
		    line_cache_new(&printer->lines, worker->formatter,
				   printer->sampling->session->filter, printer->run_kind);
	if (entry->lines <= 4 * PAGE_LINES) {
		worker->printed += line_cache_print(worker->cache, &entry->run, &worker->text);
		return;
	}
	struct printed_run one = entry->run;
	for (one.count = 1; one.ranges < entry->run.ranges + entry->run.count; one.ranges++) {
		worker->printed += line_cache_print(worker->cache, &one, &worker->text);
		if (worker->text.size > LARGEST_BUFFER)
			page_writer_add(printer->writer, page->number, &worker->text);
	}
}

static void print_page(struct task *task, unsigned index)
{
	struct page *page = (struct page *)task;
	struct worker *worker = &page->printer->workers[index];
	vec_each (entry, &page->entries) {
		if (!entry->sample) {
			print_run(page, worker, entry);
		} else if (sample_passes_code_filter(entry->sample,
						     page->printer->sampling->session->filter)) {
			formatter_head(worker->formatter, entry->sample, &worker->text);
			formatter_body(worker->formatter, entry->sample, &worker->text);
			if (entry->new_line)
				formatter_source(worker->formatter, entry->sample, *entry->new_line,
						 &worker->text);
			worker->printed++;
		}
		if (worker->text.size > LARGEST_BUFFER)
			page_writer_add(page->printer->writer, page->number, &worker->text);
	}
	page_writer_end(page->printer->writer, page->number, index, &worker->text);
}

static void clear_page(struct printer *printer, struct page *page)
{
	if (page->submitted)
		pool_wait(printer->sampling->session->pool, &page->task);
	vec_each (entry, &page->entries)
		decoder_release(entry->run.hold);
	arena_free(&page->samples);
	page->entries.count = page->lines = 0;
	page->submitted = false;
}

static void submit_page(struct printer *printer)
{
	struct page *page = printer->filling;
	uint64_t next = page->number + 1;
	page->task = (struct task){.run = print_page, .priority = TASK_URGENT};
	page->printer = printer;
	page->submitted = true;
	pool_submit(printer->sampling->session->pool, &page->task);

	printer->filling = &printer->pages[next % printer->page_count];
	clear_page(printer, printer->filling);
	printer->filling->number = next;
}

static bool count_lines(struct printer *printer, uint32_t lines)
{
	printer->filling->lines += lines + 1;
	if (printer->filling->lines >= PAGE_LINES)
		submit_page(printer);
	return !page_writer_has_failed(printer->writer);
}

static bool add_entry(struct printer *printer, struct entry entry)
{
	vec_push(&printer->filling->entries, entry);
	return count_lines(printer, entry.lines);
}

static bool take_sample(struct sample_sink *sink, const struct sample *sample)
{
	struct printer *printer = (struct printer *)sink;
	const struct filter *filter = printer->sampling->session->filter;
	if (!filter_keeps_context(filter, sample->thread_state, sample->cpu, sample->time))
		return true;
	uint64_t time = sample->time;
	struct source_line line = {0};
	if (line_history_is_needed(&printer->history) &&
	    (!sample_passes_code_filter(sample, filter) ||
	     !line_history_take(&printer->history, sample, &time, &line)))
		return true;
	if (printer->printing->last && format_shows(printer->printing->format, FIELD_SYM))
		preloader_find_file(&printer->preloader, sample->ip.image);
	struct arena *arena = &printer->filling->samples;
	struct sample *copy = arena_copy(arena, sample, sizeof *sample);
	copy->time = time;
	copy->branches =
	    arena_copy(arena, sample->branches, sample->branch_count * sizeof *sample->branches);
	copy->callchain = arena_copy(arena, sample->callchain,
				     sample->callchain_depth * sizeof *sample->callchain);
	if (sample->event)
		copy->event = arena_copy(arena, sample->event, sizeof *sample->event);
	return add_entry(
	    printer,
	    (struct entry){.sample = copy,
			   .new_line = line.number ? arena_copy(arena, &line, sizeof line) : NULL,
			   .lines = 1 + sample->branch_count + sample->callchain_depth});
}

/* Whether a run of branches goes on from the entry's last range, with the same start to each line.
 */
static bool continues(const struct entry *entry, const struct run *run)
{
	const struct printed_run *before = &entry->run;
	return !entry->sample && before->ranges + before->count - 1 == run->ranges &&
	       before->thread_state == run->thread_state && before->cpu == run->cpu &&
	       before->time == run->time;
}

static bool take_whole_run(struct sample_sink *sink, const struct run *run, enum sample_kind kind)
{
	struct printer *printer = (struct printer *)sink;
	if (!filter_keeps_context(printer->sampling->session->filter, run->thread_state, run->cpu,
				  run->time))
		return true;
	struct page *page = printer->filling;
	if (kind == SAMPLE_BRANCH && page->entries.count &&
	    continues(vec_last(&page->entries), run)) {
		vec_last(&page->entries)->run.count += run->count - 1;
		return count_lines(printer, run->count / 2);
	}
	return add_entry(
	    printer,
	    (struct entry){.run = {run->ranges, run->count, run->cpu, run->thread_state, run->time,
				   decoder_hold(printer->sampling->session->decoder)},
			   .lines = kind == SAMPLE_BRANCH ? run->count / 2 : run->instructions});
}

static bool open_workers(struct printer *printer, struct error *err)
{
	unsigned count = pool_size(printer->sampling->session->pool);
	printer->workers = memory_aligned(_Alignof(struct worker), count * sizeof(struct worker));
	memset(printer->workers, 0, count * sizeof(struct worker));
	for (unsigned i = 0; i < count; i++)
		if (!(printer->workers[i].formatter =
			  formatter_new(printer->printing->format, err)))
			return false;
	return true;
}

static uint64_t close_workers(struct printer *printer)
{
	uint64_t printed = 0;
	for (unsigned i = 0; i < pool_size(printer->sampling->session->pool); i++) {
		struct worker *worker = &printer->workers[i];
		printed += worker->printed;
		line_cache_free(worker->cache);
		if (worker->formatter)
			formatter_free(worker->formatter);
		text_free(&worker->text);
	}
	free(printer->workers);
	return printed;
}

static void start_loading_symbols(struct printer *printer)
{
	const struct sampling *sampling = printer->sampling;
	const struct session *session = sampling->session;
	printer->preloader = (struct preloader){.images = session->images, .pool = session->pool};
	if (!format_shows(printer->printing->format, FIELD_SYM) || !session_traces_kernel(session))
		return;
	if (printer->printing->last || sampling->stop_at || sampling->itrace.period > 1 ||
	    filter_selects_code(session->filter) || filter_selects_context(session->filter))
		preloader_load_kernel_symbols(&printer->preloader);
	else
		session_load_symbols(session);
}

static bool print_all(struct printer *printer, struct error *err)
{
	unsigned threads = pool_size(printer->sampling->session->pool);
	printer->page_count = threads == 1 ? 1 : (size_t)3 * threads;
	printer->pages = printer->filling = memory_zeroed(printer->page_count, sizeof(struct page));
	printer->writer = page_writer_new(printer->printing->fd, printer->printing->name,
					  printer->page_count, threads);
	start_loading_symbols(printer);
	if (printer->printing->last)
		last_samples_run(printer->sampling, printer->printing->last, &printer->sink);
	else
		sampler_run(printer->sampling, &printer->sink);
	preloader_close(&printer->preloader);
	submit_page(printer);
	for (size_t i = 0; i < printer->page_count; i++) {
		clear_page(printer, &printer->pages[i]);
		vec_free(&printer->pages[i].entries);
	}
	free(printer->pages);
	return page_writer_close(printer->writer, err);
}

bool printer_run(const struct sampling *sampling, const struct printing *printing,
		 uint64_t *printed, struct error *err)
{
	struct printer printer = {.sink = {.sample = take_sample,
					   .whole_run = take_whole_run,
					   .fills_ranges = sampling->itrace.branches},
				  .sampling = sampling,
				  .printing = printing,
				  .run_kind = sampling->itrace.branches ? SAMPLE_BRANCH
									: SAMPLE_INSTRUCTION,
				  .lines.lock = PTHREAD_MUTEX_INITIALIZER};
	const struct format_options *options = format_options_of(printing->format);
	printer.history = (struct line_history){
	    .origin = options->time_origin,
	    .times = &printing->relative_times,
	    .tracks_source =
		!options->json && format_shows_anywhere(printing->format, FIELD_SRCCODE)};
	if (line_history_is_needed(&printer.history))
		printer.sink.whole_run = NULL;
	fcntl(printing->fd, F_SETPIPE_SZ, PIPE_SIZE); /* fails unless it is a pipe */
	bool ok = open_workers(&printer, err) && print_all(&printer, err);
	*printed = close_workers(&printer);
	line_source_close(&printer.lines);
	line_history_free(&printer.history);
	return ok;
}

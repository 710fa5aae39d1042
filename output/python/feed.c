/*
 * Each line is [new places, new kinds, rows], and the last is null. A place is an address with all
 * that is known of it, and a kind is what many samples share; rows refer to both by number. A row
 * is a sample, or else [a handler's name, its arguments]. runner.py has the order of the members.
 */
#include "output/python/feed.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/socket.h>

#include "base/embed.h"
#include "base/table.h"
#include "output/script/flag_names.h"
#include "perfio/read/evsel_name.h"
#include "session/remedy.h"

EMBED(python_runner, "output/python/runner.py")

enum {
	LINE_SIZE = 32 << 10
};

struct feed {
	struct sample_sink sink;
	const struct sampling *sampling;
	const struct session *session;
	int socket;
	struct table places, kinds; /* each to its number, plus 1 */
	struct text new_places, new_kinds, rows;
	uint64_t sent;
};

static struct text *begin_item(struct text *list)
{
	text_string(list, list->size ? ",[" : "[");
	return list;
}

static void add_number(struct text *out, uint64_t number)
{
	text_decimal(out, number, 0);
	text_char(out, ',');
}

static void add_hex(struct text *out, struct bytes bytes)
{
	text_char(out, '"');
	for (size_t i = 0; i < bytes.size; i++)
		text_printf(out, "%02x", bytes.data[i]);
	text_string(out, "\",");
}

/* A patch is no map of perf's: the one that it lies in has the same name. */
static bool is_map_of(const struct mapping *mapping, const struct location *at)
{
	return mapping->start <= at->address && at->address < mapping->end &&
	       mapping->kind != MAPPING_PATCH && mapping->kind != MAPPING_UNPATCHED &&
	       !strcmp(image_name(mapping->image), image_name(at->image));
}

static const struct mapping *map_among(const struct space *space, const struct location *at)
{
	size_t count;
	const struct mapping *mappings = space_mappings(space, &count);
	for (size_t i = 0; i < count; i++)
		if (is_map_of(&mappings[i], at))
			return &mappings[i];
	return NULL;
}

/* A sample has no moment, so each version of the thread's space is tried, and then all spaces. */
static const struct mapping *find_map(const struct history *history, const struct space *space,
				      const struct location *at)
{
	struct region region = {.until = MOMENT_FIRST};
	while (region.until != MOMENT_LAST && space_find(space, at->address, region.until, &region))
		if (region.mapping->image == at->image && is_map_of(region.mapping, at))
			return region.mapping;
	const struct mapping *found = map_among(space, at);
	found = found ? found : map_among(history_kernel(history), at);
	for (size_t i = 0; !found && i < history_space_count(history); i++)
		found = map_among(history_space(history, i), at);
	return found;
}

static void describe_place(const struct feed *feed, const struct sample *sample,
			   const struct location *at, struct text *out)
{
	struct image *image = at->image;
	add_number(out, at->address);
	add_number(out, image ? image_is_kernel(image) : at->address >> 63);
	if (!image) {
		text_string(out, "{},0,0,\"\",null,0]");
		return;
	}
	struct build_id id = image_build_id(image);
	text_printf(out, "{\"dso_bid\":\"%s\",\"dso\":", build_id_text(&id).hex);
	text_json(out, image_name(image));
	const struct mapping *map =
	    find_map(feed->session->history, sample->thread_state->space, at);
	if (map)
		text_printf(out, ",\"dso_map_start\":%" PRIu64 ",\"dso_map_end\":%" PRIu64,
			    map->start, map->end);
	const struct symbol *symbol = image_symbol(image, at->offset);
	if (symbol) {
		text_printf(out,
			    ",\"symoff\":%" PRIu64 ",\"symbol\":", at->offset - symbol->offset);
		text_json(out, image_symbol_name(image, symbol));
	}
	text_string(out, "},");
	add_number(out, symbol ? symbol->offset : 0);
	add_number(out, symbol ? symbol->offset + symbol->size : 0);
	struct bytes code = image_code(image, at->offset);
	add_hex(out, (struct bytes){code.data, MIN(code.size, 4)});
	struct source_line line;
	if (image_source_line(image, at->offset, &line)) {
		text_json(out, line.path);
		text_printf(out, ",%u]", line.number);
	} else {
		/* perf passes on what addr2line says of a function that has no lines. */
		text_string(out, symbol && image_file(image) ? "\"??\",0]" : "null,0]");
	}
}

static uint64_t place_number(struct feed *feed, const struct sample *sample,
			     const struct location *at)
{
	uint64_t code[] = {(uintptr_t)at->image, at->image ? at->offset : 0};
	struct table_entry *entry =
	    table_insert(&feed->places, at->address, table_hash(code, sizeof code));
	if (!entry->number) {
		entry->number = feed->places.count;
		describe_place(feed, sample, at, begin_item(&feed->new_places));
	}
	return entry->number - 1;
}

static void describe_synthesized(const struct feed *feed, bool is_branch, struct text *out)
{
	const struct itrace *itrace = &feed->sampling->itrace;
	struct evsel evsel = *feed->session->recording->trace_evsel;
	evsel.type = PERF_TYPE_HARDWARE;
	evsel.config = is_branch ? PERF_COUNT_HW_BRANCH_INSTRUCTIONS : PERF_COUNT_HW_INSTRUCTIONS;
	uint64_t fields =
	    (evsel.sample_type & (PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) |
	    PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD;
	if (decoder_has_time(feed->session->decoder))
		fields |= PERF_SAMPLE_TIME;
	if (is_branch)
		fields |= PERF_SAMPLE_ADDR;
	else
		fields |= (itrace->branch_stack_size ? PERF_SAMPLE_BRANCH_STACK : 0U) |
			  (itrace->callchain_size ? PERF_SAMPLE_CALLCHAIN : 0U);
	struct arena name = {0};
	text_json(out, evsel_name(&evsel, &name));
	arena_free(&name);
	text_char(out, ',');
	add_hex(out, evsel.attr);
	text_printf(out, "[%" PRIu64 ",%" PRIu64 ",%" PRIu64 "],%d,", evsel.config,
		    is_branch ? 1 : itrace->period, fields, is_branch);
}

static void describe_recorded(const struct feed *feed, const struct evsel *evsel, struct text *out)
{
	const uint64_t unread = PERF_SAMPLE_READ | PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER |
				PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_WEIGHT_TYPE |
				PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION |
				PERF_SAMPLE_PHYS_ADDR;
	if (evsel->sample_type & unread)
		notes_add(
		    feed->session->notes,
		    "the script gets no counter values, raw data, registers, weights or data "
		    "sources of %s: run it with perf script on the output of etmdecode inject",
		    evsel->name);
	text_json(out, evsel->name);
	text_char(out, ',');
	add_hex(out, evsel->attr);
	text_string(out, "[],0,");
}

static uint64_t kind_number(struct feed *feed, const struct sample *sample)
{
	const struct event *event = sample->event;
	const struct thread_state *state = sample->thread_state;
	uint64_t which =
	    event ? SAMPLE_RECORDED + (uint64_t)(event->evsel - feed->session->recording->evsels)
		  : sample->kind;
	struct table_entry *entry =
	    table_insert(&feed->kinds, (uintptr_t)state, which << 32 | sample->flags);
	if (entry->number)
		return entry->number - 1;
	entry->number = feed->kinds.count;
	struct text *out = begin_item(&feed->new_kinds);
	if (event)
		describe_recorded(feed, event->evsel, out);
	else
		describe_synthesized(feed, sample->kind == SAMPLE_BRANCH, out);
	text_json(out, state->comm);
	text_printf(out, ",%d,%d,\"", event ? event->pid : state->pid,
		    event ? event->tid : state->tid);
	flag_names_add_letters(out, sample->flags);
	text_string(out, "\",\"");
	flag_names_add(out, sample->flags);
	text_string(out, "\"]");
	return entry->number - 1;
}

static void add_stacks(struct feed *feed, const struct sample *sample, struct text *out)
{
	text_string(out, "[[");
	for (uint32_t i = 0; i < sample->callchain_depth; i++) {
		text_string(out, i ? "," : "");
		text_decimal(out, place_number(feed, sample, &sample->callchain[i]), 0);
	}
	text_string(out, "],[");
	for (uint32_t i = 0; i < sample->branch_count; i++) {
		text_string(out, i ? ",[" : "[");
		add_number(out, place_number(feed, sample, &sample->branches[i].from));
		add_number(out, place_number(feed, sample, &sample->branches[i].to));
		text_decimal(out, sample->branches[i].flags, 0);
		text_char(out, ']');
	}
	text_printf(out, "],%" PRIu64 ",%" PRIu64 "]", sample->ipc_instructions,
		    sample->ipc_cycles);
}

static void add_sample(struct feed *feed, const struct sample *sample, struct text *out)
{
	add_number(out, kind_number(feed, sample));
	if (sample->cpu < 0)
		text_string(out, "-1,");
	else
		add_number(out, (uint64_t)sample->cpu);
	add_number(out,
		   sample->event || decoder_has_time(feed->session->decoder) ? sample->time : 0);
	add_number(out, sample->period);
	add_number(out, place_number(feed, sample, &sample->ip));
	add_number(out, place_number(feed, sample, &sample->target));
	add_number(out, sample->instruction.size);
	if (sample->callchain_depth || sample->branch_count || sample->ipc_cycles)
		add_stacks(feed, sample, out);
	else
		text_char(out, '0');
}

static void add_error(const struct feed *feed, const struct sample *sample, struct text *out)
{
	text_printf(out, "\"auxtrace_error\",[1,%u,%d,%d,%d,%" PRIu64 ",%" PRIu64 ",",
		    (unsigned)sample->loss + 1, sample->cpu, sample->thread_state->pid,
		    sample->thread_state->tid, sample->ip.address, sample->time);
	text_json(out, remedy_loss_words(feed->session, sample->loss).cause);
	text_string(out, ",0,0,0]");
}

static void add_switch(const struct event *event, struct text *out)
{
	text_printf(out, "\"context_switch\",[%" PRIu64 ",%d,%d,%d,%d,%d,-1,%s,%s,0,0]",
		    event->time, event->cpu, event->pid, event->tid,
		    event->context_switch.other_pid, event->context_switch.other_tid,
		    event->context_switch.out ? "true" : "false",
		    event->context_switch.preempted ? "true" : "false");
}

static bool send_all(int socket, const char *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t sent = send(socket, data + done, size - done, MSG_NOSIGNAL);
		if (sent < 0 && errno != EINTR)
			return false;
		done += (size_t)MAX(sent, 0);
	}
	return true;
}

static bool flush(struct feed *feed)
{
	struct text line = {0};
	text_printf(&line, "[[%s],[%s],[%s]]\n", text_terminated(&feed->new_places),
		    text_terminated(&feed->new_kinds), text_terminated(&feed->rows));
	feed->new_places.size = feed->new_kinds.size = feed->rows.size = 0;
	bool sent = send_all(feed->socket, line.data, line.size);
	text_free(&line);
	return sent;
}

static bool take_sample(struct sample_sink *sink, const struct sample *sample)
{
	struct feed *feed = (struct feed *)sink;
	if (!sample_passes_filter(sample, feed->session->filter))
		return true;
	if (sample->kind == SAMPLE_RECORDED && sample->event->evsel->type == PERF_TYPE_TRACEPOINT) {
		notes_add(feed->session->notes, "the script gets no tracepoints: run it with perf "
						"script on the output of etmdecode inject");
		return true;
	}
	struct text *row = begin_item(&feed->rows);
	if (sample->kind == SAMPLE_ERROR)
		add_error(feed, sample, row);
	else if (sample->kind == SAMPLE_SIDEBAND)
		add_switch(sample->event, row);
	else
		add_sample(feed, sample, row);
	text_char(row, ']');
	feed->sent++;
	return row->size < LINE_SIZE || flush(feed);
}

bool python_feed(const struct sampling *sampling, int socket, uint64_t *sent)
{
	static const char end[] = "null\n";
	struct feed feed = {.sink.sample = take_sample,
			    .sampling = sampling,
			    .session = sampling->session,
			    .socket = socket};
	struct error ignored;
	bool ok = sampler_run(sampling, &feed.sink) && flush(&feed);
	if (ok && decoder_outcome(feed.session->decoder, &ignored) == DECODER_OK)
		ok = send_all(socket, end, strlen(end));
	*sent = feed.sent;
	table_free(&feed.places);
	table_free(&feed.kinds);
	text_free(&feed.new_places);
	text_free(&feed.new_kinds);
	text_free(&feed.rows);
	return ok;
}

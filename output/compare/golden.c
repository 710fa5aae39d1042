#include "output/compare/golden.h"

#include <inttypes.h>

#include "base/lines.h"
#include "base/number.h"
#include "output/compare/step_escape.h"
#include "output/compare/step_text.h"

#define MAGIC "etmdecode golden "

enum {
	PLAIN_VERSION = 1,
	VERSION = 2,      /* adds escapes in the names of steps */
	WINDOW = 1 << 16, /* a repeat's limit, in length and in distance */
	RING = 2 * WINDOW,
	SHORTEST_REPEAT = 2,
	CANDIDATES = 32, /* how many earlier visits of a step are tried */
	FLUSH_SIZE = 32 << 10,
};

/* Moves past the word if the line goes on with it. */
static bool skip(const char **at, const char *word)
{
	bool found = !strncmp(*at, word, strlen(word));
	*at += found ? strlen(word) : 0;
	return found;
}

static char *next_statement(struct lines *lines)
{
	char *line;
	do
		line = lines_next_trimmed(lines);
	while (line && *line == '#');
	return line;
}

bool golden_is(struct bytes text)
{
	struct lines lines;
	struct error told_later;
	if (!lines_open(&lines, "", text, &told_later))
		return false;
	const char *line = next_statement(&lines);
	bool found = line && skip(&line, MAGIC);
	lines_close(&lines);
	return found;
}

struct parser {
	struct execution *execution;
	struct lines lines;
	struct execution_thread *thread;
	bool has_escapes;
	uint64_t count; /* of the thread's steps */
	uint32_t window[WINDOW];
};

static void add_visit(struct parser *parser, struct visit visit)
{
	parser->window[parser->count++ % WINDOW] = visit.step;
	execution_add(parser->execution, parser->thread, visit);
}

static bool parse_repeat(struct parser *parser, const char *at)
{
	uint64_t length, distance;
	if (!number_read(&at, 10, &length) || !skip(&at, " from -") ||
	    !number_parse(at, 10, &distance) || length > WINDOW || !distance ||
	    distance > MIN(parser->count, WINDOW))
		return false;
	while (length--)
		add_visit(parser, (struct visit){
				      parser->window[(parser->count - distance) % WINDOW], -1, 0});
	return true;
}

static bool read_id(const char **at, int *id)
{
	uint64_t number;
	*id = -1;
	if (skip(at, "-1"))
		return true;
	if (!number_read(at, 10, &number) || number > INT32_MAX)
		return false;
	*id = (int)number;
	return true;
}

static bool parse_thread(struct parser *parser, const char *at)
{
	int pid = -1, tid = -1;
	if (parser->execution->exact &&
	    !(read_id(&at, &pid) && skip(&at, "/") && read_id(&at, &tid)))
		return false;
	skip(&at, " ");
	parser->thread = execution_new_thread(parser->execution, pid, tid);
	parser->thread->name = execution_name(parser->execution, at, strlen(at));
	parser->count = 0;
	return true;
}

static bool parse_setting(struct execution *execution, const char *at)
{
	if (skip(&at, "instructions "))
		return number_parse(at, 10, &execution->period) && execution->period;
	bool *setting = skip(&at, "branches") ? &execution->has_branches
			: skip(&at, "exact")  ? &execution->exact
					      : NULL;
	if (setting)
		*setting = true;
	return setting && !*at;
}

static bool parse_statement(struct parser *parser, char *line)
{
	struct execution *execution = parser->execution;
	const char *at = line;
	if (!strcmp(at, "thread") || skip(&at, "thread "))
		return parse_thread(parser, at);
	if (!parser->thread)
		return parse_setting(execution, at);
	if (skip(&at, "repeat "))
		return parse_repeat(parser, at);
	struct visit visit = {.cpu = -1};
	while (execution->exact && step_text_parse_moment(execution, line, &visit)) {
		line += strcspn(line, " ");
		line += strspn(line, " ");
	}
	struct step step;
	if (!step_text_parse(execution, line, execution->exact, &step))
		return false;
	if (parser->has_escapes)
		step_unescape(execution, &step);
	visit.step = execution_step(execution, &step);
	add_visit(parser, visit);
	return true;
}

static bool parse(struct parser *parser, struct error *err)
{
	const struct execution *execution = parser->execution;
	const char *first = next_statement(&parser->lines);
	uint64_t version;
	if (!first || !skip(&first, MAGIC) || !number_parse(first, 10, &version) || !version)
		return fail(err, "%s is not a golden: make one with check --update",
			    execution->name);
	if (version > VERSION)
		return fail(err,
			    "%s is a golden of version %" PRIu64 ", and this etmdecode reads "
			    "version %d: use a newer etmdecode",
			    execution->name, version, VERSION);
	parser->has_escapes = version > PLAIN_VERSION;
	char *line;
	while ((line = next_statement(&parser->lines)) && strcmp(line, "end") != 0)
		if (!parse_statement(parser, line))
			return fail(err, "%s:%zu: this is not a line of a golden", execution->name,
				    parser->lines.number);
	if (!line)
		return fail(err, "%s is cut short: its last line is not 'end'", execution->name);
	if (next_statement(&parser->lines))
		return fail(err, "%s:%zu: there is more after 'end'", execution->name,
			    parser->lines.number);
	return execution->has_branches || execution->period ||
	       fail(err, "%s says neither 'branches' nor 'instructions'", execution->name);
}

bool golden_parse(struct execution *execution, struct bytes text, struct error *err)
{
	struct parser *parser = memory_zeroed(1, sizeof *parser);
	parser->execution = execution;
	execution->exact = false;
	bool ok = lines_open(&parser->lines, execution->name, text, err) && parse(parser, err) &&
		  execution_finish(execution, err);
	lines_close(&parser->lines);
	free(parser);
	return ok;
}

/* Positions count through all threads from 1, so that nothing is cleared between them. */
struct writer {
	const struct execution *execution;
	struct execution spelled; /* its steps, at the same indexes, with their names as written */
	struct output *output;
	struct text text;
	uint64_t *latest;       /* by step: its last position, or 0 */
	uint64_t earlier[RING]; /* by position: that of the same step before it */
	uint32_t steps[RING];   /* by position: a window behind `at`, and one ahead */
	uint64_t first, at, end;
};

static void end_line(struct writer *writer, size_t flush_size)
{
	struct error kept_by_output;
	text_char(&writer->text, '\n');
	if (writer->text.size < flush_size)
		return;
	output_write(writer->output, writer->text.data, writer->text.size, &kept_by_output);
	writer->text.size = 0;
}

static uint64_t longest_repeat(const struct writer *writer, uint64_t *distance)
{
	uint64_t at = writer->at, best = 0, from = writer->latest[writer->steps[at % RING]];
	for (int i = 0; i < CANDIDATES && from >= writer->first && at - from <= WINDOW; i++) {
		uint64_t length = 0;
		while (at + length < writer->end &&
		       writer->steps[(from + length) % RING] == writer->steps[(at + length) % RING])
			length++;
		if (length > best) {
			best = length;
			*distance = at - from;
		}
		from = writer->earlier[from % RING];
	}
	return best;
}

static void write_next(struct writer *writer)
{
	uint64_t distance = 0, length = longest_repeat(writer, &distance);
	if (length >= SHORTEST_REPEAT) {
		text_printf(&writer->text, " repeat %" PRIu64 " from -%" PRIu64, length, distance);
	} else {
		length = 1;
		text_char(&writer->text, ' ');
		step_text_add(&writer->spelled,
			      (struct visit){writer->steps[writer->at % RING], -1, 0},
			      &writer->text);
	}
	end_line(writer, FLUSH_SIZE);
	for (; length--; writer->at++) {
		uint64_t *latest = &writer->latest[writer->steps[writer->at % RING]];
		writer->earlier[writer->at % RING] = *latest;
		*latest = writer->at;
	}
}

static void write_thread(struct writer *writer, const struct execution_thread *thread)
{
	const struct execution *execution = writer->execution;
	text_string(&writer->text, "thread ");
	if (execution->exact)
		text_printf(&writer->text, "%d/%d ", thread->pid, thread->tid);
	text_string(&writer->text, thread->name);
	end_line(writer, FLUSH_SIZE);

	struct execution_reader reader = {.execution = execution, .thread = thread};
	writer->first = writer->at;
	for (struct visit visit; execution_read(&reader, &visit);) {
		if (execution->exact) {
			text_char(&writer->text, ' ');
			step_text_add(&writer->spelled, visit, &writer->text);
			end_line(writer, FLUSH_SIZE);
			continue;
		}
		writer->steps[writer->end++ % RING] = visit.step;
		if (writer->end - writer->at == WINDOW)
			write_next(writer);
	}
	while (writer->at < writer->end)
		write_next(writer);
}

static bool same_name(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static bool same_names(const struct place *a, const struct place *b)
{
	return same_name(a->symbol, b->symbol) && same_name(a->binary, b->binary);
}

/* Whether the reader would make the same step of its line. */
static bool reads_back(struct execution *spelled, uint32_t id, bool has_escapes)
{
	const struct step *step = &spelled->steps.items[id];
	struct text line = {0};
	struct step read;
	step_text_add(spelled, (struct visit){id, -1, 0}, &line);
	const char *at = text_terminated(&line);
	bool same = *at != '#' && !skip(&at, "thread ") && !skip(&at, "repeat ") &&
		    !(has_escapes && strchr(at, '\\')) &&
		    step_text_parse(spelled, line.data, spelled->exact, &read) &&
		    read.kind == step->kind && same_names(&read.from, &step->from) &&
		    same_names(&read.to, &step->to);
	text_free(&line);
	return same;
}

/* Escapes only the steps that need it, so that the rest stay legible. Gives the version. */
static int spell_steps(const struct execution *execution, struct execution *spelled)
{
	bool has_escapes = false;
	spelled->exact = execution->exact;
	vec_each (step, &execution->steps) {
		vec_push(&spelled->steps, *step);
		has_escapes = has_escapes ||
			      (step->kind < STEP_STOP &&
			       !reads_back(spelled, (uint32_t)spelled->steps.count - 1, false));
	}
	for (uint32_t id = 0; has_escapes && id < spelled->steps.count; id++)
		if (!reads_back(spelled, id, true))
			step_escape(spelled, &spelled->steps.items[id]);
	return has_escapes ? VERSION : PLAIN_VERSION;
}

void golden_write(const struct execution *execution, struct output *output)
{
	struct writer *writer = memory_zeroed(1, sizeof *writer);
	writer->execution = execution;
	writer->output = output;
	writer->latest = memory_zeroed(execution->steps.count, sizeof *writer->latest);
	writer->at = writer->end = 1;
	int version = spell_steps(execution, &writer->spelled);
	text_printf(&writer->text, MAGIC "%d\n%s%s", version, execution->exact ? "exact\n" : "",
		    execution->has_branches ? "branches\n" : "");
	if (execution->period)
		text_printf(&writer->text, "instructions %" PRIu64 "\n", execution->period);
	vec_each (thread, &execution->threads)
		if ((*thread)->count)
			write_thread(writer, *thread);
	text_string(&writer->text, "end");
	end_line(writer, 0);
	text_free(&writer->text);
	execution_free(&writer->spelled);
	free(writer->latest);
	free(writer);
}

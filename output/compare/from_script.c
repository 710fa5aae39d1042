#include "output/compare/from_script.h"

#include "base/lines.h"
#include "output/compare/script_line_json.h"
#include "output/compare/step_text.h"

struct reader {
	struct execution *execution;
	struct lines lines;
	struct script_json_reader *json; /* NULL until a line needs it */
	size_t unreadable, first_unreadable;
	bool has_tids;
};

static void add_sample(struct reader *reader, const struct script_line *line)
{
	struct execution *execution = reader->execution;
	struct execution_thread *thread = execution_thread(execution, line->pid, line->tid);
	reader->has_tids |= line->tid >= 0;
	if (line->comm)
		thread->name = execution_name(execution, line->comm, line->comm_length);
	if (execution->steps.items[line->visit.step].kind != STEP_INSTRUCTION)
		execution->has_branches = true;
	else
		execution->period = MAX(execution->period, MAX(line->period, 1));
	execution_add(execution, thread, line->visit);
}

/* Script output gives the far side of a gap as address 0. */
static bool parse_step(struct execution *execution, struct script_line *line)
{
	struct step step;
	if (!step_text_parse(execution, line->step, true, &step))
		return false;
	if (step.kind == STEP_BRANCH && !step.from.address)
		step = (struct step){PLACE_NONE, step.to, STEP_START};
	else if (step.kind == STEP_BRANCH && !step.to.address)
		step.kind = STEP_STOP;
	line->visit.step = execution_step(execution, &step);
	return true;
}

static bool read_line(struct reader *reader, char *text, struct error *err)
{
	struct execution *execution = reader->execution;
	struct script_line line = {.pid = -1, .tid = -1, .visit.cpu = -1};
	bool is_json = !strncmp(text, "{\"", 2);
	if (is_json && !reader->json && !(reader->json = script_json_reader_new(err)))
		return false;
	enum line_verdict verdict = is_json ? script_line_from_json(reader->json, text, &line)
					    : script_line_from_text(execution, text, &line);
	if (verdict == LINE_OTHER)
		return true;
	if (verdict == LINE_UNREADABLE || !parse_step(execution, &line)) {
		if (!reader->unreadable++)
			reader->first_unreadable = reader->lines.number;
		return true;
	}
	if (line.says_branch && execution->steps.items[line.visit.step].kind == STEP_INSTRUCTION)
		return fail(err, "%s:%zu: the branch has no target: print it with -F +addr",
			    execution->name, reader->lines.number);
	add_sample(reader, &line);
	return true;
}

bool from_script_parse(struct execution *execution, struct bytes text, struct notes *notes,
		       struct error *err)
{
	struct reader reader = {.execution = execution};
	bool ok = lines_open(&reader.lines, execution->name, text, err);
	for (char *line; ok && (line = lines_next(&reader.lines));)
		ok = read_line(&reader, line, err);
	lines_close(&reader.lines);
	script_json_reader_free(reader.json);
	if (!ok)
		return false;
	if (!execution->threads.count)
		return fail(err,
			    "%s is not a recording, a golden, or script output with the ip of "
			    "branches or instructions",
			    execution->name);
	if (reader.unreadable)
		notes_add(notes, "%s: skipped lines that hold no sample: %zu, from line %zu",
			  execution->name, reader.unreadable, reader.first_unreadable);
	execution->one_thread |= !reader.has_tids;
	return execution_finish(execution, err);
}

#include "output/compare/from_script.h"

#include "output/compare/script_line.h"
#include "output/compare/step_text.h"

struct reader {
	struct flow *flow;
	struct step_lines lines;
	struct text scratch;
	size_t unreadable, first_unreadable;
	bool has_tids;
};

static void add_sample(struct reader *reader, const struct script_line *line)
{
	struct flow *flow = reader->flow;
	struct flow_thread *thread = flow_thread(flow, line->pid, line->tid);
	reader->has_tids |= line->tid >= 0;
	if (line->comm)
		thread->name = flow_name(flow, line->comm, line->comm_length);
	if (flow->steps.items[line->visit.step].kind != STEP_INSTRUCTION)
		flow->has_branches = true;
	else
		flow->period = MAX(flow->period, MAX(line->period, 1));
	flow_add(flow, thread, line->visit);
}

/* Script output gives the far side of a gap as address 0. */
static bool parse_step(struct flow *flow, struct script_line *line)
{
	struct step step;
	if (!step_text_parse(flow, line->step, true, &step))
		return false;
	if (step.kind == STEP_BRANCH && !step.from.address)
		step = (struct step){PLACE_NONE, step.to, STEP_START};
	else if (step.kind == STEP_BRANCH && !step.to.address)
		step.kind = STEP_STOP;
	line->visit.step = flow_step(flow, &step);
	return true;
}

static bool read_line(struct reader *reader, char *text, struct error *err)
{
	struct flow *flow = reader->flow;
	struct script_line line = {.pid = -1, .tid = -1, .visit.cpu = -1};
	enum line_verdict verdict = !strncmp(text, "{\"", 2)
					? script_line_from_json(text, &reader->scratch, &line)
					: script_line_from_text(flow, text, &line);
	if (verdict == LINE_OTHER)
		return true;
	if (verdict == LINE_UNREADABLE || !parse_step(flow, &line)) {
		if (!reader->unreadable++)
			reader->first_unreadable = reader->lines.number;
		return true;
	}
	if (line.says_branch && flow->steps.items[line.visit.step].kind == STEP_INSTRUCTION)
		return fail(err, "%s:%zu: the branch has no target: print it with -F +addr",
			    flow->name, reader->lines.number);
	add_sample(reader, &line);
	return true;
}

bool from_script_parse(struct flow *flow, struct bytes text, struct notes *notes, struct error *err)
{
	struct reader reader = {.flow = flow, .lines.left = text};
	bool ok = true;
	for (char *line; ok && (line = step_text_next_line(&reader.lines));)
		ok = read_line(&reader, line, err);
	text_free(&reader.lines.line);
	text_free(&reader.scratch);
	if (!ok)
		return false;
	if (!flow->threads.count)
		return fail(err,
			    "%s is not a recording, a golden, or script output with the ip of "
			    "branches or instructions",
			    flow->name);
	if (reader.unreadable)
		notes_add(notes, "%s: skipped lines that hold no sample: %zu, from line %zu",
			  flow->name, reader.unreadable, reader.first_unreadable);
	flow->one_thread |= !reader.has_tids;
	return flow_finish(flow, err);
}

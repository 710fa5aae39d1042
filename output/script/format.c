#include "output/script/format.h"

#include <linux/perf_event.h>

#include "base/memory.h"
#include "output/script/json_line.h"
#include "output/script/line.h"

struct format *format_new(const struct format_options *options,
			  const struct format_subject *subject, struct error *err)
{
	struct format *format = memory_zeroed(1, sizeof *format);
	format->options = *options;
	format->session = subject->session;
	format->recording = subject->session->recording;
	format->shows_inlined = filter_follows_inlining(subject->session->filter);
	format->sources = source_files_new(options->source_folder, subject->session->notes);
	if (layout_choose_all(format, subject, err))
		return format;
	format_free(format);
	return NULL;
}

void format_free(struct format *format)
{
	if (!format)
		return;
	free(format->recorded);
	arena_free(&format->names);
	source_files_free(format->sources);
	free(format);
}

bool format_shows(const struct format *format, enum field field)
{
	return layout_shows(&format->branch, field) || layout_shows(&format->instruction, field);
}

const struct format_options *format_options_of(const struct format *format)
{
	return &format->options;
}

bool format_shows_anywhere(const struct format *format, enum field field)
{
	for (size_t i = 0; i < format->recording->evsel_count; i++)
		if (layout_shows(&format->recorded[i], field))
			return true;
	return format_shows(format, field);
}

struct formatter *formatter_new(const struct format *format, struct error *err)
{
	struct formatter *formatter = memory_zeroed(1, sizeof *formatter);
	formatter->format = format;
	if (format_shows_anywhere(format, FIELD_DISASM) ||
	    format_shows_anywhere(format, FIELD_BRSTACKDISASM)) {
		formatter->disassembler = disassembler_new(err);
		if (!formatter->disassembler) {
			free(formatter);
			return NULL;
		}
	}
	return formatter;
}

void formatter_free(struct formatter *formatter)
{
	if (!formatter)
		return;
	if (formatter->disassembler)
		disassembler_free(formatter->disassembler);
	text_free(&formatter->scratch);
	vec_free(&formatter->walked);
	free(formatter);
}

/* NULL if the sample is hidden. */
static const struct layout *layout_of(const struct format *format, const struct sample *sample)
{
	/* As in perf, -F has no say in errors and rounds. */
	static const struct layout error = {.fields = FIELD_BIT(FIELD_PID) | FIELD_BIT(FIELD_TID) |
						      FIELD_BIT(FIELD_CPU) | FIELD_BIT(FIELD_TIME)};
	static const struct layout round = {0};
	const struct layout *layout;
	if (sample->kind == SAMPLE_ERROR)
		return &error;
	if (sample->kind == SAMPLE_BRANCH)
		layout = &format->branch;
	else if (sample->kind == SAMPLE_INSTRUCTION)
		layout = &format->instruction;
	else if (sample->event->type == PERF_RECORD_LOST_SAMPLES)
		return NULL; /* perf's --show-lost-events is of LOST records only */
	else if (sample->event->evsel)
		layout = &format->recorded[sample->event->evsel - format->recording->evsels];
	else
		layout = &round;
	return layout->fields || sample->kind == SAMPLE_SIDEBAND ? layout : NULL;
}

void formatter_head(struct formatter *formatter, const struct sample *sample, struct text *out)
{
	const struct layout *layout = layout_of(formatter->format, sample);
	if (layout)
		(formatter->format->options.json ? json_line_head : line_head)(formatter, layout,
									       sample, out);
}

void formatter_body(struct formatter *formatter, const struct sample *sample, struct text *out)
{
	const struct layout *layout = layout_of(formatter->format, sample);
	if (layout)
		(formatter->format->options.json ? json_line_body : line_body)(formatter, layout,
									       sample, out);
}

void formatter_source(struct formatter *formatter, const struct sample *sample,
		      struct source_line line, struct text *out)
{
	const struct layout *layout = layout_of(formatter->format, sample);
	if (layout && layout_shows(layout, FIELD_SRCCODE))
		line_source(formatter->format, line, out);
}

/*
 * A sample as text: perf script's lines, or JSON Lines.
 *
 * It comes in two parts, so that each can be reused. The head depends only on kind, thread state,
 * cpu, time, period and event. The body, which ends the line, depends on the rest and on kind and
 * event.
 */
#ifndef OUTPUT_SCRIPT_FORMAT_H
#define OUTPUT_SCRIPT_FORMAT_H

#include "analysis/samples/sample.h"
#include "base/text.h"
#include "output/script/format_options.h"

/* The chosen fields and style. Read-only once built, so threads share it. */
struct format;

/* Fails if a field was asked for by name that no sample has, or that needs another. */
struct format *format_new(const struct format_options *, const struct format_subject *,
			  struct error *);
void format_free(struct format *);

/* Whether samples made from the trace show the field. */
bool format_shows(const struct format *, enum field);

/* The same for any sample. */
bool format_shows_anywhere(const struct format *, enum field);

const struct format_options *format_options_of(const struct format *);

/* One thread's means to use a format. */
struct formatter;

struct formatter *formatter_new(const struct format *, struct error *);
void formatter_free(struct formatter *);

void formatter_head(struct formatter *, const struct sample *, struct text *);
void formatter_body(struct formatter *, const struct sample *, struct text *);

/* Follows the body where srccode has a new line to show. JSON has it in every body instead. */
void formatter_source(struct formatter *, const struct sample *, struct source_line, struct text *);

#endif

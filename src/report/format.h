/*
 * A sample as text: perf script's lines, or JSON Lines.
 *
 * It comes in two parts, so that each can be reused. The head depends only on kind, phase, cpu,
 * time, period and event. The body, which ends the line, depends on the rest and on kind and event.
 */
#ifndef REPORT_FORMAT_H
#define REPORT_FORMAT_H

#include "base/text.h"
#include "report/sample.h"

/* The chosen fields and style. Read-only once built, so threads share it. */
struct format;

/* One thread's means to use a format. */
struct formatter;

struct formatter *formatter_new(const struct format *, struct error *);
void formatter_free(struct formatter *);

void formatter_head(struct formatter *, const struct sample *, struct text *);
void formatter_body(struct formatter *, const struct sample *, struct text *);

#endif

/* An event's perf_event_attr, in the words of perf's header. */
#ifndef OUTPUT_SCRIPT_ATTR_TEXT_H
#define OUTPUT_SCRIPT_ATTR_TEXT_H

#include "base/text.h"
#include "perfio/features.h"

/* Adds ", NAME = VALUE" for type, config, and each other member that is not zero. */
void attr_text_add(const struct evsel *, const struct features *, struct text *);

#endif

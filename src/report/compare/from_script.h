/* Fills a flow from what perf script or etmdecode script printed, as text or as JSON Lines. */
#ifndef REPORT_COMPARE_FROM_SCRIPT_H
#define REPORT_COMPARE_FROM_SCRIPT_H

#include "base/notes.h"
#include "report/compare/flow.h"

/* Fills an empty flow that has a name, and finishes it. The notes count lines not understood. */
bool from_script_parse(struct flow *, struct bytes, struct notes *, struct error *);

#endif

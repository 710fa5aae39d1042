/* Fills an execution from what perf script or etmdecode script printed, as text or as JSON Lines.
 */
#ifndef OUTPUT_COMPARE_FROM_SCRIPT_H
#define OUTPUT_COMPARE_FROM_SCRIPT_H

#include "base/notes.h"
#include "output/compare/execution.h"

/* Fills an empty execution that has a name, and finishes it. The notes count lines not understood.
 */
bool from_script_parse(struct execution *, struct bytes, struct notes *, struct error *);

#endif

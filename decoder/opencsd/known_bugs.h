/* Set-ups of a trace unit whose trace an old OpenCSD decodes wrongly, with no error. */
#ifndef DECODER_OPENCSD_KNOWN_BUGS_H
#define DECODER_OPENCSD_KNOWN_BUGS_H

#include "decoder/plan.h"

/* Adds a note, and counts a loss in the plan, for each such unit that OpenCSD is to decode. */
void known_bugs_report(struct plan *, struct notes *);

/* Whether the loaded library walks past some of the unit's branches, so the code is not to blame.
 */
bool known_bugs_miss_branches(const struct trace_unit *);

#endif

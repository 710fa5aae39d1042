/* An execution as a stored text. docs/regression.md gives the format, which is a promise. */
#ifndef OUTPUT_COMPARE_GOLDEN_H
#define OUTPUT_COMPARE_GOLDEN_H

#include "base/output.h"
#include "output/compare/execution.h"

/* Whether the text begins as a golden of any version does. */
bool golden_is(struct bytes);

/* Fills an empty execution that has a name, and finishes it. The golden says whether it is exact.
 */
bool golden_parse(struct execution *, struct bytes, struct error *);

/* Writes an execution that was made from trace. Committing the output tells of any failure. */
void golden_write(const struct execution *, struct output *);

#endif

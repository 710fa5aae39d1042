/* A step as text, in the words that script output and goldens share. */
#ifndef OUTPUT_COMPARE_STEP_TEXT_H
#define OUTPUT_COMPARE_STEP_TEXT_H

#include "output/compare/execution.h"

/* `main+0x4 (app) => leaf+0x0 (app)`, with addresses if the execution is exact or has no offsets.
 */
void step_text_add(const struct execution *, struct visit, struct text *);

/* Reads such words, changing them. False if they are none. */
bool step_text_parse(struct execution *, char *words, bool addressed, struct step *);

/* Reads `[CPU]` or `SECONDS.FRACTION:` into the visit, if the word is one of them. */
bool step_text_parse_moment(struct execution *, const char *word, struct visit *);

#endif

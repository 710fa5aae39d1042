/* Names with \xNN for each character that a golden's syntax has a use for. */
#ifndef OUTPUT_COMPARE_STEP_ESCAPE_H
#define OUTPUT_COMPARE_STEP_ESCAPE_H

#include "output/compare/execution.h"

/* Each gives the step other names, which are the execution's. */
void step_escape(struct execution *, struct step *);
void step_unescape(struct execution *, struct step *);

#endif

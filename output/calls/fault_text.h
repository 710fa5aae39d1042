/* The words for a thread whose trace ends in a fault. */
#ifndef OUTPUT_CALLS_FAULT_TEXT_H
#define OUTPUT_CALLS_FAULT_TEXT_H

#include "analysis/stacks/final_faults.h"

/* A line that says what happened, then indented ones for the instruction and the stack. */
void fault_text(const struct final_fault *, const char *line_prefix, struct text *);

/* The members of a JSON object that already has one. */
void fault_json(const struct final_fault *, struct text *);

#endif

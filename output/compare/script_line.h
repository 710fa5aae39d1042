/* Takes one line of script output apart. */
#ifndef OUTPUT_COMPARE_SCRIPT_LINE_H
#define OUTPUT_COMPARE_SCRIPT_LINE_H

#include "output/compare/execution.h"

enum line_verdict {
	LINE_SAMPLE,
	LINE_OTHER, /* understood, but not a branch or an instruction */
	LINE_UNREADABLE,
};

struct script_line {
	const char *comm; /* not terminated */
	size_t comm_length;
	int pid, tid;       /* -1 if not given */
	uint64_t period;    /* 0 if not given */
	bool says_branch;   /* by its event or type */
	struct visit visit; /* but for its step */
	char *step;         /* in the words of step_text.h, with addresses */
};

/* Changes the line, and fills in only what it gives. */
enum line_verdict script_line_from_text(struct execution *, char *line, struct script_line *);

#endif

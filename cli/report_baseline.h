/* report --baseline: counts two builds, compares them, and judges the result. */
#ifndef CLI_REPORT_BASELINE_H
#define CLI_REPORT_BASELINE_H

#include "cli/inputs.h"
#include "output/report/breakdown_print.h"

struct baseline_options {
	const char *path;  /* of a recording, or of a stored report */
	const char *symfs; /* NULL for that of the new recording */
	bool gates;
	double limit; /* --fail-above */
};

/* The inputs name the new recordings, and the empty breakdown has its settings. */
enum status report_baseline(const struct baseline_options *, struct inputs,
			    const struct breakdown *settings, const struct breakdown_view *);

#endif

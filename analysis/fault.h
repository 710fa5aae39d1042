/* An instruction that faults is in no range, so only its exception tells where it was. */
#ifndef ANALYSIS_FAULT_H
#define ANALYSIS_FAULT_H

#include "session/session.h"

struct fault_finder {
	const struct history *history;
	const struct decoder *decoder;
};

static inline struct fault_finder fault_finder_of(const struct session *session)
{
	return (struct fault_finder){session->history, session->decoder};
}

struct fault_site {
	struct location at; /* no image if none is known, or if several may have been there */
	bool is_wild;       /* nothing is mapped there, and the fetch failed */
};

/* An exception that an instruction caused, other than a system call. Zeroed is none. */
struct fault {
	bool taken;
	uint8_t exception; /* enum exception */
	uint8_t exception_level;
	uint32_t losses; /* how many the recording had by then */
	struct location at;
};

bool exception_is_fault(enum exception);

/* For the decoder's last run, which ends in an exception of any kind. */
struct fault_site fault_site_of(struct fault_finder, const struct run *);

/* If the decoder's latest run ends in a fault whose place the trace gives: that place. */
bool fault_find(struct fault_finder, const struct run *, struct location *);

#endif

/* Which of the options that remedies advise a recording was already made with. */
#ifndef SESSION_RECORD_OPTIONS_H
#define SESSION_RECORD_OPTIONS_H

#include "perfio/recording.h"

bool recorded_with_enough_rights(const struct recording *);
bool recorded_with_kcore(const struct recording *);

/* It was made with --kcore, but its `data` file was opened without the folder. */
bool recorded_with_absent_kcore(const struct recording *);

bool recorded_with_switch_events(const struct recording *);
bool recorded_with_buildid_mmap(const struct recording *);
bool recorded_per_cpu_with_timestamps(const struct recording *);

#endif

/* etmdecode maps: the mappings of each process, over time. */
#include "output/info/maps.h"

#include <unistd.h>

#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/outcome.h"

struct maps {
	struct session_options session;
	struct maps_options listing;
};

#define AT(member) offsetof(struct maps, member)

static const struct option_row output_rows[] = {
    {"pid", 0, "N", "only this process, with the mappings that it has from its parent",
     option_set_count, AT(listing.pid)},
    {"json", 0, NULL, "print one JSON object", option_set_true, AT(listing.json)},
};

static const struct option_group output_options = OPTION_GROUP("Output", output_rows);

static enum status run(void *settings, struct operands operands)
{
	const struct maps *maps = settings;
	struct error err;
	const char *path;
	if (!inputs_one(&maps->session, operands, &path, &err))
		return message_failure(&err);
	struct session session;
	bool ok = session_open(&session, &maps->session, path, &err) &&
		  maps_write(session.recording, session.history, &maps->listing, STDOUT_FILENO,
			     "standard output", &err);
	return outcome_finish(&session, ok ? NULL : &err);
}

const struct command maps_command = {
    .name = "maps",
    .operands = "[FILE]",
    .summary = "list each mapping, from when to when, and the file that serves it",
    .description = "Lists the address spaces of a recording: the kernel's, and one for each fork "
		   "and exec. Each mapping is shown with the time for which it held, and the file "
		   "on disk that its code is read from. The trace is not decoded.",
    .options =
	(const struct option_use[]){
	    {&session_options_input, AT(session)},
	    {&output_options, 0},
	    {0},
	},
    .examples =
	(const struct example[]){
	    {"Which binaries are found", "maps perf.data --symfs ./sysroot"},
	    {"One process, for a script", "maps perf.data --pid 4242 --json"},
	    {0},
	},
    .settings_size = sizeof(struct maps),
    .run = run,
};

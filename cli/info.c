/* etmdecode info: how a file was recorded, what ran, and what was lost. */
#include <unistd.h>

#include "base/file.h"
#include "cli/command.h"
#include "cli/info_screen.h"
#include "cli/inputs.h"
#include "cli/outcome.h"
#include "cli/progress.h"

struct info_settings {
	struct session_options session;
	bool json;
};

#define AT(member) offsetof(struct info_settings, member)

static const struct option_row output_rows[] = {
    {"json", 0, NULL, "print one JSON object, with every list whole", option_set_true, AT(json)},
};

static const struct option_group output_options = OPTION_GROUP("Output", output_rows);

/* If decoding fails, the figures would be partial: nothing is shown, and the session says why. */
static bool show(struct session *session, bool json, struct error *err)
{
	struct info info = info_gather(session);
	progress_end();
	struct text out = {0};
	if (decoder_outcome(session->decoder, err) == DECODER_OK)
		(json ? info_json : info_screen)(&info, &out);
	bool written = file_write(STDOUT_FILENO, "standard output", out.data, out.size, err);
	text_free(&out);
	info_free(&info);
	return written;
}

static enum status run(void *settings, struct operands operands)
{
	const struct info_settings *chosen = settings;
	struct error err;
	const char *path;
	if (!inputs_one(&chosen->session, operands, &path, &err))
		return message_failure(&err);
	struct session session;
	bool ok = session_open(&session, &chosen->session, path, &err) &&
		  progress_decode(&session, OUTPUT_AT_END, &err) &&
		  show(&session, chosen->json, &err);
	session.hides_loss = true;
	return outcome_finish(&session, ok ? NULL : &err);
}

const struct command info_command = {
    .name = "info",
    .operands = "[FILE]",
    .summary = "say how a file was recorded, what ran, and what was lost",
    .description = "Decodes the whole trace, and says on one screen how it was recorded, how many "
		   "instructions each thread and each binary ran, and what share of the trace was "
		   "lost, by cause, with the remedy.",
    .options =
	(const struct option_use[]){
	    {&session_options_input, AT(session)},
	    {&session_options_clock, AT(session)},
	    {&session_options_decoding, AT(session)},
	    {&output_options, 0},
	    {0},
	},
    .examples =
	(const struct example[]){
	    {"A first look at a recording", "info perf.data --symfs ./sysroot"},
	    {"Fail a job if any trace was lost", "info perf.data --strict --json"},
	    {0},
	},
    .settings_size = sizeof(struct info_settings),
    .run = run,
};

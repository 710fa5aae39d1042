/* etmdecode pack: a recording and the files that it needs, in one folder. */
#include "output/pack/pack.h"

#include "base/staging.h"
#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/outcome.h"
#include "cli/progress.h"
#include "output/pack/needs.h"

struct pack {
	struct session_options session;
	const char *folder;
};

#define AT(member) offsetof(struct pack, member)

static const struct option_row output_rows[] = {
    {"output", 'o', "DIR", "the folder to make; if it exists it must be empty", option_set_string,
     AT(folder)},
};

static const struct option_group output_options = OPTION_GROUP("Output", output_rows);

static bool check_options(const struct pack *pack, struct error *err)
{
	if (!pack->folder)
		return fail(err, "pack needs a folder to write: pass -o DIR");
	return staging_check(pack->folder, err);
}

static bool gather(const struct pack *pack, struct session *session, struct error *err)
{
	const struct snapshot *snapshot = session->recording->arm_snapshot;
	if (snapshot && snapshot->bare)
		return fail(err, "a bare buffer needs no pack: copy it and its ELF files");
	if (!progress_decode(session, OUTPUT_AT_END, err))
		return false;
	needs_seek(session);
	if (decoder_outcome(session->decoder, err) != DECODER_OK)
		return true; /* the session reports it */

	size_t count;
	if (!pack_write(pack->folder, session->recording, image_set_options(session->images),
			&count, err))
		return false;
	progress_end();
	struct text said = {0};
	text_name(&said, pack->folder);
	text_printf(&said, ": the recording and %zu other file%s\n", count, count == 1 ? "" : "s");
	message_output(&said);
	return true;
}

static enum status run(void *settings, struct operands operands)
{
	struct pack *pack = settings;
	struct error err;
	const char *path;
	if (!inputs_one(&pack->session, operands, &path, &err) || !check_options(pack, &err))
		return message_failure(&err);
	struct session session;
	bool ok =
	    session_open(&session, &pack->session, path, &err) && gather(pack, &session, &err);
	return outcome_finish(&session, ok ? NULL : &err);
}

const struct command pack_command = {
    .name = "pack",
    .operands = "[FILE] -o DIR",
    .summary = "gather a recording and the binaries that it needs in one folder",
    .description = "Copies the recording, and each binary, debug file, JIT file and kernel file "
		   "that decoding it reads, to a folder that every command takes in place of "
		   "the recording, on any machine. Filters leave out only files that give names "
		   "and lines.",
    .options =
	(const struct option_use[]){
	    {&session_options_input, AT(session)},
	    {&session_options_clock, AT(session)},
	    {&session_options_decoding, AT(session)},
	    {&output_options, 0},
	    {&session_options_filters, AT(session)},
	    {0},
	},
    .examples =
	(const struct example[]){
	    {"On the traced machine", "pack perf.data -o run1"},
	    {"Then anywhere", "script run1"},
	    {0},
	},
    .settings_size = sizeof(struct pack),
    .run = run,
};

/* etmdecode export and merge: one profile, from recordings or from profiles that were saved. */
#include "output/export/export.h"

#include <unistd.h>

#include "base/file.h"
#include "cli/calls.h"
#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/overwrite_guard.h"
#include "cli/weight.h"
#include "session/remedy.h"

struct export_settings {
	struct session_options session;
	const struct export_format *format;
	const char *output_path;
	struct export_job job;
	void *profile;
};

static bool set_format(void *format, const char *value, struct error *err)
{
	return (*(const struct export_format **)format = export_find(value, err));
}

#define AT(member) offsetof(struct export_settings, member)

static const struct option_row output_rows[] = {
    {"format", 0, "FORMAT", "one of the formats below", set_format, AT(format)},
    {"output", 'o', "FILE", "write to this file (default: standard output)", option_set_string,
     AT(output_path)},
    {"binary", 0, "BINARY", "only this binary: its path, base name or build-id, or a copy of it",
     option_set_string, AT(job.binary)},
};

static const struct option_group output_options = OPTION_GROUP("Output", output_rows);

static bool check_options(const struct export_settings *settings, struct error *err)
{
	const struct export_format *format = settings->format;
	if (settings->job.binary && !format->takes_binary)
		return fail(err, "--binary does not apply to %s: use --dsos when exporting",
			    format->name);
	if (settings->session.nest_tail_calls && !format->has_stacks)
		return fail(err, "--nest-tail-calls does not apply to %s, which has no stacks",
			    format->name);
	if (call_choice_is_made(&settings->job.calls) && !format->is_timeline)
		return fail(err,
			    "--depth, --min-duration and --graph-function apply only to timelines");
	return !format->is_binary || settings->output_path || !isatty(STDOUT_FILENO) ||
	       fail(err, "%s is not text: pass -o FILE", format->name);
}

static const struct option_row stack_rows[] = {
    {"weight", 0, "WHAT", "folded and flamegraph: count instructions (the default) or cycles",
     weight_set, AT(job.by_cycles)},
    {"by-thread", 0, NULL, "folded and flamegraph: put each thread's stacks under its name and ids",
     option_set_true, AT(job.by_thread)},
};

static const struct option_group stack_options = OPTION_GROUP("Output", stack_rows);

static bool start(struct export_settings *settings, const char *const *inputs, size_t count,
		  struct error *err)
{
	const char *path = settings->output_path;
	if (!check_options(settings, err))
		return false;
	if ((settings->job.by_cycles || settings->job.by_thread) && !settings->format->draws_stacks)
		return fail(err, "--weight and --by-thread do not apply to %s",
			    settings->format->name);
	for (size_t i = 0; path && i < count; i++)
		if (!output_spares_input(path, inputs[i], err))
			return false;
	if ((settings->job.binary && !output_spares_input(path, settings->job.binary, err)) ||
	    !overwrite_guard_named(&settings->session, path, err))
		return false;
	settings->job.output = output_open(path, err);
	if (!settings->job.output)
		return false;
	settings->job.notes = notes_new();
	settings->job.input_count = count;
	settings->profile = settings->format->start(&settings->job);
	return true;
}

/* Writes the profile if every input was added, and frees it. */
static enum status end(struct export_settings *settings, bool complete, enum status status)
{
	struct export_job *job = &settings->job;
	struct error err;
	bool written = complete && settings->format->finish(settings->profile, &err) &&
		       export_flush(job, &err);
	if (written)
		written = output_commit(job->output, &err);
	else
		output_discard(job->output);
	inputs_say_notes(job->notes);
	settings->format->free(settings->profile);
	text_free(&job->out);
	return complete && !written ? message_failure(&err) : status;
}

static bool add_trace(void *context, const struct session *session, struct error *err)
{
	struct export_settings *settings = context;
	settings->job.remedy = remedy_for(session->recording, CAUSE_NOTHING_COUNTED);
	return weight_check(settings->job.by_cycles, session, err) &&
	       settings->format->add_trace(settings->profile, session, err);
}

static enum status run_export(void *context, struct operands operands)
{
	struct export_settings *settings = context;
	struct inputs inputs = {&settings->session, .output = settings->output_path,
				.consume = add_trace, .context = settings};
	struct error err;
	if (!settings->format) {
		message_say("export needs --format: see " PROGRAM_NAME " export --help");
		return STATUS_FAILED;
	}
	if (!inputs_named(&settings->session, operands, &inputs.paths, &inputs.count, &err) ||
	    !start(settings, inputs.paths, inputs.count, &err))
		return message_failure(&err);
	enum status status;
	bool complete = inputs_read(&inputs, &status);
	return end(settings, complete, status);
}

static bool settle_format(struct export_settings *settings, const char *path, struct bytes saved,
			  struct error *err)
{
	const struct export_format *found = export_recognise(saved);
	if (!settings->format)
		settings->format = found;
	if (found && settings->format->add_saved != found->add_saved)
		return fail(err, "%s is in the format %s, not %s: merge one format at a time", path,
			    found->name, settings->format->name);
	if (settings->format)
		return true;
	struct saved text;
	if (saved_open(&text, path, saved, err))
		error_set(err, "%s:1: this is not a profile that merge reads: see --help", path);
	saved_close(&text);
	return false;
}

static bool add_saved(struct export_settings *settings, struct operands operands, size_t index,
		      struct error *err)
{
	const char *const *paths = (const char *const *)operands.items;
	struct bytes saved;
	bool ok = file_map(paths[index], &saved, err) &&
		  settle_format(settings, paths[index], saved, err) &&
		  (index || start(settings, paths, operands.count, err)) &&
		  export_add_saved(settings->format, settings->profile, paths[index], saved, err);
	file_unmap(saved);
	return ok;
}

static enum status run_merge(void *context, struct operands operands)
{
	struct export_settings *settings = context;
	struct error err;
	bool ok = operands.count || fail(&err, "merge needs the profiles to add up: see --help");
	for (size_t i = 0; ok && i < operands.count; i++)
		ok = add_saved(settings, operands, i, &err);
	enum status status = ok ? STATUS_DONE : message_failure(&err);
	return settings->job.output ? end(settings, ok, status) : status;
}

static bool nth_format(bool mergeable_only, size_t index, const char **term, const char **meaning)
{
	for (const struct export_format *const *format = export_formats; *format; format++) {
		if ((!mergeable_only || (*format)->add_saved) && !index--) {
			*term = (*format)->name;
			*meaning = (*format)->summary;
			return true;
		}
	}
	return false;
}

static bool export_entry(size_t index, const char **term, const char **meaning)
{
	return nth_format(false, index, term, meaning);
}

static bool merge_entry(size_t index, const char **term, const char **meaning)
{
	return nth_format(true, index, term, meaning);
}

const struct command export_command = {
    .name = "export",
    .operands = "--format=FORMAT [FILE...]",
    .summary = "write a profile for a compiler, a coverage report or a viewer",
    .description = "Counts the whole trace exactly, and writes the counts for another tool. "
		   "Several recordings add up into one profile, with binaries matched by build-id.",
    .options =
	(const struct option_use[]){
	    {&output_options, 0},
	    {&stack_options, 0},
	    {&session_options_inline, AT(session)},
	    {&calls_options_choice, AT(job.calls)},
	    {&session_options_tail_calls, AT(session)},
	    {&session_options_input, AT(session)},
	    {&session_options_clock, AT(session)},
	    {&session_options_decoding, AT(session)},
	    {&session_options_filters, AT(session)},
	    {0},
	},
    .glossaries = (const struct glossary[]){{"Formats", export_entry}, {0}},
    .examples =
	(const struct example[]){
	    {"A profile of one program, for create_gcov",
	     "export --format=autofdo --binary ./app -o app.txt perf.data"},
	    {"The coverage of several runs, for genhtml",
	     "export --format=lcov -o app.info *.data"},
	    {0},
	},
    .settings_size = sizeof(struct export_settings),
    .run = run_export,
};

const struct command merge_command = {
    .name = "merge",
    .operands = "PROFILE...",
    .summary = "add up profiles that export or merge wrote",
    .description = "Gives what export would have given for all of the recordings together. The "
		   "profiles are of one format, which is told from their contents.",
    .options = (const struct option_use[]){{&output_options, 0}, {0}},
    .glossaries = (const struct glossary[]){{"Formats", merge_entry}, {0}},
    .examples =
	(const struct example[]){
	    {"One profile from a fleet's", "merge -o fleet.txt hosts/*.txt"},
	    {"One binary's part of it", "merge --binary ./app -o app.txt fleet.txt"},
	    {0},
	},
    .settings_size = sizeof(struct export_settings),
    .run = run_merge,
};

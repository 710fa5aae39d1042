/* etmdecode inject: the trace as a perf.data of ordinary samples. */
#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/outcome.h"
#include "cli/overwrite_guard.h"
#include "cli/progress.h"
#include "output/inject/injector.h"

struct inject {
	struct session_options session;
	const char *output;
	bool strip, jit;
};

#define AT(member) offsetof(struct inject, member)

static const struct option_row output_rows[] = {
    {"output", 'o', "FILE", "the perf.data to write (default: standard output)", option_set_string,
     AT(output)},
    {"strip", 0, NULL, "leave out the other events that were recorded", option_set_true, AT(strip)},
    {"jit", 0, NULL, "write JIT code to jitted-PID-N.so beside its jitdump, for perf's symbols",
     option_set_true, AT(jit)},
};

static const struct option_group output_options = OPTION_GROUP("Output", output_rows);

/* Fills in the defaults, and refuses options that would have no effect. */
static bool settle(struct inject *inject, struct error *err)
{
	struct itrace *itrace = &inject->session.itrace;
	if (inject->strip && itrace_adds_stacks(itrace))
		return fail(err,
			    "--itrace: 'L' and 'G' add to the samples that --strip leaves out");
	if ((itrace->branch_stack_size || itrace->callchain_size) && !itrace->period)
		return fail(err, "--itrace: 'l' and 'g' add to instruction samples: add 'i'");
	if (!itrace_chooses_samples(itrace))
		itrace->branches = true;
	return true;
}

static struct output *open_output(const struct inject *inject, const char *input, struct error *err)
{
	if (!output_spares_input(inject->output, input, err) ||
	    !overwrite_guard_named(&inject->session, inject->output, err))
		return NULL;
	struct output *output = output_open(inject->output, err);
	if (!output || !output_is_terminal(output))
		return output;
	error_set(err, "a perf.data is not for a terminal: pass -o FILE, or pipe it to perf");
	output_discard(output);
	return NULL;
}

static bool write_samples(const struct inject *inject, struct session *session,
			  struct output *output, struct error *err)
{
	const char *symfs = inject->session.images.symfs;
	struct sampling sampling = {
	    .session = session,
	    .itrace = inject->session.itrace,
	};
	struct injection injection = {
	    .output = output,
	    .strip = inject->strip,
	};
	if (inject->jit)
		injection.jit_root = symfs ? symfs : "";
	return injector_run(&sampling, &injection, err);
}

static enum status run(void *settings, struct operands operands)
{
	struct inject *inject = settings;
	struct error err;
	const char *path;
	if (!settle(inject, &err) || !inputs_one(&inject->session, operands, &path, &err))
		return message_failure(&err);
	struct output *output = open_output(inject, path, &err);
	if (!output)
		return message_failure(&err);

	struct session session;
	bool ok = session_open(&session, &inject->session, path, &err) &&
		  session_need_trace(&session, &err) &&
		  progress_decode(&session, OUTPUT_AT_END, &err) &&
		  write_samples(inject, &session, output, &err) &&
		  overwrite_guard_found(&session, inject->output, &err);
	if (ok && decoder_outcome(session.decoder, &err) == DECODER_OK)
		ok = output_commit(output, &err);
	else
		output_discard(output);
	return outcome_finish(&session, ok ? NULL : &err);
}

const struct command inject_command = {
    .name = "inject",
    .operands = "[FILE]",
    .summary = "write the samples as a perf.data, as perf inject does",
    .description = "Replaces the trace with the samples that script would print, so that perf "
		   "report, perf script and profile converters can read them. Other events and "
		   "the header's features pass through.",
    .options =
	(const struct option_use[]){
	    {&session_options_input, AT(session)},
	    {&session_options_itrace, AT(session)},
	    {&session_options_decoding, AT(session)},
	    {&output_options, 0},
	    {&session_options_filters, AT(session)},
	    {0},
	},
    .glossaries =
	(const struct glossary[]){
	    {"Letters of --itrace", session_options_itrace_letter},
	    {0},
	},
    .examples =
	(const struct example[]){
	    {"A sampled profile with branch stacks",
	     "inject perf.data --itrace=i100000il64 --strip -o profile.data"},
	    {"Straight into perf", "inject perf.data --itrace=i1000ig | perf report -i -"},
	    {0},
	},
    .settings_size = sizeof(struct inject),
    .run = run,
};

#include "session/session.h"

#include "base/cause.h"
#include "binaries/preloader.h"
#include "binaries/search/manifest.h"
#include "decoder/evidence.h"
#include "decoder/restart.h"
#include "perfio/features.h"

/* A snapshot names no binaries. Folders can still hold the debug files of its images. */
static void note_unused_options(const struct session *session, const struct image_options *images)
{
	const char *unused = images->vmlinux         ? "--vmlinux"
			     : images->kallsyms      ? "--kallsyms"
			     : images->given.count   ? NULL
			     : images->symfs         ? "--symfs"
			     : images->symdirs.count ? "--symdir"
						     : NULL;
	if (unused && session->recording->arm_snapshot)
		notes_add(session->notes,
			  "%s has no effect on an Arm snapshot: pass --image ELF[@ADDRESS]",
			  unused);
}

/* All that follows from the recording, which is NULL if it could not be loaded. */
static bool open_recording(struct session *session, struct error *err)
{
	const struct session_options *options = session->options;
	if (!session->recording || !selection_apply(session->recording, &options->selection, err))
		return false;
	session->filter = filter_new(&options->filter, session->recording, err);
	if (!session->filter)
		return false;

	struct image_options images = options->images;
	images.simpleperf = session->recording->simpleperf;
	images.recording_folder = session->recording->folder;
	images.os_release = recording_features(session->recording)->os_release;
	images.cpu_id = recording_features(session->recording)->cpu_id;
	images.manifest = session->manifest;
	images.found_files = session->found_files = found_files_new();
	images.notes = session->notes;
	if (!images.kallsyms)
		images.kallsyms = manifest_given_kallsyms(session->manifest);
	if (!manifest_given_images(session->manifest, &images.given, err))
		return false;
	note_unused_options(session, &images);
	session->images = image_set_new(&images, session->notes, err);
	if (!session->images)
		return false;
	session->history = history_build(session->recording, session->images, session->notes, err);
	return session->history;
}

bool session_open(struct session *session, const struct session_options *options, const char *path,
		  struct error *err)
{
	*session = (struct session){
	    .options = options,
	    .name = strcmp(path, "-") != 0 ? path : "standard input",
	    .notes = notes_new(),
	};
	if (!manifest_read(path, &session->manifest, err))
		return false;
	bool bare = bare_is_at(path, &options->bare, &options->images);
	session->recording = bare ? bare_load_file(path, &options->bare, &options->selection,
						   &options->images, session->notes, err)
				  : recording_load(path, session->notes, err);
	if (!open_recording(session, err) ||
	    (bare && options->images.given.count && !bare_fit(session, err)))
		return false;
	if (bare)
		bare_note_settings(session);
	return true;
}

bool session_open_code(struct session *session, const struct session_options *options,
		       const struct snapshot_dump *code, size_t count, struct error *err)
{
	*session = (struct session){.options = options, .name = "the buffer", .notes = notes_new()};
	session->recording =
	    bare_load_code(session->name, &options->bare, code, count, session->notes, err);
	if (session->recording) {
		struct trace_unit unit = *session->recording->units;
		unit.trace_id = options->selection.trace_id;
		bare_set_unit(session->recording, 0, unit);
	}
	return open_recording(session, err);
}

bool session_need_trace(const struct session *session, struct error *err)
{
	const struct recording *recording = session->recording;
	if (recording->trace_evsel)
		return true;
	if (recording->other_trace)
		return fail(err, "%s holds %s trace, not CoreSight trace: read it with perf script",
			    session->name, recording->other_trace);
	if (recording->sample_count)
		return fail(err,
			    "%s holds %zu samples but no CoreSight trace: read it with perf "
			    "report, or record with -e cs_etm//",
			    session->name, recording->sample_count);
	return fail(err,
		    "%s holds no CoreSight trace and no samples, only %zu side-band records, "
		    "which perf script -D shows: record with -e cs_etm//",
		    session->name, recording->event_count);
}

bool session_follows_mismatch(const struct session *session)
{
	const struct snapshot *snapshot = session->recording->arm_snapshot;
	enum mismatch_choice choice = session->options->mismatch;
	return choice == MISMATCH_BY_INPUT ? snapshot && !snapshot->bare
					   : choice == MISMATCH_FOLLOW;
}

bool session_decode(struct session *session, void (*progress)(void *, uint64_t, uint64_t),
		    void *context, struct error *err)
{
	const struct session_options *options = session->options;
	struct decoder_options decoding = {
	    .engine = options->engine,
	    .follow_mismatch = session_follows_mismatch(session),
	    .gives_addresses = options->itrace.addresses,
	    .timeless = options->itrace.timeless,
	    .trust_stamps = options->itrace.trust_stamps,
	    .progress = progress,
	    .progress_context = context,
	};
	decoder_free(session->decoder);
	if (!session->pool)
		session->pool = pool_new(options->threads);
	session->decoder = decoder_new(session->recording, session->history, &decoding,
				       session->pool, session->notes, err);
	if (!session->decoder)
		return false;
	if ((options->filter.time || options->itrace.period_is_time) &&
	    decoder_has_kernel_stamps(session->decoder) &&
	    !decoder_has_trace_time(session->decoder))
		notes_add_cause(
		    session->notes, CAUSE_TIMES_FROM_RECORDS,
		    "times are those of AUX records, though the trace's timestamps are the "
		    "kernel's counter");
	bool timed = decoder_has_time(session->decoder) ||
		     (session->recording->timed && session->recording->sample_count);
	return timed || !options->filter.time ||
	       fail(err, "--time cannot be applied: the samples of %s have no times",
		    session->name);
}

bool session_decode_buffer(struct session *session, struct bytes trace, struct error *err)
{
	if (session->decoder)
		decoder_drop_trace(session->decoder);
	return bare_set_trace(session->recording, &session->options->bare, trace, err) &&
	       ((session->decoder && decoder_restart(session->decoder)) ||
		session_decode(session, NULL, NULL, err));
}

bool session_traces_kernel(const struct session *session)
{
	const struct evsel *evsel = session->recording->trace_evsel;
	return evsel && !evsel->exclude_kernel && !session->recording->arm_snapshot;
}

static bool load_while_warming_up(void *preloader)
{
	preloader_find_files(preloader);
	preloader_load_kernel_symbols(preloader);
	return preloader_help(preloader);
}

void session_load_symbols(const struct session *session)
{
	if (!session_traces_kernel(session))
		return;
	struct preloader preloader = {.images = session->images, .pool = session->pool};
	decoder_warm_up(session->decoder, load_while_warming_up, &preloader);
	preloader_close(&preloader);
}

void session_note_empty(const struct session *session)
{
	bool filtered =
	    filter_selects_code(session->filter) || filter_selects_context(session->filter);
	if (filtered && decoder_ledger(session->decoder)->instructions)
		notes_add(session->notes,
			  "nothing passed the filters: etmdecode info and report list what ran");
}

void session_stop(struct session *session)
{
	decoder_free(session->decoder);
	session->decoder = NULL;
}

void session_free(struct session *session)
{
	if (session->decoder)
		decoder_free(session->decoder);
	if (session->pool)
		pool_free(session->pool);
	if (session->history)
		history_free(session->history);
	if (session->images)
		image_set_free(session->images);
	if (session->found_files)
		found_files_free(session->found_files);
	manifest_free(session->manifest);
	filter_free(session->filter);
	if (session->recording)
		recording_free(session->recording);
	notes_free(session->notes);
	*session = (struct session){0};
}

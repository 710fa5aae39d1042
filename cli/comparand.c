#include "cli/comparand.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/lines.h"
#include "cli/outcome.h"
#include "cli/overwrite_guard.h"
#include "cli/progress.h"
#include "output/compare/from_script.h"
#include "output/compare/from_trace.h"
#include "output/compare/golden.h"
#include "perfio/snapshot/directory.h"

static enum status read_recording(struct comparand *comparand, const struct execution *other)
{
	struct execution *execution = &comparand->execution;
	struct itrace itrace = comparand->recording->itrace;
	if (!itrace_chooses_samples(&itrace)) {
		itrace.period = other ? other->period : 0;
		itrace.branches = !itrace.period || other->has_branches;
	}
	execution->one_thread = other && other->one_thread;

	struct error err;
	struct session session;
	bool ok = session_open(&session, comparand->recording, comparand->path, &err);
	session.one_of_several = comparand->one_of_several;
	ok = ok && session_need_trace(&session, &err) &&
	     progress_decode(&session, OUTPUT_AT_END, &err);
	message_set_threaded(false); /* the steps take the memory, so -j is no remedy */
	struct sampling sampling = {
	    .session = &session, .itrace = itrace, .ends_streams = !execution->exact};
	ok = ok && from_trace_read(execution, &sampling, &err);
	if (ok && comparand->output)
		ok = overwrite_guard_found(&session, comparand->output, &err);
	enum status status = STATUS_DONE;
	if (comparand->was_read && ok && decoder_outcome(session.decoder, &err) != DECODER_FAILED)
		progress_end();
	else
		status = outcome_finish(&session, ok ? NULL : &err);
	if (comparand->one_of_several || comparand->was_read || execution->has_dropped)
		session_free(&session);
	return status;
}

bool comparand_is_stream(const char *path)
{
	struct stat status;
	return !strcmp(path, "-") || (!stat(path, &status) && S_ISFIFO(status.st_mode));
}

static bool map_stream(const char *path, const char *name, struct bytes *text, struct error *err)
{
	int fd = strcmp(path, "-") != 0 ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	struct spill spill = {0};
	char buffer[1 << 16];
	ssize_t got = -1;
	bool ok = true;
	while (ok && fd >= 0 && (got = read(fd, buffer, sizeof buffer)) > 0)
		ok = memchr(buffer, 0, (size_t)got)
			 ? fail(err, "%s is not text: a recording must be a file here", name)
			 : spill_write(&spill, buffer, (size_t)got, err);
	ok = ok && (!got || fail(err, "cannot read %s: %s", name, strerror(errno))) &&
	     spill_map(&spill, text, err);
	spill_close(&spill);
	if (fd >= 0)
		close(fd);
	return ok;
}

bool comparand_is_recording(const char *path)
{
	enum {
		HEADER_SIZE = 64
	};
	struct stat status;
	struct bytes start;
	struct error told_later;
	if (comparand_is_stream(path))
		return false;
	if (snapshot_is_at(path) || (!stat(path, &status) && S_ISDIR(status.st_mode)))
		return true;
	if (!file_map(path, &start, &told_later))
		return false;
	bool binary = start.size && !lines_are_utf16(start) &&
		      memchr(start.data, 0, MIN(start.size, HEADER_SIZE));
	file_unmap(start);
	return binary;
}

static bool map_text(struct comparand *comparand, struct error *err)
{
	return comparand_is_stream(comparand->path)
		   ? map_stream(comparand->path, comparand->execution.name, &comparand->text, err)
		   : file_map(comparand->path, &comparand->text, err);
}

static enum status read_text(struct comparand *comparand)
{
	struct execution *execution = &comparand->execution;
	const char *path = comparand->path;
	struct error err;
	struct notes *notes = notes_new();
	bool ok = (comparand->was_read || map_text(comparand, &err)) &&
		  (comparand->must_be_golden || golden_is(comparand->text)
		       ? golden_parse(execution, comparand->text, &err)
		       : from_script_parse(execution, comparand->text, notes, &err));
	if (ok && comparand->exact && !execution->exact)
		ok = fail(&err, "%s has no times or ids: write it with --update --exact", path);
	else if (ok && execution->exact && !comparand->exact)
		ok = fail(&err, "%s was written with --exact: give that here too", path);
	size_t count;
	const char *const *said = notes_list(notes, &count);
	for (size_t i = 0; !comparand->was_read && i < count; i++)
		message_say("%s", said[i]);
	notes_free(notes);
	if (!execution->has_dropped) {
		file_unmap(comparand->text);
		comparand->text = (struct bytes){0};
	}
	return ok ? STATUS_DONE : message_failure(&err);
}

enum status comparand_read(struct comparand *comparand, const struct execution *other)
{
	bool can_read_again = !comparand->recording || !comparand_is_stream(comparand->path);
	execution_free(&comparand->execution);
	comparand->execution = (struct execution){
	    .name = strcmp(comparand->path, "-") != 0 ? comparand->path : "standard input",
	    .exact = comparand->exact,
	    .streams = can_read_again && !comparand->output && !comparand->was_read,
	    .ignored = other ? execution_lacks(other) : 0,
	};
	enum status status =
	    comparand->recording ? read_recording(comparand, other) : read_text(comparand);
	comparand->was_read = true;
	return status;
}

void comparand_free(struct comparand *comparand)
{
	execution_free(&comparand->execution);
	file_unmap(comparand->text);
}

/* Begins and ends a perf.data. */
#include "perfio/write/writer_parts.h"

struct writer *writer_new(struct output *output, const struct writer_plan *plan,
			  struct notes *notes)
{
	struct writer *writer = memory_zeroed(1, sizeof *writer);
	writer->plan = *plan;
	writer->output = output;
	writer->notes = notes;
	writer_make_evsels(writer);
	writer_begin_container(writer);
	return writer;
}

bool writer_failed(const struct writer *writer)
{
	return writer->failed;
}

bool writer_finish(struct writer *writer, struct error *err)
{
	writer_end_round(writer);
	writer_flush(writer);
	writer_end_container(writer);
	bool ok = !writer->failed || fail(err, "%s", writer->failure.message);
	text_free(&writer->buffer);
	vec_free(&writer->evsels);
	arena_free(&writer->arena);
	free(writer);
	return ok;
}

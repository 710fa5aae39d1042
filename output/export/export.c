#include "output/export/export.h"

extern const struct export_format autofdo_format, llvm_format, bolt_format, lcov_format;
extern const struct export_format old_autofdo_format;
extern const struct export_format folded_format, flamegraph_format, perfetto_format;
extern const struct export_format perfetto_protobuf_format;

const struct export_format *const export_formats[] = {
    &autofdo_format, &llvm_format,       &bolt_format,     &old_autofdo_format,       &lcov_format,
    &folded_format,  &flamegraph_format, &perfetto_format, &perfetto_protobuf_format, NULL,
};

const struct export_format *export_find(const char *name, struct error *err)
{
	for (const struct export_format *const *format = export_formats; *format; format++)
		if (!strcmp((*format)->name, name))
			return *format;
	struct text names = {0};
	for (const struct export_format *const *format = export_formats; *format; format++)
		text_printf(&names, "%s%s", names.size ? ", " : "", (*format)->name);
	error_set(err, "'%s' is not one of %s", name, text_terminated(&names));
	text_free(&names);
	return NULL;
}

static bool recognises(const struct export_format *format, struct bytes bytes)
{
	struct saved saved;
	struct error ignored;
	bool known = saved_open(&saved, "", bytes, &ignored) && format->recognises(&saved);
	saved_close(&saved);
	return known;
}

const struct export_format *export_recognise(struct bytes bytes)
{
	for (const struct export_format *const *format = export_formats; *format; format++)
		if ((*format)->recognises && recognises(*format, bytes))
			return *format;
	return NULL;
}

bool export_add_saved(const struct export_format *format, void *profile, const char *name,
		      struct bytes bytes, struct error *err)
{
	if (!format->add_saved)
		return fail(err, "%s profiles cannot be merged: export the recordings together",
			    format->name);
	struct saved saved;
	bool ok = saved_open(&saved, name, bytes, err) && format->add_saved(profile, &saved, err);
	saved_close(&saved);
	return ok;
}

bool export_flush(struct export_job *job, struct error *err)
{
	size_t size = job->out.size;
	job->out.size = 0;
	return output_write(job->output, job->out.data, size, err);
}

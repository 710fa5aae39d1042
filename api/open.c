/* Opening and closing a recording. */
#include "api/arguments.h"
#include "api/handle.h"

static bool take_options(struct etm_recording *recording, const struct etm_options *options,
			 struct error *err)
{
	if (options->size > sizeof *options)
		return fail(err, "the options are newer than this library, %s: upgrade it",
			    etm_version());
	if (options->size < sizeof *options)
		return fail(err, "set the options' size to sizeof(struct etm_options)");
	if (options->flags & ~(uint64_t)(ETM_COPY_FILES | ETM_USE_ENVIRONMENT))
		return fail(err, "the options have a flag that this library, %s, does not know",
			    etm_version());
	recording->host = (struct host){
	    .copies_files = options->flags & ETM_COPY_FILES,
	    .hides_environment = !(options->flags & ETM_USE_ENVIRONMENT),
	    .out_of_memory = options->out_of_memory,
	};
	return !options->arguments || arguments_parse(options->arguments, &recording->options,
						      &recording->strings.strings, err);
}

/* The path is NULL for trace in memory. */
struct origin {
	const char *path;
	const struct etm_code *code;
	size_t count;
};

static bool check_code(const struct etm_code *code, size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t last = code[i].address + (code[i].size - 1);
		if (!code[i].bytes || !code[i].size || last < code[i].address)
			return fail(err, "code %zu has no bytes, or runs past the last address", i);
		for (size_t j = 0; j < i; j++)
			if (code[j].address <= last &&
			    code[i].address <= code[j].address + (code[j].size - 1))
				return fail(err, "code %zu overlaps code %zu", i, j);
	}
	return true;
}

static bool open_session(struct etm_recording *recording, struct origin origin, struct error *err)
{
	if (origin.path)
		return session_open(&recording->session, &recording->options,
				    names_keep(&recording->strings, origin.path), err);
	recording->from_memory = true;
	recording->options.threads = MAX(recording->options.threads, 1);
	struct snapshot_dump *dumps = memory_zeroed(origin.count, sizeof *dumps);
	for (size_t i = 0; i < origin.count; i++) {
		const struct etm_code *code = &origin.code[i];
		dumps[i] = (struct snapshot_dump){
		    .name = names_keep(&recording->strings, code->name ? code->name : "[memory]"),
		    .address = code->address,
		    .bytes = {code->bytes, code->size},
		};
	}
	bool ok =
	    session_open_code(&recording->session, &recording->options, dumps, origin.count, err);
	free(dumps);
	return ok;
}

static int load(struct etm_recording *recording, struct origin origin,
		const struct etm_options *options)
{
	HANDLE_HOST(recording);
	struct error err;
	if (!take_options(recording,
			  options ? options : &(struct etm_options){.size = sizeof *options},
			  &err) ||
	    !check_code(origin.code, origin.count, &err))
		return handle_fail(ETM_ERROR_USAGE, "%s", err.message);
	if (!open_session(recording, origin, &err))
		return handle_fail(ETM_ERROR_INPUT, "%s", err.message);
	size_t count;
	const struct thread_state *states =
	    history_thread_states(recording->session.history, &count);
	for (size_t i = 0; i < count; i++)
		handle_thread_index(recording, &states[i]);
	return ETM_OK;
}

static int open_from(struct origin origin, const struct etm_options *options,
		     struct etm_recording **result)
{
	struct etm_recording *recording = memory_zeroed(1, sizeof *recording);
	int status = load(recording, origin, options);
	if (status == ETM_OK)
		*result = recording;
	else
		etm_close(recording);
	return status;
}

int etm_open(const char *path, const struct etm_options *options, struct etm_recording **recording)
{
	if (recording)
		*recording = NULL;
	if (!path || !recording)
		return handle_fail(ETM_ERROR_USAGE, "etm_open: %s is NULL",
				   path ? "recording" : "path");
	return open_from((struct origin){.path = path}, options, recording);
}

int etm_open_memory(const struct etm_code *code, size_t count, const struct etm_options *options,
		    struct etm_recording **recording)
{
	if (recording)
		*recording = NULL;
	if ((count && !code) || !recording)
		return handle_fail(ETM_ERROR_USAGE, "etm_open_memory: %s is NULL",
				   recording ? "code" : "recording");
	return open_from((struct origin){.code = code, .count = count}, options, recording);
}

void etm_close(struct etm_recording *recording)
{
	if (!recording)
		return;
	const struct host *outer = host_enter(&recording->host);
	sampler_free(recording->pass.sampler);
	session_free(&recording->session);
	host_enter(outer);
	names_free(&recording->strings);
	vec_free(&recording->threads);
	table_free(&recording->thread_indexes);
	vec_free(&recording->mappings);
	vec_free(&recording->notes);
	free(recording);
}

#include "session/options.h"

#include <unistd.h>

#include "base/number.h"

#define AT(member) offsetof(struct session_options, member)

static bool set_input(void *path, const char *value, struct error *err)
{
	if (*(const char **)path)
		return fail(err, "an input was already given");
	return option_set_string(path, value, err);
}

static bool set_nothing(void *target, const char *value, struct error *err)
{
	(void)target, (void)value, (void)err;
	return true;
}

/* The path stays in the argument, which is cut at the @. */
static bool add_image(void *target, const char *value, struct error *err)
{
	struct given_images *images = target;
	if (images->count == GIVEN_IMAGES_MAX)
		return fail(err, "the limit is %d images", GIVEN_IMAGES_MAX);
	struct given_image *image = &images->items[images->count++];
	char *mark = strrchr(value, '@');
	image->path = value;
	image->has_address = mark && access(value, F_OK);
	if (!image->has_address)
		return true;
	if (!number_parse(mark + 1, 16, &image->address))
		return fail(err, "'%s' is not a hexadecimal address", mark + 1);
	*mark = '\0';
	return true;
}

static bool add_symdir(void *target, const char *value, struct error *err)
{
	struct symdir_folders *folders = target;
	if (folders->count == COUNT_OF(folders->items))
		return fail(err, "the limit is %zu folders", folders->count);
	folders->items[folders->count++] = value;
	return true;
}

static bool set_trace_id(void *target, const char *value, struct error *err)
{
	struct selection *selection = target;
	uint64_t id;
	if (!number_parse(value, strpbrk(value, "xX") ? 16 : 10, &id) || id > INT8_MAX)
		return fail(err, "'%s' is not a trace ID, such as 0x10 or 16", value);
	selection->has_trace_id = true;
	selection->trace_id = (uint8_t)id;
	return true;
}

static const struct option_row input_rows[] = {
    {"input", 'i', "FILE", "the recording, or - for standard input (default: perf.data)", set_input,
     AT(input)},
    {"symfs", 0, "DIR", "look for binaries under this folder", option_set_string, AT(images.symfs)},
    {"symdir", 0, "DIR",
     "look for binaries by build-id anywhere under this folder; may be repeated", add_symdir,
     AT(images.symdirs)},
    {"buildid-dir", 0, "DIR", "the build-id cache (default: ~/.debug)", option_set_string,
     AT(images.buildid_dir)},
    {"vmlinux", 'k', "FILE", "the kernel's code and symbols", option_set_string,
     AT(images.vmlinux)},
    {"kallsyms", 0, "FILE", "the kernel's symbols", option_set_string, AT(images.kallsyms)},
    {"image", 0, "ELF[@ADDRESS]",
     "symbols and code for an Arm snapshot or a bare buffer; may be repeated", add_image,
     AT(images.given)},
    {"buffer", 0, "NAME", "read only this buffer of an Arm snapshot", option_set_string,
     AT(selection.buffer)},
    {"trace-id", 0, "ID", "read only the trace with this ID", set_trace_id, AT(selection)},
    BARE_OPTION_ROWS(AT(bare)),
    {"demangle", 0, NULL, "demangle C++ and Rust names (the default)", option_set_false,
     AT(images.keep_mangled)},
    {"no-demangle", 0, NULL, "show names as the binaries have them", option_set_true,
     AT(images.keep_mangled)},
    {"force", 'f', NULL, "read files of any owner, as is always done", set_nothing, 0},
};

const struct option_group session_options_input = OPTION_GROUP("Input", input_rows);

static bool set_engine(void *engine, const char *value, struct error *err)
{
	static const char *const names[] = {[ENGINE_AUTO] = "auto",
					    [ENGINE_NATIVE] = "native",
					    [ENGINE_OPENCSD] = "opencsd",
					    [ENGINE_VERIFY] = "verify"};
	int chosen = option_choose(value, names, COUNT_OF(names), err);
	if (chosen >= 0)
		*(enum engine_choice *)engine = (enum engine_choice)chosen;
	return chosen >= 0;
}

static bool set_mismatch(void *mismatch, const char *value, struct error *err)
{
	static const char *const names[] = {"stop", "follow"};
	int chosen = option_choose(value, names, COUNT_OF(names), err);
	*(enum mismatch_choice *)mismatch = chosen ? MISMATCH_FOLLOW : MISMATCH_STOP;
	return chosen >= 0;
}

static const struct option_row decoding_rows[] = {
    {"engine", 0, "ENGINE",
     "auto (the default), native, opencsd, or verify, which runs both and stops at a difference",
     set_engine, AT(engine)},
    {"mismatch", 0, "WHAT",
     "stop at code that the trace contradicts, or follow it (default: follow only in Arm "
     "snapshots)",
     set_mismatch, AT(mismatch)},
    {"jobs", 'j', "N", "use N threads (default: one for each core)", option_set_count, AT(threads)},
    {"strict", 0, NULL, "exit with 1 if any trace was lost", option_set_true, AT(strict)},
};

const struct option_group session_options_decoding = OPTION_GROUP("Decoding", decoding_rows);

static bool set_itrace(void *itrace, const char *value, struct error *err)
{
	return itrace_parse(itrace, value ? value : "", err);
}

static bool set_clock(void *itrace, const char *value, struct error *err)
{
	const char *other = value + strspn(value, "TZ, ");
	if (*other)
		return fail(err, "'%c' is not supported here: this command takes T and Z", *other);
	return itrace_parse(itrace, value, err);
}

static const struct option_row itrace_rows[] = {
    {"itrace", 0, "[LETTERS]", "which samples to make from the trace", set_itrace, AT(itrace)},
};

static const struct option_row clock_rows[] = {
    {"itrace", 0, "T|Z", "T takes the trace's timestamps for kernel time, and Z ignores them",
     set_clock, AT(itrace)},
};

const struct option_group session_options_itrace = OPTION_GROUP("Decoding", itrace_rows);
const struct option_group session_options_clock = OPTION_GROUP("Decoding", clock_rows);

bool session_options_itrace_letter(size_t index, const char **term, const char **meaning)
{
	static const char *const letters[][2] = {
	    {"b", "branches (the default)"},
	    {"c, r", "only calls, only returns"},
	    {"i[PERIOD]", "every PERIOD-th instruction (default: 100000); i1i gives all"},
	    {"e", "a line wherever trace was lost, or gives an address but no instructions"},
	    {"l[N], g[N]", "a branch stack (64) or call chain (16) on each i sample"},
	    {"L[N], G[N]", "the same on recorded samples"},
	    {"sN", "skip the first N samples"},
	    {"T", "take the trace's timestamps for kernel time"},
	    {"Z", "ignore timestamps"},
	};
	if (index >= COUNT_OF(letters))
		return false;
	*term = letters[index][0];
	*meaning = letters[index][1];
	return true;
}

static const struct option_row filter_rows[] = {
    {"cpu", 'C', "LIST", "only these CPUs, as in 0,2-3", option_set_string, AT(filter.cpus)},
    {"pid", 0, "LIST", "only these processes", option_set_string, AT(filter.pids)},
    {"tid", 0, "LIST", "only these threads", option_set_string, AT(filter.tids)},
    {"comms", 'c', "LIST", "only threads with these names", option_set_string, AT(filter.comms)},
    {"dsos", 'd', "LIST", "only these binaries, by path or base name", option_set_string,
     AT(filter.dsos)},
    {"symbols", 'S', "LIST", "only these functions, as names or globs, or hexadecimal addresses",
     option_set_string, AT(filter.symbols)},
    {"addr-range", 0, "BYTES", "widen each address in --symbols to that many bytes",
     option_set_string, AT(filter.address_range)},
    {"time", 0, "RANGES", "only START,STOP in seconds, or a share such as 10%/2 or 0%-10%",
     option_set_string, AT(filter.time)},
};

const struct option_group session_options_filters = OPTION_GROUP("Filters", filter_rows);

static const struct option_row tail_call_rows[] = {
    {"nest-tail-calls", 0, NULL,
     "let a call include what it tail-calls, and count PLT stubs as their targets", option_set_true,
     AT(nest_tail_calls)},
};

const struct option_group session_options_tail_calls = OPTION_GROUP("Output", tail_call_rows);

static const struct option_row inline_rows[] = {
    {"inline", 0, NULL, "show inlined functions, and let --symbols name them", option_set_true,
     AT(filter.inlined)},
};

const struct option_group session_options_inline = OPTION_GROUP("Output", inline_rows);

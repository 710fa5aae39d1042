/* The text profiles of create_gcov and of llvm-profgen: lists, each after its length. */
#include <ctype.h>

#include "base/number.h"
#include "output/export/branch_profile.h"

#define RANGE_MARK "-"
#define BRANCH_MARK "->"
#define COMMENT "//"
#define BUILD_ID_COMMENT COMMENT " build_id: "

static void write_list(struct text *out, const struct table *table, const char *mark,
		       bool from_outside)
{
	struct pair *pairs = pairs_sorted(table);
	size_t first = 0;
	while (!from_outside && first < table->count && !pairs[first].from)
		first++;
	text_printf(out, "%zu\n", table->count - first);
	for (const struct pair *pair = pairs + first; pair < pairs + table->count; pair++) {
		text_hex(out, pair->from, 0);
		text_string(out, mark);
		text_hex(out, pair->to, 0);
		text_char(out, ':');
		text_decimal(out, pair->count, 0);
		text_char(out, '\n');
	}
	free(pairs);
}

static bool read_length(struct saved *saved, const char *line, uint64_t *length, struct error *err)
{
	if (!line)
		return saved_fault(saved, err,
				   "the profile ends before its next list: it is cut short");
	return number_parse(line, 10, length) ||
	       saved_fault(saved, err, "expected the length of a list, not '%.40s'", line);
}

/* `line` holds the list's length. */
static bool read_list(struct saved *saved, const char *line, const char *mark, struct table *table,
		      struct error *err)
{
	uint64_t length = 0, from, to, count;
	if (!read_length(saved, line, &length, err))
		return false;
	for (; length; length--) {
		const char *at = line = saved_next_line(saved);
		if (!line)
			return saved_fault(saved, err, "the list lacks %llu lines: it is cut short",
					   (unsigned long long)length);
		if (!number_read(&at, 16, &from) || !saved_skip(&at, mark) ||
		    !number_read(&at, 16, &to) || !saved_skip(&at, ":") ||
		    !number_parse(at, 10, &count))
			return saved_fault(saved, err, "expected FROM%sTO:COUNT, not '%.60s'", mark,
					   line);
		if (to < from && !strcmp(mark, RANGE_MARK))
			return saved_fault(saved, err, "the range ends before it starts");
		if (!saved_add(saved, &table_insert(table, from, to)->number, count, err))
			return false;
	}
	return true;
}

/* How many lists come before the first comment or the end, up to 3. */
static unsigned count_lists(struct saved *saved)
{
	unsigned lists = 0;
	uint64_t length;
	for (const char *line; lists < 3 && (line = saved_next_line(saved));) {
		if (number_parse(line, 10, &length))
			lists++;
		else if (!lists)
			break;
	}
	return lists;
}

static bool autofdo_add_trace(void *profile, const struct session *session, struct error *err)
{
	(void)err;
	branch_profile_add_trace(profile, session, "create_gcov");
	return true;
}

static bool autofdo_recognises(struct saved *saved)
{
	return count_lists(saved) == 3;
}

static bool read_no_addresses(struct saved *saved, struct error *err)
{
	uint64_t length = 0;
	return read_length(saved, saved_next_line(saved), &length, err) &&
	       (!length ||
		saved_fault(saved, err, "sampled addresses cannot be added to exact counts"));
}

static bool parse_build_id(const char *hex, struct build_id_text *id)
{
	saved_skip(&hex, "0x");
	size_t length = strlen(hex);
	if (length >= sizeof id->hex || hex[strspn(hex, "0123456789abcdefABCDEF")])
		return false;
	for (size_t i = 0; i <= length; i++)
		id->hex[i] = (char)tolower(hex[i]);
	return true;
}

/* Finds the binary that the comments after its lists name; NULL if --binary excludes it. */
static bool read_names(struct branch_profile *profile, struct saved *saved,
		       struct binary_profile **binary, struct error *err)
{
	struct build_id_text id = {{0}};
	const char *at = saved_next_line(saved);
	if (at && saved_skip(&at, BUILD_ID_COMMENT)) {
		if (!parse_build_id(at, &id))
			return saved_fault(saved, err, "'%.60s' is not a build-id", at);
		at = saved_next_line(saved);
	}
	if (!at || !saved_skip(&at, COMMENT " "))
		return saved_fault(saved, err,
				   "expected '" COMMENT " PATH', which names the binary");
	*binary = branch_profile_binary(profile, at, id.hex);
	return true;
}

static bool add_table(const struct saved *saved, struct table *sum, const struct table *more,
		      struct error *err)
{
	for (struct table_entry *entry = NULL; (entry = table_next(more, entry));)
		if (!saved_add(saved, &table_insert(sum, entry->key, entry->subkey)->number,
			       entry->number, err))
			return false;
	return true;
}

static bool read_binary(struct branch_profile *profile, struct saved *saved, const char *line,
			struct error *err)
{
	struct table ranges = {0}, branches = {0};
	struct binary_profile *binary = NULL;
	bool ok = read_list(saved, line, RANGE_MARK, &ranges, err) &&
		  read_no_addresses(saved, err) &&
		  read_list(saved, saved_next_line(saved), BRANCH_MARK, &branches, err) &&
		  read_names(profile, saved, &binary, err) &&
		  (!binary || (add_table(saved, &binary->ranges, &ranges, err) &&
			       add_table(saved, &binary->branches, &branches, err)));
	table_free(&ranges);
	table_free(&branches);
	return ok;
}

static bool autofdo_add_saved(void *profile, struct saved *saved, struct error *err)
{
	const char *line = saved_next_line(saved);
	do {
		if (!read_binary(profile, saved, line, err))
			return false;
	} while ((line = saved_next_line(saved)));
	return true;
}

static bool autofdo_finish(void *context, struct error *err)
{
	struct branch_profile *profile = context;
	struct text *out = &profile->job->out;
	if (!branch_profile_settle(profile, err))
		return false;
	vec_each (each, &profile->binaries) {
		const struct binary_profile *binary = *each;
		write_list(out, &binary->ranges, RANGE_MARK, true);
		text_string(out, "0\n");
		write_list(out, &binary->branches, BRANCH_MARK, false);
		if (binary->build_id.hex[0])
			text_printf(out, BUILD_ID_COMMENT "0x%s\n", binary->build_id.hex);
		text_printf(out, COMMENT " %s\n\n", binary->path);
	}
	if (profile->binaries.count > 1)
		notes_add(
		    profile->job->notes,
		    "the profile holds %zu binaries, and create_gcov reads only the first, %s: "
		    "pick another with --binary, here or in merge",
		    profile->binaries.count, profile->binaries.items[0]->path);
	return true;
}

const struct export_format autofdo_format = {
    .name = "autofdo",
    .summary = "ranges and branches of each binary, for create_gcov --profiler=text",
    .takes_binary = true,
    .start = branch_profile_start,
    .add_trace = autofdo_add_trace,
    .recognises = autofdo_recognises,
    .add_saved = autofdo_add_saved,
    .finish = autofdo_finish,
    .free = branch_profile_free,
};

static bool llvm_add_trace(void *profile, const struct session *session, struct error *err)
{
	(void)err;
	branch_profile_add_trace(profile, session, "llvm-profgen");
	return true;
}

static bool llvm_recognises(struct saved *saved)
{
	return count_lists(saved) == 2;
}

static bool llvm_add_saved(void *profile, struct saved *saved, struct error *err)
{
	struct binary_profile *binary = branch_profile_nameless(profile, err);
	return binary &&
	       read_list(saved, saved_next_line(saved), RANGE_MARK, &binary->ranges, err) &&
	       read_list(saved, saved_next_line(saved), BRANCH_MARK, &binary->branches, err) &&
	       (!saved_next_line(saved) ||
		saved_fault(saved, err, "expected the end, after the list of branches"));
}

static bool llvm_finish(void *context, struct error *err)
{
	struct branch_profile *profile = context;
	const struct binary_profile *binary = branch_profile_settle_one(profile, "llvm", err);
	if (binary) {
		write_list(&profile->job->out, &binary->ranges, RANGE_MARK, true);
		write_list(&profile->job->out, &binary->branches, BRANCH_MARK, true);
	}
	return binary;
}

const struct export_format llvm_format = {
    .name = "llvm",
    .summary = "the same of one binary, for llvm-profgen --unsymbolized-profile --use-offset=false",
    .takes_binary = true,
    .start = branch_profile_start,
    .add_trace = llvm_add_trace,
    .recognises = llvm_recognises,
    .add_saved = llvm_add_saved,
    .finish = llvm_finish,
    .free = branch_profile_free,
};

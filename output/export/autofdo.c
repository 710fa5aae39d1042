/*
 * The text profiles of create_gcov and of llvm-profgen: lists, each after its length.
 *
 * create_gcov takes file offsets. Where they are not the ELF addresses, comments give the segments,
 * so that merge can add up at ELF addresses. Lists with no such comment hold ELF addresses.
 */
#include <ctype.h>
#include <inttypes.h>

#include "base/number.h"
#include "output/export/branch_profile.h"

#define RANGE_MARK "-"
#define BRANCH_MARK "->"
#define COMMENT "//"
#define BUILD_ID_COMMENT COMMENT " build_id: "
#define SEGMENT_COMMENT COMMENT " segment: "

/* They are in order. */
static void write_list(struct text *out, const pair_list *pairs, const char *mark,
		       bool from_outside)
{
	size_t first = 0;
	while (!from_outside && first < pairs->count && !pairs->items[first].from)
		first++;
	text_printf(out, "%zu\n", pairs->count - first);
	for (size_t i = first; i < pairs->count; i++) {
		const struct pair *pair = &pairs->items[i];
		text_hex(out, pair->from, 0);
		text_string(out, mark);
		text_hex(out, pair->to, 0);
		text_char(out, ':');
		text_decimal(out, pair->count, 0);
		text_char(out, '\n');
	}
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

static bool add_segments(struct binary_profile *binary, const struct segments *more,
			 struct error *err)
{
	vec_each (segment, &more->list)
		if (!segments_add(&binary->segments, *segment))
			return fail(err,
				    "the offsets of %s mean different things in two inputs: add up "
				    "only one build, in one format",
				    binary->path);
	return true;
}

static bool take_segments(const struct session *session, struct image *image,
			  struct binary_profile *binary, enum offset_origin origin,
			  struct error *err)
{
	struct segments segments = segments_of(image, origin);
	if (!segments.list.count && !strcmp(image_name(image), "[kernel.kallsyms]"))
		notes_add(session->notes,
			  "the kernel is profiled at the addresses where it ran, which create_gcov "
			  "cannot use: pass --vmlinux FILE");
	bool ok = add_segments(binary, &segments, err);
	vec_free(&segments.list);
	return ok;
}

static bool take_file_offsets(const struct session *session, struct image *image,
			      struct binary_profile *binary, struct error *err)
{
	struct segments now = segments_of(image, ORIGIN_FILE);
	struct segments old = segments_of(image, ORIGIN_FIRST_SEGMENT);
	if (now.list.count && old.list.count && now.list.items->offset != old.list.items->offset)
		notes_add(session->notes,
			  "create_gcov 0.19 misreads the file offsets of %s: for that version, use "
			  "--format=autofdo-0.19",
			  image_name(image));
	vec_free(&now.list);
	vec_free(&old.list);
	return take_segments(session, image, binary, ORIGIN_FILE, err);
}

static bool take_old_offsets(const struct session *session, struct image *image,
			     struct binary_profile *binary, struct error *err)
{
	return take_segments(session, image, binary, ORIGIN_FIRST_SEGMENT, err);
}

static bool autofdo_add_trace(void *profile, const struct session *session, struct error *err)
{
	return branch_profile_add_trace(
	    profile, session, (struct image_needs){"create_gcov", take_file_offsets}, err);
}

static bool old_autofdo_add_trace(void *profile, const struct session *session, struct error *err)
{
	return branch_profile_add_trace(profile, session,
					(struct image_needs){"create_gcov", take_old_offsets}, err);
}

/*
 * Moves each pair between addresses and offsets. 0, for outside the binary, stays. False if some
 * lie in no segment: such a target becomes 0, and any other such pair is left out.
 */
static bool convert(pair_list *pairs, const struct segments *segments,
		    bool (*move)(const struct segments *, uint64_t *), bool are_branches)
{
	if (!segments_shift(segments))
		return true;
	size_t count = 0;
	bool whole = true;
	vec_each (pair, pairs) {
		uint64_t from = pair->from, to = pair->to;
		bool has_from = (are_branches && !from) || move(segments, &from);
		bool has_to = (are_branches && !to) || move(segments, &to);
		if (has_from && (are_branches || (has_to && from <= to)))
			pairs->items[count++] = (struct pair){from, has_to ? to : 0, pair->count};
		whole = whole && has_from && has_to && (are_branches || from <= to);
	}
	pairs->count = count;
	return whole;
}

static bool convert_lists(struct binary_profile *binary,
			  bool (*move)(const struct segments *, uint64_t *))
{
	bool ranges_whole = convert(&binary->ranges.list, &binary->segments, move, false);
	return convert(&binary->branches.list, &binary->segments, move, true) && ranges_whole;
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

static bool parse_segment(const char *at, struct segment *segment)
{
	return saved_skip(&at, "offset 0x") && number_read(&at, 16, &segment->offset) &&
	       saved_skip(&at, " address 0x") && number_read(&at, 16, &segment->address) &&
	       saved_skip(&at, " size 0x") && number_parse(at, 16, &segment->size);
}

/* Reads the comments after a binary's lists, and finds that binary; NULL if --binary excludes it.
 */
static bool read_comments(struct branch_profile *profile, struct saved *saved,
			  struct segments *segments, struct binary_profile **binary,
			  struct error *err)
{
	struct build_id_text id = {{0}};
	const char *at;
	while ((at = saved_next_line(saved)) && saved_skip(&at, SEGMENT_COMMENT)) {
		struct segment segment;
		if (!parse_segment(at, &segment) || !segments_add(segments, segment))
			return saved_fault(saved, err, "'%.80s' is not a segment of its own", at);
	}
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

static bool add_pairs(const struct saved *saved, struct table *sum, const pair_list *more,
		      struct error *err)
{
	vec_each (pair, more)
		if (!saved_add(saved, &table_insert(sum, pair->from, pair->to)->number, pair->count,
			       err))
			return false;
	return true;
}

static bool add_binary(const struct saved *saved, struct binary_profile *sum,
		       struct binary_profile *more, struct error *err)
{
	struct error conflict;
	pairs_add_table(&more->ranges.list, &more->ranges.saved);
	pairs_add_table(&more->branches.list, &more->branches.saved);
	return (convert_lists(more, segments_to_address) ||
		saved_fault(saved, err, "some offsets of %s lie in none of its segments",
			    sum->path)) &&
	       (add_segments(sum, &more->segments, &conflict) ||
		saved_fault(saved, err, "%s", conflict.message)) &&
	       add_pairs(saved, &sum->ranges.saved, &more->ranges.list, err) &&
	       add_pairs(saved, &sum->branches.saved, &more->branches.list, err);
}

static bool read_binary(struct branch_profile *profile, struct saved *saved, const char *line,
			struct error *err)
{
	struct binary_profile read = {0}, *sum = NULL;
	bool ok =
	    read_list(saved, line, RANGE_MARK, &read.ranges.saved, err) &&
	    read_no_addresses(saved, err) &&
	    read_list(saved, saved_next_line(saved), BRANCH_MARK, &read.branches.saved, err) &&
	    read_comments(profile, saved, &read.segments, &sum, err) &&
	    (!sum || add_binary(saved, sum, &read, err));
	binary_profile_release(&read);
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

static bool write_binary(struct branch_profile *profile, struct binary_profile *binary,
			 struct error *err)
{
	struct text *out = &profile->job->out;
	bool whole = convert_lists(binary, segments_to_offset);
	if (!whole && !profile->from_trace)
		return fail(err,
			    "no profile was written: one with no segment comments has "
			    "addresses that %s does not: export that one again",
			    binary->path);
	if (!whole)
		notes_add(profile->job->notes, "code that ran outside the file of %s is left out",
			  binary->path);
	pairs_sort(&binary->ranges.list);
	pairs_sort(&binary->branches.list);
	write_list(out, &binary->ranges.list, RANGE_MARK, true);
	text_string(out, "0\n");
	write_list(out, &binary->branches.list, BRANCH_MARK, false);
	if (segments_shift(&binary->segments))
		vec_each (segment, &binary->segments.list)
			text_printf(out,
				    SEGMENT_COMMENT "offset 0x%" PRIx64 " address 0x%" PRIx64
						    " size 0x%" PRIx64 "\n",
				    segment->offset, segment->address, segment->size);
	if (binary->build_id.hex[0])
		text_printf(out, BUILD_ID_COMMENT "0x%s\n", binary->build_id.hex);
	text_printf(out, COMMENT " %s\n\n", binary->path);
	return true;
}

static bool autofdo_finish(void *context, struct error *err)
{
	struct branch_profile *profile = context;
	if (!branch_profile_settle(profile, err))
		return false;
	vec_each (binary, &profile->binaries)
		if (!write_binary(profile, *binary, err))
			return false;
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

/* merge reads it as autofdo, and keeps its offsets. */
const struct export_format old_autofdo_format = {
    .name = "autofdo-0.19",
    .summary = "the same for create_gcov 0.19, where a kernel or what lld linked differs",
    .takes_binary = true,
    .start = branch_profile_start,
    .add_trace = old_autofdo_add_trace,
    .finish = autofdo_finish,
    .free = branch_profile_free,
};

static bool llvm_add_trace(void *profile, const struct session *session, struct error *err)
{
	return branch_profile_add_trace(profile, session,
					(struct image_needs){"llvm-profgen", NULL}, err);
}

static bool llvm_recognises(struct saved *saved)
{
	return count_lists(saved) == 2;
}

static bool llvm_add_saved(void *profile, struct saved *saved, struct error *err)
{
	struct binary_profile *binary = branch_profile_nameless(profile, err);
	return binary &&
	       read_list(saved, saved_next_line(saved), RANGE_MARK, &binary->ranges.saved, err) &&
	       read_list(saved, saved_next_line(saved), BRANCH_MARK, &binary->branches.saved,
			 err) &&
	       (!saved_next_line(saved) ||
		saved_fault(saved, err, "expected the end, after the list of branches"));
}

static bool llvm_finish(void *context, struct error *err)
{
	struct branch_profile *profile = context;
	const struct binary_profile *binary = branch_profile_settle_one(profile, "llvm", err);
	if (binary) {
		write_list(&profile->job->out, &binary->ranges.list, RANGE_MARK, true);
		write_list(&profile->job->out, &binary->branches.list, BRANCH_MARK, true);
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

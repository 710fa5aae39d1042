/* The pre-aggregated profile of perf2bolt: B FROM TO COUNT MISPREDICTED, and F FROM TO COUNT. */
#include "base/number.h"
#include "output/export/branch_profile.h"

static bool add_trace(void *profile, const struct session *session, struct error *err)
{
	return branch_profile_add_trace(profile, session, (struct image_needs){0}, err);
}

static bool read_field(const char **at, int base, uint64_t *value)
{
	size_t blanks = strspn(*at, " \t");
	*at += blanks;
	return blanks && number_read(at, base, value);
}

static bool parse_line(const char *line, struct pair *pair, uint64_t *mispredicted)
{
	const char *at = line + 1;
	*mispredicted = 0;
	return (*line == 'B' || *line == 'F') && read_field(&at, 16, &pair->from) &&
	       read_field(&at, 16, &pair->to) && read_field(&at, 10, &pair->count) &&
	       (*line == 'F' || read_field(&at, 10, mispredicted)) && !*at;
}

static bool recognises(struct saved *saved)
{
	struct pair pair;
	uint64_t mispredicted;
	const char *line = saved_next_line(saved);
	return line && parse_line(line, &pair, &mispredicted);
}

static bool add_saved(void *profile, struct saved *saved, struct error *err)
{
	struct binary_profile *binary = branch_profile_nameless(profile, err);
	if (!binary)
		return false;
	for (const char *line; (line = saved_next_line(saved));) {
		struct pair pair;
		uint64_t mispredicted;
		if (!parse_line(line, &pair, &mispredicted))
			return saved_fault(
			    saved, err,
			    "expected 'B FROM TO COUNT 0' or 'F FROM TO COUNT', not '%.60s'", line);
		if (mispredicted)
			return saved_fault(
			    saved, err, "it counts mispredictions, so it is not made from trace");
		struct table *table =
		    *line == 'B' ? &binary->branches.saved : &binary->ranges.saved;
		if (!saved_add(saved, &table_insert(table, pair.from, pair.to)->number, pair.count,
			       err))
			return false;
	}
	return true;
}

static void write_lines(struct text *out, const pair_list *pairs, const char *start,
			const char *end)
{
	vec_each (pair, pairs) {
		text_string(out, start);
		text_hex(out, pair->from, 0);
		text_char(out, ' ');
		text_hex(out, pair->to, 0);
		text_char(out, ' ');
		text_decimal(out, pair->count, 0);
		text_string(out, end);
	}
}

static bool finish(void *context, struct error *err)
{
	struct branch_profile *profile = context;
	const struct binary_profile *binary = branch_profile_settle_one(profile, "bolt", err);
	if (binary) {
		write_lines(&profile->job->out, &binary->branches.list, "B ", " 0\n");
		write_lines(&profile->job->out, &binary->ranges.list, "F ", "\n");
	}
	return binary;
}

const struct export_format bolt_format = {
    .name = "bolt",
    .summary = "the same of one binary, for perf2bolt --pa",
    .takes_binary = true,
    .start = branch_profile_start,
    .add_trace = add_trace,
    .recognises = recognises,
    .add_saved = add_saved,
    .finish = finish,
    .free = branch_profile_free,
};

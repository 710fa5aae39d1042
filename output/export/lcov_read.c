#include "base/number.h"
#include "output/export/lcov.h"

struct reader {
	struct coverage *coverage;
	struct saved *saved;
	struct error *err;
	bool in_record;
	uint32_t file;
	const char *shape; /* of the line that is being read */
};

static struct file_coverage *current(const struct reader *reader)
{
	return &reader->coverage->files.items[reader->file];
}

static bool misshapen(struct reader *reader)
{
	return saved_fault(reader->saved, reader->err, "expected %s, not '%.60s'", reader->shape,
			   reader->saved->lines.line.data);
}

/* A number of up to 32 bits, and the comma after it. */
static bool read_index(const char **at, uint64_t *value)
{
	return number_read(at, 10, value) && *value <= UINT32_MAX && saved_skip(at, ",");
}

static bool read_function(struct reader *reader, const char *at)
{
	uint64_t line;
	if (!read_index(&at, &line) || !*at)
		return misshapen(reader);
	coverage_function(reader->coverage, reader->file, at, line);
	return true;
}

static bool read_calls(struct reader *reader, const char *at)
{
	uint64_t count;
	if (!number_read(&at, 10, &count) || !saved_skip(&at, ","))
		return misshapen(reader);
	uint32_t name = names_number(&reader->coverage->function_names, at);
	struct table_entry *calls = table_find(&current(reader)->functions, name, 0);
	if (!calls)
		return saved_fault(reader->saved, reader->err, "no FN line declares '%.60s'", at);
	return saved_add(reader->saved, &calls->number, count, reader->err);
}

static bool read_branch(struct reader *reader, const char *at)
{
	uint64_t line, block, branch, count = 0;
	if (!read_index(&at, &line) || !read_index(&at, &block) || !read_index(&at, &branch) ||
	    (strcmp(at, "-") != 0 && !number_parse(at, 10, &count)))
		return misshapen(reader);
	struct table_entry *sum =
	    table_insert(&current(reader)->branches, line, block << 32 | branch);
	return saved_add(reader->saved, &sum->number, count, reader->err);
}

static bool read_line(struct reader *reader, const char *at)
{
	uint64_t line, count;
	if (!read_index(&at, &line) || !number_parse(at, 10, &count))
		return misshapen(reader);
	struct table_entry *sum = table_insert(&current(reader)->lines, line, 0);
	return saved_add(reader->saved, &sum->number, count, reader->err);
}

/* Totals are worked out again. */
static bool read_total(struct reader *reader, const char *at)
{
	uint64_t ignored;
	return number_parse(at, 10, &ignored) || misshapen(reader);
}

static bool read_end(struct reader *reader, const char *at)
{
	reader->in_record = false;
	return !*at || misshapen(reader);
}

static const struct {
	const char *start, *shape;
	bool (*read)(struct reader *, const char *rest);
} kinds[] = {
    {"DA:", "DA:LINE,COUNT", read_line},
    {"BRDA:", "BRDA:LINE,BLOCK,BRANCH,COUNT", read_branch},
    {"FN:", "FN:LINE,NAME", read_function},
    {"FNDA:", "FNDA:COUNT,NAME", read_calls},
    {"FNF:", "a total", read_total},
    {"FNH:", "a total", read_total},
    {"BRF:", "a total", read_total},
    {"BRH:", "a total", read_total},
    {"LF:", "a total", read_total},
    {"LH:", "a total", read_total},
    {"end_of_record", "end_of_record", read_end},
};

static bool read_in_record(struct reader *reader, const char *at)
{
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		if (saved_skip(&at, kinds[i].start)) {
			reader->shape = kinds[i].shape;
			return kinds[i].read(reader, at);
		}
	}
	reader->shape = "FN, FNDA, BRDA, DA, a total or end_of_record";
	return misshapen(reader);
}

static bool read_between_records(struct reader *reader, const char *at)
{
	reader->shape = "SF:PATH";
	if (saved_skip(&at, "TN:"))
		return true;
	if (!saved_skip(&at, "SF:") || !*at)
		return misshapen(reader);
	reader->file = coverage_file(reader->coverage, at);
	reader->in_record = true;
	return true;
}

bool lcov_recognises(struct saved *saved)
{
	const char *at = saved_next_line(saved);
	return at && (saved_skip(&at, "TN:") || saved_skip(&at, "SF:"));
}

bool lcov_read(struct coverage *coverage, struct saved *saved, struct error *err)
{
	struct reader reader = {.coverage = coverage, .saved = saved, .err = err};
	for (const char *line; (line = saved_next_line(saved));)
		if (!(reader.in_record ? read_in_record : read_between_records)(&reader, line))
			return false;
	return !reader.in_record ||
	       saved_fault(saved, err, "end_of_record is missing: the profile is cut short");
}

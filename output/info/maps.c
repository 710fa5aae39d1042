#include "output/info/maps.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/number.h"
#include "output/json_member.h"
#include "session/remedy.h"

enum {
	JSON_VERSION = 1,
	FLUSH_SIZE = 1 << 16,
	TIME_WIDTH = 17,
	RECORD_WIDTH = 9,
	ADDRESSES_WIDTH = 27,
	OFFSET_WIDTH = 8,
};

static const char *const kind_names[] = {
    [MAPPING_FILE] = "file",   [MAPPING_ANONYMOUS] = "anonymous",
    [MAPPING_JIT] = "jit",     [MAPPING_KERNEL] = "kernel",
    [MAPPING_PATCH] = "patch", [MAPPING_UNPATCHED] = "unpatched",
};

static const struct {
	const char *name, *words;
} states[] = {
    [IMAGE_READY] = {"ready", "in the recording"},
    [IMAGE_NOT_FOUND] = {"not_found", "not found"},
    [IMAGE_WRONG_BUILD_ID] = {"wrong_build_id", "found only with another build-id"},
    [IMAGE_UNUSABLE] = {"unusable", "found but unusable"},
    [IMAGE_ANONYMOUS] = {"anonymous", "no file holds it"},
};

/* A mapping, as it is listed. */
struct row {
	struct mapping mapping;
	bool inherited;
};

struct lister {
	const struct recording *recording;
	const struct maps_options *options;
	const struct style *style;
	bool timed;
	int fd;
	const char *output_name;
	struct text out;
	size_t spaces, rows; /* listed so far; rows, of the current space */
};

struct style {
	void (*begin)(struct lister *);
	void (*space)(struct lister *, const struct space_life *);
	void (*row)(struct lister *, const struct row *);
	const char *space_end, *end;
};

static bool is_unplaced(uint64_t moment)
{
	return moment >= MOMENT_UNPLACED && moment != MOMENT_LAST;
}

static const char *kind_name(const struct mapping *mapping)
{
	return mapping->executable ? kind_names[mapping->kind] : "data";
}

/* The function that a piece of JIT code is, else NULL. */
static const char *jit_function(const struct mapping *mapping)
{
	const struct symbol *symbol = mapping->kind == MAPPING_JIT
					  ? image_symbol(mapping->image, mapping->file_offset)
					  : NULL;
	return symbol ? image_symbol_name(mapping->image, symbol) : NULL;
}

/* Ends the column that began at `start`. */
static void pad(struct text *out, size_t start, size_t width)
{
	text_repeat(out, ' ', width > out->size - start ? width - (out->size - start) : 1);
}

static void add_moment(struct lister *lister, uint64_t moment)
{
	struct text *out = &lister->out;
	if (moment == MOMENT_FIRST || moment == MOMENT_LAST)
		text_string(out, moment == MOMENT_FIRST ? "start" : "end");
	else if (is_unplaced(moment))
		text_string(out, "unknown");
	else if (lister->timed)
		text_printf(out, "%" PRIu64 ".%09" PRIu64, moment / NANOSECONDS,
			    moment % NANOSECONDS);
	else
		text_printf(out, "#%" PRIu64, moment);
}

static int moment_width(const struct lister *lister)
{
	return lister->timed ? TIME_WIDTH : RECORD_WIDTH;
}

static void plain_begin(struct lister *lister)
{
	if (!lister->timed)
		text_string(&lister->out,
			    "The records have no times: #N is the file's Nth record.\n\n");
	text_printf(&lister->out, "  %-*s%-*s%-*s%*s  name => file on disk\n", moment_width(lister),
		    "from", moment_width(lister), "to", ADDRESSES_WIDTH, "addresses", OFFSET_WIDTH,
		    "offset");
}

static void plain_space(struct lister *lister, const struct space_life *life)
{
	struct text *out = &lister->out;
	text_char(out, '\n');
	text_name(out, life->comm);
	if (life->pid >= 0) {
		text_printf(out, ", pid %d, from ", life->pid);
		add_moment(lister, life->since);
		text_string(out, " to ");
		add_moment(lister, life->until);
	}
	if (life->parent)
		text_printf(out, ", forked from pid %d", space_life(life->parent)->pid);
	text_char(out, '\n');
}

static void plain_source(struct text *out, const struct mapping *mapping)
{
	const char *function = jit_function(mapping);
	if (function) {
		text_string(out, " (jit: ");
		text_name(out, function);
		text_char(out, ')');
	} else if (!mapping->executable || mapping->kind >= MAPPING_PATCH) {
		text_printf(out, " (%s)", kind_name(mapping));
	} else if (image_file(mapping->image)) {
		text_string(out, " => ");
		text_name(out, image_file(mapping->image));
	} else {
		text_printf(out, " (%s)", states[image_state(mapping->image)].words);
	}
}

static void plain_row(struct lister *lister, const struct row *row)
{
	const struct mapping *mapping = &row->mapping;
	struct text *out = &lister->out;
	size_t width = (size_t)moment_width(lister);
	text_string(out, "  ");
	size_t start = out->size;
	add_moment(lister, mapping->since);
	pad(out, start, width);
	add_moment(lister, mapping->until);
	pad(out, start, 2 * width);
	text_printf(out, "%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
	pad(out, start, 2 * width + ADDRESSES_WIDTH);
	if (mapping->kind == MAPPING_FILE)
		text_hex(out, mapping->file_offset, OFFSET_WIDTH);
	else
		text_printf(out, "%*s", OFFSET_WIDTH, "-");
	text_string(out, "  ");
	text_name(out, image_name(mapping->image));
	plain_source(out, mapping);
	text_string(out, row->inherited ? " (inherited)\n" : "\n");
}

static void json_moment(struct text *out, const char *key, uint64_t moment)
{
	if (moment == MOMENT_FIRST || moment >= MOMENT_UNPLACED)
		json_member_null(out, key);
	else
		json_member_number(out, key, moment);
}

static void json_begin(struct lister *lister)
{
	text_printf(&lister->out, "{\"version\":%d", JSON_VERSION);
	json_member_string(&lister->out, "clock", lister->timed ? "nanoseconds" : "records");
	text_string(&lister->out, ",\"spaces\":[");
}

static void json_space(struct lister *lister, const struct space_life *life)
{
	struct text *out = &lister->out;
	text_string(out, lister->spaces ? ",\n{\"comm\":" : "\n{\"comm\":");
	text_json(out, life->comm);
	json_member_id(out, "pid", life->pid);
	json_member_id(out, "forked_from", life->parent ? space_life(life->parent)->pid : -1);
	json_moment(out, "since", life->since);
	json_moment(out, "until", life->until);
	text_string(out, ",\"mappings\":[");
}

static void json_row(struct lister *lister, const struct row *row)
{
	const struct mapping *mapping = &row->mapping;
	struct text *out = &lister->out;
	text_string(out, lister->rows ? ",\n {\"name\":" : "\n {\"name\":");
	text_json(out, image_name(mapping->image));
	json_member_string(out, "kind", kind_name(mapping));
	json_member_address(out, "start", mapping->start);
	json_member_address(out, "end", mapping->end);
	json_member_address(out, "offset",
			    mapping->kind == MAPPING_FILE ? mapping->file_offset : 0);
	json_moment(out, "since", mapping->since);
	json_moment(out, "until", mapping->until);
	json_member_boolean(out, "time_unknown", is_unplaced(mapping->since));
	json_member_boolean(out, "inherited", row->inherited);
	json_member_string(out, "function", jit_function(mapping));

	/* The files of data mappings are not opened: they need be no binaries. */
	struct image *image = mapping->executable ? mapping->image : NULL;
	struct build_id id = image ? image_build_id(image) : (struct build_id){0};
	json_member_string(out, "build_id", id.size ? build_id_text(&id).hex : NULL);
	json_member_string(out, "state", image ? states[image_state(image)].name : NULL);
	json_member_string(out, "file", image ? image_file(image) : NULL);
	struct text problem = {0};
	json_member_string(out, "problem",
			   remedy_explain_image(lister->recording, image, &problem));
	text_free(&problem);
	text_char(out, '}');
}

static const struct style plain_style = {plain_begin, plain_space, plain_row, "", ""};
static const struct style json_style = {json_begin, json_space, json_row, "]}", "\n]}\n"};

static bool flush(struct lister *lister, struct error *err)
{
	size_t size = lister->out.size;
	lister->out.size = 0;
	return file_write(lister->fd, lister->output_name, lister->out.data, size, err);
}

static bool list_mappings(struct lister *lister, const struct space *space, bool inherited,
			  struct error *err)
{
	size_t count;
	struct mapping *inheritance = inherited ? space_inheritance(space, &count) : NULL;
	const struct mapping *mappings = inherited ? inheritance : space_mappings(space, &count);
	bool ok = true;
	for (size_t i = 0; ok && i < count; i++) {
		struct row row = {mappings[i], inherited};
		if (row.mapping.until == row.mapping.since)
			continue;
		if (!is_unplaced(row.mapping.until))
			row.mapping.until = MIN(row.mapping.until, space_life(space)->until);
		lister->style->row(lister, &row);
		lister->rows++;
		ok = lister->out.size < FLUSH_SIZE || flush(lister, err);
	}
	free(inheritance);
	return ok;
}

/* Without a pid, spaces of which nothing is known are left out: those of kernel threads. */
static bool is_chosen(const struct maps_options *options, const struct space *space)
{
	size_t count;
	space_mappings(space, &count);
	const struct space_life *life = space_life(space);
	return options->pid ? life->pid == (int64_t)options->pid : count || life->parent;
}

static bool list_space(struct lister *lister, const struct space *space, struct error *err)
{
	if (!is_chosen(lister->options, space))
		return true;
	lister->style->space(lister, space_life(space));
	lister->spaces++;
	lister->rows = 0;
	bool ok = (!lister->options->pid || list_mappings(lister, space, true, err)) &&
		  list_mappings(lister, space, false, err);
	text_string(&lister->out, lister->style->space_end);
	return ok;
}

bool maps_write(const struct recording *recording, const struct history *history,
		const struct maps_options *options, int fd, const char *output_name,
		struct error *err)
{
	struct lister lister = {.recording = recording,
				.options = options,
				.style = options->json ? &json_style : &plain_style,
				.timed = recording->timed,
				.fd = fd,
				.output_name = output_name};
	lister.style->begin(&lister);
	bool ok = list_space(&lister, history_kernel(history), err);
	for (size_t i = 0; ok && i < history_space_count(history); i++)
		ok = list_space(&lister, history_space(history, i), err);
	text_string(&lister.out, lister.style->end);
	if (ok && options->pid && !lister.spaces)
		ok = fail(err,
			  "the recording has no process %" PRIu32 ": leave out --pid to see all",
			  options->pid);
	ok = ok && flush(&lister, err);
	text_free(&lister.out);
	return ok;
}

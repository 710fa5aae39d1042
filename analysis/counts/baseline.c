#include "analysis/counts/baseline.h"

struct pairing {
	struct changes changes;
	struct breakdown_measure measure;
	const struct filter *filter;
	struct names binaries[2]; /* base names, of the new side and of the old */
	bool by_signature;        /* a report stored by the first release has none */
};

/* Without .cold, .part.0, .constprop.0 and the like. A JIT's names hold dots of other kinds. */
static size_t length_without_clone(const char *name)
{
	static const char *const marks[] = {" [clone .", ".cold",         ".part.",
					    ".isra.",    ".constprop.",   ".lto_priv.",
					    ".llvm.",    ".specialized.", ".localalias"};
	size_t length = strlen(name);
	for (size_t i = 0; i < COUNT_OF(marks); i++) {
		const char *mark = strstr(name, marks[i]);
		length = mark && mark > name ? MIN(length, (size_t)(mark - name)) : length;
	}
	return length;
}

static const char *without_clone(struct names *strings, const char *name)
{
	if (!name)
		return NULL;
	uint32_t number = names_number_part(strings, name, length_without_clone(name));
	return strings->list.items[number];
}

static struct function_names without_clones(struct pairing *pairing, struct function_names names)
{
	struct names *strings = &pairing->changes.merged.strings;
	const char *shown = without_clone(strings, names.shown);
	return (struct function_names){
	    shown, names.linkage ? without_clone(strings, names.linkage) : shown,
	    pairing->by_signature ? without_clone(strings, names.signature) : shown};
}

static bool is_kept(struct pairing *pairing, const struct breakdown_row *row)
{
	struct function_names names =
	    without_clones(pairing, row->unnamed ? (struct function_names){0} : row->function);
	return filter_keeps_names(pairing->filter, row->binary, names.shown ? &names : NULL,
				  row->inlined);
}

static bool has_name(const struct names *names, const char *name)
{
	vec_each (known, &names->list)
		if (!strcmp(*known, name))
			return true;
	return false;
}

static struct count_change *change_of(struct pairing *pairing, struct breakdown_row row)
{
	struct breakdown *merged = &pairing->changes.merged;
	/* Offsets move from build to build, so all of a binary's unnamed code is one row. */
	row.function =
	    without_clones(pairing, row.unnamed ? (struct function_names){0} : row.function);

	/* Builds may be kept as app-old and app-new, so binaries with no partner pair as one. */
	const char *binary = basename(row.binary);
	bool paired =
	    has_name(&pairing->binaries[0], binary) && has_name(&pairing->binaries[1], binary);
	struct text identity = {0};
	text_printf(&identity, "%s\n%d\n%s", row.function.signature ? row.function.signature : "",
		    row.inlined, paired || merged->key == BY_BINARY ? binary : "");
	uint32_t number = breakdown_find_row(merged, text_terminated(&identity), row);
	text_free(&identity);
	if (number == pairing->changes.list.count)
		vec_push(&pairing->changes.list,
			 (struct count_change){.names = merged->rows.items[number]});
	return &pairing->changes.list.items[number];
}

static void add_side(struct pairing *pairing, const struct breakdown *side, bool is_old)
{
	struct count_change *total = &pairing->changes.total;
	vec_each (row, &side->rows) {
		if (!breakdown_row_ran(side, row) || !is_kept(pairing, row))
			continue;
		struct count_change *change = change_of(pairing, *row);
		uint64_t *sum = is_old ? &change->old : &change->new,
			 count = breakdown_row_count(row, pairing->measure);
		/* These run within others of the same row, whose inclusive counts hold theirs. */
		bool nested = row->unnamed || !row->function.signature ||
			      strstr(row->function.signature, ".cold");
		*sum = pairing->measure.inclusive && nested ? MAX(*sum, count) : *sum + count;
		*(is_old ? &total->old : &total->new) += breakdown_row_count(
		    row, (struct breakdown_measure){.cycles = pairing->measure.cycles});
	}
}

uint64_t change_size(const struct count_change *change)
{
	return MAX(change->old, change->new) - MIN(change->old, change->new);
}

static int largest_first(const void *left, const void *right)
{
	const struct count_change *a = left, *b = right;
	if (change_size(a) != change_size(b))
		return COMPARE(change_size(b), change_size(a));
	return a->new != b->new ? COMPARE(b->new, a->new)
				: strcmp(a->names.identity, b->names.identity);
}

struct changes baseline_compare(const struct breakdown *old, const struct breakdown *new,
				const struct filter *filter, struct breakdown_measure measure)
{
	struct pairing pairing = {
	    .changes.merged = {.key = new->key, .with_inlined = new->with_inlined},
	    .measure = measure,
	    .filter = filter,
	    .by_signature = true};
	const struct breakdown *const sides[] = {new, old};
	for (size_t i = 0; i < COUNT_OF(sides); i++) {
		vec_each (row, &sides[i]->rows) {
			names_number(&pairing.binaries[i], basename(row->binary));
			pairing.by_signature &=
			    !row->function.shown || row->unnamed || row->function.signature;
		}
	}
	add_side(&pairing, new, false);
	add_side(&pairing, old, true);
	vec_sort(&pairing.changes.list, largest_first);
	names_free(&pairing.binaries[0]);
	names_free(&pairing.binaries[1]);
	return pairing.changes;
}

void changes_free(struct changes *changes)
{
	vec_free(&changes->list);
	breakdown_free(&changes->merged);
}

bool change_exceeds(const struct count_change *change, double percent)
{
	return change->new > change->old &&
	       (double)(change->new - change->old) * 100 > percent *(double)change->old;
}

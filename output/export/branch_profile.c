#include "output/export/branch_profile.h"

#include "analysis/counts/fallthrough_ranges.h"
#include "output/export/saved.h"

void *branch_profile_start(struct export_job *job)
{
	struct branch_profile *profile = memory_zeroed(1, sizeof *profile);
	profile->job = job;
	profile->choice = binary_choice_parse(job->binary);
	return profile;
}

static void free_counts(struct pair_counts *counts)
{
	table_free(&counts->saved);
	vec_free(&counts->list);
}

void binary_profile_release(struct binary_profile *binary)
{
	free(binary->path);
	free_counts(&binary->ranges);
	free_counts(&binary->branches);
	vec_free(&binary->segments.list);
}

static void free_binary(struct binary_profile *binary)
{
	binary_profile_release(binary);
	free(binary);
}

void branch_profile_free(void *context)
{
	struct branch_profile *profile = context;
	vec_each (binary, &profile->binaries)
		free_binary(*binary);
	vec_free(&profile->binaries);
	names_free(&profile->identities);
	names_free(&profile->passed_over);
	free(profile);
}

struct binary_profile *branch_profile_binary(struct branch_profile *profile, const char *path,
					     const char *build_id)
{
	if (!binary_choice_matches(&profile->choice, path, build_id)) {
		names_number(&profile->passed_over, path);
		return NULL;
	}
	struct text identity = {0};
	binary_identity(&identity, path, build_id);
	uint32_t number = names_number(&profile->identities, text_terminated(&identity));
	text_free(&identity);
	if (number == profile->binaries.count)
		vec_push(&profile->binaries, memory_zeroed(1, sizeof(struct binary_profile)));

	/* Neither choice may depend on the order of the inputs. */
	struct binary_profile *binary = profile->binaries.items[number];
	if (!binary->path || strlen(build_id) < strlen(binary->build_id.hex))
		memcpy(binary->build_id.hex, build_id, strlen(build_id) + 1);
	if (!binary->path || strcmp(path, binary->path) < 0) {
		free(binary->path);
		binary->path = memory_string(path);
	}
	return binary;
}

struct binary_profile *branch_profile_nameless(struct branch_profile *profile, struct error *err)
{
	if (!profile->choice.words)
		return branch_profile_binary(profile, "", "");
	error_set(err,
		  "--binary does not apply: these profiles hold one binary, and do not name it");
	return NULL;
}

/* What is known of an image while its recording is added. */
struct image_slot {
	bool looked_up;
	struct binary_profile *binary; /* NULL if it is left out */
};

struct filling {
	struct branch_profile *profile;
	struct image_slot *slots;
	struct names without_file, without_lines;
	const struct session *session;
	struct image_needs needs;
	struct error *err;
	bool failed;
};

static struct binary_profile *binary_of(struct filling *filling, struct image *image)
{
	struct image_slot *slot = &filling->slots[image_index(image)];
	if (slot->looked_up)
		return slot->binary;
	slot->looked_up = true;
	if (!image_file(image)) {
		if (!filling->profile->choice.words && image_state(image) == IMAGE_READY)
			names_number(&filling->without_file, image_name(image));
		return NULL;
	}
	struct text path = {0};
	struct build_id id = image_build_id(image);
	slot->binary = branch_profile_binary(filling->profile, saved_name(&path, image_name(image)),
					     build_id_text(&id).hex);
	text_free(&path);
	if (slot->binary && filling->needs.line_reader && !image_has_lines(image))
		names_number(&filling->without_lines, image_name(image));
	if (slot->binary && filling->needs.look && !filling->failed)
		filling->failed =
		    !filling->needs.look(filling->session, image, slot->binary, filling->err);
	return slot->binary;
}

/* NULL for code that is outside every binary that is wanted. */
static struct binary_profile *binary_at(struct filling *filling, struct image *image,
					uint64_t offset)
{
	struct binary_profile *binary = binary_of(filling, image);
	return binary && image_has_own_address(image, offset) ? binary : NULL;
}

static void add_fallthrough(void *filling, const struct fallthrough *fallthrough)
{
	struct binary_profile *binary = binary_at(filling, fallthrough->image, fallthrough->first);
	if (!binary)
		return;
	uint64_t first = image_elf_address(fallthrough->image, fallthrough->first);
	uint64_t last = first + (fallthrough->last - fallthrough->first);
	vec_push(&binary->ranges.list, (struct pair){first, last, fallthrough->count});
}

static void add_branch(void *filling, const struct taken_branch *branch)
{
	struct binary_profile *source = binary_at(filling, branch->image, branch->from);
	struct binary_profile *target =
	    branch->target_image ? binary_at(filling, branch->target_image, branch->to) : NULL;
	uint64_t from = source ? image_elf_address(branch->image, branch->from) : 0;
	uint64_t to = target ? image_elf_address(branch->target_image, branch->to) : 0;
	if (source)
		vec_push(&source->branches.list,
			 (struct pair){from, target == source ? to : 0, branch->count});
	if (target && target != source)
		vec_push(&target->branches.list, (struct pair){0, to, branch->count});
}

struct sorting {
	struct task task;
	pair_list *list;
};

static void sort_list(struct task *task, unsigned worker)
{
	(void)worker;
	pairs_sort(((struct sorting *)task)->list);
}

/* This adds up equal pairs, so the lists do not grow with the number of recordings. */
static void sort_lists(struct branch_profile *profile, struct pool *pool)
{
	size_t count = 2 * profile->binaries.count;
	struct sorting *sortings = memory_zeroed(count, sizeof *sortings);
	for (size_t i = 0; i < count; i++) {
		struct binary_profile *binary = profile->binaries.items[i / 2];
		sortings[i] = (struct sorting){
		    {.run = sort_list}, i % 2 ? &binary->branches.list : &binary->ranges.list};
		pool_submit(pool, &sortings[i].task);
	}
	for (size_t i = 0; i < count; i++)
		pool_wait(pool, &sortings[i].task);
	free(sortings);
}

bool branch_profile_add_trace(struct branch_profile *profile, const struct session *session,
			      struct image_needs needs, struct error *err)
{
	profile->from_trace = true;
	struct filling filling = {
	    .profile = profile,
	    .slots = memory_zeroed(image_set_count(session->images), sizeof(struct image_slot)),
	    .session = session,
	    .needs = needs,
	    .err = err,
	};
	fallthrough_ranges_count(
	    session, &(struct fallthrough_sink){add_fallthrough, add_branch, &filling, NULL});
	sort_lists(profile, session->pool);
	binary_note_no_lines(session, &filling.without_lines, needs.line_reader);
	if (filling.without_file.list.count) {
		struct text list = {0};
		names_sort(&filling.without_file);
		notes_add(session->notes, "code that no ELF file holds is left out: %s",
			  names_in_brief(&list, &filling.without_file));
		text_free(&list);
	}
	names_free(&filling.without_file);
	names_free(&filling.without_lines);
	free(filling.slots);
	return !filling.failed;
}

static void list_saved(struct pair_counts *counts)
{
	pairs_add_table(&counts->list, &counts->saved);
	table_free(&counts->saved);
	pairs_sort(&counts->list);
}

static void weigh(struct binary_profile *binary)
{
	vec_each (range, &binary->ranges.list)
		binary->weight += (range->to - range->from + 4) * range->count;
}

static int compare_binaries(const void *left, const void *right)
{
	const struct binary_profile *a = *(struct binary_profile *const *)left;
	const struct binary_profile *b = *(struct binary_profile *const *)right;
	int order =
	    a->weight != b->weight ? COMPARE(b->weight, a->weight) : strcmp(a->path, b->path);
	return order ? order : strcmp(a->build_id.hex, b->build_id.hex);
}

bool branch_profile_settle(struct branch_profile *profile, struct error *err)
{
	size_t kept = 0;
	vec_each (binary, &profile->binaries) {
		list_saved(&(*binary)->ranges);
		list_saved(&(*binary)->branches);
		weigh(*binary);
		if ((*binary)->ranges.list.count)
			profile->binaries.items[kept++] = *binary;
		else
			free_binary(*binary);
	}
	profile->binaries.count = kept;
	vec_sort(&profile->binaries, compare_binaries);
	return kept || binary_choice_explain_nothing(&profile->choice, &profile->passed_over,
						     profile->job->remedy, err);
}

const struct binary_profile *branch_profile_settle_one(struct branch_profile *profile,
						       const char *format, struct error *err)
{
	if (!branch_profile_settle(profile, err))
		return NULL;
	if (profile->binaries.count == 1)
		return profile->binaries.items[0];
	struct names choices = {0};
	struct text words = {0};
	vec_each (binary, &profile->binaries) {
		words.size = 0;
		text_string(&words, (*binary)->path);
		if ((*binary)->build_id.hex[0])
			text_printf(&words, " (build-id %s)", (*binary)->build_id.hex);
		names_number(&choices, text_terminated(&words));
	}
	error_set(err, "%s profiles hold one binary, but %zu ran: choose with --binary among %s",
		  format, profile->binaries.count, names_in_brief(&words, &choices));
	text_free(&words);
	names_free(&choices);
	return NULL;
}

#include "output/compare/compare.h"

#include <inttypes.h>

#include "output/compare/fingerprint.h"
#include "output/compare/step_text.h"

enum {
	LINES_BEFORE = 5,
	LINES_AFTER = 3,
	MOST_TRIES = 8, /* for a thread, before it is left to the search of every pair */
};

struct candidate {
	const struct execution_thread *thread;
	size_t order; /* of first appearance */
	struct fingerprint fingerprint;
	struct candidate *partner;

	/* Of an old thread, in the search for a free partner: */
	const struct candidate *sought_for;
	struct candidate *claimant; /* wants this one's partner */
};

typedef VEC(struct candidate) candidate_list;

static int shortest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int by_count = COMPARE(a->thread->count, b->thread->count);
	return by_count ? by_count : COMPARE(a->order, b->order);
}

static candidate_list candidates_of(const struct execution *execution)
{
	candidate_list list = {0};
	for (size_t i = 0; i < execution->threads.count; i++)
		if (execution->threads.items[i]->count)
			vec_push(&list, (struct candidate){.thread = execution->threads.items[i],
							   .order = i});
	vec_sort(&list, shortest_first);
	return list;
}

static bool fits(const struct matcher *matcher, const struct candidate *old,
		 const struct candidate *new)
{
	struct divergence ignored;
	return match_threads(matcher, old->thread, new->thread, &ignored);
}

static bool try_pair(const struct matcher *matcher, struct candidate *old, struct candidate *new)
{
	if (new->partner || !fits(matcher, old, new))
		return false;
	old->partner = new;
	new->partner = old;
	return true;
}

static int by_length(const struct candidate *a, const struct candidate *b)
{
	return COMPARE(a->thread->count, b->thread->count);
}

static int by_fingerprint(const struct candidate *a, const struct candidate *b)
{
	return by_length(a, b) ? by_length(a, b)
			       : COMPARE(a->fingerprint.shared, b->fingerprint.shared);
}

typedef int likeness(const struct candidate *, const struct candidate *);

static int compare_singles(const void *left, const void *right, void *context)
{
	const struct candidate *const *a = left, *const *b = right;
	int order = (*(likeness **)context)(*a, *b);
	return order ? order : COMPARE(*a, *b);
}

typedef VEC(struct candidate *) single_list;

static single_list singles_of(candidate_list *list, likeness *alike)
{
	single_list singles = {0};
	vec_each (candidate, list)
		if (!candidate->partner)
			vec_push(&singles, candidate);
	qsort_r(vec_reserve(&singles, 0), singles.count, vec_item_size(&singles), compare_singles,
		&alike);
	return singles;
}

/* Nearly all partners are alike, so this leaves few for the search of every pair. */
static void pair_alike(const struct matcher *matcher, candidate_list *old_list,
		       candidate_list *new_list, likeness *alike)
{
	single_list olds = singles_of(old_list, alike), news = singles_of(new_list, alike);
	size_t first = 0;
	vec_each (old, &olds) {
		while (first < news.count &&
		       (news.items[first]->partner || alike(news.items[first], *old) < 0))
			first++;
		size_t end = MIN(news.count, first + MOST_TRIES);
		for (size_t i = first; i < end && !alike(news.items[i], *old); i++)
			if (try_pair(matcher, *old, news.items[i]))
				break;
	}
	vec_free(&olds);
	vec_free(&news);
}

static void take_fingerprints(const struct matcher *matcher, const struct execution *execution,
			      candidate_list *list)
{
	struct fingerprinter fingerprinter = fingerprinter_new(matcher, execution);
	vec_each (candidate, list)
		candidate->fingerprint = fingerprint_of(&fingerprinter, candidate->thread);
	fingerprinter_free(&fingerprinter);
}

/* The old thread takes the new one, and leaves its own to its claimant, who does the same. */
static void pass_on(struct candidate *old, struct candidate *new)
{
	for (; old; old = old->claimant) {
		struct candidate *left = old->partner;
		old->partner = new;
		new->partner = old;
		new = left;
	}
}

/* A thread may fit several, so this searches, breadth first, for others that can make room. */
static void find_partner(const struct matcher *matcher, struct candidate *single,
			 candidate_list *news)
{
	VEC(struct candidate *) seekers = {0};
	struct table tried = {0};
	vec_push(&seekers, single);
	for (size_t i = 0; !single->partner && i < seekers.count; i++) {
		struct candidate *old = seekers.items[i];
		if (table_insert(&tried, old->fingerprint.own, old->thread->count)->number++)
			continue; /* one that ran the very same has found no room */
		vec_each (new, news)
			if (!single->partner && !new->partner && fits(matcher, old, new))
				pass_on(old, new);
		vec_each (new, news) {
			struct candidate *holder = new->partner;
			if (single->partner || !holder || holder->sought_for == single ||
			    !fits(matcher, old, new))
				continue;
			holder->sought_for = single;
			holder->claimant = old;
			vec_push(&seekers, holder);
		}
	}
	vec_free(&seekers);
	table_free(&tried);
}

/* The longest chooses first, and takes the shortest that will do. Gives one left with none. */
static const struct execution_thread *pair_rest(const struct matcher *matcher, candidate_list *olds,
						candidate_list *news)
{
	for (size_t i = olds->count; i--;) {
		struct candidate *old = &olds->items[i];
		find_partner(matcher, old, news);
		if (!old->partner)
			return old->thread;
	}
	return NULL;
}

static void add_title(const char *mark, const struct execution *execution,
		      const struct execution_thread *thread, uint64_t at, struct text *out)
{
	text_printf(out, "%s ", mark);
	text_name(out, execution->name);
	text_string(out, thread ? ": thread" : ": no such thread\n");
	if (!thread)
		return;
	if (thread->name) {
		text_char(out, ' ');
		text_name(out, thread->name);
	}
	if (thread->pid >= 0)
		text_printf(out, " %d/%d", thread->pid, thread->tid);
	else if (thread->tid >= 0)
		text_printf(out, " %d", thread->tid);
	text_printf(out, ", step %" PRIu64 "\n", at + 1);
}

static void add_steps(char mark, const struct execution *execution,
		      const struct execution_thread *thread, uint64_t first, uint64_t end,
		      struct text *out)
{
	struct execution_reader reader = {.execution = execution, .thread = thread};
	struct visit visit;
	for (uint64_t at = 0; thread && at < end; at++) {
		if (!execution_read(&reader, &visit)) {
			text_printf(out, "%c (the thread's trace ends)\n", mark);
			return;
		}
		if (at < first)
			continue;
		text_printf(out, "%c ", mark);
		step_text_add(execution, visit, out);
		text_char(out, '\n');
	}
}

static void report_threads(const struct matcher *matcher, const struct execution_thread *old,
			   const struct execution_thread *new, struct divergence at,
			   struct text *out)
{
	add_title("---", matcher->old, old, at.old, out);
	add_title("+++", matcher->new, new, at.new, out);
	add_steps(' ', matcher->old, old, at.old - MIN(at.old, LINES_BEFORE), at.old, out);
	add_steps('-', matcher->old, old, at.old, at.old + LINES_AFTER, out);
	add_steps('+', matcher->new, new, at.new, at.new + LINES_AFTER, out);
}

/* Shows the thread beside the free one that follows it furthest. */
static void report_old(const struct matcher *matcher, const struct execution_thread *old,
		       const candidate_list *news, struct text *out)
{
	const struct execution_thread *closest = NULL;
	struct divergence furthest = {0}, at;
	vec_each (new, news) {
		if (new->partner || match_threads(matcher, old, new->thread, &at))
			continue;
		if (!closest || at.old >= furthest.old) {
			closest = new->thread;
			furthest = at;
		}
	}
	report_threads(matcher, old, closest, furthest, out);
}

static const struct execution_thread *first_free(const candidate_list *list)
{
	vec_each (candidate, list)
		if (!candidate->partner)
			return candidate->thread;
	return NULL;
}

bool compare_executions(const struct execution *old, const struct execution *new,
			struct compare_options options, struct text *report)
{
	struct matcher matcher = {old, new, options,
				  memory_zeroed(old->steps.count, sizeof(uint32_t))};
	candidate_list olds = candidates_of(old), news = candidates_of(new);
	if (MAX(olds.count, news.count) > 1) {
		take_fingerprints(&matcher, old, &olds);
		take_fingerprints(&matcher, new, &news);
	}
	pair_alike(&matcher, &olds, &news, by_fingerprint);
	pair_alike(&matcher, &olds, &news, by_length);
	const struct execution_thread *missing = pair_rest(&matcher, &olds, &news);
	const struct execution_thread *extra = options.superset ? NULL : first_free(&news);
	if (missing)
		report_old(&matcher, missing, &news, report);
	else if (extra)
		report_threads(&matcher, NULL, extra, (struct divergence){0}, report);
	vec_free(&olds);
	vec_free(&news);
	free(matcher.last_match);
	return !missing && !extra;
}

static int by_bytes(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct digest));
}

typedef VEC(struct digest) digest_list;

static digest_list digests_of(struct execution *execution)
{
	digest_list digests = {0};
	vec_each (thread, &execution->threads) {
		struct digest digest = execution_digest(execution, *thread);
		if (execution->exact)
			digest = digest_add(digest_add(digest, (uint32_t)(*thread)->pid),
					    (uint32_t)(*thread)->tid);
		if ((*thread)->count)
			vec_push(&digests, digest);
	}
	vec_sort(&digests, by_bytes);
	return digests;
}

bool compare_digests(struct execution *old, struct execution *new)
{
	digest_list olds = digests_of(old), news = digests_of(new);
	bool agree = olds.count == news.count;
	for (size_t i = 0; agree && i < olds.count; i++)
		agree = !by_bytes(&olds.items[i], &news.items[i]);
	vec_free(&olds);
	vec_free(&news);
	return agree;
}

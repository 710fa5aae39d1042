#include "analysis/latency/explanation.h"

#include "base/search.h"

enum {
	DEEPEST = 100 /* what is called deeper counts as the self of the call at that depth */
};

struct median_search {
	struct call_timer timer;
	const struct function_latency *function;
	enum call_unit unit;
	uint64_t serial;
};

static void look_for_median(struct call_timer *timer, const struct call_thread *thread,
			    const struct timed_call *call)
{
	(void)thread;
	struct median_search *search = (struct median_search *)timer;
	if (timer->stopped || !call->whole ||
	    call->function->id != search->function->function->id ||
	    !distribution_is_percentile(&search->function->costs[search->unit], LATENCY_MEDIAN,
					call->spent.of[search->unit]))
		return;
	search->serial = call->serial;
	timer->stopped = true;
}

struct node {
	struct explanation_row row;
	uint32_t parent;
	bool has_callees;
	struct call_cost self[SIDE_COUNT];
};

/* One of the two calls. In a recursion, one can lie within the other. */
struct followed_call {
	uint64_t serial;
	bool open, done;
	uint32_t thread, depth;
	uint32_t node; /* of the innermost call that is open */
};

struct tree_builder {
	struct call_timer timer;
	enum call_unit unit;
	struct followed_call sides[SIDE_COUNT];
	VEC(struct node) nodes; /* 0 is the function itself */
	struct table children;  /* by parent and function */
};

static bool is_following(const struct followed_call *side, const struct call_thread *thread)
{
	return side->open && side->thread == thread->index &&
	       thread->depth - side->depth <= DEEPEST;
}

static uint32_t child_of(struct tree_builder *builder, uint32_t parent,
			 const struct function *function)
{
	struct table_entry *entry = table_insert(&builder->children, parent, function->id);
	if (!entry->number) {
		entry->number = builder->nodes.count;
		builder->nodes.items[parent].has_callees = true;
		uint32_t depth = builder->nodes.items[parent].row.depth + 1;
		vec_push(
		    &builder->nodes,
		    (struct node){.row = {.function = function, .depth = depth}, .parent = parent});
	}
	return (uint32_t)entry->number;
}

static void descend(struct call_timer *timer, const struct call_thread *thread,
		    const struct timed_call *call)
{
	struct tree_builder *builder = (struct tree_builder *)timer;
	for (struct followed_call *side = builder->sides; side < builder->sides + SIDE_COUNT;
	     side++) {
		if (is_following(side, thread)) {
			side->node = child_of(builder, side->node, call->function);
		} else if (call->serial == side->serial) {
			*side = (struct followed_call){.serial = call->serial,
						       .open = true,
						       .thread = thread->index,
						       .depth = thread->depth};
			builder->nodes.items->row.function = call->function;
		}
	}
}

static void ascend(struct call_timer *timer, const struct call_thread *thread,
		   const struct timed_call *call)
{
	struct tree_builder *builder = (struct tree_builder *)timer;
	for (size_t i = 0; i < SIDE_COUNT; i++) {
		struct followed_call *side = &builder->sides[i];
		if (!is_following(side, thread))
			continue;
		struct node *node = &builder->nodes.items[side->node];
		node->row.calls[i]++;
		node->row.cost[i] += call->spent.of[builder->unit];
		for (size_t unit = 0; unit < COST_UNIT_COUNT; unit++) {
			node->self[i].of[unit] += call->spent.of[unit];
			if (side->node)
				builder->nodes.items[node->parent].self[i].of[unit] -=
				    call->spent.of[unit];
		}
		side->done = !side->node;
		side->open = !side->done;
		side->node = node->parent;
	}
	timer->stopped = builder->sides[SIDE_SLOWEST].done && builder->sides[SIDE_MEDIAN].done;
}

static uint64_t cost_of_part(const struct call_cost *self, enum call_unit unit,
			     enum explanation_part part)
{
	uint64_t off_cpu = unit == COST_TIME ? self->of[COST_OFF_CPU] : 0;
	uint64_t untraced = unit == COST_TIME ? self->of[COST_UNTRACED] : 0;
	if (part == PART_SELF)
		return self->of[unit] - off_cpu - untraced;
	return part == PART_OFF_CPU ? off_cpu : untraced;
}

/* A call that is all self needs no row for that, so self comes last. */
static void add_parts(struct tree_builder *builder, uint32_t parent)
{
	struct node call = builder->nodes.items[parent];
	bool is_split = call.has_callees;
	for (enum explanation_part part = PART_UNTRACED; part >= PART_SELF; part--) {
		struct explanation_row row = {call.row.function, part, .depth = call.row.depth + 1};
		for (size_t i = 0; i < SIDE_COUNT; i++)
			row.cost[i] = cost_of_part(&call.self[i], builder->unit, part);
		if ((!row.cost[SIDE_SLOWEST] && !row.cost[SIDE_MEDIAN]) ||
		    (part == PART_SELF && !is_split))
			continue;
		vec_push(&builder->nodes, (struct node){.row = row, .parent = parent});
		is_split = true;
	}
}

struct sibling {
	uint64_t parent; /* first, as the key of a search */
	int64_t difference;
	uint32_t node;
};

static int by_parent_and_difference(const void *left, const void *right)
{
	const struct sibling *a = left, *b = right;
	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	return a->difference != b->difference ? COMPARE(b->difference, a->difference)
					      : COMPARE(a->node, b->node);
}

static void list_rows(const struct tree_builder *builder, struct explanation *explanation)
{
	VEC(struct sibling) siblings = {0};
	for (uint32_t i = 1; i < builder->nodes.count; i++) {
		const struct node *node = &builder->nodes.items[i];
		vec_push(&siblings,
			 (struct sibling){node->parent, explanation_difference(&node->row), i});
	}
	vec_sort(&siblings, by_parent_and_difference);
	VEC(uint32_t) pending = {0};
	vec_push(&pending, 0);
	while (pending.count) {
		uint32_t node = pending.items[--pending.count];
		vec_push(&explanation->rows, builder->nodes.items[node].row);
		for (size_t i = search_up_to(siblings.items, siblings.count, node);
		     i-- > 0 && siblings.items[i].parent == node;)
			vec_push(&pending, siblings.items[i].node);
	}
	vec_free(&pending);
	vec_free(&siblings);
}

static struct callstacks *run_pass(struct call_timer *timer, const struct session *session,
				   struct error *err)
{
	struct decoder *decoder = decoder_twin(session->decoder, session->notes, err);
	struct callstacks *stacks = decoder ? call_timer_run(timer, session, decoder) : NULL;
	decoder_free(decoder);
	return stacks;
}

bool explanation_find(struct explanation *explanation, const struct latency *latency,
		      const struct function_latency *function, const struct session *session,
		      struct error *err)
{
	struct median_search search = {{.left = look_for_median}, function, .unit = latency->unit};
	struct callstacks *stacks = run_pass(&search.timer, session, err);
	if (!stacks)
		return false;
	callstacks_free(stacks);

	struct tree_builder builder = {
	    {.entered = descend, .left = ascend},
	    latency->unit,
	    .sides = {[SIDE_SLOWEST].serial = function->slowest.items->serial,
		      [SIDE_MEDIAN].serial = search.serial}};
	vec_push(&builder.nodes, (struct node){0});
	explanation->stacks = run_pass(&builder.timer, session, err);
	for (uint32_t i = 0, calls = (uint32_t)builder.nodes.count; i < calls; i++)
		add_parts(&builder, i);
	list_rows(&builder, explanation);
	vec_free(&builder.nodes);
	table_free(&builder.children);
	return builder.timer.stopped ||
	       (explanation->stacks && fail(err, "the trace decoded differently the second time"));
}

void explanation_free(struct explanation *explanation)
{
	vec_free(&explanation->rows);
	callstacks_free(explanation->stacks);
}

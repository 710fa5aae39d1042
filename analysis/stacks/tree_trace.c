/*
 * A stack's outer frames may be revealed late, so each thread counts in a sapling of its own,
 * which can grow at the root, and which joins the tree when the thread's stack starts anew.
 */
#include "analysis/stacks/callstack.h"
#include "analysis/stacks/tree.h"

struct twig {
	const struct function *function; /* NULL for the root */
	uint32_t parent;
	uint32_t node; /* in the tree, once joined */
	uint64_t self;
};

struct sapling {
	VEC(struct twig) twigs;
	struct table children;
	uint32_t root, current;
	uint64_t counted; /* the thread's instructions at its last event */
};

struct naming {
	uint32_t name;
	bool known, kept;
};

struct grower {
	struct call_sink sink;
	struct call_tree *tree;
	const struct filter *filter;
	VEC(struct sapling) saplings; /* by thread */
	VEC(struct naming) namings;   /* by function */
};

static uint32_t number_name(struct call_tree *tree, const struct function *function)
{
	struct text plain = {0}, visible = {0};
	function_name(function, &plain);
	text_name(&visible, text_terminated(&plain));
	plain.size = 0;
	for (const char *at = text_terminated(&visible); *at; at++) {
		if (*at == ';' || (*at == ' ' && (!plain.size || !at[1])))
			text_printf(&plain, "\\x%02x", *at);
		else
			text_char(&plain, *at);
	}
	uint32_t name = names_number(&tree->names, text_terminated(&plain));
	text_free(&plain);
	text_free(&visible);
	return name;
}

static void join_twig(struct grower *grower, struct sapling *sapling, struct twig *twig)
{
	while (grower->namings.count <= twig->function->id)
		vec_push(&grower->namings, (struct naming){0});
	struct naming *naming = &grower->namings.items[twig->function->id];
	if (!naming->known) {
		struct location start = function_location(twig->function);
		*naming = (struct naming){number_name(grower->tree, twig->function), true,
					  filter_keeps_code(grower->filter, &start)};
	}
	struct call_tree *tree = grower->tree;
	twig->node = call_tree_child(tree, sapling->twigs.items[twig->parent].node, naming->name);
	if (naming->kept) {
		tree->nodes.items[twig->node].self += twig->self;
		tree->total += twig->self;
	}
}

/* Parents join first. A former root was made before its parent, and any other twig after. */
static void join(struct grower *grower, struct sapling *sapling)
{
	struct twig *twigs = sapling->twigs.items;
	for (size_t i = sapling->twigs.count; i-- > 0;)
		if (twigs[i].function && twigs[i].parent > i)
			join_twig(grower, sapling, &twigs[i]);
	for (size_t i = 0; i < sapling->twigs.count; i++)
		if (twigs[i].function && twigs[i].parent < i)
			join_twig(grower, sapling, &twigs[i]);
	vec_free(&sapling->twigs);
	table_free(&sapling->children);
	*sapling = (struct sapling){.counted = sapling->counted};
}

static void add_root(struct sapling *sapling)
{
	sapling->root = sapling->current = (uint32_t)sapling->twigs.count;
	vec_push(&sapling->twigs, (struct twig){0});
}

static void descend(struct sapling *sapling, const struct function *function)
{
	struct table_entry *entry =
	    table_insert(&sapling->children, sapling->current, function->id);
	if (!entry->number) {
		vec_push(&sapling->twigs,
			 (struct twig){.function = function, .parent = sapling->current});
		entry->number = sapling->twigs.count;
	}
	sapling->current = (uint32_t)entry->number - 1;
}

static void reveal(struct sapling *sapling, const struct function *function)
{
	uint32_t former = sapling->root;
	add_root(sapling);
	sapling->twigs.items[former] = (struct twig){.function = function, .parent = sapling->root};
	table_insert(&sapling->children, sapling->root, function->id)->number = former + 1;
	sapling->current = former;
}

static struct sapling *count(struct grower *grower, const struct call_thread *thread)
{
	while (grower->saplings.count <= thread->index)
		vec_push(&grower->saplings, (struct sapling){0});
	struct sapling *sapling = &grower->saplings.items[thread->index];
	if (sapling->twigs.count)
		sapling->twigs.items[sapling->current].self +=
		    thread->totals.instructions - sapling->counted;
	sapling->counted = thread->totals.instructions;
	return sapling;
}

static void enter(struct call_sink *sink, struct call_thread *thread, const struct call *call)
{
	struct grower *grower = (struct grower *)sink;
	struct sapling *sapling = count(grower, thread);
	if (call->kind == CALL_OPEN && !thread->depth) {
		join(grower, sapling);
		add_root(sapling);
	}
	if (call->kind == CALL_REVEALED)
		reveal(sapling, call->function);
	else
		descend(sapling, call->function);
}

static void leave(struct call_sink *sink, struct call_thread *thread, const struct call *call,
		  enum call_end end)
{
	(void)call, (void)end;
	struct sapling *sapling = count((struct grower *)sink, thread);
	sapling->current = sapling->twigs.items[sapling->current].parent;
}

void call_tree_add_trace(struct call_tree *tree, const struct session *session)
{
	struct grower grower = {.sink = {enter, leave}, .tree = tree, .filter = session->filter};
	struct callstacks *stacks =
	    callstacks_new(&grower.sink, session->filter, fault_finder_of(session), session->notes);
	for (const struct run *run; (run = decoder_next(session->decoder));)
		callstacks_take_run(stacks, run);
	callstacks_finish(stacks);
	vec_each (sapling, &grower.saplings)
		join(&grower, sapling);
	vec_free(&grower.saplings);
	vec_free(&grower.namings);
	callstacks_free(stacks);
}

/*
 * A stack's outer frames may be revealed late, so each thread has its own call tree, which can
 * grow at the root. That is merged into the whole when the thread's stack starts again.
 */
#include "analysis/stacks/callstack.h"
#include "analysis/stacks/tree.h"

struct thread_node {
	const struct function *function; /* NULL for the root */
	uint32_t parent;
	uint32_t merged; /* its node in the whole tree */
	uint64_t self;
};

struct thread_tree {
	VEC(struct thread_node) nodes;
	struct table children;
	uint32_t root, current;
	uint64_t counted;                        /* the thread's total at its last event */
	const struct thread_state *thread_state; /* when a frame last left */
};

struct function_entry {
	uint32_t name;
	bool known, kept;
};

struct tree_sink {
	struct call_sink sink;
	struct call_tree *tree;
	struct call_tree_namer namer;
	const struct filter *filter;
	VEC(struct thread_tree) threads;      /* by thread */
	VEC(struct function_entry) functions; /* by function */
};

static void merge_node(struct tree_sink *trees, struct thread_tree *own, struct thread_node *node)
{
	vec_extend(&trees->functions, (size_t)node->function->id + 1);
	struct function_entry *entry = &trees->functions.items[node->function->id];
	if (!entry->known) {
		*entry =
		    (struct function_entry){trees->namer.function(trees->tree, node->function),
					    true, function_is_kept(node->function, trees->filter)};
	}
	struct call_tree *tree = trees->tree;
	node->merged = call_tree_child(tree, own->nodes.items[node->parent].merged, entry->name);
	if (entry->kept) {
		tree->nodes.items[node->merged].self += node->self;
		tree->total += node->self;
	}
}

/* Parents go first. A former root was made before its parent, and any other node after. */
static void merge(struct tree_sink *trees, struct thread_tree *own)
{
	struct thread_node *nodes = own->nodes.items;
	if (own->nodes.count && trees->namer.thread)
		nodes[own->root].merged = call_tree_child(
		    trees->tree, 0, trees->namer.thread(trees->tree, own->thread_state));
	for (size_t i = own->nodes.count; i-- > 0;)
		if (nodes[i].function && nodes[i].parent > i)
			merge_node(trees, own, &nodes[i]);
	for (size_t i = 0; i < own->nodes.count; i++)
		if (nodes[i].function && nodes[i].parent < i)
			merge_node(trees, own, &nodes[i]);
	vec_free(&own->nodes);
	table_free(&own->children);
	*own = (struct thread_tree){.counted = own->counted};
}

static void add_root(struct thread_tree *own)
{
	own->root = own->current = (uint32_t)own->nodes.count;
	vec_push(&own->nodes, (struct thread_node){0});
}

static void descend(struct thread_tree *own, const struct function *function)
{
	struct table_entry *entry = table_insert(&own->children, own->current, function->id);
	if (!entry->number) {
		vec_push(&own->nodes,
			 (struct thread_node){.function = function, .parent = own->current});
		entry->number = own->nodes.count;
	}
	own->current = (uint32_t)entry->number - 1;
}

static void reveal(struct thread_tree *own, const struct function *function)
{
	uint32_t former = own->root;
	add_root(own);
	own->nodes.items[former] = (struct thread_node){.function = function, .parent = own->root};
	table_insert(&own->children, own->root, function->id)->number = former + 1;
	own->current = former;
}

static struct thread_tree *add_weight(struct tree_sink *trees, const struct call_thread *thread)
{
	vec_extend(&trees->threads, (size_t)thread->index + 1);
	struct thread_tree *own = &trees->threads.items[thread->index];
	uint64_t total =
	    trees->tree->counts_cycles ? thread->totals.cycles : thread->totals.instructions;
	if (own->nodes.count)
		own->nodes.items[own->current].self += total - own->counted;
	own->counted = total;
	return own;
}

static void enter(struct call_sink *sink, struct call_thread *thread, const struct call *call)
{
	struct tree_sink *trees = (struct tree_sink *)sink;
	struct thread_tree *own = add_weight(trees, thread);
	if (call->kind == CALL_OPEN && !thread->depth) {
		merge(trees, own);
		add_root(own);
	}
	if (call->kind == CALL_REVEALED)
		reveal(own, call->function);
	else
		descend(own, call->function);
}

static void leave(struct call_sink *sink, struct call_thread *thread, const struct call *call,
		  enum call_end end)
{
	(void)call, (void)end;
	struct thread_tree *own = add_weight((struct tree_sink *)sink, thread);
	own->current = own->nodes.items[own->current].parent;
	own->thread_state = thread->thread_state;
}

void call_tree_add_trace(struct call_tree *tree, const struct session *session,
			 struct call_tree_namer namer)
{
	struct tree_sink trees = {
	    .sink = {enter, leave}, .tree = tree, .namer = namer, .filter = session->filter};
	struct callstacks *stacks = callstacks_open(&trees.sink, session, session->decoder);
	for (const struct run *run; (run = decoder_next(session->decoder));)
		callstacks_take_run(stacks, run);
	callstacks_finish(stacks);
	vec_each (own, &trees.threads)
		merge(&trees, own);
	vec_free(&trees.threads);
	vec_free(&trees.functions);
	callstacks_free(stacks);
}

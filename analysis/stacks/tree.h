/* Instructions or cycles by stack of function names, added up over threads and recordings. */
#ifndef ANALYSIS_STACKS_TREE_H
#define ANALYSIS_STACKS_TREE_H

#include "analysis/functions.h"
#include "base/names.h"
#include "base/table.h"
#include "base/vec.h"
#include "session/session.h"

/* What lies deeper counts in one frame, "[deeper]": the text grows with the square of the depth. */
#define CALL_TREE_DEEPEST 2000

struct call_node {
	uint32_t parent, name, depth;
	uint64_t self;
};

/* Zeroed is empty. Node 0 is the root, which has no name; a parent comes before its children. */
struct call_tree {
	VEC(struct call_node) nodes;
	struct table children;
	struct names names;
	uint64_t total;
	bool too_deep;
	bool counts_cycles;
};

/* Finds or adds a node. */
uint32_t call_tree_child(struct call_tree *, uint32_t parent, uint32_t name);

/* Each gives the number of a name among the tree's names. */
struct call_tree_namer {
	uint32_t (*function)(struct call_tree *, const struct function *);
	uint32_t (*thread)(struct call_tree *,
			   const struct thread_state *); /* NULL adds threads up */
};

/* Reads the decoder to its end. Code filters choose by the innermost function. */
void call_tree_add_trace(struct call_tree *, const struct session *, struct call_tree_namer);

/* The nodes that hold any count, each before its children, and those by name. The caller frees. */
uint32_t *call_tree_order(const struct call_tree *, size_t *count);

void call_tree_free(struct call_tree *);

#endif

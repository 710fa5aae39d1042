/* The control flow of code with all its possible patches, built as it is walked. One per thread. */
#ifndef DECODER_PATCHING_FLOW_GRAPH_H
#define DECODER_PATCHING_FLOW_GRAPH_H

#include "addrspace/history.h"
#include "arch-arm64/waypoint.h"
#include "base/arena.h"
#include "decoder/patching/patched_images.h"

enum node_kind {
	NODE_CODE,       /* [start, end), of which only the last instruction can be a waypoint */
	NODE_BREAKPOINT, /* the same, up to a BRK, which nothing passes without an exception */
	NODE_CHOICE,     /* the variable's value says what is at start */
	NODE_UNREADABLE,
};

struct flow_node {
	uint64_t start, end;
	struct flow_node *next[2]; /* by atom, or by value; NULL until first needed */
	const struct space *space;
	struct waypoint waypoint;
	uint32_t variable;
	enum node_kind kind;
};

struct flow_graph {
	struct patched_images *images;
	const struct space *kernel;
	struct table nodes;
	struct arena arena;
};

/* An address in a space or else in the kernel's, if the same code was there all along. */
struct flow_place {
	const struct patches *patches; /* or NULL */
	struct image *image;
	uint64_t offset;
	struct bytes code; /* from there on; empty if there is none */
};

struct flow_place flow_graph_place(const struct flow_graph *, const struct space *,
				   uint64_t address);

struct flow_node *flow_graph_node(struct flow_graph *, const struct space *, uint64_t address);

/* Where code leads whose last instruction is no taken indirect branch. */
static inline uint64_t flow_node_successor(const struct flow_node *node, bool taken)
{
	return taken && node->waypoint.kind != WAYPOINT_BARRIER
		   ? node->end - 4 + (uint64_t)(int64_t)node->waypoint.displacement
		   : node->end;
}

static inline struct flow_node *flow_graph_next(struct flow_graph *graph, struct flow_node *node,
						bool taken)
{
	if (!node->next[taken])
		node->next[taken] =
		    flow_graph_node(graph, node->space, flow_node_successor(node, taken));
	return node->next[taken];
}

/* Forgets the nodes. The graph can be used again. */
void flow_graph_clear(struct flow_graph *);

#endif

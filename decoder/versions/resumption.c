#include "decoder/versions/resumption.h"

#include "base/table.h"

enum {
	SLOTS = 8, /* threads whose stops a path remembers */

	/* Past these, it starts afresh, knowing no stops. */
	MOST_PATHS = 256,
	MOST_EDGES = 1 << 18,
};

/* Paths that agree in this are one from here on. It has no padding, so that it can be hashed. */
struct state {
	uint64_t step;
	struct {
		uint64_t thread, stop;
	} slots[SLOTS];
};

struct path_end {
	struct state state;
	uint32_t node;
};

struct node {
	uint64_t *misfit; /* NULL once it is final */
	uint64_t fitting; /* what it was */
	bool alive;
};

struct edge {
	uint32_t from, to;
};

struct path_ends {
	struct path_end *items;
	size_t count, capacity;
};

struct resumption {
	struct path_ends ends, next_ends;
	struct table merged; /* from the hash of a state in next_ends to its node, plus 1 */
	VEC(struct node) nodes;
	VEC(struct edge) edges; /* oldest first */
};

struct resumption *resumption_new(void)
{
	return memory_zeroed(1, sizeof(struct resumption));
}

void resumption_free(struct resumption *resumption)
{
	if (!resumption)
		return;
	vec_free(&resumption->ends);
	vec_free(&resumption->next_ends);
	vec_free(&resumption->nodes);
	vec_free(&resumption->edges);
	free(resumption);
}

static uint64_t stop_of(const struct state *state, const struct step *step)
{
	uint32_t thread = step->version.thread_state->thread;
	return state->slots[thread % SLOTS].thread == thread ? state->slots[thread % SLOTS].stop
							     : 0;
}

static void set_stop(struct state *state, const struct step *step, uint64_t stop)
{
	uint32_t thread = step->version.thread_state->thread;
	state->slots[thread % SLOTS].thread = stop ? thread : 0;
	state->slots[thread % SLOTS].stop = stop;
}

/* A thread's stop says nothing after an exec, or after it ran on another CPU. */
static void move_to(struct state *state, const struct step *steps, uint32_t to)
{
	while (state->step < to) {
		const struct step *step = &steps[++state->step];
		if (step->cause == STEP_EXEC ||
		    (step->turn != step[-1].turn && step->origin != TURN_FROM_HERE))
			set_stop(state, step, 0);
	}
}

static uint32_t add_end(struct resumption *resumption, struct state state, const struct step *steps,
			struct candidate candidate, uint64_t stop)
{
	set_stop(&state, &steps[candidate.step], stop);
	struct table_entry *known =
	    table_insert(&resumption->merged, table_hash(&state, sizeof state), state.step);
	if (!known->number) {
		vec_push(&resumption->next_ends,
			 (struct path_end){state, (uint32_t)resumption->nodes.count});
		vec_push(&resumption->nodes,
			 (struct node){candidate.misfit, *candidate.misfit, false});
		known->number = resumption->nodes.count;
	}
	return (uint32_t)known->number - 1;
}

static void extend(struct resumption *resumption, const struct path_end *end,
		   const struct step *steps, const struct candidate *candidates, size_t count,
		   uint64_t resume, uint64_t stop)
{
	struct state state = end->state;
	for (size_t i = 0; i < count && resumption->next_ends.count <= MOST_PATHS; i++) {
		const struct step *step = &steps[candidates[i].step];
		if (candidates[i].step < state.step)
			continue;
		move_to(&state, steps, candidates[i].step);
		uint64_t due = stop_of(&state, step);
		if (resume ? due && !resumes_at(due, resume)
			   : step->turn != steps[end->state.step].turn)
			continue;
		uint32_t node = add_end(resumption, state, steps, candidates[i], stop);
		vec_push(&resumption->edges, (struct edge){end->node, node});
	}
}

void resumption_add(struct resumption *resumption, const struct step *steps,
		    const struct candidate *candidates, size_t count, uint64_t resume,
		    uint64_t stop)
{
	size_t edges = resumption->edges.count;
	resumption->next_ends.count = 0;
	vec_each (end, &resumption->ends)
		extend(resumption, end, steps, candidates, count, resume, stop);

	/* No path goes on at the first segment, or at a signal. */
	if (!resumption->next_ends.count || resumption->next_ends.count > MOST_PATHS ||
	    edges > MOST_EDGES) {
		resumption->edges.count = edges;
		resumption_settle(resumption);
		resumption->next_ends.count = 0;
		table_free(&resumption->merged);
		for (size_t i = 0; i < count; i++)
			add_end(resumption, (struct state){.step = candidates[i].step}, steps,
				candidates[i], stop);
	}
	table_free(&resumption->merged);
	for (size_t i = 0; i < count; i++)
		*candidates[i].misfit += COST_WRONG_START;
	struct path_ends spare = resumption->ends;
	resumption->ends = resumption->next_ends;
	resumption->next_ends = spare;
}

void resumption_settle(struct resumption *resumption)
{
	struct node *nodes = resumption->nodes.items;
	vec_each (end, &resumption->ends)
		nodes[end->node].alive = true;
	while (resumption->edges.count) {
		struct edge edge = resumption->edges.items[--resumption->edges.count];
		nodes[edge.from].alive |= nodes[edge.to].alive;
	}
	vec_each (node, &resumption->nodes)
		if (node->alive && node->misfit)
			*node->misfit = node->fitting;
	resumption->nodes.count = 0;
	vec_each (end, &resumption->ends) {
		end->node = (uint32_t)resumption->nodes.count;
		vec_push(&resumption->nodes, (struct node){0});
	}
}

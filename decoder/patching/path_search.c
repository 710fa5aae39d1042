#include "decoder/patching/path_search.h"

#include "arch-arm64/encoding.h"
#include "decoder/protocol/registers.h"

enum {
	/* A wrong path mostly ends within a few atoms, at a branch that cannot go their way. */
	STEPS_FOR_EACH_ATOM = 64,
	STEPS_BESIDES = 1 << 15,
	MOST_PATHS = 256,
	MOST_ASSUMED = 256,
	KEPT_CALLS = 8,
};

/* How far one path has come. */
struct path {
	struct flow_node *node;
	uint32_t atom;
	unsigned top, depth;
	uint64_t returns[KEPT_CALLS]; /* of the innermost calls that it has made */
};

static void accept(struct path_search *search, bool likely)
{
	vec_each (literal, &search->assumed)
		vec_push(&search->terms, *literal);
	vec_push(&search->terms, likely ? TERM_END : UNLIKELY_TERM_END);
	if (++search->paths > MOST_PATHS)
		search->steps_left = -1;
}

/* Whether the calling convention lets that indirect branch go to the sequence's target. */
static bool is_likely_target(struct path_search *search, const struct path *path)
{
	const struct atom_sequence *sequence = search->sequence;
	enum waypoint_kind kind = path->node->waypoint.kind;
	if (kind == WAYPOINT_EXCEPTION_RETURN)
		return true;
	if ((sequence->start ^ sequence->target) >> 63)
		return false;
	if (kind == WAYPOINT_RETURN && path->depth)
		return path->returns[path->top % KEPT_CALLS] == sequence->target;
	if (path->node->space != search->graph.kernel && !(sequence->target >> 63))
		return true;

	struct flow_place before =
	    flow_graph_place(&search->graph, path->node->space, sequence->target - 4);
	struct cursor in = cursor_over(before.code, 0);
	uint32_t instruction = cursor_u32(&in);
	if (instruction == A64_NOP && before.patches)
		patched_images_note_return(search->graph.images, before.patches, before.offset);
	return kind != WAYPOINT_RETURN || !instruction || instruction == A64_NOP ||
	       waypoint_is_call(waypoint_classify(instruction, false).kind);
}

/* True if the path goes on. With a return stack, a return to the last call has no address. */
static bool take_indirect(struct path_search *search, struct path *path)
{
	const struct atom_sequence *sequence = search->sequence;
	bool last = path->atom == sequence->count;
	if (last && sequence->end != SEQUENCE_AT_EXCEPTION) {
		accept(search, sequence->end == SEQUENCE_CUT || is_likely_target(search, path));
		return false;
	}
	if (!search->has_return_stack)
		return false;
	if (!path->depth || path->node->waypoint.kind != WAYPOINT_RETURN) {
		accept(search, path->node->waypoint.kind == WAYPOINT_RETURN);
		return false;
	}
	path->depth--;
	path->node = flow_graph_node(&search->graph, path->node->space,
				     path->returns[path->top-- % KEPT_CALLS]);
	return true;
}

static bool take_atom(struct path_search *search, struct path *path)
{
	struct flow_node *node = path->node;
	bool taken = atom_sequence_at(search->sequence, path->atom++);
	if (!taken && !node->waypoint.conditional && node->waypoint.kind != WAYPOINT_BARRIER)
		return false;
	if (taken && waypoint_is_indirect(node->waypoint.kind))
		return take_indirect(search, path);
	if (node->waypoint.kind == WAYPOINT_CALL) {
		path->returns[++path->top % KEPT_CALLS] = node->end;
		path->depth += path->depth < KEPT_CALLS;
	}
	path->node = flow_graph_next(&search->graph, node, taken);
	return true;
}

/* Once the atoms are used up: whether the path is at the sequence's end. */
static bool has_arrived(const struct atom_sequence *sequence, const struct flow_node *node)
{
	if (sequence->end == SEQUENCE_CUT || sequence->target == node->start)
		return true;
	uint64_t straight = node->end - node->start - (node->waypoint.kind ? 4 : 0);
	return sequence->end == SEQUENCE_AT_EXCEPTION && sequence->target - node->start <= straight;
}

static void follow(struct path_search *, struct path);

static void try_both_values(struct path_search *search, struct path path)
{
	const struct flow_node *choice = path.node;
	if (search->assumed.count == MOST_ASSUMED)
		search->steps_left = -1;
	for (unsigned value = 0; value < 2; value++) {
		search->values.items[choice->variable] = (uint8_t)(1 + value);
		vec_push(&search->assumed, literal_of(choice->variable, value));
		path.node = choice->next[value];
		follow(search, path);
		search->assumed.count--;
	}
	search->values.items[choice->variable] = 0;
}

static bool take_choice(struct path_search *search, struct path *path)
{
	uint32_t variable = path->node->variable;
	while (search->values.count <= variable)
		vec_push(&search->values, 0);
	uint8_t assumed = search->values.items[variable];
	if (assumed)
		path->node = path->node->next[assumed - 1];
	else
		try_both_values(search, *path);
	return assumed;
}

static void follow(struct path_search *search, struct path path)
{
	const struct atom_sequence *sequence = search->sequence;
	for (bool goes_on = true; goes_on && --search->steps_left > 0;) {
		struct flow_node *node = path.node;
		bool used_up = path.atom == sequence->count;
		if (used_up && sequence->end == SEQUENCE_AT_ADDRESS &&
		    sequence->target != node->start)
			return;
		if (node->kind == NODE_UNREADABLE || (used_up && has_arrived(sequence, node))) {
			accept(search, true);
			return;
		}
		if (node->kind == NODE_CHOICE)
			goes_on = take_choice(search, &path);
		else if (node->kind == NODE_BREAKPOINT)
			return;
		else if (node->waypoint.kind == WAYPOINT_NONE)
			path.node = flow_graph_next(&search->graph, node, false);
		else
			goes_on = !used_up && take_atom(search, &path);
	}
}

void path_search_run(struct path_search *search, const struct trace_unit *unit,
		     const struct space *space, const struct atom_sequence *sequence)
{
	search->sequence = sequence;
	search->has_return_stack = unit_has_return_stack(unit);
	search->terms.count = 0;
	search->paths = 0;
	search->steps_left = STEPS_BESIDES + (int64_t)sequence->count * STEPS_FOR_EACH_ATOM;
	follow(search,
	       (struct path){.node = flow_graph_node(&search->graph, space, sequence->start)});
	if (search->steps_left <= 0 || search->terms.count == search->paths)
		search->terms.count = 0;
	else if (search->paths == 1)
		*vec_last(&search->terms) = TERM_END;
}

void path_search_free(struct path_search *search)
{
	flow_graph_clear(&search->graph);
	vec_free(&search->terms);
	vec_free(&search->assumed);
	vec_free(&search->values);
}

#include "decoder/patching/path_search.h"

#include "arch-arm64/encoding.h"
#include "decoder/protocol/registers.h"

enum {
	/* A wrong path mostly ends within a few atoms, at a branch that cannot go their way. */
	STEPS_FOR_EACH_ATOM = 64,
	STEPS_BESIDES = 1 << 15,
	MOST_PATHS = 256,
	MOST_ASSUMED = 256,
};

/* How far one path has come. */
struct path {
	struct flow_node *node;
	uint32_t atom;
	uint64_t branches; /* a hash of those that it has taken */
	struct open_calls calls;
};

/* Where that call returns to; 0 is the innermost. */
static uint64_t open_call(const struct open_calls *calls, unsigned index)
{
	return calls->returns[(calls->top - index) % KEPT_CALLS];
}

static void add_term(struct path_search *search, const struct finished_path *path)
{
	for (size_t i = path->first_literal; i < path->end_literal; i++)
		vec_push(&search->terms, search->literals.items[i]);
	/* Soft variables only rank paths against each other. */
	if (search->finished.count > 1 && !path->likely)
		vec_push(&search->terms, literal_of(BREAKS_CONVENTION, true));
	for (unsigned i = 0; search->finished.count > 1 && i < path->calls.depth; i++) {
		uint64_t address = open_call(&path->calls, i);
		vec_push(&search->terms,
			 literal_of(patched_images_return_variable(search->graph.images, address),
				    true));
	}
	vec_push(&search->terms, TERM_END);
}

static void accept(struct path_search *search, const struct path *path, bool likely)
{
	struct finished_path finished = {.first_literal = search->literals.count,
					 .branches = path->branches,
					 .likely = likely,
					 .calls = path->calls};
	vec_each (literal, &search->assumed)
		vec_push(&search->literals, *literal);
	finished.end_literal = search->literals.count;
	if (search->has_return_stack) /* the trace then leaves out where calls return to */
		finished.calls.depth = 0;
	vec_push(&search->finished, finished);
	if (search->finished.count > MOST_PATHS)
		search->steps_left = -1;
}

static void push_call(struct open_calls *calls, uint64_t return_address)
{
	calls->returns[++calls->top % KEPT_CALLS] = return_address;
	calls->depth += calls->depth < KEPT_CALLS;
}

static uint64_t pop_call(struct open_calls *calls)
{
	calls->depth--;
	return calls->returns[calls->top-- % KEPT_CALLS];
}

/* Whether the calling convention lets that indirect branch go to the sequence's target. */
static bool is_likely_target(struct path_search *search, struct path *path)
{
	const struct atom_sequence *sequence = search->sequence;
	enum waypoint_kind kind = path->node->waypoint.kind;
	if (kind == WAYPOINT_EXCEPTION_RETURN)
		return true;
	if ((sequence->start ^ sequence->target) >> 63)
		return false;
	if (kind == WAYPOINT_RETURN && path->calls.depth)
		return pop_call(&path->calls) == sequence->target;
	if (path->node->space != search->graph.kernel && !(sequence->target >> 63))
		return true;

	struct flow_place before =
	    flow_graph_place(&search->graph, path->node->space, sequence->target - 4);
	struct cursor in = cursor_over(before.code, 0);
	uint32_t instruction = cursor_u32(&in);
	if (instruction == A64_NOP && before.patches &&
	    patched_images_note_return(search->graph.images, before.patches, before.offset))
		return true;
	bool follows_call = waypoint_is_call(waypoint_classify(instruction, false).kind);
	if (kind == WAYPOINT_RETURN)
		return follows_call || !instruction;
	if (kind != WAYPOINT_INDIRECT_CALL || !follows_call)
		return true;
	/* The function in front may end in a call that never returns. */
	const struct symbol *symbol = image_symbol(before.image, before.offset + 4);
	return !symbol || symbol->offset == before.offset + 4;
}

/* True if the path goes on. With a return stack, a return to the last call has no address. */
static bool take_indirect(struct path_search *search, struct path *path)
{
	const struct atom_sequence *sequence = search->sequence;
	bool last = path->atom == sequence->count;
	if (last && sequence->end != SEQUENCE_AT_EXCEPTION) {
		bool likely = sequence->end == SEQUENCE_CUT || is_likely_target(search, path);
		accept(search, path, likely);
		return false;
	}
	if (!search->has_return_stack)
		return false;
	if (!path->calls.depth || path->node->waypoint.kind != WAYPOINT_RETURN) {
		accept(search, path, path->node->waypoint.kind == WAYPOINT_RETURN);
		return false;
	}
	path->node = flow_graph_node(&search->graph, path->node->space, pop_call(&path->calls));
	return true;
}

static bool take_atom(struct path_search *search, struct path *path)
{
	struct flow_node *node = path->node;
	bool taken = atom_sequence_at(search->sequence, path->atom++);
	if (!waypoint_takes_atom(node->waypoint, taken))
		return false;
	if (taken && node->waypoint.kind != WAYPOINT_BARRIER)
		path->branches = table_mix(table_mix(path->branches, node->end),
					   (uint32_t)node->waypoint.displacement);
	if (taken && waypoint_is_call(node->waypoint.kind))
		push_call(&path->calls, node->end);
	if (taken && waypoint_is_indirect(node->waypoint.kind))
		return take_indirect(search, path);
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
	vec_extend(&search->values, (size_t)variable + 1);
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
			if (sequence->end == SEQUENCE_CUT)
				path.branches = table_mix(path.branches, node->start);
			accept(search, &path, true);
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
	search->terms.count = search->literals.count = search->finished.count = 0;
	search->steps_left = STEPS_BESIDES + (int64_t)sequence->count * STEPS_FOR_EACH_ATOM;
	follow(search,
	       (struct path){.node = flow_graph_node(&search->graph, space, sequence->start)});
	if (search->steps_left <= 0)
		search->finished.count = 0;
	search->one_path = search->finished.count > 1;
	vec_each (path, &search->finished) {
		search->one_path =
		    search->one_path && path->branches == search->finished.items->branches;
		if (search->literals.count)
			add_term(search, path);
		for (unsigned i = 0; search->finished.count == 1 && i < path->calls.depth; i++)
			table_insert(&search->addresses, open_call(&path->calls, i),
				     ADDRESS_AFTER_CALL);
	}
	table_insert(&search->addresses, sequence->target, ADDRESS_REACHED);
}

void path_search_free(struct path_search *search)
{
	flow_graph_clear(&search->graph);
	vec_free(&search->terms);
	table_free(&search->addresses);
	vec_free(&search->assumed);
	vec_free(&search->literals);
	vec_free(&search->finished);
	vec_free(&search->values);
}

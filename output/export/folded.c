/* The two forms of a call tree: folded stacks, and a page that draws them as a flame graph. */
#include "base/number.h"
#include "output/export/export.h"
#include "output/export/flame_page.h"

/* The format has no header, so stacks of cycles say so in an outermost frame. */
#define CYCLES_FRAME "[weight: cycles];"

struct stacks {
	struct export_job *job;
	struct call_tree tree;
};

static void *start(struct export_job *job)
{
	struct stacks *stacks = memory_zeroed(1, sizeof *stacks);
	stacks->job = job;
	stacks->tree.counts_cycles = job->by_cycles;
	return stacks;
}

/* A name has no semicolon or control character, and no space at either end. Frees the text. */
static uint32_t number_name(struct call_tree *tree, struct text plain)
{
	struct text visible = {0};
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

static uint32_t number_function(struct call_tree *tree, const struct function *function)
{
	struct text name = {0};
	function_name(function, &name);
	return number_name(tree, name);
}

static uint32_t number_thread(struct call_tree *tree, const struct thread_state *thread_state)
{
	struct text name = {0};
	text_printf(&name, "%s %d/%d", thread_state->comm, thread_state->pid, thread_state->tid);
	return number_name(tree, name);
}

static bool add_trace(void *profile, const struct session *session, struct error *err)
{
	(void)err;
	struct stacks *stacks = profile;
	call_tree_add_trace(&stacks->tree, session,
			    (struct call_tree_namer){
				number_function, stacks->job->by_thread ? number_thread : NULL});
	return true;
}

/* Takes the count off the end of a line. */
static bool split_line(char *line, uint64_t *count)
{
	char *space = strrchr(line, ' ');
	if (!space || space == line || !number_parse(space + 1, 10, count))
		return false;
	*space = '\0';
	return true;
}

static bool recognises(struct saved *saved)
{
	uint64_t count;
	char *line = saved_next_line(saved);
	return line && split_line(line, &count);
}

static uint32_t add_stack(struct call_tree *tree, const char *stack)
{
	uint32_t node = 0;
	for (const char *name = stack;; name++) {
		size_t length = strcspn(name, ";");
		node = call_tree_child(tree, node, names_number_part(&tree->names, name, length));
		name += length;
		if (!*name)
			return node;
	}
}

/* Moves past the frame that says which the stack counts. */
static bool check_weight(struct call_tree *tree, struct saved *saved, char **line,
			 struct error *err)
{
	bool cycles = !strncmp(*line, CYCLES_FRAME, strlen(CYCLES_FRAME));
	*line += cycles ? strlen(CYCLES_FRAME) : 0;
	if (tree->nodes.count && cycles != tree->counts_cycles)
		return saved_fault(saved, err,
				   "stacks of cycles and stacks of instructions do not add up: "
				   "export all with one --weight");
	tree->counts_cycles = cycles;
	return true;
}

static bool add_saved(void *profile, struct saved *saved, struct error *err)
{
	struct call_tree *tree = &((struct stacks *)profile)->tree;
	struct text visible = {0};
	bool ok = true;
	for (char *line; ok && (line = saved_next_line(saved));) {
		uint64_t count = 0;
		ok = (split_line(line, &count) ||
		      saved_fault(saved, err, "a folded stack reads OUTER;INNER COUNT")) &&
		     check_weight(tree, saved, &line, err) &&
		     saved_add(saved, &tree->total, count, err);
		visible.size = 0;
		text_name(&visible, line);
		uint32_t node = add_stack(tree, text_terminated(&visible));
		tree->nodes.items[node].self += count;
	}
	text_free(&visible);
	return ok;
}

static bool check_tree(const struct stacks *stacks, struct error *err)
{
	if (stacks->tree.too_deep)
		notes_add(stacks->job->notes,
			  "what ran more than %d calls deep is counted in one frame, [deeper]",
			  CALL_TREE_DEEPEST);
	return stacks->tree.total ||
	       fail(err,
		    "no profile was written: no instruction was decoded that the filters keep");
}

static bool finish_folded(void *profile, struct error *err)
{
	struct stacks *stacks = profile;
	const struct call_tree *tree = &stacks->tree;
	if (!check_tree(stacks, err))
		return false;
	size_t count, ends[CALL_TREE_DEEPEST + 2] = {0}; /* of the path, by depth */
	uint32_t *order = call_tree_order(tree, &count);
	struct text path = {0}, *out = &stacks->job->out;
	bool ok = true;
	for (size_t i = 0; ok && i < count; i++) {
		const struct call_node *node = &tree->nodes.items[order[i]];
		path.size = ends[node->depth - 1];
		text_string(&path, node->depth > 1 ? ";" : tree->counts_cycles ? CYCLES_FRAME : "");
		text_string(&path, tree->names.list.items[node->name]);
		ends[node->depth] = path.size;
		if (!node->self)
			continue;
		text_string(out, text_terminated(&path));
		text_char(out, ' ');
		text_decimal(out, node->self, 0);
		text_char(out, '\n');
		ok = export_flush(stacks->job, err);
	}
	text_free(&path);
	free(order);
	return ok;
}

static bool finish_page(void *profile, struct error *err)
{
	struct stacks *stacks = profile;
	if (!check_tree(stacks, err))
		return false;
	flame_page_add(&stacks->tree, &stacks->job->out);
	return true;
}

static void free_stacks(void *profile)
{
	call_tree_free(&((struct stacks *)profile)->tree);
	free(profile);
}

const struct export_format folded_format = {
    .name = "folded",
    .summary = "instructions by call stack, for any flame graph tool",
    .has_stacks = true,
    .draws_stacks = true,
    .start = start,
    .add_trace = add_trace,
    .recognises = recognises,
    .add_saved = add_saved,
    .finish = finish_folded,
    .free = free_stacks,
};

const struct export_format flamegraph_format = {
    .name = "flamegraph",
    .summary = "a flame graph: one HTML file with zoom and search, which works offline",
    .has_stacks = true,
    .draws_stacks = true,
    .start = start,
    .add_trace = add_trace,
    .add_saved = add_saved,
    .finish = finish_page,
    .free = free_stacks,
};

#include "unit.h"

#include <pthread.h>

#include "addrspace/history.h"
#include "base/vec.h"
#include "perfio/features.h"

#define KERNEL UINT64_C(0xffff800080000000)

enum {
	TEXT = 0x400000,
};

/* A recording that is a list of parsed events, and the history built from it. */
struct scene {
	struct recording recording;
	VEC(struct event) events;
	struct notes *notes;
	struct image_set *images;
	struct history *history;
};

/* These two take the place of the reader's. */
void recording_event(const struct recording *recording, size_t index, struct event *event)
{
	*event = ((const struct scene *)recording)->events.items[index];
}

const struct features *recording_features(const struct recording *recording)
{
	static const struct features none;
	(void)recording;
	return &none;
}

static int set_up(void **state)
{
	static const struct image_options options = {.buildid_dir = "/"};
	struct error err;
	struct scene *scene = memory_zeroed(1, sizeof *scene);
	scene->recording.timed = true;
	scene->notes = notes_new();
	scene->images = image_set_new(&options, scene->notes, &err);
	*state = scene;
	return !scene->images;
}

static int tear_down(void **state)
{
	struct scene *scene = *state;
	history_free(scene->history);
	image_set_free(scene->images);
	notes_free(scene->notes);
	vec_free(&scene->events);
	free(scene);
	return 0;
}

static struct event *add(struct scene *scene, enum event_kind kind, uint64_t time, int pid, int tid)
{
	vec_push(&scene->events, (struct event){.kind = kind,
						.moment = time,
						.time = time,
						.pid = pid,
						.tid = tid,
						.running_pid = pid,
						.running_tid = tid});
	return vec_last(&scene->events);
}

static struct event *named(struct scene *scene, uint64_t time, int pid, int tid, const char *name)
{
	struct event *event = add(scene, EVENT_COMM, time, pid, tid);
	event->comm.name = name;
	return event;
}

static struct event *mapped(struct scene *scene, uint64_t time, int pid, uint64_t start,
			    const char *path)
{
	struct event *event = add(scene, EVENT_MMAP, time, pid, MAX(pid, 0));
	event->mmap = (struct mmap_event){.start = start,
					  .size = 0x1000,
					  .file_offset = pid < 0 ? start : 0,
					  .path = path,
					  .kernel = pid < 0,
					  .executable = true};
	return event;
}

/* The program's name is its path, without the slash. */
static void execed(struct scene *scene, uint64_t time, int pid, const char *path)
{
	named(scene, time, pid, pid, path + 1)->comm.exec = true;
	mapped(scene, time + 1, pid, TEXT, path);
}

static struct event *forked(struct scene *scene, uint64_t time, int parent, int pid, int tid)
{
	struct event *event = add(scene, EVENT_FORK, time, pid, tid);
	event->task.parent_pid = event->task.parent_tid = parent;
	return event;
}

static void switched(struct scene *scene, uint64_t time, int pid, int tid, bool out)
{
	struct event *event = add(scene, EVENT_SWITCH, time, pid, tid);
	event->context_switch.out = out;
	event->context_switch.other_pid = event->context_switch.other_tid = -1;
}

static void registered(struct scene *scene, uint64_t time, const char *name, bool removed)
{
	struct event *event = add(scene, EVENT_KSYMBOL, time, 1, 1);
	event->ksymbol.address = KERNEL;
	event->ksymbol.size = 64;
	event->ksymbol.name = name;
	event->ksymbol.removed = removed;
}

static void poked(struct scene *scene, uint64_t time, uint64_t address, const char *old_code,
		  const char *new_code)
{
	struct event *event = add(scene, EVENT_TEXT_POKE, time, 1, 1);
	event->text_poke.address = address;
	event->text_poke.old_code = (struct bytes){(const uint8_t *)old_code, strlen(old_code)};
	event->text_poke.new_code = (struct bytes){(const uint8_t *)new_code, strlen(new_code)};
}

static const struct history *build(struct scene *scene)
{
	struct error err;
	scene->recording.event_count = scene->events.count;
	scene->history = history_build(&scene->recording, scene->images, scene->notes, &err);
	assert_non_null(scene->history);
	return scene->history;
}

static struct location locate(const struct history *history, int tid, uint64_t moment,
			      uint64_t address)
{
	return history_locate(history, history_thread_state(history, tid, moment), address, moment);
}

/* The thread's name, and the file at TEXT. */
static void expect(const struct history *history, int tid, uint64_t moment, const char *comm,
		   const char *path)
{
	const struct image *image = locate(history, tid, moment, TEXT).image;
	assert_string_equal(history_thread_state(history, tid, moment)->comm, comm);
	assert_string_equal(image ? image_name(image) : "", path);
}

static void a_late_name_and_mapping_reach_back_to_the_start(void **state)
{
	add(*state, EVENT_ITRACE_START, 5, 1, 1);
	execed(*state, 10, 1, "/app");
	const struct history *history = build(*state);

	expect(history, 1, MOMENT_FIRST, "app", "/app");
	assert_null(history_thread_state(history, 1, MOMENT_FIRST)->next);
}

static void a_child_runs_its_parents_code_until_it_execs(void **state)
{
	execed(*state, 10, 1, "/sh");
	forked(*state, 20, 1, 2, 2);
	execed(*state, 30, 2, "/top");
	const struct history *history = build(*state);

	expect(history, 2, 29, "sh", "/sh");
	expect(history, 2, 30, "top", "/top");
	expect(history, 1, 40, "sh", "/sh");
	const struct thread_state *child = history_thread_state(history, 2, 20);
	assert_int_equal(child->next->cause, THREAD_STATE_EXEC);
	assert_int_equal(child->next->thread, child->thread);
	assert_int_equal(space_life(child->space)->until, 30);
	assert_null(space_next_change(child->next->space, MOMENT_FIRST));
}

static void a_child_takes_the_late_name_and_mappings_of_its_parent(void **state)
{
	forked(*state, 10, 1, 2, 2);
	execed(*state, 20, 2, "/top");
	named(*state, 30, 1, 1, "sh");
	mapped(*state, 31, 1, TEXT, "/sh");
	expect(build(*state), 2, 15, "sh", "/sh");
}

static void threads_share_a_space_but_not_a_name(void **state)
{
	execed(*state, 10, 1, "/app");
	forked(*state, 20, 1, 1, 2);
	named(*state, 30, 1, 2, "worker");
	named(*state, 35, 1, 2, "worker");
	mapped(*state, 40, 1, TEXT, "/plugin");
	const struct history *history = build(*state);

	expect(history, 2, 25, "app", "/app");
	expect(history, 2, 40, "worker", "/plugin");
	expect(history, 1, 40, "app", "/plugin");
	assert_int_equal(history_thread_state(history, 2, 40)->cause, THREAD_STATE_RENAME);
	assert_int_equal(history_thread_state(history, 2, 40)->since, 30);
}

static void a_thread_that_execs_takes_its_leaders_tid(void **state)
{
	execed(*state, 10, 1, "/app");
	forked(*state, 20, 1, 1, 2);
	switched(*state, 25, 1, 2, false);
	add(*state, EVENT_EXIT, 30, 1, 1);
	execed(*state, 40, 1, "/top");
	const struct history *history = build(*state);

	expect(history, 2, 39, "app", "/app");
	expect(history, 1, 40, "top", "/top");
	assert_int_equal(history_thread_state(history, 1, 40)->cause, THREAD_STATE_EXEC);
	struct cpu_turns turns = turns_of(history_turns(history), 0);
	assert_int_equal(turns.count, 2);
	assert_int_equal(turns.items[1].tid, 1);
}

static void a_reused_tid_is_a_new_thread_with_or_without_its_fork(void **state)
{
	execed(*state, 10, 1, "/sh");
	execed(*state, 12, 2, "/old");
	add(*state, EVENT_EXIT, 20, 2, 2);
	forked(*state, 30, 1, 2, 2);
	add(*state, EVENT_EXIT, 40, 2, 2);
	execed(*state, 50, 2, "/new");
	add(*state, EVENT_SAMPLE, 60, 1, 2);
	const struct history *history = build(*state);

	expect(history, 2, 25, "old", "/old");
	expect(history, 2, 35, "sh", "/sh");
	expect(history, 2, 55, "new", "/new");
	expect(history, 2, 65, ":2", "/sh");
	const struct thread_state *first = history_thread_state(history, 2, MOMENT_FIRST);
	assert_int_equal(space_life(first->space)->until, 20);
	for (const struct thread_state *thread_state = first; thread_state->next;
	     thread_state = thread_state->next) {
		assert_int_equal(thread_state->next->cause, THREAD_STATE_FORK);
		assert_int_not_equal(thread_state->next->thread, thread_state->thread);
	}
}

static void a_fork_that_perf_made_up_copies_nothing(void **state)
{
	named(*state, 0, 1, 1, "init");
	mapped(*state, 0, 1, TEXT, "/init");
	forked(*state, 1, 1, 2, 2)->misc = PERF_RECORD_MISC_FORK_EXEC;
	named(*state, 2, 2, 2, "kworker");
	expect(build(*state), 2, MOMENT_FIRST, "kworker", "");
}

static void perfs_name_for_its_workload_is_dropped(void **state)
{
	struct scene *scene = *state;
	const struct evsel user_trace = {.exclude_kernel = true};
	scene->recording.trace_evsel = &user_trace;
	named(scene, 0, 1, 1, "perf-exec");
	execed(scene, 10, 1, "/app");
	expect(build(scene), 1, 5, "app", "/app");
}

static void threads_with_no_name_get_perfs(void **state)
{
	execed(*state, 10, 1, "/app");
	add(*state, EVENT_SAMPLE, 20, 1, 2);
	const struct history *history = build(*state);

	expect(history, 0, 20, "swapper", "");
	expect(history, 2, 20, ":2", "/app");
	expect(history, 3, 20, ":3", "");
	assert_int_equal(history_thread_state(history, 3, 20)->pid, -1);
}

enum {
	STRANGERS = 500
};

struct asker {
	pthread_t thread;
	const struct history *history;
	const struct thread_state *thread_states[STRANGERS];
};

static void *ask_for_strangers(void *context)
{
	struct asker *asker = context;
	for (int tid = 0; tid < STRANGERS; tid++)
		asker->thread_states[tid] = history_thread_state(asker->history, tid, 0);
	return NULL;
}

static void all_threads_get_the_same_thread_state_for_an_unknown_tid(void **state)
{
	const struct history *history = build(*state);
	struct asker askers[2] = {{.history = history}, {.history = history}};
	for (size_t i = 0; i < 2; i++)
		assert_false(
		    pthread_create(&askers[i].thread, NULL, ask_for_strangers, &askers[i]));
	for (size_t i = 0; i < 2; i++)
		pthread_join(askers[i].thread, NULL);
	for (int tid = 0; tid < STRANGERS; tid++) {
		assert_int_equal(askers[0].thread_states[tid]->tid, tid);
		assert_ptr_equal(askers[0].thread_states[tid], askers[1].thread_states[tid]);
	}
}

static void a_turn_starts_when_another_thread_switches_in(void **state)
{
	switched(*state, 10, 1, 1, true);
	switched(*state, 20, 2, 2, false);
	add(*state, EVENT_ITRACE_START, 21, 2, 2);
	switched(*state, 30, 2, 2, true);
	add(*state, EVENT_ITRACE_START, 40, 3, 3)->cpu = 1;
	const struct history *history = build(*state);

	struct cpu_turns turns = turns_of(history_turns(history), 0);
	assert_true(turns.complete);
	assert_int_equal(turns.count, 2);
	assert_int_equal(turns.items[0].since, MOMENT_FIRST);
	assert_int_equal(turns.items[0].tid, 1);
	assert_int_equal(turns.items[1].since, 20);
	assert_false(turns_of(history_turns(history), 1).complete);
	assert_int_equal(turns_of(history_turns(history), 1).count, 1);
	assert_int_equal(turns_of(history_turns(history), 2).count, 0);
}

static void kernel_offsets_are_run_addresses(void **state)
{
	mapped(*state, 0, -1, KERNEL, "[kernel.kallsyms]_text");
	mapped(*state, 0, -1, KERNEL - 0x1000, "/lib/modules/x.ko")->mmap.file_offset = 0;
	const struct history *history = build(*state);

	assert_string_equal(image_name(locate(history, 1, 9, KERNEL).image), "[kernel.kallsyms]");
	struct location in_module = locate(history, 1, 9, KERNEL - 8);
	assert_true(image_is_kernel(in_module.image));
	assert_int_equal(in_module.offset, KERNEL - 8);
}

static void expect_symbol(const struct history *history, uint64_t moment, const char *name)
{
	struct location at = locate(history, 1, moment, KERNEL + 4);
	assert_string_equal(image_symbol_name(at.image, image_symbol(at.image, at.offset)), name);
}

static void generated_kernel_code_is_replaced_at_its_address(void **state)
{
	registered(*state, 10, "from_before", true);
	registered(*state, 20, "first", false);
	registered(*state, 30, "first", true);
	registered(*state, 40, "second", false);
	const struct history *history = build(*state);

	expect_symbol(history, 5, "from_before");
	expect_symbol(history, 25, "first");
	expect_symbol(history, 45, "second");
	assert_int_equal(space_next_change(history_kernel(history), 20)->moment, 40);
}

static void expect_code(const struct history *history, uint64_t moment, uint64_t address,
			const char *word)
{
	struct location at = locate(history, 1, moment, address);
	struct bytes code = image_code(at.image, at.offset);
	assert_true(code.size >= 4);
	assert_memory_equal(code.data, word, 4);
}

static void old_bytes_hold_before_the_first_poke_and_new_bytes_after_each(void **state)
{
	mapped(*state, 0, -1, KERNEL, "[kernel.kallsyms]_text");
	poked(*state, 10, KERNEL + 8, "aaaa", "bbbb");
	poked(*state, 20, KERNEL + 8, "bbbbAAAA", "ccccBBBB");
	const struct history *history = build(*state);

	expect_code(history, 9, KERNEL + 8, "aaaa");
	expect_code(history, 9, KERNEL + 12, "AAAA");
	expect_code(history, 10, KERNEL + 8, "bbbb");
	expect_code(history, 20, KERNEL + 8, "cccc");
	expect_code(history, 20, KERNEL + 12, "BBBB");
	const struct change *change = space_next_change(history_kernel(history), MOMENT_FIRST);
	assert_int_equal(change->moment, 10);
	assert_int_equal(change->cause, CHANGE_WRITE);
}

static void old_bytes_hold_from_when_their_code_appeared(void **state)
{
	registered(*state, 10, "first", false);
	poked(*state, 20, KERNEL, "aaaa", "bbbb");
	registered(*state, 30, "second", false);
	poked(*state, 40, KERNEL, "cccc", "dddd");
	const struct history *history = build(*state);

	expect_code(history, 5, KERNEL, "aaaa");
	expect_code(history, 35, KERNEL, "cccc");
	assert_int_equal(space_next_change(history_kernel(history), MOMENT_FIRST)->moment, 20);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
	    TEST(a_late_name_and_mapping_reach_back_to_the_start),
	    TEST(a_child_runs_its_parents_code_until_it_execs),
	    TEST(a_child_takes_the_late_name_and_mappings_of_its_parent),
	    TEST(threads_share_a_space_but_not_a_name),
	    TEST(a_thread_that_execs_takes_its_leaders_tid),
	    TEST(a_reused_tid_is_a_new_thread_with_or_without_its_fork),
	    TEST(a_fork_that_perf_made_up_copies_nothing),
	    TEST(perfs_name_for_its_workload_is_dropped),
	    TEST(threads_with_no_name_get_perfs),
	    TEST(all_threads_get_the_same_thread_state_for_an_unknown_tid),
	    TEST(a_turn_starts_when_another_thread_switches_in),
	    TEST(kernel_offsets_are_run_addresses),
	    TEST(generated_kernel_code_is_replaced_at_its_address),
	    TEST(old_bytes_hold_before_the_first_poke_and_new_bytes_after_each),
	    TEST(old_bytes_hold_from_when_their_code_appeared),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

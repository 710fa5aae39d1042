#include "unit.h"

#include <unistd.h>

#include "base/memory.h"
#include "base/pool.h"

struct counted {
	struct task task;
	unsigned runs, worker;
	unsigned *turns, turn; /* only with one thread */
};

static void count(struct task *task, unsigned worker)
{
	struct counted *counted = (struct counted *)task;
	counted->runs++;
	counted->worker = worker;
	if (counted->turns)
		counted->turn = (*counted->turns)++;
}

static void every_task_runs_once(void **state)
{
	(void)state;
	for (unsigned threads = 1; threads <= 9; threads += 4) {
		struct pool *pool = pool_new(threads);
		struct counted tasks[500] = {0};
		for (size_t i = 0; i < COUNT_OF(tasks); i++) {
			tasks[i].task.run = count;
			pool_submit(pool, &tasks[i].task);
		}
		for (size_t i = COUNT_OF(tasks); i-- > 0;) {
			pool_wait(pool, &tasks[i].task);
			assert_int_equal(tasks[i].runs, 1);
			assert_in_range(tasks[i].worker, 0, threads - 1);
		}
		pool_free(pool);
	}
}

static void urgent_tasks_go_first_and_each_kind_in_order(void **state)
{
	(void)state;
	static const unsigned expected[] = {2, 0, 3, 1};
	struct pool *pool = pool_new(1);
	struct counted tasks[COUNT_OF(expected)];
	unsigned turns = 0;
	for (size_t i = 0; i < COUNT_OF(tasks); i++) {
		tasks[i] = (struct counted){
		    .task = {.run = count, .priority = i % 2 ? TASK_URGENT : TASK_USUAL},
		    .turns = &turns};
		pool_submit(pool, &tasks[i].task);
	}
	for (size_t i = 0; i < COUNT_OF(tasks); i++) {
		pool_wait(pool, &tasks[i].task);
		assert_int_equal(tasks[i].turn, expected[i]);
	}
	pool_free(pool);
}

static void the_owner_runs_a_long_task_only_when_it_waits_for_one(void **state)
{
	(void)state;
	struct pool *pool = pool_new(1);
	struct counted slow = {.task = {.run = count, .priority = TASK_LONG}};
	struct counted quick = {.task.run = count};
	pool_submit(pool, &slow.task);
	pool_submit(pool, &quick.task);
	pool_wait(pool, &quick.task);
	assert_int_equal(slow.runs, 0);
	pool_wait(pool, &slow.task);
	assert_int_equal(slow.runs, 1);
	pool_free(pool);
}

static void a_queued_task_can_be_run_out_of_turn_and_runs_only_once(void **state)
{
	(void)state;
	static const unsigned expected[] = {2, 1, 0, 3};
	struct pool *pool = pool_new(1);
	struct counted tasks[COUNT_OF(expected)];
	unsigned turns = 0;
	for (size_t i = 0; i < COUNT_OF(tasks); i++)
		tasks[i] = (struct counted){.task.run = count, .turns = &turns};
	for (size_t i = 0; i < 3; i++)
		pool_submit(pool, &tasks[i].task);
	pool_run_if_queued(pool, &tasks[2].task);
	pool_submit(pool, &tasks[3].task);
	pool_run_if_queued(pool, &tasks[1].task);
	pool_run_if_queued(pool, &tasks[1].task);
	for (size_t i = 0; i < COUNT_OF(tasks); i++) {
		pool_wait(pool, &tasks[i].task);
		assert_int_equal(tasks[i].turn, expected[i]);
		assert_int_equal(tasks[i].runs, 1);
	}
	pool_free(pool);
}

struct pausing {
	struct task task;
	struct pool *pool;
	_Atomic unsigned *working;
	unsigned others;
};

static void work_then_pause(struct task *task, unsigned worker)
{
	(void)worker;
	struct pausing *pausing = (struct pausing *)task;
	++*pausing->working;
	usleep(100);
	--*pausing->working;
	pool_pause_others(pausing->pool);
	pausing->others = *pausing->working;
	pool_resume_others(pausing->pool);
}

static void no_other_task_works_during_a_pause(void **state)
{
	(void)state;
	struct pool *pool = pool_new(4);
	struct pausing tasks[200];
	_Atomic unsigned working = 0;
	for (size_t i = 0; i < COUNT_OF(tasks); i++) {
		tasks[i] = (struct pausing){{.run = work_then_pause}, pool, &working, 1};
		pool_submit(pool, &tasks[i].task);
	}
	for (size_t i = 0; i < COUNT_OF(tasks); i++) {
		pool_wait(pool, &tasks[i].task);
		assert_int_equal(tasks[i].others, 0);
	}
	pool_free(pool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(every_task_runs_once),
	    cmocka_unit_test(urgent_tasks_go_first_and_each_kind_in_order),
	    cmocka_unit_test(the_owner_runs_a_long_task_only_when_it_waits_for_one),
	    cmocka_unit_test(a_queued_task_can_be_run_out_of_turn_and_runs_only_once),
	    cmocka_unit_test(no_other_task_works_during_a_pause),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

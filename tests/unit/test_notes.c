#include "unit.h"

#include <pthread.h>

#include "base/memory.h"
#include "base/notes.h"

static void notes_are_sorted_and_kept_once(void **state)
{
	(void)state;
	struct notes *notes = notes_new();
	notes_add(notes, "%d files were not found", 2);
	notes_add(notes, "%d file is cut short", 1);
	notes_add(notes, "2 files were not found");
	size_t count;
	const char *const *list = notes_list(notes, &count);
	assert_int_equal(count, 2);
	assert_string_equal(list[0], "1 file is cut short");
	assert_string_equal(list[1], "2 files were not found");
	notes_free(notes);
}

static void *add_a_hundred(void *notes)
{
	for (int n = 0; n < 100; n++)
		notes_add(notes, "note %02d", n);
	return NULL;
}

static void threads_may_add_the_same_notes_at_once(void **state)
{
	(void)state;
	struct notes *notes = notes_new();
	pthread_t threads[4];
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, add_a_hundred, notes), 0);
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		pthread_join(threads[i], NULL);
	size_t count;
	const char *const *list = notes_list(notes, &count);
	assert_int_equal(count, 100);
	assert_string_equal(list[99], "note 99");
	notes_free(notes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(notes_are_sorted_and_kept_once),
	    cmocka_unit_test(threads_may_add_the_same_notes_at_once),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "workshop.h"

#include <pthread.h>

#include "decoder/blocks.h"

enum {
	THREADS = 4,
	BLOCKS = 100000, /* so that the index is replaced several times, and a second slab is due */
};

static const uint32_t ret = 0xd65f03c0;

struct adder {
	pthread_t thread;
	pthread_barrier_t *start;
	struct block_finder finder;
	const struct window *window;
	bool backwards;
	const struct block *found[BLOCKS];
};

static void *find_all(void *argument)
{
	struct adder *adder = argument;
	pthread_barrier_wait(adder->start);
	for (size_t i = 0; i < BLOCKS; i++) {
		size_t at = adder->backwards ? BLOCKS - 1 - i : i;
		adder->found[at] = blocks_find(&adder->finder, adder->window, at * sizeof ret);
	}
	return NULL;
}

static void threads_that_add_the_same_blocks_get_one_of_each(void **state)
{
	static uint32_t code[BLOCKS];
	for (size_t i = 0; i < BLOCKS; i++)
		code[i] = ret;
	struct image *image =
	    image_set_add_code(images_with(*state, (struct image_options){0}), "returns", NULL, 0,
			       (struct bytes){(const uint8_t *)code, sizeof code});
	struct blocks *blocks = blocks_new();
	const struct window *window =
	    blocks_window(blocks, (struct window){.image = image, .end = sizeof code});
	pthread_barrier_t start;
	pthread_barrier_init(&start, NULL, THREADS);
	struct adder *adders = memory_zeroed(THREADS, sizeof *adders);
	for (struct adder *adder = adders; adder < adders + THREADS; adder++) {
		adder->start = &start;
		adder->finder.blocks = blocks;
		adder->window = window;
		adder->backwards = (adder - adders) % 2;
		assert_int_equal(pthread_create(&adder->thread, NULL, find_all, adder), 0);
	}
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(adders[i].thread, NULL);

	static bool id_is_used[BLOCKS + BLOCKS / 100];
	for (size_t at = 0; at < BLOCKS; at++) {
		const struct block *block = blocks_find(&adders->finder, window, at * sizeof ret);
		assert_int_equal(block->offset, at * sizeof ret);
		assert_int_equal(block->kind, WAYPOINT_RETURN);
		for (size_t i = 0; i < THREADS; i++)
			assert_ptr_equal(adders[i].found[at], block);
		assert_in_range(block->id, 0, COUNT_OF(id_is_used) - 1);
		assert_false(id_is_used[block->id]);
		id_is_used[block->id] = true;
	}
	free(adders);
	pthread_barrier_destroy(&start);
	blocks_free(blocks);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    workshop_test(threads_that_add_the_same_blocks_get_one_of_each),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

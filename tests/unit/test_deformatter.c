#include "unit.h"

#include "base/memory.h"
#include "decoder/parallel/frame_count.h"

enum {
	SOURCES = 3,
	FIRST_ID = 0x10,
	FRAMES = 256,
};

/* Random bytes of several sources, and the frames that a formatter makes of them. */
struct traffic {
	uint8_t sent[SOURCES][FRAMES * FRAME_SIZE];
	size_t sizes[SOURCES];
	uint8_t frames[FRAMES * FRAME_SIZE];
	uint64_t random;
};

static unsigned draw(struct traffic *traffic, unsigned limit)
{
	traffic->random = traffic->random * 6364136223846793005 + 1442695040888963407;
	return (unsigned)(traffic->random >> 33) % limit;
}

static uint8_t send(struct traffic *traffic, unsigned source)
{
	return traffic->sent[source][traffic->sizes[source]++] = (uint8_t)draw(traffic, 256);
}

static void format(struct traffic *traffic, unsigned switch_odds)
{
	unsigned source = 0;
	for (size_t at = 0; at < sizeof traffic->frames; at += 2) {
		uint8_t *pair = &traffic->frames[at],
			*flags = &traffic->frames[at | (FRAME_SIZE - 1)];
		bool last_pair = pair + 1 == flags, flag;
		unsigned odd_source = source;
		if (!at || !draw(traffic, switch_odds)) {
			source = draw(traffic, SOURCES);
			pair[0] = (uint8_t)((FIRST_ID + source) << 1 | 1);
			flag = at && !last_pair && draw(traffic, 2);
			odd_source = flag ? odd_source : source;
		} else {
			pair[0] = send(traffic, source);
			flag = pair[0] & 1;
			pair[0] &= 0xfe;
		}
		*flags |= (uint8_t)(flag << at % FRAME_SIZE / 2);
		if (!last_pair)
			pair[1] = send(traffic, odd_source);
	}
}

static void each_source_gets_its_bytes_back(void **state)
{
	(void)state;
	for (unsigned seed = 0; seed < 300; seed++) {
		struct traffic traffic = {.random = seed};
		format(&traffic, 1 + seed % (seed % 3 ? 20 : 200));
		struct bytes frames = {traffic.frames, sizeof traffic.frames};
		struct frame_counts counts;
		deformatter_count(frames, &counts);
		for (unsigned source = 0; source < SOURCES; source++) {
			struct deformatter reader =
			    deformatter_open(frames, (uint8_t)(FIRST_ID + source));
			if (seed % 2)
				reader.zones =
				    deformatter_zones(&counts, (uint8_t)(FIRST_ID + source));
			uint8_t got[sizeof traffic.frames + 100];
			size_t size = 0;
			while (reader.left.size)
				size += deformatter_read(&reader, got + size, 1 + seed % 50);
			assert_int_equal(size, traffic.sizes[source]);
			assert_int_equal(counts.bytes[FIRST_ID + source], size);
			assert_memory_equal(got, traffic.sent[source], size);
		}
	}
}

static void a_barrier_ends_the_counts_and_a_lone_sync_does_not(void **state)
{
	(void)state;
	static const uint8_t sync[] = {0xff, 0xff, 0xff, 0x7f};
	static const size_t syncs_at[] = {0, 4, 8, 12, 32, 52, 56, 60, 64};
	uint8_t frames[84] = {[16 + 4] = FIRST_ID << 1 | 1};
	for (size_t i = 0; i < COUNT_OF(syncs_at); i++)
		memcpy(frames + syncs_at[i], sync, sizeof sync);

	struct frame_counts counts;
	deformatter_count((struct bytes){frames, sizeof frames}, &counts);
	assert_int_equal(counts.start, 16);
	assert_int_equal(counts.size, 52);
	assert_int_equal(counts.bytes[FRAME_NO_ID], 4);
	assert_int_equal(counts.bytes[FIRST_ID], 10 + 15);
}

static void threads_count_a_large_span_in_parts(void **state)
{
	(void)state;
	enum {
		COPIES = 301,
		BEFORE_SYNCS = 200
	};
	static const uint8_t sync[] = {0xff, 0xff, 0xff, 0x7f};
	static uint8_t frames[(COPIES + 1) * FRAMES * FRAME_SIZE], got[sizeof frames];
	struct pool *pool = pool_new(3);
	for (unsigned seed = 0; seed < 15; seed++) {
		struct traffic traffic = {.random = seed};
		format(&traffic, seed % 3 ? 10 : 500);
		size_t size = 0, syncs = seed % 5, copies = syncs == 4 ? BEFORE_SYNCS : COPIES;
		for (size_t i = 0; i < COPIES; i++, size += sizeof traffic.frames) {
			for (size_t n = 0; i == BEFORE_SYNCS && n < syncs; n++, size += sizeof sync)
				memcpy(frames + size, sync, sizeof sync);
			memcpy(frames + size, traffic.frames, sizeof traffic.frames);
		}
		struct frame_counts counts;
		frame_count((struct bytes){frames, size}, pool, &counts);
		assert_int_equal(counts.bytes[FRAME_NO_ID], 0);
		for (unsigned source = 0; source < SOURCES; source++) {
			uint8_t id = (uint8_t)(FIRST_ID + source);
			struct deformatter reader =
			    deformatter_open((struct bytes){frames, counts.size}, id);
			reader.zones = deformatter_zones(&counts, id);
			assert_int_equal(counts.bytes[id], copies * traffic.sizes[source]);
			assert_int_equal(deformatter_read(&reader, got, size), counts.bytes[id]);
		}
	}
	pool_free(pool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(each_source_gets_its_bytes_back),
	    cmocka_unit_test(a_barrier_ends_the_counts_and_a_lone_sync_does_not),
	    cmocka_unit_test(threads_count_a_large_span_in_parts),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The bytes are spelled out from Arm IHI 0064. */
#include "unit.h"

#include "decoder/protocol/registers.h"
#include "decoder/protocol/sync_point.h"

#define ASYNC "\0\0\0\0\0\0\0\0\0\0\0\x80"
#define TRACE_INFO "\x01\x00"
#define ATOM "\xf7"
#define ADDRESS "\x9a\x10\x20\x40\x00"
#define CONTEXT "\x81\x10"
#define CONTEXT_WITH_ID "\x81\x90\x2a\0\0\0"
#define TIMESTAMP_300 "\x02\xac\x02"
#define WHOLE ASYNC TRACE_INFO ADDRESS CONTEXT

#define FIND(unit, tid_source, trace, from) find(unit, tid_source, trace, sizeof(trace) - 1, from)

static const struct trace_unit plain = {.protocol = PROTOCOL_ETMV4, .idr2 = 0x488};

/* Atoms follow the trace. The end is 0 if there is no sync point. */
static struct sync_point find(const struct trace_unit *unit, enum tid_source tid_source,
			      const char *trace, size_t size, size_t from)
{
	uint8_t bytes[2 * SYNC_POINT_LOOKAHEAD];
	memset(bytes, ATOM[0], sizeof bytes);
	memcpy(bytes, trace, size);
	struct sync_point found = {0};
	sync_point_find(unit, tid_source, (struct bytes){bytes, sizeof bytes}, from, &found);
	return found;
}

static void it_ends_after_the_address_and_the_context(void **state)
{
	(void)state;
	struct sync_point found =
	    FIND(&plain, TID_NOT_TRACED, ATOM ATOM WHOLE ATOM TIMESTAMP_300, 0);
	assert_int_equal(found.start, 2);
	assert_int_equal(found.end, 2 + sizeof WHOLE - 1);
	assert_int_equal(found.next_stamp, 300);
}

static void the_search_starts_where_it_is_told(void **state)
{
	(void)state;
	assert_int_equal(FIND(&plain, TID_NOT_TRACED, WHOLE WHOLE, 1).start, sizeof WHOLE - 1);
}

static void an_async_that_restates_too_little_is_passed_over(void **state)
{
	(void)state;
	assert_false(FIND(&plain, TID_NOT_TRACED, ASYNC ADDRESS CONTEXT, 0).end);
	assert_false(FIND(&plain, TID_NOT_TRACED, ASYNC TRACE_INFO ADDRESS, 0).end);
	assert_false(FIND(&plain, TID_NOT_TRACED, ASYNC TRACE_INFO CONTEXT, 0).end);
	assert_int_equal(FIND(&plain, TID_NOT_TRACED, ASYNC TRACE_INFO WHOLE, 0).start, 14);
}

static void it_must_name_the_thread_if_the_trace_does(void **state)
{
	(void)state;
	assert_false(FIND(&plain, TID_IN_CONTEXTID, WHOLE, 0).end);
	assert_true(
	    FIND(&plain, TID_IN_CONTEXTID, ASYNC TRACE_INFO ADDRESS CONTEXT_WITH_ID, 0).end);
}

static void an_atom_may_come_first_only_without_a_return_stack(void **state)
{
	(void)state;
	struct trace_unit stacking = plain;
	stacking.configr = TRCCONFIGR_RS;
	assert_true(FIND(&plain, TID_NOT_TRACED, ASYNC TRACE_INFO ATOM ADDRESS CONTEXT, 0).end);
	assert_false(FIND(&stacking, TID_NOT_TRACED, ASYNC TRACE_INFO ATOM ADDRESS CONTEXT, 0).end);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(it_ends_after_the_address_and_the_context),
	    cmocka_unit_test(the_search_starts_where_it_is_told),
	    cmocka_unit_test(an_async_that_restates_too_little_is_passed_over),
	    cmocka_unit_test(it_must_name_the_thread_if_the_trace_does),
	    cmocka_unit_test(an_atom_may_come_first_only_without_a_return_stack),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

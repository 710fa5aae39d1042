#include <unistd.h>

#include "decoder/opencsd/sandbox.h"
#include "decoder/opencsd/server.h"

/* A signal handler sends them after a crash. */
static struct element buffer[ELEMENTS_PER_SEND];
static volatile sig_atomic_t buffered;
uint32_t server_index;

static void send_buffer(struct bytes tail)
{
	struct bytes head = {(const uint8_t *)buffer, (size_t)buffered * sizeof *buffer};
	buffered = 0;
	if (!sandbox_send(&sandbox_parent, head, tail))
		_exit(0);
}

void server_put(const struct element *elements, size_t count)
{
	if ((size_t)buffered + count > COUNT_OF(buffer))
		send_buffer((struct bytes){0});
	for (size_t i = 0; i < count; i++)
		buffer[(size_t)buffered + i] = elements[i];
	atomic_signal_fence(memory_order_release);
	buffered += (int)count;
}

void server_send(struct element last)
{
	send_buffer((struct bytes){(const uint8_t *)&last, sizeof last});
}

void server_fail(enum outcome outcome)
{
	server_send((struct element){
	    .type = ELEMENT_DONE, .detail = (uint8_t)outcome, .index = server_index});
	_exit(0);
}

void server_report_crash(void)
{
	server_fail(OUTCOME_CRASHED);
}

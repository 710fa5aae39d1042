#include "decoder/opencsd/client.h"

#include <pthread.h>

#include "base/sanitizer.h"
#include "decoder/opencsd/sandbox.h"
#include "decoder/opencsd/server.h"

enum {
	ATTEMPTS = 3, /* a process can die while it is idle */
};

struct opencsd_client {
	struct sandbox sandbox;
	struct opencsd_client *next_idle;
	bool suspect;
	uint16_t requested; /* how many bytes */
	size_t taken;       /* elements */
	size_t received;    /* bytes */
	struct element elements[ELEMENTS_PER_SEND + ELEMENTS_PER_PACKET];
};

struct opencsd_pool {
	struct pool *threads;
	pthread_mutex_t lock;
	struct opencsd_client *idle;
	struct error failure; /* empty if there was none */
};

struct opencsd_pool *opencsd_pool_new(struct pool *threads)
{
	struct opencsd_pool *pool = memory_zeroed(1, sizeof *pool);
	pool->threads = threads;
	pthread_mutex_init(&pool->lock, NULL);
	return pool;
}

static void stop(struct opencsd_client *client)
{
	sandbox_stop(&client->sandbox);
	free(client);
}

void opencsd_pool_drain(struct opencsd_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	for (struct opencsd_client *client; (client = pool->idle);) {
		pool->idle = client->next_idle;
		stop(client);
	}
	pthread_mutex_unlock(&pool->lock);
}

void opencsd_pool_free(struct opencsd_pool *pool)
{
	opencsd_pool_drain(pool);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

void opencsd_pool_report(struct opencsd_pool *pool, struct notes *notes)
{
	pthread_mutex_lock(&pool->lock);
	if (*pool->failure.message)
		notes_add(notes, "some trace needs OpenCSD: %s", pool->failure.message);
	pthread_mutex_unlock(&pool->lock);
}

/* Makes sure of that many elements from the next on. */
static bool receive(struct opencsd_client *client, size_t count)
{
	size_t size = sizeof(struct element), used = client->taken * size;
	if (client->received - used >= count * size)
		return true;
	client->received -= used;
	client->taken = 0;
	char *buffer = memmove(client->elements, (char *)client->elements + used, client->received);
	size_t got = sandbox_receive(&client->sandbox, buffer + client->received,
				     count * size - client->received,
				     sizeof client->elements - client->received);
	client->received += got;
	return got;
}

static bool is_valid(const struct opencsd_client *client, const struct element *element)
{
	switch (element->type) {
	case ELEMENT_RANGE:
		return element->detail <= WAYPOINT_EXCEPTION_RETURN && element->isa <= ISA_T32;
	case ELEMENT_LOSS:
		return element->detail < LOSS_CAUSE_COUNT;
	case ELEMENT_PACKET:
		return element->end < ELEMENTS_PER_PACKET &&
		       element->count < element->end * sizeof *element;
	case ELEMENT_DONE:
		return element->detail < OUTCOME_DISAPPEARED && element->count <= client->requested;
	default:
		return element->type < ELEMENT_DONE;
	}
}

const struct element *opencsd_client_next(struct opencsd_client *client)
{
	static const struct element gone = {.type = ELEMENT_DONE, .detail = OUTCOME_DISAPPEARED};
	bool valid = receive(client, 1) && is_valid(client, &client->elements[client->taken]);
	const struct element *element = &client->elements[client->taken];
	size_t count = valid && element->type == ELEMENT_PACKET ? 1 + element->end : 1;
	if (valid && receive(client, count)) {
		element = &client->elements[client->taken];
		client->taken += count;
	} else {
		element = &gone;
	}
	if (element->type == ELEMENT_DONE && element->detail == OUTCOME_NO_MEMORY)
		memory_exhausted();
	client->suspect |= element->type == ELEMENT_DONE   ? element->detail > OUTCOME_PAUSED
			   : element->type == ELEMENT_LOSS ? element->detail == LOSS_MALFORMED
							   : element->type == ELEMENT_NO_RETURN;
	return element;
}

/* If sending fails, the next element says so. */
void opencsd_client_request(struct opencsd_client *client, struct request request,
			    const void *payload)
{
	client->requested = request.size;
	sandbox_send(&client->sandbox, (struct bytes){(const uint8_t *)&request, sizeof request},
		     (struct bytes){payload, request.size});
}

void opencsd_client_give_code(struct opencsd_client *client, struct code_span span,
			      const uint8_t *code)
{
	sandbox_send(&client->sandbox, (struct bytes){(const uint8_t *)&span, sizeof span},
		     (struct bytes){code, span.size});
}

/* Unlike glibc's allocator, ASan's can leave a child with a lock that another thread held. */
static bool start(struct opencsd_pool *pool, struct sandbox *sandbox, struct error *err)
{
	bool pauses = SANITIZED && pool->threads;
	if (pauses)
		pool_pause_others(pool->threads);
	bool started = sandbox_start(sandbox, server_run, server_report_crash, err);
	if (pauses)
		pool_resume_others(pool->threads);
	return started;
}

static struct opencsd_client *take_or_start(struct opencsd_pool *pool, struct error *err)
{
	pthread_mutex_lock(&pool->lock);
	struct opencsd_client *client = pool->idle;
	if (client)
		pool->idle = client->next_idle;
	pthread_mutex_unlock(&pool->lock);
	if (client)
		return client;
	struct sandbox sandbox;
	if (!opencsd_load(err) || !start(pool, &sandbox, err)) {
		pthread_mutex_lock(&pool->lock);
		pool->failure = *err;
		pthread_mutex_unlock(&pool->lock);
		return NULL;
	}
	client = memory_zeroed(1, sizeof *client);
	client->sandbox = sandbox;
	return client;
}

struct opencsd_client *opencsd_client_open(struct opencsd_pool *pool, enum request_type type,
					   const struct setup *setup, struct error *err)
{
	bool rejected = false;
	for (int i = 0; i < ATTEMPTS && !rejected; i++) {
		struct opencsd_client *client = take_or_start(pool, err);
		if (!client)
			return NULL;
		opencsd_client_request(
		    client, (struct request){.type = (uint16_t)type, .size = sizeof *setup}, setup);
		const struct element *answer = opencsd_client_next(client);
		bool done = answer->type == ELEMENT_DONE;
		if (done && answer->detail == OUTCOME_OK)
			return client;
		rejected = done && answer->detail == OUTCOME_REJECTED;
		client->suspect = !rejected;
		opencsd_client_close(pool, client);
	}
	error_set(err, "OpenCSD does not support the settings of CPU %d's trace unit",
		  setup->unit.cpu);
	return NULL;
}

void opencsd_client_close(struct opencsd_pool *pool, struct opencsd_client *client)
{
	if (!client)
		return;
	if (client->suspect) {
		stop(client);
		return;
	}
	pthread_mutex_lock(&pool->lock);
	client->next_idle = pool->idle;
	pool->idle = client;
	pthread_mutex_unlock(&pool->lock);
}

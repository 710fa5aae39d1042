#include "decoder/opencsd/lister.h"

#include "decoder/opencsd/client.h"

static bool ensure_client(struct opencsd_lister *lister, struct error *err)
{
	if (!lister->client)
		lister->client = opencsd_client_open(lister->pool, REQUEST_LISTER,
						     &(struct setup){.unit = *lister->unit}, err);
	return lister->client;
}

bool opencsd_lister_open(struct opencsd_lister *lister, struct error *err)
{
	lister->pool = opencsd_pool_new(NULL);
	if (!ensure_client(lister, err))
		opencsd_lister_close(lister, 0);
	return lister->pool;
}

static void list_packet(const struct opencsd_lister *lister, const struct element *packet)
{
	struct bytes bytes = {(const uint8_t *)(packet + 1), packet->count};
	char words[LISTED_MOST_WORDS];
	size_t size = MIN(packet->end * sizeof *packet - bytes.size, sizeof words - 1);
	size = strnlen(memcpy(words, bytes.data + bytes.size, size), size);
	while (size && strchr("; ", words[size - 1]))
		size--;
	words[size] = '\0';
	lister->packet(lister->context, packet->index, bytes, words);
}

/* Gives how many of the bytes are dealt with. */
static uint32_t request(struct opencsd_lister *lister, enum request_type type, uint32_t position,
			struct bytes bytes)
{
	uint16_t size = (uint16_t)MIN(bytes.size, REQUEST_MOST_TRACE);
	opencsd_client_request(
	    lister->client,
	    (struct request){.index = position, .size = size, .type = (uint16_t)type}, bytes.data);
	const struct element *element;
	while ((element = opencsd_client_next(lister->client))->type == ELEMENT_PACKET)
		list_packet(lister, element);
	enum outcome outcome =
	    element->type == ELEMENT_DONE ? element->detail : OUTCOME_DISAPPEARED;
	uint32_t taken = element->count;
	if (outcome == OUTCOME_OK || (outcome < OUTCOME_CRASHED && type == REQUEST_END))
		return taken;
	if (outcome >= OUTCOME_CRASHED) {
		int32_t reached = (int32_t)(element->index - position);
		taken =
		    outcome == OUTCOME_CRASHED ? MIN((uint32_t)MAX(reached, 0) + 1, size) : size;
		opencsd_client_close(lister->pool, lister->client);
		lister->client = NULL;
	}
	lister->packet(lister->context, position + taken - 1, (struct bytes){0},
		       lister->client ? "malformed" : "opencsd-failed");
	return taken;
}

void opencsd_lister_feed(struct opencsd_lister *lister, uint32_t position, struct bytes bytes)
{
	struct error err;
	for (uint32_t at = 0; at < bytes.size;) {
		if (!ensure_client(lister, &err)) {
			lister->packet(lister->context, position + at, (struct bytes){0},
				       err.message);
			return;
		}
		at += request(lister, REQUEST_TRACE, position + at,
			      (struct bytes){bytes.data + at, bytes.size - at});
	}
}

void opencsd_lister_close(struct opencsd_lister *lister, uint32_t position)
{
	if (lister->client)
		request(lister, REQUEST_END, position, (struct bytes){0});
	opencsd_client_close(lister->pool, lister->client);
	opencsd_pool_free(lister->pool);
	lister->pool = NULL;
}

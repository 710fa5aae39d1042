/* What lies behind a struct etm_recording, and what every entry point does first. */
#ifndef API_HANDLE_H
#define API_HANDLE_H

#pragma GCC visibility push(default)
#include "api/etmdecode.h"
#pragma GCC visibility pop

#include "analysis/samples/sampler.h"
#include "base/host.h"
#include "base/names.h"

struct batch_store;

/* One pass over the trace. Zeroed is not started. */
struct pass {
	enum etm_records records;
	struct sample_sink sink;
	struct sampling sampling;
	struct sampler *sampler;     /* only for ETM_SAMPLES */
	struct batch_store *filling; /* during etm_next */
	bool ended;
};

struct etm_recording {
	struct host host;
	struct session_options options;
	struct session session;
	bool from_memory;
	struct pass pass;

	struct names strings; /* all that were handed over or copied in */
	VEC(const struct thread_state *) threads;
	struct table thread_indexes; /* by thread state; plus 1 */
	VEC(struct etm_mapping) mappings;
	VEC(const char *) notes;
};

/* Sets what etm_error gives, and is the status. */
int handle_fail(enum etm_status, const char *format, ...) PRINTF_LIKE(2);

static inline void handle_leave(const struct host *const *outer)
{
	host_enter(*outer);
}

/* Until the block ends, the recording is this thread's host. */
#define HANDLE_HOST(recording)                                                                     \
	const struct host *outer __attribute__((cleanup(handle_leave), unused)) =                  \
	    host_enter(&(recording)->host)

/* The same, once it has refused a NULL recording or a NULL place for the result. */
#define HANDLE_ENTER(recording, result)                                                            \
	if (!(recording))                                                                          \
		return handle_fail(ETM_ERROR_USAGE, "%s: recording is NULL", __func__);            \
	if (!(result))                                                                             \
		return handle_fail(ETM_ERROR_USAGE, "%s: " #result " is NULL", __func__);          \
	HANDLE_HOST(recording)

uint32_t handle_thread_index(struct etm_recording *, const struct thread_state *);

static inline uint32_t handle_binary_index(const struct image *image)
{
	return image ? (uint32_t)image_index(image) : ETM_NO_INDEX;
}

static inline struct etm_location handle_location(struct location at)
{
	return (struct etm_location){at.address, at.image ? at.offset : 0,
				     handle_binary_index(at.image), 0};
}

/* As `script --itrace=e` numbers it. */
static inline uint16_t handle_loss_code(enum loss_cause cause)
{
	return (uint16_t)(cause + 1);
}

#endif

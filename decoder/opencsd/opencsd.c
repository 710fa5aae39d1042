/* The reference engine: feeds slices to OpenCSD, and serves it the code of the current view. */
#include "decoder/opencsd/opencsd.h"

#include "base/library.h"
#include "base/sanitizer.h"
#include "decoder/opencsd/opencsd_lister.h"

/* OCSD_VER_MAJOR is in hexadecimal, so it cannot name the file. */
#define OPENCSD_MAJOR 1
_Static_assert(OCSD_VER_MAJOR == OPENCSD_MAJOR, "OpenCSD 1.x is needed");

/* clang-format off */
#define FUNCTIONS(each) \
	each(ocsd_create_dcd_tree) \
	each(ocsd_def_errlog_init) \
	each(ocsd_destroy_dcd_tree) \
	each(ocsd_dt_add_callback_mem_acc) \
	each(ocsd_dt_attach_packet_callback) \
	each(ocsd_dt_create_decoder) \
	each(ocsd_dt_process_data) \
	each(ocsd_pkt_str) \
	each(ocsd_dt_remove_mem_acc) \
	each(ocsd_dt_set_gen_elem_outfn)
/* clang-format on */

/* OpenCSD is global itself: it lists its decode trees in variables that it does not guard. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
static bool library_loaded;
static struct {
	FUNCTIONS(LIBRARY_POINTER)
	void *(*set_new_handler)(void (*)(void));
} library;

/* std::set_new_handler. Without one, the library ends in an abort when memory runs out. */
#define SET_NEW_HANDLER "_ZSt15set_new_handlerPFvvE"

bool opencsd_load(struct error *err)
{
	static const char *const names[] = {FUNCTIONS(LIBRARY_NAME) SET_NEW_HANDLER, NULL};
	pthread_mutex_lock(&library_lock);
	if (!library_loaded &&
	    library_load(LIBRARY_SONAME("opencsd_c_api", OPENCSD_MAJOR), names, &library, err)) {
		library_loaded = true;
		library.set_new_handler(memory_exhausted);
		library.ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, 0); /* its log is unguarded too */
	}
	bool loaded = library_loaded;
	pthread_mutex_unlock(&library_lock);
	return loaded;
}

/* Frames are deformatted before the library sees the bytes, so any valid ID will do. */
enum {
	TRACE_ID = 0x10
};

static uint32_t read_code(const void *context, const ocsd_vaddr_t address,
			  const ocsd_mem_space_acc_t space, const uint32_t wanted, uint8_t *out)
{
	(void)space;
	struct opencsd *opencsd = (struct opencsd *)context;
	/* Bounds the code walked for one atom: twice the limit, since the library reads ahead. */
	opencsd->code_read += wanted;
	if (opencsd->code_read > 2 * (uint64_t)BLOCK_MOST_STRAIGHT * BLOCK_LONGEST)
		return 0;
	struct absence absence;
	const struct placement *placement =
	    locator_place(opencsd->engine.locator, address, &absence);
	if (!placement)
		return 0;
	struct bytes code = window_code(placement->window, placement_offset(placement, address));
	size_t size = MIN(code.size, wanted);
	if (size)
		memcpy(out, code.data, size);
	return (uint32_t)size;
}

static ocsd_datapath_resp_t take_element(const void *context, const ocsd_trc_index_t index,
					 const uint8_t trace_id,
					 const ocsd_generic_trace_elem *element)
{
	(void)trace_id;
	struct opencsd *opencsd = (struct opencsd *)context;
	opencsd->code_read = 0;
	uint64_t position =
	    opencsd->origin + (uint64_t)(int32_t)(index - (uint32_t)opencsd->origin);
	return opencsd_take_element(opencsd, position, element) ? OCSD_RESP_CONT : OCSD_RESP_WAIT;
}

/* Attaching anew is the only way to make the library drop the code that it has cached. */
static bool attach_code(struct opencsd *opencsd)
{
	library.ocsd_dt_remove_mem_acc(opencsd->tree, 0, OCSD_MEM_SPACE_ANY);
	return library.ocsd_dt_add_callback_mem_acc(
		   opencsd->tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, read_code, opencsd) == OCSD_OK;
}

/* OpenCSD 1.3 never frees the 32 bytes that this allocates. */
static bool attach_output(struct opencsd *opencsd)
{
	sanitizer_allow_leaks(true);
	ocsd_err_t status =
	    library.ocsd_dt_set_gen_elem_outfn(opencsd->tree, take_element, opencsd);
	sanitizer_allow_leaks(false);
	return status == OCSD_OK;
}

/* Sees each packet just before the decoder. */
static void monitor(const void *context, const ocsd_datapath_op_t operation,
		    const ocsd_trc_index_t index, const void *parsed, const uint32_t size,
		    const uint8_t *bytes)
{
	(void)index, (void)size, (void)bytes;
	struct opencsd *opencsd = (struct opencsd *)context;
	if (operation == OCSD_OP_DATA)
		opencsd_monitor_packet(opencsd, (void *)parsed);
	else if (operation == OCSD_OP_RESET)
		opencsd->pending = (struct uncommitted){0};
}

static ocsd_err_t create_decoder(dcd_tree_handle_t tree, const struct trace_unit *unit, int stages,
				 unsigned char *id)
{
	static const ocsd_core_profile_t profiles[] = {[PROFILE_A] = profile_CortexA,
						       [PROFILE_R] = profile_CortexR,
						       [PROFILE_M] = profile_CortexM};
	ocsd_core_profile_t profile = profiles[unit->profile];
	ocsd_etmv3_cfg etmv3 = {unit->idr, unit->etmcr, unit->ccer, TRACE_ID, ARCH_V7, profile};
	ocsd_ptm_cfg ptm = {unit->idr, unit->etmcr, unit->ccer, TRACE_ID, ARCH_V7, profile};
	ocsd_etmv4_cfg etmv4 = {.reg_idr0 = unit->idr0,
				.reg_idr1 = unit->idr1,
				.reg_idr2 = unit->idr2,
				.reg_idr8 = unit->idr8,
				.reg_configr = unit->configr,
				.reg_traceidr = TRACE_ID,
				.arch_ver = unit->profile == PROFILE_M ? ARCH_V8 : ARCH_AA64,
				.core_prof = profile};
	ocsd_ete_cfg ete = {unit->idr0,    unit->idr1, unit->idr2, unit->idr8, unit->devarch,
			    unit->configr, TRACE_ID,   ARCH_AA64,  profile};
	/* Older versions attach no callback to ETE, which for them is ETMv4 with a later number. */
	enum trace_protocol protocol = unit->protocol;
	if (OPENCSD_IS_OLD && protocol == PROTOCOL_ETE) {
		protocol = PROTOCOL_ETMV4;
		uint32_t major = register_field(unit->devarch, TRCDEVARCH_ARCHVER);
		uint32_t minor = register_field(unit->devarch, TRCDEVARCH_REVISION);
		etmv4.reg_idr1 = register_with_field(
		    unit->idr1, TRCIDR1_TRCARCHMAJ | TRCIDR1_TRCARCHMIN, major << 4 | minor);
	}
	const struct {
		const char *name;
		const void *config;
	} decoders[] = {[PROTOCOL_ETMV3] = {OCSD_BUILTIN_DCD_ETMV3, &etmv3},
			[PROTOCOL_PTM] = {OCSD_BUILTIN_DCD_PTM, &ptm},
			[PROTOCOL_ETMV4] = {OCSD_BUILTIN_DCD_ETMV4I, &etmv4},
			[PROTOCOL_ETE] = {OCSD_BUILTIN_DCD_ETE, &ete}};
	return library.ocsd_dt_create_decoder(tree, decoders[protocol].name, stages,
					      decoders[protocol].config, id);
}

static void opencsd_close(struct engine *engine)
{
	struct opencsd *opencsd = (struct opencsd *)engine;
	pthread_mutex_lock(&library_lock);
	library.ocsd_destroy_dcd_tree(opencsd->tree);
	pthread_mutex_unlock(&library_lock);
	free(opencsd);
}

static struct engine *opencsd_open(const struct trace_unit *unit)
{
	struct error ignored; /* the bytes are counted as unsupported */
	if (!opencsd_load(&ignored))
		return NULL;
	struct opencsd *opencsd = memory_zeroed(1, sizeof *opencsd);
	opencsd->unit = unit;
	pthread_mutex_lock(&library_lock);
	opencsd->tree = library.ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	unsigned char id;
	bool ready =
	    opencsd->tree &&
	    create_decoder(opencsd->tree, unit, OCSD_CREATE_FLG_FULL_DECODER, &id) == OCSD_OK &&
	    attach_output(opencsd);
	/* Decoding goes on without it, if the library has none for the protocol. */
	if (ready && unit->protocol != PROTOCOL_PTM)
		library.ocsd_dt_attach_packet_callback(opencsd->tree, id, OCSD_C_API_CB_PKT_MON,
						       (void *)monitor, opencsd);
	pthread_mutex_unlock(&library_lock);
	if (ready)
		return &opencsd->engine;
	opencsd_close(&opencsd->engine);
	return NULL;
}

static void update_view(struct opencsd *opencsd, uint64_t position)
{
	engine_update_view(&opencsd->engine, position);
	opencsd->view_is_stale = false;
	if (!attach_code(opencsd))
		memory_exhausted();
}

/* Runs one datapath operation, resuming it after each pause. Gives how many bytes it took. */
static size_t operate(struct opencsd *opencsd, ocsd_datapath_op_t operation, struct bytes bytes,
		      uint64_t position)
{
	uint32_t taken = 0;
	opencsd->origin = position;
	sanitizer_allow_leaks(true); /* OpenCSD 1.3 loses some elements of malformed trace */
	ocsd_datapath_resp_t response = library.ocsd_dt_process_data(
	    opencsd->tree, operation, (uint32_t)position, (uint32_t)bytes.size, bytes.data, &taken);
	while (OCSD_DATA_RESP_IS_WAIT(response)) {
		if (opencsd->view_is_stale)
			update_view(opencsd, position + taken - (position + taken > 0));
		response =
		    library.ocsd_dt_process_data(opencsd->tree, OCSD_OP_FLUSH, 0, 0, NULL, NULL);
	}
	bool stuck = bytes.size && !taken;
	if (OCSD_DATA_RESP_IS_FATAL(response) || stuck) {
		uint64_t at = position + taken - (taken > 0);
		if (at >= opencsd->first && at < opencsd->end)
			engine_lose_sync(&opencsd->engine, LOSS_MALFORMED, at);
		library.ocsd_dt_process_data(opencsd->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
	}
	sanitizer_allow_leaks(false);
	return stuck ? 1 : taken;
}

static size_t opencsd_decode(struct engine *engine, const struct slice *slice)
{
	/* The library holds back what follows the last atom, and drops it at the end of trace. */
	static const uint8_t one_more_atom[] = {0xf6};

	struct opencsd *opencsd = (struct opencsd *)engine;
	size_t at = 0, size = slice->bytes.size;
	if (slice->overlap)
		opencsd->first = slice->position + slice->overlap;
	opencsd->end = slice->end == SLICE_AT_SYNC_POINT ? slice->position + size : UINT64_MAX;
	update_view(opencsd, slice->position + slice->overlap);
	while (at < size) {
		if (!engine->synced)
			at = engine_skip_to_sync(engine, slice, at);
		if (!engine->synced)
			break;
		uint64_t position = slice->position + at;
		if (position >= engine->view_until)
			update_view(opencsd, position);
		struct bytes bytes = {slice->bytes.data + at,
				      MIN(size - at, engine->view_until - position)};
		at += operate(opencsd, OCSD_OP_DATA, bytes, position);
	}
	if (slice->end == SLICE_AT_SYNC_POINT && engine->synced)
		operate(opencsd, OCSD_OP_DATA, (struct bytes){one_more_atom, 1}, opencsd->end);
	if (slice->end == SLICE_ENDS_CHUNK)
		operate(opencsd, OCSD_OP_EOT, (struct bytes){0}, slice->position + size);
	return at;
}

const struct engine_kind opencsd_engine = {opencsd_open, opencsd_decode, opencsd_close};

static void take_packet(const void *context, const ocsd_datapath_op_t operation,
			const ocsd_trc_index_t index, const void *packet, const uint32_t size,
			const uint8_t *data)
{
	const struct opencsd_lister *lister = context;
	char words[1024] = "";
	if (operation != OCSD_OP_DATA)
		return;
	library.ocsd_pkt_str(lister->unit->protocol == PROTOCOL_PTM ? OCSD_PROTOCOL_PTM
								    : OCSD_PROTOCOL_ETMV3,
			     packet, words, sizeof words - 1);
	for (size_t end = strlen(words); end && strchr("; ", words[end - 1]);)
		words[--end] = '\0';
	lister->packet(lister->context, (uint32_t)index, (struct bytes){data, size}, words);
}

static void destroy_lister(struct opencsd_lister *lister)
{
	pthread_mutex_lock(&library_lock);
	library.ocsd_destroy_dcd_tree(lister->tree);
	pthread_mutex_unlock(&library_lock);
	lister->tree = NULL;
}

bool opencsd_lister_open(struct opencsd_lister *lister, struct error *err)
{
	if (!opencsd_load(err))
		return false;
	unsigned char id;
	pthread_mutex_lock(&library_lock);
	lister->tree = library.ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	bool ready = lister->tree &&
		     create_decoder(lister->tree, lister->unit, OCSD_CREATE_FLG_PACKET_PROC, &id) ==
			 OCSD_OK &&
		     library.ocsd_dt_attach_packet_callback(lister->tree, id, OCSD_C_API_CB_PKT_MON,
							    (void *)take_packet, lister) == OCSD_OK;
	pthread_mutex_unlock(&library_lock);
	if (!ready)
		destroy_lister(lister);
	return ready || fail(err, "OpenCSD does not support the settings of CPU %d's trace unit",
			     lister->unit->cpu);
}

void opencsd_lister_feed(struct opencsd_lister *lister, uint32_t position, struct bytes bytes)
{
	for (uint32_t at = 0, taken; at < bytes.size; at += MAX(taken, 1)) {
		taken = 0;
		ocsd_datapath_resp_t response = library.ocsd_dt_process_data(
		    lister->tree, OCSD_OP_DATA, position + at, (uint32_t)bytes.size - at,
		    bytes.data + at, &taken);
		if (!OCSD_DATA_RESP_IS_FATAL(response) && taken)
			continue;
		lister->packet(lister->context, position + at + taken - (taken > 0),
			       (struct bytes){0}, "malformed");
		library.ocsd_dt_process_data(lister->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
	}
}

void opencsd_lister_close(struct opencsd_lister *lister)
{
	library.ocsd_dt_process_data(lister->tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
	destroy_lister(lister);
}

/* Takes the parent's requests, and drives the library. */
#include "decoder/opencsd/server.h"

#include <malloc.h>

#include "decoder/blocks.h"
#include "decoder/opencsd/sandbox.h"
#include "perfio/registers.h"

enum {
	TRACE_ID = 0x10, /* frames are deformatted before the library sees them, so any will do */
	ANY_MEMORY_SPACE = 0xff, /* the header's OCSD_MEM_SPACE_ANY lacks later versions' bits */
	MOST_LAG = 1 << 20,      /* in bytes, from a packet to its element */
	ELEMENTS_PER_BYTE = 256, /* far more than any packet gives */
	/* For one element: twice the limit, since the library reads ahead. */
	MOST_CODE_READ = 2 * BLOCK_MOST_STRAIGHT * BLOCK_LONGEST,
};

struct server {
	dcd_tree_handle_t tree;
	struct setup setup;
	struct translator translator;
	uint64_t view, epoch;
	bool paused;
	uint64_t code_read;     /* in bytes, since the last element */
	uint64_t elements_left; /* before it counts as a loop */
};

static uint32_t read_code(const void *context, const ocsd_vaddr_t address,
			  const ocsd_mem_space_acc_t space, const uint32_t wanted, uint8_t *out)
{
	(void)space;
	struct server *server = (struct server *)context;
	server->code_read += wanted;
	if (server->code_read > MOST_CODE_READ)
		return 0;
	sandbox_note_progress();
	return server_read_code(server->view, address, wanted, out);
}

static void count_element(struct server *server)
{
	if (!server->elements_left--)
		server_fail(OUTCOME_CRASHED);
	server->code_read = 0;
	sandbox_note_progress();
}

static ocsd_datapath_resp_t take_element(const void *context, const ocsd_trc_index_t index,
					 const uint8_t trace_id,
					 const ocsd_generic_trace_elem *element)
{
	(void)trace_id;
	struct server *server = (struct server *)context;
	count_element(server);
	/* After bad trace, the index may be of no packet that has come. */
	bool is_past = index != OCSD_BAD_TRC_INDEX && server_index - (uint32_t)index < MOST_LAG;
	return translate_element(&server->translator, is_past ? (uint32_t)index : server_index,
				 element)
		   ? OCSD_RESP_CONT
		   : OCSD_RESP_WAIT;
}

static void take_packet(const void *context, const ocsd_datapath_op_t operation,
			const ocsd_trc_index_t index, const void *packet, const uint32_t size,
			const uint8_t *bytes)
{
	(void)size, (void)bytes;
	if (operation != OCSD_OP_DATA)
		return;
	server_index = (uint32_t)index;
	translate_packet(&((struct server *)context)->translator, (void *)packet);
}

static void list_packet(const void *context, const ocsd_datapath_op_t operation,
			const ocsd_trc_index_t index, const void *packet, const uint32_t size,
			const uint8_t *bytes)
{
	struct server *server = (struct server *)context;
	if (operation != OCSD_OP_DATA)
		return;
	count_element(server);
	server_index = (uint32_t)index;
	struct element listed[ELEMENTS_PER_PACKET] = {
	    {.type = ELEMENT_PACKET, .index = server_index, .count = MIN(size, LISTED_MOST_BYTES)}};
	if (size)
		memcpy(listed + 1, bytes, listed->count);
	char *words = (char *)(listed + 1) + listed->count;
	opencsd_library.ocsd_pkt_str(
	    server->setup.unit.protocol == PROTOCOL_PTM ? OCSD_PROTOCOL_PTM : OCSD_PROTOCOL_ETMV3,
	    packet, words, LISTED_MOST_WORDS - 1);
	listed->end = ELEMENTS_FOR(listed->count + strlen(words) + 1);
	server_put(listed, 1 + listed->end);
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
	if (opencsd_is_old() && protocol == PROTOCOL_ETE) {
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
	return opencsd_library.ocsd_dt_create_decoder(tree, decoders[protocol].name, stages,
						      decoders[protocol].config, id);
}

/*
 * The library reads members that it never set, and memory that it has freed. What it finds there
 * must not depend on what this process or its parent did before, or the output would depend on -j.
 * M_PERTURB fills all blocks but those in malloc's cache for the thread, which are cleared here.
 */
static void settle_heap(void)
{
	enum {
		CACHED_PER_SIZE = 7,
		LARGEST_CACHED = 1032,
	};
#ifdef M_PERTURB
	mallopt(M_PERTURB, 0xff);
#endif
	for (size_t size = 24; size <= LARGEST_CACHED; size += 16) {
		void *blocks[CACHED_PER_SIZE];
		for (size_t i = 0; i < COUNT_OF(blocks); i++)
			if ((blocks[i] = malloc(size)))
				explicit_bzero(blocks[i], size);
		for (size_t i = 0; i < COUNT_OF(blocks); i++)
			free(blocks[i]);
	}
}

static enum outcome open_tree(struct server *server, struct bytes setup, bool lists)
{
	const struct opencsd_library *library = &opencsd_library;
	if (server->tree)
		library->ocsd_destroy_dcd_tree(server->tree);
	settle_heap();
	*server = (struct server){.tree = library->ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0),
				  .elements_left = ELEMENTS_PER_BYTE};
	memcpy(&server->setup, setup.data, sizeof server->setup);
	server->translator = (struct translator){
	    .monitor.unit = &server->setup.unit, .tid_source = server->setup.tid_source, .tid = -1};
	int stages = lists ? OCSD_CREATE_FLG_PACKET_PROC : OCSD_CREATE_FLG_FULL_DECODER;
	unsigned char id;
	if (!server->tree || create_decoder(server->tree, &server->setup.unit, stages, &id) ||
	    (!lists && library->ocsd_dt_set_gen_elem_outfn(server->tree, take_element, server)) ||
	    library->ocsd_dt_attach_packet_callback(server->tree, id, OCSD_C_API_CB_PKT_MON,
						    (void *)(lists ? list_packet : take_packet),
						    server))
		return OUTCOME_REJECTED;
	return OUTCOME_OK;
}

/* Attaching anew is the only way to make the library drop the code that it has cached. */
static void set_view(struct server *server, const struct request *request)
{
	if (request->view == server->view && request->epoch == server->epoch)
		return;
	server->view = request->view;
	server->epoch = request->epoch;
	ocsd_mem_space_acc_t space = (ocsd_mem_space_acc_t)ANY_MEMORY_SPACE;
	opencsd_library.ocsd_dt_remove_mem_acc(server->tree, 0, space);
	if (opencsd_library.ocsd_dt_add_callback_mem_acc(server->tree, 0, UINT64_MAX, space,
							 read_code, server))
		server_fail(OUTCOME_NO_MEMORY);
}

/* Runs one datapath operation, and adds to `taken` the bytes that it took. */
static enum outcome operate(struct server *server, ocsd_datapath_op_t operation, uint32_t index,
			    struct bytes bytes, uint32_t *taken)
{
	uint32_t size = 0;
	ocsd_datapath_resp_t response = opencsd_library.ocsd_dt_process_data(
	    server->tree, operation, index, (uint32_t)bytes.size, bytes.data, &size);
	server->paused = OCSD_DATA_RESP_IS_WAIT(response);
	bool stuck = bytes.size && !size && !server->paused;
	*taken += stuck ? 1 : size;
	if (!OCSD_DATA_RESP_IS_FATAL(response) && !stuck)
		return server->paused ? OUTCOME_PAUSED : OUTCOME_OK;

	struct monitor *monitor = &server->translator.monitor;
	bool no_return = monitor->unit->protocol == PROTOCOL_PTM && monitor->class == CLASS_ATOMS;
	opencsd_library.ocsd_dt_process_data(server->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
	translate_flush(&server->translator);
	*monitor = (struct monitor){.unit = monitor->unit};
	return no_return ? OUTCOME_NO_RETURN : OUTCOME_REJECTED;
}

static enum outcome feed(struct server *server, const struct request *request, struct bytes trace,
			 uint32_t *taken)
{
	const struct monitor *monitor = &server->translator.monitor;
	enum outcome outcome = OUTCOME_OK;
	uint32_t ignored = 0;
	set_view(server, request);
	server->elements_left += ELEMENTS_PER_BYTE * trace.size;
	if (server->paused)
		outcome = operate(server, OCSD_OP_FLUSH, 0, (struct bytes){0}, &ignored);
	while (outcome == OUTCOME_OK && (monitor->injections || *taken < trace.size)) {
		struct bytes next = {trace.data + *taken, monitor_step(monitor, trace, *taken)};
		if (monitor->injections)
			outcome = operate(server, OCSD_OP_DATA, monitor->exception_index,
					  (struct bytes){&monitor_stand_in, 1}, &ignored);
		else
			outcome =
			    operate(server, OCSD_OP_DATA, request->index + *taken, next, taken);
	}
	if (outcome != OUTCOME_OK || request->type != REQUEST_END)
		return outcome;
	return operate(server, OCSD_OP_EOT, request->index, (struct bytes){0}, &ignored);
}

static void run_out_of_memory(void)
{
	server_fail(OUTCOME_NO_MEMORY);
}

void server_run(void)
{
	static uint8_t bytes[REQUEST_MOST_TRACE];
	struct server server = {0};
	opencsd_library.set_new_handler(run_out_of_memory);
	opencsd_library.ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, 0);
	for (struct request request;
	     sandbox_receive(&sandbox_parent, &request, sizeof request, sizeof request) &&
	     sandbox_receive(&sandbox_parent, bytes, request.size, request.size) == request.size;) {
		struct bytes payload = {bytes, request.size};
		struct element done = {.type = ELEMENT_DONE};
		server_index = request.index;
		enum outcome outcome =
		    request.type < REQUEST_TRACE
			? open_tree(&server, payload, request.type == REQUEST_LISTER)
			: feed(&server, &request, payload, &done.count);
		done.detail = (uint8_t)outcome;
		server_send(done);
	}
}

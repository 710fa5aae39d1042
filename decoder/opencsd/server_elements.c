/* Turns OpenCSD's generic trace elements into ours, with what the monitor adds to them. */
#include "decoder/opencsd/server.h"
#include "decoder/protocol/packet.h"
#include "decoder/protocol/registers.h"

enum {
	/* Versions from 1.4 have it, and the headers of 1.3 do not name it. */
	ELEM_INSTRUMENTATION = OCSD_GEN_TRC_ELEM_MEMTRANS + 1,
};

static enum waypoint_kind kind_of(const ocsd_generic_trace_elem *element)
{
	bool links = element->last_i_subtype == OCSD_S_INSTR_BR_LINK;
	switch (element->last_i_type) {
	case OCSD_INSTR_OTHER:
		return WAYPOINT_NONE;
	case OCSD_INSTR_BR:
		return links ? WAYPOINT_CALL : WAYPOINT_JUMP;
	case OCSD_INSTR_BR_INDIRECT:
		if (links || element->last_i_subtype == OCSD_S_INSTR_NONE)
			return links ? WAYPOINT_INDIRECT_CALL : WAYPOINT_INDIRECT_JUMP;
		return element->last_i_subtype == OCSD_S_INSTR_V8_ERET ? WAYPOINT_EXCEPTION_RETURN
								       : WAYPOINT_RETURN;
	default:
		return WAYPOINT_BARRIER;
	}
}

static uint8_t exception_of(const struct trace_unit *unit, uint32_t number)
{
	enum {
		M_PROFILE_SVC = 11
	};
	static const uint8_t from_etmv3[16] = {
	    [0] = EXCEPTION_TRAP,         [1] = EXCEPTION_DEBUG_HALT,
	    [2] = EXCEPTION_CALL,         [3] = EXCEPTION_TRAP,
	    [4] = EXCEPTION_SYSTEM_ERROR, [5] = EXCEPTION_TRAP,
	    [6] = EXCEPTION_TRAP,         [7] = EXCEPTION_TRAP,
	    [8] = EXCEPTION_RESET,        [9] = EXCEPTION_TRAP,
	    [10] = EXCEPTION_CALL,        [11] = EXCEPTION_INSTRUCTION_FAULT,
	    [12] = EXCEPTION_DATA_FAULT,  [13] = EXCEPTION_TRAP,
	    [14] = EXCEPTION_IRQ,         [15] = EXCEPTION_FIQ};
	if (unit->profile == PROFILE_M)
		return number == M_PROFILE_SVC ? EXCEPTION_CALL : EXCEPTION_IRQ;
	return unit->protocol < PROTOCOL_ETMV4 ? from_etmv3[number % 16] : (uint8_t)number;
}

static bool may_return(const struct element *element)
{
	return element->type == ELEMENT_RANGE && element->taken &&
	       waypoint_is_indirect(element->detail);
}

/* On M-profile, an ordinary branch returns from an exception, and only a later packet says so. */
static void mark_exception_return(struct translator *translator)
{
	if (translator->held_count && translator->monitor.unit->profile == PROFILE_M &&
	    may_return(translator->held))
		translator->held->detail = WAYPOINT_EXCEPTION_RETURN;
}

static void cancel_instruction(struct translator *translator)
{
	if (translator->held_count)
		translator->held->type = ELEMENT_CYCLES;
	translator->monitor.cancels = false;
}

/* Acts on what the last packet said of the range before it, unless an element has led to that. */
static void finish_packet(struct translator *translator)
{
	if (translator->monitor.is_exception_return)
		mark_exception_return(translator);
	if (translator->monitor.cancels)
		cancel_instruction(translator);
}

void translate_flush(struct translator *translator)
{
	finish_packet(translator);
	server_put(translator->held, translator->held_count);
	translator->held_count = 0;
}

static void put(struct translator *translator, const struct element *element)
{
	const struct trace_unit *unit = translator->monitor.unit;
	bool is_etmv3 = unit->protocol == PROTOCOL_ETMV3;
	if (!is_etmv3 && unit->profile != PROFILE_M) {
		server_put(element, 1);
		return;
	}
	bool may_change = is_etmv3 ? element->type == ELEMENT_RANGE : may_return(element);
	bool is_time = element->type >= ELEMENT_TIMESTAMP && element->type <= ELEMENT_CYCLES;
	if (!is_time || translator->held_count == COUNT_OF(translator->held)) {
		server_put(translator->held, translator->held_count);
		translator->held_count = 0;
	}
	if (may_change || translator->held_count)
		translator->held[translator->held_count++] = *element;
	else
		server_put(element, 1);
}

static void put_address_due(struct translator *translator)
{
	translator->monitor.target_due = false;
	put(translator, &(struct element){.type = ELEMENT_ADDRESS_DUE, .index = server_index});
}

void translate_packet(struct translator *translator, void *packet)
{
	struct monitor *monitor = &translator->monitor;
	finish_packet(translator);
	monitor_packet(monitor, packet);
	if (monitor->target_due && monitor->class == CLASS_ATOMS)
		put_address_due(translator);
}

/* After an indirect branch with no target, the library drops atoms and does not say so. */
static void await_target(struct translator *translator, const struct element *branch)
{
	struct monitor *monitor = &translator->monitor;
	const struct trace_unit *unit = monitor->unit;
	if (monitor->class != CLASS_ATOMS || unit->protocol == PROTOCOL_ETMV3)
		return;
	if (unit->protocol == PROTOCOL_PTM) {
		if (!(unit->etmcr & ETMCR_RETURN_STACK))
			put_address_due(translator);
		return;
	}
	monitor->after_return = branch->detail == WAYPOINT_EXCEPTION_RETURN && !monitor->atoms;
	monitor->may_pop = unit_has_return_stack(unit);
	monitor->must_pop = monitor->may_pop && monitor->atoms;
	monitor->target_due = branch->isa != ISA_A64 && !unit_has_return_stack(unit);
	if (monitor->target_due && monitor->atoms)
		put_address_due(translator);
}

static void put_range(struct translator *translator, const ocsd_generic_trace_elem *from,
		      struct element *range)
{
	enum waypoint_kind kind = kind_of(from);
	range->type = ELEMENT_RANGE;
	range->address = from->st_addr;
	range->end = from->en_addr;
	range->count = from->num_instr_range;
	range->detail = (uint8_t)kind;
	range->last_size = from->last_instr_sz;
	range->isa = from->isa == ocsd_isa_aarch64 ? ISA_A64
		     : from->isa == ocsd_isa_arm   ? ISA_A32
						   : ISA_T32;
	range->taken = kind >= WAYPOINT_JUMP && from->last_instr_exec;
	range->conditional = kind >= WAYPOINT_JUMP && from->last_instr_cond;
	put(translator, range);
	translator->monitor.atoms -= translator->monitor.atoms > 0;
	if (range->taken && waypoint_is_indirect(kind))
		await_target(translator, range);
}

static bool put_context(struct translator *translator, const ocsd_pe_context *context)
{
	struct packet_context known = {.has_context_id = context->ctxt_id_valid,
				       .has_vmid = context->vmid_valid,
				       .context_id = context->context_id,
				       .vmid = context->vmid};
	int tid = packet_tid(&known, translator->tid_source);
	tid = tid < 0 ? translator->tid : tid;
	uint8_t level = context->el_valid ? (uint8_t)context->exception_level : 0;
	if (tid == translator->tid && level == translator->exception_level)
		return true;
	translator->tid = tid;
	translator->exception_level = level;
	put(translator,
	    &(struct element){.type = ELEMENT_CONTEXT, .count = (uint32_t)tid, .detail = level});
	return false;
}

static void put_last_address(struct translator *translator, uint64_t *address, uint32_t index)
{
	if (*address)
		put(translator, &(struct element){.type = ELEMENT_LAST_ADDRESS,
						  .address = *address,
						  .index = index});
	*address = 0;
}

static void announce_exception(struct translator *translator)
{
	const struct monitor *monitor = &translator->monitor;
	translator->return_address = monitor->return_address;
	put(translator, &(struct element){.type = ELEMENT_EXCEPTION_AHEAD,
					  .address = monitor->given_address,
					  .end = monitor->return_address});
}

static struct element loss_of(enum loss_cause cause, uint64_t address)
{
	return (struct element){.type = ELEMENT_LOSS, .detail = (uint8_t)cause, .address = address};
}

static struct element no_sync_of(const struct monitor *monitor, unsync_info_t why)
{
	if (why == UNSYNC_BAD_PACKET && monitor->must_pop)
		return (struct element){.type = ELEMENT_NO_RETURN};
	if (why == UNSYNC_BAD_PACKET || monitor->class == CLASS_BAD)
		return loss_of(LOSS_MALFORMED, 0);
	if (why == UNSYNC_OVERFLOW)
		return loss_of(LOSS_OVERFLOW, 0);
	return (struct element){.type = why == UNSYNC_DISCARD ? ELEMENT_GAP : ELEMENT_NO_SYNC};
}

/* For all but contexts and proper ranges. */
static struct element convert(const struct monitor *monitor, const ocsd_generic_trace_elem *from)
{
	switch ((int)from->elem_type) {
	case OCSD_GEN_TRC_ELEM_NO_SYNC:
		return no_sync_of(monitor, from->unsync_eot_info);
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
		return (struct element){.type = ELEMENT_GAP,
					.detail = from->trace_on_reason == TRACE_ON_OVERFLOW};
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		return (struct element){.type = ELEMENT_NO_CODE, .address = from->st_addr};
	case OCSD_GEN_TRC_ELEM_ADDR_UNKNOWN:
		return (struct element){.type = ELEMENT_ADDRESS_DUE};
	case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
		return loss_of(LOSS_UNSUPPORTED, 0);
	case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
		return loss_of(LOSS_PATH_NOT_TRACED, from->st_addr);
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		return (struct element){.type = ELEMENT_EXCEPTION,
					.detail =
					    exception_of(monitor->unit, from->exception_number),
					.address = monitor->last_address,
					.end = from->excep_ret_addr ? from->en_addr : 0};
	case OCSD_GEN_TRC_ELEM_MEMTRANS:
		return (struct element){
		    .type = from->mem_trans == OCSD_MEM_TRANS_FAIL ? ELEMENT_GAP : ELEMENT_CYCLES};
	case OCSD_GEN_TRC_ELEM_TIMESTAMP:
		return (struct element){.type = ELEMENT_TIMESTAMP, .address = from->timestamp};
	case OCSD_GEN_TRC_ELEM_SYNC_MARKER:
		return (struct element){.type = ELEMENT_MARKER};
	case OCSD_GEN_TRC_ELEM_CYCLE_COUNT: /* cycle-accurate ETMv3 gives it for atoms it drops */
		if (monitor->unit->protocol == PROTOCOL_ETMV3 && monitor->class == CLASS_ATOMS)
			return (struct element){.type = ELEMENT_ADDRESS_DUE};
		return (struct element){.type = ELEMENT_CYCLES};
	case OCSD_GEN_TRC_ELEM_EXCEPTION_RET:
	case OCSD_GEN_TRC_ELEM_EO_TRACE:
	case OCSD_GEN_TRC_ELEM_EVENT:
	case ELEM_INSTRUMENTATION:
		return (struct element){.type = ELEMENT_CYCLES};
	default:
		return (struct element){.type = ELEMENT_UNKNOWN};
	}
}

bool translate_element(struct translator *translator, uint32_t index,
		       const ocsd_generic_trace_elem *from)
{
	struct monitor *monitor = &translator->monitor;
	ocsd_gen_trc_elem_t type = from->elem_type;
	/* The last range may come only now. A new context comes before its exception. */
	if (monitor->cancels &&
	    (type == OCSD_GEN_TRC_ELEM_EXCEPTION || type == OCSD_GEN_TRC_ELEM_PE_CONTEXT))
		cancel_instruction(translator);
	if (type == OCSD_GEN_TRC_ELEM_PE_CONTEXT)
		return put_context(translator, &from->context);
	if (monitor->return_address != translator->return_address ||
	    (monitor->return_address && type == OCSD_GEN_TRC_ELEM_EXCEPTION))
		announce_exception(translator);
	bool walked = type == OCSD_GEN_TRC_ELEM_INSTR_RANGE || type == OCSD_GEN_TRC_ELEM_ADDR_NACC;
	if (walked || type == OCSD_GEN_TRC_ELEM_EXCEPTION)
		monitor->may_pop = monitor->must_pop = false;
	if (walked && monitor->return_address == EXCEPTION_TAIL_CHAIN &&
	    monitor->unit->profile == PROFILE_M)
		return true;

	/* An ETMv4 timestamp's cycles are part of the next count. */
	bool repeats =
	    type == OCSD_GEN_TRC_ELEM_TIMESTAMP && monitor->unit->protocol >= PROTOCOL_ETMV4;
	uint32_t cycles = from->has_cc && !repeats ? from->cycle_count : 0;
	/* For Jazelle and ThumbEE, ETMv3 gives a range that it has not filled in. */
	bool is_blank = monitor->unit->protocol == PROTOCOL_ETMV3 && !from->last_instr_sz;
	if (type == OCSD_GEN_TRC_ELEM_INSTR_RANGE && !is_blank) {
		put_range(translator, from, &(struct element){.index = index, .cycles = cycles});
		return true;
	}
	if (type == OCSD_GEN_TRC_ELEM_EXCEPTION_RET)
		mark_exception_return(translator);
	if (type == OCSD_GEN_TRC_ELEM_TRACE_ON || type == OCSD_GEN_TRC_ELEM_EO_TRACE)
		put_last_address(translator, &monitor->left_at, index);
	if (type == OCSD_GEN_TRC_ELEM_EO_TRACE && !monitor->return_address)
		put_last_address(translator, &monitor->given_address, index);
	struct element element = convert(monitor, from);
	if (type == OCSD_GEN_TRC_ELEM_NO_SYNC)
		monitor->may_pop = monitor->must_pop = false;
	element.index = index;
	element.cycles = cycles;
	put(translator, &element);
	if (type == OCSD_GEN_TRC_ELEM_EO_TRACE)
		translate_flush(translator);
	return true;
}

/* Notes the addresses that OpenCSD's elements leave out, and corrects what it would get wrong. */
#include "decoder/opencsd/server.h"
#include "decoder/protocol/registers.h"

enum {
	EXCEPTION_HEADER = 0x06,
	EXCEPTION_LONGEST = 3, /* in bytes */
	AT_BRANCH_TARGET = 2,  /* an exception's E1 and E0 bits */
	ETMV3_RESET = 8,       /* the numbers from it on are in the order of their vectors */
	VECTORS = 8,
};

const uint8_t monitor_stand_in = ETM4_PKT_I_TRACE_ON;

static bool is_address(ocsd_etmv4_i_pkt_type type)
{
	return type >= ETM4_PKT_I_ADDR_CTXT_L_32IS0 && type < ETM4_PKT_I_Q &&
	       type != ETE_PKT_I_TS_MARKER;
}

static bool is_atoms(ocsd_etmv4_i_pkt_type type)
{
	return type >= ETM4_PKT_I_ATOM_F6 && type <= ETM4_PKT_I_ATOM_F3;
}

static void note_stop(struct monitor *monitor)
{
	if (!monitor->left_at)
		monitor->left_at = monitor->given_address;
	monitor->given_address = 0;
}

/*
 * An exception at a branch's target gives that target itself, but the library first pops the return
 * stack for it. So the address goes first, and the exception and a copy of the address follow as
 * stand-in packets. The packet processor has already run, so its history of addresses is not upset.
 */
static void reorder_exception(struct monitor *monitor, ocsd_etmv4_i_pkt *packet)
{
	bool is_exception = packet->type == ETM4_PKT_I_EXCEPT;
	if (monitor->injections) {
		packet->type = --monitor->injections ? ETM4_PKT_I_EXCEPT : ETM4_PKT_I_ADDR_MATCH;
		packet->exception_info.exceptionType = monitor->exception_type & 0x3ff;
		packet->exception_info.addr_interp = AT_BRANCH_TARGET;
	} else if (monitor->postponed && is_address(packet->type)) {
		monitor->postponed = false;
		monitor->injections = 2;
	} else if (monitor->postponed && (is_exception || packet->type >= ETM4_PKT_I_Q)) {
		monitor->postponed = false;
		if (packet->type < ETM4_PKT_I_ASYNC)
			packet->type = ETM4_PKT_I_BAD_SEQUENCE;
	} else if (is_exception && packet->exception_info.addr_interp == AT_BRANCH_TARGET &&
		   unit_has_return_stack(monitor->unit)) {
		monitor->postponed = true;
		monitor->exception_index = server_index;
		monitor->exception_type = packet->exception_info.exceptionType;
		packet->type = ETM4_PKT_I_IGNORE;
	}
}

size_t monitor_step(const struct monitor *monitor, struct bytes trace, size_t at)
{
	size_t left = trace.size - at;
	if (!unit_has_return_stack(monitor->unit))
		return left;
	/* The bytes before the first are not at hand, and may have begun an exception too. */
	size_t behind = EXCEPTION_LONGEST - 1;
	if (monitor->postponed || at < behind ||
	    memchr(trace.data + at - behind, EXCEPTION_HEADER, behind))
		return 1;
	const uint8_t *header = memchr(trace.data + at, EXCEPTION_HEADER, left);
	return header ? (size_t)(header - trace.data) - at + 1 : left;
}

/* With no speculation, the decoder acts on a packet at once. */
static void note_addresses(struct monitor *monitor, const ocsd_etmv4_i_pkt *packet)
{
	bool is_exception = packet->type == ETM4_PKT_I_EXCEPT;
	bool at_target = is_exception && packet->exception_info.addr_interp != 1;
	if (monitor->return_address || packet->type >= ETM4_PKT_I_Q || at_target) {
		bool is_sync = packet->type == ETM4_PKT_I_ASYNC && !monitor->return_address;
		monitor->given_address = is_sync ? monitor->given_address : 0;
	}
	if (packet->type == ETM4_PKT_I_TRACE_ON)
		note_stop(monitor);
	if (is_address(packet->type) && !monitor->return_address_due)
		monitor->given_address = packet->v_addr.val;
	monitor->return_address = monitor->return_address_due ? packet->v_addr.val : 0;
	monitor->return_address_due = is_exception && packet->exception_info.addr_interp;
	monitor->is_exception_return = packet->type == ETM4_PKT_I_EXCEPT_RTN;
	if (is_atoms(packet->type)) {
		monitor->class = CLASS_ATOMS;
		monitor->atoms = packet->atom.num;
	}
}

static void monitor_etmv4(struct monitor *monitor, ocsd_etmv4_i_pkt *packet)
{
	ocsd_etmv4_i_pkt_type type = packet->type;
	/* Real units leave the address out between an exception return and the next exception. */
	if (type == ETM4_PKT_I_EXCEPT && monitor->after_return &&
	    packet->exception_info.addr_interp == 1)
		packet->exception_info.addr_interp = AT_BRANCH_TARGET;
	if (is_address(type) || type == ETM4_PKT_I_TRACE_ON || type == ETM4_PKT_I_EXCEPT)
		monitor->after_return = monitor->target_due = false;
	else if (type == ETM4_PKT_I_EXCEPT_RTN || is_atoms(type))
		monitor->after_return = type == ETM4_PKT_I_EXCEPT_RTN;
	reorder_exception(monitor, packet);
	monitor->must_pop |=
	    monitor->may_pop && (is_atoms(type) || packet->type == ETM4_PKT_I_EXCEPT);
	monitor->may_pop &= !is_address(type) && type != ETM4_PKT_I_TRACE_ON;

	if (unit_speculates(monitor->unit))
		return;
	note_addresses(monitor, packet);
	if (type >= ETM4_PKT_I_CANCEL_F1 && type <= ETM4_PKT_I_CANCEL_F3)
		packet->type = ETM4_PKT_I_BAD_SEQUENCE; /* as in the native engine */
}

/* The deprecated form of an exception has numbers of its own, and leaves some to the vector. */
static void renumber_exception(ocsd_etmv3_pkt *packet)
{
	static const uint8_t by_type[] = {[Excp_IRQ] = 14,
					  [Excp_FIQ] = 15,
					  [Excp_AsyncDAbort] = 4,
					  [Excp_DebugHalt] = 1,
					  [Excp_Jazelle] = 5};
	ocsd_etmv3_excep *exception = &packet->exception;
	if (exception->type == Excp_Reset && !exception->number)
		exception->number = ETMV3_RESET + packet->addr.val / 4 % VECTORS;
	else if (exception->type < COUNT_OF(by_type) && by_type[exception->type])
		exception->number = by_type[exception->type];
}

static void monitor_etmv3(struct monitor *monitor, ocsd_etmv3_pkt *packet)
{
	/* The library cancels no instruction at times, and two at others, so it is not told. */
	bool branch = packet->type == ETM3_PKT_BRANCH_ADDRESS;
	monitor->cancels = branch && packet->exception.bits.cancel && monitor->may_cancel;
	packet->exception.bits.cancel = 0;
	if (branch && packet->exception.bits.present && monitor->unit->profile != PROFILE_M)
		renumber_exception(packet);

	monitor->is_exception_return = packet->type == ETM3_PKT_EXCEPTION_EXIT;
	if (monitor->is_exception_return)
		monitor->branch_address = 0;
	bool sync = packet->type == ETM3_PKT_I_SYNC || packet->type == ETM3_PKT_I_SYNC_CYCLE;
	if (branch || sync || monitor->is_exception_return)
		monitor->may_cancel = false;
	if (sync && packet->isync_info.reason != iSync_Periodic)
		note_stop(monitor);
	if (branch || sync) {
		monitor->last_address = monitor->branch_address;
		monitor->branch_address = packet->addr.val;
	}
	if (branch) {
		monitor->given_address = packet->addr.val;
	} else if (packet->type == ETM3_PKT_P_HDR && packet->atom.num) {
		monitor->class = CLASS_ATOMS;
		monitor->given_address = 0;
		monitor->may_cancel = true;
	}
}

static void monitor_ptm(struct monitor *monitor, const ocsd_ptm_pkt *packet)
{
	if (packet->type == PTM_PKT_I_SYNC && packet->i_sync_reason != iSync_Periodic) {
		note_stop(monitor);
	} else if (packet->type == PTM_PKT_BRANCH_ADDRESS) {
		monitor->given_address = packet->addr.val;
	} else if (packet->type == PTM_PKT_ATOM || packet->type == PTM_PKT_WPOINT_UPDATE) {
		monitor->class = packet->type == PTM_PKT_ATOM ? CLASS_ATOMS : CLASS_OTHER;
		monitor->given_address = 0;
	} else if (packet->type == PTM_PKT_BAD_SEQUENCE || packet->type == PTM_PKT_RESERVED) {
		monitor->class = CLASS_BAD;
	}
}

void monitor_packet(struct monitor *monitor, void *packet)
{
	monitor->class = CLASS_OTHER;
	monitor->atoms = 0;
	if (monitor->unit->protocol >= PROTOCOL_ETMV4)
		monitor_etmv4(monitor, packet);
	else if (monitor->unit->protocol == PROTOCOL_ETMV3)
		monitor_etmv3(monitor, packet);
	else
		monitor_ptm(monitor, packet);
}

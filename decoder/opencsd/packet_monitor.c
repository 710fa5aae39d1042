/*
 * Sees each packet before OpenCSD's decoder does. It notes the addresses that the decoder's
 * elements leave out, and marks as bad the packets that would crash version 1.3.
 */
#include "decoder/opencsd/opencsd.h"

static bool is_cancel(const ocsd_etmv4_i_pkt *packet)
{
	return packet->type >= ETM4_PKT_I_CANCEL_F1 && packet->type <= ETM4_PKT_I_CANCEL_F3;
}

static bool is_address(const ocsd_etmv4_i_pkt *packet)
{
	return packet->type >= ETM4_PKT_I_ADDR_CTXT_L_32IS0 && packet->type < ETM4_PKT_I_Q &&
	       packet->type != ETE_PKT_I_TS_MARKER;
}

/* With no speculation, the decoder acts on a packet at once. */
static void note_addresses(struct opencsd *opencsd, const ocsd_etmv4_i_pkt *packet)
{
	bool is_exception = packet->type == ETM4_PKT_I_EXCEPT;
	bool at_target = is_exception && packet->exception_info.addr_interp != 1;
	if (opencsd->return_address || packet->type >= ETM4_PKT_I_Q || at_target)
		opencsd->given_address = 0;
	if (is_address(packet) && !opencsd->return_address_due)
		opencsd->given_address = packet->v_addr.val;
	opencsd->return_address = opencsd->return_address_due ? packet->v_addr.val : 0;
	opencsd->return_address_due = is_exception && packet->exception_info.addr_interp;
}

static uint64_t low_bits(uint64_t count)
{
	return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static void add_pending(struct uncommitted *pending, unsigned count, bool atoms)
{
	pending->count += count;
	pending->atoms = pending->atoms << count | (atoms ? low_bits(count) : 0);
}

static void cancel_pending(struct uncommitted *pending, uint64_t count)
{
	pending->count -= MIN(count, pending->count);
	pending->atoms = count < 64 ? pending->atoms >> count | ~low_bits(64 - count) : UINT64_MAX;
}

static bool may_be_p0(const struct trace_unit *unit, ocsd_etmv4_i_pkt_type type)
{
	if (type == ETM4_PKT_I_EXCEPT_RTN || type == ETM4_PKT_I_FUNC_RET)
		return unit->profile == PROFILE_M;
	return type == ETM4_PKT_I_EXCEPT || type == ETE_PKT_I_TRANS_ST ||
	       type >= ETE_PKT_I_PE_RESET || (type >= ETM4_PKT_I_Q && type < ETM4_PKT_I_ATOM_F6);
}

static void follow_speculation(struct opencsd *opencsd, const ocsd_etmv4_i_pkt *packet)
{
	struct uncommitted *pending = &opencsd->pending;
	ocsd_etmv4_i_pkt_type type = packet->type;
	if (is_cancel(packet) || (type >= ETM4_PKT_I_ATOM_F6 && type <= ETM4_PKT_I_ATOM_F3)) {
		add_pending(pending, packet->atom.num, true);
	} else if (may_be_p0(opencsd->unit, type)) {
		add_pending(pending, 1, false);
	} else if (type == ETM4_PKT_I_COMMIT) {
		pending->count -= MIN(packet->commit_elements, pending->count);
	} else if (type == ETM4_PKT_I_TRACE_INFO && packet->pkt_valid.bits.spec_depth_valid) {
		pending->atoms |= ~low_bits(pending->count); /* those from before the sync */
		pending->count = MAX(pending->count, packet->curr_spec_depth);
	} else if (type > ETM4_PKT_I_ASYNC) {
		pending->count = 0; /* a discard, an overflow or an error */
	}
	pending->count = MIN(pending->count, opencsd->unit->idr8);
	if (is_cancel(packet))
		cancel_pending(pending, packet->cancel_elements);
}

static bool mispredicts_nothing(const struct uncommitted *pending, const ocsd_etmv4_i_pkt *packet)
{
	bool newest_is_atom = pending->count && (pending->atoms & 1);
	return is_cancel(packet) && packet->type != ETM4_PKT_I_CANCEL_F1 && !newest_is_atom;
}

static bool commits_too_soon(struct uncommitted *pending, const ocsd_etmv4_i_pkt *packet)
{
	if (packet->type == ETM4_PKT_I_EXCEPT || packet->type == ETM4_PKT_I_Q)
		pending->address_due =
		    packet->type == ETM4_PKT_I_EXCEPT || !packet->Q_pkt.addr_present;
	else if (is_address(packet) || packet->type == ETM4_PKT_I_DISCARD ||
		 packet->type == ETM4_PKT_I_OVERFLOW)
		pending->address_due = false;
	return packet->type == ETM4_PKT_I_COMMIT && pending->address_due;
}

static void monitor_etmv4(struct opencsd *opencsd, ocsd_etmv4_i_pkt *packet)
{
	/* Its cache overflows on a read that ends at 2^64. No code is there, nor just below. */
	if (packet->v_addr.val > UINT64_MAX - 4)
		packet->v_addr.val -= 8;
	/* A greater depth would commit an exception ahead of its address. */
	packet->curr_spec_depth = MIN(packet->curr_spec_depth, opencsd->unit->idr8);
	bool speculates = opencsd->unit->idr8;
	if (speculates)
		follow_speculation(opencsd, packet);
	else
		note_addresses(opencsd, packet);

	/* OpenCSD 1.3 would seek the missing address or atom past the end of its stack. */
	if (commits_too_soon(&opencsd->pending, packet) ||
	    (speculates ? mispredicts_nothing(&opencsd->pending, packet) : is_cancel(packet)))
		packet->type = ETM4_PKT_I_BAD_SEQUENCE;
}

/* Only the first of two exceptions has an instruction to cancel, but OpenCSD 1.3 takes back two. */
static void monitor_etmv3(struct opencsd *opencsd, ocsd_etmv3_pkt *packet)
{
	bool branch = packet->type == ETM3_PKT_BRANCH_ADDRESS;
	if (opencsd->cancelled)
		packet->exception.bits.cancel = 0;
	opencsd->cancelled = branch && (opencsd->cancelled || packet->exception.bits.cancel);
}

void opencsd_monitor_packet(struct opencsd *opencsd, void *packet)
{
	if (opencsd->unit->protocol == PROTOCOL_ETMV3)
		monitor_etmv3(opencsd, packet);
	else
		monitor_etmv4(opencsd, packet);
}

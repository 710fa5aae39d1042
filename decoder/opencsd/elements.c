/* Turns OpenCSD's generic trace elements into runs, and tests them against the code. */
#include "decoder/opencsd/opencsd.h"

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

/* The whole instructions at the start of code, as a block that ends in no waypoint. */
static struct block_shape straight_shape(struct bytes code, enum isa isa)
{
	struct block_shape shape = {.isa = isa};
	while (code.size - shape.size >= 2) {
		unsigned size =
		    isa_instruction_size(isa, (uint16_t)(code.data[shape.size + 1] << 8));
		if (size > code.size - shape.size)
			break;
		shape.last_size = (uint8_t)size;
		shape.size += size;
		shape.instructions++;
	}
	return shape;
}

/* A range that runs on into another region becomes several, as in the native engine. */
static const struct block *add_range(struct opencsd *opencsd, uint64_t start,
				     struct block_shape rest, bool taken, uint64_t position)
{
	struct engine *engine = &opencsd->engine;
	struct absence absence;
	for (const struct placement *placement;
	     (placement = locator_place(engine->locator, start, &absence));) {
		struct bytes code =
		    window_code(placement->window, placement_offset(placement, start));
		code.size = MIN(code.size, BLOCK_LONGEST);
		bool whole = rest.size <= code.size;
		struct block_shape shape = whole ? rest : straight_shape(code, rest.isa);
		const struct block *block =
		    locator_shaped_block(engine->locator, start, shape, &absence);
		if (!block)
			break;
		if (engine->builder.losing)
			batch_builder_resume(&engine->builder, position);
		batch_builder_add_range(&engine->builder, block, start, whole && taken);
		if (whole)
			return block;
		start += shape.size;
		rest.size -= shape.size;
		rest.instructions -= MIN(rest.instructions, shape.instructions);
	}
	batch_builder_lose(&engine->builder, absence, start, position);
	return NULL;
}

static void disagree(struct opencsd *opencsd, struct image *image, uint64_t address)
{
	opencsd->off_path = !engine_disagree(&opencsd->engine, image, address);
}

/* Tests an A64 range against the trace's addresses and the code's own waypoints. */
static void test_range(struct opencsd *opencsd, uint64_t start, struct block_shape shape,
		       bool taken, uint64_t position)
{
	struct engine *engine = &opencsd->engine;
	struct absence absence;
	const struct block *block = locator_block(engine->locator, start, &absence);
	if (!block)
		return;
	if (start != opencsd->expected) {
		if (opencsd->expected && !opencsd->off_path)
			disagree(opencsd, block->image, opencsd->expected);
		opencsd->off_path = false;
		batch_builder_confirm(&engine->builder, position);
	}
	if (opencsd->off_path)
		return;

	uint32_t last;
	memcpy(&last, block->code + block->size - 4, sizeof last);
	bool passed = block->kind != WAYPOINT_NONE &&
		      (block->size < shape.size || (block->size == shape.size && !shape.kind));
	bool may_pass = opencsd->unit->protocol == PROTOCOL_ETE && shape.kind != WAYPOINT_NONE &&
			(block->conditional || block->kind == WAYPOINT_BARRIER);
	if (passed && OPENCSD_IS_OLD && waypoint_classify(last, true).recent) {
		batch_builder_lose(&engine->builder,
				   (struct absence){LOSS_UNSUPPORTED, block->image},
				   start + block->size - 4, position);
		opencsd->off_path = true;
	} else if ((passed && !may_pass) ||
		   (shape.kind >= WAYPOINT_JUMP && !taken && !shape.conditional)) {
		disagree(opencsd, block->image, start + block->size - 4);
	}
}

/* Where an A64 range leads, or 0 if only the trace can say. */
static uint64_t successor(struct opencsd *opencsd, uint64_t end, struct block_shape shape,
			  bool taken)
{
	if (!taken)
		return end;
	struct absence absence;
	const struct block *last = locator_block(opencsd->engine.locator, end - 4, &absence);
	if (!last || waypoint_is_indirect(shape.kind))
		return 0;
	return end - 4 + (uint64_t)(int64_t)last->displacement;
}

static void miss_return_address(struct opencsd *opencsd, uint64_t from)
{
	struct absence absence;
	const struct placement *placement = locator_place(opencsd->engine.locator, from, &absence);
	if (!opencsd->off_path)
		disagree(opencsd, placement ? placement->window->image : NULL, from);
	opencsd->off_path = true;
}

/* Later versions of the library give no range at all if it starts past the address. */
static void test_return_address(struct opencsd *opencsd)
{
	uint64_t from = opencsd->given_address ? opencsd->given_address : opencsd->expected;
	bool is_code = opencsd->return_address && opencsd->unit->profile != PROFILE_M;
	if (is_code && opencsd->return_address < from && !opencsd->engine.builder.losing)
		miss_return_address(opencsd, from);
}

static void take_range(struct opencsd *opencsd, const ocsd_generic_trace_elem *element,
		       uint64_t position)
{
	enum waypoint_kind kind = kind_of(element);
	struct block_shape shape = {.size = (uint32_t)(element->en_addr - element->st_addr),
				    .instructions = element->num_instr_range,
				    .kind = kind,
				    .conditional =
					kind >= WAYPOINT_JUMP && element->last_instr_cond,
				    .isa = element->isa == ocsd_isa_aarch64 ? ISA_A64
					   : element->isa == ocsd_isa_arm   ? ISA_A32
									    : ISA_T32,
				    .last_size = element->last_instr_sz};
	bool taken = kind >= WAYPOINT_JUMP && element->last_instr_exec;
	if (!shape.size)
		return;
	/* The library walks on for as long as there is code, if it does not meet the address. */
	if (opencsd->return_address && element->en_addr > opencsd->return_address) {
		miss_return_address(opencsd, element->st_addr);
		return;
	}
	if (shape.isa == ISA_A64) {
		shape.instructions = shape.size / 4;
		shape.last_size = 4;
		test_range(opencsd, element->st_addr, shape, taken, position);
		opencsd->expected = successor(opencsd, element->en_addr, shape, taken);
	} else {
		opencsd->expected = 0;
		opencsd->off_path = false;
	}
	if (!opencsd->off_path)
		add_range(opencsd, element->st_addr, shape, taken, position);
}

static void take_unreadable_address(struct opencsd *opencsd, uint64_t address, uint64_t position)
{
	struct absence absence = {.cause = LOSS_CODE_DISAGREES};
	locator_block(opencsd->engine.locator, address, &absence);
	if (!opencsd->off_path)
		batch_builder_lose(&opencsd->engine.builder, absence, address, position);
}

static bool take_context(struct opencsd *opencsd, const ocsd_pe_context *context)
{
	struct engine *engine = &opencsd->engine;
	struct packet_context known = {.has_context_id = context->ctxt_id_valid,
				       .has_vmid = context->vmid_valid,
				       .context_id = context->context_id,
				       .vmid = context->vmid};
	int tid = packet_tid(&known, engine->plan->recording->tid_source);
	tid = tid < 0 ? engine->tid : tid;
	uint8_t level = context->el_valid ? (uint8_t)context->exception_level : 0;
	opencsd->view_is_stale |= tid != engine->tid || level != engine->exception_level;
	engine->tid = tid;
	engine->exception_level = level;
	return !opencsd->view_is_stale;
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

static void take_no_sync(struct opencsd *opencsd, unsync_info_t why, uint64_t position)
{
	struct batch_builder *builder = &opencsd->engine.builder;
	if (why == UNSYNC_OVERFLOW || why == UNSYNC_BAD_PACKET)
		batch_builder_lose(builder,
				   (struct absence){.cause = why == UNSYNC_OVERFLOW
								 ? LOSS_OVERFLOW
								 : LOSS_MALFORMED},
				   0, position);
	else if (why == UNSYNC_DISCARD)
		batch_builder_gap(builder);
}

/* Takes an element after which the trace restates the address. False for any other element. */
static bool take_discontinuity(struct opencsd *opencsd, const ocsd_generic_trace_elem *element,
			       uint64_t position)
{
	struct batch_builder *builder = &opencsd->engine.builder;
	switch (element->elem_type) {
	case OCSD_GEN_TRC_ELEM_NO_SYNC:
		take_no_sync(opencsd, element->unsync_eot_info, position);
		return true;
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
		if (element->trace_on_reason == TRACE_ON_OVERFLOW && !builder->losing)
			take_no_sync(opencsd, UNSYNC_OVERFLOW, position);
		batch_builder_gap(builder);
		return true;
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		take_unreadable_address(opencsd, element->st_addr, position);
		return true;
	case OCSD_GEN_TRC_ELEM_ADDR_UNKNOWN:
		if (!builder->losing)
			batch_builder_lose(builder, (struct absence){.cause = LOSS_BEFORE_SYNC}, 0,
					   position);
		return true;
	case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
		batch_builder_lose(builder, (struct absence){.cause = LOSS_PATH_NOT_TRACED},
				   element->st_addr, position);
		return true;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		test_return_address(opencsd);
		batch_builder_end_run(builder, RUN_EXCEPTION,
				      exception_of(opencsd->unit, element->exception_number),
				      element->excep_ret_addr ? element->en_addr : 0);
		return true;
	case OCSD_GEN_TRC_ELEM_MEMTRANS:
		if (element->mem_trans == OCSD_MEM_TRANS_FAIL)
			batch_builder_gap(builder);
		return element->mem_trans == OCSD_MEM_TRANS_FAIL;
	default:
		return false;
	}
}

static void take_other(struct opencsd *opencsd, const ocsd_generic_trace_elem *element,
		       uint64_t position)
{
	struct batch_builder *builder = &opencsd->engine.builder;
	const struct batch *batch = builder->batch;
	switch (element->elem_type) {
	case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
		take_range(opencsd, element, position);
		break;
	case OCSD_GEN_TRC_ELEM_TIMESTAMP:
		batch_builder_timestamp(builder, element->timestamp);
		break;
	case OCSD_GEN_TRC_ELEM_SYNC_MARKER:
		batch_builder_timestamp_marker(builder);
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION_RET:
		if (batch->ranges.count && vec_last(&batch->ranges)->block->isa != ISA_A64)
			batch_builder_end_run(builder, RUN_EXCEPTION_RETURN, 0, 0);
		break;
	case OCSD_GEN_TRC_ELEM_EO_TRACE:
	case OCSD_GEN_TRC_ELEM_EVENT:
	case OCSD_GEN_TRC_ELEM_MEMTRANS:
	case OCSD_GEN_TRC_ELEM_CYCLE_COUNT:
#if OCSD_VER_NUM >= 0x010400
	case OCSD_GEN_TRC_ELEM_INSTRUMENTATION:
#endif
		break;
	default: /* a newer library's */
		batch_builder_count(builder, (struct absence){.cause = LOSS_UNSUPPORTED}, 0);
	}
}

bool opencsd_take_element(struct opencsd *opencsd, uint64_t position,
			  const ocsd_generic_trace_elem *element)
{
	struct batch_builder *builder = &opencsd->engine.builder;
	if (element->elem_type == OCSD_GEN_TRC_ELEM_PE_CONTEXT)
		return take_context(opencsd, &element->context);
	if (position < opencsd->first || position >= opencsd->end)
		return true;

	if (take_discontinuity(opencsd, element, position)) {
		opencsd->expected = 0;
		opencsd->off_path = false;
		batch_builder_confirm(builder, position);
	} else {
		take_other(opencsd, element, position);
	}
	/* An ETMv4 timestamp's cycles are part of the next count. */
	bool repeats = element->elem_type == OCSD_GEN_TRC_ELEM_TIMESTAMP &&
		       opencsd->unit->protocol >= PROTOCOL_ETMV4;
	if (element->has_cc && element->cycle_count && !repeats)
		batch_builder_cycles(builder, element->cycle_count);
	return true;
}

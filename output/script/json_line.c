/* One JSON object for each sample. docs/script.md gives the schema, which is a promise. */
#include "output/script/json_line.h"

#include "output/json_member.h"
#include "output/script/flag_names.h"
#include "output/sideband.h"
#include "output/source_text.h"
#include "session/remedy.h"

static const char *const type_names[] = {
    [SAMPLE_BRANCH] = "branch",   [SAMPLE_INSTRUCTION] = "instruction", [SAMPLE_ERROR] = "error",
    [SAMPLE_RECORDED] = "sample", [SAMPLE_SIDEBAND] = "record",
};

/* The keys that say what is at an address. */
struct location_keys {
	const char *address, *sym, *symoff, *dso, *dsoff;
};

static const struct location_keys ip_keys = {"ip", "sym", "symoff", "dso", "dsoff"};
static const struct location_keys addr_keys = {"addr", "addr_sym", "addr_symoff", "addr_dso",
					       "addr_dsoff"};
static const struct location_keys from_keys = {"from", "from_sym", "from_symoff", "from_dso",
					       "from_dsoff"};
static const struct location_keys to_keys = {"to", "to_sym", "to_symoff", "to_dso", "to_dsoff"};

void json_line_head(struct formatter *formatter, const struct layout *layout,
		    const struct sample *sample, struct text *out)
{
	(void)formatter;
	text_string(out, "{\"type\":");
	text_json(out, sample->address_kind ? "address" : type_names[sample->kind]);
	if (layout_shows(layout, FIELD_COMM))
		json_member_string(out, "comm", sample->thread_state->comm);
	if (layout_shows(layout, FIELD_PID))
		json_member_id(out, "pid", layout_pid(sample));
	if (layout_shows(layout, FIELD_TID))
		json_member_id(out, "tid", layout_tid(sample));
	if (layout_shows(layout, FIELD_CPU))
		json_member_id(out, "cpu", sample->cpu);
	if (layout_shows(layout, FIELD_TIME) && sample->time)
		json_member_number(out, "time", sample->time);
	else if (layout_shows(layout, FIELD_TIME))
		json_member_null(out, "time");
	if (sample->kind == SAMPLE_SIDEBAND)
		return;
	if (layout_shows(layout, FIELD_PERIOD))
		json_member_number(out, "period", sample->period);
	if (layout_shows(layout, FIELD_EVENT))
		json_member_string(out, "event", layout->event_name);
}

static void add_offset(struct text *out, const char *key, bool known, uint64_t offset)
{
	if (known)
		json_member_address(out, key, offset);
	else
		json_member_null(out, key);
}

/* Adds those of ip, sym, symoff, dso and dsoff that are among the fields. */
static void add_location(uint32_t fields, const struct location_keys *keys,
			 const struct location *at, struct text *out)
{
	if (fields & FIELD_BIT(FIELD_IP))
		json_member_address(out, keys->address, at->address);
	if (fields & FIELD_BIT(FIELD_SYM)) {
		const struct symbol *symbol =
		    at->image ? image_symbol(at->image, at->offset) : NULL;
		json_member_string(out, keys->sym,
				   symbol ? image_symbol_name(at->image, symbol) : NULL);
		if (fields & FIELD_BIT(FIELD_SYMOFF))
			add_offset(out, keys->symoff, symbol,
				   symbol ? at->offset - symbol->offset : 0);
	}
	if (fields & FIELD_BIT(FIELD_DSO))
		json_member_string(out, keys->dso, at->image ? image_name(at->image) : NULL);
	if (fields & FIELD_BIT(FIELD_DSOFF))
		add_offset(out, keys->dsoff, at->image, at->offset);
}

/* Starts an array's element. The members that follow, at least one, go to end_object. */
static size_t begin_object(struct text *out, uint32_t index)
{
	if (index)
		text_char(out, ',');
	return out->size;
}

static void end_object(struct text *out, size_t start)
{
	out->data[start] = '{'; /* over the first member's comma */
	text_char(out, '}');
}

/* Innermost first, each with where it was called from. */
static void add_inlined(const struct format *format, const char *key, const struct location *at,
			struct text *out)
{
	if (!format->shows_inlined)
		return;
	json_member_key(out, key);
	text_char(out, '[');
	uint32_t index = 0;
	for (const struct inlined_call *call = layout_inlined_at(format, at); call;
	     call = call->outer) {
		size_t start = begin_object(out, index++);
		json_member_string(out, "sym", call->function->names.shown);
		json_member_string(out, "call_file", call->call_site.path);
		json_member_number_if(out, "call_line", call->call_site.path,
				      call->call_site.number);
		end_object(out, start);
	}
	text_char(out, ']');
}

/* The source is that of `site`. */
static void add_code_location(const struct format *format, const struct layout *layout,
			      const struct location *at, struct location site, struct text *out)
{
	struct source_line line = {0};
	add_location(layout->fields, &ip_keys, at, out);
	add_inlined(format, "inlined", &site, out);
	if (at->image &&
	    (layout_shows(layout, FIELD_SRCLINE) || layout_shows(layout, FIELD_SRCCODE)))
		image_source_line(site.image, site.offset, &line);
	if (layout_shows(layout, FIELD_SRCLINE))
		source_text_add_json_line(line, out);
	if (layout_shows(layout, FIELD_SRCCODE))
		json_member_string(out, "srccode", source_files_text(format->sources, line));
}

static void add_callchain(const struct format *format, const struct layout *layout,
			  const struct sample *sample, struct text *out)
{
	json_member_key(out, "callchain");
	text_char(out, '[');
	for (uint32_t i = 0; i < layout_callchain_depth(format, sample); i++) {
		size_t start = begin_object(out, i);
		add_code_location(format, layout, &sample->callchain[i],
				  layout_call_site(format, sample, i), out);
		end_object(out, start);
	}
	text_char(out, ']');
}

static void add_branch_stack(const struct layout *layout, const struct sample *sample,
			     struct text *out)
{
	uint32_t fields = FIELD_BIT(FIELD_IP);
	if (layout_shows(layout, FIELD_BRSTACKSYM))
		fields |= FIELD_BIT(FIELD_SYM) | FIELD_BIT(FIELD_SYMOFF);
	if (layout_shows(layout, FIELD_BRSTACKOFF))
		fields |= FIELD_BIT(FIELD_DSOFF);
	if (fields == FIELD_BIT(FIELD_IP) && !layout_shows(layout, FIELD_BRSTACK))
		return;
	fields |= layout->fields & (FIELD_BIT(FIELD_DSO) | FIELD_BIT(FIELD_DSOFF));

	json_member_key(out, "brstack");
	text_char(out, '[');
	for (uint32_t i = 0; i < sample->branch_count; i++) {
		const struct branch *branch = &sample->branches[i];
		struct branch_flags flags = flag_names_of_branch(branch->flags);
		size_t start = begin_object(out, i);
		add_location(fields, &from_keys, &branch->from, out);
		add_location(fields, &to_keys, &branch->to, out);
		if (flags.mispredicted)
			json_member_boolean(out, "mispredicted", true);
		if (flags.cycles)
			json_member_number(out, "cycles", flags.cycles);
		end_object(out, start);
	}
	text_char(out, ']');
}

static void add_bytes(struct formatter *formatter, struct bytes code, struct text *out)
{
	struct text *scratch = &formatter->scratch;
	scratch->size = 0;
	for (size_t i = 0; i < code.size; i++) {
		text_hex(scratch, code.data[i] >> 4, 0);
		text_hex(scratch, code.data[i] & 15, 0);
	}
	json_member_string(out, "insn", code.size ? text_terminated(scratch) : NULL);
}

static void add_disassembly(struct formatter *formatter, enum isa isa, struct bytes code,
			    uint64_t address, struct text *out)
{
	struct text *scratch = &formatter->scratch;
	scratch->size = 0;
	if (code.size)
		disassembler_print(formatter->disassembler, isa, code, address, scratch);
	json_member_string(out, "disasm", code.size ? text_terminated(scratch) : NULL);
}

static void add_instruction(struct formatter *formatter, const struct layout *layout,
			    const struct sample *sample, struct text *out)
{
	struct bytes code = sample->instruction;
	if (layout_shows(layout, FIELD_INSNLEN))
		json_member_id(out, "insnlen", code.size ? (int)code.size : -1);
	if (layout_shows(layout, FIELD_INSN))
		add_bytes(formatter, code, out);
	if (layout_shows(layout, FIELD_DISASM))
		add_disassembly(formatter, sample->isa, code, sample->ip.address, out);
}

static void add_walked_instructions(struct formatter *formatter, const struct layout *layout,
				    const struct sample *sample, struct text *out)
{
	bool disassembles = layout_shows(layout, FIELD_BRSTACKDISASM);
	if ((!disassembles && !layout_shows(layout, FIELD_BRSTACKINSN)) ||
	    sample->kind == SAMPLE_BRANCH)
		return;
	branch_walk(sample, &formatter->walked);
	json_member_key(out, "brstackinsn");
	text_char(out, '[');
	vec_each (walked, &formatter->walked) {
		size_t start = begin_object(out, (uint32_t)(walked - formatter->walked.items));
		add_offset(out, "ip", walked->code.size, walked->at.address);
		add_bytes(formatter, walked->code, out);
		if (disassembles)
			add_disassembly(formatter, ISA_A64, walked->code, walked->at.address, out);
		json_member_boolean(out, "taken", walked->branch);
		end_object(out, start);
	}
	text_char(out, ']');
}

static void add_sample(struct formatter *formatter, const struct layout *layout,
		       const struct sample *sample, struct text *out)
{
	if (layout_shows(layout, FIELD_FLAGS)) {
		json_member_key(out, "flags");
		text_char(out, '"');
		flag_names_add(out, sample->flags);
		text_char(out, '"');
	}
	if (layout_shows(layout, FIELD_CALLINDENT) && sample->kind == SAMPLE_BRANCH)
		json_member_number(out, "call_depth", sample->call_depth);
	add_code_location(formatter->format, layout, &sample->ip, sample->ip, out);
	if (layout_shows(layout, FIELD_ADDR))
		add_location(FIELD_BIT(FIELD_IP) | (layout->address_is_code ? layout->fields : 0),
			     &addr_keys, &sample->target, out);
	if (layout_shows(layout, FIELD_ADDR) && sample->kind == SAMPLE_BRANCH)
		add_inlined(formatter->format, "addr_inlined", &sample->target, out);
	if (layout->callchain)
		add_callchain(formatter->format, layout, sample, out);
	if (sample->kind != SAMPLE_BRANCH)
		add_branch_stack(layout, sample, out);
	add_instruction(formatter, layout, sample, out);
	add_walked_instructions(formatter, layout, sample, out);
	if (layout_shows(layout, FIELD_IPC) && sample->ipc_cycles) {
		json_member_number(out, "ipc_instructions", sample->ipc_instructions);
		json_member_number(out, "ipc_cycles", sample->ipc_cycles);
	}
}

void json_line_body(struct formatter *formatter, const struct layout *layout,
		    const struct sample *sample, struct text *out)
{
	if (sample->kind == SAMPLE_SIDEBAND) {
		sideband_add_json(sample->event, out);
	} else if (sample->address_kind) {
		add_location(FIELD_BIT(FIELD_IP) | FIELD_BIT(FIELD_SYM) | FIELD_BIT(FIELD_SYMOFF) |
				 FIELD_BIT(FIELD_DSO),
			     &ip_keys, &sample->ip, out);
		json_member_string(out, "cause",
				   sample->address_kind == ADDRESS_NO_CODE ? "no_code"
									   : "exception_target");
	} else if (sample->kind == SAMPLE_ERROR) {
		struct loss_words words =
		    remedy_loss_words(formatter->format->session, sample->loss);
		add_offset(out, "ip", sample->ip.address, sample->ip.address);
		json_member_string(out, "cause", words.name);
		json_member_string(out, "message", words.cause);
	} else {
		add_sample(formatter, layout, sample, out);
	}
	text_string(out, "}\n");
}

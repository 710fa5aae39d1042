/* perf script's lines, to the byte. Every space here is one that perf prints. */
#include "output/script/line.h"

#include <inttypes.h>

#include "base/number.h"
#include "output/script/flag_names.h"
#include "output/sideband.h"
#include "output/source_text.h"
#include "session/remedy.h"

enum {
	COMM_WIDTH = 16,
	ID_WIDTH = 7,
	CPU_DIGITS = 3,
	SECONDS_WIDTH = 5,
	PERIOD_WIDTH = 10,
	FLAGS_WIDTH = 21,
	ADDRESS_WIDTH = 16,
	WALKED_BRANCH_WIDTH = 30,
};

static void pad_before(struct text *out, size_t length, size_t width)
{
	if (length < width)
		text_repeat(out, ' ', width - length);
}

/* Pads what was added since start. */
static void pad_after(struct text *out, size_t start, size_t width)
{
	pad_before(out, out->size - start, width);
}

static void add_name(struct text *out, const char *name, size_t width)
{
	pad_before(out, strlen(name), width);
	text_name(out, name);
}

static void add_id(struct text *out, int id, size_t width)
{
	if (id >= 0)
		text_decimal(out, (uint64_t)id, width);
	else
		text_printf(out, "%*d", (int)width, id);
}

static void add_zero_padded(struct text *out, uint64_t value, size_t digits)
{
	size_t at = out->size;
	text_decimal(out, value, digits);
	for (; out->data[at] == ' '; at++)
		out->data[at] = '0';
}

static void add_ids(const struct layout *layout, const struct sample *sample, struct text *out)
{
	bool pid = layout_shows(layout, FIELD_PID), tid = layout_shows(layout, FIELD_TID);
	if (!pid && !tid)
		return;
	add_id(out, pid ? layout_pid(sample) : layout_tid(sample), ID_WIDTH);
	if (pid && tid) {
		text_char(out, '/');
		size_t start = out->size;
		add_id(out, layout_tid(sample), 0);
		pad_after(out, start, ID_WIDTH);
	}
	text_char(out, ' ');
}

static void add_cpu(struct text *out, int cpu)
{
	text_char(out, '[');
	if (cpu >= 0)
		add_zero_padded(out, (uint64_t)cpu, CPU_DIGITS);
	else
		text_string(out, "-01");
	text_string(out, "] ");
}

static void add_time(struct text *out, uint64_t time, const struct format_options *options)
{
	/* --last prints thread after thread, so a relative time can be negative. */
	bool negative = options->time_origin != TIME_ABSOLUTE && time > INT64_MAX;
	size_t start = out->size;
	time = negative ? -time : time;
	text_repeat(out, ' ', negative);
	text_decimal(out, time / NANOSECONDS, SECONDS_WIDTH - negative);
	if (negative)
		*(char *)memrchr(out->data + start, ' ', out->size - start) = '-';
	text_char(out, '.');
	if (options->nanoseconds)
		add_zero_padded(out, time % NANOSECONDS, 9);
	else
		add_zero_padded(out, time % NANOSECONDS / 1000, 6);
	text_string(out, ": ");
}

static void add_error_head(const struct sample *sample, struct text *out)
{
	text_printf(out, " instruction trace %s time %" PRIu64,
		    sample->address_kind ? "address" : "error type 1", sample->time / NANOSECONDS);
	if (sample->time)
		text_printf(out, ".%09" PRIu64, sample->time % NANOSECONDS);
	text_printf(out, " cpu %d pid %d tid %d", sample->cpu, layout_pid(sample),
		    layout_tid(sample));
}

void line_head(struct formatter *formatter, const struct layout *layout,
	       const struct sample *sample, struct text *out)
{
	if (sample->kind == SAMPLE_ERROR) {
		add_error_head(sample, out);
		return;
	}
	if (layout_shows(layout, FIELD_COMM)) {
		add_name(out, sample->thread_state->comm, layout->callchain ? 0 : COMM_WIDTH);
		text_char(out, ' ');
	}
	add_ids(layout, sample, out);
	if (layout_shows(layout, FIELD_CPU))
		add_cpu(out, sample->cpu);
	if (layout_shows(layout, FIELD_TIME))
		add_time(out, sample->time, &formatter->format->options);
	if (sample->kind == SAMPLE_SIDEBAND)
		return;
	if (layout_shows(layout, FIELD_PERIOD)) {
		text_decimal(out, sample->period, PERIOD_WIDTH);
		text_char(out, ' ');
	}
	if (layout_shows(layout, FIELD_EVENT)) {
		add_name(out, layout->event_name, formatter->format->event_width);
		text_string(out, ": ");
	}
}

static void add_symbol(const struct location *at, bool with_offset, struct text *out)
{
	const struct symbol *symbol = at->image ? image_symbol(at->image, at->offset) : NULL;
	if (!symbol) {
		text_string(out, "[unknown]");
		return;
	}
	text_name(out, image_symbol_name(at->image, symbol));
	if (with_offset) {
		text_string(out, "+0x");
		text_hex(out, at->offset - symbol->offset, 0);
	}
}

static void add_binary(const struct layout *layout, const struct location *at, struct text *out)
{
	if (!layout_shows(layout, FIELD_DSO))
		return;
	text_string(out, " (");
	text_name(out, at->image ? image_name(at->image) : "[unknown]");
	if (at->image && layout_shows(layout, FIELD_DSOFF)) {
		text_string(out, "+0x");
		text_hex(out, at->offset, 0);
	}
	text_char(out, ')');
}

static void add_inlined_name(const struct inlined_call *call, struct text *out)
{
	text_char(out, ' ');
	text_name(out, call->function->names.shown);
	text_string(out, INLINED_MARK);
}

/* The inlined calls, which may be NULL, come before the symbol that holds them. */
static void add_place(const struct layout *layout, const struct location *at,
		      const struct inlined_call *call, struct text *out)
{
	text_hex(out, at->address, ADDRESS_WIDTH);
	if (layout_shows(layout, FIELD_SYM)) {
		for (; call; call = call->outer)
			add_inlined_name(call, out);
		text_char(out, ' ');
		add_symbol(at, layout_shows(layout, FIELD_SYMOFF), out);
	}
	add_binary(layout, at, out);
}

static void add_location(const struct format *format, const struct layout *layout,
			 const struct location *at, struct text *out)
{
	add_place(layout, at, layout_inlined_at(format, at), out);
}

static struct source_line line_at(const struct layout *layout, const struct location *at)
{
	struct source_line line = {0};
	if (layout_shows(layout, FIELD_SRCLINE) && at->image)
		image_source_line(at->image, at->offset, &line);
	return line;
}

static void add_line(const struct format *format, const struct layout *layout,
		     const struct location *at, struct source_line line, struct text *out)
{
	if (!layout_shows(layout, FIELD_SRCLINE) || !at->image)
		return;
	text_string(out, "\n  ");
	if (line.path) {
		text_name(out, format->options.full_source_paths ? line.path : basename(line.path));
		text_char(out, ':');
		text_decimal(out, line.number, 0);
	} else {
		text_name(out, basename(image_name(at->image)));
		text_char(out, '[');
		text_hex(out, image_elf_address(at->image, at->offset), 0);
		text_char(out, ']');
	}
}

/* Its own line, and then those of the inlined calls that it lies in. */
static void add_source_line(const struct format *format, const struct layout *layout,
			    const struct location *at, struct text *out)
{
	if (!layout_shows(layout, FIELD_SRCLINE))
		return;
	add_line(format, layout, at, line_at(layout, at), out);
	for (const struct inlined_call *call = layout_inlined_at(format, at); call;
	     call = call->outer) {
		text_string(out, INLINED_MARK);
		add_line(format, layout, at, call->call_site, out);
	}
}

/* As in perf, each inlined call is an entry of its own, with the same address. */
static void add_callchain(const struct format *format, const struct layout *layout,
			  const struct sample *sample, struct text *out)
{
	text_char(out, '\n');
	for (uint32_t i = 0; i < layout_callchain_depth(format, sample); i++) {
		const struct location *at = &sample->callchain[i],
				      site = layout_call_site(format, sample, i);
		struct source_line line = line_at(layout, &site);
		for (const struct inlined_call *call = layout_inlined_at(format, &site); call;
		     call = call->outer) {
			text_char(out, '\t');
			text_hex(out, at->address, ADDRESS_WIDTH);
			if (layout_shows(layout, FIELD_SYM))
				add_inlined_name(call, out);
			add_line(format, layout, at, line, out);
			text_char(out, '\n');
			line = call->call_site;
		}
		text_char(out, '\t');
		add_place(layout, at, NULL, out);
		add_line(format, layout, at, line, out);
		text_char(out, '\n');
	}
}

static void add_branch_end(const struct layout *layout, const struct location *at, struct text *out)
{
	if (layout_shows(layout, FIELD_BRSTACK)) {
		text_string(out, "0x");
		text_hex(out, at->address, 0);
	} else if (layout_shows(layout, FIELD_BRSTACKSYM)) {
		add_symbol(at, true, out);
	} else {
		text_string(out, "0x");
		text_hex(out, at->image ? image_elf_address(at->image, at->offset) : at->address,
			 0);
	}
	add_binary(layout, at, out);
	text_char(out, '/');
}

static void add_branch_flags(uint64_t word, struct text *out)
{
	struct branch_flags flags = flag_names_of_branch(word);
	char letters[] = "-/-/-/";
	if (flags.mispredicted || flags.predicted)
		letters[0] = flags.mispredicted ? 'M' : 'P';
	if (flags.in_transaction)
		letters[2] = 'X';
	if (flags.aborted)
		letters[4] = 'A';
	text_add(out, letters, sizeof letters - 1);
	text_decimal(out, flags.cycles, 0);
	text_char(out, '/');
	text_string(out, flags.type);
	if (flags.speculation) {
		text_char(out, '/');
		text_string(out, flags.speculation);
	}
	text_char(out, ' ');
}

static void add_branch_stack(const struct layout *layout, const struct sample *sample,
			     struct text *out)
{
	bool symbolic =
	    layout_shows(layout, FIELD_BRSTACKSYM) && !layout_shows(layout, FIELD_BRSTACK);
	if (!symbolic && !layout_shows(layout, FIELD_BRSTACK) &&
	    !layout_shows(layout, FIELD_BRSTACKOFF))
		return;
	/* Nearly all entries have the flags of the one before, so their text is copied. */
	size_t flags_at = 0, flags_size = 0;
	for (uint32_t i = 0; i < sample->branch_count; i++) {
		const struct branch *branch = &sample->branches[i];
		if (!symbolic)
			text_char(out, ' ');
		add_branch_end(layout, &branch->from, out);
		add_branch_end(layout, &branch->to, out);
		if (i && branch->flags == branch[-1].flags) {
			text_reserve(out, flags_size);
			text_add(out, out->data + flags_at, flags_size);
		} else {
			flags_at = out->size;
			add_branch_flags(branch->flags, out);
			flags_size = out->size - flags_at;
		}
	}
}

static void add_bytes(struct bytes code, struct text *out)
{
	text_string(out, "insn:");
	for (size_t i = 0; i < code.size; i++) {
		text_string(out, code.data[i] < 0x10 ? " 0" : " ");
		text_hex(out, code.data[i], 0);
	}
}

static void add_walked_label(const struct location *at, const struct symbol **last,
			     struct text *out)
{
	const struct symbol *symbol = image_symbol(at->image, at->offset);
	if (!symbol || symbol == *last)
		return;
	*last = symbol;
	text_char(out, '\t');
	text_name(out, image_symbol_name(at->image, symbol));
	if (at->offset != symbol->offset)
		text_printf(out, "+%" PRIu64, at->offset - symbol->offset);
	text_string(out, ":\n");
}

static void add_walked_instructions(struct formatter *formatter, const struct layout *layout,
				    const struct sample *sample, struct text *out)
{
	bool disassembles = layout_shows(layout, FIELD_BRSTACKDISASM);
	if ((!disassembles && !layout_shows(layout, FIELD_BRSTACKINSN)) || !sample->branch_count)
		return;
	branch_walk(sample, &formatter->walked);
	text_char(out, '\n');
	const struct symbol *symbol = NULL;
	vec_each (walked, &formatter->walked) {
		if (!walked->code.size) {
			text_string(out, "\t... not known ...\n");
			continue;
		}
		add_walked_label(&walked->at, &symbol, out);
		text_printf(out, "\t%016" PRIx64 "\t", walked->at.address);
		size_t start = out->size;
		if (disassembles)
			disassembler_print(formatter->disassembler, ISA_A64, walked->code,
					   walked->at.address, out);
		else
			add_bytes(walked->code, out);
		if (walked->branch) {
			struct branch_flags flags = flag_names_of_branch(walked->branch->flags);
			pad_after(out, start, WALKED_BRANCH_WIDTH);
			text_printf(out, "\t#%s%s", flags.predicted ? " PRED" : "",
				    flags.mispredicted ? " MISPRED" : "");
		}
		text_char(out, '\n');
	}
}

static void add_instruction(struct formatter *formatter, const struct layout *layout,
			    const struct sample *sample, struct text *out)
{
	struct bytes code = sample->instruction;
	if (layout_shows(layout, FIELD_INSNLEN)) {
		text_string(out, " ilen: ");
		text_decimal(out, code.size, 0);
	}
	if (!code.size)
		return;
	if (layout_shows(layout, FIELD_INSN)) {
		text_char(out, ' ');
		add_bytes(code, out);
	}
	if (layout_shows(layout, FIELD_DISASM)) {
		text_string(out, "\t\t");
		size_t start = out->size;
		disassembler_print(formatter->disassembler, sample->isa, code, sample->ip.address,
				   out);
		if (!memchr(out->data + start, ' ', out->size - start))
			text_char(out, ' ');
	}
}

static void add_ipc(const struct layout *layout, const struct sample *sample, struct text *out)
{
	if (!layout_shows(layout, FIELD_IPC) || !sample->ipc_cycles || !sample->ipc_instructions)
		return;
	uint64_t hundredths = sample->ipc_instructions * 100 / sample->ipc_cycles;
	text_string(out, " \t IPC: ");
	text_decimal(out, hundredths / 100, 0);
	text_char(out, '.');
	add_zero_padded(out, hundredths % 100, 2);
	text_string(out, " (");
	text_decimal(out, sample->ipc_instructions, 0);
	text_char(out, '/');
	text_decimal(out, sample->ipc_cycles, 0);
	text_string(out, ") ");
}

static void add_flags(const struct layout *layout, const struct sample *sample, struct text *out)
{
	if (!layout_shows(layout, FIELD_FLAGS))
		return;
	text_string(out, "  ");
	size_t start = out->size;
	flag_names_add(out, sample->flags);
	pad_after(out, start, FLAGS_WIDTH);
	text_char(out, ' ');
}

/* Where the function that callindent names lies; NULL for a branch within one. */
static const struct location *called_or_left(const struct sample *sample)
{
	if (sample->flags & (FLAG_CALL | FLAG_TRACE_BEGIN))
		return &sample->target;
	return sample->flags & (FLAG_RETURN | FLAG_TRACE_END) ? &sample->ip : NULL;
}

static void add_call_indent(const struct layout *layout, const struct sample *sample,
			    struct text *out)
{
	enum {
		INDENT = 4,
		COLUMN_STEP = 32
	};
	if (layout_shows(layout, FIELD_DSO) && !layout_shows(layout, FIELD_IP) &&
	    !layout_shows(layout, FIELD_ADDR)) {
		text_char(out, '(');
		text_name(out, sample->ip.image ? image_name(sample->ip.image) : "[unknown]");
		text_string(out, ")\t");
	}
	size_t start = out->size;
	const struct location *at = called_or_left(sample);
	if (at && at->address) {
		text_repeat(out, ' ', (size_t)INDENT * sample->call_depth);
		if (at->image && image_symbol(at->image, at->offset))
			add_symbol(at, false, out);
		else
			text_hex(out, at->address, ADDRESS_WIDTH);
	}
	pad_after(out, start, ((out->size - start) / COLUMN_STEP + 1) * COLUMN_STEP);
}

static void add_branch_body(struct formatter *formatter, const struct layout *layout,
			    const struct sample *sample, struct text *out)
{
	add_flags(layout, sample, out);
	if (layout_shows(layout, FIELD_CALLINDENT))
		add_call_indent(layout, sample, out);
	if (layout_shows(layout, FIELD_IP)) {
		text_char(out, ' ');
		add_location(formatter->format, layout, &sample->ip, out);
	}
	if (layout_shows(layout, FIELD_ADDR)) {
		text_string(out, " => ");
		add_location(formatter->format, layout, &sample->target, out);
	}
	add_ipc(layout, sample, out);
	add_source_line(formatter->format, layout, &sample->ip, out);
	add_instruction(formatter, layout, sample, out);
}

static void add_sample_body(struct formatter *formatter, const struct layout *layout,
			    const struct sample *sample, struct text *out)
{
	add_flags(layout, sample, out);
	if (layout_shows(layout, FIELD_ADDR) && layout->address_is_code)
		add_location(formatter->format, layout, &sample->target, out);
	else if (layout_shows(layout, FIELD_ADDR))
		text_hex(out, sample->target.address, ADDRESS_WIDTH);
	if (layout->callchain) {
		add_callchain(formatter->format, layout, sample, out);
	} else if (layout_shows(layout, FIELD_IP)) {
		text_char(out, ' ');
		add_location(formatter->format, layout, &sample->ip, out);
		add_source_line(formatter->format, layout, &sample->ip, out);
	}
	add_branch_stack(layout, sample, out);
	add_instruction(formatter, layout, sample, out);
	add_walked_instructions(formatter, layout, sample, out);
	add_ipc(layout, sample, out);
}

static void add_error_body(const struct format *format, const struct sample *sample,
			   struct text *out)
{
	text_printf(out, " ip %#" PRIx64 " ", sample->ip.address);
	if (!sample->address_kind) {
		text_printf(out, "code %u: %s", (unsigned)sample->loss + 1,
			    remedy_loss_words(format->session, sample->loss).cause);
		return;
	}
	add_symbol(&sample->ip, true, out);
	add_binary(&(struct layout){.fields = FIELD_BIT(FIELD_DSO)}, &sample->ip, out);
	text_string(out, sample->address_kind == ADDRESS_NO_CODE ? ": there is no copy of this code"
								 : ": the target of an exception");
}

void line_body(struct formatter *formatter, const struct layout *layout,
	       const struct sample *sample, struct text *out)
{
	switch (sample->kind) {
	case SAMPLE_BRANCH:
		add_branch_body(formatter, layout, sample, out);
		break;
	case SAMPLE_INSTRUCTION:
	case SAMPLE_RECORDED:
		add_sample_body(formatter, layout, sample, out);
		break;
	case SAMPLE_ERROR:
		add_error_body(formatter->format, sample, out);
		break;
	case SAMPLE_SIDEBAND:
		sideband_add_text(sample->event, out);
		break;
	}
	text_char(out, '\n');
}

void line_source(const struct format *format, struct source_line line, struct text *out)
{
	const char *source = source_files_text(format->sources, line);
	if (!source)
		return;
	text_printf(out, "|%-8u ", line.number);
	source_text_add(source, out);
	text_char(out, '\n');
}

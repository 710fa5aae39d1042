#include "perfio/read/event_parse.h"

#include <sys/mman.h>

#include "base/memory.h"
#include "perfio/format.h"

/* Newer than some kernel headers. */
enum {
	READ_FORMAT_LOST = 1 << 4,
	BRANCH_COUNTERS = 1 << 19,
};

static uint64_t word_if(struct cursor *in, uint64_t present, uint64_t otherwise)
{
	return present ? cursor_u64(in) : otherwise;
}

static void parse_thread(struct cursor *in, struct event *event)
{
	event->pid = cursor_i32(in);
	event->tid = cursor_i32(in);
}

static void parse_thread_and_time(struct cursor *in, uint64_t fields, struct event *event)
{
	if (fields & PERF_SAMPLE_TID)
		parse_thread(in, event);
	event->running_pid = event->pid;
	event->running_tid = event->tid;
	event->time = word_if(in, fields & PERF_SAMPLE_TIME, 0);
	if (event->time == UINT64_MAX) /* a recorder's way to say "none" */
		event->time = 0;
}

static void parse_id_and_cpu(struct cursor *in, uint64_t fields, struct event *event)
{
	event->id = word_if(in, fields & PERF_SAMPLE_ID, event->id);
	cursor_skip(in, format_words_size(fields & PERF_SAMPLE_STREAM_ID));
	event->cpu = (int32_t)word_if(in, fields & PERF_SAMPLE_CPU, UINT32_MAX);
	event->cpu = MAX(event->cpu, -1);
}

/* Takes it off the end of the body. */
static void parse_trailer(struct cursor *body, struct event *event)
{
	uint64_t fields = event->evsel->sample_type & FORMAT_TRAILER_FIELDS;
	struct cursor in = *body;
	*body = cursor_over(cursor_bytes(&in, in.left - format_words_size(fields)), 0);
	parse_thread_and_time(&in, fields, event);
	parse_id_and_cpu(&in, fields, event);
	event->id = word_if(&in, fields & PERF_SAMPLE_IDENTIFIER, event->id);
	body->overrun = in.overrun;
}

struct counter_layout event_parse_counters(struct cursor counters, uint64_t read_format)
{
	const size_t word = sizeof(uint64_t);
	size_t times = format_words_size(
	    read_format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	size_t each = word + format_words_size(read_format & (PERF_FORMAT_ID | READ_FORMAT_LOST));
	if (read_format & PERF_FORMAT_GROUP)
		return (struct counter_layout){cursor_u64(&counters), word + times, each, word};
	return (struct counter_layout){1, 0, each + times, word + times};
}

static struct bytes parse_counters(struct cursor *in, uint64_t read_format)
{
	struct counter_layout layout = event_parse_counters(*in, read_format);
	struct cursor start = *in;
	cursor_skip(in, layout.first);
	format_array(in, layout.count, layout.stride);
	return cursor_bytes(&start, start.left - in->left);
}

static struct bytes parse_branches(struct cursor *in, uint64_t options)
{
	uint64_t count = cursor_u64(in);
	cursor_skip(in, format_words_size(options & PERF_SAMPLE_BRANCH_HW_INDEX));
	struct bytes branches = format_array(in, count, FORMAT_BRANCH_SIZE);
	if (options & BRANCH_COUNTERS)
		format_array(in, count, sizeof(uint64_t));
	return branches;
}

static void skip_registers(struct cursor *in, uint64_t mask)
{
	if (cursor_u64(in) != PERF_SAMPLE_REGS_ABI_NONE)
		cursor_skip(in, format_words_size(mask));
}

static void skip_stack(struct cursor *in)
{
	if (cursor_bytes(in, cursor_u64(in)).size)
		cursor_skip(in, sizeof(uint64_t)); /* how much of it is in use */
}

/* From the branch stack to the AUX data. */
static void skip_machine_state(struct cursor *in, const struct evsel *evsel)
{
	uint64_t fields = evsel->sample_type;
	if (fields & PERF_SAMPLE_REGS_USER)
		skip_registers(in, evsel->user_registers);
	if (fields & PERF_SAMPLE_STACK_USER)
		skip_stack(in);
	if (fields & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
		cursor_skip(in, sizeof(uint64_t));
	cursor_skip(in,
		    format_words_size(fields & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION)));
	if (fields & PERF_SAMPLE_REGS_INTR)
		skip_registers(in, evsel->interrupt_registers);
	cursor_skip(in, format_words_size(fields & (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
						    PERF_SAMPLE_DATA_PAGE_SIZE |
						    PERF_SAMPLE_CODE_PAGE_SIZE)));
}

static void parse_sample(struct cursor *in, struct event *event)
{
	const struct evsel *evsel = event->evsel;
	struct sample_event *sample = &event->sample;
	uint64_t fields = evsel->sample_type;

	event->id = word_if(in, fields & PERF_SAMPLE_IDENTIFIER, 0);
	sample->ip = word_if(in, fields & PERF_SAMPLE_IP, 0);
	parse_thread_and_time(in, fields, event);
	sample->address = word_if(in, fields & PERF_SAMPLE_ADDR, 0);
	parse_id_and_cpu(in, fields, event);
	sample->period = word_if(in, fields & PERF_SAMPLE_PERIOD, evsel->period);
	if (fields & PERF_SAMPLE_READ)
		sample->counters = parse_counters(in, evsel->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		sample->callchain = format_array(in, cursor_u64(in), sizeof(uint64_t));
	if (fields & PERF_SAMPLE_RAW)
		cursor_skip(in, cursor_u32(in));
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		sample->branches = parse_branches(in, evsel->branch_sample_type);
	if (fields & PERF_SAMPLE_AUX) {
		skip_machine_state(in, evsel);
		sample->aux = cursor_bytes(in, cursor_u64(in));
	}
}

static void parse_file_identity(struct cursor *in, uint16_t misc, struct mmap_event *mmap)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor_u8(in);
		cursor_skip(in, BUILD_ID_RESERVED);
		struct bytes id = cursor_bytes(in, BUILD_ID_MAX);
		mmap->build_id.size = (uint8_t)MIN(size, id.size);
		if (mmap->build_id.size)
			memcpy(mmap->build_id.bytes, id.data, mmap->build_id.size);
		return;
	}
	mmap->major = cursor_u32(in);
	mmap->minor = cursor_u32(in);
	mmap->inode = cursor_u64(in);
	mmap->inode_generation = cursor_u64(in);
}

static void parse_mmap(struct cursor *in, struct event *event)
{
	struct mmap_event *mmap = &event->mmap;
	parse_thread(in, event);
	mmap->start = cursor_u64(in);
	mmap->size = cursor_u64(in);
	mmap->file_offset = cursor_u64(in);
	if (event->type == PERF_RECORD_MMAP2) {
		parse_file_identity(in, event->misc, mmap);
		mmap->protection = cursor_u32(in);
		mmap->flags = cursor_u32(in);
	}
	mmap->path = cursor_string(in);
	mmap->kernel = (event->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	mmap->executable = mmap->protection ? mmap->protection & PROT_EXEC
					    : !(event->misc & PERF_RECORD_MISC_MMAP_DATA);
}

static void parse_comm(struct cursor *in, struct event *event)
{
	parse_thread(in, event);
	event->comm.name = cursor_string(in);
	event->comm.exec = event->misc & PERF_RECORD_MISC_COMM_EXEC;
}

static void parse_task(struct cursor *in, struct event *event)
{
	event->pid = cursor_i32(in);
	event->task.parent_pid = cursor_i32(in);
	event->tid = cursor_i32(in);
	event->task.parent_tid = cursor_i32(in);
}

static void parse_switch(struct cursor *in, struct event *event)
{
	bool wide = event->type == PERF_RECORD_SWITCH_CPU_WIDE;
	event->context_switch.out = event->misc & PERF_RECORD_MISC_SWITCH_OUT;
	event->context_switch.preempted = event->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	event->context_switch.other_pid = wide ? cursor_i32(in) : -1;
	event->context_switch.other_tid = wide ? cursor_i32(in) : -1;
}

static void parse_aux(struct cursor *in, struct event *event)
{
	event->aux.offset = cursor_u64(in);
	event->aux.size = cursor_u64(in);
	event->aux.flags = cursor_u64(in);
}

static void parse_lost(struct cursor *in, struct event *event)
{
	event->lost.id = word_if(in, event->type == PERF_RECORD_LOST, event->id);
	event->lost.count = cursor_u64(in);
}

static void parse_ksymbol(struct cursor *in, struct event *event)
{
	event->ksymbol.address = cursor_u64(in);
	event->ksymbol.size = cursor_u32(in);
	event->ksymbol.type = cursor_u16(in);
	event->ksymbol.removed = cursor_u16(in) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	event->ksymbol.name = cursor_string(in);
}

static void parse_text_poke(struct cursor *in, struct event *event)
{
	event->text_poke.address = cursor_u64(in);
	uint16_t old_size = cursor_u16(in);
	uint16_t new_size = cursor_u16(in);
	event->text_poke.old_code = cursor_bytes(in, old_size);
	event->text_poke.new_code = cursor_bytes(in, new_size);
}

static const struct {
	enum event_kind kind;
	void (*parse)(struct cursor *, struct event *);
} parsers[] = {
    [PERF_RECORD_MMAP] = {EVENT_MMAP, parse_mmap},
    [PERF_RECORD_MMAP2] = {EVENT_MMAP, parse_mmap},
    [PERF_RECORD_COMM] = {EVENT_COMM, parse_comm},
    [PERF_RECORD_FORK] = {EVENT_FORK, parse_task},
    [PERF_RECORD_EXIT] = {EVENT_EXIT, parse_task},
    [PERF_RECORD_SWITCH] = {EVENT_SWITCH, parse_switch},
    [PERF_RECORD_SWITCH_CPU_WIDE] = {EVENT_SWITCH, parse_switch},
    [PERF_RECORD_ITRACE_START] = {EVENT_ITRACE_START, parse_thread},
    [PERF_RECORD_AUX] = {EVENT_AUX, parse_aux},
    [PERF_RECORD_LOST] = {EVENT_LOST, parse_lost},
    [PERF_RECORD_LOST_SAMPLES] = {EVENT_LOST, parse_lost},
    [PERF_RECORD_KSYMBOL] = {EVENT_KSYMBOL, parse_ksymbol},
    [PERF_RECORD_TEXT_POKE] = {EVENT_TEXT_POKE, parse_text_poke},
    [PERF_RECORD_SAMPLE] = {EVENT_SAMPLE, parse_sample},
};

bool event_parse(struct bytes record, const struct evsel *evsel, struct event *event)
{
	struct cursor in = cursor_over(record, 0);
	struct record_header header = format_record_header(&in);
	memset(event, 0, sizeof *event);
	event->type = header.type;
	event->misc = header.misc;
	event->record = record;
	event->cpu = event->pid = event->tid = event->running_pid = event->running_tid = -1;
	if (header.type == RECORD_FINISHED_ROUND) {
		event->kind = EVENT_ROUND;
		return true;
	}

	event->kind = EVENT_OTHER;
	event->evsel = evsel;
	if (evsel->sample_id_all && header.type != PERF_RECORD_SAMPLE)
		parse_trailer(&in, event);
	if (header.type < COUNT_OF(parsers) && parsers[header.type].parse) {
		event->kind = parsers[header.type].kind;
		parsers[header.type].parse(&in, event);
	}
	return cursor_ok(&in);
}

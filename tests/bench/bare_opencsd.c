/*
 * What OpenCSD alone costs: a full decode through its C API, on one thread, with no symbols and
 * no text. It prints the number of instructions. It shares no code with the program.
 *
 * Usage: bare_opencsd PERF_DATA PLAN, where perfdata.py writes the plan, in hexadecimal:
 *   unit TRACEIDR CONFIGR IDR0 IDR1 IDR2 IDR8
 *   map PID ADDRESS SIZE FILE_OFFSET PATH
 *   trace PID FILE_OFFSET SIZE
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <opencsd/c_api/opencsd_c_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_MAPPINGS = 1024,
	TRACE_IDS = 128,
};

struct view {
	const uint8_t *data;
	uint64_t size;
};

struct mapping {
	uint64_t pid, address;
	struct view code;
};

struct stream {
	uint64_t pid;
	const struct mapping *last_read;
};

struct decode {
	dcd_tree_handle_t tree;
	bool attached;
	struct view recording;
	struct mapping mappings[MAX_MAPPINGS];
	size_t mapping_count;
	struct stream streams[TRACE_IDS];
	uint64_t instructions;
};

static struct view map_file(const char *path)
{
	struct stat status;
	int fd = open(path, O_RDONLY);
	if (fd < 0 || fstat(fd, &status))
		err(1, "%s", path);
	void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		err(1, "%s", path);
	close(fd);
	return (struct view){data, (uint64_t)status.st_size};
}

static uint64_t number(char **line)
{
	return strtoull(*line, line, 16);
}

/* Cut to what is there. */
static struct view part_of(struct view whole, uint64_t offset, uint64_t size)
{
	if (offset > whole.size)
		errx(1, "offset %#" PRIx64 " is outside its file", offset);
	uint64_t left = whole.size - offset;
	return (struct view){whole.data + offset, size < left ? size : left};
}

static bool holds(const struct mapping *mapping, uint64_t pid, uint64_t address)
{
	return mapping->pid == pid && address - mapping->address < mapping->code.size;
}

static uint32_t read_code(const void *context, const ocsd_vaddr_t address,
			  const ocsd_mem_space_acc_t space, const uint8_t trace_id,
			  const uint32_t size, uint8_t *to)
{
	(void)space;
	struct decode *decode = (struct decode *)context;
	struct stream *stream = &decode->streams[trace_id];
	for (size_t i = decode->mapping_count; !holds(stream->last_read, stream->pid, address);) {
		if (!i)
			return 0;
		stream->last_read = &decode->mappings[--i];
	}
	const struct mapping *mapping = stream->last_read;
	struct view code = part_of(mapping->code, address - mapping->address, size);
	memcpy(to, code.data, code.size);
	return (uint32_t)code.size;
}

static ocsd_datapath_resp_t take_element(const void *context, const ocsd_trc_index_t index,
					 const uint8_t trace_id,
					 const ocsd_generic_trace_elem *element)
{
	(void)index;
	struct decode *decode = (struct decode *)context;
	if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)
		decode->instructions += element->num_instr_range;
	else if (element->elem_type == OCSD_GEN_TRC_ELEM_PE_CONTEXT &&
		 element->context.ctxt_id_valid)
		decode->streams[trace_id].pid = element->context.context_id;
	return OCSD_RESP_CONT;
}

static void add_unit(struct decode *decode, char *line)
{
	ocsd_etmv4_cfg config = {.arch_ver = ARCH_V8, .core_prof = profile_CortexA};
	config.reg_traceidr = (uint32_t)number(&line);
	config.reg_configr = (uint32_t)number(&line);
	config.reg_idr0 = (uint32_t)number(&line);
	config.reg_idr1 = (uint32_t)number(&line);
	config.reg_idr2 = (uint32_t)number(&line);
	config.reg_idr8 = (uint32_t)number(&line);
	uint8_t trace_id;
	if (ocsd_dt_create_decoder(decode->tree, OCSD_BUILTIN_DCD_ETMV4I,
				   OCSD_CREATE_FLG_FULL_DECODER, &config, &trace_id))
		errx(1, "OpenCSD refuses trace ID %#x", config.reg_traceidr);
}

static void add_mapping(struct decode *decode, char *line)
{
	if (decode->mapping_count == MAX_MAPPINGS)
		errx(1, "there are more than %d mappings", MAX_MAPPINGS);
	struct mapping *mapping = &decode->mappings[decode->mapping_count++];
	mapping->pid = number(&line);
	mapping->address = number(&line);
	uint64_t size = number(&line);
	uint64_t offset = number(&line);
	mapping->code = part_of(map_file(line + 1), offset, size);
}

/* OpenCSD hands these only to the decoders that it already has. */
static void attach_callbacks(struct decode *decode)
{
	if (ocsd_dt_set_gen_elem_outfn(decode->tree, take_element, decode) ||
	    ocsd_dt_add_callback_trcid_mem_acc(decode->tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY,
					       read_code, decode))
		errx(1, "cannot set OpenCSD up");
	decode->attached = true;
}

static void send(struct decode *decode, ocsd_datapath_op_t operation, struct view trace)
{
	uint32_t used = 0;
	ocsd_datapath_resp_t response = ocsd_dt_process_data(
	    decode->tree, operation, 0, (uint32_t)trace.size, trace.data, &used);
	if (!OCSD_DATA_RESP_IS_CONT(response) || used != trace.size)
		errx(1, "OpenCSD stopped after %" PRIu32 " bytes", used);
}

static void decode_trace(struct decode *decode, char *line)
{
	if (!decode->attached)
		attach_callbacks(decode);
	uint64_t pid = number(&line);
	uint64_t offset = number(&line);
	for (size_t id = 0; id < TRACE_IDS; id++)
		decode->streams[id] = (struct stream){pid, decode->mappings};
	send(decode, OCSD_OP_RESET, (struct view){0});
	send(decode, OCSD_OP_DATA, part_of(decode->recording, offset, number(&line)));
	send(decode, OCSD_OP_EOT, (struct view){0});
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: bare_opencsd PERF_DATA PLAN");
	FILE *plan = fopen(argv[2], "r");
	if (!plan)
		err(1, "%s", argv[2]);
	struct decode decode = {
	    .recording = map_file(argv[1]),
	    .tree =
		ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED,
				     OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC),
	};

	char kind[8];
	char line[8192];
	while (fscanf(plan, "%7s %8191[^\n]", kind, line) == 2) {
		if (!strcmp(kind, "unit"))
			add_unit(&decode, line);
		else if (!strcmp(kind, "map"))
			add_mapping(&decode, line);
		else
			decode_trace(&decode, line);
	}
	fclose(plan);
	ocsd_destroy_dcd_tree(decode.tree);
	printf("%" PRIu64 "\n", decode.instructions);
	return 0;
}

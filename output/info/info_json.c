#include "output/calls/fault_text.h"
#include "output/info/info.h"
#include "output/info/patch_text.h"
#include "output/json_member.h"
#include "perfio/features.h"
#include "perfio/snapshot/snapshot.h"
#include "session/remedy.h"

enum {
	JSON_VERSION = 1
};

static void add_listed_string(struct text *out, const char *string)
{
	if (out->data[out->size - 1] != '[')
		text_char(out, ',');
	text_json(out, string);
}

static void add_term(struct text *out, const char *key, const struct info_term *term)
{
	json_member_string(out, key, term ? term->name : NULL);
}

static void add_origin(const struct info *info, struct text *out)
{
	const struct features *features = recording_features(info->recording);
	json_member_string(out, "hostname", features->hostname);
	json_member_string(out, "arch", features->arch);
	json_member_string(out, "os_release", features->os_release);
	json_member_string(out, "perf_version", features->perf_version);
	json_member_begin_list(out, "command");
	vec_each (word, &features->command_line)
		add_listed_string(out, *word);
	text_char(out, ']');
	json_member_boolean(out, "pipe", features->storage.pipe);
	json_member_boolean(out, "compressed", features->storage.compressed);
	json_member_boolean(out, "directory", features->storage.directory);
	json_member_boolean(out, "killed", features->storage.killed);
	json_member_boolean(out, "cut_short", info->recording->cut_short);
}

static void add_counts(struct tally_unit counts, struct text *out)
{
	json_member_number(out, "ranges", counts.ranges);
	json_member_number(out, "instructions", counts.instructions);
}

static void add_sources(const struct info *info, struct text *out)
{
	const struct snapshot *snapshot = info->recording->arm_snapshot;
	json_member_begin_list(out, "sources");
	for (size_t i = 0; snapshot && i < snapshot->sources.count; i++) {
		const struct snapshot_source *source = &snapshot->sources.items[i];
		int cpu = source->unit < 0 ? -1 : snapshot->units.items[source->unit].cpu;
		json_member_begin_item(out, "name");
		text_json(out, source->name);
		json_member_string(out, "type", source->type);
		json_member_string(out, "buffer", snapshot->buffers.items[source->buffer].name);
		json_member_number(out, "trace_id", source->trace_id);
		json_member_string(out, "core", cpu < 0 ? NULL : snapshot->cores.items[cpu].name);
		json_member_id(out, "cpu", cpu);
		add_counts(cpu < 0 ? (struct tally_unit){0} : info->tally.units[source->unit], out);
		text_char(out, '}');
	}
	text_char(out, ']');
}

static void add_setup(const struct info *info, struct text *out)
{
	const struct recording *recording = info->recording;
	add_term(out, "mode", info->mode);
	add_term(out, "time_source", info->time);
	json_member_boolean(out, "kernel_timestamps", info->kernel_stamps);
	add_term(out, "thread_source", info->thread_source);
	json_member_begin_list(out, "options");
	for (size_t i = 0; i < info->option_count; i++)
		add_listed_string(out, info->options[i]->name);
	text_char(out, ']');
	json_member_string(out, "other_trace", recording->other_trace);
	json_member_begin_list(out, "events");
	for (size_t i = 0; i < recording->evsel_count; i++)
		add_listed_string(out, recording->evsels[i].name);
	text_char(out, ']');
	json_member_number(out, "samples", recording->sample_count);
	json_member_number(out, "lost_records", info->lost_records);
	json_member_number(out, "lost_samples", info->lost_samples);

	json_member_begin_list(out, "units");
	for (size_t i = 0; i < recording->unit_count; i++) {
		const struct trace_unit *unit = &recording->units[i];
		json_member_begin_item(out, "protocol");
		text_json(out, info_protocol_name(unit->protocol));
		json_member_id(out, "cpu", unit->cpu);
		json_member_id(out, "trace_id", unit->trace_id ? unit->trace_id : -1);
		json_member_number(out, "sink", unit->sink);
		add_counts(info->tally.units[i], out);
		text_char(out, '}');
	}
	text_char(out, ']');
}

static void add_image(struct image *image, struct text *out)
{
	struct build_id id = image ? image_build_id(image) : (struct build_id){0};
	json_member_string(out, "binary", image ? image_name(image) : NULL);
	json_member_string(out, "build_id", id.size ? build_id_text(&id).hex : NULL);
	json_member_string(out, "file", image ? image_file(image) : NULL);
}

static void add_tally(const struct info *info, struct text *out)
{
	json_member_number(out, "instructions", info->tally.instructions);
	json_member_number(out, "unattributed_instructions", info->ledger->unattributed);
	json_member_begin_list(out, "threads");
	vec_each (thread, &info->tally.threads) {
		json_member_begin_item(out, "instructions");
		text_decimal(out, thread->instructions, 0);
		json_member_string(out, "comm", thread->thread_state->comm);
		json_member_id(out, "pid", thread->thread_state->pid);
		json_member_id(out, "tid", thread->thread_state->tid);
		text_char(out, '}');
	}
	text_char(out, ']');
	json_member_begin_list(out, "binaries");
	vec_each (binary, &info->tally.binaries) {
		json_member_begin_item(out, "instructions");
		text_decimal(out, binary->instructions, 0);
		add_image(binary->image, out);
		text_char(out, '}');
	}
	text_char(out, ']');
}

static void begin_bucket(struct text *out, const char *name, uint64_t bytes, bool lost)
{
	json_member_begin_item(out, "name");
	text_json(out, name);
	json_member_number(out, "bytes", bytes);
	json_member_boolean(out, "lost", lost);
}

static void add_loss(const struct session *session, const struct loss *loss, struct text *out)
{
	struct loss_words words = remedy_loss_words(session, loss->cause);
	begin_bucket(out, words.name, loss->bytes, true);
	json_member_number(out, "count", loss->count);
	json_member_string(out, "cause", words.cause);
	json_member_string(out, "remedy", words.remedy);
	add_image(loss->image, out);
	struct text problem = {0};
	json_member_string(out, "problem",
			   remedy_explain_image(session->recording, loss->image, &problem));
	text_free(&problem);
	if (loss->address)
		json_member_address(out, "address", loss->address);
	else
		json_member_null(out, "address");
	text_char(out, '}');
}

static void add_ledger(const struct info *info, struct text *out)
{
	const struct ledger *ledger = info->ledger;
	json_member_number(out, "fragments", info->recording->aux_span_count);
	json_member_number(out, "trace_bytes", ledger->total);
	json_member_number(out, "unsaved_bytes", ledger->unsaved);
	json_member_number(out, "gaps_of_unknown_size", ledger->unmeasured);
	json_member_begin_list(out, "buckets");
	begin_bucket(out, "decoded", ledger->decoded, false);
	text_char(out, '}');
	begin_bucket(out, "padding", ledger->padding, false);
	text_char(out, '}');
	for (size_t i = 0; i < ledger->loss_count; i++)
		add_loss(info->session, &ledger->losses[i], out);
	text_char(out, ']');
}

static void add_faults(const struct info *info, struct text *out)
{
	json_member_begin_list(out, "faults");
	vec_each (fault, &info->faults.list) {
		json_member_begin_item(out, "comm");
		text_json(out, fault->thread_state->comm);
		fault_json(fault, out);
		text_char(out, '}');
	}
	text_char(out, ']');
}

void info_json(const struct info *info, struct text *out)
{
	text_printf(out, "{\"version\":%d", JSON_VERSION);
	json_member_string(out, "input", info->recording->path);
	add_origin(info, out);
	add_setup(info, out);
	add_sources(info, out);
	add_tally(info, out);
	add_ledger(info, out);
	add_faults(info, out);
	patch_text_json(decoder_patch_summary(info->session->decoder), out);
	text_string(out, "}\n");
}

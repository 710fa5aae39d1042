#include "output/info/info.h"

#include "decoder/evidence.h"
#include "perfio/features.h"
#include "session/remedy.h"

/* Bits of cs_etm's attr.config. */
enum {
	CONFIG_BRANCH_BROADCAST = 1 << 8,
	CONFIG_CYCLE_COUNTS = 1 << 12,
	CONFIG_RETURN_STACK = 1 << 29,
};

const char *info_protocol_name(enum trace_protocol protocol)
{
	static const char *const names[] = {[PROTOCOL_ETMV3] = "ETMv3",
					    [PROTOCOL_PTM] = "PTM",
					    [PROTOCOL_ETMV4] = "ETMv4",
					    [PROTOCOL_ETE] = "ETE"};
	return names[protocol];
}

static const struct info_term *mode_of(const struct recording *recording)
{
	static const struct info_term per_thread = {"per_thread", "per thread"};
	static const struct info_term per_cpu = {"per_cpu", "per CPU"};
	static const struct info_term system_wide = {"system_wide", "system-wide"};
	static const struct info_term arm_snapshot = {"arm_snapshot", "as an Arm snapshot"};
	if (recording->arm_snapshot)
		return &arm_snapshot;
	if (recording->per_thread)
		return &per_thread;
	return recording->cpu_wide ? &system_wide : &per_cpu;
}

static const struct info_term *time_of(const struct decoder *decoder)
{
	static const struct info_term none = {"none", "no times"};
	static const struct info_term records = {"records", "times from AUX records"};
	static const struct info_term trace = {"trace", "times from the trace"};
	if (decoder_has_trace_time(decoder))
		return &trace;
	return decoder_has_time(decoder) ? &records : &none;
}

static const struct info_term *thread_source_of(const struct recording *recording,
						enum tid_source tid_source, bool switches)
{
	static const struct info_term traced[] = {
	    [TID_NOT_TRACED] = {"records", "threads from AUX and ITRACE_START records"},
	    [TID_IN_CONTEXTID] = {"contextidr", "threads from CONTEXTIDR"},
	    [TID_IN_VMID] = {"vmid", "threads from VMID"},
	};
	static const struct info_term switched = {"switches", "threads from switch records"};
	static const struct info_term cores = {"cores", "one thread for each core"};
	if (recording->arm_snapshot)
		return &cores;
	bool by_switch = switches && tid_source == TID_NOT_TRACED && !recording->per_thread;
	return by_switch ? &switched : &traced[tid_source];
}

static void list_options(struct info *info)
{
	static const struct info_term terms[] = {
	    {"snapshot", "snapshot mode"},
	    {"user", "user code"},
	    {"kernel", "kernel code"},
	    {"timestamps", "timestamps"},
	    {"cycle_counts", "cycle counts"},
	    {"return_stack", "return stack"},
	    {"branch_broadcast", "branch broadcast"},
	};
	const struct recording *recording = info->recording;
	const struct evsel *evsel = recording->trace_evsel;
	const bool on[COUNT_OF(terms)] = {
	    recording->snapshot_mode,
	    !evsel->exclude_user && !recording->arm_snapshot,
	    !evsel->exclude_kernel && !recording->arm_snapshot,
	    recording->timestamps,
	    evsel->config & CONFIG_CYCLE_COUNTS,
	    evsel->config & CONFIG_RETURN_STACK,
	    evsel->config & CONFIG_BRANCH_BROADCAST,
	};
	for (size_t i = 0; i < COUNT_OF(terms); i++)
		if (on[i])
			info->options[info->option_count++] = &terms[i];
}

struct info info_gather(const struct session *session)
{
	const struct recording *recording = session->recording;
	struct decoder *decoder = session->decoder;
	struct info info = {.session = session, .recording = recording};
	info.tally = tally_runs(decoder, recording, session->images);
	info.faults = final_faults_find(&info.tally.faults, session);
	bool switches = false;
	for (size_t i = 0; i < recording->event_count; i++) {
		enum event_kind kind = recording_event_kind(recording, i);
		switches |= kind == EVENT_SWITCH;
		if (kind == EVENT_LOST) {
			struct event event;
			recording_event(recording, i, &event);
			*(event.type == PERF_RECORD_LOST ? &info.lost_records
							 : &info.lost_samples) += event.lost.count;
		}
	}
	if (recording->trace_evsel) {
		info.mode = mode_of(recording);
		info.time = time_of(decoder);
		info.thread_source =
		    thread_source_of(recording, decoder_tid_source(decoder), switches);
		info.kernel_stamps = decoder_has_kernel_stamps(decoder);
		info.has_truer_times = info.kernel_stamps && !decoder_has_trace_time(decoder);
		info.thread_remedy = remedy_for_uncertain_thread(session);
		list_options(&info);
	}
	info.ledger = decoder_ledger(decoder);
	return info;
}

void info_free(struct info *info)
{
	tally_free(&info->tally);
	final_faults_free(&info->faults);
}

"""Perfetto's protobuf, as protoc reads it, and the options that thin a timeline.

    PERFETTO_PROTO=path/to/perfetto_trace.proto tests/run timeline    with the published schema
"""
import collections
import json
import os
import unittest
from pathlib import Path

import support
from test_calls import CODE, RUN
from test_latency import SWITCHES, preempted

SCHEMA = Path(os.environ.get("PERFETTO_PROTO", support.ROOT / "tests/timeline.proto")).resolve()


def export(fixture, form, *arguments, **options):
    return support.etmdecode("export", "--format", form, *support.inputs(fixture), *arguments,
                             text=False, **options)


def json_slices(fixture, *arguments):
    """Each call as (tid, name, start, end, instructions), in the order in which they end."""
    stacks, slices = collections.defaultdict(list), []
    for event in json.loads(export(fixture, "perfetto", *arguments).stdout)["traceEvents"]:
        if event["ph"] == "B":
            stacks[event["tid"]].append(round(event["ts"] * 1000))
        elif event["ph"] == "E":
            slices.append((event["tid"], event["name"], stacks[event["tid"]].pop(),
                           round(event["ts"] * 1000), event["args"]["instructions"]))
    return slices


def packets(data):
    """Each message is a dictionary of lists. protoc gives a number for a field that is unknown."""
    text = support.run(["protoc", "--decode=perfetto.protos.Trace", "-I", SCHEMA.parent, SCHEMA],
                       input=data, text=False).stdout.decode()
    stack = [collections.defaultdict(list)]
    for line in text.splitlines():
        key, _, value = line.strip().partition(" ")
        assert not key[0].isdigit(), f"not in the schema: {line}"
        if key == "}":
            stack.pop()
        elif value == "{":
            stack[-1][key].append(collections.defaultdict(list))
            stack.append(stack[-1][key][-1])
        else:
            stack[-1][key[:-1]].append(int(value) if value.isdigit() else value.strip('"'))
    return stack[0]["packet"]


class Timeline:
    """Follows the schema's rules for sequences, defaults, interning and deltas."""

    def __init__(self, data):
        self.tracks, self.sequences, self.counters = {}, {}, collections.Counter()
        self.open, self.slices, self.switches = collections.defaultdict(list), [], []
        for packet in packets(data):
            number, = packet["trusted_packet_sequence_id"]
            if packet["sequence_flags"] == [1]:
                self.begin_sequence(number, packet)
            for track in packet["track_descriptor"]:
                self.tracks[track["uuid"][0]] = track
            for interned in packet["interned_data"]:
                for name in interned["event_names"]:
                    self.sequences[number]["names"][name["iid"][0]] = name["name"][0]
            for event in packet["track_event"]:
                if number in self.sequences:
                    self.take_call(self.sequences[number], packet["timestamp"][0], event)
                else:
                    self.take_switch(packet["timestamp"][0], event)

    def begin_sequence(self, number, packet):
        defaults, = packet["trace_packet_defaults"]
        clocks = {clock["clock_id"][0]: clock for clock in packet["clock_snapshot"][0]["clocks"]}
        own = clocks[defaults["timestamp_clock_id"][0]]
        assert own["is_incremental"] == ["true"] and own["timestamp"] == clocks[6]["timestamp"]
        self.sequences[number] = {"time": own["timestamp"][0], "names": {},
                                  **defaults["track_event_defaults"][0]}

    def tid(self, uuid):
        track = self.tracks[uuid]
        return track["thread"][0]["tid"][0] if track["thread"] else self.tid(*track["parent_uuid"])

    def take_call(self, sequence, delta, event):
        sequence["time"] += delta
        tid = self.tid(*sequence["track_uuid"])
        for n, value in enumerate(event["extra_counter_values"]):
            track = self.tracks[sequence["extra_counter_track_uuids"][n]]
            assert track["counter"][0]["is_incremental"] == ["true"]
            self.counters[self.tid(*track["uuid"]),
                          (track["name"] or track["counter"][0]["type"])[0]] += value
        now = sequence["time"], self.counters.get((tid, "COUNTER_THREAD_INSTRUCTION_COUNT"),
                                                  sequence["time"])
        if event["type"] == ["TYPE_SLICE_BEGIN"]:
            self.open[tid].append((sequence["names"][event["name_iid"][0]], *now))
        else:
            name, start, instructions = self.open[tid].pop()
            self.slices.append((tid, name, start, now[0], now[1] - instructions))

    def take_switch(self, time, event):
        cpus = [annotation["int_value"][0] for annotation in event["debug_annotations"]]
        self.switches.append((self.tid(*event["track_uuid"]), *event["type"], time, *cpus))


@support.extended
@support.needs("protoc")
class Protobuf(support.TestCase):
    def timeline(self, fixture, *arguments):
        return Timeline(export(fixture, "perfetto-protobuf", *arguments).stdout)

    def test_without_timestamps_instructions_are_the_clock(self):
        self.assertEqual(self.timeline(self.fixture(CODE + RUN)).slices, [
            (100, "leaf", 5, 7, 2), (100, "inner", 3, 8, 5), (100, "outer", 1, 9, 8),
            (100, "leaf", 10, 12, 2), (100, "main", 0, 13, 13)])

    def test_it_has_the_slices_of_the_json(self):
        for name in ("demo", "threads", "exec"):
            for arguments in ([], ["--depth=3"], ["--min-duration=40i", "--nest-tail-calls"]):
                recording = support.checked_in(name)
                self.assertEqual(self.timeline(recording, *arguments).slices,
                                 json_slices(recording, *arguments))

    def test_the_counters_reach_what_ran(self):
        fixture = self.fixture("recording per-cpu kernel-clock cycles\n" + CODE + """
trace 100
    start .Lmain threshold=1; timestamp 1000005000; atoms E; cycles 40; atoms E; address .Lend
    cycles 2; exception call outer
""")
        self.assertEqual(self.timeline(fixture).counters,
                         {(100, "COUNTER_THREAD_INSTRUCTION_COUNT"): 4, (100, "cycles"): 42})

    def test_context_switches(self):
        fixture = self.fixture(preempted(SWITCHES))
        self.assertEqual(self.timeline(fixture).switches, [
            (100, "TYPE_SLICE_BEGIN", 1000005300, 0, 0), (100, "TYPE_SLICE_END", 1000008800)])
        self.assertEqual(self.timeline(fixture, "--itrace=Z").switches,
                         [(100, "TYPE_INSTANT", 2, 0, 0)])


class Size(support.TestCase):
    def test_the_protobuf_is_at_most_a_fifth_of_the_json(self):
        for name in ("demo", "threads", "exec"):
            sizes = [len(export(support.checked_in(name), form).stdout)
                     for form in ("perfetto-protobuf", "perfetto")]
            self.assertLessEqual(5 * sizes[0], sizes[1], name)

    def test_depth_and_a_minimum_leave_the_other_slices_as_they_are(self):
        self.assertEqual(json_slices(self.fixture(CODE + RUN), "--depth=2"), [
            (100, "outer", 1, 9, 8), (100, "leaf", 10, 12, 2), (100, "main", 0, 13, 13)])
        recording = support.checked_in("threads")
        whole = json_slices(recording)
        long = [each for each in whole if each[3] - each[2] >= 1500]
        self.assertTrue(0 < len(long) < len(whole))
        self.assertEqual(json_slices(recording, "--min-duration=1.5us"), long)

    def test_options_that_do_not_apply_are_refused(self):
        fixture = self.fixture(CODE + RUN)
        for form, option, words in (("folded", "--depth=1", b"only to timelines"),
                                    ("lcov", "--nest-tail-calls", b"has no stacks"),
                                    ("perfetto", "--min-duration=5", b"and its unit"),
                                    ("perfetto", "--min-duration=1.2.3us", b"and its unit"),
                                    ("perfetto", "--min-duration=99999999999s", b"and its unit"),
                                    ("perfetto", "--min-duration=5us", b"no times of calls")):
            self.assertIn(words, export(fixture, form, option, status=2).stderr)

    def test_the_manual_works(self):
        folder = self.folder()
        self.run_manual("timeline.md", support.checked_in("demo"), folder)
        self.assertLess((folder / "outline.pftrace").stat().st_size,
                        (folder / "app.pftrace").stat().st_size)


if __name__ == "__main__":
    unittest.main()

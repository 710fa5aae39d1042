"""etmdecode info: what ran, and where every byte of the trace went."""
import collections
import json
import lzma
import struct
import types

import support

APP = '''
code /bin/app
    main:   bl leaf
    .Lback: blr x0
    .Lend:  svc #0
    leaf:   ret
code /lib/plugin.so shared at=0x701000 {plugin}
    plugin: nop
            ret
process 100 /bin/app
mmap2 100 /lib/plugin.so
'''

TRACE = '''
trace {task}
    start main; atoms EE; address .Lback
    atoms E; address plugin
    atoms E; address .Lend
    exception call leaf
'''


def page(plugin="", recording=""):
    return recording + APP.format(plugin=plugin) + TRACE.format(task=100)


def info(fixture, *arguments, **options):
    return support.etmdecode("info", *support.inputs(fixture), *arguments, **options)


def facts(fixture, *arguments):
    return json.loads(info(fixture, "--json", *arguments).stdout)


def losses(report):
    return [bucket for bucket in report["buckets"] if bucket["lost"]]


def checked_in():
    return [types.SimpleNamespace(data=data, sysroot=data.parent / "sysroot")
            for data in sorted(support.RECORDINGS.glob("*/perf.data"))]


def trace_size(path):
    """The bytes that AUXTRACE records hold, each once though snapshots overlap."""
    data = path.read_bytes()
    at, size = struct.unpack_from("<QQ", data, 40)
    end, held = at + size, collections.defaultdict(set)
    while at < end:
        kind, _, size = struct.unpack_from("<IHH", data, at)
        if kind == 71:
            length, offset, _, ring = struct.unpack_from("<QQQI", data, at + 8)
            held[ring].update(range(offset, offset + length))
            at += length
        at += size
    return sum(map(len, held.values()))


class Info(support.TestCase):
    def test_the_screen_says_how_it_was_recorded_and_what_ran(self):
        fixture = self.fixture(page(recording="recording per-cpu cpus=2 kernel-clock"))
        done = info(fixture, "--strict")
        shown = support.lines(done.stdout)
        for line in ("Recorded per CPU, user code, timestamps", "Ran 6 instructions",
                     "6 100% app (100/100)", "4 66.7% /bin/app", "2 33.3% /lib/plugin.so"):
            self.assertIn(line, shown)
        self.assertRegex(done.stdout, r"bytes in 1 fragment, ETMv4 on 2 CPUs")
        self.assertNotIn("lost", done.stdout)
        self.assertEqual(done.stderr, "")

    def test_a_missing_binary_is_a_loss_with_a_remedy(self):
        fixture = self.fixture(page(plugin="absent"))
        [loss] = losses(facts(fixture))
        self.assertEqual((loss["name"], loss["binary"], loss["file"], loss["address"]),
                         ("binary_not_found", "/lib/plugin.so", None, "0x701000"))
        self.assertRegex(info(fixture).stdout, r"lost: /lib/plugin.so .*--symfs")

    def test_strict_exits_with_1_on_loss_and_still_prints(self):
        done = info(self.fixture(page(plugin="absent")), "--strict", status=1)
        self.assertIn("lost:", done.stdout)

    def test_long_lists_are_cut_on_screen_and_whole_in_json(self):
        threads = "".join(f"fork 100 100/{tid}" + TRACE.format(task=f"100/{tid}")
                          for tid in range(101, 130))
        fixture = self.fixture(page(recording="recording per-cpu kernel-clock") + threads)
        self.assertEqual([(thread["tid"], thread["instructions"])
                          for thread in facts(fixture)["threads"]],
                         [(tid, 6) for tid in range(100, 130)])
        shown = support.lines(info(fixture).stdout)
        self.assertIn("150 83.3% 25 more: --json lists them", shown)
        self.assertLess(len(shown), 24)

    def test_names_cannot_steer_the_terminal(self):
        fixture = self.fixture(page())
        fixture.data.write_bytes(fixture.data.read_bytes().replace(b"\0app\0", b"\0\x1b[H\0"))
        self.assertIn(r"\x1b[H (100/100)", info(fixture).stdout)
        self.assertEqual(facts(fixture)["threads"][0]["comm"], "\x1b[H")

    def test_dropped_records_are_counted(self):
        fixture = self.fixture(page() + "lost 100 7\nlost 100 5\nlost 100 3 samples")
        report = facts(fixture)
        self.assertEqual((report["lost_records"], report["lost_samples"]), (12, 3))
        self.assertRegex(info(fixture).stdout, r"Dropped +12 records")

    def test_buckets_sum_to_the_trace_of_every_recording(self):
        self.assertTrue(checked_in())
        for recording in checked_in():
            for engine in support.ENGINES:
                for sysroot in (recording.sysroot, self.folder()):
                    with self.subTest(recording.data.parent.name, engine=engine, symfs=sysroot):
                        report = facts(types.SimpleNamespace(data=recording.data, sysroot=sysroot),
                                       "--engine", engine)
                        self.assertEqual(sum(bucket["bytes"] for bucket in report["buckets"]),
                                         trace_size(recording.data))
                        self.assertEqual(report["trace_bytes"], trace_size(recording.data))

    def test_instruction_counts_are_those_of_the_execution(self):
        for recording in checked_in():
            threads, binaries = collections.Counter(), collections.Counter()
            with lzma.open(recording.data.parent / "truth.tsv.xz", "rt") as truth:
                for tid, comm, _, count, binary, *_ in (line.split("\t") for line in truth):
                    threads[int(tid), comm] += int(count)
                    binaries[binary] += int(count)
            with self.subTest(recording.data.parent.name):
                report = facts(recording)
                self.assertEqual({(row["tid"], row["comm"]): row["instructions"]
                                  for row in report["threads"]}, threads)
                self.assertEqual({row["binary"]: row["instructions"]
                                  for row in report["binaries"]}, binaries)

    def test_a_file_with_no_coresight_trace_is_described(self):
        fixture = self.fixture("recording samples\n" + APP.format(plugin="") + "sample 100 main")
        data = bytearray(fixture.data.read_bytes())
        start, size = struct.unpack_from("<QQ", data, 40)
        self.assertEqual(struct.unpack_from("<I", data, start), (70,))
        struct.pack_into("<I", data, start + 8, 1)  # the kind of trace, as Intel PT
        fixture.data.write_bytes(data)
        report = facts(fixture, "--strict")
        self.assertEqual((report["mode"], report["other_trace"], report["samples"]),
                         (None, "Intel PT", 1))
        self.assertIn("no CoreSight trace", info(fixture).stdout)

    @support.needs_shared
    def test_real_files_with_no_trace_have_as_many_samples_as_perf_prints(self):
        for name, samples in (("armv7.perf_3.14-3.8", 700), ("lost_samples-4.4", 191)):
            path = support.SHARED / f"recordings/not-etm/perf.data.{name}"
            shown = support.etmdecode("info", path).stdout
            self.assertRegex(shown, rf"(?m)^Samples +{samples}\b")

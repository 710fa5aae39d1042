"""Bare buffers in memory, decoded again and again against the same code, and the C examples."""
import contextlib
import random
import re

import support
from test_snapshots import CODE, ONCE, ONCE_RAN, START

from fixtures.frames import format_frames
from fixtures.options import Options
from fixtures.snapshot import Program
from fixtures.units import Unit

etm = support.python_package()
EXAMPLES = support.ROOT / "build/release/examples"
LOOPS = "start main; " + "atoms EE; address .Lback; atoms E; " * 3
LOOPS_RAN = [START] + [START + distance for distance in (4, 20, 8, 12)] * 3


def ran(recording, trace):
    return [executed.address + 4 * n
            for _, executed in recording.ranges(trace) for n in range(executed.instructions)]


class Buffers(support.TestCase):
    release_only = True

    def setUp(self):
        self.program, self.unit = Program(CODE, START), Unit.of(Options(), 0)
        self.code = [etm.Code(START, self.program.text, "app")]

    def trace(self, packets):
        return bytes(self.program.trace(self.unit, packets.rstrip("; ")))

    def test_each_buffer_gives_what_it_traced_whatever_came_before(self):
        once, loops = self.trace(ONCE), self.trace(LOOPS)
        cases = [(once, ONCE_RAN), (loops, LOOPS_RAN), (b"", []), (loops * 500, LOOPS_RAN * 500),
                 (format_frames([(0x10, once)]), ONCE_RAN)]
        draw = random.Random(1)
        for options in ({}, {"engine": "verify"}, {"engine": "opencsd"}, {"jobs": 3}):
            with self.subTest(options), etm.open_memory(self.code, **options) as recording:
                for trace, expected in draw.choices(cases, k=20):
                    self.assert_same_lines(ran(recording, trace), expected)
                    account = recording.account()
                    self.assertEqual((account.total_bytes, account.lost_bytes), (len(trace), 0))
                    list(recording.runs(loops * 20))
                    with contextlib.suppress(etm.DecodeError):  # engines may differ on noise
                        next(recording.batches(trace=once + draw.randbytes(200)), None)

    def test_code_may_come_from_an_elf_file_with_its_symbols(self):
        with etm.open_memory(image=self.program.elf.path, itrace="c") as recording:
            self.assertEqual([recording.symbol(sample.target_binary, sample.target_offset).name
                              for sample in recording.samples(self.trace(ONCE))], ["main", "leaf"])

    def test_a_trace_id_chooses_among_the_sources_in_frames(self):
        frames = format_frames([(0x10, self.trace(ONCE)), (0x12, self.trace(LOOPS))])
        for trace_id, expected in ((0x10, ONCE_RAN), (0x12, LOOPS_RAN)):
            self.assertEqual(ran(etm.open_memory(self.code, trace_id=trace_id), frames), expected)

    def test_trace_outside_the_code_is_a_loss(self):
        with etm.open_memory([etm.Code(0x1000, self.program.text)]) as recording:
            self.assertEqual(ran(recording, self.trace(ONCE)), [])
            self.assertEqual([loss.name for loss in recording.losses()], ["no_mapping"])

    def test_bad_code_and_a_missing_buffer_are_refused(self):
        for code, words in ((self.code * 2, "overlaps"), ([etm.Code(0, b"")], "no bytes"),
                            ([etm.Code(2**64 - 2, b"abcd")], "past the last")):
            self.assertRaisesRegex(etm.UsageError, words, etm.open_memory, code)
        self.assertRaises(etm.UsageError, etm.open_memory(self.code).runs)

    def test_the_edges_example_counts_the_pairs_of_blocks(self):
        folder = self.folder()
        (folder / "code").write_bytes(self.program.text)
        for name, packets in (("once", ONCE), ("loops", LOOPS)):
            (folder / name).write_bytes(self.trace(packets))
        done = support.run([EXAMPLES / "edges", "code", hex(START), "once", "loops", "once"],
                           cwd=folder)
        # once: main, leaf, .Lback, the jump. loops: main, leaf, .Lback, .Lloop, leaf...
        self.assertEqual(done.stdout.splitlines() + done.stderr.splitlines(),
                         ["once: 3 edges, 3 new", "loops: 4 edges, 2 new", "once: 3 edges, 0 new"])


class Examples(support.TestCase):
    release_only = True

    def test_count_and_the_program_of_the_manual_see_every_instruction(self):
        demo, program = support.checked_in("demo"), self.folder() / "manual"
        expected = sum(row.instructions for row in demo.rows())
        self.assertEqual(support.run([EXAMPLES / "count", demo.data, demo.sysroot]).stdout,
                         f"{expected}\n")
        manual = (support.ROOT / "docs/library.md").read_text()
        [source] = re.findall(r"```c\n(.*?)```", manual, re.DOTALL)
        [flags] = re.findall(r"`(-Iapi [^`]*)`", manual)
        support.run(["cc", "-o", program, "-xc", "-", "-xnone", *flags.split()], input=source,
                    cwd=support.ROOT)
        printed = support.run([program], cwd=demo.data.parent).stdout.splitlines()
        self.assertEqual(sum(int(line.split()[1]) for line in printed), expected)

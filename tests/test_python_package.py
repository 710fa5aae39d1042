"""The Python package and, through it, what the library hands over."""
import collections
import contextlib
import copy
import gc
import importlib.util
import io
import json
import os
import re
import shutil
import sys
import unittest
import unittest.mock
from concurrent.futures import ThreadPoolExecutor

import support
import test_recovery

etm = support.python_package()
DEMO = support.checked_in("demo")
LOSSY = test_recovery.CODE + """
trace 100
    start main; atoms E; address gone; atoms E; address back; atoms EN
    exception irq done
"""


def opened(recording=DEMO, **options):
    return etm.open(recording.data, symfs=recording.sysroot, **options)


def printed(recording, *arguments):
    return [json.loads(line) for line in support.etmdecode(
        "script", "--json", *support.inputs(recording), *arguments).stdout.splitlines()]


class Case(support.TestCase):
    release_only = True


class Records(Case):
    def test_the_ranges_are_what_ran(self):
        for name in ("demo", "threads", "exec", "crash"):
            recording, ran, got = support.checked_in(name), *(collections.defaultdict(list)
                                                              for _ in range(2))
            for row in recording.rows():
                ran[row.tid] += [(row.comm, row.binary, row.address + 4 * n)
                                 for n in range(row.instructions)]
            with self.subTest(name), opened(recording) as trace:
                threads, binaries = trace.threads(), trace.binaries()
                for run, executed in trace.ranges():
                    got[run.tid] += [(threads[run.thread].name, binaries[executed.binary].name,
                                      executed.address + 4 * n)
                                     for n in range(executed.instructions)]
                for tid in {*ran, *got}:
                    self.assert_same_lines(got[tid], ran[tid])
                self.assertEqual(sum(run.instructions for run in trace.runs()),
                                 sum(map(len, ran.values())))

    def test_samples_and_their_stacks_are_those_of_script(self):
        expected = printed(DEMO, "--itrace=i100igl4", "-F", "tid,period,ip,brstack")
        with opened(itrace="i100igl4") as trace:
            got = [(sample.tid, sample.period, [frame.address for frame in batch.callchain(sample)],
                    [(start.address, end.address) for start, end in batch.branch_stack(sample)])
                   for batch in trace.batches(etm.Records.SAMPLES) for sample in batch.samples]
        self.assertGreater(len(got), 100)
        self.assert_same_lines(got, [
            (line["tid"], line["period"], [int(frame["ip"], 16) for frame in line["callchain"]],
             [(int(branch["from"], 16), int(branch["to"], 16)) for branch in line["brstack"]])
            for line in expected])

    def test_filters_leave_ranges_and_samples_out(self):
        ran = sum(row.instructions for row in DEMO.rows() if {"fib", "accept"} & {*row.names})
        with opened(symbols=["fib", "accept"], itrace="i1i") as trace:
            self.assertEqual(sum(executed.instructions for _, executed in trace.ranges()), ran)
            self.assertEqual(sum(run.instructions for run in trace.runs()), ran)
            self.assertEqual(len(list(trace.samples())), ran)
        with opened(tid=1) as trace:
            self.assertEqual(list(trace.ranges()), [])

    def test_lookups_agree_with_binutils(self):
        program = DEMO.sysroot / "app/calc"
        with opened() as trace:
            run, executed = list(trace.ranges())[40]
            place, address = (executed.binary, executed.offset), f"{executed.address:#x}"
            name, line = support.run(["aarch64-linux-gnu-addr2line", "-fse", program,
                                      address]).stdout.split()[:2]
            self.assertEqual(trace.symbol(*place).name, name)
            found = trace.line(*place)
            self.assertEqual(f"{os.path.basename(found.path)}:{found.number}", line)
            self.assertEqual(trace.code(*place, 8), program.read_bytes()[executed.offset:][:8])
            located = trace.locate(run.thread, run.moment, executed.address)
            self.assertEqual((located.binary, located.offset), place)
            [mapping] = trace.mappings()
            self.assertEqual((mapping.pid, mapping.start - mapping.offset),
                             (run.pid, executed.address - executed.offset))
            self.assertEqual((trace.symbol(etm.NO_INDEX, 0), trace.locate(run.thread, 0, 8),
                              trace.code(0, 1 << 40, 4)), (None, None, b""))

    def test_records_compare_by_value(self):
        with opened() as trace:
            first, again = ([executed for _, executed in trace.ranges()] for _ in range(2))
        self.assertEqual(first, again)
        self.assertEqual(len(set(first)), len({(each.address, each.size, each.taken)
                                               for each in first}))

    def test_options_take_any_kind_of_number(self):
        class Scalar:  # as NumPy's are
            def __index__(self):
                return next(iter(DEMO.rows())).tid
        for options in ({"tid": Scalar()}, {"tid": [1, Scalar()]}):
            with opened(**options) as trace:
                self.assertEqual(sum(run.instructions for run in trace.runs()),
                                 sum(row.instructions for row in DEMO.rows()))
        timed = support.checked_in("threads")
        with opened(timed) as trace:
            times = [sample.time for sample in trace.samples()]
        start = times[len(times) // 2]
        with opened(timed, time=(start / 1e9, 1e9)) as trace:
            self.assertEqual([sample.time for sample in trace.samples()],
                             [time for time in times if time >= start])

    def test_a_loss_ends_a_run_and_is_accounted_for(self):
        with opened(self.fixture(LOSSY), itrace="e") as trace:
            ends = [(run.end, run.code, run.address) for run in trace.runs() if run.end]
            [loss], account = trace.losses(), trace.account()
            self.assertEqual(ends, [(etm.End.GAP, 0, 0), (etm.End.LOSS, loss.code, 0x501000),
                                    (etm.End.EXCEPTION, 14, 0x401014), (etm.End.GAP, 0, 0)])
            self.assertEqual((loss.name, trace.binary(loss.binary).problem),
                             ("binary_not_found", loss.message))
            self.assertRegex(loss.message, "gone.so.* was not found: pass --symfs")
            self.assertEqual(account.decoded_bytes + account.padding_bytes + loss.bytes,
                             account.total_bytes)
            self.assertEqual([(sample.kind, sample.code) for sample in trace.samples()],
                             [(etm.SampleKind.LOSS, loss.code)])

    def test_strict_makes_loss_an_error(self):
        with opened(self.fixture(LOSSY), strict=True) as trace:
            self.assertRaises(etm.DecodeError, list, trace.runs())

    def test_a_pack_opens_and_a_cut_file_says_so(self):
        folder = self.folder()
        support.etmdecode("pack", *support.inputs(DEMO), "-o", folder / "pack")
        with etm.open(folder / "pack") as trace:
            self.assertEqual(sum(run.instructions for run in trace.runs()),
                             sum(row.instructions for row in DEMO.rows()))
        (folder / "cut").write_bytes(DEMO.data.read_bytes()[:3000])
        with etm.open(folder / "cut") as trace:
            list(trace.runs())
            self.assertTrue(trace.account().cut_short)
            self.assertIn(trace.notes()[0], support.etmdecode(folder / "cut", status=2).stderr)


class Misuse(Case):
    def test_a_closed_recording_raises_and_its_batches_stay(self):
        with opened() as trace:
            batches = trace.batches()
            ranges = next(batches).ranges
            before = bytes(ranges)
        for use in (lambda: next(batches), trace.runs, trace.threads, lambda: trace.symbol(0, 0),
                    trace.__enter__):
            self.assertRaisesRegex(etm.UsageError, "closed", use)
        trace.close()
        trace = batches = None
        gc.collect()
        list(opened(itrace="i1i").samples())
        self.assertEqual(bytes(ranges), before)

    def test_a_second_pass_ends_the_first(self):
        with opened() as trace:
            first = trace.batches()
            trace.batches()
            self.assertRaisesRegex(etm.UsageError, "started again", next, first)

    def test_bad_options_and_input_are_named(self):
        for options, words in (({"sym": "x"}, "--sym=x is unknown"), ({"jobs": 0}, "--jobs=0"),
                               ({"symfs": True}, "needs a value"), ({"strict": 1}, "takes no"),
                               ({"symfs": "a\0b"}, "null"), ({"input": "x"}, "--input")):
            self.assertRaisesRegex(etm.UsageError, words, etm.open, DEMO.data, **options)
        self.assertRaisesRegex(etm.InputError, "absent", etm.open, "absent")
        self.assertRaisesRegex(etm.InputError, "calc", etm.open, DEMO.sysroot / "app/calc")

    def test_numbers_are_not_cut_to_fit(self):
        with opened() as trace:
            for use in (lambda: trace.binary(1 << 32), lambda: trace.thread(-1),
                        lambda: trace.symbol(0, (1 << 64) + 324), lambda: trace.locate(0, -1, 0),
                        lambda: trace.batches((1 << 32) + 1),
                        lambda: etm.open_memory([(1 << 64, b"code")])):
                self.assertRaisesRegex(etm.UsageError, "out of range", use)
            self.assertRaises(TypeError, trace.symbol, "main", 0)
            self.assertRaisesRegex(TypeError, "copied", copy.deepcopy, next(trace.batches()))

    def test_threads_may_share_a_recording_and_close_it(self):
        trace = opened(itrace="i1i")
        batches = trace.batches(etm.Records.SAMPLES)
        with ThreadPoolExecutor(3) as pool:
            counts = pool.map(lambda _: sum(len(batch.samples) for batch in batches), range(3))
            self.assertEqual(sum(counts), sum(row.instructions for row in DEMO.rows()))
            pool.submit(trace.close).result()
        self.assertTrue(trace.closed)

    def test_copied_files_may_shrink(self):
        folder = shutil.copytree(DEMO.data.parent, self.folder() / "demo")
        done = support.run([sys.executable, "-c", """if True:
            import etmdecode, os
            trace = etmdecode.open("perf.data", symfs="sysroot", copy_files=True)
            trace.binaries()
            os.truncate("perf.data", 0), os.truncate("sysroot/app/calc", 0)
            print(sum(each.instructions for _, each in trace.ranges()), trace.line(0, 324).number)
            """], cwd=folder, env={**os.environ, "PYTHONPATH": str(support.ROOT / "python")})
        with opened() as trace:
            ran = sum(row.instructions for row in DEMO.rows())
            self.assertEqual(done.stdout, f"{ran} {trace.line(0, 324).number}\n")

    def test_the_environment_is_read_only_on_request(self):
        with opened() as trace:
            build_id = trace.binary(0).build_id
        cached = self.folder() / f".debug/.build-id/{build_id[:2]}/{build_id[2:]}/elf"
        cached.parent.mkdir(parents=True)
        shutil.copy(DEMO.sysroot / "app/calc", cached)
        self.enterContext(unittest.mock.patch.dict(os.environ, HOME=str(cached.parents[4])))
        self.assertEqual([etm.open(DEMO.data, use_environment=use).binary(0).file
                          for use in (True, False)], [str(cached), None])


@support.extended
@unittest.skipUnless(importlib.util.find_spec("pandas"), "pandas is not installed")
class Manual(Case):
    def test_its_examples_run_and_copy_nothing(self):
        blocks = re.findall(r"```python\n(.*?)```", (support.ROOT / "docs/python.md").read_text(),
                            re.DOTALL)
        names = {}
        with contextlib.chdir(DEMO.data.parent), contextlib.redirect_stdout(io.StringIO()) as out:
            exec("\n".join(blocks), names)
        self.assertRegex(out.getvalue(), rf"\b{sum(row.instructions for row in DEMO.rows())}\b")
        names["batch"].ranges[0].address = 1234
        self.assertEqual(names["table"]["address"][0], 1234)

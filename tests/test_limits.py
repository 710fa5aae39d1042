"""No input, and no lack of memory, disk or threads, ends in a crash, a hang or half a file."""
import itertools
import os
import re
import resource
import signal
import struct
import subprocess
import time
import unittest

import support
from fixtures import records, snapshot
from fixtures.aarch32 import OldUnit
from fixtures.container import MAGIC
from fixtures.options import Options
from fixtures.random_trace import random_trace
from fixtures.units import Unit
from fixtures.zstd import Compressor
from support import etmdecode, inputs

MIB = 1 << 20
SPIN = "code /bin/app\n main: b main\nprocess 1 /bin/app\n"
PLUGINS = """
code /bin/app
    main: blr x1
code /lib/0.so at=0x501000 shared
    red: ret
code /lib/1.so at=0x501000 shared
    blue: nop; ret
process 1 /bin/app
"""


def limited(which, most):
    """Options for `support.run` that start the program under `ulimit`."""
    return {"preexec_fn": lambda: resource.setrlimit(which, (most, most))}


def memory(mebibytes):
    """No limit where a sanitizer or an emulator needs the address space."""
    plain = not os.environ.get("ETMDECODE_SANITIZER") and len(support.ETMDECODE) == 1
    return limited(resource.RLIMIT_AS, int(mebibytes * MIB)) if plain else {}


class Refusals(support.TestCase):
    def assert_refused(self, words, *arguments, mebibytes=256):
        done = etmdecode(*arguments, status=2, **memory(mebibytes))
        self.assertRegex(done.stderr, rf"\Aetmdecode: .*{words}.*\n\Z")

    def stream(self, *whole_records):
        path = self.folder() / "perf.data"
        path.write_bytes(MAGIC + records.words([16]) + b"".join(whole_records))
        return path

    def event(self, ids):
        attr = records.Records(Options()).events[0].attr
        return records.record(records.HEADER_ATTR, attr + bytes(8 * ids))

    def test_events(self):
        self.assert_refused("limit of 65535 events", self.stream(self.event(0) * 65536))

    def test_event_ids(self):
        path = self.fixture(SPIN).data
        with path.open("r+b") as file:
            entry_size, first_entry = struct.unpack("<16x2Q", file.read(32))
            file.seek(first_entry + entry_size - 16)
            file.write(records.words([0, 8 * (2**24 + 1)]))
            file.truncate(129 * MIB)
        self.assert_refused("limit of 16777216 event ids", path)

    def test_cpus(self):
        self.assert_refused("CPU 16384, past the limit", self.fixture(f"unit 16384\n{SPIN}").data)

    def test_data_files(self):
        folder = self.fixture(f"recording directory\n{SPIN}").data
        for number in range(16385):
            (folder / f"data.{number}").touch()
        self.assert_refused("limit of 16384 data files", folder)

    def test_compression_bomb(self):
        compressor = Compressor()
        self.addCleanup(compressor.close)
        unknown = records.record(99, bytes(0x8000 - 8)) * 64
        pieces = [records.record(records.COMPRESSED, compressor.compress(unknown)) for _ in "12"]
        bomb = self.stream(self.event(1), pieces[0], pieces[1] * 5000)  # of 10 GiB
        self.assert_refused("limit of 2000 times their size", bomb)

    def test_versions_of_code_in_one_buffer(self):
        threads = range(2, 2100)
        fixture = self.fixture(
            f"recording system-wide{PLUGINS}" + "".join(f"fork 1 1/{tid}\n" for tid in threads)
            + "itrace-start 1\n" + "".join(f"mmap2 1 /lib/{n % 2}.so\n" for n in threads)
            + "trace 1 no-start\n sync"
            + "".join(f"; resume main tid={tid}; atoms E" for tid in threads))
        self.assert_refused("limit of 4194304 versions of code", *inputs(fixture), "-j2",
                            mebibytes=512)

    def test_versions_that_are_left_untried_are_told_of(self):
        for versions, told in ((1024, False), (1025, True)):
            fixture = self.fixture(
                f"{PLUGINS}itrace-start 1\n"
                + "".join(f"mmap2 1 /lib/0.so name=/lib/{n}.so\n" for n in range(versions))
                + "trace 1 no-start\n start main; atoms E; address red; atoms E; address main")
            self.assertEqual("more than 1024 versions" in etmdecode(*inputs(fixture)).stderr, told)

    def test_parts_of_a_snapshot(self):
        dumps = "".join(f"[dump{n}]\nfile=code.bin\naddress={4 * n}\n" for n in range(5000))
        for words, file, more in (
                ("bytes for an ini file", "core.ini", ";" * MIB),
                ("8192 sections", "core.ini", "".join(f"[s{n}]\n" for n in range(8193))),
                ("32768 keys", "core.ini", "key=1\n" * 32769),
                ("8192 dumps", "snapshot.ini", "[device_list]\na=one.ini\nb=two.ini\n"),
                ("4096 devices", "snapshot.ini", "[device_list]\n" + "".join(
                    f"a={n}.ini\n" for n in range(4097))),
                ("256 buffers", "trace.ini", "[trace_buffers]\nbuffers=" + "buffer0," * 257)):
            made = snapshot.Snapshot(self.folder())
            made.core("core", [made.dump("code.bin", 0, bytes(4))])
            made.source("unit", "ETM4", snapshot.registers(Unit.of(Options(), 0)), "sink")
            made.buffer("sink", bytes(16))
            for name in re.findall(r"=(\w+)\.ini", more):
                (made.folder / f"{name}.ini").write_text(
                    f"[device]\nname={name}\nclass=core\n" + dumps * name.isalpha())
            (made.folder / file).write_text(f"{more}\n{(made.folder / file).read_text()}")
            with self.subTest(words):
                self.assert_refused(f"limit of.* {words}", made.folder)

    def test_trace_sources_of_a_snapshot(self):
        made, buffers = snapshot.Snapshot(self.folder()), [f"sink{n}" for n in range(65)]
        made.core("core", [made.dump("code.bin", 0, bytes(4))])
        for name in buffers:
            made.buffer(name, bytes(16))
            made.source(f"unit_{name}", "ETM4", snapshot.registers(Unit.of(Options(), 0)),
                        ",".join(buffers), "core")
        self.assert_refused("limit of 4096 trace sources", made.folder)


class HostileCode(support.TestCase):
    def test_code_that_loops_on_itself_runs_once_for_each_atom(self):
        fixture = self.fixture(f"{SPIN}trace 1\n start main; atoms EEE; exception irq main+64")
        for engine in support.ENGINES:
            done = etmdecode(*inputs(fixture), "--itrace=i1i", "-F", "ip", f"--engine={engine}",
                             "--mismatch=follow")
            self.assertEqual(support.lines(done.stdout)[:3], ["401000"] * 3)
            self.assertIn("disagrees", done.stderr)

    def straight(self, instructions, starts):
        return self.fixture(
            f"code /bin/app\n main: .fill {instructions}, 4, 0xd503201f; ret\nprocess 1 /bin/app\n"
            "trace 1\n sync" + "".join(f"; resume main+{4 * n}; atoms E" for n in starts))

    def test_long_straight_code_is_counted_exactly_from_any_start(self):
        length = 40000
        starts = [*range(0, length, 251), *range(length - 16384 - 3, length - 16384 + 3), 256]
        ends = support.script(self.straight(length, starts), "--engine=verify", "--strict",
                              f"--itrace=i{sum(length + 1 - n for n in starts)}i", "-F", "ip")
        self.assertEqual(ends, [f"{0x401000 + 4 * length:x}"])

    def test_megabytes_with_no_branch_are_given_up_on(self):
        for engine, starts in (("native", 300), ("opencsd", 2)):
            done = etmdecode(*inputs(self.straight(3 * MIB, range(starts))), f"--engine={engine}")
            self.assertRegex(done.stderr, f"disagrees.*{starts} times")

    def test_cancels_from_a_unit_that_does_not_speculate_are_malformed(self):
        """OpenCSD 1.3 reads past its stack on these."""
        cancels = "".join("; start main" + "; address main" * n + f"; {cancel}" for n in range(70)
                          for cancel in ("mispredict", "cancel 0 mispredict", "cancel 1 form=2"))
        for words, engine in itertools.product(("", "ete"), support.ENGINES):
            fixture = self.fixture(f"recording {words}\n{SPIN}trace 1\n start main; cancel 0; "
                                   f"atoms EE{cancels}; start main; atoms E")
            done = etmdecode(*inputs(fixture), "--itrace=i1i", "-F", "ip", f"--engine={engine}")
            self.assertEqual(support.lines(done.stdout), ["401000"])
            self.assertRegex(done.stderr, "malformed")

    def test_a_mispredict_with_no_atom_left_is_malformed(self):
        """OpenCSD 1.3 reads past its stack on these too."""
        strays = "".join(f"; start main{before}" + "; address main" * n + "; mispredict"
                         for n in range(70) for before in
                         ("", "; atoms E; cancel 1", "; atoms E; exception irq main"))
        for words in ("", "ete"):
            fixture = self.fixture(f"recording {words}\nunit 0 idr8:16\n{SPIN}trace 1\n"
                                   f" start main; atoms E; commit 1; address main; mispredict"
                                   f"{strays}\ntrace 1\n start main; atoms N; mispredict; commit 1")
            done = etmdecode(*inputs(fixture), "--itrace=i1i", "-F", "ip")
            self.assertEqual(support.lines(done.stdout), ["401000"] * 2)
            self.assertRegex(done.stderr, "malformed")

    def test_a_commit_before_the_address_that_is_due_is_reported(self):
        """And on these: an exception and a Q element, each with nothing after it."""
        for depth, element in itertools.product((0, 16), ("06 1d", "af")):
            fixture = self.fixture(f"recording ete\nunit 0 idr8:{depth}\n{SPIN}trace 1\n"
                                   + f" start main; raw {element}; commit 1\n" * 70)
            self.assertRegex(etmdecode(*inputs(fixture), "--engine=opencsd").stderr,
                             "malformed|OpenCSD crashed")

    def test_a_trace_info_deeper_than_the_unit_does_no_harm(self):
        for depth in 0, 16:
            fixture = self.fixture(f"recording ete\nunit 0 idr8:{depth}\n{SPIN}trace 1\n"
                                   " a-sync; trace-info speculation=99; raw 06 1d\n"
                                   "trace 1\n start main; atoms E" + "; commit 1" * bool(depth))
            self.assertEqual(support.executed(fixture, "--engine=opencsd"), ["main+0x0"])

    def test_the_very_last_address_is_only_unmapped(self):
        """OpenCSD 1.3 takes a read that ends at 2**64 for one within its cache."""
        code = "code /bin/app at=0x7f0000001000 shared\n main: b main\nprocess 1 /bin/app"
        last = "7f 7f ff ff ff ff ff ff"
        for packets, engine in itertools.product((f"9d {last} f7", f"b8 {last}"), support.ENGINES):
            fixture = self.fixture(f"recording ete\n{code}\ntrace 1\n start main; atoms E; "
                                   f"raw {packets}; start main; atoms E")
            with self.subTest(packets, engine=engine):
                self.assertEqual(support.executed(fixture, f"--engine={engine}")[-1], "main+0x0")
                causes = "no mapping|disagrees" + "|OpenCSD crashed" * (engine == "opencsd")
                self.assertRegex(etmdecode(*inputs(fixture), f"--engine={engine}").stderr, causes)

    def test_etmv3_exceptions_in_a_row_cancel_one_instruction(self):
        """OpenCSD 1.3 writes outside its list on these."""
        unit, made = OldUnit.with_id(0x10, ptm=False), snapshot.Snapshot(self.folder())
        cancelling = bytes.fromhex("81808180 48 20")  # a branch to 0x8000, with the Can bit
        made.core("core", [made.dump("code.bin", 0x8000, bytes(64))], "Cortex-A7")
        made.source("unit", "ETM3.5", unit.registers(), "sink", "core")
        made.buffer("sink", unit.start(0x8010) + unit.atoms("EEE") + cancelling * 400
                    + unit.atoms("EE") + unit.start(0x8020), "source_data")
        done = etmdecode(made.folder, "--itrace=i1i", "-F", "ip")
        self.assertEqual(support.lines(done.stdout), ["8010", "8014", "8000", "8004"])


class HostileFiles(support.TestCase):
    def test_recorded_paths_that_are_fifos_or_devices_are_not_opened(self):
        page = """
            recording per-cpu samples
            mmap2 1 /bin/app at=0x401000
            mmap2 1 /tmp/jit-1.dump at=0x600000
            mmap2 1 //anon at=0x700000
            sample 1 0x700000
            trace 1
                start 0x401000; atoms E
            """
        for make in (os.mkfifo, lambda path: path.symlink_to("/dev/zero")):
            fixture = self.fixture(page)
            for path in map(fixture.file, ("/bin/app", "/tmp/jit-1.dump", "/tmp/perf-1.map")):
                path.parent.mkdir(exist_ok=True)
                make(path)
            self.assertRegex(etmdecode(*inputs(fixture)).stderr, "/bin/app.*not a regular file")
            for command in (["info"], ["maps"], ["pack", "-o", self.folder() / "pack"]):
                etmdecode(*command, *inputs(fixture))

    def test_a_file_that_shrinks_while_it_is_read_is_named(self):
        page = ("code /bin/app\n main: b main\n .fill 4096, 4, 0\n far: b far\nprocess 1 /bin/app\n"
                + f"trace 1\n start main; raw {'d4' * 500}\n" * 100
                + "trace 1\n start far; atoms E")
        for name in ("perf.data", "sysroot/bin/app"):
            fixture = self.fixture(page)
            victim = (fixture.data.parent / name).resolve()
            with subprocess.Popen([*support.ETMDECODE, *inputs(fixture), "-j2"], text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
                child.stdout.readline()  # and the full pipe holds it there
                os.truncate(victim, 0)
                said = child.communicate(timeout=support.TIMEOUT)[1]
            self.assertEqual(child.returncode, 2)
            self.assertRegex(said, rf"\Aetmdecode: {victim} shrank.*\n\Z")


@unittest.skipUnless(memory(1), "the address space cannot be limited")
@support.extended
class ScarceMemory(support.TestCase):
    def assert_whole_or_refused(self, *arguments):
        """With ever more address space, from too little to start until it is enough."""
        expected, refusals = etmdecode(*arguments, text=False), 0
        for halves in range(4, 400):
            done = etmdecode(*arguments, text=False, status=None, **memory(halves / 2))
            if done.returncode == 0:
                break
            if etmdecode("--help", status=None, **memory(halves / 2)).returncode == 0:
                self.assertEqual(done.returncode, 2, (halves / 2, done.stderr))
                self.assertRegex(done.stderr, rb"\Aetmdecode: .*memory.*\n\Z")
                refusals += 1
        self.assertEqual(done.stderr, expected.stderr)
        self.assertTrue(done.stdout == expected.stdout)
        self.assertGreater(refusals, 0)

    def test_output_is_whole_or_the_lack_of_memory_is_named(self):
        demo, long = support.checked_in("demo"), random_trace(1, [100_000], self.folder())
        for arguments in (["script", *inputs(long), "-j8"],
                          ["script", *inputs(long), "-j2", "--engine=opencsd"],
                          ["script", *inputs(demo), "--insn-trace=disasm", "-F", "+srcline"],
                          ["report", *inputs(demo), "--by", "line"],
                          ["export", *inputs(demo), "--format=lcov"],
                          ["inject", *inputs(demo), "--itrace=b"],
                          ["calls", *inputs(demo)]):
            with self.subTest(arguments=arguments):
                self.assert_whole_or_refused(*arguments)

    def test_the_stack_is_not_what_runs_out(self):
        """libdw needs a deep one, so the last few hundred KiB before enough are tried closely."""
        arguments = ["report", *inputs(support.checked_in("demo")), "--by", "line"]
        enough = next(size for size in range(2, 200)
                      if not etmdecode(*arguments, status=None, **memory(size)).returncode)
        for less in range(48):
            limit = memory(enough - less / 32)
            if not etmdecode("--help", status=None, **limit).returncode:
                self.assertIn(etmdecode(*arguments, status=None, **limit).returncode, (0, 2))

    def test_a_binary_too_large_to_map_is_not_taken_for_a_bad_one(self):
        fixture = self.fixture(f"{SPIN}trace 1\n start main; atoms E")
        os.truncate(fixture.file("/bin/app"), 1024 * MIB)
        done = etmdecode(*inputs(fixture), status=2, **memory(256))
        self.assertIn("out of memory", done.stderr)

    def test_a_recording_too_large_to_map_is_refused(self):
        fixture = self.fixture(SPIN)
        os.truncate(fixture.data, 1024 * MIB)
        done = etmdecode(*inputs(fixture), status=2, **memory(256))
        self.assertIn("out of memory", done.stderr)

    def test_threads_that_cannot_start_are_done_without(self):
        trace = random_trace(2, [150_000] * 4, self.folder())
        arguments = [*inputs(trace), "--itrace=i1000i"]
        self.assertEqual(etmdecode(*arguments, "-j256", **memory(96)).stdout,
                         etmdecode(*arguments, "-j1").stdout)


@support.extended
class ManyLines(support.TestCase):
    def test_more_text_than_the_store_of_lines_holds_is_printed_whole(self):
        """Each start is a block of its own, with a megabyte of text."""
        size, starts = 8000, range(0, 40)
        jumps = "; ".join(f"atoms E; address main+{4 * start}" for start in starts[1:])
        name = "f" * 100
        fixture = self.fixture(f"code /bin/app\n {name}: .rept {size - 1}\n nop\n .endr\n br x1\n"
                               f"process 1 /bin/app\n"
                               f"trace 1\n start main; {jumps}; atoms E".replace("main", name))
        ran = [f"{0x401000 + 4 * at:x} {name}" for start in starts for at in range(start, size)]
        for jobs in "-j1", "-j3":
            self.assertTrue(support.script(fixture, "--itrace=i1i", "-F", "ip,sym", jobs) == ran)


@support.extended
class NothingLeftBehind(support.TestCase):
    WRITERS = (["inject", "--itrace=b", "-o"], ["export", "--format=autofdo", "-o"],
               ["export", "--format=perfetto", "-o"], ["export", "--format=flamegraph", "-o"],
               ["check", "--update", "--expect"], ["pack", "-o"])

    def setUp(self):
        self.out = self.folder()
        self.environment = {**os.environ, "TMPDIR": str(self.out)}

    def test_a_full_disk(self):
        demo, profile = support.checked_in("demo"), self.folder() / "profile"
        etmdecode("export", "--format=autofdo", *inputs(demo), "-o", profile)
        commands = [[*writer, self.out / "new", *inputs(demo)] for writer in self.WRITERS]
        for command in (*commands, ["merge", profile, "-o", self.out / "new"]):
            with self.subTest(command=command):
                done = etmdecode(*command, status=2, env=self.environment,
                                 **limited(resource.RLIMIT_FSIZE, 200))
                self.assertIn("File too large", done.stderr)
                self.assertEqual(os.listdir(self.out), [])

    def has_begun(self, child):
        """Whether it has a file open in the folder."""
        listed = support.run(["ls", "-l", f"/proc/{child.pid}/fd"], status=None)
        return str(self.out) in listed.stdout

    def assert_interrupted(self, writer, *arguments, given=b""):
        command = [*support.ETMDECODE, *writer, self.out / "new", *arguments]
        for number in (signal.SIGINT, signal.SIGTERM):
            with self.subTest(writer=writer, signal=number), subprocess.Popen(
                    command, env=self.environment, stdin=subprocess.PIPE, bufsize=0,
                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as child:
                child.stdin.write(given)
                while child.poll() is None and not self.has_begun(child):
                    time.sleep(0.002)
                child.send_signal(number)
                self.assertEqual(child.wait(support.TIMEOUT), -number)
                self.assertEqual(os.listdir(self.out), [])

    def test_an_interrupt_while_it_waits_for_a_pipe(self):
        for writer in self.WRITERS:
            self.assert_interrupted(writer, "-i", "-", given=MAGIC)

    def test_an_interrupt_while_it_writes(self):
        """Each has gigabytes to write."""
        long = self.fixture(f"recording trbe\n{SPIN}trace 1\n start main"
                            + f"; raw {'d4' * 4096}" * 500)
        self.assert_interrupted(["inject", "--itrace=b", "-o"], *inputs(long), "-j2")
        large = self.fixture(f"{SPIN}trace 1\n start main; atoms E")
        os.truncate(large.file("/bin/app"), 2048 * MIB)
        self.assert_interrupted(["pack", "-o"], *inputs(large))


if __name__ == "__main__":
    unittest.main()

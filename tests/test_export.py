"""export's profiles for compilers: against the executed program, and through the real consumers."""
import re
import shutil
import unittest
from collections import Counter
from pathlib import Path

import profiles
import support
from fixtures.toolchain import CROSS, stock_program
from profiles import export

PERF2BOLT = "/usr/lib/llvm-19/bin/perf2bolt"
LLD = "/usr/lib/llvm-14/bin"
CLANG = ("clang-19", "--target=aarch64-linux-gnu", "-fdebug-info-for-profiling")
FORMATS = ("autofdo", "llvm", "bolt", "lcov")

LOOP = """
code /bin/app
    main:   mov x0, #2
    .Lloop: bl leaf
    .Lback: subs x0, x0, #1
            b.ne .Lloop
    .Lout:  blr x1
    .Lend:  svc #0
    leaf:   nop
            ret
"""
APP = LOOP + "process 100 /bin/app\n"


def lists(text):
    """The ranges and branches of a profile, without the usual start of their addresses."""
    return [line.replace("4010", "") for line in text.splitlines()
            if ":" in line and "/" not in line]


class Counts(support.TestCase):
    def assert_counts_what_ran(self, recording, *arguments):
        ranges, branches = profiles.parse_autofdo(export("autofdo", recording, *arguments).stdout)
        self.assertEqual(profiles.instructions_of(ranges), profiles.executed(recording))
        self.assertEqual(branches, profiles.taken_branches(recording))

    def test_checked_in_recordings_count_what_ran(self):
        for name in "demo", "threads", "exec":
            for engine in support.ENGINES:
                with self.subTest(name=name, engine=engine):
                    self.assert_counts_what_ran(support.checked_in(name), f"--engine={engine}")

    def test_interrupts_signals_and_libraries_leave_counts_exact(self):
        self.assert_counts_what_ran(self.record(stock_program("signals.c"), interrupt_period=50))

    def test_ranges_reach_from_a_target_to_the_next_taken_branch(self):
        packets = ("start main; atoms EE; address .Lback; atoms EEE; address .Lback; "
                   "atoms NE; address .Lend; exception call leaf")
        self.assertEqual(self.trace(packets), [
            "00-04:1", "04-04:1", "08-0c:1", "08-10:1", "14-14:1", "18-1c:2",
            "04->18:2", "0c->04:1", "10->14:1", "1c->08:2"])

    def trace(self, packets, *arguments):
        fixture = self.fixture(f"{APP}trace 100\n {packets}")
        return lists(export("llvm", fixture, *arguments).stdout)

    def test_interrupt_cuts_a_range_and_is_no_branch(self):
        self.assertEqual(self.trace("start leaf; exception irq leaf+4; resume leaf+4; "
                                    "atoms E; address .Lend; exception call leaf"),
                         ["14-14:1", "18-18:1", "1c-1c:1", "1c->14:1"])

    def test_branch_before_an_interrupt_keeps_its_own_target(self):
        self.assertEqual(self.trace("start leaf; atoms E; address .Lback; exception irq .Lback; "
                                    "resume .Lend; exception call leaf"),
                         ["14-14:1", "18-1c:1", "1c->08:1"])

    def test_nothing_spans_a_gap_or_a_loss(self):
        for cut in "resume", "overflow; start":
            with self.subTest(cut):
                self.assertEqual(self.trace(f"start .Lback; atoms N; {cut} .Lout; atoms E; "
                                            f"{cut} .Lend; exception call leaf"),
                                 ["08-0c:1", "10-10:1", "14-14:1"])

    def test_branch_that_leaves_an_address_filter_keeps_the_target_that_the_trace_gave(self):
        for after, more in ("", []), ("; resume .Lend; exception call leaf", ["14-14:1"]):
            for engine in support.ENGINES:
                with self.subTest(after, engine=engine):
                    packets = f"start leaf; atoms E; address .Lback{after}"
                    self.assertEqual(self.trace(packets, "--engine", engine),
                                     [*more, "18-1c:1", "1c->08:1"])

    def test_symbol_and_address_filters_cut_ranges(self):
        packets = "start main; atoms EE; address .Lback; atoms N"
        self.assertEqual(self.trace(packets, "-S", "leaf"), ["18-1c:1", "1c->08:1"])
        self.assertEqual(self.trace(packets, "-S", "401004", "--addr-range", "8"),
                         ["04-04:1", "08-08:1", "04->18:1"])

    def test_thread_filter_counts_only_that_thread(self):
        recording = support.checked_in("threads")
        ranges, _ = profiles.parse_autofdo(export("autofdo", recording, "--tid", "1001").stdout)
        self.assertEqual(profiles.instructions_of(ranges).total(),
                         sum(row.instructions for row in recording.rows() if row.tid == 1001))

    def test_kernel_entry_and_return_are_no_branches(self):
        fixture = self.fixture("recording per-cpu kernel" + LOOP + """
code /vmlinux at=0xffff800008010000
    _text: nop
           eret
mmap-kernel /vmlinux
process 100 /bin/app
trace 100
    start leaf; exception irq leaf+4; address-context _text el=1
    atoms E; exception-return; address-context leaf+4 el=0; atoms E; address .Lback; atoms N
""")
        ranges, branches = profiles.parse_autofdo(
            export("autofdo", fixture, "-k", fixture.sysroot / "vmlinux").stdout)
        self.assertEqual(ranges["[kernel.kallsyms]", 0xffff800008010000, 0xffff800008010004], 1)
        self.assertEqual(branches, {("/bin/app", 0x40101c, 0x401008): 1})

    @support.needs_shared
    def test_real_kernel_is_given_at_offsets_that_hold_the_branches_that_ran(self):
        board = support.shared_board("6.12")
        for name in "kernel", "kernel-kcore":
            printed = support.etmdecode(
                "export", "--format=autofdo", "--binary", board / "vmlinux", "-k",
                board / "vmlinux", "--symfs", board / "root", board / name / "perf.data").stdout
            code = (board / "vmlinux").read_bytes()
            _, branches = profiles.parse_autofdo(printed, as_written=True)
            calls = [(at + 4 * ((word ^ 1 << 25) % (1 << 26) - (1 << 25)), to)
                     for _, at, to in branches
                     if (word := int.from_bytes(code[at:at + 4], "little")) >> 26 == 0b100101]
            self.assertGreater(len(calls), 1000)
            self.assertGreater(sum(due == to for due, to in calls), 0.99 * len(calls))


class Binaries(support.TestCase):
    def with_library(self, state=""):
        return self.fixture(f"""{LOOP}
code /lib/libx.so shared {state}
    helper: ret
process 100 /bin/app
mmap2 100 /lib/libx.so at=0xffff00001000
trace 100
    start .Lout; atoms E; address helper; atoms E; address .Lend; exception call leaf
""")

    def test_other_end_of_a_branch_between_binaries_is_zero(self):
        self.assertEqual(export("bolt", self.with_library(), "--binary", "app").stdout,
                         "B 0 401014 1 0\nB 401010 0 1 0\nF 401010 401010 1\nF 401014 401014 1\n")

    def test_binary_is_picked_by_path_name_build_id_or_copy(self):
        fixture = self.with_library()
        copy = shutil.copy(fixture.sysroot / "bin/app", self.folder() / "renamed")
        notes = support.run(["aarch64-linux-gnu-readelf", "-n", copy]).stdout
        build_id = re.search(r"Build ID: (\w+)", notes)[1]
        for choice in "/bin/app", "app", build_id, copy:
            with self.subTest(choice):
                self.assertEqual(export("autofdo", fixture, "--binary", choice).stdout,
                                 "2\n1010-1010:1\n1014-1014:1\n0\n1\n1010->0:1\n"
                                 "// segment: offset 0x0 address 0x400000 size 0x1020\n"
                                 f"// build_id: 0x{build_id}\n// /bin/app\n\n")

    def test_format_of_one_binary_asks_which(self):
        for name in "llvm", "bolt":
            self.assertRegex(export(name, self.with_library(), status=2).stderr,
                             "2 ran: choose with --binary among /bin/app .*/lib/libx.so")

    def test_binaries_at_hand_get_their_profile_when_others_are_absent(self):
        done = export("llvm", self.with_library("absent"))
        self.assertEqual(lists(done.stdout), ["10-10:1", "14-14:1", "10->0:1"])
        self.assertRegex(done.stderr, "/lib/libx.so .*was not found.*--symfs")

    def test_binary_with_no_lines_gets_a_warning_that_names_the_flag(self):
        for name, status in ("autofdo", 0), ("llvm", 0), ("lcov", 2):
            done = export(name, self.with_library(), "--binary", "app", status=status)
            self.assertRegex(done.stderr, "/bin/app has no line information.*compile with -g")
        self.assertEqual(export("autofdo", support.checked_in("demo")).stderr, "")


class Refusals(support.TestCase):
    def assert_refused(self, fixture, why, *arguments):
        folder = self.folder()
        for name in FORMATS:
            with self.subTest(name):
                done = export(name, fixture, "-o", folder / "out", *arguments, status=2)
                self.assertRegex(done.stderr, why)
                self.assertEqual(list(folder.iterdir()), [])

    def test_recording_with_no_trace_gives_no_file(self):
        self.assert_refused(self.fixture(APP), "holds no trace bytes|no CoreSight trace")

    @support.needs_shared
    def test_recording_of_another_kind_gives_no_file(self):
        for data in sorted((support.SHARED / "recordings/not-etm").glob("*.data*"))[:3]:
            folder = self.folder()
            done = support.etmdecode("export", "--format=autofdo", data, "-o", folder / "out",
                                     status=2)
            self.assertIn("CoreSight trace", done.stderr)
            self.assertEqual(list(folder.iterdir()), [])

    def test_recording_whose_binary_is_absent_gives_no_file(self):
        page = APP.replace("code /bin/app", "code /bin/app absent")
        page += "trace 100\n start main; atoms E"
        self.assert_refused(self.fixture(page), "(?s)/bin/app .*not found.*no profile was written")

    def test_binary_that_did_not_run_gives_no_file(self):
        self.assert_refused(support.checked_in("demo"), "matches no binary.*there is /app/calc",
                            "--binary", "other")

    def test_one_bad_input_of_several_gives_no_file(self):
        demo, out = support.checked_in("demo"), self.folder() / "out"
        support.etmdecode("export", "--format=autofdo", "--symfs", demo.sysroot, "-o", out,
                          demo.data, "absent.data", status=2)
        self.assertFalse(out.exists())

    def test_input_is_not_overwritten(self):
        fixture = self.fixture(APP + "trace 100\n start main; atoms E")
        before = fixture.data.read_bytes()
        export("autofdo", fixture, "-o", fixture.data, status=2)
        self.assertEqual(fixture.data.read_bytes(), before)

    def test_format_is_needed_and_known(self):
        self.assertIn("needs --format", support.etmdecode("export", status=2).stderr)
        self.assertIn("autofdo, llvm, bolt",
                      support.etmdecode("export", "--format=gcov", status=2).stderr)


@support.extended
class Consumers(support.TestCase):
    release_only = True
    LIMIT = 40
    STEPS = profiles.collatz_steps(LIMIT)
    CALLS = rf"(?m)^collatz .* head:{LIMIT}\n( .*\n)*  8: {STEPS}$"
    LINKS = ((), ("-no-pie",), ("-static",), ("-fuse-ld=lld",), ("-fuse-ld=lld", "-no-pie"))

    def profile(self, name, *options, **how):
        """Records the program, and leaves its profile in its folder."""
        self.work = self.folder()
        program = profiles.build_collatz(self.work, "-O2", "-gdwarf-4", "-Wl,--emit-relocs",
                                         *options, **how)
        self.recording = self.record(program, str(self.LIMIT), interrupt_period=0)
        return export(name, self.recording, "--binary", program, "-o", self.work / "profile")

    def tool(self, *command):
        return support.run(command, cwd=self.work).stdout

    @support.needs("create_gcov", f"{LLD}/ld.lld")
    def test_create_gcov_finds_calls_and_steps(self):
        for options in self.LINKS:
            with self.subTest(options):
                by_lld = "-fuse-ld=lld" in options
                compiler = (CROSS + "gcc", *([f"-B{LLD}"] if by_lld else []))
                said = self.profile("autofdo", *options, compiler=compiler).stderr
                self.assert_file_offsets()
                self.assertEqual("--format=autofdo-0.19" in said, by_lld)
                if by_lld:
                    self.assertNotRegex(self.gcov(), self.CALLS)
                    export("autofdo-0.19", self.recording, "--binary", "app",
                           "-o", self.work / "profile")
                self.assertRegex(self.gcov(), self.CALLS)

    def gcov(self):
        self.tool("create_gcov", "--profiler=text", "--profile=profile", "--binary=app",
                  "--gcov=app.afdo", "--gcov_version=2")
        return self.tool("dump_gcov", "--gcov_version=2", "app.afdo")

    def assert_file_offsets(self):
        shift = profiles.offset_less_address(self.work / "app", "collatz")
        ranges, _ = profiles.parse_autofdo((self.work / "profile").read_text(), as_written=True)
        self.assertEqual(profiles.instructions_of(ranges), {
            (binary, address + shift): count
            for (binary, address), count in profiles.executed(self.recording).items()
            if binary == "/app/app"})

    @support.needs("llvm-profgen-19", "clang-19")
    def test_clang_weighs_the_loop_by_llvm_profgen(self):
        for options in (), ("-no-pie",):
            with self.subTest(options):
                self.profile("llvm", *options, compiler=CLANG)
                self.tool("llvm-profgen-19", "--unsymbolized-profile=profile", "--use-offset=false",
                          "--binary=app", "--format=text", "-o", "app.prof")
                self.assertRegex((self.work / "app.prof").read_text(),
                                 rf"(?ms)^main:\d+:1$.* collatz:{self.LIMIT}$")
                code = self.tool(*CLANG, "-O2", "-g", "-S", "-emit-llvm",
                                 "-fprofile-sample-use=app.prof", "app.c", "-o-")
                self.assertIn(f'"function_entry_count", i64 {self.LIMIT + 1}', code)
                weights = re.findall(r'"branch_weights", i32 (\d+), i32 (\d+)', code)
                leaves, stays = max((sorted(map(int, pair)) for pair in weights), key=sum)
                self.assertAlmostEqual(stays / leaves, self.STEPS / self.LIMIT, delta=2)

    @support.needs(PERF2BOLT)
    def test_perf2bolt_finds_calls_and_both_ways_out_of_the_loop(self):
        self.profile("bolt")
        self.tool(PERF2BOLT, "--pa", "-p", "profile", "-o", "app.fdata", "app")
        edges = Counter()
        for line in (self.work / "app.fdata").read_text().splitlines():
            _, source, at, _, target, _, _, count = line.split()
            if target == "collatz":
                edges[source, at] += int(count)
        # The call, the test before the loop, and the test at its end.
        self.assertEqual(sorted(edges.values()), [self.LIMIT, self.LIMIT, self.STEPS])

    @support.needs("create_gcov", "llvm-profgen-19", "clang-19", PERF2BOLT, "parallel")
    def test_manual(self):
        self.profile("autofdo")
        self.run_manual("pgo.md", self.recording, self.work)
        once, twice = (profiles.parse_autofdo(Path(self.work, name).read_text())[1]
                       for name in ("app.txt", "fleet-app.txt"))
        self.assertEqual(twice, once + once)
        self.assertIn(self.LIMIT, once.values())


if __name__ == "__main__":
    unittest.main()

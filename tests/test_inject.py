"""perf shows in an injected file what etmdecode script shows in the recording."""
import os
import resource
import struct
import unittest
from types import SimpleNamespace

import support
from fixtures.regenerate import SCENARIOS
from fixtures.toolchain import compile_program, stock_program

SAMPLE, ROUND, AUXTRACE = 9, 68, 71

APP = """
code /bin/app
    main:   bl leaf
    .Lback: svc #0
    leaf:   ret
"""
RUN = "start 0x401000; atoms EE; address 0x401004; exception call 0x401008"

SAMPLED = f"""recording per-cpu kernel-clock samples {APP}
process 100 /bin/app
sample 100 main time=1000009000 period=7
sample 100 leaf time=1000015000 period=8
trace 100 since=1000008000 time=1000040000
    start main; timestamp 1000010000; atoms E; timestamp 1000011000; exception irq leaf
    resume leaf; timestamp 1000020000; atoms E; address .Lback; exception call leaf
"""

JITTED = """recording per-cpu kernel-clock monotonic
code /bin/host
    call:   blr x1
code first at=0x700000
    first:  nop
            ret
code second at=0x700000
    second: ret
jitdump /tmp/jit-100.dump 100
    load first time=1000009000
    load second time=1000020000
process 100 /bin/host
mmap2 100 /tmp/jit-100.dump at=0x600000 size=0x1000
mmap2 100 //anon at=0x700000 size=0x10000
trace 100 since=1000008000 time=1000040000
    start call; timestamp 1000010000; atoms E; address 0x700000; atoms E; address call
    timestamp 1000011000; exception irq call
    resume call; timestamp 1000021000; atoms E; address 0x700000; atoms E; address call
"""


def records(path):
    """The type and the bytes of each record of a file."""
    data = path.read_bytes()
    at, size = struct.unpack_from("<QQ", data, 40)
    end = at + size
    while at < end:
        kind, _, size = struct.unpack_from("<IHH", data, at)
        yield kind, data[at:at + size]
        at += size


@support.needs_perf
class Inject(support.TestCase):
    def inject(self, recording, *arguments):
        data = self.folder() / "injected.data"
        support.etmdecode("inject", *support.inputs(recording), "-o", data, *arguments)
        return SimpleNamespace(data=data, sysroot=recording.sysroot)

    def assert_perf_agrees(self, recording, itrace, *shown):
        expected = support.script(recording, itrace, *shown)
        self.assertTrue(expected)
        injected = self.inject(recording, itrace)
        # Newer perf has one more column in each entry of a branch stack.
        got = [line.replace("/0//-", "/0/") for line in support.perf_script(injected, *shown)]
        self.assert_same_lines(got, expected)

    def assert_chains_agree(self, recording, itrace):
        """Some versions of perf show a frame's offset in place of its address."""
        shown = ("-F", "tid,ip,sym,symoff")
        got, expected = ([line.split()[-1] for line in lines] for lines in (
            support.perf_script(self.inject(recording, itrace), *shown),
            support.script(recording, itrace, *shown)))
        self.assertIn("main", "".join(expected))
        self.assertEqual(len(got), len(expected))
        self.assertEqual([pair for pair in zip(got, expected)  # perf misnames PLT stubs
                          if pair[0] != pair[1] and "plt" not in pair[1]], [])

    def test_branches_of_the_checked_in_recordings(self):
        for name in SCENARIOS:
            with self.subTest(name):
                self.assert_perf_agrees(support.checked_in(name), "--itrace=b")

    def test_branch_stacks_and_call_chains(self):
        demo = support.checked_in("demo")
        self.assert_perf_agrees(demo, "--itrace=i100il8", "-F", "ip,brstacksym")
        self.assert_chains_agree(demo, "--itrace=i100ig")

    def test_a_pipe_holds_the_same(self):
        recording = support.checked_in("threads")
        piped = support.etmdecode("inject", *support.inputs(recording), text=False).stdout
        shown = support.perf("script", "-i", "-", "--symfs", recording.sysroot, input=piped,
                             text=False).stdout.decode()
        self.assert_same_lines(support.lines(shown), support.script(recording))

    def test_perf_report_counts_every_instruction(self):
        injected = self.inject(self.fixture(f"{APP}process 100 /bin/app\ntrace 100\n {RUN}"),
                               "--itrace=i1i", "--strip")
        report = support.perf("report", *support.inputs(injected), "-q", "-F", "period,comm,sym")
        self.assertEqual(support.lines(report.stdout), ["2 app [.] main", "1 app [.] leaf"])

    def test_records_that_come_after_the_trace(self):
        fixture = self.fixture(f"{APP}trace 100\n {RUN}\nround\nround\nprocess 100 /bin/app")
        self.assertEqual(
            support.perf_script(self.inject(fixture, "--itrace=i1i"), "-F", "comm,ip,sym"),
            ["app 401000 main", "app 401008 leaf", "app 401004 main"])

    def test_plugins_at_one_address(self):
        plugins = [compile_program(f"static int {name}(int n) {{ return n ? {name}(n / 2) : 1; }}"
                                   f"int run(int n) {{ return {body}; }}", "-shared", "-O0",
                                   "-Wl,-Ttext-segment=0x10000000", name=f"{name}.so")
                   for name, body in (("red", "red(n)"), ("blue", "n ? blue(n) + blue(9) : 0"))]
        for settings in ({}, {"record_times": True}, {"per_cpu": True, "kernel_clock": True}):
            with self.subTest(**settings):
                recording = self.record(stock_program("host.c"), *plugins, *plugins, **settings)
                self.assert_perf_agrees(recording, "--itrace=b", "-F", "comm,tid,ip,dso,addr")

    def test_jit_code_is_named_with_jit(self):
        fixture = self.fixture(JITTED)
        self.assertEqual(
            support.executed(self.inject(fixture, "--itrace=i1i", "--jit"),
                             by=lambda file, _, *shown: support.perf_script(file, *shown)),
            ["call+0x0", "first+0x0", "first+0x4", "call+0x0", "second+0x0"])

    def test_jit_code_is_not_written_unasked(self):
        fixture = self.fixture(JITTED)
        done = support.etmdecode("inject", *support.inputs(fixture), "-o", os.devnull)
        self.assertIn("pass --jit", done.stderr)
        self.assertEqual(os.listdir(fixture.sysroot / "tmp"), ["jit-100.dump"])

    def test_jit_code_is_not_written_outside_symfs(self):
        fixture, outside = self.fixture(JITTED), self.folder() / "tmp"
        (fixture.sysroot / "tmp").rename(outside)
        (fixture.sysroot / "tmp").symlink_to(outside)
        done = support.etmdecode("inject", *support.inputs(fixture), "--jit", "-o", os.devnull,
                                 status=2)
        self.assertIn("is outside", done.stderr)
        self.assertEqual(os.listdir(outside), ["jit-100.dump"])

    def test_other_samples_pass_through_in_time_order(self):
        injected = self.inject(self.fixture(SAMPLED), "--itrace=i1i")
        self.assertEqual(support.perf_script(injected, "-F", "period,ip,sym"),
                         ["7 401000 main", "1 401000 main", "8 401008 leaf", "1 401008 leaf",
                          "1 401004 main"])

    def test_strip_leaves_them_out(self):
        injected = self.inject(self.fixture(SAMPLED), "--itrace=i1i", "--strip")
        self.assertEqual(support.perf_script(injected, "-F", "period"), ["1", "1", "1"])
        self.assertEqual(support.lines(support.perf("evlist", "-i", injected.data).stdout),
                         ["instructions:u"])

    def test_stacks_are_added_to_recorded_samples(self):
        for clock in ("kernel_clock", "timestamps"):
            recording = self.record(stock_program("signals.c", "-static"), samples=True,
                                    per_cpu=True, sample_period=300, **{clock: True})
            self.assert_perf_agrees(recording, "--itrace=L4", "-F", "ip,brstack")
            self.assert_chains_agree(recording, "--itrace=G4")

    def test_filters_choose_the_samples(self):
        injected = self.inject(self.fixture(SAMPLED), "--itrace=i1i", "-S", "leaf")
        self.assertEqual(support.perf_script(injected, "-F", "period,ip"), ["8 401008", "1 401008"])

    def test_loss_is_summed_up_and_written(self):
        fixture = self.fixture(f"{APP}process 100 /bin/app\ntrace 100\n start main; atoms E\n"
                               f" overflow; {RUN}")
        output = self.folder() / "out"
        done = support.etmdecode("inject", *support.inputs(fixture), "--itrace=be", "--strict",
                                 "-o", output, status=1)
        self.assertEqual(done.stderr, support.etmdecode(*support.inputs(fixture)).stderr)
        self.assertIn("instruction trace error", support.perf("script", "-i", output).stdout)

    def test_rounds_are_short_and_times_never_fall(self):
        self.assert_rounds_in_order(support.checked_in("threads"))

    def test_times_never_fall_across_cpus_with_a_foreign_clock(self):
        self.assert_rounds_in_order(self.record(
            stock_program("family.c", "-static"), stock_program("signals.c", "-static"),
            per_cpu=True, cpus=3, timestamps=True, quantum=3000))

    def assert_rounds_in_order(self, recording):
        injected = self.inject(recording, "--itrace=i1i", "--strip")
        times, since_round = [], 0
        for kind, record in records(injected.data):
            self.assertNotEqual(kind, AUXTRACE)
            since_round = 0 if kind == ROUND else since_round + len(record)
            self.assertLess(since_round, 300_000)
            if kind == SAMPLE:
                times += struct.unpack_from("<Q", record, 32)
        self.assertGreater(len(times), 10_000)
        self.assertTrue(times[0] and times == sorted(times))

    def test_features_and_build_ids_are_kept(self):
        demo = support.checked_in("demo")
        injected = self.inject(demo)
        for command, wanted in (("buildid-list", "/app/calc"), ("report --header-only", "arch")):
            before, after = ([line for line in support.perf(*command.split(), "-f", "-i", file.data)
                              .stdout.splitlines() if wanted in line] for file in (demo, injected))
            self.assertTrue(before)
            self.assertEqual(after, before)

    def test_the_manuals_commands(self):
        self.assertIn("main", self.run_manual("inject.md", support.checked_in("demo")))


class Output(support.TestCase):
    def test_the_input_is_refused(self):
        fixture = self.fixture(SAMPLED)
        before, link = fixture.data.read_bytes(), self.folder() / "link"
        link.symlink_to(fixture.data)
        done = support.etmdecode("inject", *support.inputs(fixture), "-o", link, status=2)
        self.assertIn("is also an input", done.stderr)
        self.assertEqual(fixture.data.read_bytes(), before)

    def test_a_file_of_an_input_directory_is_refused(self):
        fixture = self.fixture(f"recording directory{APP}process 100 /bin/app\ntrace 100\n {RUN}")
        done = support.etmdecode("inject", fixture.data, "-o", fixture.data / "data", status=2)
        self.assertIn("is a file of the input", done.stderr)

    def test_a_failed_write_leaves_the_old_file(self):
        output = self.folder() / "out"
        output.write_text("old")
        done = support.etmdecode(
            "inject", *support.inputs(support.checked_in("demo")), "-o", output, status=2,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)))
        self.assertIn("File too large", done.stderr)
        self.assertEqual((os.listdir(output.parent), output.read_text()), (["out"], "old"))

    def test_a_replaced_file_keeps_its_mode_and_its_link(self):
        folder = self.folder()
        (folder / "out").touch(0o600)
        (folder / "link").symlink_to("out")
        support.etmdecode("inject", *support.inputs(self.fixture(SAMPLED)), "-o", folder / "link")
        self.assertEqual((folder / "out").read_bytes()[:8], b"PERFILE2")
        self.assertEqual((folder / "out").stat().st_mode & 0o777, 0o600)
        self.assertEqual(sorted(os.listdir(folder)), ["link", "out"])


if __name__ == "__main__":
    unittest.main()

"""script prints perf script's lines: fields, side-band records, filters and JSON."""
import json
import re
import unittest

import support

APP = """
code /bin/app
    main:   mov x0, #2
    .Lloop: bl leaf
    .Lback: subs x0, x0, #1
            b.ne .Lloop
            svc #0
    leaf:   ret
"""
RUN = """
    start main
    atoms EE; address .Lback
    atoms EEE; address .Lback
    atoms N; exception call leaf
"""
ONE_THREAD = f"{APP}process 100 /bin/app\ntrace 100{RUN}"

# Three threads call a library, on two CPUs, one second apart.
TASKS = (("100", 0, 2), ("100/101", 1, 3), ("200", 1, 4))
THREE_THREADS = """
recording per-cpu cpus=2 kernel-clock
code /bin/app
    main:   blr x1
    .Lback: svc #0
    .Lend:  nop
code /lib/libx.so shared
    work:   ret
process 100 /bin/app
mmap2 100 /lib/libx.so at=0x801000
fork 100 100/101
fork 100 200
comm 200 other
""" + "".join(f"""
trace {task} cpu={cpu} since={second}000000000 time={second}000009000
    start main; timestamp {second}000001000
    atoms E; address work; atoms E; address .Lback; exception call .Lend
""" for task, cpu, second in TASKS)

SAMPLED = f"""
recording per-cpu callchains
{APP}
process 100 /bin/app
sample 100 leaf .Lback period=77
sample 100 main period=5
"""

SIDE_BAND = f"""
recording system-wide cpus=2 samples timestamps
{APP}
process 5 /bin/app
mmap 5 /bin/app
mmap2 5 /bin/app with-build-id
fork 5 5/6
comm 5/6 worker
switch-out 5 5/6 preempt
switch-in 5/6 5 cpu=1
switch-out 5/6 5 cpu=1
sample 5 leaf
lost 5 12
lost 5 3 samples
exit 5/6 parent=5
"""


def printed(fixture, *arguments):
    return support.etmdecode("script", *support.inputs(fixture), *arguments).stdout


class Lines(support.TestCase):
    def test_columns_are_as_wide_as_in_perf_6_12(self):
        fixture = self.fixture(THREE_THREADS)
        self.assertEqual(
            printed(fixture, "--tid", "101", "-S", "work", "-F", "+flags"),
            "             app     101 [001]     3.000001:          1 branches:u:   return        "
            "                   801000 work+0x0 (/lib/libx.so) =>           401004 main+0x4"
            " (/bin/app)\n")
        self.assertEqual(
            printed(fixture, "--tid", "101", "-S", "work", "--itrace=i1i", "--ns",
                    "-F", "pid,tid,time,ip,insn,insnlen,disasm"),
            "    100/101         3.000001000:            801000"
            " ilen: 4 insn: c0 03 5f d6\t\tret \n")

    def test_a_call_chain_takes_a_line_for_each_caller(self):
        fixture = self.fixture(SAMPLED)
        self.assertEqual(printed(fixture, "-F", "comm,ip,sym"),
                         "app \n\t          401014 leaf\n\t          401008 main\n\n"
                         "app \n\t          401000 main\n\n")
        self.assertEqual(support.script(fixture, "-F", "ip", "--max-stack", "1"),
                         ["401014", "401000"])

    def test_calls_and_returns_can_be_chosen(self):
        fixture = self.fixture(ONE_THREAD)
        for letters, expected in (("c", {"call"}), ("r", {"return"}), ("cr", {"call", "return"})):
            flags = support.script(fixture, f"--itrace={letters}", "-F", "flags")
            self.assertEqual({flag for flag in flags if not flag.startswith("tr ")}, expected)

    def test_offsets_count_from_the_start_of_the_binary(self):
        fixture = self.fixture(THREE_THREADS)
        self.assertEqual(support.script(fixture, "--tid=200", "--itrace=i1i", "-F", "ip,dso,dsoff"),
                         ["401000 (/bin/app+0x1000)", "801000 (/lib/libx.so+0x1000)",
                          "401004 (/bin/app+0x1004)"])

    def test_loss_gets_a_line_of_its_own(self):
        fixture = self.fixture(ONE_THREAD + " overflow")
        self.assertRegex(printed(fixture, "--itrace=e"),
                         r"\A instruction trace error type 1 time 0 cpu 0 pid 100 tid 100 ip \w+ "
                         r"code 2: .*overflow.*\n\Z")

    def test_names_cannot_drive_the_terminal(self):
        fixture = self.fixture(f"{APP}comm 100 '\x1b[2J'\nmmap2 100 /bin/app\n"
                               f"mmap2 100 /bin/app at=0x901000 'name=/x\x1b[1m'\n"
                               f"trace 100{RUN} resume 0x901000; atoms E")
        done = support.etmdecode(*support.inputs(fixture), "--show-mmap-events",
                                 "--show-task-events")
        self.assertNotIn("\x1b", done.stdout + done.stderr)
        self.assertIn(r"\x1b[2J", done.stdout)
        self.assertIn(r"/x\x1b[1m", done.stderr)

    def test_ipc_is_instructions_over_cycles(self):
        fixture = self.fixture(f"recording cycles{APP}process 100 /bin/app\ntrace 100\n"
                               " start main threshold=4; atoms E; cycles 8; atoms E\n"
                               " address .Lback; atoms N; exception call leaf")
        self.assertIn(" \t IPC: 0.25 (2/8) \n", printed(fixture, "--itrace=i1i", "-F", "ip,ipc"))

    @support.needs("aarch64-linux-gnu-addr2line")
    def test_source_lines_are_those_of_addr2line(self):
        demo = support.RECORDINGS / "demo"
        lines = support.lines(support.etmdecode(
            demo / "perf.data", "--symfs", demo / "sysroot", "--itrace=i1i", "-S", "main",
            "-F", "ip,dso,srcline", "--full-source-path").stdout)
        (address, binary), shown = lines[0].split(), lines[1]
        expected = support.run(["aarch64-linux-gnu-addr2line", "-e",
                                f"{demo}/sysroot{binary.strip('()')}", address]).stdout
        self.assertEqual(shown, expected.strip())

    def test_code_with_no_source_line_shows_its_place_in_the_binary(self):
        fixture = self.fixture(ONE_THREAD)
        self.assertEqual(support.script(fixture, "-S", "leaf", "-F", "ip,srcline")[:2],
                         ["401014", "app[401014]"])

    def test_an_empty_list_hides_a_type_of_event(self):
        self.assertEqual(printed(self.fixture(ONE_THREAD), "-F", "hw:"), "")


@support.needs_perf
class SameAsPerf(support.TestCase):
    def check(self, page, *commands):
        fixture = self.fixture(page)
        for command in commands:
            with self.subTest(command):
                expected = support.perf_script(fixture, *command.split())
                self.assertTrue(expected)
                self.assertEqual(support.script(fixture, *command.split()), expected)

    def test_fields_of_branches(self):
        self.check(ONE_THREAD, "", "-F +flags", "-F +pid", "-F -dso,+addr", "-F pid,tid,cpu",
                   "-F addr,sym", "-F ip,addr,dso", "-F ip,insnlen", "-F sw:comm", "-F hw:comm,ip",
                   "-F comm -F +ip", "-F +ip -F comm")

    def test_fields_of_instructions(self):
        self.check(ONE_THREAD, "--itrace=i1i", "--itrace=i3", "--itrace=i2ns -F period,event,ip",
                   "--itrace=i1i -F +addr", "--itrace=i1i -F ip,sym,insnlen,insn")

    def test_recorded_samples(self):
        self.check(SAMPLED, "-G", "-G --ns -F +pid", "-F comm,period,event", "-G -F ip,sym")

    def test_side_band_records(self):
        self.check(SIDE_BAND, *(f"--show-{kind}-events" for kind in ("mmap", "switch", "lost")),
                   "--show-task-events -F pid,tid,cpu,time")

    def test_header(self):
        def comparable(lines):
            """Without what perf 6.1 leaves out: names of numbers and BPF features, and zeros."""
            lines = [re.sub(r"\(null\) |BPF_\w+ ", "", line) for line in lines]
            lines = [re.sub(r"(?<=\d) \(\w+\)", "", line) for line in lines]
            return [re.sub(r", \w+ = 0\b(?!x)", "", line) for line in lines]

        fixture = self.fixture(SAMPLED)
        header = support.script(fixture, "--header-only")
        self.assertEqual(comparable(header),
                         comparable(support.perf_script(fixture, "--header-only")))
        self.assertEqual(support.script(fixture, "--header"), header + support.script(fixture))

    def test_filters_of_code(self):
        self.check(ONE_THREAD, "-S leaf", "-S leaf,main", "-S 0x401004", "--dsos app",
                   "--dsos /bin/app --itrace=i1i -S 401004 --addr-range 8")


class Filters(support.TestCase):
    def test_each_keeps_its_threads(self):
        fixture = self.fixture(THREE_THREADS)
        names = self.folder() / "names"
        names.write_text("nobody\nother\n")
        for arguments, expected in (
                (["-C", "1"], [101, 200]), (["--cpu", "0,5-9"], [100]),
                (["--pid", "100"], [100, 101]), (["--tid", "101,200"], [101, 200]),
                (["-c", "other"], [200]), (["-c", "oth"], []), (["-c", f"file://{names}"], [200]),
                (["-C", "1", "--pid", "100"], [101]),
                (["--time", "2.5,3.5"], [101]), (["--time", ",3.000001"], [100, 101]),
                (["--time", "3.000001001,"], [200]), (["--time", "1,2.1 4,"], [100, 200]),
                (["--time", "50%/1"], [100]), (["--time", "50%-70%,90%-100%"], [101, 200])):
            with self.subTest(arguments):
                lines = support.script(fixture, "-S", "work", "-F", "tid", *arguments)
                self.assertEqual([int(line) for line in lines], expected)

    def test_a_branch_goes_by_its_source(self):
        fixture = self.fixture(THREE_THREADS)
        self.assertEqual(support.script(fixture, "-d", "libx.so", "-F", "ip,addr,sym"),
                         ["801000 work => 401004 main"] * 3)


class Json(support.TestCase):
    def objects(self, page, *arguments):
        return [json.loads(line)
                for line in printed(self.fixture(page), "--json", *arguments).splitlines()]

    def test_a_branch_has_both_ends(self):
        start, call, *_ = self.objects(THREE_THREADS, "-F", "+flags,+pid")
        self.assertEqual(call, {
            "type": "branch", "comm": "app", "pid": 100, "tid": 100, "cpu": 0, "time": 2000001000,
            "period": 1, "event": "branches:u", "flags": "call",
            "ip": "0x401000", "sym": "main", "symoff": "0x0", "dso": "/bin/app",
            "addr": "0x801000", "addr_sym": "work", "addr_symoff": "0x0",
            "addr_dso": "/lib/libx.so"})
        self.assertEqual([start[key] for key in ("ip", "sym", "symoff", "dso")],
                         ["0x0", None, None, None])

    def test_the_manuals_example_is_real(self):
        manual = (support.ROOT / "docs/script.md").read_text()
        example = json.loads(manual.split("```json")[1].split("```")[0])
        self.assertIn(example, self.objects(ONE_THREAD, "-F", "-cpu"))

    def test_fields_choose_the_keys(self):
        leaf = self.objects(ONE_THREAD, "--itrace=i1il1", "-S", "leaf",
                            "-F", "insn,insnlen,disasm,brstacksym")[0]
        self.assertEqual(leaf, {
            "type": "instruction", "insn": "c0035fd6", "insnlen": 4, "disasm": "ret",
            "brstack": [{"from": "0x401004", "from_sym": "main", "from_symoff": "0x4",
                         "to": "0x401014", "to_sym": "leaf", "to_symoff": "0x0"}]})

    def test_a_recorded_sample_has_its_call_chain(self):
        self.assertEqual(self.objects(SAMPLED, "-F", "period,ip,sym")[0], {
            "type": "sample", "period": 77, "ip": "0x401014", "sym": "leaf",
            "callchain": [{"ip": "0x401014", "sym": "leaf"}, {"ip": "0x401008", "sym": "main"}]})

    def test_records_have_their_own_keys(self):
        shown = self.objects(SIDE_BAND + "round", "-F", "tid", *(
            f"--show-{kind}-events" for kind in ("mmap", "task", "switch", "lost", "round")))
        for expected in (
                {"tid": 5, "record": "FORK", "record_pid": 5, "record_tid": 6, "parent_pid": 5,
                 "parent_tid": 5},
                {"tid": 6, "record": "COMM", "record_pid": 5, "record_tid": 6, "name": "worker",
                 "exec": False},
                {"tid": 5, "record": "SWITCH_CPU_WIDE", "record_pid": 5, "record_tid": 5,
                 "out": True, "preempted": True, "other_pid": 5, "other_tid": 6},
                {"tid": 5, "record": "LOST", "lost": 12},
                {"record": "FINISHED_ROUND"}):
            self.assertIn({"type": "record", **expected}, shown)

    def test_an_error_names_its_cause(self):
        error, = self.objects(ONE_THREAD + " overflow", "--itrace=e")
        self.assertEqual((error["type"], error["tid"], error["cause"]), ("error", 100, "overflow"))


if __name__ == "__main__":
    unittest.main()

"""Trace goes to the thread, the CPU and the time at which it ran."""
import json
import unittest
from textwrap import dedent

import support

CODE = """
code /bin/app
    one:   svc #0
    two:   svc #0
    three: svc #0
    name:  mov x8, #167
           svc #0
    end:   ret
"""


class Threads(support.TestCase):
    def assert_lines(self, recording, page, fields, expected, *arguments):
        fixture = self.fixture(f"recording {recording}\n{CODE}{dedent(page)}")
        for engine in support.ENGINES:
            with self.subTest(recording, engine=engine):
                printed = support.script(fixture, "--itrace=i1i", "-F", f"{fields},ip,sym",
                                         "--strict", f"--engine={engine}", *arguments)
                words = [line.split() for line in printed]
                self.assertEqual([" ".join(w[:-2] + w[-1:]) for w in words], expected)

    MIGRATION = """
        process 100 /bin/app
        fork 100 100/101
        switch-in 100 cpu=1 time=1000009000
        switch-out 100 cpu=1 time=1000015000
        switch-in 100/101 cpu=1 time=1000019000
        switch-in 100 cpu=0 time=1000029000
        trace 100 cpu=0 no-start time=1000050000
            start three; timestamp 1000030000; exception call name
        trace 100/101 cpu=1 no-start time=1000060000
            start one tid=100; timestamp 1000010000; exception call two
            resume two tid=101; timestamp 1000020000; exception call three
        """

    def test_migrating_thread_is_named_by_context_vmid_or_switch_records(self):
        for source in "contextidr", "vmid", "none":
            self.assert_lines(f"system-wide cpus=2 kernel-clock switches tid-in={source}",
                              self.MIGRATION, "tid,cpu,time",
                              ["100 [001] 1.000010: one", "101 [001] 1.000020: two",
                               "100 [000] 1.000030: three"])

    def test_foreign_clock_orders_the_cpus_and_gives_the_next_aux_records_time(self):
        self.assert_lines("system-wide cpus=2 timestamps", self.MIGRATION, "tid,time",
                          ["100 1.000050: one", "101 1.000050: two", "100 1.000050: three"])

    def test_itrace_t_takes_timestamps_as_kernel_time(self):
        self.assert_lines("system-wide cpus=2 timestamps", self.MIGRATION, "time",
                          ["1.000010: one", "1.000020: two", "1.000030: three"], "--itrace=T")

    def test_itrace_z_ignores_timestamps(self):
        self.assert_lines("system-wide cpus=2 kernel-clock", self.MIGRATION, "tid",
                          ["100 three", "100 one", "101 two"], "--itrace=Z")

    def test_time_never_runs_backwards_on_a_cpu(self):
        self.assert_lines("per-cpu kernel-clock", """
            process 100 /bin/app
            trace 100 time=1000050000
                start one; timestamp 1000020000; exception call two
                resume two; timestamp 1000010000; exception call three
            """, "time", ["1.000020: one", "1.000020: two"])

    def test_fragment_with_no_timestamp_comes_after_its_threads_last(self):
        self.assert_lines("per-cpu cpus=2 kernel-clock", """
            process 100 /bin/app
            trace 100 time=1000010000
                start one; timestamp 1000005000; exception call two
            trace 100 cpu=1 time=1000020000
                start two; timestamp 1000015000; exception call three
            trace 100 time=1000030000
                start three; exception call name
            """, "time", ["1.000005: one", "1.000015: two", "1.000020: three"])

    def test_stamp_in_the_tick_of_a_switch_goes_to_the_new_thread(self):
        self.assert_lines(
            "system-wide kernel-clock switches tid-in=none time-shift=0 time-mult=40 time-zero=0",
            """
            process 100 /bin/app
            fork 100 100/101
            switch-in 100 time=1000009000
            switch-in 100/101 time=1000020017
            switch-in 100 time=1000030010
            trace 100/101 no-start time=1000060000
                start one; timestamp 25000250; exception call two; timestamp 25000251
                resume two; timestamp 25000500; exception call three; timestamp 25000550
                resume three; timestamp 25000600; exception call name; timestamp 25000601
                resume one; timestamp 25000750; exception call two; timestamp 25000750
            """, "tid", ["100 one", "101 two", "101 three", "100 one"])

    def test_reused_pid_has_its_own_name_and_code(self):
        self.assert_lines("system-wide kernel-clock", """
            code /bin/other
                other: svc #0
            process 100 /bin/app
            process 1 /bin/other
            itrace-start 100
            exit 100 time=1000015000
            fork 1 100 time=1000016000
            trace 100 no-start time=1000050000
                start one; timestamp 1000010000; exception call two; timestamp 1000011000
                resume other; timestamp 1000020000; exception call other+4
            """, "comm,tid", ["app 100 one", "other 100 other"])

    def test_new_name_holds_from_the_prctl_call(self):
        self.assert_lines("", """
            process 100 /bin/app
            itrace-start 100
            comm 100 worker
            trace 100 no-start
                start one; exception call two
                resume name; exception call end
                resume two; exception call three
            """, "comm", ["app one", "app name", "app name", "worker two"])

    def test_trace_before_the_first_comm_has_that_name(self):
        self.assert_lines("per-cpu timestamps", """
            mmap2 15328 /bin/app
            trace 15328
                start one; timestamp 5; exception call two
            comm 15328 late
            """, "comm", ["late one"])

    def test_thread_that_nothing_names_for_sure_is_reported(self):
        fixture = self.fixture("recording system-wide timestamps tid-in=none\n" + CODE + dedent("""
            process 100 /bin/app
            trace 100
                start one; timestamp 5; exception call two
            """))
        self.assertIn("not certain", support.etmdecode(*support.inputs(fixture)).stderr)

    def test_order_across_cpus_without_timestamps_is_said_to_be_unknown(self):
        fixture = self.fixture("recording system-wide cpus=2\n" + CODE + dedent(self.MIGRATION))
        self.assertIn("order of a thread's", support.etmdecode(*support.inputs(fixture)).stderr)

    def test_cycle_counts_give_ipc(self):
        fixture = self.fixture("""
            recording cycles
            code /bin/app
                main: nop
                      nop
                      b next
                next: b last
                last: ret
            process 100 /bin/app
            trace 100
                start main threshold=4; atoms E; cycles 6; atoms E; cycles 8; atoms E
            """)
        for engine in support.ENGINES:
            lines = support.script(fixture, "-F", "ip,ipc", f"--engine={engine}")
            self.assertEqual([line.partition("IPC: ")[2] for line in lines],
                             ["", "0.50 (3/6)", "0.12 (1/8)"])


class Strangers(support.TestCase):
    """The trace names a thread that has no COMM, FORK, MMAP or ITRACE_START."""
    APP = "code /bin/app\n main: nop\n svc #0\nprocess 100 /bin/app\n"
    RUN = "\n start main tid=555; exception call main+8"

    def decode(self, page, *options):
        done = support.etmdecode(*support.inputs(self.fixture(page + self.RUN)), "--itrace=i1i",
                                 "-F", "pid,tid,ip", *options)
        return support.lines(done.stdout), done.stderr

    def test_any_record_with_its_pid_gives_its_process(self):
        for words, records in (("per-cpu", "trace 100/555 no-start"),
                               ("system-wide switches", "switch-in 100/555\ntrace 100 no-start"),
                               ("system-wide switches", "switch-out 100 100/555\ntrace 100"),
                               ("system-wide samples", "sample 100/555 main\ntrace 100")):
            with self.subTest(records):
                printed, said = self.decode(f"recording {words}\n{self.APP}{records}")
                self.assertEqual(printed[-2:], ["100/555 401000", "100/555 401004"])
                self.assertEqual(said, "")

    def test_trace_of_one_threads_turn_is_that_threads_and_a_note_says_so(self):
        for words in ("tid-in=contextidr", "per-cpu"):
            for engine in support.ENGINES:
                with self.subTest(words, engine=engine):
                    printed, said = self.decode(f"recording {words}\n{self.APP}trace 100",
                                                "--engine", engine)
                    self.assertEqual(printed, ["100/100 401000", "100/100 401004"])
                    self.assertIn("thread IDs that no record has", said)

    def test_without_evidence_the_loss_has_its_own_cause(self):
        page = f"recording system-wide\n{self.APP}trace 100"
        for engine in support.ENGINES:
            printed, said = self.decode(page, "--engine", engine)
            self.assertEqual(printed, [])
            self.assertRegex(said, "which process the thread is in: .*--switch-events")
            self.assertNotIn("as root", said)
        summary = support.etmdecode("info", "--json", self.fixture(page + self.RUN).data)
        self.assertEqual([bucket["name"] for bucket in json.loads(summary.stdout)["buckets"]
                          if bucket["lost"]], ["unknown_thread"])


if __name__ == "__main__":
    unittest.main()

"""Trace that names no thread, or whose clock is unknown, still goes to the thread that ran it."""
import json
import unittest
from textwrap import dedent

import support

CODE = """
code /bin/app
    spawn:  mov x8, #220
            svc #0
    child:  mov x8, #64
            svc #0
    one:    mov x8, #64
            svc #0
    two:    mov x8, #64
            svc #0
    three:  mov x8, #64
            svc #0
    wait:   mov x8, #64
            svc #0
    woken:  b wait
    handler: mov x8, #139
            svc #0
    end:    ret
"""
THREADS = "process 100 /bin/app\ncomm 100/101 second\ncomm 100/102 third\n"
CONTAINER = "per-cpu switches tid-in=none"


def call(function):
    """A stay in user space, from a function to its system call."""
    return f"resume {function}; exception call {function}+8;"


class Attribution(support.TestCase):
    def decode(self, recording, page, *options, code=CODE + THREADS, fields="tid"):
        """Each stay in a function, as `tid function`, and what was said."""
        fixture = self.fixture(f"recording {recording}\n{code}{dedent(page)}")
        results = []
        for engine in support.ENGINES:
            done = support.etmdecode(*support.inputs(fixture), "--itrace=i1i", "-F",
                                     f"{fields},ip,sym", f"--engine={engine}", *options)
            stays = []
            for words in map(str.split, support.lines(done.stdout)):
                if stays[-1:] != [stay := " ".join(words[:-2] + words[-1:])]:
                    stays.append(stay)
            results.append((stays, done.stderr))
        self.assertEqual([stays for stays, _ in results], [results[0][0]] * len(results))
        return results[0]

    def assert_certain(self, recording, page, expected, *options, **more):
        self.assertEqual(self.decode(recording, page, *options, **more), (expected, ""))

    def switches(self, tids, packets):
        first, *later = (f"100/{tid}" for tid in tids)
        records = [f"itrace-start {first}", *(f"switch-in {task}" for task in later)]
        return "\n".join([*records, f"trace 100/{tids[-1]} no-start", f"  sync; {packets}"])


class SwappedContexts(Attribution):
    """Related threads pass the trace unit on at a switch, so one AUX record covers them all."""
    STAMPED = """
        itrace-start 100/101 time=1000020000
        switch-in 100 time=1000030000
        trace 100 no-start time=1000040000
            start wait; timestamp 1000021000; exception call woken
            resume woken; timestamp 1000031000; atoms E; exception call woken
        """

    def test_timestamp_behind_the_resume_names_the_thread_where_both_wait_alike(self):
        for clock in "kernel-clock", "timestamps time-conv":
            with self.subTest(clock):
                self.assert_certain(f"{CONTAINER} {clock}", self.STAMPED,
                                    ["101 wait", "100 woken", "100 wait"])

    def test_switch_records_without_a_cpu_take_that_of_their_event(self):
        self.assert_certain(f"{CONTAINER} kernel-clock id-index", self.STAMPED,
                            ["101 wait", "100 woken", "100 wait"])

    def test_context_id_that_does_not_follow_the_switches_is_set_aside(self):
        stays, said = self.decode("per-cpu switches kernel-clock", self.STAMPED)
        self.assertEqual(stays, ["101 wait", "100 woken", "100 wait"])
        self.assertIn("taken from the switch records", said)

    def test_without_timestamps_a_switch_is_where_the_code_does_not_go_on(self):
        page = self.switches([101, 100], call("one") + call("two") + call("child") + call("one"))
        self.assert_certain(CONTAINER, page, ["101 one", "101 two", "100 child", "100 one"])

    def test_turn_with_no_user_code_is_found_by_where_each_thread_stopped(self):
        stays = ["100 one", "101 three", "102 child", "100 two", "102 one", "101 wait", "100 three"]
        page = self.switches([100, 101, 102, 100, 101, 102, 101, 100],
                             "".join(call(stay.split()[1]) for stay in stays))
        self.assert_certain(CONTAINER, page, stays)

    def test_new_thread_starts_behind_the_call_that_made_it(self):
        page = "itrace-start 100\nfork 100 100/103\nswitch-in 100/103\n" + dedent(f"""
            trace 100/103 no-start
                start spawn; exception call child; {call("child")} {call("one")}
            """)
        self.assert_certain(CONTAINER, page, ["100 spawn", "103 child", "103 one"])

    def test_return_from_a_signal_handler_is_no_switch(self):
        page = self.switches([101, 100], "resume handler; exception call end;"
                             + call("two") + call("one"))
        self.assert_certain(CONTAINER, page, ["101 handler", "101 two", "100 one"])

    def test_switch_that_nothing_places_is_reported(self):
        page = self.switches([101, 100], call("one") + call("two") + call("three"))
        _, said = self.decode(CONTAINER, page)
        self.assertRegex(said, "the thread of 6 instructions .*not certain.*PID namespace")

    def test_span_that_one_thread_starts_and_another_stops_is_reported_without_switches(self):
        _, said = self.decode("per-cpu tid-in=none", f"""
            itrace-start 100/101
            trace 100 no-start
                sync; {call("one")}
            """)
        self.assertIn("not certain", said)

    def test_many_switches_in_one_span(self):
        tids = [100, 101] * 100
        page = self.switches(tids, (call("child") + call("three")) * 100)
        self.assert_certain(CONTAINER, page, ["100 child", "101 three"] * 100)


class SharedSink(Attribution):
    """With --per-thread, one thread's ring takes in what other CPUs trace meanwhile."""

    def page(self, *others):
        starts = "".join(f"itrace-start 100/{tid} cpu=1\n" for tid in others)
        return f"itrace-start 100\n{starts}" + dedent(f"""
            trace 100 no-start
                sync; {call("one")}
                cpu 1; sync; {call("three")} {call("child") if others[1:] else ""}
            """)

    def test_trace_id_leads_to_the_thread_that_started_on_that_cpu(self):
        self.assert_certain("cpus=2 tid-in=none", self.page(101), ["100 one", "101 three"])

    def test_thread_that_wrote_its_own_aux_record_is_ruled_out(self):
        earlier = f"trace 100/102 cpu=1\n  sync; {call('two')}\n"
        stays, said = self.decode("cpus=2 tid-in=none", earlier + self.page(101))
        self.assertEqual((sorted(stays), said), (["100 one", "101 three", "102 two"], ""))

    def test_order_of_a_threads_trace_in_two_rings_is_said_to_be_unknown(self):
        earlier = f"trace 100/101 cpu=1\n  sync; {call('two')}\n"
        _, said = self.decode("cpus=2 tid-in=none", earlier + self.page(101))
        self.assertIn("the order of each one's trace is unknown", said)

    def test_two_threads_on_that_cpu_go_by_the_times_of_their_starts(self):
        self.assert_certain("cpus=2 tid-in=none record-times", self.page(101, 102),
                            ["100 one", "101 three", "102 child"])

    def test_two_threads_on_that_cpu_are_reported_without_times(self):
        _, said = self.decode("cpus=2 tid-in=none", self.page(101, 102))
        self.assertIn("the thread of 4 instructions", said)


class UnknownClock(Attribution):
    HEAD = f"recording per-cpu timestamps time-conv\n{CODE}{THREADS}"

    def info(self, first, last, until=1000040000):
        fixture = self.fixture(self.HEAD + dedent(f"""
            trace 100 since=1000020000 time={until}
                start one; timestamp {first}; exception call two
                resume two; timestamp {last}; exception call three
            """))
        summary = json.loads(support.etmdecode("info", "--json", *support.inputs(fixture)).stdout)
        screen = support.etmdecode("info", *support.inputs(fixture)).stdout
        self.assertEqual(summary["time_source"], "records")
        self.assertEqual(summary["kernel_timestamps"], "--itrace=T" in screen)
        return summary["kernel_timestamps"]

    def test_timestamps_within_their_records_are_the_kernels_counter(self):
        self.assertTrue(self.info(1000021000, 1000039000))

    def test_timestamp_before_the_start_or_after_the_stop_is_another_clocks(self):
        self.assertFalse(self.info(1000019000, 1000039000))
        self.assertFalse(self.info(1000021000, 1000041000))

    def test_timestamps_far_from_both_records_prove_nothing(self):
        self.assertFalse(self.info(3000000000, 4000000000, until=9000000000))

    def test_filter_by_time_says_how_to_get_true_times(self):
        page = "trace 100 since=1000020000 time=1000040000\n  start one; timestamp 1000021000"
        for options, told in ((), True), (("--itrace=T",), False):
            fixture = self.fixture(self.HEAD + page)
            done = support.etmdecode(*support.inputs(fixture), "--time=1,2", *options)
            self.assertEqual("pass --itrace=T for true times" in done.stderr, told)

    def test_each_slice_of_a_long_span_is_bounded_by_its_timestamps(self):
        """Nothing else tells where another thread renamed this one."""
        stays = (f"sync; resume one; timestamp {1000020000 + 1000 * n}; exception call two; "
                 f"timestamp {1000020100 + 1000 * n}" for n in range(1500))
        fixture = self.fixture("\n".join([
            "recording system-wide timestamps time-conv", CODE + THREADS,
            "itrace-start 100 time=1000019000", "comm 100 later time=1000920500",
            "trace 100 no-start time=1001600000", *(f"  {stay}" for stay in stays)]))
        for options in ["-j1"], ["-j4"], ["--engine=verify"]:
            names = support.script(fixture, "--itrace=i1i", "-F", "comm", "--strict", *options)
            self.assertEqual(names, ["app"] * 2 * 901 + ["later"] * 2 * 599)


class NamesInTheKernel(Attribution):
    CODE = CODE + dedent("""
        code /boot/vmlinux at=0xffff800008000000
            _text:  nop
            enter:  br x1
            loader: br x1
            leave:  eret
        mmap-kernel /boot/vmlinux
        comm 100 perf-exec
        itrace-start 100 time=1000020000
        comm 100 app exec time=1000026000
        mmap2 100 /bin/app
        """)

    def names(self, start, entry):
        stamps = [f"timestamp {start + 2000 * n}" for n in range(4)]
        page = f"""
            trace 100 no-start time=1000040000
                start enter el=1; {stamps[0]}; atoms E; address loader; {stamps[1]}; atoms E
                address {entry}; {stamps[2]}; atoms E; exception-return
                address-context one el=0; {stamps[3]}; exception call two
            """
        return self.decode("kernel per-cpu timestamps time-conv", page, code=self.CODE,
                           fields="comm")

    def test_name_changes_at_the_time_of_the_exec(self):
        (*before, _, after), said = self.names(1000021000, "leave")
        self.assertEqual((before, after, said),
                         (["perf-exec enter", "perf-exec loader"], "app one", ""))

    def test_user_code_has_the_new_name_behind_kernel_code_that_is_not_mapped(self):
        stays, said = self.names(1, "0xffffffffff5f6000")
        self.assertEqual(stays[-1], "app one")
        self.assertNotIn("not certain", said)


if __name__ == "__main__":
    unittest.main()

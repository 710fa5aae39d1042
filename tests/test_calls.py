"""calls, --last, --before and call chains, on recordings that state each case."""
import unittest

import support
from call_text import call_lines, folded, indented

CODE = """
code /bin/app
    main:    bl outer
    .Lmain:  bl leaf
    .Lend:   svc #0
    outer:   nop
             bl inner
    .Louter: ret
    inner:   nop
    .Lmid:   bl leaf
    .Linner: ret
    leaf:    nop
    .Lleaf:  ret
    handler: ret
process 100 /bin/app
"""
RUN = """
trace 100
    start main; atoms EEEE; address .Linner; atoms E; address .Louter; atoms E; address .Lmain
    atoms EE; address .Lend; exception call outer
"""
TREE = """
    main { (already running)
      outer {
        inner {
          leaf
        } inner
      } outer
      leaf
    } main (unfinished)
    """

KERNEL = """
recording kernel directory
code /vmlinux at=0xffff800008010000
    _text:    nop
    vectors:  bl serve
    .Lserved: eret
    serve:    nop
    .Lserve:  ret
mmap-kernel /vmlinux
kcore /vmlinux
""" + CODE

LIBRARY = """
code /lib/libx.so at=0x801000 shared absent
    sort: ret
code /bin/app
    main:    bl outer
             svc #0
    outer:   blr x1
    .Lback:  bl compare
    .Lagain: svc #0
    compare: ret
process 100 /bin/app
mmap2 100 /lib/libx.so
trace 100
    start main; atoms EE; address sort; atoms EEN; address compare; atoms E; address sort
    atoms NE; address .Lback; atoms EE; address .Lagain; exception call compare
"""


class Trees(support.TestCase):
    def assert_calls(self, page, expected, *arguments):
        self.assertEqual(call_lines(self.fixture(page), *arguments), indented(expected))

    def test_the_closing_line_has_the_instructions_of_the_call_and_its_callees(self):
        printed = support.etmdecode("calls", *support.inputs(self.fixture(CODE + RUN))).stdout
        self.assertEqual(support.lines(printed), [
            "# comm tid instructions function", "app 100 main { (already running)",
            "app 100 outer {", "app 100 inner {", "app 100 2 leaf", "app 100 5 } inner",
            "app 100 8 } outer", "app 100 2 leaf", "app 100 13 } main (unfinished)"])

    def test_a_call_lasts_from_one_timestamp_to_another(self):
        fixture = self.fixture("recording per-cpu kernel-clock\n" + CODE + """
trace 100
    start .Lmain; timestamp 1000005000; atoms EE; address .Lend; timestamp 1000005700
    exception call outer
""")
        printed = support.etmdecode("calls", *support.inputs(fixture)).stdout
        self.assertEqual(support.lines(printed)[2], "app 100 1.000005000 700 2 leaf")

    def test_script_call_trace_is_the_same(self):
        inputs = support.inputs(self.fixture(CODE + RUN))
        self.assertEqual(support.etmdecode("script", "--call-trace", "--depth=2", *inputs).stdout,
                         support.etmdecode("calls", "--depth=2", *inputs).stdout)
        for options in (["--call-trace", "--json"], ["--call-trace", "-F", "ip"], ["--depth=1"]):
            self.assertIn("--call-trace",
                          support.etmdecode("script", *options, *inputs, status=2).stderr)

    def test_depth_keeps_the_outer_levels(self):
        self.assert_calls(CODE + RUN, """
            main { (already running)
              outer
              leaf
            } main (unfinished)
            """, "--depth", "2")

    def test_a_symbol_filter_keeps_the_depth(self):
        self.assertEqual(call_lines(self.fixture(CODE + RUN), "-S", "leaf"),
                         ["      leaf", "  leaf"])

    def test_callers_open_first_when_the_trace_begins_deep(self):
        page = CODE + """
trace 100
    start leaf; atoms E; address .Linner; atoms E; address .Louter; atoms E; address .Lmain
    atoms EE; address .Lend; exception call outer
"""
        self.assert_calls(page, """
            main { (already running)
              outer { (already running)
                inner { (already running)
                  leaf (already running)
                } inner
              } outer
              leaf
            } main (unfinished)
            """)
        self.assertEqual(folded(self.fixture(page)), {
            "main": 2, "main;leaf": 2, "main;outer": 1, "main;outer;inner": 1,
            "main;outer;inner;leaf": 2})

    def test_an_interrupt_or_a_migration_changes_nothing(self):
        self.assert_calls("recording per-cpu cpus=2 kernel-clock\n" + CODE + """
trace 100 cpu=1
    start main; timestamp 1000005000; atoms EE; exception irq inner
trace 100 cpu=0
    start inner; timestamp 1000006000; atoms EE; address .Linner; exception irq .Linner
    resume .Linner; atoms E; address .Louter; atoms E; address .Lmain
    atoms EE; address .Lend; exception call outer
""", TREE)

    def test_no_stack_spans_a_loss(self):
        self.assert_calls(CODE + """
trace 100
    start main; atoms EE; overflow
    start leaf; atoms E; address .Lend; exception call outer
""", """
            main { (already running)
              outer (trace lost)
            } main (trace lost)
            main { (already running)
              leaf (already running)
            } main (unfinished)
            """)

    def test_the_stack_outlives_a_call_into_a_missing_library_that_calls_back(self):
        self.assert_calls(LIBRARY, """
            main { (already running)
              outer {
                [untraced] {
                  compare
                } [untraced]
                compare
              } outer (unfinished)
            } main (unfinished)
            """)

    def test_longjmp_into_a_missing_library_unwinds_to_it(self):
        code = LIBRARY.replace("compare: ret", "compare: bl longjmp\n    longjmp: br x30")
        self.assert_calls(code.split("trace 100")[0] + """
trace 100
    start outer; atoms E; address sort; atoms E; address compare; atoms EE; address sort
    atoms E; address .Lback; atoms E; exception irq compare
""", """
            outer { (already running)
              [untraced] {
                compare {
                  longjmp (unwound)
                } compare (unwound)
              } [untraced]
              compare (unfinished)
            } outer (unfinished)
            """)

    def test_a_call_out_of_the_address_filter(self):
        self.assert_calls(CODE + """
trace 100
    start main; atoms E; resume .Lmain; atoms EE; address .Lend; exception call outer
""", """
            main { (already running)
              [untraced]
              leaf
            } main (unfinished)
            """)

    def test_exceptions_into_a_traced_kernel_nest(self):
        self.assert_calls(KERNEL + """
trace 100
    start .Lmain; atoms E; exception irq .Lleaf
    address-context vectors el=1; atoms E; exception irq .Lserve
    address vectors; atoms EE; address .Lserved; atoms E; address .Lserve
    atoms E; address .Lserved; atoms E; address-context .Lleaf el=0
    atoms E; address .Lend; exception call outer
""", """
            main { (already running)
              leaf {
                vectors { (exception)
                  serve {
                    vectors { (exception)
                      serve
                    } vectors
                  } serve
                } vectors
              } leaf
            } main (unfinished)
            """)

    def test_a_trace_that_begins_in_the_kernel_returns_to_the_program(self):
        self.assert_calls(KERNEL + """
trace 100
    start serve el=1; atoms E; address .Lserved; atoms E; address-context .Lend el=0
    exception call outer
""", """
            main { (already running)
              vectors { (already running)
                serve (already running)
              } vectors
            } main (unfinished)
            """)

    def test_the_depth_limits_are_said(self):
        fixture = self.fixture("code /bin/app\n    dive: bl dive\nprocess 100 /bin/app\n"
                               "trace 100\n    start dive; atoms " + "E" * 250010)
        done = support.etmdecode("export", "--format=folded", *support.inputs(fixture))
        self.assertIn("thread 100 went more than 250000 calls deep", done.stderr)
        self.assertIn("more than 2000 calls deep is counted in one frame", done.stderr)
        self.assertEqual(done.stdout.splitlines()[-1], "dive;" * 2000 + "[deeper] 248000")


class Windows(support.TestCase):
    def test_last_is_the_end_of_each_threads_samples(self):
        recording = support.checked_in("threads")
        for samples in (["--itrace=b"], ["--itrace=i7il4"], ["--itrace=i1i", "-S", "is_prime"]):
            options = [*samples, "-F", "tid,ip,sym" + ",brstack" * ("l" in samples[0][8:])]
            lines = support.script(recording, *options)
            tids = [line.split()[0] for line in lines]
            newest = sorted(at for tid in set(tids)
                            for at in [at for at, own in enumerate(tids) if own == tid][-5:])
            self.assertEqual(support.script(recording, *options, "--last", "5"),
                             [lines[at] for at in newest])

    def test_before_ends_with_the_first_hit_of_a_symbol_or_an_address(self):
        fixture = self.fixture(CODE + RUN)
        self.assertEqual(support.executed(fixture, "--before", "leaf", "--last", "3"),
                         ["inner+0x0", "inner+0x4", "leaf+0x0"])
        self.assertEqual(support.executed(fixture, "--before", "0x401010"),
                         ["main+0x0", "outer+0x0", "outer+0x4"])
        self.assertEqual(support.script(fixture, "--before=leaf", "--last=1", "-F", "ip,addr,sym"),
                         ["40101c inner => 401024 leaf"])

    def test_before_shows_only_the_thread_that_hit(self):
        lines = support.script(support.checked_in("threads"), "--before", "work", "-F", "tid,ip")
        self.assertEqual({line.split()[0] for line in lines}, {"1001"})

    def test_before_what_never_ran_is_an_error(self):
        for command in ("script", "calls"):
            done = support.etmdecode(command, *support.inputs(self.fixture(CODE + RUN)),
                                     "--before", "handler", status=2)
            self.assertIn("handler is not in the trace", done.stderr)
            self.assertEqual(done.stdout, "")

    def test_the_last_calls_come_after_the_calls_that_were_open(self):
        self.assertEqual(call_lines(self.fixture(CODE + RUN), "--last", "2"), [
            "main { (already running)", "  outer {", "# lines left out: 3", "  } outer", "  leaf"])

    def test_the_calls_before_a_function_are_its_stack(self):
        self.assertEqual(call_lines(self.fixture(CODE + RUN), "--before", "leaf", "--last", "1"),
                         ["main { (already running)", "  outer {", "    inner {", "      leaf {"])


class Chains(support.TestCase):
    def test_g_gives_instruction_samples_the_return_addresses(self):
        self.assertEqual(
            support.script(self.fixture(CODE + RUN), "--itrace=i6ig", "-F", "ip,sym,symoff")[:4],
            ["401024 leaf+0x0", "401020 inner+0x8", "401014 outer+0x8", "401004 main+0x4"])


if __name__ == "__main__":
    unittest.main()

"""calls, --last, --before and call chains, on recordings that state each case."""
import unittest

import support
from call_text import call_lines, folded, indented, json_lines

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

    def test_a_graph_function_brings_what_it_calls(self):
        self.assert_calls(CODE + RUN, "inner {\n  leaf\n} inner", "--graph-function=inner,handler")
        self.assert_calls(CODE + RUN, "outer {\n  inner\n} outer", "--graph-function=outer",
                          "--depth=2")

    def test_call_sites_and_returns_on_their_own_lines(self):
        fixture = self.fixture(CODE + RUN)
        options = ("--call-ret-trace", "--call-sites", "-S", "leaf")
        self.assertEqual(call_lines(fixture, *options), [
            "      leaf { <- inner+0x4", "      } leaf", "  leaf { <- main+0x4", "  } leaf"])
        self.assertEqual(support.etmdecode("script", *support.inputs(fixture), *options).stdout,
                         support.etmdecode("calls", *support.inputs(fixture), *options).stdout)

    def test_a_callback_from_untraced_code_has_no_site(self):
        self.assertEqual([line["site"] and line["site"]["symbol"] for line in
                          json_lines(self.fixture(LIBRARY), "--call-sites", "-S", "compare")],
                         [None, "outer"])

    def test_json_has_a_line_for_each_of_the_text(self):
        lines = json_lines(self.fixture(CODE + RUN), "--depth=2")
        self.assertEqual(
            [(line["type"], line["depth"], line["function"], line.get("end"),
              line.get("instructions")) for line in lines],
            [("enter", 0, "main", None, None), ("call", 1, "outer", "returned", 8),
             ("call", 1, "leaf", "returned", 2), ("leave", 0, "main", "unfinished", 13)])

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

    def test_an_interrupt_or_a_migration_leaves_the_tree_as_it_is(self):
        self.assert_calls("recording per-cpu cpus=2 kernel-clock\n" + CODE + """
trace 100 cpu=1
    start main; timestamp 1000005000; atoms EE; exception irq inner
trace 100 cpu=0
    start inner; timestamp 1000006000; atoms EE; address .Linner; exception irq .Linner
    resume .Linner; atoms E; address .Louter; atoms E; address .Lmain
    atoms EE; address .Lend; exception call outer
""", TREE, "--itrace=Z")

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

    def test_so_does_one_that_comes_before_a_handler_has_run(self):
        self.assert_calls(KERNEL + """
trace 100
    start .Lmain; atoms E; exception irq .Lleaf; address-context vectors el=1
    exception irq vectors; address .Lserved; atoms E; address vectors
    atoms EE; address .Lserved; atoms E; address-context .Lleaf el=0
    atoms E; address .Lend; exception call outer
""", """
            main { (already running)
              leaf {
                vectors { (exception)
                  vectors (exception)
                  serve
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


class Crashes(support.TestCase):
    CODE = """
code /lib/libx.so at=0x801000 shared absent
    sort: ret
code /bin/app
    direct:   bl victim
    indirect: blr x1
    .Lback:   svc #0
    tail:     b victim
    smashed:  ret
    victim:   ldr x0, [x0]
    .Lsecond: ldr x0, [x0]
              ret
    handler:  svc #0
process 100 /bin/app
mmap2 100 /lib/libx.so
trace 100
    start """
    NULL_CALL = "indirect; atoms E; address 0; exception instruction-fault 0"
    CASES = {
        "direct; atoms E; exception data-fault victim":
            ("call 401000 direct => 401014 victim", "  victim {"),
        "direct; atoms E; exception data-fault .Lsecond":
            ("call 401000 direct => 401014 victim", "  victim {"),
        "indirect; atoms E; address victim; exception trap victim":
            ("call 401004 indirect => 401014 victim", "  victim {"),
        "tail; atoms E; exception data-fault victim":
            ("jmp 40100c tail => 401014 victim", "victim { (tail call)"),
        NULL_CALL:
            ("call 401004 indirect => 0 [unknown]", "  [unmapped 0x0] {"),
        "indirect; atoms E; exception instruction-fault 0xdead0 at-target":
            ("call 401004 indirect => dead0 [unknown]", "  [unmapped 0xdead0] {"),
        "smashed; atoms E; address 0x41414140; exception instruction-fault 0x41414140":
            ("return 401010 smashed => 41414140 [unknown]", "[unmapped 0x41414140] { (tail call)"),
    }
    FIELDS = ("-F", "flags,ip,addr,sym")

    def test_the_last_line_says_where_the_last_branch_went(self):
        for packets, (branch, call) in self.CASES.items():
            fixture = self.fixture(self.CODE + packets)
            for engine in support.ENGINES:
                with self.subTest(packets, engine=engine):
                    options = ("--engine", engine, "--last", "1")
                    self.assertEqual(support.script(fixture, *self.FIELDS, *options), [branch])
                    self.assertEqual(call_lines(fixture, *options)[-1], call)

    @support.needs_perf
    def test_plain_script_leaves_that_branch_out_as_perf_does(self):
        for packets in self.CASES:
            with self.subTest(packets):
                fixture = self.fixture(self.CODE + packets)
                self.assertEqual(support.script(fixture, *self.FIELDS),
                                 support.perf_script(fixture, "--itrace=b", *self.FIELDS))

    def test_a_handler_of_the_crash_comes_after_the_call(self):
        fixture = self.fixture(f"{self.CODE}{self.NULL_CALL}; resume handler; "
                               "exception call handler+4")
        self.assertEqual(support.script(fixture, *self.FIELDS, "--before=handler", "--last=3"), [
            "call 401004 indirect => 0 [unknown]", "tr end int 401004 indirect => 0 [unknown]",
            "tr strt 0 [unknown] => 401020 handler"])
        self.assertEqual(call_lines(fixture, "--last", "3"), [
            "indirect { (already running)", "  [unmapped 0x0] {", "    handler { (signal)"])

    def test_before_takes_an_instruction_that_faulted(self):
        for place, stop in (("victim", "victim"), ("0x401018", ".Lsecond")):
            fixture = self.fixture(f"{self.CODE}direct; atoms E; exception data-fault {stop}")
            self.assertEqual(support.script(fixture, *self.FIELDS, "--before", place)[-1],
                             "call 401000 direct => 401014 victim")
            self.assertEqual(call_lines(fixture, "--before", place)[-1], "  victim {")

    def test_a_crash_in_a_missing_binary_is_in_an_untraced_call(self):
        fixture = self.fixture(
            self.CODE + "indirect; atoms E; address sort; atoms EN; exception data-fault sort")
        self.assertEqual(call_lines(fixture, "--last", "1")[-1], "  [untraced] {")

    def test_a_page_fault_at_the_target_does_not_repeat_the_call(self):
        for target, name in (("victim", "victim"), ("sort", "[untraced]"),
                             ("0xdead0", "[unmapped 0xdead0]")):
            fixture = self.fixture(
                f"{self.CODE}indirect; atoms E; address {target}; "
                f"exception instruction-fault {target}; resume {target}; atoms E; "
                "address .Lback; exception call tail")
            self.assertEqual(call_lines(fixture), [
                "indirect { (already running)", f"  {name}", "} indirect (unfinished)"])

    def test_a_fault_at_once_in_a_missing_binary_is_in_an_untraced_call(self):
        fixture = self.fixture(
            self.CODE + "indirect; atoms E; address sort; exception data-fault sort")
        self.assertEqual(call_lines(fixture, "--last", "1")[-1], "  [untraced] {")

    def test_an_interrupt_before_the_fault_does_not_hide_the_call(self):
        fixture = self.fixture(self.CODE + "indirect; atoms E; address victim; "
                               "exception irq victim; resume victim; exception data-fault victim")
        self.assertEqual(call_lines(fixture, "--last", "1")[-1], "  victim {")

    def test_a_page_fault_on_leaving_the_address_filter_keeps_the_stack(self):
        fixture = self.fixture(
            self.CODE + "indirect; atoms E; address victim; exception instruction-fault victim; "
            "resume .Lback; exception call tail")
        self.assertEqual(call_lines(fixture), [
            "indirect { (already running)", "  victim", "} indirect (unfinished)"])

    def test_a_page_fault_on_a_return_to_generated_code_is_no_wild_return(self):
        callback = "atoms E; address victim; atoms E; address 0xdead4; "
        for fault in ("data-fault", "instruction-fault"):
            fixture = self.fixture(
                f"{self.CODE}indirect; atoms E; address 0xdead0; {callback}"
                f"exception {fault} 0xdead4; resume 0xdead4; {callback}"
                "atoms E; address .Lback; exception call tail")
            self.assertEqual(folded(fixture), {"indirect": 2, "indirect;[untraced];victim": 6})

    def test_a_page_fault_in_a_plugin_is_not_put_in_the_one_that_replaces_it(self):
        fixture = self.fixture("""
code /lib/red.so at=0x801000 shared
    red:   cbz x0, .Lred
    .Lred: ret
code /lib/blue.so at=0x801000 shared
    blue:  ret
code /bin/app
    main:   blr x1
    .Lback: svc #0
    .Lnext: nop
process 100 /bin/app
mmap2 100 /lib/red.so
itrace-start 100
mmap2 100 /lib/blue.so
trace 100 no-start
    start main; atoms E; address red; exception instruction-fault red
    resume red; atoms NE; address .Lback; exception call .Lnext
""")
        self.assertEqual(call_lines(fixture),
                         ["main { (already running)", "  red", "} main (unfinished)"])
        self.assertNotIn("blue", " ".join(support.script(fixture, "--last", "9")))
        support.script(fixture, "--before", "blue", status=2)

    def test_the_last_branch_of_a_program_that_crashed_is_the_truths(self):
        recording = support.checked_in("crash")
        *_, caller, victim = recording.rows()
        self.assertEqual(
            support.script(recording, "--last", "1", "-F", "ip,addr"),
            [f"{caller.address + 4 * (caller.instructions - 1):x} => {victim.address:x}"])


class Chains(support.TestCase):
    def test_g_gives_instruction_samples_the_return_addresses(self):
        self.assertEqual(
            support.script(self.fixture(CODE + RUN), "--itrace=i6ig", "-F", "ip,sym,symoff")[:4],
            ["401024 leaf+0x0", "401020 inner+0x8", "401014 outer+0x8", "401004 main+0x4"])


if __name__ == "__main__":
    unittest.main()

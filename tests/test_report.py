"""report, against what programs executed."""
import json
import struct
import unittest
from collections import Counter

import profiles
import support
from fixtures.toolchain import stock_program

RECURSIVE = """
recording cycles
code /bin/app
    main:    nop
             bl down
    .Lmain:  svc #0
    down:    cbz x0, .Lout
             bl down
    .Lout:   bl leaf
    .Ldone:  ret
    leaf:    nop
             ret
process 100 /bin/app
trace 100
"""
LEAVE_TWICE = """
    atoms EE; address .Ldone; atoms E; address .Lout
    atoms EE; address .Ldone; atoms E; address .Lmain; exception call down
"""


def report(recording, *arguments):
    return json.loads(
        support.etmdecode("report", *support.inputs(recording), "--json", *arguments).stdout)


def column(recording, name, key, *arguments):
    return {row[key]: row[name] for row in report(recording, *arguments)["rows"]}


def totals(recording, key):
    counts = Counter()
    for row in recording.rows():
        counts[key(row)] += row.instructions
    return +counts


def inclusive_by_replay(recording):
    """For one thread with plain calls, tail calls and returns: by function, and by instruction."""
    functions, callers, stack, sites = Counter(), [], [], []
    for row in recording.rows():
        functions.update(dict.fromkeys([*stack, row.names[0]], row.instructions))
        callers += [(*sites, row.link_address + 4 * n) for n in range(row.instructions)]
        if row.end.endswith("call") and row.end != "syscall":
            stack.append(row.names[0])
            sites.append(callers[-1][-1])
        elif row.end == "return":
            stack.pop()
            sites.pop()
    return functions, callers


class Rows(support.TestCase):
    def test_self_counts_are_what_ran(self):
        for name in "demo", "threads", "exec":
            recording = support.checked_in(name)
            with self.subTest(name):
                self.assertEqual(column(recording, "self", "binary", "--by", "binary"),
                                 totals(recording, lambda row: row.binary))
                self.assertEqual({(row["tid"], row["comm"]): row["self"]
                                  for row in report(recording, "--by", "thread")["rows"]},
                                 totals(recording, lambda row: (row.tid, row.comm)))
                self.assertEqual({(row["binary"], row["function"] or "*"): row["self"]
                                  for row in report(recording)["rows"] if row["self"]},
                                 totals(recording, lambda row: (row.binary, row.names[0])))

    def test_inclusive_counts_are_those_of_the_stack(self):
        demo = support.checked_in("demo")
        self.assertEqual(column(demo, "inclusive", "function"), inclusive_by_replay(demo)[0])

    def test_lines_are_those_of_addr2line(self):
        demo = support.checked_in("demo")
        stacks = inclusive_by_replay(demo)[1]
        line_of = profiles.source_lines(demo.sysroot / "app/calc", {stack[-1] for stack in stacks})
        own = Counter(line_of[stack[-1]] for stack in stacks)
        inclusive = Counter(line for stack in stacks for line in set(map(line_of.get, stack)))
        self.assertEqual({row["file"] and (row["file"].split("/")[-1], row["line"]):
                          (row["self"], row["inclusive"])
                          for row in report(demo, "--by", "line")["rows"]},
                         {line: (own[line], inclusive[line]) for line in own})

    def test_no_row_exceeds_the_total_across_signals_and_longjmp(self):
        recording = self.record(stock_program("signals.c"), cycles=True)
        for key in "function", "binary", "thread", "line":
            with self.subTest(key):
                found = report(recording, "--by", key)
                self.assertEqual(found["instructions"], profiles.executed(recording).total())
                for total, suffix in ("instructions", ""), ("cycles", "_cycles"):
                    pairs = [(row["self" + suffix], row["inclusive" + suffix])
                             for row in found["rows"]]
                    self.assertEqual(sum(own for own, _ in pairs), found[total])
                    self.assertEqual([pair for pair in pairs
                                      if not pair[0] <= pair[1] <= found[total]], [])

    def test_recursion_counts_once_and_cycles_go_to_the_last_instruction(self):
        fixture = self.fixture(RECURSIVE + """
    start main threshold=1; atoms E; cycles 5; atoms NEE; cycles 7; atoms EE; cycles 30
    address .Ldone; atoms E; address .Lout
    atoms EE; address .Ldone; atoms E; address .Lmain; exception call down""")
        done = support.etmdecode("report", *support.inputs(fixture))
        self.assertEqual(support.lines(done.stdout), [
            "14 instructions, 42 cycles",
            "self % inclusive % cycles % inclusive % function binary",
            "7 50.00% 11 78.57% 7 16.67% 37 88.10% down /bin/app",
            "4 28.57% 4 28.57% 30 71.43% 30 71.43% leaf /bin/app",
            "3 21.43% 14 100.00% 5 11.90% 42 100.00% main /bin/app"])

    def test_a_function_within_another_has_its_own_instructions(self):
        recording = self.fixture("code /bin/app\n  outer: nop\n  inner: nop\n  rest: nop; br x0\n"
                                 "process 100 /bin/app\ntrace 100\n  start outer; atoms E\n")
        binary, outer = recording.file("/bin/app"), recording.address("outer")
        contents = binary.read_bytes()
        for old, new in (((outer, 4), (outer, 16)), ((outer + 8, 8), (outer + 64, 8))):
            contents = contents.replace(struct.pack("<QQ", *old), struct.pack("<QQ", *new))
        binary.write_bytes(contents)
        self.assertEqual(column(recording, "self", "function"), {"outer": 3, "inner": 1})

    def test_callers_of_a_trace_that_begins_deep_include_all_before(self):
        fixture = self.fixture(RECURSIVE + "    start .Lout" + LEAVE_TWICE)
        self.assertEqual(column(fixture, "inclusive", "function"),
                         {"main": 9, "down": 8, "leaf": 4})

    def test_filters_keep_what_script_keeps(self):
        recording = support.checked_in("threads")
        row = next(row for row in recording.rows() if row.instructions > 2 and row.tid == 1001)
        for options in (("--tid", "1001"), ("--cpu", "1"), ("-S", row.names[0]), ("-d", "primes"),
                        ("-S", f"{row.address + 4:x}")):
            expected = len(support.script(recording, "--itrace=i1i", "-F", "ip", *options))
            for key in "function", "binary", "thread", "line":
                with self.subTest(options=options, key=key):
                    rows = report(recording, "--by", key, *options)["rows"]
                    self.assertEqual(sum(each["self"] for each in rows), expected)

    def test_recordings_add_up(self):
        demo = support.checked_in("demo")
        done = support.etmdecode("report", "--json", "--symfs", demo.sysroot, demo.data, demo.data)
        once = inclusive_by_replay(demo)[0]
        self.assertEqual({row["function"]: row["inclusive"]
                          for row in json.loads(done.stdout)["rows"]}, once + once)

    def test_rows_are_ordered_and_cut(self):
        demo = support.checked_in("demo")
        self.assertEqual(list(column(demo, "inclusive", "function", "--inclusive", "--top", "3")
                              .items()), inclusive_by_replay(demo)[0].most_common(3))
        self.assertEqual(report(demo, "--sort", "dso")["by"], "binary")

    def test_cycles_are_null_unless_recorded(self):
        self.assertIsNone(report(support.checked_in("exec"))["cycles"])

    def test_lines_of_a_binary_with_none_get_a_warning_that_names_the_flag(self):
        fixture = self.fixture(RECURSIVE + "    start main; atoms E")
        done = support.etmdecode("report", *support.inputs(fixture), "--by", "line")
        self.assertRegex(done.stderr, "/bin/app has no line information.*compile with -g")

    def test_nothing_to_count_is_an_error(self):
        done = support.etmdecode("report", support.checked_in("demo").data, status=2)
        self.assertRegex(done.stderr, "(?s)/app/calc .*not found.*nothing to report")
        self.assertEqual(done.stdout, "")

    def test_manual_shows_what_is_printed(self):
        self.assert_manual_shows("report.md", support.checked_in("demo"))


class Annotation(support.TestCase):
    def test_counts_and_taken_branches_are_what_ran(self):
        demo = support.checked_in("demo")
        ran, taken = profiles.executed(demo), Counter()
        for (_, source, _), count in profiles.taken_branches(demo).items():
            taken[source] += count
        for name in "fib", "parse_factor":
            function, = report(demo, "--annotate", name)["functions"]
            self.assertEqual(function["self"], totals(demo, lambda row: row.names[0])[name])
            for each in function["instructions"]:
                address = int(each["address"], 16)
                conditional = each["disasm"].startswith(("b.", "cb", "tb"))
                self.assertEqual(each["count"], ran["/app/calc", address])
                self.assertEqual(each["taken"], taken[address] if conditional else None)

    def test_text_shows_ratios_targets_and_code_that_never_ran(self):
        fixture = self.fixture(RECURSIVE + "    start main; atoms ENEEE")
        done = support.etmdecode("report", *support.inputs(fixture), "--annotate", "down")
        self.assertEqual(support.lines(done.stdout), [
            "down in /bin/app: 4 instructions, 0 cycles",
            "count taken cycles address",
            "2 50.0% 40100c cbz x0, #0x401014 <down+0x8>",
            "1 401010 bl #0x40100c <down>",
            "1 401014 bl #0x40101c <leaf>",
            "0 401018 ret"])

    def test_function_that_did_not_run_is_an_error(self):
        done = support.etmdecode("report", *support.inputs(support.checked_in("demo")),
                                 "--annotate", "absent", status=2)
        self.assertIn("no function named 'absent' ran", done.stderr)


if __name__ == "__main__":
    unittest.main()

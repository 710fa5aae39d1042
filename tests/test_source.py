"""Source text, callers and callees, cycles as a weight, and perf's habitual options."""
import json
import re
import shutil
import unittest
from collections import Counter

import profiles
import shapes
import support
from shapes import report
from test_report import LEAVE_TWICE, RECURSIVE, totals

SOURCES = ("--source-dir", shapes.SOURCE.parent)
FLAGS_WIDTH = 24
WITH_CYCLES = RECURSIVE + """
    start main threshold=1; atoms E; cycles 5; atoms NEE; cycles 7; atoms EE; cycles 30
    address .Ldone; atoms E; address .Lout
    atoms EE; address .Ldone; atoms E; address .Lmain; exception call down"""


def refusal(*arguments):
    return support.etmdecode(*arguments, status=2).stderr


class SourceText(support.TestCase):
    def setUp(self):
        self.program, self.recording = shapes.build()
        self.text = shapes.SOURCE.read_text().splitlines()

    def srccode(self, *options):
        return support.etmdecode("script", *support.inputs(self.recording), "--itrace=i1i", "-F",
                                 "ip,srccode", "-S", "measure,scale", *options)

    def test_srccode_follows_each_sample_that_comes_to_another_line(self):
        printed = self.srccode(*SOURCES).stdout.splitlines()
        addresses = [int(line, 16) for line in printed if not line.startswith("|")]
        line_of, expected, last = profiles.source_lines(self.program, addresses), [], None
        for address in addresses:
            expected.append(f" {address:16x}")
            if last != (last := line_of[address][1]):
                expected.append(f"|{last:<8} {self.text[last - 1]}")
        self.assertGreater(len(expected), 1000)
        self.assert_same_lines(printed, expected)
        samples = map(json.loads, self.srccode(*SOURCES, "--json").stdout.splitlines())
        self.assert_same_lines([sample["srccode"] for sample in samples],
                               [self.text[line_of[address][1] - 1] for address in addresses])

    def test_source_may_have_other_line_ends_and_lie_deeper(self):
        folder = self.folder()
        (folder / "work").mkdir()
        (folder / "shapes.cc").write_text("the wrong file\n" * 99)
        (folder / "work/shapes.cc").write_bytes("\r\n".join(self.text).encode("utf-8-sig"))
        self.assertEqual(self.srccode("--source-dir", folder).stdout, self.srccode(*SOURCES).stdout)

    def test_missing_source_gets_one_warning(self):
        done = self.srccode()
        self.assertNotIn("|", done.stdout)
        self.assertRegex(done.stderr,
                         r"^etmdecode: source text is missing: .*shapes.cc.*--source-dir\n$")

    def test_annotation_has_the_source_and_where_a_virtual_call_went(self):
        function, = report(self.recording, "--annotate", "measure", *SOURCES)["functions"]
        for each in function["instructions"]:
            self.assertEqual(each["source"], self.text[each["line"] - 1])
        call, = (each for each in function["instructions"] if each["disasm"].startswith("blr"))
        self.assertEqual([(target["function"], target["count"]) for target in call["targets"]],
                         [("square::area", 15), ("circle::area", 5)])

    def test_manual(self):
        folder = self.folder()
        (folder / "src").symlink_to(shapes.SOURCE.parent)
        self.assert_manual_shows("source.md", self.recording, folder, counts=False)


class Callers(support.TestCase):
    def rows(self, recording, *options):
        return {row["function"]: (row["calls"], row["inclusive"])
                for row in report(recording, *options)["rows"]}

    def test_calls_and_instructions_are_those_that_ran(self):
        built = shapes.build()
        stacks = [[frame.function for frame in stack if "(inlined)" not in frame.function]
                  for stack in shapes.source_stacks(built)]
        inside = Counter(pair for stack in stacks for pair in zip(stack, stack[1:]))
        calls = Counter(tuple(stack[-2:]) for before, stack in zip(stacks, stacks[1:])
                        if len(stack) > len(before))
        edges = {pair: (calls[pair], count) for pair, count in inside.items()}
        self.assertEqual(self.rows(built.recording, "--no-demangle", "--callers", "_Z5scalej"),
                         {caller: each
                          for (caller, name), each in edges.items() if name == "_Z5scalej"})
        self.assertEqual(self.rows(built.recording, "--no-demangle", "--callees", "main"),
                         {callee: each for (name, callee), each in edges.items() if name == "main"})

    def test_recursion_counts_once_and_a_late_caller_is_found(self):
        self.assertEqual(self.rows(self.fixture(WITH_CYCLES), "--callers", "down"),
                         {"main": (1, 11), "down": (1, 5)})
        deep = self.fixture(RECURSIVE + "    start .Lout" + LEAVE_TWICE)
        self.assertEqual(self.rows(deep, "--callers", "down"), {"main": (1, 8), "down": (1, 4)})

    def test_a_tail_call_is_a_call(self):
        fixture = self.fixture("""
            code /bin/app
                main:   bl outer
                .Lback: svc #0
                outer:  b leaf
                leaf:   ret
            process 100 /bin/app
            trace 100
                start main; atoms EEE; address .Lback; exception call outer
            """)
        self.assertEqual(self.rows(fixture, "--callers", "leaf"), {"outer": (1, 1)})
        self.assertIn("no function named 'absent'",
                      refusal("report", *support.inputs(fixture), "--callees", "absent"))


class Cycles(support.TestCase):
    def test_rows_instructions_and_stacks_go_by_cycles(self):
        fixture = self.fixture(WITH_CYCLES)
        for options in ["--weight=cycles"], ["--sort", "cycles,sym"]:
            self.assertEqual([row["function"] for row in report(fixture, *options)["rows"]],
                             ["leaf", "down", "main"])
        function, = report(fixture, "--annotate", "leaf")["functions"]
        self.assertEqual([each["cycles"] for each in function["instructions"]], [0, 30])
        self.assertEqual(profiles.export("folded", fixture, "--weight=cycles").stdout.splitlines(),
                         [f"[weight: cycles];{stack}" for stack
                          in ("main 5", "main;down;down 7", "main;down;down;leaf 30")])

    def test_cycles_and_instructions_are_never_added_up(self):
        fixture, folder = self.fixture(WITH_CYCLES), self.folder()
        for weight in "cycles", "instructions":
            profiles.export("folded", fixture, "--weight", weight, "-o", folder / weight)
        self.assertIn("do not add up", refusal("merge", folder / "cycles", folder / "instructions"))
        page = support.etmdecode("merge", "--format=flamegraph", folder / "cycles").stdout
        self.assertEqual(page, profiles.export("flamegraph", fixture, "--weight=cycles").stdout)
        self.assertIn('"unit":"cycles"', page)

    def test_a_trace_without_them_is_refused(self):
        for command in ["report"], ["export", "--format=folded"]:
            self.assertIn("cs_etm/cycacc/", refusal(
                *command, *support.inputs(support.checked_in("exec")), "--weight=cycles"))


class Threads(support.TestCase):
    def test_stacks_lie_under_their_thread(self):
        for name in "threads", "exec":
            recording, found = support.checked_in(name), Counter()
            folded = profiles.export("folded", recording, "--by-thread").stdout
            for comm, tid, count in re.findall(r"(?m)^(.*?) \d+/(\d+);.* (\d+)$", folded):
                found[int(tid)] += int(count)
                self.assertIn((int(tid), comm), {(row.tid, row.comm) for row in recording.rows()})
            self.assertEqual(found, totals(recording, lambda row: row.tid))

    def test_several_sort_keys_give_a_row_for_each_combination(self):
        recording = support.checked_in("threads")
        for keys, members, key in (
                ("comm,dso,sym", ("comm", "binary", "function"),
                 lambda row: (row.comm, row.binary, row.names[0])),
                ("sym,pid", ("tid", "function"), lambda row: (row.tid, row.names[0])),
                ("comm", ("comm",), lambda row: (row.comm,))):
            found = Counter()
            for row in report(recording, "--sort", keys)["rows"]:
                found[tuple(map(row.get, members))] += row["self"]
            self.assertEqual(+found, totals(recording, key))
        inclusive = Counter()
        for row in report(recording, "--sort", "tid,sym")["rows"]:
            inclusive[row["function"]] += row["inclusive"]
        self.assertEqual(inclusive,
                         {row["function"]: row["inclusive"] for row in report(recording)["rows"]})
        printed = Counter(int(line[1:4])
                          for line in support.script(recording, "--itrace=i1i", "-F", "cpu"))
        self.assertEqual({row["cpu"]: row["self"]
                          for row in report(recording, "--sort=cpu")["rows"]}, printed)


class PerfHabits(support.TestCase):
    def test_report_takes_perfs_options(self):
        demo = support.checked_in("demo")
        ran = totals(demo, lambda row: row.names[0])
        printed = support.etmdecode("report", *support.inputs(demo), "--stdio", "-n",
                                    "--no-children",
                                    "--percent-limit", "10").stdout
        self.assertNotIn("inclusive", printed)
        self.assertEqual([(line.split()[-2], int(line.split()[0]))
                          for line in printed.splitlines()[3:]],
                         [row for row in ran.most_common() if row[1] >= ran.total() / 10])

    def test_released_abbreviations_still_mean_the_same(self):
        demo = support.inputs(support.checked_in("demo"))
        for command, short, whole in (("report", "--no", "--no-demangle"),
                                      ("report", "--st", "--strict"),
                                      ("report", "--p=1000", "--pid=1000"),
                                      ("report", "--so=dso", "--sort=dso"),
                                      ("calls", "--j=1", "--jobs=1")):
            self.assertEqual(support.etmdecode(command, *demo, short).stdout,
                             support.etmdecode(command, *demo, whole).stdout)
        self.assertIn("may mean several", refusal("report", *demo, "--s"))

    def times(self, *options):
        lines = support.script(support.checked_in("demo"), "--ns", "-F", "time,ip", *options)
        return [round(float(line.split(":")[0]) * 1e9) for line in lines]

    def test_relative_times(self):
        for options in [], ["-S", "fib"], ["--last", "900"]:
            absolute = self.times(*options)
            self.assertGreater(len(set(absolute)), 3)
            self.assertEqual(self.times("--reltime", *options),
                             [time - absolute[0] for time in absolute])
            self.assertEqual(self.times("--deltatime", *options),
                             [time - last for last, time in zip(absolute[:1] + absolute, absolute)])
        kept = [time for time in self.times("--reltime") if 2000 <= time <= 9000]
        self.assertEqual(self.times("--reltime", "--time", "0.000002,0.000009"),
                         [time - kept[0] for time in kept])

    @support.needs_perf
    def test_relative_times_are_perfs(self):
        fixture = self.fixture("""
            recording samples
            code /bin/app
                main: nop
            process 100 /bin/app
            sample 100 main time=5000
            sample 100 main time=9000
            sample 100 main time=2000009000
            """)
        for option in "--reltime", "--deltatime":
            self.assertEqual(support.script(fixture, "-F", "time,ip", option),
                             support.perf_script(fixture, "-F", "time,ip", option))

    def test_callindent_has_the_depth_of_each_call_and_return(self):
        demo, depth, expected = support.checked_in("demo"), 0, []
        rows = [row for row in demo.rows() if row.instructions]
        for row, following in zip(rows, rows[1:]):
            if row.end in ("call", "indirect-call"):
                depth += 1
                expected.append("    " * depth + following.names[0])
            elif row.end == "return":
                expected.append("    " * depth + row.names[0])
                depth -= 1
        self.assertGreater(len(expected), 500)
        printed = support.etmdecode("script", *support.inputs(demo), "-F", "flags,callindent")
        self.assert_same_lines([line[FLAGS_WIDTH:].rstrip() for line in printed.stdout.splitlines()
                                if line.split()[0] in ("call", "return")], expected)

    def test_brstackinsn_lists_what_ran_before_the_sample(self):
        demo = support.checked_in("demo")
        ran = [row.address + 4 * n for row in demo.rows() for n in range(row.instructions)]
        options = *support.inputs(demo), "--itrace=i500il8", "-F", "period,ip,brstackinsn"
        samples = [json.loads(line) for line in
                   support.etmdecode("script", *options, "--json").stdout.splitlines()]
        whole = done = 0
        for sample in samples:
            done += sample["period"]
            listed = [each["ip"] and int(each["ip"], 16) for each in sample["brstackinsn"]]
            whole += None not in listed
            if None not in listed and sample["period"]:
                self.assertEqual(listed, ran[done - len(listed):done])
        self.assertGreater(whole, len(samples) / 2)
        text = support.etmdecode("script", *options).stdout
        self.assertRegex(text, r"\n\tfib(\+\d+)?:\n\t0{10}\w{6}\tinsn:( \w\w){4} +\t#")
        self.assertEqual(re.findall(r"(?m)^\t0*(\w+)\tinsn", text)[:9],
                         [each["ip"][2:] for each in samples[0]["brstackinsn"]][:9])

    def test_raw_trace_points_to_dump(self):
        for command in "script", "report":
            self.assertIn("use etmdecode dump", refusal(command, "-D"))

    def test_a_perf_archive_gets_a_hint_that_works(self):
        demo, folder = support.checked_in("demo"), self.folder()
        data = shutil.copy(demo.data, folder)
        notes = support.run(["readelf", "-n", demo.sysroot / "app/calc"]).stdout
        entry = folder / "cache/.build-id" / re.sub(r"(?s).*Build ID: (..)(\w+).*", r"\1/\2", notes)
        entry.mkdir(parents=True)
        shutil.copy(demo.sysroot / "app/calc", entry / "elf")
        archive = shutil.make_archive(data, "bztar", folder / "cache")
        for arguments in [archive], [data, "--symfs", archive], [data]:
            self.assertIn("tar xf FILE -C DIR, and give the recording with --buildid-dir DIR",
                          refusal("report", *arguments))
        shutil.unpack_archive(archive, folder / "DIR")
        self.assertEqual(support.etmdecode("report", data, "--buildid-dir", folder / "DIR").stderr,
                         "")


if __name__ == "__main__":
    unittest.main()

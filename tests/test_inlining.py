"""--inline in every command, against what ran and what addr2line -i says of it."""
import json
import re
import shutil
import unittest
from collections import Counter

import profiles
import shapes
import support
from fixtures import toolchain
from shapes import report
from test_coverage import records

OPTIONS = ("--inline", "--no-demangle")
MEASURE = "_Z7measurePK5shapej"


def label(row):
    return row["function"] + " (inlined)" * row["inlined"]


class Checks:
    """For one compiler, whose class gives `built` and `addr2line`."""

    opens_after = (1,)  # lines from a function's name to its first row in the line table

    def setUp(self):
        self.recording = self.built().recording
        self.stacks = shapes.source_stacks(self.built(), self.addr2line)
        self.assertGreater(max(map(len, self.stacks)), 4)

    def test_report_counts_each_inlined_function(self):
        own = Counter(stack[-1].function for stack in self.stacks)
        inclusive = Counter(name for stack in self.stacks
                            for name in {frame.function for frame in stack})
        rows = {label(row): (row["self"], row["inclusive"])
                for row in report(self.recording, *OPTIONS)["rows"]}
        self.assertEqual({name: rows.get(name) for name in inclusive},
                         {name: (own[name], count) for name, count in inclusive.items()})

    def test_a_line_includes_what_was_inlined_there(self):
        own = Counter(stack[-1][1:] for stack in self.stacks)
        inclusive = Counter(line for stack in self.stacks
                            for line in {frame[1:] for frame in stack})
        rows = report(self.recording, "--by", "line", *OPTIONS)["rows"]
        self.assertEqual({(row["file"].split("/")[-1], row["line"]): (row["self"], row["inclusive"])
                          for row in rows if row["file"]},
                         {line: (own[line], count) for line, count in inclusive.items() if line[1]})

    def test_folded_stacks_have_the_inlined_frames(self):
        expected = Counter(";".join(frame.function for frame in stack) for stack in self.stacks)
        for options in ([], ["--nest-tail-calls"]):
            folded = profiles.export("folded", self.recording, *OPTIONS, *options).stdout
            self.assertEqual({stack: int(count) for stack, count
                              in re.findall(r";(main(?:;.*)?) (\d+)$", folded, re.M)}, expected)

    def test_calls_nest_under_the_inlined_call_that_made_them(self):
        printed = support.etmdecode("calls", *support.inputs(self.recording), *OPTIONS).stdout
        path, seen = [], set()
        start = printed.index("function")
        for line in printed.splitlines()[1:]:
            indent, name = re.match(r"( *)(}|\S+(?: \(inlined\))?)", line[start:]).groups()
            if name != "}":
                path[len(indent) // 2:] = [name]
                seen.add(tuple(path[path.index("main"):] if "main" in path else ["main"]))
        names = {tuple(frame.function for frame in stack) for stack in self.stacks}
        self.assertEqual(seen, {stack[:n + 1] for stack in names for n in range(len(stack))})

    def test_script_gives_each_instruction_its_chain(self):
        printed = support.etmdecode("script", *support.inputs(self.recording), *OPTIONS, "--json",
                                    "--itrace=i1ig8", "-F", "ip,sym,srcline").stdout
        chains = []
        for sample in map(json.loads, printed.splitlines()):
            chain = []
            for entry in sample["callchain"]:
                line = entry["line"]
                for call in entry["inlined"]:
                    chain.append((call["sym"] + " (inlined)", line))
                    line = call["call_line"]
                chain.append((entry["sym"], line))
                if entry["sym"] == "main":
                    chains.append(chain[::-1])
                    break
        self.assert_same_lines(chains, [[(frame.function, frame.line) for frame in stack]
                                        for stack in self.stacks])

    def test_symbols_choose_an_inlined_function_with_what_is_inlined_in_it(self):
        frames = shapes.frames_at(self.built().program,
                                  (stack[-1] for stack in shapes.stacks_in_main(self.recording)),
                                  self.addr2line)
        expected = [f"{stack[-1]:x}" for stack in shapes.stacks_in_main(self.recording)
                    if any("digest" in frame.function for frame in frames[stack[-1]])]
        self.assertTrue(expected)
        for name in "digest", "digest (inlined)", "dig*":
            self.assertEqual(support.script(self.recording, "--itrace=i1i", "-F", "ip", "--inline",
                                            "-S", name), expected)
        function, = report(self.recording, "--annotate", "digest")["functions"]
        self.assertEqual((function["function"], function["only_inlined"], function["self"]),
                         ("measure", "digest", len(expected)))

    def test_coverage_lists_inlined_functions_and_where_each_function_opens(self):
        found = records(profiles.export("lcov", self.recording).stdout, "shapes.cc")
        lines = {name: int(line) for line, name in (each.split(",") for each in found["FN"])}
        counts = {name: int(count) for count, name in (each.split(",") for each in found["FNDA"])}
        mix, digest = (next(name for name in lines if word in name) for word in ("mix", "digest"))
        self.assertEqual((counts[mix], counts[digest], counts[MEASURE]), (20 * 3 + 20, 20, 20))
        self.assertEqual(lines[mix], shapes.line_of("unsigned mix("))
        for name, words in ((MEASURE, "unsigned measure("), ("_Z5scalej", "scale(unsigned n)"),
                            ("_Z5scaled", "scale(double x)")):
            self.assertIn(lines[name] - shapes.line_of(words), self.opens_after, name)


class Gcc(Checks, support.TestCase):
    addr2line = shapes.BINUTILS

    def built(self):
        return shapes.build()

    def test_script_text_names_inlined_calls_before_the_symbol(self):
        lines = support.script(self.recording, "--itrace=i1i", "-F", "ip,sym,srcline", "--inline",
                               "-S", "mix")
        at = next(n for n, line in enumerate(lines) if line.endswith("measure"))
        self.assertRegex("\n".join(lines[at:at + 4]),
                         r"^\w+ mix \(inlined\) digest \(inlined\) measure\n"
                         r"shapes.cc:\d+ \(inlined\)\n"
                         rf"shapes.cc:{shapes.line_of('hash = mix(')} \(inlined\)\n"
                         rf"shapes.cc:{shapes.line_of('area + digest(')}$")

    def test_script_text_has_an_entry_of_a_call_chain_for_each(self):
        lines = support.script(self.recording, "--itrace=i1ig2", "-F", "ip,sym", "--inline",
                               "-S", "scale(unsigned int)")
        self.assertEqual([line.split(" ", 1)[1] for line in lines[:4]],
                         ["scale", "mix (inlined)", "digest (inlined)", "measure"])

    def test_a_trace_that_begins_under_an_inlined_call_finds_it(self):
        program = toolchain.compile_program("""
            volatile int sink;
            __attribute__((noipa)) void spin(void) { for (int i = 0; i < 30000; i++) sink = i; }
            static inline void inner(void) { spin(); sink++; }
            static inline void outer(void) { inner(); sink++; }
            int main(void) { outer(); return 0; }
            """, "-O2", "-g", "-static")
        cut = self.record(program, snapshot=True, ring_size=512, sync_period=64)
        folded = profiles.export("folded", cut, "--inline").stdout
        self.assertNotIn("__libc_init", folded)
        self.assertEqual(re.findall(r";(main;.*spin) \d+$", folded, re.M),
                         ["main;outer (inlined);inner (inlined);spin"])
        calls = support.etmdecode("calls", *support.inputs(cut), "--inline").stdout
        self.assertRegex(calls, r"main { .*\n.*outer .*\n"
                                r".*inner \(inlined\) { \(already running\)\n.*spin")

    @support.extended
    @support.needs("dwz")
    def test_names_that_dwz_moved_to_another_file_are_found(self):
        root = self.folder() / "root"
        shutil.copytree(self.recording.sysroot, root)
        shutil.copy(root / "app/shapes", root / "twin")
        support.run(["dwz", "-m", "shared.debug", "-M", "/shared.debug", "app/shapes", "twin"],
                    cwd=root)
        command = "report", self.recording.data, "--inline", "--symfs"
        self.assertEqual(support.etmdecode(*command, root).stdout,
                         support.etmdecode(*command, self.recording.sysroot).stdout)
        (root / "shared.debug").unlink()
        self.assertIn("/shared.debug was not found", support.etmdecode(*command, root).stderr)


@support.extended
@support.needs(shapes.LLVM)
class GccByLlvm(Checks, support.TestCase):
    addr2line = shapes.LLVM

    def built(self):
        return shapes.build(shapes.GCC, "-gdwarf-4", "-DLINKAGE=static")


@support.extended
@support.needs(shapes.LLVM, shapes.CLANG[0])
class Clang(Checks, support.TestCase):
    opens_after = (1, 2)  # it has no row for the brace of a function with no prologue
    addr2line = shapes.LLVM

    def built(self):
        return shapes.build(shapes.CLANG)


@support.extended
@support.needs(shapes.LLVM)
class GccWithLto(Checks, support.TestCase):
    addr2line = shapes.LLVM

    def built(self):
        return shapes.build(shapes.GCC, "-flto", "-fno-ipa-sra", "-fno-ipa-cp")


if __name__ == "__main__":
    unittest.main()

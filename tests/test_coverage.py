"""export --format=lcov, against what the program does and what binutils says of its lines."""
import re
import unittest
from collections import defaultdict

import profiles
import support
from fixtures import toolchain
from profiles import export


def records(text, file):
    """The values of each kind of line, for one source file."""
    record, = (each for each in text.split("end_of_record\n") if f"/{file}\n" in each)
    found = defaultdict(list)
    for line in record.splitlines():
        kind, _, value = line.partition(":")
        found[kind].append(value)
    return found


def line_counts(found):
    return dict(map(int, value.split(",")) for value in found["DA"])


class Coverage(support.TestCase):
    LIMIT = 30

    def cover(self, *options, **how):
        self.work = self.folder()
        self.program = profiles.build_collatz(self.work, "-g", *options, **how)
        self.recording = self.record(self.program, str(self.LIMIT), interrupt_period=100)
        return records(export("lcov", self.recording).stdout, "app.c")

    def test_counts_are_those_of_the_source(self):
        found, limit = self.cover("-O0"), self.LIMIT
        steps = profiles.collatz_steps(limit)
        odd = sum(n % 2 for walk in profiles.collatz_walks(limit) for n in walk)
        self.assertEqual(found["SF"], [str(self.work / "app.c")])
        self.assertEqual(line_counts(found), {
            6: limit, 7: limit, 8: steps + limit, 9: steps, 10: odd, 12: steps - odd, 13: steps,
            15: limit, 16: limit, 19: 0, 20: 0, 21: 0, 22: 0, 23: 0,
            26: 1, 27: 1, 28: 0, 29: 1, 30: limit + 1, 31: limit, 32: 1, 33: 1, 34: 1})
        self.assertEqual(found["FN"], ["6,collatz", "19,usage", "26,main"])
        self.assertEqual(found["FNDA"], [f"{limit},collatz", "0,usage", "1,main"])
        self.assertEqual(found["BRDA"], [
            f"8,0,0,{steps}", f"8,0,1,{limit}", f"9,0,0,{steps - odd}", f"9,0,1,{odd}",
            "20,0,0,-", "20,0,1,-", "27,0,0,1", "27,0,1,0", f"30,0,0,{limit}", "30,0,1,1"])

    def test_optimised_lines_that_ran_are_those_of_addr2line(self):
        for options in ("-O2",), ("-O2", "-gdwarf-4", "-static"):
            with self.subTest(options):
                found = self.cover(*options)
                ran = (address for binary, address in profiles.executed(self.recording)
                       if binary == "/app/app")
                lines = profiles.source_lines(self.program, ran).values()
                self.assertEqual({line for line, count in line_counts(found).items() if count},
                                 {line[1] for line in lines if line and line[0] == "app.c"})

    def test_function_that_the_linker_dropped_is_not_listed(self):
        program = toolchain.compile_program("""
            int unused(int n) { return n * n; }
            int main(void) { return 0; }
            """, "-O2", "-g", "-ffunction-sections", "-Wl,--gc-sections")
        found = records(export("lcov", self.record(program)).stdout, "program.c")
        self.assertEqual(found["FNDA"], ["1,main"])

    def test_loop_to_a_first_instruction_is_not_a_call(self):
        program = toolchain.compile_program("""
            __attribute__((noipa)) void down(long n)
            { __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(n)); }
            int main(void) { down(5); down(9); return 0; }
            """, "-O2", "-g", "-static")
        found = records(export("lcov", self.record(program)).stdout, "program.c")
        self.assertIn("2,down", found["FNDA"])
        self.assertEqual(line_counts(found)[3], 5 + 9)

    def test_function_does_not_open_on_the_last_line_of_the_one_before(self):
        # After a tail call, GCC leaves a row with no code at the next function's address.
        program = toolchain.compile_program("""volatile int sink;
            static inline void bump(int n) { sink += n; }
            __attribute__((noipa)) void leaf(int n) { bump(n); }
            __attribute__((noipa)) void first(int n)
            {
                bump(n);
                leaf(n + 1);
            }
            __attribute__((noipa)) void second(int n)
            {
                bump(n);
                first(n);
            }
            int main(void) { second(1); return 0; }
            """, "-O2", "-g", "-static", "-falign-functions=4")
        found = records(export("lcov", self.record(program)).stdout, "program.c")
        self.assertEqual(found["FN"], ["2,bump", "3,leaf", "5,first", "10,second", "14,main"])
        self.assertIn("3,bump", found["FNDA"])

    def test_cpp_functions_have_their_linkage_names(self):
        program = toolchain.compile_program("""
            template <int A, int B> int sum() { return A + B; }
            int main() { return sum<1, -1>() + sum<1, -1>() + sum<2, -2>(); }
            """, "-g", "-static", language="cc")
        found = records(export("lcov", self.record(program)).stdout, "program.cc")
        self.assertEqual(found["FNDA"],
                         ["2,_Z3sumILi1ELin1EEiv", "1,_Z3sumILi2ELin2EEiv", "1,main"])
        self.assertEqual(line_counts(found), {2: 3, 3: 1})

    @support.extended
    @support.needs("genhtml")
    def test_genhtml_renders_what_the_manual_exports(self):
        self.cover("-O0")
        summary = self.run_manual("coverage.md", self.recording, self.work)
        self.assertEqual(re.findall(r"\((\d+ of \d+ \w+)\)", summary),
                         ["17 of 23 lines", "2 of 3 functions", "7 of 10 branches"])
        page, = self.work.glob("coverage/**/app.c.gcov.html")
        self.assertRegex(page.read_text(), r'lineNoCov">\s+0 :\s+return usage')


if __name__ == "__main__":
    unittest.main()

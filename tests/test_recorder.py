"""The recorder's truth is what the program did, and perf finds the same in its trace."""
import shutil
import signal
import sys
import unittest
from collections import Counter

import support
from fixtures.recorder import Recording, truth
from fixtures.regenerate import SCENARIOS, regenerate
from fixtures.toolchain import FixtureError, assemble, compile_program, stock_program

LOOP = """
    main:   mov x1, #3
    .Lloop: bl leaf
            subs x1, x1, #1
            b.ne .Lloop
            mov x2, #0
            ldr x2, [x2]
    leaf:   ret
"""


def addresses(recording):
    return [f"{row.address + 4 * n:x}" for row in recording.rows() for n in range(row.instructions)]


@support.extended
class Truth(support.TestCase):
    release_only = True

    def test_it_lists_what_ran_up_to_a_fault(self):
        recording = self.record(assemble(LOOP, 0x401000)[0].path, status=-signal.SIGSEGV)
        self.assertEqual(
            [(row.names, row.address - 0x401000, row.instructions, row.end)
             for row in recording.rows()],
            [(("main",), 0, 2, "call"), (("leaf",), 24, 1, "return"), (("main",), 8, 2, "jump"),
             (("main",), 4, 1, "call"), (("leaf",), 24, 1, "return"), (("main",), 8, 2, "jump"),
             (("main",), 4, 1, "call"), (("leaf",), 24, 1, "return"),
             (("main",), 8, 2, "not-taken"), (("main",), 16, 1, "killed")])

    def test_each_signal_leads_to_its_handler(self):
        rows = list(self.record(stock_program("signals.c"), interrupt_period=0).rows())
        rows = [row for row in rows if row.end != "irq"]
        entered = [(before.end, row.names[0]) for before, row in zip(rows, rows[1:])
                   if row.names[0] in ("count_signal", "recover") and before.names != row.names]
        self.assertEqual([name for _, name in entered], ["count_signal", "count_signal", "recover"])
        self.assertEqual((entered[0][0], entered[2][0]), ("syscall", "signal"))

    def test_threads_fork_and_exec_are_followed(self):
        recording = self.record(stock_program("family.c"), stock_program("signals.c"), per_cpu=True)
        self.assertEqual({(row.tid, row.comm) for row in recording.rows()},
                         {(1000, "family"), (1001, "family"), (1002, "family"), (1003, "family"),
                          (1003, "signals")})

    def test_a_wrong_missing_or_invented_instruction_is_a_difference(self):
        rows = [truth.Row(7, "app", 0x10, 2, "/app", 0x10, "-", ("main", "alias"))]
        good = ["app 7 instructions:u: 10 main (/app)", "app 7 instructions:u: 14 alias (/app)"]
        self.assertEqual(truth.first_difference(rows, good), "")
        wrong = [[good[0].replace(*change), good[1]] for change in
                 (("10", "18"), ("main", "other"), ("/app", "/lib"), ("app 7", "sh 7"), ("7", "8"))]
        for lines in (good[:1], good + good[1:], *wrong):
            self.assertNotEqual(truth.first_difference(rows, lines), "", lines)

    def test_a_program_that_never_ends_is_stopped(self):
        program = compile_program("#include <unistd.h>\nint main(void) { pause(); }")
        with self.assertRaisesRegex(FixtureError, "more than 1 seconds"):
            self.record(program, timeout=1)

    def test_the_command_line_records_and_passes_output_on(self):
        folder = self.folder()
        shutil.copy(support.checked_in("demo").sysroot / "app/calc", folder)
        (folder / "calc").chmod(0o755)
        done = support.run([sys.executable, "-m", "fixtures.recorder", "--per-cpu", "-o", folder,
                            folder / "calc"], cwd=support.ROOT)
        self.assertIn("fib(10) + gcd(1071, 462) = 76\n", done.stdout)
        self.assertEqual(addresses(Recording(folder)), addresses(support.checked_in("demo")))

    def test_the_checked_in_recordings_can_be_made_again(self):
        for name in SCENARIOS:
            with self.subTest(name):
                made = Recording(self.folder())
                regenerate(name, made.folder)
                self.assertEqual(*({(row.binary, row.names) for row in each.rows()}
                                   for each in (made, support.checked_in(name))))


@support.needs_perf
@support.extended
class PerfReads(support.TestCase):
    release_only = True

    def decoded(self, recording):
        return support.perf_script(recording, "--itrace=i1i", "-F", "ip")

    def test_one_thread_exactly(self):
        for settings in ({}, {"return_stack": True, "sync_period": 256}, {"ete": True, "cpus": 4},
                         {"broadcast": True, "cycles": True}):
            with self.subTest(**settings):
                recording = self.record(stock_program("signals.c"), **settings)
                self.assert_same_lines(self.decoded(recording), addresses(recording))

    def test_the_demo_exactly(self):
        recording = support.checked_in("demo")
        self.assert_same_lines(self.decoded(recording), addresses(recording))

    def test_the_end_of_a_snapshot(self):
        recording = support.checked_in("crash")
        self.assert_same_lines(self.decoded(recording)[-5000:], addresses(recording)[-5000:])

    def test_threads_but_for_the_ranges_that_it_drops(self):
        recording = support.checked_in("threads")
        ran = Counter(addresses(recording))
        self.assertGreater((Counter(self.decoded(recording)) & ran).total(), 0.99 * ran.total())

    def test_the_program_after_an_exec(self):
        recording = support.checked_in("exec")
        self.assertIn("sort", support.perf_script(recording, "--itrace=i1i", "-F", "ip,sym")[-20])


if __name__ == "__main__":
    unittest.main()

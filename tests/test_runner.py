"""tests/run lets no failure pass. Each test gives a copy of it a small tree of tests."""
import shutil
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

import support

TESTS = Path(__file__).resolve().parent


@support.extended
class Runner(unittest.TestCase):
    release_only = True

    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.root / "tests/unit").mkdir(parents=True)
        for name in ("run", "tap.py"):
            shutil.copy(TESTS / name, self.root / "tests")

    def python_test(self, body):
        (self.root / "tests/test_it.py").write_text(
            "import os, subprocess, unittest\nclass It(unittest.TestCase):\n"
            + textwrap.indent(textwrap.dedent(body), "    "))

    def unit_test(self, *bodies):
        functions = [f"static void t{n}(void **s) {{ {body} }}" for n, body in enumerate(bodies)]
        listed = "".join(f"cmocka_unit_test(t{n})," for n in range(len(bodies)))
        (self.root / "tests/unit/test_it.c").write_text("\n".join([
            *(f"#include <{name}.h>" for name in ("setjmp", "stdarg", "stdlib", "cmocka")),
            *functions,
            f"int main(void) {{ const struct CMUnitTest all[] = {{{listed}}};",
            "return cmocka_run_group_tests(all, NULL, NULL); }"]))
        self.make("build/release/tests/unit/test_it")

    def make(self, target):
        for name in ("tools", "Makefile"):
            (self.root / name).symlink_to(TESTS.parent / name)
        subprocess.run(["make", "WARNINGS=", target], cwd=self.root, check=True,
                       stdout=subprocess.DEVNULL)

    def expect(self, last_line, *arguments):
        done = subprocess.run([sys.executable, self.root / "tests/run", *arguments],
                              capture_output=True, text=True, check=False)
        self.assertEqual(done.stdout.splitlines()[-1], last_line, done.stdout)
        self.assertEqual(done.returncode == 0, ", 0 failed" in last_line)
        return done.stdout

    def test_counts_python_tests_once_each(self):
        self.python_test("""
            def test_passes(self): pass
            def test_skips(self): self.skipTest("")
            def test_fails_twice(self):
                for n in (1, 2, 3):
                    with self.subTest(n): self.assertEqual(n, 2)
            """)
        self.assertIn("3 != 2", self.expect("1 passed, 1 failed, 1 skipped"))
        self.expect("1 passed, 0 failed", "it.It.test_passes")

    def test_each_test_is_in_one_suite(self):
        self.python_test("""
            def test_quick(self): pass
            def test_slow(self): self.fail()
            test_slow.extended = True
            """)
        self.unit_test("")
        self.expect("2 passed, 0 failed", "--suite=quick")
        self.expect("0 passed, 1 failed", "--suite=extended")
        self.expect("2 passed, 1 failed")

    def test_counts_cmocka_tests(self):
        self.unit_test("", "skip();", 'fail_msg("the cause");')
        self.assertIn("the cause", self.expect("1 passed, 1 failed, 1 skipped"))

    def test_a_program_that_stops_early_fails(self):
        self.unit_test("", "exit(0);")
        self.assertIn("ran 1 of 2 tests", self.expect("1 passed, 1 failed"))

    def test_a_program_that_crashes_fails(self):
        self.unit_test("abort();")
        self.assertIn("SIGABRT", self.expect("0 passed, 1 failed"))

    def test_an_empty_program_fails(self):
        self.unit_test()
        self.expect("0 passed, 1 failed")

    def test_a_python_file_that_is_empty_or_cannot_be_set_up_fails(self):
        for body in ("pass", "import absent",
                     "def test(self): pass\n@classmethod\ndef setUpClass(cls): 1 / 0"):
            self.python_test(body)
            self.expect("0 passed, 1 failed")

    def expect_report(self, build, program, words):
        (self.root / "cli").mkdir(parents=True)
        (self.root / "cli/main.c").write_text(program)
        self.make(build)
        self.python_test('def test(self): subprocess.run([os.environ["ETMDECODE"], "-j2"])')
        self.assertIn(words, self.expect("1 passed, 1 failed", "--build", build))

    def test_a_leak_fails_a_test_that_ignores_the_exit_status(self):
        self.expect_report("asan", """#include <stdlib.h>
            void *volatile last;
            int main(void) { for (int n = 0; n < 9; n++) last = malloc(8); }""", "memory leaks")

    def test_undefined_behaviour_does_too(self):
        self.expect_report("asan", "int main(int n, char **v) { return 1 << 20 * n; }", "shift")

    def test_a_data_race_does_too(self):
        self.expect_report("tsan", """#include <pthread.h>
            #include <stdatomic.h>
            volatile int shared;
            atomic_int written;
            void *set(void *p)
            {
                shared = 1;
                atomic_store_explicit(&written, 1, memory_order_relaxed);
                return p;
            }
            int main(void)
            {
                pthread_t thread;
                pthread_create(&thread, 0, set, 0);
                while (!atomic_load_explicit(&written, memory_order_relaxed)) {}
                shared = 2;
                return pthread_join(thread, 0);
            }""", "data race")

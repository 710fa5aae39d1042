"""Call trees of real programs, against what each program says of itself or plainly does."""
import collections
import unittest

import support
from call_text import call_lines, folded, indented, outline
from fixtures.toolchain import compile_program, stock_program

SELF_TRACING = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#define QUIET __attribute__((no_instrument_function))
static struct { void *function; int depth; } calls[999];
static int count, depth;
QUIET void __cyg_profile_func_enter(void *function, void *site)
{
    calls[count].function = function;
    calls[count++].depth = depth++;
}
QUIET void __cyg_profile_func_exit(void *function, void *site) { depth--; }
QUIET __attribute__((destructor)) static void tell(void)
{
    Dl_info info;
    for (int i = 0; i < count && dladdr(calls[i].function, &info); i++)
        printf("%*s%s\n", 2 * calls[i].depth, "", info.dli_sname);
}
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
int odd(int n);
int even(int n) { return !n || odd(n - 1); }
int odd(int n) { return n && even(n - 1); }
int compare(const void *a, const void *b) { return odd(*(int *)a) - odd(*(int *)b); }
void on_second(int number) { fibonacci(2); }
void on_first(int number) { raise(SIGUSR2); even(1); }
int main(void)
{
    int numbers[] = {3, 1, 4, 2};
    signal(SIGUSR1, on_first);
    signal(SIGUSR2, on_second);
    qsort(numbers, 4, sizeof(int), compare);
    raise(SIGUSR1);
    return fibonacci(6) != 8;
}
"""

LONGJMP = """
#include <setjmp.h>
jmp_buf start;
void landed(void) {}
void dive(int n)
{
    if (n == 3 && setjmp(start)) { landed(); return; }
    if (n == 0) longjmp(start, 1);
    dive(n - 1);
}
int main(void) { dive(4); landed(); }
"""

CLEANUPS = """
extern "C" {
void tidy() {}
void caught() {}
struct Guard { __attribute__((always_inline)) ~Guard() { tidy(); } };
void dive(int n) { Guard guard; if (!n) throw 1; dive(n - 1); }
void middle() { try { dive(2); } catch (int) { caught(); throw; } }
}
int main() { try { middle(); } catch (int) { caught(); } }
"""

CATCH_IN_RECURSION = """
extern "C" {
void caught() {}
void dive(int n)
{
    if (!n) throw 1;
    if (n != 3) { dive(n - 1); return; }
    try { dive(n - 1); } catch (int) { caught(); }
}
}
int main() { dive(4); caught(); }
"""

TAIL_CALLS = """
#define APART __attribute__((noipa))
APART int leaf(int n) { return n + 1; }
APART int pong(int n);
APART int ping(int n) { return n ? pong(n - 1) : leaf(n) * 3; }
APART int pong(int n) { return ping(n); }
int (*volatile pointer)(int) = ping;
APART int through(int n) { return pointer(n); }
int main(void) { int first = through(1); return first + leaf(0) - 4; }
"""


@support.extended
@support.needs("qemu-aarch64", "aarch64-linux-gnu-g++")
class Programs(support.TestCase):
    def assert_outline(self, recording, expected, **options):
        expected = indented(expected)
        names = {line.strip() for line in expected}
        self.assertEqual(outline(recording, names, **options), expected)

    def test_the_tree_is_the_one_that_an_instrumented_program_logs(self):
        program = compile_program(SELF_TRACING, "-finstrument-functions", "-rdynamic")
        for settings in ({}, {"per_cpu": True, "cpus": 3, "kernel_clock": True, "quantum": 300,
                              "interrupt_period": 11, "return_stack": True}):
            with self.subTest(**settings):
                recording = self.record(program, **settings)
                self.assertGreater(recording.output.count(b"\n"), 40)
                self.assert_outline(recording, recording.output.decode())
                [start] = (line for line in call_lines(recording)
                           if "(unwound)" in line or "lost" in line or "already" in line)
                self.assertRegex(start, r"^\[ld-linux-aarch64.so.1\+0x\w+\] { \(already running\)$")

    def test_longjmp_lands_in_the_activation_that_called_setjmp(self):
        for options in ([], ["-static"]):
            self.assert_outline(self.record(compile_program(LONGJMP, *options)), """
                main
                  dive
                    dive
                      dive
                        dive
                          dive
                      landed
                  landed
                """)

    def test_an_exception_runs_each_activations_cleanup_and_is_thrown_again(self):
        self.assert_outline(self.record(compile_program(CLEANUPS, "-static", language="cc")), """
            main
              middle
                dive
                  dive
                    dive
                      tidy
                    tidy
                  tidy
                caught
              caught
            """)

    def test_an_exception_is_caught_by_the_activation_that_has_the_try(self):
        program = compile_program(CATCH_IN_RECURSION, "-static", language="cc")
        self.assert_outline(self.record(program), """
            main
              dive
                dive
                  dive
                    dive
                      dive
                  caught
              caught
            """)

    def test_a_stripped_program_has_the_same_shape(self):
        def depths(*options):
            program = compile_program(CATCH_IN_RECURSION, "-static", *options, language="cc")
            lines = call_lines(self.record(program))
            return max(len(line) - len(line.lstrip()) for line in lines), sum(
                line.endswith("(unwound)") for line in lines)
        self.assertEqual(depths("-s"), depths())

    def test_an_exception_through_shared_libraries(self):
        self.assert_outline(self.record(stock_program("throws.cc")), """
            main
              shop::sell
                shop::charge
                shop::Till::~Till
              shop::sell
                shop::charge
                  __cxa_throw
                shop::Till::~Till
              __cxa_begin_catch
            """)

    def test_signals_return_or_jump_out(self):
        recording = self.record(stock_program("signals.c"))
        self.assert_outline(recording, """
            main
              count_signal
              spin_until_alarm
                count_signal
              store_through
                recover
            """)
        lines = [line.strip() for line in call_lines(recording)]
        self.assertEqual(lines.count("count_signal (signal)"), 2)
        self.assertIn("} store_through (unwound)", lines)
        self.assertIn("} main", lines)

    def test_a_tail_call_takes_its_callers_place(self):
        self.assert_outline(self.record(compile_program(TAIL_CALLS, "-O2")), """
            main
              through
              ping
              pong
              ping
                leaf
              leaf
            """)

    def test_a_lazily_bound_call_ends_up_directly_under_its_caller(self):
        source = "#include <unistd.h>\nint main(void) { getppid(); getppid(); }"
        stacks = folded(self.record(compile_program(source, "-Wl,-z,lazy")))
        under_main = {stack.split(";main;")[1]: count for stack, count in stacks.items()
                      if ";main;" in stack}
        self.assertEqual(under_main["getppid@plt"], 2 * 4)
        self.assertEqual([stack for stack in under_main if stack.endswith("getppid")], ["getppid"])
        self.assertGreater(len(under_main), 3, "the dynamic linker ran")

    def test_a_child_starts_with_its_parents_stack_and_exec_drops_it(self):
        child = compile_program("int last(void) { return 0; } int main(void) { return last(); }",
                                name="child")
        recording = self.record(stock_program("family.c"), child, per_cpu=True, cpus=2,
                                kernel_clock=True, quantum=500)
        self.assert_outline(recording, "main\n  execv\nmain\n  last", tid=1003)
        stacks = folded(recording)
        for stack in (stack for stack in stacks if stack.endswith(";compare")):
            self.assertEqual(stack.count(";sort_numbers;"), 1)
        self.assertEqual(sum(stacks.values()), sum(row.instructions for row in recording.rows()))

    def test_call_chains_hold_the_callers(self):
        printed = support.etmdecode(
            "script", *support.inputs(self.record(compile_program(LONGJMP, "-static"))),
            "--itrace=i1ig4", "-S", "landed", "-F", "ip,sym").stdout
        chains = [[line.split()[1] for line in sample.splitlines() if line.strip()]
                  for sample in printed.split("\n\n") if sample.strip()]
        self.assertEqual(chains[0], ["landed", "dive", "dive", "main"])
        self.assertEqual(chains[-1][:2], ["landed", "main"])


class CheckedIn(support.TestCase):
    def test_each_functions_own_count_is_what_it_executed(self):
        for name in ("demo", "threads", "exec", "crash"):
            recording = support.checked_in(name)
            ran, counted = collections.Counter(), collections.Counter()
            for stack, count in folded(recording).items():
                counted[stack.split(";")[-1]] += count
            for row in recording.rows():
                ran[next((name for name in row.names if name in counted), "?")] += row.instructions
            self.assertEqual(+ran, counted, name)

    def test_a_snapshot_that_begins_deep_has_one_root(self):
        self.assertEqual(set(folded(support.checked_in("crash"))), {
            "main", "main;handle_request", "main;handle_request;find_user",
            "main;handle_request;count_visit"})

    def test_the_last_calls_show_the_function_that_crashed_in_its_first_instruction(self):
        lines = call_lines(support.checked_in("crash"), "--last", "3")
        self.assertEqual([lines[0], *lines[2:]], indented("""
            main { (already running)
              handle_request {
                find_user
                count_visit {
            """))


if __name__ == "__main__":
    unittest.main()

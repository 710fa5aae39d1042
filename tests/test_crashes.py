"""A trace that ends in a fault: what calls --last, script --last and info say of it."""
import json
import signal
import types
import unittest

import support
import test_calls
from call_text import json_lines
from fixtures.toolchain import compile_program
from test_calls import CODE, KERNEL

PROGRAM = """#include <signal.h>
#include <unistd.h>
#define APART __attribute__((noinline))
int *volatile nowhere, sink;
APART int load(int n) { sink = n; return *nowhere + n; }
static inline int get(volatile int *from) { return *from; }
APART int wrap(int n) { sink = n; return get(nowhere) + n; }
APART int trap(int n) { sink = n; __builtin_trap(); }
APART int dive(int n) { sink = n ? dive(n - 1) : FAIL(n); return sink; }
APART void handler(int number) { _exit(3); }
int main(int count, char **words) { if (count > 1) signal(SIGSEGV, handler); sink = dive(3); }
"""


def faults(fixture, *arguments):
    printed = support.etmdecode("info", "--json", *support.inputs(fixture), *arguments).stdout
    return json.loads(printed)["faults"]


def stack_of(fault):
    return [(frame["function"], frame["line"], frame["times"]) for frame in fault["stack"]]


@support.needs("qemu-aarch64", "aarch64-linux-gnu-gcc")
class Gcc(support.TestCase):
    compiler = "gcc"

    def crash(self, function, *arguments, status=-signal.SIGSEGV):
        program = compile_program(PROGRAM, "-g", "-O2", "-static", f"-DFAIL={function}",
                                  compiler=self.compiler)
        return self.record(program, *arguments, status=status)

    def test_a_data_fault_is_at_the_instruction_that_did_not_run(self):
        recording = self.crash("load")
        last = list(recording.rows())[-1]
        fault, = faults(recording)
        self.assertEqual((fault["fault"], fault["exited"], int(fault["stack"][0]["address"], 16)),
                         ("data_fault", True, last.address + 4 * last.instructions))
        self.assertRegex(fault["instruction"], "^ldr")
        self.assertEqual(stack_of(fault)[0], ("load", 5, 1))
        self.assertEqual(sum(times for *frame, times in stack_of(fault) if frame == ["dive", 9]), 4)
        self.assertIn(("main", 11, 1), stack_of(fault))
        self.assertEqual(json_lines(recording, "--last=1")[-1], {"type": "fault", **fault})

        words = r"ends in a data fault, and the thread exited\n.*ldr.*\n.* load\+.* at program.c:5 "
        inputs = support.inputs(recording)
        self.assertRegex(support.etmdecode("info", *inputs).stdout, words)
        self.assertRegex(support.etmdecode("calls", "--last=1", *inputs).stdout, words)
        script = support.etmdecode("script", "--last=1", *inputs)
        self.assertRegex(script.stderr, words)
        self.assertEqual(script.stdout.count("\n"), 1)
        self.assertRegex(self.run_manual("crashes.md", recording), words)

    def test_an_inlined_function_has_a_line_of_its_own(self):
        fault, = faults(self.crash("wrap"))
        self.assertEqual(stack_of(fault)[:2], [("get", 6, 1), ("wrap", 7, 1)])

    def test_a_trap(self):
        fault, = faults(self.crash("trap", status=-signal.SIGTRAP))
        self.assertRegex(fault["instruction"], "^brk")
        self.assertEqual(stack_of(fault)[0], ("trap", 8, 1))

    def test_a_handler_that_exits_does_not_hide_the_fault(self):
        fault, = faults(self.crash("load", "handled", status=3))
        self.assertEqual((fault["in_signal_handler"], stack_of(fault)[0]), (True, ("load", 5, 1)))


@support.extended
@support.needs("clang")
class Clang(Gcc):
    compiler = "clang"


class Stated(support.TestCase):
    FAULT = "trace 100\n    start main; atoms E; exception data-fault outer+4"

    def test_the_end_of_a_buffer_and_a_page_fault_are_no_crash(self):
        for rest in ("; resume outer+4; atoms E; exception irq inner\nexit 100",
                     "; resume outer+4; atoms E", "; overflow; start leaf; atoms E\nexit 100"):
            fixture = self.fixture(CODE + self.FAULT + rest)
            self.assertEqual(faults(fixture), [], rest)
            for command in ("calls", "script"):
                printed = support.etmdecode(command, "--last=1", *support.inputs(fixture))
                self.assertNotIn("fault", printed.stdout + printed.stderr)

    def test_a_fault_with_no_exit_may_be_the_end_of_the_buffer(self):
        printed = support.etmdecode("info", *support.inputs(self.fixture(CODE + self.FAULT))).stdout
        self.assertIn("no exit was recorded", printed)

    def test_a_loss_after_the_fault_leaves_it_in_doubt(self):
        for rest, in_doubt in ("", False), ("; overflow", True):
            fixture = self.fixture(CODE + self.FAULT + rest + "\nexit 100")
            fault, = faults(fixture)
            self.assertEqual((fault["lost_after"], fault["stack"][0]["function"]),
                             (in_doubt, "outer"))
            printed = support.etmdecode("info", *support.inputs(fixture)).stdout
            self.assertEqual("later trace may be missing" in printed, in_doubt)

    def test_paging_in_code_before_a_loss_is_no_crash(self):
        fault = "trace 100\n    start main; atoms E; exception instruction-fault outer"
        self.assertEqual(faults(self.fixture(CODE + fault + "; overflow\nexit 100")), [])

    def test_the_kernels_handling_of_the_fault_does_not_hide_it(self):
        entry = self.FAULT + "; address-context vectors el=1; atoms E"
        fault, = faults(self.fixture(KERNEL + entry + "; exception irq serve; address vectors; "
                                     "atoms EE; address .Lserved\nexit 100"))
        self.assertEqual([frame["function"] for frame in fault["stack"]], ["outer", "main"])
        self.assertEqual(faults(self.fixture(
            KERNEL + entry + "E; address .Lserved; atoms E; address-context outer+4 el=0; atoms E"
        )), [])

    def test_a_call_through_a_null_pointer(self):
        fault, = faults(self.fixture(test_calls.Crashes.CODE + test_calls.Crashes.NULL_CALL))
        self.assertEqual((fault["fault"], [frame["function"] for frame in fault["stack"]]),
                         ("instruction_fault", ["[unmapped 0x0]", "indirect"]))

    def test_a_fault_in_a_missing_binary_has_its_callers(self):
        fault, = faults(self.fixture(test_calls.Crashes.CODE + "indirect; atoms E; address sort; "
                                     "atoms EN; exception data-fault sort"))
        self.assertEqual([frame["function"] for frame in fault["stack"]],
                         ["[libx.so]", "[untraced]", "indirect"])

    def test_a_filter_chooses_the_thread(self):
        fixture = self.fixture(CODE + self.FAULT + "\nexit 100")
        for tid, shown in ((100, True), (101, False)):
            printed = support.etmdecode("script", "--last=1", "--tid", tid,
                                        *support.inputs(fixture))
            self.assertEqual("data fault" in printed.stderr, shown)


@support.needs_shared
class Board(support.TestCase):
    def faults(self, name):
        folder = support.shared_board("6.12")
        return faults(types.SimpleNamespace(data=folder / name / "perf.data",
                                            sysroot=folder / "root"))

    def test_luajit_passes_strlen_a_bad_pointer(self):
        fault, = self.faults("crash")
        self.assertEqual((fault["comm"], fault["fault"], fault["exited"], fault["instruction"]),
                         ("luajit", "data_fault", True, "ldp x2, x3, [x0]"))
        self.assertFalse(fault["lost_after"])
        self.assertIn("lua_pcall", [frame["function"] for frame in fault["stack"]])

    def test_a_snapshot_that_is_taken_during_a_page_fault_shows_no_crash(self):
        self.assertEqual(self.faults("snapshot"), [])


if __name__ == "__main__":
    unittest.main()

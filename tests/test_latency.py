"""latency, nested tail calls, cold parts and time off the CPU, against what programs executed."""
import collections
import json
import math
import unittest

import support
from call_text import call_lines, folded, indented, json_lines, outline
from fixtures.toolchain import compile_program, stock_program
from test_calls import CODE
from test_calls_programs import TAIL_CALLS

Call = collections.namedtuple("Call", "name start instructions own")


def true_calls(recording):
    """From each BL to its RET, by the executed rows alone. `own` counts by function."""
    stack, calls, count, called = [], [], 0, False
    for row in recording.rows():
        if called:
            stack.append((row.names[0], count, collections.Counter()))
        count += row.instructions
        for _, _, own in stack:
            own[row.names[0]] += row.instructions
        called = row.end in ("call", "indirect-call")
        if row.end == "return" and stack:
            name, start, own = stack.pop()
            calls.append(Call(name, start, count - start, own))
    return calls


def summary(values):
    values = sorted(values)
    return {"min": values[0], "median": values[math.ceil(len(values) / 2) - 1],
            "p99": values[math.ceil(len(values) * 99 / 100) - 1], "max": values[-1],
            "sum": sum(values), "rounded": False}


def latency(fixture, *arguments):
    printed = support.etmdecode("latency", "--json", *support.inputs(fixture), *arguments).stdout
    return {row["function"]: row for row in json.loads(printed)["functions"]}


def report(fixture, *arguments):
    printed = support.etmdecode("report", "--json", *support.inputs(fixture), *arguments).stdout
    return {row["function"]: row for row in json.loads(printed)["rows"]}


@support.needs("qemu-aarch64", "aarch64-linux-gnu-gcc")
class Gcc(support.TestCase):
    compiler = "gcc"

    def outlier(self, **settings):
        program = stock_program("outlier.c", "-O2", "-Wl,-z,now", compiler=self.compiler)
        recording = self.record(program, interrupt_period=700, **settings)
        return recording, [call for call in true_calls(recording) if call.name == "lookup"]

    def test_the_figures_are_those_of_the_calls_that_ran(self):
        recording, lookups = self.outlier()
        self.assertIn(("lookup", "jump"), {(row.names[0], row.end) for row in recording.rows()})
        found = latency(recording)
        for name in ("lookup", "hash"):
            costs = [call.instructions for call in true_calls(recording) if call.name == name]
            self.assertEqual((found[name]["calls"], found[name]["instructions"]),
                             (len(costs), summary(costs)))
        self.assertEqual((found["lookup"]["calls"], found["refill"]["calls"]), (400, 3))
        self.assertEqual((found["memset@plt"]["calls"], "printf@plt" in found), (3, False))

        detail = latency(recording, "-S", "lookup", "--slowest=4")["lookup"]
        slowest = sorted(lookups, key=lambda call: -call.instructions)[:4]
        self.assertEqual([(call["instructions"], call["at_instruction"], call["site"]["symbol"])
                          for call in detail["slowest"]],
                         [(call.instructions, call.start, "main") for call in slowest])
        for row in detail["histogram"]:
            self.assertEqual(row["calls"],
                             sum(row["min"] <= call.instructions <= row["max"] for call in lookups))
        self.assertEqual(sum(row["calls"] for row in detail["histogram"]), 400)

    def test_explain_puts_the_difference_first(self):
        recording, lookups = self.outlier()
        slowest = max(lookups, key=lambda call: call.instructions)
        usual = summary(call.instructions for call in lookups)["median"]
        median = next(call for call in lookups if call.instructions == usual)
        rows = latency(recording, "-S", "lookup", "--explain")["lookup"]["explanation"]
        self.assertEqual([(row["depth"], row["function"], row["slowest"], row["median"])
                          for row in rows[:3]],
                         [(0, "lookup", slowest.instructions, usual),
                          (1, "refill", slowest.instructions - slowest.own["lookup"], 0),
                          (2, "hash", slowest.own["hash"], 0)])
        self.assertEqual(rows[2]["slowest_calls"], 300 // 2 + 8)
        self.assertIn((1, "hash", 0, median.own["hash"]), [
            (row["depth"], row["function"], row["slowest"], row["median"]) for row in rows])

    def test_calls_report_and_stacks_nest_tail_calls_if_asked(self):
        recording, lookups = self.outlier()
        total = sum(call.instructions for call in lookups)
        nest = "--nest-tail-calls"
        self.assertEqual([line["instructions"]
                          for line in json_lines(recording, nest, "-S", "lookup")],
                         [call.instructions for call in lookups])
        flat, nested = report(recording), report(recording, nest)
        self.assertEqual(nested["lookup"]["inclusive"], total)
        self.assertLess(flat["lookup"]["inclusive"], total)
        self.assertEqual(flat["memset@plt"]["self"], 3 * 4)
        self.assertNotIn("memset@plt", nested)
        self.assertEqual(nested["printf"]["self"], flat["printf"]["self"] + 4)
        stacks = folded(recording, nest)
        self.assertEqual(sum(count for stack, count in stacks.items() if ";lookup" in stack), total)
        self.assertEqual(sum(stacks.values()), sum(row.instructions for row in recording.rows()))
        self.assertFalse([stack for stack in stacks if "@plt" in stack or "main;refill" in stack])

    def test_a_minimum_keeps_the_long_calls_whole(self):
        recording, lookups = self.outlier()
        least = sorted(call.instructions for call in lookups)[-2]
        lines = json_lines(recording, "--nest-tail-calls", "--graph-function=lookup",
                           f"--min-duration={least}i")
        self.assertEqual([line["instructions"] for line in lines
                          if line["depth"] == 0 and line["type"] != "enter"],
                         [call.instructions for call in lookups if call.instructions >= least])
        self.assertEqual([line["function"] for line in lines if line["depth"]], ["refill"])

    def test_the_manual_works(self):
        recording, lookups = self.outlier(per_cpu=True, kernel_clock=True, switches=True)
        self.assertRegex(self.run_manual("latency.md", recording),
                         rf"\n +\+\d+ +{max(call.instructions for call in lookups)} .* lookup\n")


@support.extended
@support.needs("clang")
class Clang(Gcc):
    compiler = "clang"


COLD = """
#include <stdlib.h>
__attribute__((cold, noinline)) void complain(int n);
static __attribute__((noinline)) int check(int n)
{
    if (n == 3) { complain(n); complain(-n); n = rand(); }
    return n * 5 + 1;
}
"""


@support.needs("qemu-aarch64", "aarch64-linux-gnu-gcc")
class Programs(support.TestCase):
    def test_a_cold_part_is_part_of_its_function(self):
        source = COLD + """
            volatile int seen;
            void complain(int n) { seen = n; }
            int main(void) { for (int i = 0; i < 5; i++) seen = check(i); }"""
        recording = self.record(compile_program(source, "-O2", "-freorder-blocks-and-partition"))
        calls = [call for call in true_calls(recording) if call.name == "check"]
        self.assertTrue(calls[3].own["check.cold"])
        own = sum(call.own["check"] + call.own["check.cold"] for call in calls)
        stacks = {stack.partition(";main;")[2]: count for stack, count in folded(recording).items()}
        self.assertEqual(stacks["check"], own)
        self.assertIn("check;complain", stacks)
        self.assertFalse([stack for stack in stacks if ".cold" in stack])
        costs = [call.instructions for call in calls]
        self.assertEqual(latency(recording)["check"]["instructions"], summary(costs))
        self.assertEqual(report(recording)["check"]["inclusive"], sum(costs))

    def test_a_chain_of_tail_calls_nests_as_the_source_does(self):
        recording = self.record(compile_program(TAIL_CALLS, "-O2"))
        self.assertEqual(
            outline(recording, {"through", "ping", "pong", "leaf"}, "--nest-tail-calls"),
            ["through", "  ping", "    pong", "      ping", "        leaf", "leaf"])

    def test_a_loop_of_tail_calls_stays_shallow(self):
        source = TAIL_CALLS.replace("through(1)", "through(5000)")
        recording = self.record(compile_program(source, "-O2", "-static"))
        self.assertLess(max(stack.count(";") for stack in folded(recording, "--nest-tail-calls")),
                        110)
        call = next(call for call in true_calls(recording) if call.name == "through")
        self.assertEqual(latency(recording)["through"]["instructions"]["max"], call.instructions)

    def test_a_lazily_bound_call_includes_the_dynamic_linker(self):
        source = "#include <unistd.h>\nint main(void) { getppid(); getppid(); }"
        recording = self.record(compile_program(source, "-Wl,-z,lazy"))
        lines = json_lines(recording, "--nest-tail-calls", "--graph-function=main")
        self.assertEqual([line["instructions"] for line in lines
                          if line["depth"] == 1 and line["type"] != "enter"],
                         [call.instructions for call in true_calls(recording)
                          if call.own["getppid"] and not call.own["main"]])
        self.assertFalse([line for line in lines if "@plt" in line["function"]])

    def test_explain_follows_a_median_call_within_the_slowest(self):
        source = """int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
                    int main(void) { return fib(9) != 34; }"""
        recording = self.record(compile_program(source, "-O1", "-static"))
        costs = summary(call.instructions for call in true_calls(recording) if call.name == "fib")
        first = latency(recording, "-S", "fib", "--explain")["fib"]["explanation"][0]
        self.assertEqual((first["slowest"], first["median"]), (costs["max"], costs["median"]))


# leaf is called at 5000, is interrupted, goes on at 9000, and returns at 9020.
PREEMPTED = """
trace 100 since=1000004000 time=1000005200
    start main+4; timestamp 1000005000; atoms E; exception irq .Lleaf
{records}
trace 100 since=1000008900 time=1000009900
    start .Lleaf; timestamp 1000009000; atoms E; address .Lend; timestamp 1000009020
    exception call outer
"""
SWITCHES = "switch-out 100 preempt time=1000005300\nswitch-in 100 time=1000008800"


def preempted(records=""):
    return (f"recording per-cpu kernel-clock {'switches' * bool(records)}\n{CODE}"
            + PREEMPTED.format(records=records))


class Stated(support.TestCase):
    def test_switch_records_give_the_time_off_the_cpu(self):
        fixture = self.fixture(preempted(SWITCHES))
        self.assertEqual(call_lines(fixture)[1], "  leaf (off CPU for 3500 ns)")
        leaf = latency(fixture, "-S", "leaf", "--by=time", "--explain")["leaf"]
        self.assertEqual({row["part"]: row["slowest"] for row in leaf["explanation"]},
                         {"call": 4020, "off_cpu": 3500, "untraced": 500, "self": 20})

    def test_without_them_it_is_the_whole_gap(self):
        self.assertEqual(call_lines(self.fixture(preempted()))[1], "  leaf (off CPU for 4000 ns)")

    def test_a_time_filter_leaves_out_the_switches_after_it(self):
        self.assertEqual(call_lines(self.fixture(preempted()), "--time=1.000005,1.000006")[1],
                         "  leaf (unfinished)")

    def test_a_system_call_alone_is_not_off_the_cpu(self):
        fixture = self.fixture("recording per-cpu kernel-clock\n" + CODE + """
trace 100
    start .Lmain; timestamp 1000005000; atoms E; exception irq .Lleaf
    resume .Lleaf; timestamp 1000005700; atoms E; address .Lend; exception call outer
""")
        leaf = latency(fixture)["leaf"]
        self.assertEqual([leaf[unit]["max"] for unit in ("nanoseconds", "off_cpu", "untraced")],
                         [700, 0, 700])

    def test_a_call_that_a_loss_or_a_filter_cuts_is_left_out(self):
        fixture = self.fixture(CODE + """
trace 100
    start main; atoms EE; overflow
    start .Lmain; atoms EE; address .Lend; exception call outer
""")
        self.assertEqual(list(latency(fixture)), ["leaf"])
        for arguments, words in (
                (["-S", "outer"], "from its start to its end"), (["-S", "absent"], "no call to"),
                (["--by=time"], "record per CPU"), (["--by=cycles"], "cycacc"),
                (["--explain"], "-S FUNCTION")):
            self.assertIn(words, support.etmdecode("latency", *support.inputs(fixture), *arguments,
                                                   status=2).stderr)
        cut = support.etmdecode("latency", *support.inputs(self.fixture(preempted())), "-S", "leaf",
                                "--time", "1.000005,1.000006", status=2)
        self.assertIn("from its start to its end", cut.stderr)

    def test_a_missing_binary_is_named_when_there_is_nothing_to_measure(self):
        printed = support.etmdecode("latency", support.checked_in("demo").data, status=2)
        self.assertRegex(printed.stderr, "/app/calc .* was not found")

    def test_static_functions_of_one_name_keep_their_own_cold_parts(self):
        fixture = self.fixture("""
code /bin/app
    main:     bl twin2
    .Lback:   svc #0
    twin1:    ret
    twin2:    b twin.cold
    .Lrejoin: ret
    twin3:    ret
    twin.cold: b .Lrejoin
process 100 /bin/app
trace 100
    start main; atoms EEEE; address .Lback; exception call twin1
""")
        app = fixture.sysroot / "bin/app"
        for number in "123":
            support.run(["aarch64-linux-gnu-objcopy", f"--redefine-sym=twin{number}=twin", app])
        self.assertEqual(call_lines(fixture), indented("""
            main { (already running)
              twin
            } main (unfinished)"""))


if __name__ == "__main__":
    unittest.main()

"""script -s: perf's Python scripts run unchanged."""
import ast
import os
import shutil
import signal
import subprocess
import unittest
from pathlib import Path
from textwrap import dedent

import support
import test_recovery

PERFS = Path("/usr/lib/perf-core/scripts/python")
DEMO = support.checked_in("demo")
needs_perfs_scripts = unittest.skipUnless(PERFS.is_dir(), "perf's scripts are not installed")

# perf 6.1 leaves a hole in each of `values`, and has none of the three keys that 6.12 added.
SHOW = """
    from perf_trace_context import *
    def process_event(event):
        for key in ("values", "id", "stream_id", "ins_lat"):
            event["sample"].pop(key, None)
        print((event, perf_sample_srcline(perf_script_context),
               perf_sample_srccode(perf_script_context),
               event["sample"]["ip"] and perf_sample_insn(perf_script_context)))
"""


class Scripts(support.TestCase):
    def written(self, text, name="script.py"):
        path = self.folder() / name
        path.write_text(dedent(text))
        return path

    def run_script(self, text, *arguments, recording=DEMO, before=(), **options):
        return support.etmdecode("script", *support.inputs(recording), *before, "-s",
                                 self.written(text), *arguments, **options)

    @support.needs_perf
    def test_events_are_perfs_dictionaries(self):
        fixture = self.fixture(test_recovery.CODE + """
trace 100
    start main; atoms E; address work; atoms NE; address back; atoms EE; exception irq done
""")
        for itrace in ("b", "i1i"):
            arguments = ["script", "-f", *support.inputs(fixture), f"--itrace={itrace}", "-s",
                         self.written(SHOW)]
            ours, perfs = ([ast.literal_eval(line) for line in tool(*arguments).stdout.splitlines()]
                           for tool in (support.etmdecode, support.perf))
            for event, *_ in ours + perfs if itrace == "i1i" else ():
                for key in ("flags", "flags_disp"):  # perf's are those of the range before
                    event["sample"].pop(key, None)
            self.assertGreater(len(perfs), 3)
            self.assertEqual(ours, perfs)

    @support.extended
    @support.needs_perf
    @needs_perfs_scripts
    def test_arm_cs_trace_disasm_prints_what_it_does_under_perf(self):
        arguments = ["script", "-f", *support.inputs(DEMO), "--itrace=bZ", "-s",
                     "arm-cs-trace-disasm.py", "--", "-v"]
        ours, perfs = (tool(*arguments, cwd=support.ROOT).stdout.splitlines()
                       for tool in (support.etmdecode, support.perf))
        self.assertTrue(any("return n < 2" in line for line in perfs))
        self.assert_same_lines(ours, perfs)

    @needs_perfs_scripts
    def test_stackcollapse_finds_perfs_modules_and_gets_call_chains(self):
        done = support.etmdecode("script", *support.inputs(DEMO), "--itrace=i1ig64", "-s",
                                 "python:stackcollapse.py")
        stacks = dict(line.split() for line in done.stdout.splitlines())
        self.assertEqual(sum(int(stacks[stack]) for stack in stacks if stack.endswith(";fib")),
                         sum(row.instructions for row in DEMO.rows() if "fib" in row.names))
        self.assertIn("calc;_start;main", stacks)

    def test_arguments_after_the_script_are_its_own(self):
        show = "import sys; print(__name__, sys.argv[1:])"
        for given, got in ((["--tid=1", "a", "-x", "--", "b"], ["a", "-x", "--", "b"]),
                           (["--", "--help"], ["--help"]), ([], [])):
            self.assertEqual(self.run_script(show, *given).stdout, f"__main__ {got}\n")
        self.assertEqual(support.etmdecode(DEMO.data, "-s", self.written(show), "a").stdout,
                         "__main__ ['a']\n")

    def test_the_script_chooses_samples_unless_the_user_has(self):
        script = """
            import perf_trace_context
            names = set()
            def trace_begin():
                print(perf_trace_context.perf_set_itrace_options(perf_script_context, "i100i"))
            def process_event(event):
                names.add(event["ev_name"])
            def trace_end():
                print(*names)
            """
        self.assertEqual(self.run_script(script).stdout, "0\ninstructions:u\n")
        self.assertEqual(self.run_script(script.replace("i100i", "i0nsepwxI")).stdout,
                         "0\ninstructions:u\n")
        self.assertEqual(self.run_script(script, "--itrace=b").stdout, "1\nbranches:u\n")
        self.assertIn("--itrace=?", self.run_script(script.replace("i100i", "?"), status=2).stderr)

    def test_losses_and_switches_have_their_handlers(self):
        fixture = self.fixture("recording switches" + test_recovery.CODE + """
switch-in 100
trace 100
    start main; atoms E; overflow; start back; atoms EN
""")
        done = self.run_script("""
            def auxtrace_error(kind, code, cpu, pid, tid, ip, time, message, *rest):
                print(tid, message)
            def context_switch(time, cpu, pid, tid, next_pid, next_tid, machine, out, *rest):
                print(tid, out)
            """, "--itrace=e", recording=fixture)
        self.assertEqual(done.stdout, "100 False\n100 the trace unit overflowed\n")
        self.assertIn("the trace unit overflowed", done.stderr)

    def test_a_script_that_fails_fails_the_command(self):
        for script, words in (("def process_event(event): 1 / 0", "ZeroDivisionError"),
                              ("def trace_end(): raise SystemExit(3)", "status 3"),
                              ("def f(:", "SyntaxError"),
                              ("perf_db_export_mode = True", "etmdecode inject")):
            with self.subTest(script):
                self.assertIn(words, self.run_script(script, status=2).stderr)
        self.assertEqual(self.run_script("def process_event(event): raise SystemExit").stderr, "")

    def test_what_cannot_be_run_is_named(self):
        for arguments, words in ((["-s", "absent.py"], "cannot open absent.py"),
                                 (["-s", "x.pl"], "only Python"),
                                 (["-s", "x.py", "--json"], "--json"),
                                 (["--dlfilter", "x.so"], "libetmdecode")):
            self.assertIn(words, support.etmdecode(DEMO.data, *arguments, status=2).stderr)

    def test_only_this_needs_python(self):
        command = [shutil.which(support.ETMDECODE[0]), *support.ETMDECODE[1:], DEMO.data]
        bare = {**os.environ, "PATH": str(self.folder())}
        support.run(command, env=bare)
        # Under qemu, posix_spawn does not learn that the exec failed.
        emulated = os.environ.get("ETMDECODE_SANITIZER") == "qemu"
        self.assertIn("status 127" if emulated else "cannot start python3",
                      support.run([*command, "-s", "x.py"], env=bare, status=2).stderr)

    def test_a_reader_that_leaves_ends_it_quietly(self):
        with subprocess.Popen([*support.ETMDECODE, *support.inputs(DEMO), "-s", self.written(SHOW)],
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
            running.stdout.readline()
            running.stdout.close()
            self.assertEqual((running.stderr.read(), running.wait()), (b"", -signal.SIGPIPE))

    @support.extended
    @needs_perfs_scripts
    def test_the_manual_works(self):
        printed = self.run_manual("perf-scripts.md", DEMO)
        self.assertIn("ARM CoreSight Trace Data Assembler Dump", printed)
        self.assertRegex(printed, r"\n_start;main;\S+ \d+\n")

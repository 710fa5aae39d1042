"""The command line: inputs, refusals, messages, exit codes, and output that cannot be written."""
import os
import pty
import re
import shutil
import signal
import struct
import subprocess
import unittest

import support
from test_script import APP, ONE_THREAD, RUN, SAMPLED


def one_message(done):
    """The only line on stderr."""
    line, = done.stderr.splitlines()
    assert line.startswith("etmdecode: "), line
    return line


class Inputs(support.TestCase):
    def test_every_way_to_name_the_input_gives_the_same_lines(self):
        fixture = self.fixture(ONE_THREAD)
        symfs = f"--symfs={fixture.sysroot}"
        expected = support.etmdecode("script", "-i", fixture.data, symfs)
        self.assertIn("leaf+0x0", expected.stdout)
        self.assertEqual(expected.stderr, "")
        for arguments in ([fixture.data, symfs], [symfs, fixture.data], ["script", symfs], [symfs],
                          [symfs, "--", "perf.data"], [symfs, "-f", "-j1", "--strict"]):
            with self.subTest(arguments):
                done = support.etmdecode(*arguments, cwd=fixture.data.parent)
                self.assertEqual(done.stdout, expected.stdout)
        piped = self.fixture("recording pipe" + ONE_THREAD).data.read_bytes()
        for arguments in (["-i", "-"], ["-"]):
            done = support.etmdecode(*arguments, symfs, input=piped, text=False)
            self.assertEqual(done.stdout.decode(), expected.stdout)

    def test_input_that_cannot_be_used_gets_one_message(self):
        folder = self.folder()
        (folder / "notes.txt").write_text("These are not the bytes of a recording.\n" * 9)
        for arguments, name in (([], "perf.data"), (["notes.txt"], "notes.txt")):
            done = support.etmdecode(*arguments, cwd=folder, status=2)
            self.assertIn(name, one_message(done))
            self.assertEqual(done.stdout, "")

    def test_lists_of_names_may_have_a_byte_order_mark_and_trailing_blanks(self):
        fixture = self.fixture(
            f"recording samples{APP}process 100 /bin/app\nmmap2 100 //anon at=0x7000 size=0x1000\n"
            "sample 100 0x7000")
        names = fixture.data.with_name("names")
        (fixture.sysroot / "tmp").mkdir()
        (fixture.sysroot / "tmp/perf-100.map").write_text("\ufeff7000 10 jitted \t\r\n")
        names.write_text("\ufeffjitted \r\n \r\n")
        self.assertEqual(support.script(fixture, "-F", "ip,sym", "-S", f"file://{names}"),
                         ["7000 jitted"])

    def test_a_cut_file_is_decoded_as_far_as_it_goes(self):
        whole = support.script(self.fixture(ONE_THREAD))
        fixture = self.fixture(ONE_THREAD + "comm 100 last-record")
        contents = fixture.data.read_bytes()
        fixture.data.write_bytes(contents[:contents.index(b"last-record")])
        done = support.etmdecode(*support.inputs(fixture), "-F", "ip", status=2)
        self.assertEqual(len(support.lines(done.stdout)), len(whole))
        self.assertRegex(one_message(done), "cut short|ends")

    def test_a_recording_of_nothing_says_so(self):
        dummy_event = struct.pack("<IHH IIQ112x", 64, 0, 136, 1, 128, 9)
        path = self.folder() / "empty.data"
        path.write_bytes(b"PERFILE2" + struct.pack("<Q", 16) + dummy_event)
        self.assertRegex(one_message(support.etmdecode(path, status=2)),
                         "no CoreSight trace and no samples.*perf script")

    @support.needs_shared
    def test_other_recordings_say_what_they_hold(self):
        folder = support.SHARED / "recordings/not-etm"
        done = support.etmdecode(folder / "perf.data.intel_pt-4.14", status=2)
        self.assertRegex(done.stderr, "Intel PT.*perf script")
        self.assertEqual(done.stdout, "")
        done = support.etmdecode(folder / "perf.data.branch-4.14", "-F", "ip")
        self.assertIn("no CoreSight trace", done.stderr)
        self.assertEqual(len(support.lines(done.stdout)), 13)


class Usage(support.TestCase):
    def test_what_is_not_supported_is_refused_by_name(self):
        fixture = self.fixture(ONE_THREAD)
        for arguments, words in (
                ("--dlfilter=x", "--dlfilter is not"),
                ("-D", "use etmdecode dump"), ("--show", "--show may mean several"),
                ("--ns=1", "--ns takes no value"), ("--symbols", "--symbols needs a value"),
                ("-F iregs", "'iregs' is not supported"), ("-F comm,+ip", "either names all"),
                ("-F cpu:ip", "'cpu' is not one of the types"), ("-F ,", "at least one field"),
                ("-F ip,symoff", "symoff needs sym"), ("-F srcline", "srcline needs ip"),
                ("-F +time", "no sample has the field time"),
                ("--itrace=bx", "'x' (transaction events) is not supported"),
                ("--itrace=z", "'z' is not one of"), ("--itrace=e-o", "'-o'"),
                ("--itrace=il0", "'l' must be from 1 to 1024"), ("--itrace=ig1025", "'g' must be"),
                ("--itrace=i99999999999999999999", "too large"), ("--itrace=s", "'s' needs"),
                ("--itrace=l", "add 'i'"), ("--itrace=b --no-itrace", "contradict"),
                ("--engine=fast", "auto, native, opencsd, verify"), ("-j0", "whole number"),
                ("-C 3-1", "--cpu 3-1"), ("--pid x", "--pid x"), ("-c ,", "at least one name"),
                ("--time 5", "START,STOP"), ("--time 2,1", "START first"),
                ("--time 1,2", "no times"), ("--addr-range 4", "needs an address"),
                ("--json --header", "no JSON form"), ("-i x", "already given"), ("x", "'x'")):
            with self.subTest(arguments):
                done = support.etmdecode(*support.inputs(fixture), *arguments.split(), status=2)
                self.assertIn(words, one_message(done))
                self.assertEqual(done.stdout, "")

    def test_a_word_in_the_wrong_place_gets_the_right_one(self):
        folder = self.fixture(ONE_THREAD).data.parent
        for arguments, words in (("--symfs sysroot report perf.data", "report must come first"),
                                 ("-i perf.data info", "info must come first"),
                                 ("perf.data --itrace i1i", "write --itrace=i1i"),
                                 (".", "name the perf.data in it")):
            done = support.etmdecode(*arguments.split(), cwd=folder, status=2)
            self.assertIn(words, one_message(done))
        shutil.copy(folder / "perf.data", folder / "report")
        done = support.etmdecode("--symfs=sysroot", "--itrace", "report", cwd=folder)
        self.assertIn("leaf+0x0", done.stdout)

    def test_filters_that_keep_nothing_get_a_note(self):
        inputs = support.inputs(self.fixture(ONE_THREAD))
        for command in ("script", "calls"):
            for option in ("-Slaef", "--tid=1"):
                self.assertIn("nothing passed the filters",
                              one_message(support.etmdecode(command, *inputs, option)))
            self.assertEqual(support.etmdecode(command, *inputs, "-Sleaf").stderr, "")

    def test_a_period_in_time_gets_a_note(self):
        fixture = self.fixture(ONE_THREAD)
        for period, noted in (("i2us", True), ("i2t", True), ("i2i", False), ("i2", False)):
            done = support.etmdecode(*support.inputs(fixture), f"--itrace={period}")
            self.assertEqual("counts instructions" in done.stderr, noted)

    def test_help_fits_a_terminal_and_its_examples_run(self):
        fixture = self.fixture(ONE_THREAD)
        page = support.etmdecode("script", "--help").stdout
        self.assertEqual(support.etmdecode("help", "script").stdout, page)
        overview = support.etmdecode("--help").stdout
        self.assertRegex(overview, r"(?m)^  script +print")
        self.assertLessEqual(max(map(len, (page + overview).splitlines())), 80)
        examples = re.findall(r"(?m)^  etmdecode (.*)", page)
        self.assertGreater(len(examples), 3)
        for example in examples:
            support.run(["sh", "-c", f'"$@" {example}', "sh", *support.ETMDECODE],
                        cwd=fixture.data.parent)

    def test_version(self):
        self.assertRegex(support.etmdecode("--version").stdout,
                         r"\Aetmdecode \d+\.\d+\.\d+\n.*OpenCSD \d")


class Loss(support.TestCase):
    def test_strict_turns_loss_into_a_failure(self):
        fixture = self.fixture(f"{APP}process 100 /bin/app\ntrace 100\n raw 11 22 33 44{RUN}")
        lenient = support.etmdecode(*support.inputs(fixture))
        self.assertRegex(lenient.stderr, r"\Aetmdecode: [\d.]+% of the trace was not decoded\n"
                                         r" +[\d.]+%  .*first sync.*: record .*\(once\)\n\Z")
        strict = support.etmdecode(*support.inputs(fixture), "--strict", status=1)
        self.assertEqual((strict.stdout, strict.stderr), (lenient.stdout, lenient.stderr))

    def test_a_missing_binary_is_named_with_the_remedy(self):
        page = ONE_THREAD.replace("code /bin/app", f"code /bin/app absent build-id={'5a' * 20}")
        done = support.etmdecode(*support.inputs(self.fixture(page)))
        self.assertIn("no instruction was decoded", done.stderr)
        self.assertRegex(done.stderr, "/bin/app.*5a5a5a5a.*--symfs")

    def test_many_missing_binaries_take_few_lines(self):
        starts = [0x1000000 + (n << 20) for n in range(20)]
        page = "".join(f"mmap2 1 /lib/{start}.so at={start} size=4096\n" for start in starts)
        page += "trace 1\n sync" + "".join(f"; resume {start}; atoms E" for start in starts)
        lines = support.etmdecode(*support.inputs(self.fixture(page))).stderr.splitlines()
        self.assertLessEqual(len(lines), 8)
        self.assertRegex(lines[-1], "15 more .* info")

    def test_no_instruction_has_a_cause(self):
        for page, cause in ((SAMPLED, "no trace bytes"), ("trace 1\n sync", "no code"),
                            ("trace 1\n atoms EEE", "first sync"),
                            ("trace 1\n start 0x5000; atoms E", "no mapping")):
            with self.subTest(cause):
                done = support.etmdecode(*support.inputs(self.fixture(page)))
                self.assertRegex(done.stderr, f"(?s)no instruction was decoded.*{cause}")


class Output(support.TestCase):
    def setUp(self):
        self.spinning = self.fixture("code /bin/app\n main: b main\nprocess 1 /bin/app\n"
                                     f"trace 1\n start main; atoms {'E' * 100000}")
        self.command = [*support.ETMDECODE, *support.inputs(self.spinning)]

    def test_a_closed_pipe_ends_it_quietly_even_if_the_signal_was_ignored(self):
        with subprocess.Popen(self.command, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                              restore_signals=False) as child:
            self.assertIn(b"main", child.stdout.readline())
            child.stdout.close()
            self.assertEqual(child.stderr.read(), b"")
            self.assertEqual(child.wait(support.TIMEOUT), -signal.SIGPIPE)

    def test_a_full_disk_is_an_error(self):
        for command in (self.command, [*support.ETMDECODE, "--help"]):
            with open("/dev/full", "wb") as full:
                done = support.run(command, stdout=full, status=2)
            self.assertIn("No space left", one_message(done))

    def test_a_file_size_limit_is_an_error(self):
        with open(self.folder() / "out", "wb") as out:
            done = support.run(["sh", "-c", 'ulimit -f 1; exec "$@"', "sh", *self.command],
                               stdout=out, status=2)
        self.assertIn("File too large", one_message(done))

    def test_a_run_that_is_held_up_shows_progress_on_a_terminal(self):
        many = self.fixture("code /bin/app\n main: b main\nprocess 1 /bin/app\n"
                            + f"trace 1\n start main; atoms {'E' * 20000}\n" * 40)
        terminal, stderr = pty.openpty()
        self.addCleanup(os.close, terminal)
        # The reader starts late, so the run is long on any machine.
        support.run(["sh", "-c", '"$@" | { sleep 1; cat; }', "sh", *support.ETMDECODE, "-j1",
                     *support.inputs(many)], stdout=subprocess.DEVNULL, stderr=stderr)
        os.close(stderr)
        self.assertRegex(os.read(terminal, 4096), rb"\Aetmdecode: decoded +\d+% .*\r +\r\Z")


if __name__ == "__main__":
    unittest.main()

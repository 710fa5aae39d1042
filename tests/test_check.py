"""check and diff find a change in what ran, and nothing else."""
import json
import re
import unittest
from itertools import product
from textwrap import dedent

import support
from fixtures.regenerate import SCENARIOS
from support import etmdecode

PAGE = """
    code /lib/app shared {stripped}
        main:   mov x0, #2
        .Lloop: bl leaf
        .Lback: subs x0, x0, #1
                b.ne .Lloop
                svc #0
        leaf:   nop
        .Lret:  ret
    comm {pid} app exec
    mmap2 {pid} /lib/app at={at}
    trace {pid}
        start main; {packets}; exception call leaf
    """
TWICE = "atoms EE; address .Lback; atoms EEE; address .Lback; atoms N"
ONCE = "atoms EE; address .Lback; atoms N"
INTERRUPTED = ("atoms E; exception irq leaf; resume leaf; exception irq .Lret; resume .Lret; "
               "atoms E; address .Lback; atoms EEE; address .Lback; atoms N")


def golden_of(name):
    return support.RECORDINGS / name / "branches.golden"


def expand(golden):
    """Each thread's steps, as docs/regression.md defines them."""
    threads = []
    for line in golden.splitlines():
        if line.startswith("thread"):
            threads.append([])
        elif repeat := re.fullmatch(r" repeat (\d+) from -(\d+)", line):
            for _ in range(int(repeat[1])):
                threads[-1].append(threads[-1][-int(repeat[2])])
        elif line.startswith(" ") and not line.startswith(" start at"):
            threads[-1].append(line)
    return threads


def true_branches(recording):
    """For each thread, the binary and function on both sides of each change of flow."""
    threads, last = {}, {}
    for row in (row for row in recording.rows() if row.instructions):
        before, last[row.tid] = last.get(row.tid), row
        if before and row.address != before.address + 4 * before.instructions:
            threads.setdefault(row.tid, []).append(
                [(each.names[0], each.binary.rpartition("/")[2]) for each in (before, row)])
    return list(threads.values())


class Comparisons(support.TestCase):
    def run_of(self, packets=TWICE, pid=100, at=0x7f0000001000, stripped=""):
        return self.fixture(PAGE.format(packets=packets, pid=pid, at=hex(at), stripped=stripped))

    def file(self, text):
        path = self.folder() / "file.txt"
        path.write_bytes(text.encode())
        return path

    def printed(self, run, *options):
        return self.file(etmdecode("script", *support.inputs(run), *options).stdout)

    def diff(self, old, new, *options, status=0):
        return etmdecode("diff", getattr(old, "data", old), new.data, "--symfs", new.sysroot,
                         *options, status=status)

    def check(self, run, golden, *options, status=0):
        return etmdecode("check", *support.inputs(run), "--expect", golden, *options, status=status)

    def test_pids_load_addresses_and_interrupts_count_only_if_asked(self):
        for other in ({"pid": 7}, {"at": 0x550000321000}, {"packets": INTERRUPTED}):
            with self.subTest(other):
                old, new = self.run_of(), self.run_of(**other)
                for side in (old, self.printed(old)):
                    self.diff(side, new)
                    self.diff(side, new, "--exact", status=1)
                    self.diff(side, old, "--exact")

    def test_first_divergence_is_shown_with_context(self):
        shown = self.diff(self.run_of(), self.run_of(ONCE), status=1).stdout.splitlines()
        self.assertRegex(shown[0], r"^--- .*: thread app 100/100, step 4$")
        self.assertEqual(shown[2:], ["  start at main+0x0 (app)",
                                     "  main+0x4 (app) => leaf+0x0 (app)",
                                     "  leaf+0x4 (app) => main+0x8 (app)",
                                     "- main+0xc (app) => main+0x4 (app)",
                                     "- main+0x4 (app) => leaf+0x0 (app)",
                                     "- leaf+0x4 (app) => main+0x8 (app)",
                                     "+ (the thread's trace ends)"])

    def test_superset_allows_more_but_not_less(self):
        self.diff(self.run_of(ONCE), self.run_of(), "--superset")
        self.diff(self.run_of(), self.run_of(ONCE), "--superset", status=1)

    def test_superset_finds_the_pairing_of_similar_threads_that_works(self):
        def ran(*threads):
            return self.file("".join(f"{tid:7} {address:>16}\n" for tid, steps in enumerate(threads)
                                     for address in steps))
        for old, new, status in ((["ab", "c"], ["abc", "abde"], 0),
                                 (["abc", "de", "f"], ["abcf", "abcde", "de1234"], 0),
                                 (["ab", "c", "c"], ["abc", "abde", "ab"], 1)):
            with self.subTest(old):
                etmdecode("diff", ran(*old), ran(*new), "--superset", status=status)

    def test_superset_lets_unknown_become_known(self):
        run = self.run_of()
        old = self.file(re.sub(r"leaf\+0x\w+", "[unknown]", self.printed(run).read_text()))
        self.diff(old, run, status=1)
        self.diff(old, run, "--superset")
        etmdecode("diff", self.printed(run), old, "--superset", status=1)

    def test_runs_on_other_cpus_with_other_interrupts_are_equal(self):
        program = self.folder() / "calc"
        program.write_bytes((support.RECORDINGS / "demo/sysroot/app/calc").read_bytes())
        program.chmod(0o755)
        old, *others = [self.record(program, per_cpu=True, cpus=3, kernel_clock=True, quantum=900,
                                    interrupt_period=70, seed=seed) for seed in (1, 2, 3)]
        for new in others:
            for options in ([], ["--itrace=i1i"], ["--superset"]):
                self.diff(old, new, *options)
            self.diff(self.printed(old), new)

    def test_threads_are_paired_without_their_ids_or_order(self):
        run = support.checked_in("threads")
        lines = self.printed(run, "-F", "tid,ip,sym,symoff,addr").read_text().splitlines(True)
        lines = sorted((line.replace(" 100", " 900", 1) for line in lines),
                       key=lambda line: -int(line.split()[0]))
        self.diff(self.file("".join(lines)), run)
        fewer = self.file("".join(line for line in lines if line.split()[0] != "9001"))
        self.assertIn("no such thread", self.diff(fewer, run, status=1).stdout)

    def test_each_form_of_script_output_is_read(self):
        run, other = self.run_of(), self.run_of(ONCE)
        for options in (["--json"], ["--json", "--itrace=i1i"], ["--insn-trace=disasm"],
                        ["-F", "ip,addr"], ["-F", "comm,pid,tid,flags,ip,sym,addr,dso"],
                        ["--itrace=i1i", "-F", "ip"], ["-F", "+flags", "--show-mmap-events"]):
            with self.subTest(options):
                text = self.printed(run, *options)
                self.assertEqual(self.diff(text, run).stderr, "")
                self.diff(text, other, status=1)

    def rewritten_json(self, run, change, *options):
        """The output of script --json, after another program has read and written it."""
        lines = self.printed(run, "--json", *options).read_text().splitlines()
        return self.file("".join(json.dumps(change(json.loads(line))) + "\n" for line in lines))

    def test_json_members_may_follow_arrays_and_objects(self):
        run = self.run_of()
        text = self.rewritten_json(run, lambda line: {"tags": [1, {"ip": "0x4"}], **line})
        self.assertEqual(self.diff(text, run).stderr, "")
        self.diff(text, self.run_of(ONCE), status=1)

    def test_json_escapes_give_the_names_that_they_stand_for(self):
        run = self.run_of()
        support.run(["aarch64-linux-gnu-objcopy", "--redefine-sym",
                     "leaf=gr\u00f6\u00dfe\U0001f600",
                     run.sysroot / "lib/app"])
        text = self.rewritten_json(run, dict)
        self.assertIn(r"gr\u00f6\u00dfe\ud83d\ude00", text.read_text())
        self.assertEqual(self.diff(text, run).stderr, "")

    def test_json_times_keep_all_their_bits(self):
        def at(time):
            return self.rewritten_json(self.run_of(), lambda line: {**line, "time": time})
        etmdecode("diff", "--exact", at(2**64 - 2), at(2**64 - 2))
        etmdecode("diff", "--exact", at(2**64 - 2), at(2**64 - 3), status=1)

    def test_names_with_spaces_and_cxx_symbols(self):
        line = ("{:>16} {:>7} [001]  5.000001:          1 branches:u:  {:>16} "
                "std::function<void (int)>::operator()(int) const+{} (/opt/my app (v2)/a b) => "
                "{:>16} operator new(unsigned long)+0x0 (/lib/c++.so)\n")
        old = self.file(line.format("Web Content 2", 12, "401008", "0x8", "7f0040"))
        new = self.file(line.format("cc1", 13, "501008", "0xc", "7e0040"))
        shown = etmdecode("diff", old, new, status=1).stdout
        self.assertIn("thread Web Content 2 12,", shown)
        self.assertIn("+ std::function<void (int)>::operator()(int) const+0xc (a b) => "
                      "operator new(unsigned long)+0x0 (c++.so)\n", shown)

    def test_names_that_look_like_the_words_around_them(self):
        for name in ("(anonymous namespace)::f(int)", "js:(a) => b ~> c", "f (x.js) g", "a\x1b\nb"):
            run, golden = self.run_of(), self.folder() / "golden"
            support.run(["aarch64-linux-gnu-objcopy", "--redefine-sym", f"leaf={name}",
                         run.sysroot / "lib/app"])
            for options in ([], ["--exact"], ["--itrace=i1i"]):
                with self.subTest(name=name, options=options):
                    self.check(run, golden, "--update", *options)
                    self.check(run, golden, *options)
                    self.check(self.run_of(), golden, *options, status=1)
            for options in ([], ["--json"], ["-F", "ip,sym,addr,dso"]):
                with self.subTest(name=name, options=options):
                    text = self.printed(run, *options)
                    self.assertEqual(self.diff(text, run).stderr, "")
                    self.diff(text, self.run_of(), status=1)

    def test_any_name_comes_back_from_a_golden(self):
        names = ("#first", "thread pool", "repeat 2 from -1", "start at x", " blank ", "a+0x4",
                 "a) => b", "f+0x1 (g) => h", "[unknown] (x", "a (/b) ~> c", "# \\x41", "# \x1b[0m")
        run, golden = self.run_of(), self.folder() / "golden"
        for name in names:
            as_symbol, as_binary = self.run_of(), self.run_of()
            support.run(["aarch64-linux-gnu-objcopy", "--redefine-sym", f"leaf={name}",
                         as_symbol.sysroot / "lib/app"])
            file = name.replace("/", "")
            (as_binary.sysroot / "lib/app").rename(as_binary.sysroot / "lib" / file)
            as_binary.data.write_bytes(self.fixture(
                "recording no-build-ids\n" + dedent(PAGE).format(
                    packets=TWICE, pid=100, at=f"0x7f0000001000 name=/lib/{'B' * len(file)}",
                    stripped="")).data.read_bytes().replace(b"/" + b"B" * len(file),
                                                            f"/{file}".encode()))
            for named, options in product((as_symbol, as_binary),
                                          ([], ["--exact"], ["--itrace=i1i"])):
                with self.subTest(name, as_symbol=named is as_symbol, options=options):
                    self.check(named, golden, "--update", *options)
                    self.check(named, golden, *options)
                    self.check(run, golden, *options, status=1)

    def test_only_a_golden_that_needs_escapes_is_of_version_2(self):
        for name, version, line in (("a\\x41 b", 1, " a\\x41 b+0x0 (app)\n"),
                                    ("#ab c", 2, " \\x23ab\\x20c+0x0 (app)\n")):
            run, golden = self.run_of(), self.folder() / "golden"
            support.run(["aarch64-linux-gnu-objcopy", "--redefine-sym", f"leaf={name}",
                         run.sysroot / "lib/app"])
            self.check(run, golden, "--update", "--itrace=i1i")
            self.assertIn(f"etmdecode golden {version}\n", golden.read_text())
            self.assertIn(line, golden.read_text())
            self.check(run, golden)

    def test_a_second_start_may_hide_the_first_branch(self):
        def ran(*branches):
            return self.file("".join(f" {start:>16} => {end:>16}\n" for start, end in branches))
        whole = ran((0, 100), (108, 200), (208, 300))
        etmdecode("diff", ran((0, 100), (0, 200), (208, 300)), whole)
        etmdecode("diff", ran((0, 200), (208, 300)), whole, status=1)

    @support.needs_perf
    def test_perf_output_is_read(self):
        run, other = self.run_of(), self.run_of(ONCE)
        for options in (["--itrace=b"], ["--itrace=b", "-F", "+flags"], ["--itrace=i1i"],
                        ["--itrace=b", "-F", "comm,pid,tid,ip,sym,addr"],
                        ["--itrace=i1i", "-F", "+insn,+addr,+flags"]):
            with self.subTest(options):
                text = self.file(support.perf("script", "-f", *support.inputs(run),
                                              *options).stdout)
                self.diff(text, run)
                self.diff(text, other, status=1)

    def test_checked_in_recordings_match_their_goldens_and_those_the_truth(self):
        for name in SCENARIOS:
            with self.subTest(name):
                recording = support.checked_in(name)
                self.check(recording, golden_of(name))
                stored = [[re.findall(r"(\S+)\+0x\w+ \((\S+)\)", step) for step in thread]
                          for thread in expand(golden_of(name).read_text())]
                self.assertTrue(sorted(stored) == sorted(true_branches(recording)))

    def test_update_stores_each_kind_of_golden(self):
        run, golden = support.checked_in("threads"), self.folder() / "golden"
        for stored, checked in (([], []), (["--itrace=i1i"], []), (["--exact"], ["--exact"])):
            self.check(run, golden, "--update", *stored)
            self.check(run, golden, *checked)
            self.check(support.checked_in("demo"), golden, *checked, status=1)

    def test_golden_loads_with_crlf_and_a_byte_order_mark(self):
        text = "\ufeff" + golden_of("demo").read_text().replace("\n", "\r\n")
        self.check(support.checked_in("demo"), self.file(text))

    def test_lines_may_end_in_a_carriage_return_alone(self):
        run = support.checked_in("demo")
        for text in (golden_of("demo"), self.printed(run), self.printed(run, "--json")):
            self.diff(self.file(text.read_text().replace("\n", "\r")), run)

    def test_golden_and_script_output_load_as_utf_16(self):
        run, wide = support.checked_in("demo"), self.folder() / "wide"
        for text in (self.printed(run), golden_of("demo")):
            wide.write_text(text.read_text(), encoding="utf-16")
            self.diff(wide, run)
        self.check(run, wide)
        wide.write_bytes(wide.read_bytes()[:-1])
        for refusal in (self.diff(wide, run, status=2), self.check(run, wide, status=2)):
            self.assertIn("is not valid UTF-16", refusal.stderr)

    def test_bad_golden_is_refused(self):
        good = golden_of("demo").read_text()
        for text, message in ((good.replace("golden 1", "golden 3"), "use a newer etmdecode"),
                              (good[:-4], "cut short"), ("", "not a golden"),
                              (good.replace("from -", "from -999", 1), "not a line of a golden")):
            refusal = self.check(support.checked_in("demo"), self.file(text), status=2)
            self.assertIn(message, refusal.stderr)

    def test_update_spares_other_files(self):
        notes = self.file("notes")
        self.check(support.checked_in("demo"), notes, "--update", status=2)
        self.assertEqual(notes.read_text(), "notes")


if __name__ == "__main__":
    unittest.main()

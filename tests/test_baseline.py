"""report --baseline and its gate, against what two builds executed."""
import json
import re
import shutil
import unittest

import shapes
import support
from fixtures import toolchain
from test_report import totals

LOOP = """
code {path}
    main:   bl work
    .Lback: svc #0
    work:   nop
            b.ne work
            ret
process 100 {path}
trace 100
    start main; atoms E {atoms} NE; address .Lback; exception call work; {more}
"""


def by_function(recording):
    return totals(recording, lambda row: row.names[0])


class TwoBuilds(support.TestCase):
    def setUp(self):
        self.old = shapes.build().recording
        self.new = shapes.build(shapes.GCC, "-DROUNDS=4").recording
        self.before, self.after = by_function(self.old), by_function(self.new)

    def stored(self, *options):
        path = self.folder() / "old.json"
        path.write_text(json.dumps(shapes.report(self.old, *options), indent=1))
        return path

    def compare(self, *options, baseline=None, status=0):
        old = [baseline] if baseline else [self.old.data, "--baseline-symfs", self.old.sysroot]
        return support.etmdecode("report", *support.inputs(self.new), "--baseline", *old, *options,
                                 status=status)

    def test_changes_are_those_of_what_ran_and_the_largest_is_first(self):
        changed = (self.after - self.before).most_common()
        self.assertEqual(len(changed), 2)
        for baseline in None, self.stored():
            found = json.loads(self.compare("--json", baseline=baseline).stdout)
            self.assertEqual((found["baseline"], found["new"]),
                             (self.before.total(), self.after.total()))
            self.assertEqual([(row["signature"], row["change"])
                              for row in found["rows"] if row["change"]],
                             [("measure(shape const*, unsigned int)", changed[0][1]),
                              ("scale(unsigned int)", changed[1][1])])
            self.assertEqual(found["rows"][0]["baseline"], self.before[changed[0][0]])

    def test_the_gate_fails_only_above_its_limit(self):
        growth = 100 * (self.after.total() / self.before.total() - 1)
        for baseline in None, self.stored():
            self.compare(f"--fail-above={growth + 0.01:.3f}", baseline=baseline)
            done = self.compare(f"--fail-above={growth - 0.01:.3f}%", baseline=baseline, status=1)
            self.assertIn(f"the total grew from {self.before.total()} to {self.after.total()}",
                          done.stderr)

    def test_the_gate_takes_each_function_that_is_named(self):
        self.compare("--fail-above=0", "-S", "main,scale(double)")
        self.compare("--fail-above=0", "-S", "main", "--inclusive", status=1)
        self.compare("--fail-above=25", "-S", "scale")  # it is called 100 times for 80
        done = self.compare("--fail-above=24", "-S", "main,scale", status=1)
        self.assertRegex(done.stderr,
                         r"^etmdecode: scale\(unsigned int\) grew .*\(\+25.00%\)[^\n]*\n$")
        self.compare("--fail-above=5", "-S", "digest", "--inline", status=1)

    def test_a_gate_that_could_not_fail_is_refused(self):
        self.assertIn("no function named 'mesure'",
                      self.compare("--fail-above=5", "-S", "main,mesure", status=2).stderr)
        done = self.compare("--fail-above=5", baseline=self.old.data, status=2)
        self.assertRegex(done.stderr, "(?s)build-id.*--baseline-symfs")

    def test_a_stored_report_that_does_not_fit_is_refused(self):
        for options, words in ((["--top", "3"], "lacks some rows"), (["--by", "line"], "by line"),
                               (["--inline"], "stored with --inline"),
                               (["--callers", "scale"], "nor a plain report")):
            self.assertIn(words, self.compare(baseline=self.stored(*options), status=2).stderr)
        cut = self.stored()
        cut.write_text(cut.read_text()[:-9])
        self.assertIn("cut short", self.compare(baseline=cut, status=2).stderr)

    def test_a_stored_report_may_be_saved_by_an_editor_or_by_the_first_release(self):
        path, expected = self.stored(), self.compare("-S", "measure").stdout
        text = path.read_text()
        first_release = re.sub(r'\n *"(signature|linkage_name)":.*', "", text)
        for saved in (text.replace("\n", "\r\n\r\n").encode("utf-8-sig"), text.encode("utf-16"),
                      first_release.encode()):
            path.write_bytes(saved)
            self.assertEqual(self.compare("-S", "measure", baseline=path).stdout, expected)

    def test_manual(self):
        folder = self.folder()
        shutil.copy(self.old.data, folder / "old.data")
        (folder / "old-sysroot").symlink_to(self.old.sysroot)
        self.assert_manual_shows("regression.md", self.new, folder, counts=False)


class Pairing(support.TestCase):
    def run_of(self, turns, path="/bin/app", name="work", more=""):
        page = LOOP.replace("work", name)
        return self.fixture(page.format(path=path, atoms="E" * turns, more=more))

    def compare(self, old, new, *options, status=0):
        return support.etmdecode("report", *support.inputs(new), "--baseline", old.data,
                                 "--baseline-symfs", old.sysroot, "--json", *options, status=status)

    def test_a_renamed_binary_and_a_clone_pair_with_the_original(self):
        old, new = self.run_of(9), self.run_of(2, "/bin/app-new", "work.constprop.0")
        rows = json.loads(self.compare(old, new, "--fail-above=0", "-S", "work").stdout)["rows"]
        self.assertEqual([(row["function"], row["baseline"], row["new"], row["change"])
                          for row in rows],
                         [("work", 21, 7, -14)])

    def test_a_new_function_has_grown_by_more_than_any_limit(self):
        done = self.compare(self.run_of(2), self.run_of(2, name="other"), "--fail-above=1000",
                            "-S", "other", status=1)
        self.assertIn("other grew from 0 to 7 instructions (new)", done.stderr)

    def test_the_remedy_for_the_baselines_binaries_names_its_own_option(self):
        old, new = self.run_of(9, "/bin/old"), self.run_of(2)
        self.assertEqual(self.compare(old, new).stderr, "")
        self.assertIn("the option is --baseline-symfs DIR", support.etmdecode(
            "report", *support.inputs(new), "--baseline", old.data, status=2).stderr)

    def test_lost_trace_does_not_pass_for_less_work(self):
        old, new = self.run_of(9), self.run_of(2, more="overflow")
        self.compare(old, new)
        self.assertIn("cannot tell what grew",
                      self.compare(old, new, "--fail-above=5", status=2).stderr)


RACE = """
#include <pthread.h>
#include <unistd.h>
static void *one(void *unused) { return getppid() ? unused : 0; }
static void *other(void *unused) { return getppid() && getuid() ? unused : 0; }
int main(int count, char **words)
{
    void *(*volatile threads[])(void *) = {one, other};
    pthread_t thread;
    for (int i = 0; i < 2; i++) {
        pthread_create(&thread, 0, threads[(i + words[1][0]) % 2], 0);
        pthread_join(thread, 0);
    }
    return 0;
}
"""


@support.extended
class LazyBinding(support.TestCase):
    def test_it_makes_good_runs_differ_until_all_is_bound_at_the_start(self):
        for binding, status in ("lazy", 1), ("now", 0):
            program = toolchain.compile_program(RACE, "-O2", "-pthread", f"-Wl,-z,{binding}")
            old, new = (self.record(program, first) for first in "01")
            support.etmdecode("diff", old.data, new.data, "--symfs", new.sysroot, "--dsos",
                              "program", status=status)


if __name__ == "__main__":
    unittest.main()

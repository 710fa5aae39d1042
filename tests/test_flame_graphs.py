"""The folded, flamegraph and perfetto formats, and the manual's commands for them and for calls."""
import json
import re
import shlex
import shutil
import unittest

import support
from call_text import call_lines, folded
from fixtures.browser import CHROMIUM, Browser
from test_calls import CODE, RUN

HOSTILE = [b"</script><img src=x onerror=alert(1)>", b'a;b "c"\\ 7', b"\x1b[2J\n<!--\xff"]
VISIBLE = ["</script><img src=x onerror=alert(1)>", 'a\\x3bb "c"\\ 7', "\\x1b[2J\\x0a<!--\\xff"]


def export(fixture, kind, *arguments, **options):
    return support.etmdecode("export", f"--format={kind}", *support.inputs(fixture), *arguments,
                             **options)


class Case(support.TestCase):
    def hostile(self):
        """outer, inner and leaf have the hostile names."""
        page, names = CODE + RUN, {}
        for label, name in zip(("outer", "inner", "leaf"), HOSTILE):
            names[label.ljust(len(name), "X").encode()] = name
            page = re.sub(rf"\b{label}\b", label.ljust(len(name), "X"), page)
        fixture = self.fixture(page)
        binary = fixture.file("/bin/app")
        contents = binary.read_bytes()
        for stand_in, name in names.items():
            contents = contents.replace(stand_in, name)
        binary.unlink()
        binary.write_bytes(contents)
        return fixture


class Folded(Case):
    def test_each_stack_has_its_own_instructions(self):
        self.assertEqual(export(self.fixture(CODE + RUN), "folded").stdout.splitlines(), [
            "main 3", "main;leaf 2", "main;outer 3", "main;outer;inner 3",
            "main;outer;inner;leaf 2"])

    def test_filters_choose_threads_and_innermost_functions(self):
        self.assertEqual(folded(self.fixture(CODE + RUN), "-S", "leaf"),
                         {"main;leaf": 2, "main;outer;inner;leaf": 2})
        recording = support.checked_in("threads")
        self.assertEqual(sum(folded(recording, "--comms", "low").values()),
                         sum(row.instructions for row in recording.rows() if row.comm == "low"))

    def test_merging_saved_profiles_equals_exporting_together(self):
        folder = self.folder()
        recordings = [support.checked_in(name) for name in ("demo", "exec", "demo")]
        recordings.append(self.hostile())
        saved = [folder / f"{n}.folded" for n in range(len(recordings))]
        for recording, path in zip(recordings, saved):
            export(recording, "folded", "-o", path)
            shutil.copytree(recording.sysroot, folder / "sysroot", dirs_exist_ok=True)
        for kind in ("folded", "flamegraph"):
            together = support.etmdecode("export", "--format", kind, "--symfs", folder / "sysroot",
                                         *[recording.data for recording in recordings]).stdout
            self.assertEqual(support.etmdecode("merge", "--format", kind, *saved[::-1]).stdout,
                             together)
        total = sum(int(line.split()[-1])
                    for line in support.etmdecode("merge", *saved).stdout.splitlines())
        self.assertEqual(total, 13 + sum(row.instructions for recording in recordings[:3]
                                         for row in recording.rows()))

    def test_a_bad_saved_line_is_named(self):
        path = self.folder() / "bad.folded"
        for line in ("a;b", "a -1", f"a {2 ** 64 - 1}"):
            path.write_text(f"a;b 1\n{line}\n")
            self.assertIn("bad.folded:2:", support.etmdecode("merge", path, status=2).stderr)

    def test_names_stay_text(self):
        fixture = self.hostile()
        self.assertEqual(folded(fixture)[";".join(["main", *VISIBLE])], 2)
        self.assertEqual(call_lines(fixture)[3].strip(), VISIBLE[2])

    def test_without_a_binary_or_a_trace_there_is_a_reason_and_no_file(self):
        absent = self.fixture(CODE.replace("/bin/app\n", "/bin/app absent\n", 1) + RUN)
        output = self.folder() / "out"
        for kind in ("folded", "flamegraph", "perfetto"):
            for fixture, reason in ((absent, "--symfs"), (self.fixture(CODE), "no trace bytes")):
                self.assertIn(reason, export(fixture, kind, "-o", output, status=2).stderr)
                self.assertEqual(list(output.parent.iterdir()), [])


class Perfetto(Case):
    def slices(self, fixture, *arguments):
        """Each thread's calls as (depth, name, start, end), in nanoseconds. They must nest."""
        stacks, result = {}, []
        for event in json.loads(export(fixture, "perfetto", *arguments).stdout)["traceEvents"]:
            stack = stacks.setdefault(event["tid"], [])
            if event["ph"] == "B":
                stack.append((event["name"], round(event["ts"] * 1000)))
            elif event["ph"] == "E":
                name, start = stack.pop()
                self.assertEqual(event["name"], name)
                self.assertLessEqual(start, round(event["ts"] * 1000))
                result.append((len(stack), name, start, round(event["ts"] * 1000)))
        self.assertFalse(any(stacks.values()))
        return result

    def test_without_timestamps_instructions_are_the_clock(self):
        self.assertEqual(self.slices(self.fixture(CODE + RUN)), [
            (3, "leaf", 5, 7), (2, "inner", 3, 8), (1, "outer", 1, 9), (1, "leaf", 10, 12),
            (0, "main", 0, 13)])

    def test_a_time_filter_cuts_the_calls_that_cross_it(self):
        slices = self.slices(support.checked_in("demo"), "--time", "1000.000004,1000.000005")
        self.assertEqual(slices[-1][:2], (0, "_start"))
        for _, _, start, end in slices:
            self.assertTrue(1000_000_004_000 <= start <= end <= 1000_000_005_000)

    def test_every_call_of_every_thread_is_there(self):
        recording = support.checked_in("threads")
        calls = sum(row.end in ("call", "indirect-call") for row in recording.rows())
        handlers_and_first_frames = 2 + 4  # the handler, its way to sigreturn, and four threads
        self.assertEqual(len(self.slices(recording)), calls + handlers_and_first_frames)

    def test_names_stay_text(self):
        self.assertEqual([name for _, name, _, _ in self.slices(self.hostile())[2::-1]],
                         [name.decode(errors="replace") for name in HOSTILE])


@support.extended
@support.needs(CHROMIUM)
class Page(Case):
    release_only = True
    BOXES = "[...document.querySelectorAll('#graph button')]"

    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(Browser())

    def open(self, fixture):
        page = self.folder() / "flame.html"
        export(fixture, "flamegraph", "-o", page)
        self.browser.open(page)

    def tearDown(self):
        methods = [event["method"] for event in self.browser.events]
        self.assertEqual(methods.count("Network.requestWillBeSent"), 1, "only the page itself")
        self.assertNotIn("Runtime.exceptionThrown", methods)

    def widths(self, whole):
        """Each frame's name, and its width as a part of the whole."""
        return self.browser.evaluate(
            f"{self.BOXES}.map(box => box.textContent + ' ' + Math.round("
            f"{whole} * box.offsetWidth / box.parentNode.offsetWidth))")

    def test_a_click_zooms_and_the_button_resets(self):
        self.open(self.fixture(CODE + RUN))
        whole = ["all 13", "main 13", "leaf 2", "outer 8", "inner 5", "leaf 2"]
        self.assertEqual(self.widths(13), whole)
        self.browser.click(f"{self.BOXES}.find(box => box.textContent == 'inner')")
        self.assertEqual(self.widths(5), ["all 5", "main 5", "outer 5", "inner 5", "leaf 2"])
        self.assertEqual(self.browser.evaluate("details.textContent"),
                         "inner: 5 instructions (38.46%), 3 of its own")
        self.browser.click("reset")
        self.assertEqual(self.widths(13), whole)

    def test_search_marks_frames_and_counts_nested_matches_once(self):
        self.open(self.fixture(CODE + RUN))
        self.browser.click("search")
        self.browser.call("Input.insertText", text="leaf|inn")
        marked = "[...document.querySelectorAll('.match')].map(box => box.textContent)"
        self.assertEqual(self.browser.evaluate(marked), ["leaf", "inner", "leaf"])
        self.assertEqual(self.browser.evaluate("matched.textContent"), "53.85% matched")
        self.browser.call("Input.insertText", text="[")
        self.assertEqual(self.browser.evaluate(marked), [])

    def test_names_stay_text(self):
        self.open(self.hostile())
        self.assertLessEqual(set(VISIBLE), set(self.browser.evaluate(
            f"{self.BOXES}.map(box => box.textContent)")))
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)


class Manual(support.TestCase):
    def test_the_commands_run_and_print_what_the_pages_show(self):
        folder = self.folder()
        (folder / "fixtures").symlink_to(support.ROOT / "fixtures")
        for page in ("calls.md", "flame-graphs.md"):
            text = (support.ROOT / "docs" / page).read_text()
            commands = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", text, re.MULTILINE)
            self.assertGreater(len(commands), 3)
            setup = f'etmdecode() {{ {shlex.join(support.ETMDECODE)} "$@"; }}\n'
            for command, shown in commands:
                if re.match(r"\w+=", command):
                    setup += command + "\n"
                else:
                    self.assertEqual(support.run(["sh", "-c", setup + command], cwd=folder).stdout,
                                     shown, command)


if __name__ == "__main__":
    unittest.main()

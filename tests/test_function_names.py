"""Functions of stripped binaries, and the names that -S and --annotate take."""
import fcntl
import json
import os
import pty
import re
import struct
import termios
import unittest
from collections import Counter

import profiles
import shapes
import support
from fixtures import toolchain
from shapes import report

TABLE = "table_with_a_rather_long_name"
INNER = f"{TABLE}<char*, long>"
OUTER = f"{TABLE}<{INNER}, {INNER} >"


def on_terminal(columns, *arguments):
    reader, writer = pty.openpty()
    fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    with os.fdopen(reader, "rb", 0) as screen, os.fdopen(writer, "wb", 0) as terminal:
        support.etmdecode(*arguments, stdout=terminal)
        terminal.write(b"\0")
        shown = b""
        while not shown.endswith(b"\0"):
            shown += screen.read(4096)
    return shown[:-1].decode().splitlines()


class Names(support.TestCase):
    def setUp(self):
        self.recording = shapes.build().recording
        self.ran = Counter()
        for row in self.recording.rows():
            self.ran[row.names[0]] += row.instructions

    def chosen(self, word):
        """The linkage names that report -S and --annotate both find."""
        rows = report(self.recording, "-S", word)["rows"]
        functions = report(self.recording, "--annotate", word)["functions"]
        self.assertEqual(sorted((each["signature"], each["self"]) for each in functions),
                         sorted((row["signature"], row["self"]) for row in rows))
        return {row["linkage_name"] for row in rows}

    def test_each_way_to_name_a_function(self):
        inner, outer = f"_ZN29{TABLE}IPclE4findEj", f"_ZN29{TABLE}IS_IPclES1_E4findEj"
        for word, expected in {
                "scale": {"_Z5scalej", "_Z5scaled"},
                "scale(double)": {"_Z5scaled"},
                "scale(uns...)": {"_Z5scalej"},
                "_Z5scalej": {"_Z5scalej"},
                "_Z5scale?": {"_Z5scalej", "_Z5scaled"},
                "*::area": {"_ZNK6square4areaEv", "_ZNK6circle4areaEv"},
                f"{INNER}::find": {inner},
                f"{OUTER}::find": {outer},
                f"{TABLE}<*>::find": {inner, outer},
                f"{TABLE}<char*, *>::find": {inner},
                "table...::find": {inner, outer}}.items():
            with self.subTest(word):
                self.assertEqual(self.chosen(word), expected)

    def test_a_list_may_hold_names_with_commas(self):
        rows = report(self.recording, "-S", f"main,{INNER}::find,scale(double)")["rows"]
        self.assertEqual({row["function"] for row in rows}, {"main", f"{INNER}::find", "scale"})

    def test_a_star_that_is_part_of_a_name_is_no_wildcard(self):
        names = ["v::operator*", "v::operator+", "f<char*>", "f<char const*>", "JS:*f", "JS:~f",
                 "v::operator[]", "v::operator,", "a\\x1b"]
        fixture = self.fixture("code /bin/app\n" + "".join(
            f'  "{name}": nop\n' for name in names[:-1]) + """  last: b .
process 100 /bin/app
trace 100
  start 0x401000; atoms E""")
        support.run([toolchain.CROSS + "objcopy", "--redefine-sym", "last=a\x1b",
                     fixture.sysroot / "bin/app"])
        for name in names:
            printed = support.script(fixture, "--itrace=i1i", "-F", "ip,sym", "-S", name)
            self.assertEqual([line.split(" ", 1)[1] for line in printed], [name])

    def test_overloads_have_rows_that_read_differently(self):
        printed = support.etmdecode("report", *support.inputs(self.recording)).stdout
        rows = {name: int(count)
                for count, name in re.findall(r"(?m)^ *(\d+) .*%  (scale.*\))", printed)}
        self.assertEqual(sorted(rows), ["scale(double)", "scale(unsigned int)"])
        self.assertEqual(sum(rows.values()),
                         sum(count for name, count in self.ran.items() if "scale" in name))

    def test_latency_tells_overloads_apart(self):
        command = "latency", *support.inputs(self.recording), "-S", "scale"
        overloads = ["scale(double)", "scale(unsigned int)"]
        printed = support.etmdecode(*command).stdout
        self.assertEqual(sorted(re.findall(r"instructions  (.*) \(shapes\)", printed)), overloads)
        functions = json.loads(support.etmdecode(*command, "--json").stdout)["functions"]
        self.assertEqual(sorted(each["signature"] for each in functions), overloads)

    def test_latency_fits_the_terminal(self):
        lines = on_terminal(120, "latency", *support.inputs(self.recording), "-S", "*::find",
                            "--explain")
        self.assertLessEqual(max(map(len, lines)), 120)
        names = re.findall(r"instructions  (.*) \(shapes\)", "\n".join(lines))
        self.assertIn("...", "".join(names))
        self.assertEqual(len(set.union(*map(self.chosen, names))), 2)

    def test_long_names_fit_the_terminal_and_still_name_their_function(self):
        for columns in 80, 100, 130:
            lines = on_terminal(columns, "report", *support.inputs(self.recording), "-S", "*::find",
                                "--no-children")
            self.assertLessEqual(max(map(len, lines)), columns)
            names = [re.search(r"%  ([a-z].*?)  +\S+$", line)[1] for line in lines[3:]]
            self.assertEqual(len(set(names)), 2)
            self.assertIn("...", "".join(names))
            self.assertEqual(len(set.union(*map(self.chosen, names))), 2)


class Stripped(support.TestCase):
    def test_code_is_split_as_the_symbols_would_split_it(self):
        built, program = shapes.build(), self.folder() / "shapes"
        support.run([toolchain.CROSS + "strip", built.program, "-o", program])
        recording = self.record(program)
        listing = support.run([toolchain.CROSS + "nm", "-S", built.program]).stdout
        executed = profiles.executed(recording)
        names, expected = {}, {}
        for start, size, name in re.findall(r"(?m)^0*(\w+) (\w+) [TtW] (main|_Z\w+)$", listing):
            names[name] = f"[shapes+0x{start}]"
            expected[names[name]] = sum(executed["/app/shapes", int(start, 16) + at]
                                        for at in range(0, int(size, 16), 4))
        self.assertGreater(len(expected), 6)
        rows = {row["function"]: row["self"] for row in report(recording)["rows"]}
        self.assertEqual({name: rows.get(name) for name in expected}, expected)

        main, measure, scale = (names[name]
                                for name in ("main", "_Z7measurePK5shapej", "_Z5scalej"))
        self.assertIn(f";{main};{measure};{scale} ", profiles.export("folded", recording).stdout)
        self.assertEqual(report(recording, "--annotate", scale)["functions"][0]["self"],
                         expected[scale])
        printed = support.script(recording, "--itrace=i1i", "-F", "ip,sym", "-S", scale)
        self.assertEqual([line.split()[1] for line in printed], ["[unknown]"] * expected[scale])

    def test_code_with_no_unwind_table_goes_by_its_binary(self):
        fixture = self.fixture("""
            code /bin/app stripped
                main: nop; b main
            process 100 /bin/app
            trace 100
                start main; atoms EE
            """)
        for name in "[unknown]", "[app]":
            row, = report(fixture, "-S", name)["rows"]
            self.assertEqual((row["function"], row["self"]), (None, 4))


if __name__ == "__main__":
    unittest.main()

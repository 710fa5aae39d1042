"""etmdecode maps: the history of mappings, as a user sees it."""
import json

import support

PROGRAMS = '''
code /bin/sh
    shell: svc #0
code /bin/top
    top: nop
         svc #0
code /lib/red.so shared
    red: ret
code /lib/blue.so shared absent
    blue: ret
'''

JIT = '''
code first
    first: ret
code second
    second: nop
            ret
jitdump /tmp/jit-100.dump 100 {flags}
    load first at=0x700000 time=2000
    move first 0x700100 time=3000
    load second at=0x700000 time=4000
mmap2 100 //anon at=0x700000 size=0x1000 time=1000
mmap2 100 /tmp/jit-100.dump at=0x900000 size=0x1000 time=1500
'''


def rows(space, *fields):
    return [tuple(mapping[field] for field in fields) for mapping in space["mappings"]]


class Maps(support.TestCase):
    def spaces(self, fixture, *arguments):
        done = support.etmdecode("maps", *support.inputs(fixture), "--json", *arguments)
        self.said = done.stderr
        return json.loads(done.stdout)["spaces"]

    def test_a_mapping_lasts_until_it_is_covered_or_its_process_ends(self):
        fixture = self.fixture("recording per-cpu" + PROGRAMS + '''
comm 100 sh exec time=1000000000
mmap2 100 /lib/red.so at=0x701000 time=2000000000
mmap2 100 /lib/red.so at=0x701000 time=2500000000
mmap2 100 /lib/blue.so at=0x701000 time=3000000007
exit 100 time=4000000000
''')
        shown = support.etmdecode("maps", *support.inputs(fixture)).stdout
        self.assertEqual(support.lines(shown), [
            "from to addresses offset name => file on disk",
            "sh, pid 100, from start to 4.000000000",
            "2.000000000 3.000000007 700000-702000 0 /lib/red.so => "
            + str(fixture.file("/lib/red.so")),
            "3.000000007 4.000000000 700000-702000 0 /lib/blue.so (not found)"])

    def test_pid_shows_each_space_of_a_process_with_what_it_inherits(self):
        fixture = self.fixture("recording per-cpu" + PROGRAMS + '''
process 100 /bin/sh time=10
fork 100 101 time=20
process 101 /bin/top time=30
''')
        forked, execed = self.spaces(fixture, "--pid", "101")
        self.assertEqual((forked["comm"], forked["forked_from"]), ("sh", 100))
        self.assertEqual(rows(forked, "name", "since", "until", "inherited"),
                         [("/bin/sh", 20, 30, True)])
        self.assertEqual(rows(execed, "name", "since", "until", "inherited"),
                         [("/bin/top", 30, None, False)])

    def test_an_unknown_pid_is_an_error(self):
        fixture = self.fixture(PROGRAMS + "process 100 /bin/sh")
        done = support.etmdecode("maps", *support.inputs(fixture), "--pid", "7", status=2)
        self.assertEqual(done.stdout, "")
        self.assertIn("no process 7", done.stderr)

    def test_without_times_the_clock_is_the_order_of_records(self):
        fixture = self.fixture(PROGRAMS + "process 100 /bin/sh\nprocess 100 /bin/top")
        listing = json.loads(support.etmdecode("maps", *support.inputs(fixture), "--json").stdout)
        self.assertEqual(listing["clock"], "records")
        [(since, until)] = rows(listing["spaces"][0], "since", "until")
        self.assertEqual(until, since + 1)

    def test_a_file_with_another_build_id_does_not_serve(self):
        fixture = self.fixture('''
            code /bin/app build-id=00112233445566778899aabbccddeeff00112233
                main: ret
            process 100 /bin/app
            ''')
        self.assertEqual(rows(self.spaces(fixture)[0], "state", "file", "build_id"),
                         [("wrong_build_id", None, "00112233445566778899aabbccddeeff00112233")])

    def test_a_data_mapping_is_listed_but_its_file_is_not_sought(self):
        fixture = self.fixture('''
            mmap2 100 /var/table at=0x10000 size=0x1000 data
            ''')
        self.assertEqual(rows(self.spaces(fixture)[0], "name", "kind", "state"),
                         [("/var/table", "data", None)])

    def test_code_is_listed_where_its_file_was_first_mapped_as_data(self):
        fixture = self.fixture(PROGRAMS + '''
mmap2 100 /lib/red.so at=0x701000 data
mmap2 100 /lib/red.so at=0x701000
''')
        self.assertEqual(rows(self.spaces(fixture)[0], "kind", "state"),
                         [("data", None), ("file", "ready")])

    def test_jit_code_is_loaded_moved_and_replaced_in_time_order(self):
        for clock, flags in (("monotonic", ""), ("kernel-clock", "counter")):
            with self.subTest(clock):
                [space] = self.spaces(self.fixture(
                    f"recording per-cpu {clock}" + JIT.format(flags=flags)))
                self.assertEqual(rows(space, "function", "start", "since", "until"), [
                    (None, "0x700000", 1000, None),
                    ("first", "0x700000", 2000, 4000),
                    ("first", "0x700100", 3000, None),
                    ("second", "0x700000", 4000, None)])
                self.assertRegex(space["mappings"][1]["name"], r"^/tmp/jitted-100-\d+\.so$")
                self.assertEqual(self.said, "")

    def test_jit_code_on_another_clock_keeps_its_order_and_says_so(self):
        [space] = self.spaces(self.fixture("recording per-cpu" + JIT.format(flags="")))
        self.assertEqual(rows(space, "function", "time_unknown"),
                         [(None, False), ("first", True), ("first", True), ("second", True)])
        self.assertIn("JITDUMP_FLAGS_ARCH_TIMESTAMP", self.said)

    def test_a_missing_or_damaged_jitdump_is_reported(self):
        fixture = self.fixture("recording per-cpu monotonic" + JIT.format(flags=""))
        dump = fixture.file("/tmp/jit-100.dump")
        dump.write_bytes(dump.read_bytes()[:-1])
        self.assertEqual(rows(self.spaces(fixture)[0], "function"),
                         [(None,), ("first",), ("first",)])
        self.assertIn("jit-100.dump is cut short or damaged", self.said)
        dump.unlink()
        self.assertEqual(rows(self.spaces(fixture)[0], "kind"), [("anonymous",)])
        self.assertIn("jit-100.dump was not found", self.said)

    def test_the_kernel_comes_first_with_its_patches(self):
        fixture = self.fixture('''
            recording per-cpu kernel
            code vmlinux at=0xffff800080001000
                _text: nop
                       ret
            comm 100 app
            mmap-kernel vmlinux
            text-poke _text old=nop new=ret time=50
            ''')
        [kernel] = self.spaces(fixture)
        self.assertIsNone(kernel["pid"])
        self.assertEqual(rows(kernel, "kind", "since", "until"),
                         [("kernel", None, None), ("unpatched", None, 50), ("patch", 50, None)])

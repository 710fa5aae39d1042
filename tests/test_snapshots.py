"""Arm snapshot directories, written by the tests."""
import json
import random
import re
import shutil

import support
from support import etmdecode, lines

from fixtures.frames import format_frames
from fixtures.options import Options
from fixtures.snapshot import Program, Snapshot, registers, through_port, through_probe
from fixtures.units import Unit

CODE = """
    main:   mov x0, #2
    .Lloop: bl leaf
    .Lback: subs x0, x0, #1
            b.ne .Lloop
            b main
    leaf:   ret
"""
START = 0x80001000
ONCE = "start main; atoms EE; address .Lback; atoms NE"
ONCE_RAN = [START + distance for distance in (0, 4, 20, 8, 12, 16)]


def addresses(*arguments):
    return [int(line, 16) for line in lines(etmdecode(*arguments, "--itrace=i1i", "-Fip").stdout)]


def info(*arguments):
    return json.loads(etmdecode("info", "--json", *arguments).stdout)


def counts(*arguments):
    return {(source["buffer"], source["trace_id"]): (source["ranges"], source["instructions"])
            for source in info(*arguments)["sources"]}


def lost(summary):
    return {bucket["name"]: bucket["bytes"] for bucket in summary["buckets"] if bucket["lost"]}


class SnapshotCase(support.TestCase):
    def setUp(self):
        self.program = Program(CODE, START)
        self.unit = Unit.of(Options(), 0)

    def frames(self, packets=ONCE):
        return format_frames([(self.unit.trace_id, self.program.trace(self.unit, packets))])

    def snapshot(self, data=None, form="coresight", dumps=None, model="Cortex-A53"):
        """One core, with dumps of (address, bytes, keys)."""
        made = Snapshot(self.folder())
        dumps = [(START, self.program.text, {})] if dumps is None else dumps
        made.core("cpu_0", [made.dump(f"mem{n}.bin", address, data, **keys)
                            for n, (address, data, keys) in enumerate(dumps)], model)
        made.source("ETM_0", "ETM4.2", registers(self.unit), "ETB", "cpu_0")
        made.buffer("ETB", self.frames() if data is None else data, form)
        return made

    @staticmethod
    def edit(snapshot, file, pattern, replacement=""):
        path = snapshot.folder / file
        path.write_text(re.sub(pattern, replacement, path.read_text()))


class Commands(SnapshotCase):
    def test_a_core_is_a_thread_and_a_dump_a_binary(self):
        printed = lines(etmdecode(self.snapshot().folder, "-F", "comm,cpu,ip,addr,dso").stdout)
        self.assertEqual(printed[1], "cpu_0 [000] 80001004 (mem0.bin) => 80001014 (mem0.bin)")

    def test_the_main_file_names_the_snapshot_too(self):
        self.assertEqual(addresses(self.snapshot().folder / "snapshot.ini"), ONCE_RAN)

    def test_other_commands_take_a_snapshot(self):
        folder = self.snapshot().folder
        image = ["--image", self.program.elf.path]
        self.assertIn("mem0.bin", etmdecode("maps", folder).stdout)
        self.assertRegex(etmdecode("report", folder, *image).stdout, r"\b5\b.*main")
        self.assertRegex(etmdecode("info", folder).stdout, r"6 +100% +4 +0x10 +ETB: ETM_0")

    def test_script_output_and_goldens_compare_with_the_snapshot(self):
        folder, other = self.snapshot().folder, self.snapshot(self.frames(ONCE + "EE")).folder
        shutil.copy(self.program.elf.path, folder / "fw.elf")
        for image in ([], ["--image", "fw.elf"]):
            for make in (["script"], ["script", "-F", "ip,addr,sym,dso"],
                         ["check", "--update", "--expect", "-"]):
                with self.subTest(image=image, make=make):
                    text = etmdecode(*make, folder, *image, cwd=folder).stdout
                    etmdecode("diff", "-", folder, *image, input=text, cwd=folder)
                    etmdecode("diff", "-", other, *image, input=text, cwd=folder, status=1)

    @support.needs_perf
    def test_perf_reads_what_inject_makes_of_it(self):
        out, image = self.folder() / "out.data", ["--image", self.program.elf.path]
        for given in ([], image):
            done = etmdecode("inject", self.snapshot().folder, *given, "--itrace=i1i", "-o", out)
            self.assertEqual(done.stderr, "")
        self.assertEqual(lines(support.perf("script", "-i", out, "-F", "ip,sym").stdout),
                         [f"{at:x} {'leaf' if at == START + 20 else 'main'}" for at in ONCE_RAN])

    def test_a_file_that_an_option_names_is_not_overwritten(self):
        folder, elf = self.snapshot().folder, self.folder() / "fw.elf"
        shutil.copy(self.program.elf.path, elf)
        for command in ("inject --image", "export --format=folded --image",
                        "export --format=folded --vmlinux", "export --format=autofdo --binary"):
            with self.subTest(command):
                refusal = etmdecode(*command.split(), elf, folder, "-o", elf, status=2)
                self.assertIn("is also an input", refusal.stderr)
                self.assertEqual(elf.read_bytes(), self.program.elf.path.read_bytes())

    def test_with_no_elf_file_the_remedy_is_an_image(self):
        folder = self.snapshot().folder
        formats = ("autofdo", "llvm", "bolt", "lcov")
        for command in (*(f"export --format={name}" for name in formats), "report -S leaf"):
            with self.subTest(command):
                refusal = etmdecode(*command.split(), folder, status=2).stderr
                self.assertIn("--image ELF[@ADDRESS]", refusal)
                self.assertNotIn("--symfs", refusal)

    def test_options_that_cannot_name_its_code_get_a_note(self):
        folder, elf = self.snapshot().folder, self.program.elf.path
        for option, value in (("--symfs", elf.parent), ("--symdir", self.folder()),
                              ("--vmlinux", elf), ("--kallsyms", elf)):
            self.assertRegex(etmdecode(folder, option, value).stderr,
                             f"{option} has no effect .* --image ELF")
        self.assertEqual(etmdecode(folder, "--image", elf, "--symfs", elf.parent).stderr, "")

    def test_an_exact_golden_holds_branches_to_address_0(self):
        self.program = Program(CODE, 0)
        made = self.snapshot(self.frames(f"{ONCE}; atoms E"), dumps=[(0, self.program.text, {})])
        golden = self.folder() / "golden"
        etmdecode("check", made.folder, "--exact", "--expect", golden, "--update")
        self.assertIn("=> 0 ", golden.read_text())
        etmdecode("check", made.folder, "--exact", "--expect", golden)

    def test_a_pack_holds_the_snapshot_and_its_images(self):
        made, pack, again = self.snapshot(dumps=[]), self.folder(), self.folder()
        self.edit(made, "trace.ini", "ETB.bin", r".\\etb.BIN")
        image = made.folder / "fw\t1.elf"
        shutil.copy(Program(CODE, 0x5000).elf.path, image)
        (made.folder / "notes.txt").touch()
        etmdecode("pack", made.folder, "--image", f"{image}@{START - 0x1000:x}", "-o", pack)
        shown = ["--itrace=i1i", "-F", "ip,sym,dso"]
        expected = etmdecode(made.folder, "--image", f"{image}@{START - 0x1000:x}", *shown).stdout
        self.assertIn("80001014 leaf", expected)
        shutil.rmtree(made.folder)
        etmdecode("pack", pack, "-o", again)
        for folder in (pack, again):
            self.assertEqual(etmdecode(folder, *shown).stdout, expected)
        self.assertFalse((pack / "notes.txt").exists())

    def test_a_file_outside_the_snapshot_is_not_packed(self):
        made, outside, parent = self.snapshot(), self.folder(), self.folder()
        shutil.copy(made.folder / "mem0.bin", outside)
        for name in (outside, f"../{outside.name}"):
            self.edit(made, "cpu_0.ini", "file=.*", f"file={name}/mem0.bin")
            refusal = etmdecode("pack", made.folder, "-o", parent / "pack", status=2)
            self.assertIn("move it into the snapshot's folder", refusal.stderr)
            self.assertEqual(list(parent.iterdir()), [])

    def test_a_stated_frequency_gives_times(self):
        self.unit = Unit.of(Options(timestamps=True), 0)
        made = self.snapshot(self.frames("start main; timestamp 50000000; atoms E"))
        self.assertNotIn("0.000000", etmdecode(made.folder).stdout)
        self.edit(made, "trace.ini", r"\A", "[timestamp]\nfrequency=25000000\n")
        self.assertEqual(set(lines(etmdecode(made.folder, "-F", "time").stdout)), {"2.000000:"})

    @support.extended
    @support.needs("trc_pkt_lister")
    def test_opencsds_lister_reads_the_same_ranges(self):
        listed = support.run(["trc_pkt_lister", "-ss_dir", self.snapshot().folder, "-decode",
                              "-logstdout"], cwd=self.folder()).stdout
        ranges = re.findall(r"exec range=(\w+):\[(\w+)\]", listed)
        self.assertEqual([at for start, end in ranges
                          for at in range(int(start, 16), int(end, 16), 4)], ONCE_RAN)


class Buffers(SnapshotCase):
    def several(self):
        """Two cores and an STM in one buffer, and a second run of the first core in another."""
        made = self.snapshot(format_frames([
            (0x10, self.program.trace(self.unit, ONCE)), (0x20, b"not instructions"),
            (0x12, self.program.trace(self.unit, "start main; atoms E"))]))
        made.core("cpu_1", [])
        made.source("ETM_1", "ETM4", registers(Unit.of(Options(), 1)), "ETB", "cpu_1")
        made.source("STM_0", "STM", {"STMTCSR": 0x20 << 16}, "ETB")
        made.source("ETM_0_again", "ETM4", {**registers(self.unit), "TRCTRACEIDR(0x010)": 0},
                    "TRBE", "cpu_0")
        made.buffer("TRBE", self.program.trace(self.unit, "start leaf; atoms E"), "source_data")
        return made.folder

    def test_every_buffer_and_source_is_counted(self):
        self.assertEqual(counts(self.several()), {("ETB", 0x10): (4, 6), ("ETB", 0x12): (1, 2),
                                                  ("ETB", 0x20): (0, 0), ("TRBE", 0): (1, 1)})

    def test_software_trace_is_named_and_is_no_loss(self):
        self.assertEqual(lines(etmdecode(self.several(), "--strict").stderr),
                         ["etmdecode: STM_0 is skipped: STM trace carries no instructions"])

    def test_one_buffer_or_trace_id_is_picked(self):
        folder = self.several()
        self.assertEqual(addresses(folder, "--buffer", "trbe"), [START + 20])
        self.assertEqual(addresses(folder, "--trace-id", "0x12", "--strict"), ONCE_RAN[:2])
        self.assertEqual(addresses(folder, "--buffer=ETB", "--trace-id=16"), ONCE_RAN)
        self.assertIn("ETB TRBE", etmdecode(folder, "--buffer", "ETR", status=2).stderr)
        self.assertIn("0x10 0x12", etmdecode(folder, "--trace-id", "9", status=2).stderr)

    def test_a_source_of_no_known_core_is_named(self):
        folder = self.several()
        (folder / "trace.ini").write_text(
            (folder / "trace.ini").read_text().replace("cpu_1=", "cpu_9="))
        self.assertIn("gives ETM_1 none of the snapshot's cores", etmdecode(folder).stderr)

    def test_a_trace_id_is_picked_in_a_perf_data_too(self):
        fixture = self.fixture("recording per-cpu cpus=2\ncode /app" + CODE + "process 7 /app\n"
                               "trace 7\n start main; atoms E; cpu 1; start leaf; atoms E\n")
        self.assertEqual(support.executed(fixture, "--trace-id", "0x12"), ["leaf+0x0"])

    def long_trace(self):
        """Three sync periods of a loop of random length. Gives the frames and the count."""
        turns = [random.Random(seed).randint(100, 200) for seed in range(3)]
        packets = ";".join("start main;" + "atoms EE; address .Lback; atoms E;" * count
                           + "timestamp 77777" for count in turns)
        return self.frames(packets), [1 + 4 * count for count in turns]

    def assert_decoded(self, data, form, instructions):
        summary = info(self.snapshot(data, form).folder)
        self.assertEqual(summary["instructions"], instructions)
        self.assertEqual(sum(bucket["bytes"] for bucket in summary["buckets"]), len(data))
        return summary

    def test_syncs_of_a_port_and_blocks_of_a_probe_are_passed_over(self):
        frames, periods = self.long_trace()
        port = through_port(frames)
        for form, data in (("coresight", port), ("dstream_coresight", through_probe(port))):
            with self.subTest(form):
                self.assertEqual(lost(self.assert_decoded(data, form, sum(periods))), {})

    def test_a_dump_may_begin_and_end_at_any_byte(self):
        frames, periods = self.long_trace()
        for name, whole in (("memory", frames), ("port", through_port(frames))):
            for cut in range(17, 33):
                for tail in (b"", b"\0\0\0"):
                    with self.subTest(name, cut=cut, tail=tail):
                        summary = self.assert_decoded(whole[cut:] + tail, "coresight",
                                                      sum(periods[1:]))
                        self.assertGreater(lost(summary)["before_sync"], 300)

    def test_bytes_before_the_first_frame_are_counted(self):
        summary = self.assert_decoded(b"\x42" * 6 + self.frames(), "coresight", 6)
        self.assertEqual(lost(summary), {"before_sync": 6})


class Memory(SnapshotCase):
    def test_offset_and_length_pick_part_of_a_file(self):
        dump = START, bytes(64) + self.program.text, {"offset": 64, "length": "0x14", "space": "N"}
        self.assertEqual(addresses(self.snapshot(dumps=[dump]).folder),
                         [at for at in ONCE_RAN if at != START + 20])

    def test_a_range_across_two_dumps_counts_once(self):
        text = self.program.text
        made = self.snapshot(dumps=[(START, text[:4], {}), (START + 4, text[4:], {})])
        self.assertEqual(counts(made.folder), {("ETB", 0x10): (4, 6)})

    def test_the_first_of_two_overlapping_dumps_is_used(self):
        made = self.snapshot(dumps=[(START, self.program.text, {}), (START + 4, bytes(64), {})])
        self.assertEqual(addresses(made.folder), ONCE_RAN)
        self.assertIn("cpu_0.ini: [dump1] is not used", etmdecode(made.folder).stderr)

    def symbols(self, folder, *images):
        options = [word for image in images for word in ("--image", image)]
        return lines(etmdecode(folder, "--itrace=i1i", "-F", "ip,sym", *options).stdout)

    def test_an_image_gives_symbols_and_the_code_that_no_dump_has(self):
        expected = [f"{at:x} {'leaf' if at == START + 20 else 'main'}" for at in ONCE_RAN]
        elsewhere = Program(CODE, 0x401000).elf
        moved = f"{elsewhere.path}@{elsewhere.segments[0].address - 0x401000 + START:#x}"
        for dumps in (None, [], [(START, self.program.text[:8], {})]):
            folder = self.snapshot(dumps=dumps).folder
            self.assertEqual(self.symbols(folder, self.program.elf.path), expected)
            self.assertEqual(self.symbols(folder, elsewhere.path, moved), expected)

    def test_a_dump_wins_over_an_image(self):
        unpatched = Program(CODE.replace("bl leaf", "nop"), START).elf.path
        self.assertEqual(self.symbols(self.snapshot().folder, unpatched)[2], "80001014 leaf")

    def test_an_image_that_cannot_be_used_is_refused(self):
        folder = self.snapshot().folder
        for image, words in ((folder / "mem0.bin", "not an ELF"), ("absent", "absent"),
                             (f"{self.program.elf.path}@top", "'top'")):
            self.assertIn(words, etmdecode(folder, "--image", image, status=2).stderr)

    def test_contradicted_code_is_followed_and_said_so_unless_told_to_stop(self):
        folder = self.snapshot(self.frames("start main; atoms NN")).folder
        self.assertEqual(addresses(folder), [START, START + 4, START + 8, START + 12])
        self.assertIn("may not have run", etmdecode(folder).stderr)
        self.assertEqual(addresses(folder, "--mismatch=stop"), [])

    def test_a_return_stack_from_before_absent_code_is_followed_like_opencsd(self):
        self.unit = Unit.of(Options(return_stack=True), 0)
        folder = self.snapshot(self.frames(
            "start main; atoms EE; address 0x1000; atoms E; address leaf; atoms EN")).folder
        ran = ONCE_RAN[:3] + ONCE_RAN[2:5]
        self.assertEqual(addresses(folder), ran)
        self.assertEqual(addresses(folder, "--engine=opencsd"), ran)
        self.assertEqual(addresses(folder, "--mismatch=stop"), ran[:4])
        self.assertIn("may not have run", etmdecode(folder).stderr)


class WrittenByHand(SnapshotCase):
    def test_ini_files_load_as_people_save_them(self):
        def each_line(change):
            return lambda text: "\n".join(map(change, text.splitlines())).encode()
        forms = {
            "crlf": lambda text: text.replace("\n", "\r\n").encode(),
            "cr": lambda text: text.replace("\n", "\r").encode(),
            "bom": lambda text: text.encode("utf-8-sig"),
            "utf-16": lambda text: text.encode("utf-16"),
            "upper case": lambda text: text.upper().encode(),
            "comments": each_line(lambda line: f"# one\n; two\n{line} ; three"),
            "spaces": each_line(lambda line: "\t" + re.sub(r"([][=])", " \\1\u00a0", line) + " "),
            "quotes": each_line(lambda line: re.sub("=(.*)", r'="\1"', line)),
        }
        for name, save in forms.items():
            with self.subTest(name):
                folder = self.snapshot().folder
                for path in folder.glob("*.ini"):
                    path.write_bytes(save(path.read_text()))
                self.assertEqual(addresses(folder, "--strict"), ONCE_RAN)

    def test_a_file_name_in_utf_16_may_hold_a_surrogate_pair(self):
        made = self.snapshot()
        shutil.move(made.folder / "mem0.bin", made.folder / "\U00020bb7.bin")
        ini = made.folder / "cpu_0.ini"
        ini.write_bytes(ini.read_text().replace("mem0", "\U00020bb7").encode("utf-16"))
        self.assertEqual(addresses(made.folder, "--strict"), ONCE_RAN)

    def test_a_windows_path_is_found(self):
        made = self.snapshot()
        (made.folder / "dumps").mkdir()
        shutil.move(made.folder / "mem0.bin", made.folder / "dumps")
        self.edit(made, "cpu_0.ini", "mem0", r".\\Dumps\\MEM0")
        self.assertEqual(addresses(made.folder), ONCE_RAN)

    def test_an_unknown_core_or_source_type_is_told_from_the_id_registers(self):
        made = self.snapshot(model="Homebrew-9000")
        self.edit(made, "ETM_0.ini", "type=.*\n")
        self.assertEqual(addresses(made.folder, "--strict"), ONCE_RAN)
        self.assertEqual(info(made.folder)["units"][0]["protocol"], "ETMv4")

    def test_registers_left_out_are_filled_in_and_named(self):
        made = self.snapshot()
        self.edit(made, "ETM_0.ini", "TRC.*\n")
        self.edit(made, "trace.ini", r"ETM_0=ETB|cpu_0=ETM_0")
        self.assertEqual(addresses(made.folder), ONCE_RAN)
        said = etmdecode(made.folder).stderr
        for key in ("TRCCONFIGR", "TRCIDR0", "TRCIDR2", "TRCTRACEIDR"):
            self.assertRegex(said, rf"ETM_0\.ini: .*{key}")

    def test_what_is_not_clear_is_refused_with_its_file_and_key(self):
        for file, pattern, replacement, words in (
                ("cpu_0.ini", "address.*", "", r"cpu_0\.ini: \[dump0\] has no address"),
                ("cpu_0.ini", "0x8000", "C000", r"cpu_0\.ini:8: address=C0001000"),
                ("cpu_0.ini", "0x8000", "0000", r"cpu_0\.ini:8: address=00001000"),
                ("trace.ini", "=coresight", "=tpiu", r"trace\.ini: \[buffer0\] has format=tpiu"),
                ("trace.ini", "ETB.bin", "gone.bin", r"gone\.bin: No such file"),
                ("snapshot.ini", "metadata.*", "", r"snapshot\.ini: \[trace\] has no metadata"),
                ("ETM_0.ini", r"\[regs\]", "[regs", r"ETM_0\.ini:6: .* no closing")):
            with self.subTest(words):
                made = self.snapshot()
                self.edit(made, file, pattern, replacement)
                self.assertRegex(etmdecode(made.folder, status=2).stderr, words)

    def test_a_snapshot_with_no_instructions_says_why(self):
        software = Snapshot(self.folder())
        software.source("ITM_0", "ITM", {}, "ETB")
        software.buffer("ETB", self.frames())
        for made, words in ((self.snapshot(dumps=[]), "no dump holds the code"),
                            (self.snapshot(b""), "buffers are empty"),
                            (software, "no ETM, PTM or ETE source")):
            with self.subTest(words):
                self.assertIn(words, etmdecode(made.folder).stderr)

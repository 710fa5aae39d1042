"""A trace buffer with no ini files, and an ELF file in place of a dump of memory."""
import re
import struct
from random import Random

import support
import firmware
from firmware import ADDRESS, MODELS, Tracer
from firmware_walk import Firmware, Walk
from support import etmdecode, lines

from fixtures import aarch32
from fixtures.frames import format_frames
from fixtures.options import Options
from fixtures.snapshot import Program, through_port, through_probe
from fixtures.units import Unit

TURNS = 40
TURN = ["main+0x0", "leaf+0x0", "leaf+0x4", "main+0x4"]
A64 = "main: bl leaf\n.Lback: b main\nleaf: nop\nret"


def decode(*arguments, **options):
    done = etmdecode(*arguments, "--itrace=i1i", "-F", "ip,sym,symoff", **options)
    return [line.split()[1] for line in lines(done.stdout)], done.stderr


def aarch32_firmware(attributes=""):
    return firmware.assemble(main=attributes + "bl leaf; b main", leaf="nop; bx lr")


def turns(model, return_stack=False):
    tracer = Tracer(model, ADDRESS, return_stack)
    for _ in range(TURNS):
        tracer.block(1).indirect(2, None if return_stack else ADDRESS + 4).block(1)
    return tracer


class Case(support.TestCase):
    def saved(self, data):
        path = self.folder() / "trace.bin"
        path.write_bytes(data)
        return path

    def check(self, data, elf, *stated, options=(), times=1):
        """It decodes, and the options that it states give the same."""
        path = self.saved(data)
        ran, said = decode(path, "--image", elf, *options)
        self.assertEqual(ran, TURN * TURNS * times, said)
        for words in stated:
            self.assertRegex(said, words)
        given = re.search("read as a bare trace buffer, with (.*)", said)[1].split()
        self.assertEqual(decode(path, "--image", elf, *given), (ran, said))


class A64Trace(Case):
    def setUp(self):
        self.program = Program(A64)
        self.elf = self.program.elf.path

    def trace(self, turn="atoms EE; address .Lback; atoms E", **options):
        return self.program.trace(Unit.of(Options(**options), 0),
                                  "start main" + f"; {turn}" * TURNS)

    def test_the_framing_and_the_trace_id_are_found(self):
        frames = format_frames([(0x25, self.trace() * 8)])
        cut = format_frames([(0x25, b"\xf7" * 400 + self.trace() * 8)])[5:]
        for data, words in ((self.trace() * 8, "--framing=raw --protocol=etmv4"),
                            (frames, "--framing=frames --trace-id=0x25"),
                            (cut, "--framing=frames --trace-id=0x25"),
                            (through_port(frames), "--framing=frames --trace-id=0x25"),
                            (through_probe(through_port(frames)), "--framing=dstream")):
            with self.subTest(words):
                self.check(data, self.elf, words, times=8)

    def test_each_id_with_instruction_trace_is_a_core(self):
        itm = bytes(5) + b"\x80\x01a\x01b"
        path = self.saved(format_frames([(1, itm), (0x12, self.trace()), (0x10, self.trace())]))
        self.assertEqual(decode(path, "--image", self.elf)[0], TURN * TURNS * 2)
        self.assertEqual(decode(path, "--image", self.elf, "--trace-id=0x12")[0], TURN * TURNS)
        self.assertIn("0x10 0x12", decode(path, "--image", self.elf, "--trace-id=5", status=2)[1])

    def test_settings_that_the_trace_needs_are_found_and_stated(self):
        self.check(self.trace("atoms EEE", return_stack=True), self.elf, "TRCCONFIGR=0x1001")
        self.check(self.trace("context tid=7; atoms EE; address .Lback; atoms E", tid_in="vmid"),
                   self.elf, "TRCIDR2=0x1088")
        self.check(self.trace("atoms E; source-address leaf+4; address .Lback; atoms E", ete=True),
                   self.elf, "--protocol=ete")

    def test_so_is_one_that_only_later_trace_shows(self):
        program = Program("idle: cbnz x0, idle\n" + A64)
        idle = "start idle" + "; atoms EEEEEEEEEEEEEEEEEEEEEEEE" * 14000 + "; atoms N"
        trace = program.trace(Unit.of(Options(return_stack=True), 0), idle + "; atoms EEE" * 900)
        self.assertGreater(len(trace), 14000)
        ran, said = decode(self.saved(trace), "--image", program.elf.path, "--strict")
        self.assertEqual(ran[24 * 14000 + 1:], TURN * 900, said)

    def test_options_that_do_not_fit_are_kept_and_the_right_ones_named(self):
        path = self.saved(self.trace("atoms EEE", return_stack=True))
        ran, said = decode(path, "--image", self.elf, "--registers", "trcconfigr=1")
        self.assertLess(len(ran), 2 * len(TURN))
        self.assertRegex(said, "fits its code better with .*TRCCONFIGR=0x1001")
        self.assertIn("call for --framing=raw",
                      decode(path, "--image", self.elf, "--framing=frames", status=2)[1])
        self.assertIn("call for --protocol=etmv4",
                      decode(path, "--image", self.elf, "--protocol=PTM")[1])

    def test_another_build_is_blamed_and_changes_no_setting(self):
        other = Program(A64.replace("bl leaf", "ret")).elf.path
        ran, said = decode(self.saved(self.trace()), "--image", other)
        self.assertLess(len(ran), len(TURN))
        self.assertIn("TRCCONFIGR=0x1,", said)
        self.assertIn(f"{other}: the code disagrees", said)

    def test_dump_lists_it(self):
        listed = etmdecode("dump", self.saved(self.trace()), "--protocol=etmv4").stdout
        self.assertEqual(listed.count(" address "), TURNS + 1)

    def test_what_cannot_be_used_is_refused(self):
        trace, demo = self.saved(self.trace()), support.checked_in("demo").data
        for arguments, words in (
                ([trace], "pass --image ELF"),
                ([self.saved(self.trace().hex().encode()), "--image", self.elf], "as binary"),
                ([self.elf, "--image", self.elf], "but an ELF binary"),
                ([demo, "--protocol=ete"], "is a perf.data file"),
                ([trace, "--registers=TRCNONE=1"], "TRCCONFIGR"),
                ([trace, "--registers=ETMCR"], "hexadecimal value"),
                ([trace, "--registers=ETMCR=1"], "has no ETMCR"),
                (["export", "--format=folded", trace, "--image", self.elf, "-o", trace], "input")):
            with self.subTest(words):
                self.assertIn(words, etmdecode(*arguments, status=2).stderr)


@support.needs(aarch32.CROSS + "as")
class AArch32Trace(Case):
    def test_the_protocol_is_found(self):
        for model, name in zip(MODELS, ("etmv3", "ptm", "etmv4")):
            with self.subTest(name):
                self.check(format_frames([(3, turns(model).trace())]), aarch32_firmware().path,
                           f"--protocol={name} --core-profile=a")

    def test_so_are_the_return_stack_and_the_size_of_a_context_id(self):
        elf = aarch32_firmware().path
        self.check(turns("PTM1.1", True).trace(), elf, "ptm .*ETMCR=0x20000000")
        trace = turns("ETM3.5").trace()
        self.check(trace[:7] + struct.pack("<I", 0x1234) + trace[7:], elf, "etmv3 .*ETMCR=0xc000")

    def test_a_core_whose_i_sync_comes_later_is_told_from_an_itm(self):
        trace, itm = turns("ETM3.5").trace(), aarch32.A_SYNC + b"\x01a\x01b"
        late = trace[:len(aarch32.A_SYNC)] + b"\x84" + trace[len(aarch32.A_SYNC):]
        path = self.saved(format_frames([(1, itm), (2, late), (3, trace)]))
        ran, said = decode(path, "--image", aarch32_firmware().path)
        self.assertEqual(ran, TURN * TURNS * 2)
        self.assertEqual(re.findall(r"--trace-id=(\w+)", said), ["0x2", "0x3"])
        self.assertNotIn("[source_buffers]", said)
        listed = etmdecode("dump", path, "--protocol=etmv3", "--trace-id=2").stdout
        self.assertGreater(len(lines(listed)), TURNS)

    def test_each_core_has_its_own_protocol(self):
        path = self.saved(format_frames([(n, turns(model).trace())
                                         for n, model in enumerate(MODELS, 1)]))
        image = ["--image", aarch32_firmware().path]
        ran, said = decode(path, *image, "--strict")
        self.assertEqual(ran, TURN * TURNS * 3)
        self.assertEqual(re.findall(r"--protocol=(\w+)", said), ["etmv3", "ptm", "etmv4"])
        for line in said.splitlines():
            self.assertEqual(decode(path, *image, *line.split(" with ")[1].split()),
                             (TURN * TURNS, line + "\n"))

    def test_another_build_is_blamed_and_not_the_protocol(self):
        ran, other = Firmware(Random(0), "A"), Firmware(Random(1), "A").binary.path
        said = decode(self.saved(Walk(ran, "PTM1.1", False, 500).tracer.trace()),
                      "--image", other)[1]
        self.assertIn("--protocol=ptm", said)
        self.assertIn(f"{other}: the code disagrees", said)
        self.assertNotIn("malformed", said)

    def test_the_elf_file_tells_of_armv8_1_m(self):
        elf = aarch32_firmware(f".eabi_attribute 6, 21; .eabi_attribute 7, {ord('M')}; ").path
        self.check(turns("ETM4", True).trace(), elf, "TRCCONFIGR=0x1001,.*TRCIDR1=0x4100f453")

    def test_the_elf_file_gives_the_profile(self):
        for profile in "RM":
            with self.subTest(profile):
                elf = aarch32_firmware(f".eabi_attribute 7, {ord(profile)}; ").path
                self.check(turns("ETM3.5").trace(), elf, f"--core-profile={profile.lower()}")


@support.needs(aarch32.CROSS + "as")
class ElfAsDump(support.TestCase):
    def decode(self, binary, address, start=ADDRESS, **keys):
        tracer = Tracer("ETM3.5", start).block(1).indirect(2, start + 4).block(1)
        dump = {"file": binary.path, "address": hex(address), **keys}
        return decode(tracer.snapshot(self.folder(), dumps=[dump]), "--strict")

    def test_its_segments_are_loaded_with_their_symbols(self):
        binary = aarch32_firmware()
        for address, start, words in ((0, ADDRESS, "linked"), (ADDRESS, ADDRESS, "linked"),
                                      (0x40000, 0x41000, "at that address")):
            with self.subTest(address):
                ran, said = self.decode(binary, address, start, length=len(binary.text))
                self.assertEqual(ran, TURN)
                self.assertRegex(said, f"is an ELF file, so its segments are loaded .*{words}")

    def test_its_headers_do_not_cover_a_program_below_it(self):
        boot, app = aarch32_firmware(), aarch32.assemble("nop", ADDRESS + 0x800)
        tracer = turns("ETM3.5")
        buffer = self.folder() / "trace.bin"
        buffer.write_bytes(tracer.trace())
        dumps = [{"file": binary.path, "address": "0"} for binary in (app, boot)]
        for inputs in ([buffer, "--image", boot.path, "--image", app.path],
                       [tracer.snapshot(self.folder(), dumps=dumps)]):
            with self.subTest(inputs):
                self.assertEqual(decode(*inputs, "--strict")[0], TURN * TURNS)

    def test_a_dump_that_already_finds_the_code_is_left_as_it_is(self):
        binary = aarch32_firmware()
        for address, keys in ((ADDRESS, {"offset": "0x1000"}), (ADDRESS - 0x1000, {})):
            with self.subTest(address):
                self.assertEqual(self.decode(binary, address, **keys), (["[unknown]"] * 4, ""))

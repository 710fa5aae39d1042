"""Names from a recording or a binary stay text, in every command."""
import json
import unittest

import support
from fixtures.toolchain import compile_program
from support import etmdecode

# Each is written over a name of its length, in the files that the recorder made.
SYMBOL = b'f\x1b[31m\n;</script>"\xc2\x9b\xff\r'
SOURCE = b's\x1b[31m\n;"\xc2\x9b\xff\r'
BINARY = b'p\x1b[31m\n;<b>"\r'
HARMFUL = (b"\x1b", b"\n;", b"\r", b"\xc2\x9b", b"\xff")
PROGRAM = f"""
#line 1 "{"S" * len(SOURCE)}"
__attribute__((noinline)) int {"F" * len(SYMBOL)}(int x) {{ return x - 1; }}
int main(int count) {{ return {"F" * len(SYMBOL)}(count); }}
"""
COMMANDS = (
    "script", "script --json", "script --itrace=i1i -F +srcline,+disasm --last 9000",
    "script --itrace=i50ig4l4 -F +brstacksym --show-mmap-events --show-task-events --header",
    "calls", "report", "report --json", "report --sort dso", "report --sort thread",
    "report --sort srcline", "report --annotate main", "info", "maps", "dump",
    "check --update --expect -", *(f"export -o - --format={name}"
                                   for name in ("lcov", "folded", "flamegraph", "perfetto")))


class Names(support.TestCase):
    release_only = True

    def recording(self):
        program = self.folder() / ("B" * len(BINARY))
        program.write_bytes(compile_program(PROGRAM, "-g").read_bytes())
        program.chmod(0o755)
        made = self.record(program)
        binary = made.sysroot / "app" / program.name
        contents = binary.read_bytes().replace(b"F" * len(SYMBOL), SYMBOL)
        binary.with_name(BINARY.decode()).write_bytes(contents.replace(b"S" * len(SOURCE), SOURCE))
        made.data.write_bytes(made.data.read_bytes().replace(program.name.encode(), BINARY))
        return made

    def test_no_output_holds_their_control_characters(self):
        made = self.recording()
        for command in COMMANDS:
            with self.subTest(command):
                inputs = [made.data] if command == "dump" else support.inputs(made)
                done = etmdecode(*command.split(), *inputs, text=False)
                shown = done.stdout + done.stderr
                self.assertIn(b"[31m", shown)
                self.assertEqual([part for part in HARMFUL if part in shown], [])
                if command == "script --json":
                    self.assertIn(BINARY.decode(), {json.loads(line)["comm"]
                                                    for line in done.stdout.splitlines()})


if __name__ == "__main__":
    unittest.main()

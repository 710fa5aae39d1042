"""What the library has released stays as it is. abi.txt lists it; `test_abi.py` prints today's."""
import ctypes
import enum
import re
import sys
import tempfile
from pathlib import Path

import support

HEADER = support.ROOT / "api/etmdecode.h"
RELEASED = (support.ROOT / "tests/abi.txt").read_text().splitlines()
MAY_GROW = ("etm_options", "etm_batch")


def members(body):
    """Each member's name, and its declaration as if it stood alone."""
    for declaration in filter(None, map(str.strip, body.split(";"))):
        kind, names = re.fullmatch(r"(.*?) ([*(].*|\w+(?:, \w+)*)", declaration).groups()
        for name in names.split(", "):
            yield re.search(r"\w+(?=\)\(|$)", name)[0], f"{kind} {name}"


def describe(header):
    """A line for each function, struct, member and constant, with the compiler's numbers."""
    text = re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL)
    lines = [" ".join(found.split())
             for found in re.findall(r"^\w[^;{}#]*\betm_\w+\([^;]*\)(?=;)", text, re.MULTILINE)]
    shown = [(f"{name} = %lld", f"(long long){name}")
             for name in re.findall(r"(?:#define |\t)(ETM_\w+) ", text)]
    for struct, body in re.findall(r"struct (etm_\w+) \{(.*?)\};", text, re.DOTALL):
        if struct not in MAY_GROW:
            shown.append((f"{struct}: %zu bytes", f"sizeof(struct {struct})"))
        shown += [(f"{struct}.{name} at %zu: {declaration}", f"offsetof(struct {struct}, {name})")
                  for name, declaration in members(body)]
    calls = "".join(f'printf("{form}\\n", {value});' for form, value in shown)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "describe")
        support.run(["cc", "-Werror=padded", "-x", "c", "-o", program, "-"],
                    input=f"#include <stdio.h>\n{header}\nint main(void) {{ {calls} }}")
        return lines + support.run([program]).stdout.splitlines()


class Abi(support.TestCase):
    release_only = True

    def test_the_header_is_what_was_released(self):
        now = describe(HEADER.read_text())
        self.assertEqual(set(RELEASED) - set(now), set(), "these were released, and must stay")
        self.assertEqual(set(now) - set(RELEASED), set(), "add these to abi.txt")

    def test_each_kind_of_change_is_seen(self):
        for old, new in (("uint32_t cycles;", "int32_t cycles;"), ("GAP = 2", "GAP = 4"),
                         ("size_t count,", "int count,"),
                         ("int32_t pid, tid;", "int32_t tid, pid;"),
                         ("uint64_t number;", "uint64_t number, column;")):
            with self.subTest(new):
                self.assertTrue(set(RELEASED) - set(describe(HEADER.read_text().replace(old, new))))

    def test_the_libraries_export_the_functions_and_nothing_else(self):
        def exported(*arguments):
            listing = support.run(["nm", "--defined-only", "--extern-only", *arguments]).stdout
            return set(re.findall(r"^\w+ [^A] (\S+)", listing, re.MULTILINE))
        functions = set(re.findall(r"\b(etm_\w+)\(", "\n".join(RELEASED)))
        self.assertEqual(exported(support.STATIC_LIBRARY), functions)
        self.assertEqual(exported("--dynamic", support.SHARED_LIBRARY),
                         {f"{name}@@ETMDECODE_1" for name in functions})
        self.assertIn("[libetmdecode.so.1]",
                      support.run(["readelf", "-d", support.SHARED_LIBRARY]).stdout)

    def test_it_calls_nothing_that_prints_or_changes_the_process(self):
        listing = support.run(["nm", "-D", "--undefined-only", support.SHARED_LIBRARY]).stdout
        called = set(re.findall(r" (\w+)(?:@\S+)?$", listing, re.MULTILINE))
        self.assertIn("pthread_create", called)
        self.assertEqual(called & {"exit", "stdout", "printf", "puts", "perror", "setenv", "chdir",
                                   "umask", "setlocale", "atexit", "getopt_long"}, set())

    def test_only_its_children_change_their_process(self):
        recording, host = support.checked_in("threads"), self.folder() / "host"
        support.run(["cc", "-o", host, f"-I{HEADER.parent}", support.ROOT / "tests/library_host.c",
                     support.SHARED_LIBRARY, f"-Wl,-rpath,{support.SHARED_LIBRARY.parent}"])
        ran = sum(row.instructions for row in recording.rows())
        for engine in ("auto", "opencsd", "verify"):
            with self.subTest(engine):
                done = support.run([host, recording.data, "--symfs", recording.sysroot, "-j2",
                                    f"--engine={engine}"])
                self.assertEqual((done.stdout, done.stderr), (f"{ran}\n", ""))

    def test_python_has_the_same_layouts_and_constants(self):
        package = support.python_package()
        structs = [kind for module in (package._library, package._records)
                   for kind in vars(module).values() if hasattr(kind, "_fields_")]
        self.assertEqual(
            {f"etm_{kind.__name__.lower()}.{name} at {getattr(kind, name).offset}"
             for kind in structs for name, _ in kind._fields_},
            {line.split(":")[0] for line in RELEASED if re.match(r"etm_\w+\.", line)})
        for kind in structs:
            if (name := f"etm_{kind.__name__.lower()}") not in MAY_GROW:
                self.assertIn(f"{name}: {ctypes.sizeof(kind)} bytes", RELEASED)
        prefixes = {"Records": "", "Isa": "ISA_", "Waypoint": "WAYPOINT_", "End": "END_",
                    "RunFlag": "RUN_", "SampleKind": "SAMPLE_", "SampleFlag": "FLAG_"}
        for kind in vars(package).values():
            for member in kind if isinstance(kind, enum.EnumMeta) else ():
                self.assertIn(f"ETM_{prefixes[kind.__name__]}{member.name} = {member.value}",
                              RELEASED)


if __name__ == "__main__":
    sys.stdout.writelines(f"{line}\n" for line in describe(HEADER.read_text()))

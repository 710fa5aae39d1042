"""fixtures/programs/shapes.cc, built and recorded once, and what addr2line says of its code."""
import atexit
import functools
import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import support
from fixtures import recorder, toolchain

SOURCE = support.ROOT / "fixtures/programs/shapes.cc"
GCC = (toolchain.CROSS + "g++",)
CLANG = ("clang++-19", "--target=aarch64-linux-gnu")
BINUTILS, LLVM = toolchain.CROSS + "addr2line", "llvm-addr2line-19"


class Build(NamedTuple):
    program: Path
    recording: recorder.Recording


class Frame(NamedTuple):
    function: str  # its linkage name, with " (inlined)" if it is
    file: str
    line: int


@functools.cache
def build(compiler=GCC, *options):
    """Its DWARF names a folder that no longer exists."""
    command = [*compiler, "-O2", "-g", "-static", "-fno-rtti", *options, "shapes.cc", "-o",
               "shapes"]
    program = toolchain.cached({"shapes.cc": SOURCE.read_text()}, [command]) / "shapes"
    folder = tempfile.mkdtemp(prefix="etmdecode-test-")
    atexit.register(shutil.rmtree, folder)
    settings = recorder.Settings(cycles=True)
    return Build(program, support.record_once(__name__, (program,), Path(folder), settings))


def line_of(text):
    number, = (n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)
    return number


def report(recording, *arguments):
    done = support.etmdecode("report", *support.inputs(recording), "--json", *arguments)
    return json.loads(done.stdout)


def stacks_in_main(recording):
    """For each instruction that ran in main or below: the calls' ELF addresses, then its own."""
    sites = None
    for row in recording.rows():
        if sites is None and "main" in row.names:
            sites = []
        if sites is None:
            continue
        addresses = range(row.link_address, row.link_address + 4 * row.instructions, 4)
        yield from ((*sites, address) for address in addresses)
        if row.end in ("call", "indirect-call"):
            sites.append(addresses[-1])
        elif row.end == "return":
            if not sites:
                return
            sites.pop()


def frames_at(program, addresses, addr2line):
    """By address: its frames, outermost first."""
    listing = support.run([addr2line, "-a", "-f", "-i", "-e", program],
                          input="".join(f"{address:#x}\n" for address in set(addresses))).stdout
    found = {}
    for entry in re.split(r"^(?=0x\w+$)", listing, flags=re.M)[1:]:
        address, *lines = entry.splitlines()
        places = [re.match(r"(?:.*/)?(.*):(\d*)", line) for line in lines[1::2]]
        found[int(address, 16)] = [
            Frame(name + " (inlined)" * bool(depth), place[1], int(place[2] or 0))
            for depth, (name, place) in enumerate(zip(lines[-2::-2], places[::-1]))]
    return found


def source_stacks(built, addr2line=BINUTILS):
    """For each instruction that ran in main or below: every frame, outermost first."""
    stacks = list(stacks_in_main(built.recording))
    frames = frames_at(built.program, (stack[-1] for stack in stacks), addr2line)
    return [[frame for address in stack for frame in frames[address]] for stack in stacks]

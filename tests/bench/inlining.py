"""report --inline reads the compilation units that ran, however many others there are."""
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from fixtures import recorder, toolchain

from . import inputs, tools
from .measure import inspect, median_seconds
from .table import Row, mebibytes, milliseconds, times

# About a megabyte of DWARF, most of it inlined calls.
BALLAST = """
#include <regex>
bool matches(const char *pattern, const char *text)
{
    return std::regex_search(text, std::regex(pattern));
}
"""
GXX = toolchain.CROSS + "g++"
MORE_HEAP_MIB = 8


def dwarf_size(file: Path) -> int:
    listing = toolchain.run_tool([toolchain.CROSS + "size", "-A", str(file)])
    return sum(map(int, re.findall(r"^\.debug_\w+ +(\d+)", listing, re.MULTILINE)))


def recorded(megabytes: int) -> tuple[inputs.Input, int]:
    """The program with at least that much DWARF, from one unit that is linked in many times."""
    folder = inputs.new_folder(f"dwarf-{megabytes}")
    unit = toolchain.cached({"ballast.cc": BALLAST},
                            [[GXX, "-O2", "-g", "-c", "ballast.cc"]]) / "ballast.o"
    program, size, copies = folder / "shapes", 0, 1
    while not size or size < megabytes * 10**6:
        copies = copies * megabytes * 10**6 // size + 1 if size else copies
        subprocess.run([GXX, "-O2", "-g", "-static", "-DROUNDS=10000", "-o", program,
                        "-Wl,--allow-multiple-definition",
                        inputs.ROOT / "fixtures/programs/shapes.cc", *[unit] * copies], check=True)
        size = dwarf_size(program)
    recording = recorder.record([program], folder / "recording", recorder.Settings())
    program.unlink()
    return inputs.Input(recording.data, recording.sysroot), size


@dataclass
class Inlining:
    name: str
    megabytes: int

    LEGEND = "report --inline on a C++ program with little DWARF, and the same with much."

    def measure(self) -> Row:
        (small, small_size), (large, large_size) = recorded(0), recorded(self.megabytes)
        plain = tools.etmdecode(("report",), large)
        little, much = (tools.etmdecode(("report", "--inline"), each) for each in (small, large))
        counts = [sum(map(int, re.findall(r"^ *(\d+) .*\(inlined\)", tools.output_of(each),
                                          re.MULTILINE))) for each in (little, much)]
        tools.require_alike("inlined instructions", counts[1], max(counts[0], 1), tolerance=0)
        little_heap, much_heap = inspect(little).heap, inspect(much).heap
        plain_time, little_time, much_time = median_seconds(plain, little, much)
        return Row({
            "DWARF MB": f"{small_size / 1e6:.0f}, {large_size / 1e6:.0f}",
            "little ms": milliseconds(little_time),
            "much ms": milliseconds(much_time),
            "over report": times(much_time / plain_time),
            "little heap MiB": mebibytes(little_heap),
            "much heap MiB": mebibytes(much_heap),
        }, {"at most twice the time": much_time <= 2 * little_time,
            f"under {MORE_HEAP_MIB} MiB more": much_heap < little_heap + (MORE_HEAP_MIB << 20)})

"""`diff` on two sizes of input."""
from collections.abc import Callable
from dataclasses import dataclass

from fixtures import notation

from . import inputs, tools
from .inputs import Input
from .measure import Command, inspect, median_seconds
from .table import Row, mebibytes, milliseconds, times

LIMIT = 12  # times as long, for ten times the input
PAGE = "code /bin/app\n  main: cbz x0, 1f\n  b main\n  1: b main\nprocess 100 /bin/app\n"


def _threads(name: str, numbers: range) -> Input:
    """Threads of one length, each of which takes the way through the code that its number gives."""
    def atoms(number: int) -> str:
        ways = ("EE" if number >> bit & 1 else "NE" for bit in range(16))
        return "".join(way + {"EE": "NE", "NE": "EE"}[way] for way in ways)

    page = PAGE + "".join(f"fork 100 100/{1000 + n}\ntrace 100/{1000 + n}\n"
                          f"  start main; atoms {atoms(number)}\n"
                          for n, number in enumerate(numbers))
    fixture = notation.build(page, inputs.new_folder(name))
    return Input(fixture.data, fixture.sysroot)


def _diff(old: Input, new: Input) -> tuple[str, ...]:
    return (*tools.ETMDECODE, "diff", str(old.data), str(new.data), "--symfs", str(new.symfs))


def different_threads(count: int) -> Command:
    old = _threads(f"threads-{count}", range(count))
    new = _threads(f"other-threads-{count}", range(count, 2 * count))
    return Command(("sh", "-c", '"$@"; test $? = 1', "sh", *_diff(old, new)))


def equal_traces(repeats: int) -> Command:
    return Command(_diff(inputs.repeated(repeats), inputs.repeated(repeats)))


@dataclass
class Diffing:
    name: str
    command: Callable[[int], Command]
    size: int  # and ten times that

    LEGEND = "diff, on a small pair of inputs and on one ten times as large."

    def measure(self) -> Row:
        small, large = self.command(self.size), self.command(10 * self.size)
        small_time, large_time = median_seconds(small, large)
        in_shell = large.words[0] == "sh"
        return Row({
            "small ms": milliseconds(small_time),
            "large ms": milliseconds(large_time),
            "time": times(large_time / small_time),
            "large heap MiB": "-" if in_shell else mebibytes(inspect(large).heap),
        }, {f"time at most {LIMIT}x": large_time / small_time <= LIMIT})

"""etmdecode on an input of two sizes: time should grow in line with it."""
from collections.abc import Callable
from dataclasses import dataclass

from . import tools
from .inputs import Input
from .measure import inspect, median_seconds
from .table import Row, mebibytes, milliseconds, times

ALLOWANCE = 1.1  # ten times the input may take eleven times as long


@dataclass
class Scaling:
    name: str
    source: Callable[[int], Input]  # of that size
    sizes: tuple[int, int]
    arguments: tuple[str, ...]
    heap_mib: int | None = None  # what the larger must stay under
    by_sizes: bool = False       # the growth is that of the sizes: the small file is mostly header

    LEGEND = "etmdecode alone, on a small input and a large one. The heap is anonymous memory."

    def measure(self) -> Row:
        sources = [self.source(size) for size in self.sizes]
        growth = sources[1].data.stat().st_size / sources[0].data.stat().st_size
        if self.by_sizes:
            growth = self.sizes[1] / self.sizes[0]
        small, large = (tools.etmdecode(self.arguments, source) for source in sources)

        small_run, large_run = inspect(small), inspect(large)
        tools.require_alike("lines from the large input", large_run.lines,
                            small_run.lines * growth, tolerance=0.05)

        small_time, large_time = median_seconds(small, large)
        limit = ALLOWANCE * growth
        targets = {f"time at most {times(limit)}": large_time / small_time <= limit}
        if self.heap_mib:
            targets[f"heap under {self.heap_mib} MiB"] = large_run.heap < self.heap_mib << 20
        return Row({
            "large MB": f"{sources[1].data.stat().st_size / 1e6:.1f}",
            "its lines": f"{large_run.lines:,}",
            "small ms": milliseconds(small_time),
            "large ms": milliseconds(large_time),
            "input": times(growth),
            "time": times(large_time / small_time),
            "small heap MiB": mebibytes(small_run.heap),
            "large heap MiB": mebibytes(large_run.heap),
        }, targets)

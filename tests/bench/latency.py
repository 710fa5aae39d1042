"""latency measures every call at little more than the cost of report's stacks."""
import json
from dataclasses import dataclass

from . import board, tools
from .measure import inspect, median_seconds
from .profiles import HEAP_MIB
from .table import Row, mebibytes, milliseconds, times


@dataclass
class Latency:
    name: str
    workload: str
    most: float  # times as long as report

    LEGEND = "latency against report, on a recording of the virtual board."

    def measure(self) -> Row:
        source = board.recording(self.workload)
        latency, report = (tools.etmdecode((command,), source) for command in ("latency", "report"))
        printed = tools.output_of(tools.etmdecode(("latency", "--json"), source))
        calls = sum(function["calls"] for function in json.loads(printed)["functions"])
        heap = inspect(latency).heap
        latency_time, report_time = median_seconds(latency, report)
        return Row({
            "calls": f"{calls:,}",
            "latency ms": milliseconds(latency_time),
            "report ms": milliseconds(report_time),
            "over report": times(latency_time / report_time),
            "heap MiB": mebibytes(heap),
        }, {f"at most {self.most}x report's time": latency_time <= self.most * report_time,
            f"heap under {HEAP_MIB} MiB": heap < HEAP_MIB << 20})

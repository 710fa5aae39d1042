"""What it costs to keep OpenCSD in processes of its own. The last release called it directly."""
import json
import statistics
from collections.abc import Callable
from dataclasses import dataclass

from . import tools
from .inputs import Input
from .measure import run
from .table import Row, milliseconds

ENGINE = "--engine=opencsd"
MOST_SLOWDOWN = 0.15
ROUNDS = 9


@dataclass
class ThroughOpenCSD:
    name: str
    recording: Callable[[], Input]
    arguments: tuple[str, ...]

    LEGEND = f"{ENGINE} against release {tools.RELEASE}. CPU time counts child processes too."

    def measure(self) -> Row:
        source, programs = self.recording(), (tools.etmdecode, tools.released)
        ours, released = (
            json.loads(tools.output_of(program(("info", "--json", ENGINE), source)))["instructions"]
            for program in programs)
        tools.require_alike("instructions, against the release", ours, released, tolerance=0.001)

        rounds = [[run(program((*self.arguments, ENGINE), source)) for program in programs]
                  for _ in range(ROUNDS)]
        row = Row({}, {})
        for kind, pairs in (
                ("wall", [[each.seconds for each in pair] for pair in rounds]),
                ("CPU", [[each.user_seconds + each.system_seconds for each in pair]
                         for pair in rounds])):
            # A pair runs back to back, so its ratio is spared most changes in the machine's load.
            slowdown = statistics.median(new / old for new, old in pairs) - 1
            row.cells[f"{kind} ms"] = milliseconds(statistics.median(new for new, _ in pairs))
            row.cells[f"{kind} vs release"] = f"{slowdown:+.0%}"
            row.targets[f"{kind} time within {MOST_SLOWDOWN:.0%}"] = slowdown <= MOST_SLOWDOWN
        return row

"""Prints results a row at a time, as they are measured."""
from typing import NamedTuple

NAME_WIDTH = 26
NARROWEST = 6
WIDTHS = {"lines": 10, "its lines": 10}


class Row(NamedTuple):
    cells: dict[str, str]  # by heading
    targets: dict[str, bool]  # whether each was met


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.1f}" if seconds < 1 else f"{seconds * 1000:.0f}"


def mebibytes(size: int) -> str:
    return f"{size / 2**20:.1f}"


def times(ratio: float) -> str:
    return f"{ratio:.1f}x"


class Table:
    def __init__(self) -> None:
        self.headings: list[str] = []

    def line(self, name: str, cells: list[str], rest: str) -> None:
        aligned = (cell.rjust(max(len(heading), WIDTHS.get(heading, NARROWEST)))
                   for heading, cell in zip(self.headings, cells))
        print(name.ljust(NAME_WIDTH), *aligned, rest, sep="  ", flush=True)

    def add(self, name: str, row: Row, legend: str) -> None:
        if list(row.cells) != self.headings:
            self.headings = list(row.cells)
            print(f"\n{legend}\n")
            self.line("case", self.headings, "target")
        verdicts = (f"{goal}: {'met' if met else 'MISSED'}" for goal, met in row.targets.items())
        self.line(name, list(row.cells.values()), "; ".join(verdicts))

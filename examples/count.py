#!/usr/bin/python3
"""Prints how many instructions ran: count.py FILE SYMFS. NumPy makes it quicker, if it is there."""
import sys
from typing import Any

import etmdecode

try:
    import numpy
except ImportError:
    numpy = None  # type: ignore[assignment]


def count(path: str, symfs: str) -> int:
    with etmdecode.open(path, symfs=symfs) as recording:
        if numpy is None:
            return sum(run.instructions for run in recording.runs())
        total, layout = 0, numpy.dtype(etmdecode.Run)
        for batch in recording.batches(etmdecode.Records.RUNS):
            runs: Any = numpy.frombuffer(memoryview(batch.runs), layout)
            total += int(runs["instructions"].sum())
        return total


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: count.py FILE SYMFS")
    try:
        print(count(sys.argv[1], sys.argv[2]))
    except etmdecode.Error as error:
        sys.exit(f"count.py: {error}")

"""Runs the benchmarks. It fails if a tool fails or does other work, but not on a missed target."""
import argparse
import os
import sys

from . import tools
from .cases import CASES
from .inputs import HAVE_SHARED
from .measure import Command, Failure
from .table import Table


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help="run the cases whose names hold this; the default is all")
    parser.add_argument("--list", action="store_true", help="only name the cases")
    options = parser.parse_args()
    for name in options.names:
        if not any(name in case.name for case in CASES):
            parser.error(f"no case matches {name}: there are "
                         + ", ".join(case.name for case in CASES))
    chosen = [case for case in CASES if any(name in case.name for name in options.names or [""])]
    if options.list:
        print(*(case.name for case in chosen), sep="\n")
        return 0

    version = tools.output_of(Command((*tools.PERF, "--version"))).strip()
    print(f"{tools.CORES} cores, load {os.getloadavg()[0]:.1f}, {version}")
    if not HAVE_SHARED:
        print("There is no ../shared, so a simulated recording stands in for its recordings.")
    table = Table()
    verdicts: list[bool] = []
    failures = 0
    for case in chosen:
        try:
            row = case.measure()
        except Failure as failure:
            print(f"{case.name} FAILED: {failure}", flush=True)
            failures += 1
            continue
        table.add(case.name, row, case.LEGEND)
        verdicts += row.targets.values()
    print(f"\n{sum(verdicts)} of {len(verdicts)} targets met"
          + (f"; {failures} of {len(chosen)} cases could not be measured" if failures else ""))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

"""Fuzzes each target in turn. `make fuzz` builds them first."""
import argparse
import sys
from pathlib import Path

from .targets import BUILD, TARGETS, run


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--duration", type=int, default=600, help="seconds for each target")
    parser.add_argument("--replay", type=Path, metavar="FINDING", help="run only this input")
    options = parser.parse_args()
    if options.replay:
        options.targets = options.targets or [options.replay.name.partition("-")[0]]
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target called {unknown.pop()}")
    if options.replay:
        return run(options.targets[0], [str(options.replay.resolve())], seeded=False)
    for name in options.targets or TARGETS:
        corpus = BUILD / "corpus" / name
        corpus.mkdir(parents=True, exist_ok=True)
        if run(name, [f"-max_total_time={options.duration}", str(corpus)]):
            print(f"fuzz: {name} found a fault; see it again with --replay", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

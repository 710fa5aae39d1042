"""The virtual board's long recordings, and its perf. Both are made on first use, and kept."""
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from . import tools
from .inputs import ROOT, Input
from .measure import Command, Failure

WORK = Path(os.environ.get("BOARD_WORK", ROOT / "build/board")).resolve()
BOARD = (str(ROOT / "fixtures/board/board"), str(WORK))
RECORDINGS = WORK / "bench"
WORKLOADS = ("sqlite", "python", "kernel")


def call(*words: str) -> None:
    if subprocess.run(words, cwd=ROOT, stdout=sys.stderr).returncode:
        raise Failure(f"{Command(words)} failed: see docs/board.md")


@cache
def recording(workload: str) -> Input:
    missing = [f"bench-{name}" for name in WORKLOADS if not (RECORDINGS / f"bench-{name}").exists()]
    if f"bench-{workload}" in missing:
        call(*BOARD, "setup")
        call(*BOARD, "run", "a53", *missing)
        call(sys.executable, "-m", "fixtures.board", "gather", str(WORK), str(RECORDINGS), *missing)
    return Input(RECORDINGS / f"bench-{workload}/perf.data", RECORDINGS / "root")


@cache
def instructions(workload: str) -> int:
    info = tools.output_of(tools.etmdecode(("info", "--json"), recording(workload)))
    return int(json.loads(info)["instructions"])


def perf(arguments: tuple[str, ...], source: Input) -> Command:
    """Debian 12's own refuses these recordings."""
    call(*BOARD, "host", "perf", "--version")  # fetches it
    return Command((*BOARD, "host", "perf", *arguments, "--force", *source.options))

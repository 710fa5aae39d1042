"""The command lines of the three tools, and what the kinds of case share."""
import os
import shlex
import subprocess
from functools import cache

from .inputs import ROOT, WORK, Input
from .measure import Command, Failure
from .perfdata import PerfData

ETMDECODE = shlex.split(os.environ.get("ETMDECODE", shlex.quote(str(ROOT / "etmdecode"))))
PERF = shlex.split(os.environ.get("PERF", "perf"))
BARE_OPENCSD = os.environ.get("BARE_OPENCSD", str(ROOT / "build/release/tests/bench/bare_opencsd"))


def etmdecode(arguments: tuple[str, ...], source: Input) -> Command:
    return Command((*ETMDECODE, *arguments, *source.options),
                   piped_input=source.data if source.piped else None)


def perf(arguments: tuple[str, ...], source: Input) -> Command:
    return Command((*PERF, *arguments, "--force", *source.options))


@cache
def bare_opencsd(source: Input) -> Command:
    WORK.mkdir(parents=True, exist_ok=True)
    plan = WORK / f"{source.data.parent.name}.plan"
    plan.write_text(PerfData(source.data).plan(source.symfs))
    return Command((BARE_OPENCSD, str(source.data), str(plan)))


def output_of(command: Command) -> str:
    return subprocess.run(command.words, stdout=subprocess.PIPE, text=True, check=True).stdout


def require_alike(what: str, got: float, expected: float, tolerance: float) -> None:
    """A tool that did less work must not look fast."""
    if not got or abs(got - expected) > tolerance * expected:
        raise Failure(f"{what}: {got:,.0f} where {expected:,.0f} were expected")

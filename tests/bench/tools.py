"""The command lines of the tools, and what the kinds of case share."""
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
RELEASE = "fa5d27c"
CORES = len(os.sched_getaffinity(0))


def etmdecode(arguments: tuple[str, ...], source: Input) -> Command:
    return Command((*ETMDECODE, *arguments, *source.options),
                   piped_input=source.data if source.piped else None)


def perf(arguments: tuple[str, ...], source: Input) -> Command:
    return Command((*PERF, *arguments, "--force", *source.options))


@cache
def released_program() -> str:
    """$RELEASED, or a build from the git history with the usual flags."""
    if os.environ.get("RELEASED"):
        return os.path.abspath(os.environ["RELEASED"])
    source = WORK / f"released-{RELEASE}"
    if not (source / "etmdecode").exists():
        source.mkdir(parents=True, exist_ok=True)
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, stdout=subprocess.PIPE)
        if archive.returncode:
            raise Failure(f"{RELEASE} is not in the git history: set RELEASED to its program")
        subprocess.run(["tar", "-x"], cwd=source, input=archive.stdout, check=True)
        subprocess.run(["make", "-s", f"-j{CORES}", "etmdecode"], cwd=source, check=True,
                       stdout=subprocess.DEVNULL)
    return str(source / "etmdecode")


def released(arguments: tuple[str, ...], source: Input) -> Command:
    return Command((released_program(), *arguments, *source.options))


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

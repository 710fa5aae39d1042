"""Times whole processes, and watches their memory."""
import os
import re
import shlex
import signal
import statistics
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

ROUNDS = 20
LEAST_TURN, MOST_TURN = 0.05, 0.25  # seconds that a command gets in each round, on average
WARM_UP = 0.2  # seconds


class Failure(Exception):
    """A measurement would mean nothing."""


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    into_pipe: bool = False  # which `wc -l` reads; else output goes to /dev/null
    piped_input: Path | None = None
    twice: bool = False  # two such processes, side by side

    def __str__(self) -> str:
        return shlex.join(self.words)


@dataclass
class Run:
    seconds: float = 0
    lines: int = 0  # if it wrote into a pipe
    heap: int = 0  # the most anonymous memory that was resident, in bytes, if it was watched
    resident: int = 0  # the same, with mapped files
    user_seconds: float = 0
    system_seconds: float = 0  # both count its children too


def spawn(words: Sequence[str], *streams: int) -> int:
    actions = [(os.POSIX_SPAWN_DUP2, stream, n) for n, stream in enumerate(streams)]
    return os.posix_spawnp(words[0], list(words), os.environ, file_actions=actions,
                           setsigdef=[signal.SIGPIPE])


def watch(pid: int, result: Run) -> None:
    """The kernel keeps no peak of anonymous memory, so this samples it some hundreds of times."""
    start = time.perf_counter()
    while found := re.search(rb"VmHWM:\s*(\d+).*RssAnon:\s*(\d+)",
                             Path(f"/proc/{pid}/status").read_bytes(), re.DOTALL):
        result.resident = int(found[1]) * 1024
        result.heap = max(result.heap, int(found[2]) * 1024)
        time.sleep(min((time.perf_counter() - start) / 500, 0.01))


def run(command: Command, watched: bool = False) -> Run:
    result = Run()
    with ExitStack() as files:
        source = sink = null = files.enter_context(open(os.devnull, "r+b")).fileno()
        messages = files.enter_context(tempfile.TemporaryFile())
        count = files.enter_context(tempfile.TemporaryFile())
        neighbours = []
        if command.piped_input:
            source, end = os.pipe()
            neighbours.append(spawn(["cat", str(command.piped_input)], null, end))
            os.close(end)
        if command.into_pipe:
            end, sink = os.pipe()
            neighbours.append(spawn(["wc", "-l"], end, count.fileno()))
            os.close(end)

        start = time.perf_counter()
        if command.twice:
            neighbours.append(spawn(command.words, null, null, null))
        pid = spawn(command.words, source, sink, messages.fileno())
        for end in {source, sink} - {null}:
            os.close(end)
        if watched:
            watch(pid, result)
        _, wait_status, usage = os.wait4(pid, 0)
        status, result.user_seconds = os.waitstatus_to_exitcode(wait_status), usage.ru_utime
        result.system_seconds = usage.ru_stime
        for neighbour in neighbours:
            os.waitpid(neighbour, 0)
        result.seconds = time.perf_counter() - start

        if status:
            messages.seek(0)
            raise Failure(f"{command} ended with status {status}\n"
                          + messages.read(2000).decode(errors="replace"))
        result.lines = int(os.pread(count.fileno(), 64, 0) or 0)
    return result


def inspect(command: Command) -> Run:
    """Counts its lines and finds its peak memory, which also warms the caches."""
    piped = Command(command.words, True, command.piped_input)
    runs = [run(piped, watched=True)]
    while sum(each.seconds for each in runs) < WARM_UP:
        runs.append(run(piped, watched=True))
    return Run(runs[0].seconds, runs[0].lines, max(each.heap for each in runs),
               max(each.resident for each in runs))


def median_seconds(*commands: Command) -> list[float]:
    """The commands take turns, so that a change in the machine's load falls on them all."""
    samples: list[list[float]] = [[] for _ in commands]
    for rounds in range(1, ROUNDS + 1):
        for command, seconds in zip(commands, samples):
            if not seconds:
                seconds.append(run(command).seconds)
            while sum(seconds) < rounds * min(max(seconds[0], LEAST_TURN), MOST_TURN):
                seconds.append(run(command).seconds)
    return [statistics.median(seconds) for seconds in samples]

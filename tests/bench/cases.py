"""The benchmarks and their targets. A new one is a row."""
from collections.abc import Callable
from functools import partial

from . import board, inputs
from .comparison import Comparison
from .diffing import Diffing, different_threads, equal_traces
from .inference import Inference
from .injection import Injection
from .inlining import Inlining
from .latency import Latency
from .library import Examples, PerfScript
from .opencsd import ThroughOpenCSD
from .profiles import Profile, perf_inject, perf_report
from .scaling import Scaling
from .workloads import AgainstPerf, AgainstRelease

BRANCHES = ("script", "--itrace=b")
INSTRUCTIONS = ("script", "--itrace=i1i")
PROFILE = ("script", "--itrace=i100000il64", "-F", "ip,brstack")

RECORDINGS: dict[str, Callable[[], inputs.Input]] = {
    "juno": inputs.juno,
    "thread": partial(inputs.simulated, "bench-thread"),
    "percpu": partial(inputs.simulated, "bench-percpu"),
} if inputs.HAVE_SHARED else {
    "recorded": inputs.recorded,
}

CASES: list[AgainstPerf | AgainstRelease | Comparison | Diffing | Examples | Inference | Injection
            | Inlining | Latency | PerfScript | Profile | Scaling | ThroughOpenCSD] = [
    *(AgainstPerf(f"perf-{name}-{output}", name, arguments, kernel if name == "kernel" else user)
      for name in board.WORKLOADS
      for output, arguments, user, kernel in (("branches", BRANCHES, 200, 100),
                                              ("profile", PROFILE, 200, 50))),

    *(AgainstRelease(f"release-{name}-{output}", name, arguments,
                     kernel if name == "kernel" else user)
      for name in board.WORKLOADS
      for output, arguments, user, kernel in (("info", ("info",), 2.5, 6),
                                              ("autofdo", ("export", "--format=autofdo"), 2.5, 6),
                                              ("report", ("report",), 3, 3),
                                              ("last", ("script", "--last", "20"), 8, 8),
                                              ("calls", ("calls", "--last", "20"), 3, 3))),

    *(Comparison(f"{name}-{output}", recording, arguments, target)
      for name, recording in RECORDINGS.items()
      for output, arguments, target in (("branches", BRANCHES, 30),
                                        ("i1i", INSTRUCTIONS, 30),
                                        ("profile", PROFILE, 25))),

    Profile("x10-autofdo", ("export", "--format=autofdo"), perf_inject, 50),
    Profile("x10-report", ("report",), perf_report, 100),

    Scaling("scale-branches", inputs.repeated, (1, 10), BRANCHES, heap_mib=64),
    Scaling("scale-i1i", inputs.repeated, (1, 10), INSTRUCTIONS, heap_mib=64),
    Scaling("scale-profile", inputs.repeated, (1, 10), PROFILE, heap_mib=64),
    Scaling("scale-system-wide", inputs.system_wide, (200, 2000), BRANCHES),
    Scaling("scale-plugins", inputs.plugins, (100, 1000), BRANCHES, by_sizes=True),
    Scaling("scale-pipe", inputs.piped, (20, 200), PROFILE, heap_mib=64),

    Diffing("scale-diff", equal_traces, 1),
    Diffing("scale-diff-threads", different_threads, 1000),

    Examples("library-x10", 10, with_python=False),
    Examples("library-x200", 200, with_python=True),
    PerfScript("perf-script", inputs.short),

    Inference("inference-info", ("info",)),
    Inference("inference-branches", BRANCHES),

    Latency("latency-sqlite", "sqlite", 2),
    *(ThroughOpenCSD(f"opencsd-{name}-{output}", recording, arguments)
      for name, recording in RECORDINGS.items()
      for output, arguments in (("info", ("info",)), ("branches", BRANCHES))),

    Inlining("inline-dwarf", 100),

    Injection("x10-inject", 15),
]

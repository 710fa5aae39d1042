"""The benchmarks and their targets. A new one is a row."""
from collections.abc import Callable
from functools import partial

from . import inputs
from .comparison import Comparison
from .injection import Injection
from .inlining import Inlining
from .profiles import Profile, perf_inject, perf_report
from .scaling import Scaling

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

CASES: list[Comparison | Injection | Inlining | Profile | Scaling] = [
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

    Inlining("inline-dwarf", 100),

    Injection("x10-inject", 15),
]

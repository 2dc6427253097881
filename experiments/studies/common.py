"""The programs, metrics and labels that several studies use."""

import math

from comparison import launch
from reproduction.study import Metric, Program, Setup

STRATEGIES = ("all-topo", "all", "single-split", "single", "none")
FAT_TREE = "a fat tree of 12.5 GB/s links, 3 µs a message, one worker a rank"
SLOW_TCP = "two ranks over loopback TCP that is limited to 1 Gbit/s"

SIMULATOR = Program(("rivno", "simulate", "--ranks=1"))
SLOW_LINK = Program(("slow-link", "1gbit", "-n", "1", "true"))

EFFICIENCY = Metric("efficiency", "Efficiency", lambda run: run["efficiency"])
NOMINAL = Metric("efficiency", "Efficiency", lambda run: run["nominal_efficiency"])
AGAINST_SERIAL = Metric(
    "efficiency",
    "Serial time / (cores x time)",
    lambda run: run.baseline["run"]["seconds"] / (run["ranks"] * run["seconds"]),
)
WAIT = Metric(
    "wait_share",
    "Share of time waiting for input",
    lambda run: run["io_wait_seconds"] / run.printed["run"]["account"]["available_seconds"],
)
PEAK = Metric(
    "peak_mib", "Peak buffers of a rank, MiB", lambda run: run["peak_buffer_bytes"] / 2**20, True
)


def simulate(setup: Setup, *flags: str) -> Program:
    return Program(("rivno", "simulate", *flags, f"--seed={setup.seed}", "--json"))


def work(items: int, seconds: float) -> dict[str, float]:
    """The answer of synthetic work: each item once, and their summed cost."""
    return {"items": items, "nominal_seconds": float(seconds)}


def rivno(problem: str, *flags: str, ranks: int) -> Program:
    return Program(launch.rivno(problem, *flags), ranks)


def baseline(problem: str, *flags: str, method: str = "serial", ranks: int = 1) -> Program:
    return Program(launch.baseline(problem, *flags, method=method), ranks)


def over_slow_link(*words: str, rate: str = "1gbit") -> Program:
    return Program(("slow-link", rate, "-n", "2", *words))


def real_problems(setup: Setup, cores: int) -> dict[str, tuple[str, ...]]:
    """Even and uneven work that grows with the cores. A run takes some tenths of a second."""
    scale = cores * (0.5 if setup.quick else 1)
    side = 64 * round(16 * math.sqrt(scale))
    return {
        "Even: integration": ("integrate", f"--steps={scale * 6e8:.0f}"),
        "Uneven: Mandelbrot": ("mandelbrot", f"--size={side}", "--iterations=5000"),
    }

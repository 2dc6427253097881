"""The command line of experiments/measure compare, and the loop over its parts."""

import argparse
import json
import os
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from . import report
from .launch import ComparisonError, launch
from .machine import Machine
from .parts import PARTS
from .runner import run_in_turns


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parts = "\n".join(f"  {name:<14}{part.__doc__}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        prog="experiments/measure compare",
        description="Runs Rivno beside its baselines in turns, and checks that the answers agree.\n"
        "The programs must be on PATH. A higher ratio is better for the program named first.",
        epilog=f"parts:\n{parts}\n\nexample:\n"
        "  experiments/measure compare all-cores grain --rounds=5",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="the default is all of them")
    add("--rounds", type=int, default=3, help="runs of each program (default 3)")
    add("--cores", type=int, default=len(os.sched_getaffinity(0)), help="the default is all")
    add("--seconds", type=float, default=1, help="the least for a run of free size (default 1)")
    add("--timeout", type=float, default=90, help="the most seconds for a run (default 90)")
    add("--json", type=Path, metavar="FILE", help="also write every run and ratio there")
    options = parser.parse_intermixed_args(arguments)
    for name in options.parts:
        if name not in PARTS:
            parser.error(f"there is no part '{name}'; allowed: {', '.join(PARTS)}")
    for name in ("rounds", "cores", "seconds", "timeout"):
        if not 0 < getattr(options, name) <= 1e6:
            parser.error(f"--{name} must be above 0, and at most a million")
    if options.json:
        try:
            options.json.touch()
        except OSError as error:
            parser.error(f"cannot write '{options.json}': {error.strerror}")
    return options


def _run_part(name: str, machine: Machine, rounds: int) -> Iterator[dict[str, object]]:
    try:
        for comparison in PARTS[name](machine):
            print(f"{name}: {comparison.title}", flush=True)
            samples = run_in_turns(comparison, rounds, machine.launcher)
            print("\n".join(report.lines(comparison, samples)), flush=True)
            yield {"part": name, **report.record(comparison, samples)}
    except ComparisonError as error:
        print(f"{name} FAILED: {error}", flush=True)
        yield {"part": name, "error": str(error)}


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    launcher = partial(launch, timeout_seconds=options.timeout)
    machine = Machine(options.cores, options.seconds, launcher)
    comparisons: list[dict[str, object]] = []
    for name in options.parts or PARTS:
        began = time.monotonic()
        for comparison in _run_part(name, machine, options.rounds):
            comparisons.append(comparison)
            # After each comparison, so that a pass that is cut short still leaves its figures.
            if options.json:
                whole = {"cores": options.cores, "rounds": options.rounds, "contests": comparisons}
                options.json.write_text(json.dumps(whole) + "\n")
        print(f"{name} took {time.monotonic() - began:.0f} s\n", flush=True)
    return 1 if any("error" in comparison for comparison in comparisons) else 0

"""Programs that solve one problem, run in turns so that a change of load falls on all alike."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from .launch import Command, ComparisonError, Sample

Answer = Mapping[str, float]
Launcher = Callable[[Command], Sample]
Samples = dict[str, list[Sample]]


@dataclass(frozen=True)
class Variant:
    """One of the commands that a comparison times."""

    name: str
    command: Command
    # A long run, which is made only in the middle round.
    once: bool = False
    # It is not run again once it has taken 1.5 times as long as the quickest variant.
    skip_if_slow: bool = False
    # It solves only a part of the problem, so its answer is not compared.
    partial: bool = False


@dataclass(frozen=True)
class Ratio:
    """`factor` times the seconds of the quickest of `references`, over those of `subject`."""

    name: str
    subject: str
    references: Sequence[str]
    factor: float = 1


@dataclass(frozen=True)
class Comparison:
    title: str
    variants: Sequence[Variant]
    ratios: Sequence[Ratio]


@dataclass(frozen=True)
class Figure:
    median: float
    least: float
    most: float


def run_in_turns(comparison: Comparison, rounds: int, launcher: Launcher) -> Samples:
    variants = list(comparison.variants)
    samples: Samples = {variant.name: [] for variant in variants}
    answers: list[tuple[str, Answer]] = []
    for number in range(rounds):
        # Each round starts with another variant, in case the order affects the times.
        first = number % len(variants)
        for variant in variants[first:] + variants[:first]:
            if variant.once and number != rounds // 2:
                continue
            if variant.skip_if_slow and _is_far_behind(variant.name, samples):
                continue
            sample = launcher(variant.command)
            samples[variant.name].append(sample)
            if not variant.partial:
                for earlier in answers:
                    check_agreement(earlier, (variant.name, sample.result))
                answers.append((variant.name, sample.result))
    return samples


def seconds(samples: Sequence[Sample]) -> Figure:
    times = [sample.seconds for sample in samples]
    return Figure(median(times), min(times), max(times))


def evaluate(ratio: Ratio, samples: Samples) -> tuple[str, Figure]:
    """The quickest reference, and the ratio within a round: its median and its range."""
    best = min(ratio.references, key=lambda name: seconds(samples[name]).median)
    above, below = samples[best], samples[ratio.subject]
    if len(above) == len(below):
        pairs = list(zip(above, below, strict=True))
    else:
        pairs = [(a, b) for a in above for b in below]
    each = [ratio.factor * a.seconds / b.seconds for a, b in pairs]
    return best, Figure(median(each), min(each), max(each))


def _is_far_behind(name: str, samples: Samples) -> bool:
    best = {other: seconds(runs).least for other, runs in samples.items() if runs}
    return name in best and best[name] > 1.5 * min(best.values())


def check_agreement(one: tuple[str, Answer], other: tuple[str, Answer]) -> None:
    """Each is who answered, and what. They need a field in common."""
    left, right = one[1], other[1]
    shared = left.keys() & right.keys()
    if not shared or not all(_agree(left[field], right[field]) for field in shared):
        raise ComparisonError(f"answers differ: {one[0]} gave {left}, and {other[0]} gave {right}")


def _agree(left: float, right: float) -> bool:
    if isinstance(left, int) and isinstance(right, int):
        return left == right
    # One running sum of billions of terms loses this much.
    return math.isclose(left, right, rel_tol=1e-10)

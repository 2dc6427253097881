"""The efficiency of a job under `rivno run` against the rate at which its ranks are killed."""

from collections.abc import Iterator
from itertools import product

from reproduction.study import Case, Metric, Plot, Program, Setup, Source

from . import common

RANKS, ITEMS_A_SECOND = 4, 50
TIMERS = {"Default checkpoints": (), "A checkpoint every 0.2 s": ("--checkpoint-every=0.2",)}


def cases(setup: Setup) -> Iterator[Case]:
    seconds, rates = (3, (16,)) if setup.quick else (30, (2, 4, 8, 16))
    for rate, (series, timer) in product(rates, TIMERS.items()):
        job = (f"--ranks={RANKS}", f"--seconds={seconds}", f"--kills-a-minute={rate}")
        program = Program(("kill-ranks", *job, f"--seed={setup.seed}", *timer))
        answer = {"items": seconds * RANKS * ITEMS_A_SECOND}
        yield Case("Under rivno run", series, rate, program, answer)


PLOTS = (
    Plot(
        "failures",
        "A job of 30 s on 4 ranks, of which one is killed again and again",
        Source.SLEEPING,
        "Kills a minute",
        [
            common.EFFICIENCY,
            Metric(
                "computed_twice",
                "Share of the work computed twice",
                lambda run: run["share_computed_twice"],
            ),
        ],
        cases,
    ),
)

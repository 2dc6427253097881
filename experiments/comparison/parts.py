"""What is compared. A part is a function that yields comparisons, and `PARTS` lists them all."""

import math
from collections.abc import Callable, Iterator

from .launch import baseline, rivno
from .machine import Machine
from .runner import Comparison, Ratio, Variant

SUMS = ("mandelbrot", "integrate", "queens")
PORTABLE = "--kernel=portable"
PEERS_MANDELBROT = ("mandelbrot", "--size=2048", "--iterations=5000")
PEERS_INTEGRAL = ("integrate", f"--steps={2**32}")
LARGE_TREES = (("uts", "--tree=T1L"), ("uts", "--tree=T3L"))


def one_core(machine: Machine) -> Iterator[Comparison]:
    """One thread against the plain serial program with the same kernel."""
    cases = [(problem, *machine.sized(problem, 1)) for problem in SUMS]
    cases += [("uts", "--tree=T1", "--d=11", PORTABLE), ("uts", "--tree=T3", "--b=16000", PORTABLE)]
    for case in cases:
        variants = [Variant("serial", baseline(*case)), Variant("rivno", rivno(*case))]
        yield Comparison(" ".join(case), variants, [Ratio("efficiency", "rivno", ["serial"])])


def all_cores(machine: Machine) -> Iterator[Comparison]:
    """Ranks, threads and both against TBB, static blocks, and master and workers."""
    cores = machine.cores
    middle = max(ranks for ranks in range(1, math.isqrt(cores) + 1) if cores % ranks == 0)
    for problem in SUMS:
        case = (problem, *machine.sized(problem, cores))
        chunks = f"--chunks={machine.best_chunks(problem)}"
        baselines = {
            "tbb": baseline(*case, f"--threads={cores}", method="tbb"),
            "static": baseline(*case, method="static", ranks=cores),
            "master": baseline(*case, chunks, method="master", ranks=cores),
        }
        ours = {
            f"rivno {ranks}x{cores // ranks}": rivno(*case, ranks=ranks, threads=cores // ranks)
            for ranks in (cores, middle, 1)
        }
        yield Comparison(
            f"{' '.join(case)}, the master with {chunks}",
            [Variant(name, command, skip_if_slow=True) for name, command in baselines.items()]
            + [Variant(name, command) for name, command in ours.items()],
            [Ratio("speed", name, list(baselines)) for name in ours],
        )


def trees(machine: Machine) -> Iterator[Comparison]:
    """UTS with the portable hash, against one serial run and against a copy on every core."""
    cores = machine.cores
    for tree in LARGE_TREES:
        case = (*tree, PORTABLE)
        variants = [
            Variant("serial", baseline(*case)),
            Variant("copies", baseline(*case, ranks=cores), once=True),
            Variant("rivno", rivno(*case, ranks=cores)),
        ]
        ratios = [Ratio("efficiency", "rivno", [name], 1 / cores) for name in ("serial", "copies")]
        yield Comparison(" ".join(case), variants, ratios)


def kernels(machine: Machine) -> Iterator[Comparison]:
    """The tuned kernels against the portable ones, on all cores."""
    for case in (*LARGE_TREES, PEERS_MANDELBROT, PEERS_INTEGRAL):
        variants = [
            Variant("portable", rivno(*case, PORTABLE, ranks=machine.cores)),
            Variant("tuned", rivno(*case, ranks=machine.cores)),
        ]
        yield Comparison(" ".join(case), variants, [Ratio("speed", "tuned", ["portable"])])


def reproducible(machine: Machine) -> Iterator[Comparison]:
    """The cost of --reproducible on integration."""
    case = ("integrate", *machine.sized("integrate", machine.cores))
    variants = [
        Variant("default", rivno(*case, ranks=machine.cores)),
        Variant("reproducible", rivno(*case, "--reproducible", ranks=machine.cores)),
    ]
    yield Comparison(" ".join(case), variants, [Ratio("speed", "reproducible", ["default"])])


def grain(machine: Machine) -> Iterator[Comparison]:
    """--grain=auto against the classic rules and a well-chosen number."""
    for problem, items in (("mandelbrot", 1024), ("integrate", 2**20)):
        case = (problem, *machine.sized(problem, machine.cores))
        rules = ("auto", "guided", "factoring", str(items))
        variants = [
            Variant(
                rule,
                rivno(*case, f"--grain={rule}", ranks=machine.cores),
                skip_if_slow=rule != "auto",
            )
            for rule in rules
        ]
        ratios = [Ratio("speed", "auto", [rule]) for rule in rules[1:]]
        yield Comparison(" ".join(case), variants, ratios)


def peers(machine: Machine) -> Iterator[Comparison]:
    """The portable kernels, serially and on all cores, at the sizes that the peers were run at."""
    for sizes in (PEERS_MANDELBROT, PEERS_INTEGRAL):
        case = (*sizes, PORTABLE)
        variants = [
            Variant("serial", baseline(*case), once=True),
            Variant("rivno", rivno(*case, ranks=machine.cores)),
        ]
        ratios = [Ratio("efficiency", "rivno", ["serial"], 1 / machine.cores)]
        yield Comparison(" ".join(case), variants, ratios)


def tally(machine: Machine) -> Iterator[Comparison]:
    """A million bins, against the serial program on one core's share of the particles."""
    cores = machine.cores
    share = ("transport", "--particles=1e7", "--bins=1e6")
    whole = ("transport", f"--particles={cores}e7", "--bins=1e6")
    ours = {
        f"rivno {ranks}x{cores // ranks}": rivno(*whole, ranks=ranks, threads=cores // ranks)
        for ranks in (cores, 1)
    }
    variants = [
        Variant("serial", baseline(*share), once=True, partial=True),
        Variant("copies", baseline(*share, ranks=cores)),
        *(Variant(name, command) for name, command in ours.items()),
    ]
    ratios = [
        Ratio("efficiency", name, [reference])
        for name in ours
        for reference in ("serial", "copies")
    ]
    yield Comparison(" ".join(whole), variants, ratios)


PARTS: dict[str, Callable[[Machine], Iterator[Comparison]]] = {
    part.__name__.replace("_", "-"): part
    for part in (all_cores, kernels, reproducible, grain, one_core, trees, tally, peers)
}

"""What is compared. A part is a function that yields contests, and `PARTS` lists them all."""

import math
from collections.abc import Callable, Iterator

from .contest import Contender, Contest, Ratio
from .launch import baseline, rivno
from .machine import Machine

SUMS = ("mandelbrot", "integrate", "queens")
PORTABLE = "--kernel=portable"
PEERS_MANDELBROT = ("mandelbrot", "--size=2048", "--iterations=5000")
PEERS_INTEGRAL = ("integrate", f"--steps={2**32}")
LARGE_TREES = (("uts", "--tree=T1L"), ("uts", "--tree=T3L"))


def one_core(machine: Machine) -> Iterator[Contest]:
    """One thread against the plain serial program with the same kernel."""
    cases = [(problem, *machine.sized(problem, 1)) for problem in SUMS]
    cases += [("uts", "--tree=T1", "--d=11", PORTABLE), ("uts", "--tree=T3", "--b=16000", PORTABLE)]
    for case in cases:
        contenders = [Contender("serial", baseline(*case)), Contender("rivno", rivno(*case))]
        yield Contest(" ".join(case), contenders, [Ratio("efficiency", "rivno", ["serial"])])


def all_cores(machine: Machine) -> Iterator[Contest]:
    """Ranks, threads and both against TBB, static blocks, and master and workers."""
    cores = machine.cores
    middle = max(ranks for ranks in range(1, math.isqrt(cores) + 1) if cores % ranks == 0)
    for problem in SUMS:
        case = (problem, *machine.sized(problem, cores))
        chunks = f"--chunks={machine.best_chunks(problem)}"
        rivals = {
            "tbb": baseline(*case, f"--threads={cores}", method="tbb"),
            "static": baseline(*case, method="static", ranks=cores),
            "master": baseline(*case, chunks, method="master", ranks=cores),
        }
        ours = {
            f"rivno {ranks}x{cores // ranks}": rivno(*case, ranks=ranks, threads=cores // ranks)
            for ranks in (cores, middle, 1)
        }
        yield Contest(
            f"{' '.join(case)}, the master with {chunks}",
            [Contender(name, command, may_drop_out=True) for name, command in rivals.items()]
            + [Contender(name, command) for name, command in ours.items()],
            [Ratio("speed", name, list(rivals)) for name in ours],
        )


def trees(machine: Machine) -> Iterator[Contest]:
    """UTS with the portable hash, against one serial run and against a copy on every core."""
    cores = machine.cores
    for tree in LARGE_TREES:
        case = (*tree, PORTABLE)
        contenders = [
            Contender("serial", baseline(*case)),
            Contender("copies", baseline(*case, ranks=cores), once=True),
            Contender("rivno", rivno(*case, ranks=cores)),
        ]
        ratios = [Ratio("efficiency", "rivno", [name], 1 / cores) for name in ("serial", "copies")]
        yield Contest(" ".join(case), contenders, ratios)


def kernels(machine: Machine) -> Iterator[Contest]:
    """The tuned kernels against the portable ones, on all cores."""
    for case in (*LARGE_TREES, PEERS_MANDELBROT, PEERS_INTEGRAL):
        contenders = [
            Contender("portable", rivno(*case, PORTABLE, ranks=machine.cores)),
            Contender("tuned", rivno(*case, ranks=machine.cores)),
        ]
        yield Contest(" ".join(case), contenders, [Ratio("speed", "tuned", ["portable"])])


def reproducible(machine: Machine) -> Iterator[Contest]:
    """The cost of --reproducible on integration."""
    case = ("integrate", *machine.sized("integrate", machine.cores))
    contenders = [
        Contender("default", rivno(*case, ranks=machine.cores)),
        Contender("reproducible", rivno(*case, "--reproducible", ranks=machine.cores)),
    ]
    yield Contest(" ".join(case), contenders, [Ratio("speed", "reproducible", ["default"])])


def grain(machine: Machine) -> Iterator[Contest]:
    """--grain=auto against the classic rules and a well-chosen number."""
    for problem, items in (("mandelbrot", 1024), ("integrate", 2**20)):
        case = (problem, *machine.sized(problem, machine.cores))
        rules = ("auto", "guided", "factoring", str(items))
        contenders = [
            Contender(
                rule,
                rivno(*case, f"--grain={rule}", ranks=machine.cores),
                may_drop_out=rule != "auto",
            )
            for rule in rules
        ]
        ratios = [Ratio("speed", "auto", [rule]) for rule in rules[1:]]
        yield Contest(" ".join(case), contenders, ratios)


def peers(machine: Machine) -> Iterator[Contest]:
    """The portable kernels, serially and on all cores, at the sizes that the peers were run at."""
    for sizes in (PEERS_MANDELBROT, PEERS_INTEGRAL):
        case = (*sizes, PORTABLE)
        contenders = [
            Contender("serial", baseline(*case), once=True),
            Contender("rivno", rivno(*case, ranks=machine.cores)),
        ]
        ratios = [Ratio("efficiency", "rivno", ["serial"], 1 / machine.cores)]
        yield Contest(" ".join(case), contenders, ratios)


def tally(machine: Machine) -> Iterator[Contest]:
    """A million bins, against the serial program on one core's share of the particles."""
    cores = machine.cores
    share = ("transport", "--particles=1e7", "--bins=1e6")
    whole = ("transport", f"--particles={cores}e7", "--bins=1e6")
    ours = {
        f"rivno {ranks}x{cores // ranks}": rivno(*whole, ranks=ranks, threads=cores // ranks)
        for ranks in (cores, 1)
    }
    contenders = [
        Contender("serial", baseline(*share), once=True, partial=True),
        Contender("copies", baseline(*share, ranks=cores)),
        *(Contender(name, command) for name, command in ours.items()),
    ]
    ratios = [Ratio("efficiency", name, [rival]) for name in ours for rival in ("serial", "copies")]
    yield Contest(" ".join(whole), contenders, ratios)


PARTS: dict[str, Callable[[Machine], Iterator[Contest]]] = {
    part.__name__.replace("_", "-"): part
    for part in (all_cores, kernels, reproducible, grain, one_core, trees, tally, peers)
}

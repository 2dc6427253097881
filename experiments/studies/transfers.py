"""When data starts to move: waiting, memory and efficiency, for one task and for a batch."""

from collections.abc import Iterator
from itertools import product

from reproduction.study import Case, Metric, Plot, Run, Setup, Source, checks_itself

from . import common

POLICIES = ("deferred", "eager", "next", "lazy")
ITEM_BYTES = 2**21


def simulated(setup: Setup) -> Iterator[Case]:
    # The ranks, those of them that compute, the items of each, and flags.
    jobs = {
        "One rank feeds another": (2, 1, 400, "--data-on=0"),
        "16 ranks with spread data and cubic cost": (16, 16, 100, "--shape=cubic"),
    }
    for (panel, (ranks, workers, each, flag)), policy, load in product(
        jobs.items(), POLICIES, (0.2, 0.4, 0.6, 0.8, 1, 1.2)
    ):
        items, seconds = each * workers, each / 100
        flags = (f"--ranks={ranks}", f"--items={items}", f"--seconds={seconds:g}", flag)
        link = (f"--item-bytes={ITEM_BYTES}", f"--bandwidth={100 * ITEM_BYTES / load:.0f}")
        program = common.simulate(setup, *flags, *link, f"--transfer={policy}")
        yield Case(panel, policy, load, program, common.work(items, seconds * workers))


def over_tcp(setup: Setup) -> Iterator[Case]:
    items = 40 if setup.quick else 120
    # At this cost the link is 0.8 busy.
    feed = ("--data-on=0", f"--item-bytes={ITEM_BYTES}", "--item-seconds=0.021")
    jobs = {
        "One task": (f"--items={items}",),
        "Tasks of 10 items": ("--items=10", f"--jobs={items // 10}"),
    }
    for policy in POLICIES:
        for name, flags in jobs.items():
            words = common.rivno("synthetic", *feed, *flags, f"--transfer={policy}", ranks=2).words
            answer = common.work(items, 0.021 * items)
            yield Case("", policy, name, common.over_slow_link(*words), answer)
        # Tiles are dealt without regard to their owners, so half of the product travels too.
        matmul = (f"--n={1024 if setup.quick else 3072}", "--distribute=cyclic")
        words = common.rivno("matmul", *matmul, f"--transfer={policy}", ranks=2).words
        for gigabits in (1, 4):
            name = f"Matmul, {gigabits} Gbit/s"
            program = common.over_slow_link(*words, rate=f"{gigabits}gbit")
            yield Case("", policy, name, program, checks_itself)


def _output_wait(run: Run) -> float:
    """A worker that has no piece books as communication the time while its rank's data moves."""
    account = run.printed["run"]["account"]
    return float(account["communication_seconds"] / account["available_seconds"])


OUTPUT_WAIT = Metric("communication_share", "Waiting for output, or in MPI", _output_wait)
PLOTS = (
    Plot(
        "transfers-simulated",
        "Transfer timing, on items of 2 MiB and 10 ms on average",
        Source.SIMULATED,
        "An item's time to move / its time to compute",
        [common.EFFICIENCY, common.WAIT, common.PEAK],
        simulated,
        "a fat tree whose bandwidth follows from the x axis, 3 µs a message",
        common.SIMULATOR,
    ),
    Plot(
        "transfers-tcp",
        "Transfer timing, for one task and for a batch",
        Source.REAL,
        "The job",
        [common.EFFICIENCY, common.WAIT, OUTPUT_WAIT, common.PEAK],
        over_tcp,
        common.SLOW_TCP + ", or as shown",
        common.SLOW_LINK,
    ),
)

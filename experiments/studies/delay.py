"""Each strategy against the delay between four hosts, over real TCP and in the simulator."""

from collections.abc import Iterator
from itertools import product

from reproduction.study import Case, Metric, Plot, Program, Run, Setup, Source

from . import common

HOSTS, RANKS_A_HOST, ITEM_SECONDS = 4, 4, 0.004
RANKS = HOSTS * RANKS_A_HOST


def _platform(round_trip_ms: float) -> str:
    return f"""<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="hosts" prefix="host" suffix="" radical="1-{HOSTS}" core="{RANKS_A_HOST}"
           speed="1Gf" bw="1Gbps" lat="{round_trip_ms / 4:g}ms"/>
</platform>
"""


def cases(setup: Setup) -> Iterator[Case]:
    items, delays = (800, (5.6,)) if setup.quick else (8000, (0.35, 1.4, 5.6, 22.4))
    answer = common.work(items, items * ITEM_SECONDS)
    for delay, balance in product(delays, common.STRATEGIES):
        work = (f"--items={items}", "--shape=cubic", f"--balance={balance}")
        sleeping = (f"--item-seconds={ITEM_SECONDS}", "--wait=sleep", "--threads=1", "--json")
        launcher = ("four-hosts", str(delay), str(RANKS_A_HOST))
        real = Program((*launcher, "rivno-synthetic", *work, *sleeping))
        yield Case("Four hosts on one machine, over TCP", balance, delay, real, answer)

        platform = f"hosts-{delay}ms.xml"
        size = (f"--ranks={RANKS}", f"--seconds={items * ITEM_SECONDS / RANKS:g}")
        simulated = common.simulate(setup, *work, *size, f"--platform={platform}")
        files = {platform: _platform(delay)}
        yield Case("The simulator's prediction", balance, delay, simulated, answer, files)


def _ideal_seconds(run: Run) -> float:
    return float(run.printed["result"]["nominal_seconds"]) / RANKS


PLOTS = (
    Plot(
        "delay",
        "The five strategies on 4 x 4 ranks, with cubic items of 4 ms on average",
        Source.SLEEPING,
        "Round trip between hosts, ms",
        [
            Metric("efficiency", "Efficiency", lambda run: _ideal_seconds(run) / run["seconds"]),
            Metric(
                "lost_ms",
                "Time over the ideal, ms",
                lambda run: 1000 * (run["seconds"] - _ideal_seconds(run)),
                log=True,
            ),
        ],
        cases,
        "four hosts that are namespaces of that one machine",
        Program(("four-hosts", "0", "1", *common.SIMULATOR.words)),
    ),
)

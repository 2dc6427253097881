"""Measures rivno.Executor beside other Python pools, and writes a CSV file.

It needs: pip install . 'dask[distributed]' emcee joblib mpi4py
"""

import argparse
import contextlib
import os
import signal
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pools import POOLS, Pool, nothing, spin

HEADER = "pool,workers,measure,call_ms,chunk,calls,value"
CALL_SECONDS = (1e-4, 1e-3, 1e-2)
# A peer's chunk sizes are those that last this long on average.
CHUNK_SECONDS = (3e-4, 1e-3, 3e-3, 1e-2, 3e-2)
ROUNDS = 3


def seconds_of(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


class Measurement:
    """Of one pool. It prints each row as soon as it has it."""

    def __init__(self, name: str, pool: Pool, workers: int) -> None:
        self._name, self._pool, self._workers = name, pool, workers

    def row(self, measure: str, calls: int, value: float, call: float = 0, chunk: str = "") -> None:
        cells = (
            self._name,
            self._workers,
            measure,
            f"{call * 1e3:g}",
            chunk,
            calls,
            f"{value:.4g}",
        )
        print(*cells, sep=",", flush=True)

    def rate(self, measure: str, run: Callable[[list[float]], object], chunk: str = "") -> float:
        """Gives the empty calls a second, in runs of about a third of a second."""

        def rate_of(count: int) -> float:
            values = [float(i) for i in range(count)]
            return count / seconds_of(lambda: run(values))

        count = 200
        while (rate := rate_of(count)) > count / 0.2:
            count = min(10 * count, int(rate / 3))
        rate = statistics.median([rate, *(rate_of(count) for _ in range(ROUNDS - 1))])
        self.row(measure, count, rate, chunk=chunk)
        return rate

    def efficiency(self, call: float, count: int, chunk: int | None) -> float:
        costs = [4 * call * ((i + 0.5) / count) ** 3 for i in range(count)]
        return sum(costs) / self._workers / seconds_of(lambda: self._pool.map(spin, costs, chunk))

    def all(self) -> None:
        pool, is_peer = self._pool, not self._name.startswith("Rivno")
        # Every worker has started and has loaded the function before anything is timed.
        pool.map(spin, [0.05] * 4 * self._workers, 1)
        map_rate = self.rate(
            "map_calls_a_second", lambda xs: pool.map(nothing, xs, None), "default"
        )
        if submit_each := pool.submit_each:
            self.rate("submit_calls_a_second", lambda xs: submit_each(nothing, xs))
        for call in CALL_SECONDS:
            count = round(self._workers / call)
            # A pool that could not even hand these out in 1.5 s gets fewer.
            fewer = min(count, round(1.5 * map_rate))
            runs = [self.efficiency(call, fewer, None) for _ in range(1 if is_peer else ROUNDS)]
            self.row("efficiency", fewer, statistics.median(runs), call, "default")
            if is_peer:
                self._best_chunk(call, count, map_rate)
        if not is_peer:
            self._emcee()

    def _best_chunk(self, call: float, count: int, map_rate: float) -> None:
        sizes = sorted({max(round(seconds / call), 1) for seconds in CHUNK_SECONDS})
        # With smaller ones, handing out the chunks would alone take longer than the work.
        sizes = [size for size in sizes if count / size < map_rate] or sizes[-1:]
        tried: dict[int, float] = {}
        for size in reversed(sizes):
            tried[size] = self.efficiency(call, count, size)
            if tried[size] < max(tried.values()) - 0.02:
                break
        best = max(tried, key=tried.__getitem__)
        runs = [tried[best], *(self.efficiency(call, count, best) for _ in range(ROUNDS - 1))]
        self.row("efficiency", count, statistics.median(runs), call, str(best))

    def _emcee(self) -> None:
        import emcee
        import numpy as np

        walkers, call = 64, 5e-3
        data = np.random.default_rng(1).random(100_000_000 // 8)
        data.flags.writeable = False

        def log_probability(x: Any) -> float:
            spin(call)
            return float(-((x - data[int(abs(x[0]) * 1e6) % len(data)]) ** 2).sum())

        def seconds_a_call(pool: object, steps: int) -> float:
            sampler = emcee.EnsembleSampler(walkers, 4, log_probability, pool=pool)
            start = np.random.default_rng(2).random((walkers, 4))
            return seconds_of(lambda: sampler.run_mcmc(start, steps)) / (walkers * (steps + 1))

        # The parallel time includes the array's first journey to the workers.
        steps = 10 * self._workers
        speed_up = seconds_a_call(None, 2) / seconds_a_call(self._pool.own, steps)
        self.row("emcee_speed_up", walkers * (steps + 1), speed_up, call)


def measure_here(name: str, workers: int) -> None:
    began = time.perf_counter()
    with POOLS[name](workers) as pool:
        pool.map(nothing, [0], None)
        measurement = Measurement(name, pool, workers)
        if "mpi" not in name:
            measurement.row("first_result_seconds", 1, time.perf_counter() - began)
        measurement.all()


def measure_apart(name: str, arguments: argparse.Namespace, seconds: float, file: Any) -> bool:
    """Each pool has a process of its own, and keeps the rows that it gave before any timeout."""
    workers = arguments.workers
    python = {
        "Rivno under mpirun": [arguments.mpiexec, "-n", str(workers), sys.executable],
        "mpi4py.futures": [
            *(arguments.mpiexec, "-n", str(workers + 1)),
            *(sys.executable, "-m", "mpi4py.futures"),
        ],
    }.get(name, [sys.executable])
    command = [*python, __file__, "--only-here", name, "--workers", str(workers)]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, process_group=0
    ) as process:

        def stop() -> None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        timer = threading.Timer(seconds, stop)
        timer.start()
        try:
            for line in process.stdout or ():
                print(line, end="", flush=True)
                if line.startswith(f"{name},"):
                    print(line, end="", file=file, flush=True)
            process.wait()
        finally:
            timer.cancel()
            stop()
    if process.returncode != 0:
        print(f"{name} failed, or took over {seconds:.0f} s.", file=sys.stderr)
    return process.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("python-pools.csv"))
    parser.add_argument("--pools", nargs="+", choices=POOLS, default=list(POOLS), metavar="NAME")
    parser.add_argument("--workers", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--mpiexec", default="mpiexec")
    parser.add_argument("--seconds", type=float, default=600, help="the limit for all pools")
    parser.add_argument("--only-here", choices=POOLS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.only_here:
        measure_here(arguments.only_here, arguments.workers)
        return 0

    deadline = time.monotonic() + arguments.seconds
    has_all = True
    with arguments.output.open("w") as file:
        for output in (file, sys.stdout):
            print(HEADER, file=output, flush=True)
        for done, name in enumerate(arguments.pools):
            share = min(1.5 / (len(arguments.pools) - done), 1)
            has_all &= measure_apart(name, arguments, share * (deadline - time.monotonic()), file)
    return 0 if has_all else 1


if __name__ == "__main__":
    sys.exit(main())

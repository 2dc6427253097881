"""Rivno on the CPU, on the GPU and on both, beside the baselines."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from reproduction.host import GPU_PROBE
from reproduction.study import Case, Metric, Plot, Program, Run, Setup, Source, checks_itself

from . import common


def backends(setup: Setup) -> Iterator[Case]:
    cores = setup.host_cores
    # Several times the usual work, so that a GPU's run is not too short to time.
    [integration, mandelbrot] = common.real_problems(
        setup, cores * (1 + 3 * setup.has_gpu)
    ).values()
    n = 15 - setup.quick + round(math.log(cores, 4))
    problems = {"Integration": integration, "Mandelbrot": mandelbrot}
    for name, work in {**problems, f"{n} queens": ("queens", f"--n={n}")}.items():
        tbb = replace(common.baseline(*work, f"--threads={cores}", method="tbb"), threads=cores)
        programs = {"Rivno, CPU": common.rivno(*work, ranks=cores)}
        for backend in ("cuda", "hybrid") if setup.has_gpu else ():
            flags = (*work[1:], f"--backend={backend}", f"--threads={cores}", "--json")
            programs[f"Rivno, {backend}"] = Program((f"rivno-{work[0]}", *flags), 1, cores)
        programs["TBB"] = tbb
        programs["MPI master"] = common.baseline(
            *work, "--chunks=256", method="master", ranks=cores
        )
        programs["MPI blocks"] = common.baseline(*work, method="static", ranks=cores)
        for series, program in programs.items():
            yield Case("", series, name, program, tbb)


def against_cub(setup: Setup) -> Iterator[Case]:
    for problem, ranks in product(("integrate", "mandelbrot"), sorted({1, setup.host_cores})):
        words = ("bench-gpu", f"--problem={problem}", "--rounds=1", "--json")
        program = Program(words, ranks, setup.host_cores // ranks)
        yield Case(problem, "", f"{ranks} rank{'s' * (ranks > 1)}", program, checks_itself)


def _speed(run: Run) -> float:
    on_gpu = run.printed["run"].get("gpu_share", 0) > 0
    seconds = run["seconds"] - (run["startup_seconds"] if on_gpu else 0)
    return float(run.baseline["run"]["seconds"]) / seconds


def _result(field: str, label: str) -> Metric:
    return Metric(field, label, lambda run: run.printed["result"][field])


PLOTS = (
    Plot(
        "devices-baselines",
        "Rivno beside TBB and plain MPI, without CUDA's start-up",
        Source.REAL,
        "The problem",
        [Metric("speed", "Speed over TBB's", _speed, log=True)],
        backends,
    ),
    Plot(
        "devices-cub",
        "The GPU alone and with the CPU, beside one launch of CUB",
        Source.REAL,
        "Ranks on the one GPU",
        [_result("gpu_speed_of_cub", "cuda"), _result("hybrid_speed_of_cub", "hybrid")],
        against_cub,
        needs=GPU_PROBE,
        overlay="Speed over CUB's",
    ),
)

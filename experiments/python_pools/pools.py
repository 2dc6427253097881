"""The pools that are compared, behind one interface, and the calls that they make."""

import contextlib
import importlib
import multiprocessing
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

Function = Callable[[float], object]


def nothing(_: float) -> None:
    pass


def spin(seconds: float) -> None:
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass


def apply_to_each(function: Function, values: list[float]) -> list[object]:
    return [function(value) for value in values]


@dataclass
class Pool:
    # Its last argument is a chunk size, or None for the pool's default.
    map: Callable[[Function, list[float], int | None], list[object]]
    # It submits each call alone, and then waits for all. None where the pool has no such call.
    submit_each: Callable[[Function, list[float]], list[object]] | None
    own: Any = None


def _of_executor(executor: Any) -> Pool:
    return Pool(
        lambda f, values, chunk: list(executor.map(f, values, chunksize=chunk or 1)),
        lambda f, values: [call.result() for call in [executor.submit(f, x) for x in values]],
        executor,
    )


@contextlib.contextmanager
def _rivno(workers: int) -> Iterator[Pool]:
    with importlib.import_module("rivno").Executor() as executor:
        if executor.size != workers:
            raise SystemExit(f"Rivno has {executor.size} workers, and not {workers}.")
        yield _of_executor(executor)


@contextlib.contextmanager
def _mpi4py(_: int) -> Iterator[Pool]:
    from mpi4py.futures import MPIPoolExecutor

    with MPIPoolExecutor() as executor:
        yield _of_executor(executor)


@contextlib.contextmanager
def _multiprocessing(workers: int) -> Iterator[Pool]:
    with multiprocessing.Pool(workers) as pool:
        yield Pool(
            pool.map,
            lambda f, values: [call.get() for call in [pool.apply_async(f, [x]) for x in values]],
        )


@contextlib.contextmanager
def _joblib(workers: int) -> Iterator[Pool]:
    from joblib import Parallel, delayed

    def map_all(function: Function, values: list[float], chunk: int | None) -> list[object]:
        return list(Parallel(workers, batch_size=chunk or "auto")(map(delayed(function), values)))

    yield Pool(map_all, None)


@contextlib.contextmanager
def _dask(workers: int) -> Iterator[Pool]:
    from dask.distributed import Client

    def map_all(function: Function, values: list[float], chunk: int | None) -> list[object]:
        if chunk is None:
            return list(client.gather(client.map(function, values, pure=False)))
        parts = [values[first : first + chunk] for first in range(0, len(values), chunk)]
        futures = client.map(apply_to_each, [function] * len(parts), parts, pure=False)
        return [result for part in client.gather(futures) for result in part]

    with Client(n_workers=workers, threads_per_worker=1, dashboard_address=None) as client:
        yield Pool(
            map_all, lambda f, xs: client.gather([client.submit(f, x, pure=False) for x in xs])
        )


POOLS = {
    "Rivno": _rivno,
    "Rivno under mpirun": _rivno,
    "multiprocessing.Pool": _multiprocessing,
    "mpi4py.futures": _mpi4py,
    "joblib": _joblib,
    "Dask": _dask,
}

"""`rivno.Executor`, a pool of Python processes on one machine or on a cluster."""

import concurrent.futures
import functools
import math
import operator
import weakref
from collections.abc import Callable, Iterable, Iterator
from types import TracebackType
from typing import Any, ParamSpec, TypeVar

from rivno import _inputs, _launch, _native
from rivno._errors import Error
from rivno._native import FilePath, core
from rivno._pool import Pool

P = ParamSpec("P")
T = TypeVar("T")


class Executor(concurrent.futures.Executor):
    """A pool with a worker for each core, which needs no chunk size.

    Under `mpirun` or `srun` it has the cores of all ranks. Only rank 0 returns from the
    constructor. The others serve in it until the script ends, and then exit.

    Args:
        max_workers: The workers of each rank. The default is the rank's share of the cores.
        initializer: Each worker calls `initializer(*initargs)` before anything else.
        item_timeout: A call that runs for longer than this many seconds is killed.
        retries: A call that raises, crashes or times out is made again up to this many times.
        progress: Shows how far each map has got, on standard error.
        stats: Shows where the maps' time went, when the pool closes.
        report: The file for a record of the maps, which `rivno report` reads.
        trace: The file for a timeline of the maps.
        checkpoint: The file in which the results of maps are saved as they come.
        resume: Goes on from that file, if it exists.
        resume_anyway: Goes on from it even though the function or its data has changed.
    """

    __module__ = "rivno"

    def __init__(
        self,
        max_workers: int | None = None,
        *,
        initializer: Callable[..., object] | None = None,
        initargs: Iterable[Any] = (),
        item_timeout: float | None = None,
        retries: int = 0,
        progress: bool = False,
        stats: bool = False,
        report: FilePath | None = None,
        trace: FilePath | None = None,
        checkpoint: FilePath | None = None,
        resume: bool = False,
        resume_anyway: bool = False,
    ) -> None:
        if max_workers is not None and operator.index(max_workers) <= 0:
            raise ValueError("max_workers must be greater than 0")
        if initializer is not None and not callable(initializer):
            raise TypeError("initializer must be a callable")
        if item_timeout is not None and not 0 < item_timeout <= math.inf:
            raise ValueError("item_timeout must be greater than 0, or None for no limit")
        if not 0 <= operator.index(retries) < 2**31:
            raise ValueError("retries must be 0 or more")
        keywords = _native.keywords(
            threads=max_workers and operator.index(max_workers),
            progress=progress,
            stats=stats,
            report=report,
            trace=trace,
            checkpoint=checkpoint,
            resume=resume,
            resume_anyway=resume_anyway,
        )
        _launch.serve_unless_first()
        try:
            native = core.Pool(
                keywords, operator.index(retries), item_timeout or 0.0, *_launch.worker_command()
            )
        except Error as error:
            _native.explain_flags(error)
            raise
        self._pool = Pool(native, initializer and functools.partial(initializer, *initargs))
        weakref.finalize(self, self._pool.shut_down, wait=False).atexit = False

    @property
    def size(self) -> int:
        """The number of workers, on all ranks together."""
        return self._pool.native.size

    def submit(
        self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> concurrent.futures.Future[T]:
        """Gives the call to the next free worker, and returns its future at once."""
        return self._pool.submit(fn, args, kwargs)

    def map(
        self,
        fn: Callable[..., T],
        *iterables: Iterable[Any],
        timeout: float | None = None,
        chunksize: int = 1,
        buffersize: int | None = None,
    ) -> Iterator[T]:
        """Starts all the calls, and gives their results in order.

        Rivno chooses how many calls go to a worker at a time, so `chunksize` and `buffersize` have
        no effect.
        """
        if chunksize < 1:
            raise ValueError("chunksize must be >= 1.")
        return self._pool.map(fn, _inputs.of_map(iterables), timeout)

    def starmap(
        self,
        fn: Callable[..., T],
        iterable: Iterable[Iterable[Any]],
        timeout: float | None = None,
        chunksize: int = 1,
    ) -> Iterator[T]:
        """Like `map`, but each element of `iterable` holds the arguments of one call."""
        if chunksize < 1:
            raise ValueError("chunksize must be >= 1.")
        return self._pool.map(fn, _inputs.of_starmap(iterable), timeout)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Takes no more work, and ends the workers once they have done what they have."""
        if cancel_futures:
            self._pool.native.cancel_all()
        self._pool.shut_down(wait=wait)

    def __exit__(
        self,
        exc_type: type[BaseException] | None,
        exc_val: BaseException | None,
        exc_tb: TracebackType | None,
    ) -> None:
        self._pool.shut_down(wait=True, error=exc_val)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(
            "a rivno.Executor cannot be pickled, so a function that runs in a pool cannot use it"
        )

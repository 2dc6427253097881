"""Importing this module gives joblib, and so scikit-learn, a back end named "rivno"."""

import concurrent.futures
import operator
import sys
import threading
from collections.abc import Callable
from typing import Any

import joblib
from joblib.parallel import AutoBatchingMixin, ParallelBackendBase

from rivno._executor import Executor

_shared_pool: Executor | None = None
_shared_pool_lock = threading.Lock()


def _default_pool() -> Executor:
    global _shared_pool
    with _shared_pool_lock:
        _shared_pool = _shared_pool or Executor()
        return _shared_pool


class RivnoBackend(AutoBatchingMixin, ParallelBackendBase):  # type: ignore[misc]
    """It uses `pool`, or else one that is made at first need and lasts until the script ends."""

    default_n_jobs = -1
    supports_retrieve_callback = True

    def __init__(self, pool: Executor | None = None, **options: Any) -> None:
        super().__init__(**options)
        self._given_pool = pool
        self._jobs = 1
        self._lock = threading.RLock()
        self._running: set[concurrent.futures.Future[Any]] = set()
        # joblib hands over twice `n_jobs` batches, and expects that only `n_jobs` run at once.
        self._held: list[tuple[Callable[[], Any], concurrent.futures.Future[Any]]] = []

    @property
    def _pool(self) -> Executor:
        return self._given_pool or _default_pool()

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        if n_jobs == 0:
            raise ValueError("n_jobs == 0 in Parallel has no meaning")
        n_jobs = self.default_n_jobs if n_jobs is None else n_jobs
        return n_jobs if n_jobs > 0 else max(self._pool.size + 1 + n_jobs, 1)

    def configure(self, n_jobs: int | None = -1, parallel: Any = None, **_: Any) -> int:
        self.parallel = parallel
        self._jobs = self.effective_n_jobs(n_jobs)
        return self._jobs

    def submit(
        self, func: Callable[[], Any], callback: Callable[[Any], object] | None = None
    ) -> concurrent.futures.Future[Any]:
        future: concurrent.futures.Future[Any] = concurrent.futures.Future()
        if callback:
            future.add_done_callback(callback)
        with self._lock:
            self._held.append((func, future))
        self._start_held()
        return future

    def _start_held(self) -> None:
        started = []
        with self._lock:
            # The pool's own size is a limit too, and its queue refills a worker sooner.
            while self._held and (self._jobs >= self._pool.size or len(self._running) < self._jobs):
                batch, outer = self._held.pop(0)
                # As an argument, an array that the batches share reaches each rank once.
                inner = self._pool.submit(operator.call, batch)
                self._running.add(inner)
                started.append((inner, outer))
        for inner, outer in started:
            inner.add_done_callback(lambda done, outer=outer: self._pass_on(done, outer))  # type: ignore[misc]

    def _pass_on(
        self, inner: concurrent.futures.Future[Any], outer: concurrent.futures.Future[Any]
    ) -> None:
        with self._lock:
            self._running.discard(inner)
        if inner.cancelled():
            outer.cancel()
        elif (error := inner.exception()) is not None:
            outer.set_exception(error)
        else:
            outer.set_result(inner.result())
        self._start_held()

    def retrieve_result_callback(self, out: concurrent.futures.Future[Any]) -> Any:
        return out.result()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        with self._lock:
            self._held.clear()
            running = list(self._running)
        for future in running:
            future.cancel()
        if isinstance(sys.exception(), KeyboardInterrupt):
            self._pool._pool.interrupt()

    def terminate(self) -> None:
        self.reset_batch_stats()


joblib.register_parallel_backend("rivno", RivnoBackend)

"""The inside of an Executor. It outlives that object for as long as any of its work does."""

import concurrent.futures
import itertools
import logging
import os
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures._base import FINISHED, PENDING
from typing import Any, TypeVar, cast

from rivno import _code, _native, _outcomes, _packing, _wire
from rivno._condition import Condition
from rivno._errors import CheckpointError, InitializerError
from rivno._fingerprint import fingerprint
from rivno._inputs import Columns
from rivno._native import core

T = TypeVar("T")

# Python acts on a signal only between two waits.
_LONGEST_WAIT_SECONDS = 0.05
_LEAST_QUICK_RESULTS = 256

_logger = logging.getLogger("concurrent.futures")
_open_pools: set["Pool"] = set()
_script_has_ended = False


class Future(concurrent.futures.Future[T]):
    """Its call waits in a queue in C++, so that queue says whether the call has started."""

    def __init__(self, pool: "Pool", number: int, function: object) -> None:
        # The base's constructor would make a costlier condition.
        self._condition = Condition()  # type: ignore[assignment]
        self._state = PENDING
        self._result = self._exception = None
        self._waiters = []
        self._done_callbacks: list[object] = []
        self._pool = pool
        self._number = number
        # The function is kept only for its name. The blobs must last until the call ends.
        self._function = function
        self._blobs: list[core.Blob] | None = None

    def cancel(self) -> bool:
        if self._pool.withdraw(self._number):
            self._end_as_cancelled()
        return self.cancelled()

    def running(self) -> bool:
        return not self._pool.native.is_waiting(self._number) and not self.done()

    def result(self, timeout: float | None = None) -> T:
        if self._state is FINISHED and self._exception is None:
            return self._result  # type: ignore[return-value]
        try:
            return super().result(timeout)
        except KeyboardInterrupt:
            if not self.done():
                self._pool.interrupt()
            raise
        finally:
            # The exception's traceback would hold this future.
            del self

    def _end_as_cancelled(self) -> None:
        self._function = self._blobs = None
        super().cancel()
        self.set_running_or_notify_cancel()

    def _end(self, ending: int, data: _wire.Buffer) -> None:
        if ending == _outcomes.CANCELLED:
            self._end_as_cancelled()
            return
        function, self._function, self._blobs = self._function, None, None
        if ending != _outcomes.RETURNED:
            subject = f"a call of {_code.name_of(function)}"
            self.set_exception(self._pool.exception_of(ending, data, subject))
            return
        try:
            result = _wire.load(data)
        except BaseException as error:
            self.set_exception(error)
            return
        # This is `set_result`, without the checks and calls that most futures do not need.
        with self._condition:
            self._result, self._state = result, FINISHED
            for waiter in self._waiters:
                waiter.add_result(self)
            self._condition.notify_all()
        if self._done_callbacks:
            self._invoke_callbacks()  # type: ignore[attr-defined]


class _Results(itertools.chain[Any]):
    """A map's iterator. Unlike a generator, it runs no Python code for each result."""

    close: Callable[[], None]

    @classmethod
    def of(cls, blocks: Generator[Iterable[Any], None, None]) -> Iterator[Any]:
        results = cast(_Results, cls.from_iterable(blocks))
        results.close = blocks.close
        return results


class Pool:
    def __init__(self, native: core.Pool, initializer: Callable[[], object] | None) -> None:
        self.native = native
        self.broken: InitializerError | None = None
        self._has_checkpoint = native.has_checkpoint
        self._process = os.getpid()
        self._packer = _packing.Packer(native)
        self._futures: dict[int, Future[Any]] = {}
        self._numbers = itertools.count()
        # No work may come between the check that the pool is open and its closing. The collector
        # of garbage may close it on a thread that has this lock.
        self._lock = threading.RLock()
        self._is_open = True
        self._has_failed = False
        self._closed = threading.Event()
        try:
            self._initializer_hash = fingerprint(initializer) if self._has_checkpoint else 0
            native.start(self._packer.initializer(initializer))
        except BaseException:
            native.close(True)
            raise
        self._collector = threading.Thread(target=self._collect, name="rivno", daemon=True)
        self._collector.start()
        _open_pools.add(self)

    def submit(
        self, function: object, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Future[Any]:
        if self.broken or not self._is_open:
            self._check_usable()
        if self._has_checkpoint:
            text = "a checkpoint saves map and starmap, but not submit: these calls will run again"
            warnings.warn(text, RuntimeWarning, stacklevel=3)
        number = next(self._numbers)
        future: Future[Any] = Future(self, number, function)
        try:
            packed = self._packer.function(function)
            future._blobs = packed.blobs
            if not kwargs and _wire.SCALARS.issuperset(map(type, args)):
                arguments: _wire.Parcel = pickle.dumps((args, kwargs), _wire.PROTOCOL)
            else:
                with self._packer.lock:
                    pickler = _packing.Pickler(self._packer)
                    arguments = pickler.arguments((args, kwargs))
                future._blobs = packed.blobs + pickler.blobs
        except Exception as error:
            future.set_exception(error)
            return future
        with self._lock:
            if not self._is_open:
                self._check_usable()
            self._futures[number] = future
            self.native.submit(number, packed.data, arguments)
        return future

    def withdraw(self, number: int) -> bool:
        return self.native.cancel(number) and self._futures.pop(number, None) is not None

    def map(self, function: object, columns: Columns, timeout: float | None) -> Iterator[Any]:
        self._check_usable()
        deadline = None if timeout is None else time.monotonic() + timeout
        if columns.count == 0:
            return _Results.of(block for block in [()])
        packed = self._packer.function(function, is_mapped=True)
        common = self._packer.common(columns.short)
        head = pickle.dumps((packed.data, common.data, columns.is_starred))
        with self._packer.lock:
            pickler = _packing.Pickler(self._packer)
            inputs = columns.pack(pickler, self.native.size)
        for blob in packed.blobs + common.blobs + pickler.blobs:
            inputs.keep(blob)
        identity = "not saved"
        if self._has_checkpoint:
            inputs.set_digests(columns.digests())
            parameters = (
                function,
                self._initializer_hash,
                columns.open_ended(),
                columns.is_starred,
            )
            identity = str(fingerprint(parameters))
        name = _code.name_of(function)
        with self._lock:
            self._check_usable()
            run = self.native.map(name, columns.count, head, inputs, identity)
        return _Results.of(self._blocks(run, name, columns.count, deadline))

    def _blocks(
        self, run: core.Map, name: str, count: int, deadline: float | None
    ) -> Generator[Iterable[Any], None, None]:
        item = 0
        try:
            while item < count:
                for end, ending, data in self._wait_for_segments(run, deadline):
                    if ending != _outcomes.RETURNED:
                        raise self.exception_of(ending, data, f"item {item} of {name}")
                    results = _wire.load(data)
                    item = end
                    if len(results) >= _LEAST_QUICK_RESULTS:
                        yield results
                        continue
                    # These may be large, so none is kept once it has been given.
                    results.reverse()
                    yield map(list.pop, itertools.repeat(results, len(results)))
        except KeyboardInterrupt:
            self.interrupt()
            raise
        except CheckpointError as error:
            _native.explain_flags(error)
            raise
        finally:
            if item < count and os.getpid() == self._process:
                self.native.cancel_map(run)

    @staticmethod
    def _wait_for_segments(
        run: core.Map, deadline: float | None
    ) -> list[tuple[int, int, _wire.Buffer]]:
        while True:
            left = _LONGEST_WAIT_SECONDS if deadline is None else deadline - time.monotonic()
            if segments := run.take(min(max(left, 0), _LONGEST_WAIT_SECONDS)):
                return segments
            if left <= 0:
                raise TimeoutError("the map did not end within its timeout")

    def exception_of(self, ending: int, data: _wire.Buffer, subject: str) -> BaseException:
        error = _outcomes.exception_of(ending, data, subject)
        if isinstance(error, InitializerError) and self.broken is None:
            self.broken = error
            _logger.critical("rivno: %s", error)
        return error

    def _check_usable(self) -> None:
        if self.broken:
            raise InitializerError(*self.broken.args) from self.broken.__cause__
        if _script_has_ended:
            raise RuntimeError("cannot schedule new futures after interpreter shutdown")
        if not self._is_open:
            raise RuntimeError("cannot schedule new futures after shutdown")

    def _collect(self) -> None:
        try:
            while finished := self.native.take_finished():
                for number, ending, data in finished:
                    try:
                        self._futures.pop(number)._end(ending, data)
                    except BaseException:
                        _logger.exception("rivno: a future could not be given its result")
                finished.clear()
                del data
            self.native.close(self._has_failed)
            self._packer.clear()
        finally:
            _open_pools.discard(self)
            self._closed.set()

    def interrupt(self) -> None:
        self.native.interrupt()

    def shut_down(self, *, wait: bool, error: BaseException | None = None) -> None:
        """`error` is the exception that the script is ending the pool with, if any."""
        if os.getpid() != self._process:
            return
        self._has_failed |= _native.is_failure(error)
        with self._lock:
            self._is_open = False
            self.native.expect_no_more()
        if isinstance(error, KeyboardInterrupt):
            self.interrupt()
        if not wait or threading.current_thread() is self._collector:
            return
        try:
            self._closed.wait()
        except KeyboardInterrupt:
            self._has_failed = True
            self.interrupt()
            self._closed.wait()
            raise
        self._collector.join()


def _leave_pools_to_parent() -> None:
    for pool in _open_pools:
        pool._is_open = False
    _open_pools.clear()


def _end_pools(error: BaseException | None) -> None:
    global _script_has_ended
    _script_has_ended = True
    for pool in list(_open_pools):
        try:
            pool.shut_down(wait=True, error=error)
        except KeyboardInterrupt as interruption:
            error = interruption


os.register_at_fork(after_in_child=_leave_pools_to_parent)
_native.on_script_end.append(_end_pools)

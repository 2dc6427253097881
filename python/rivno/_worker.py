"""A worker's process. It answers the requests of src/worker_process.cpp, one at a time."""

import contextlib
import io
import mmap
import os
import pickle
import socket
import struct
import sys
import traceback
from collections.abc import Sequence
from typing import Any

from rivno import _blobs, _copying, _loading, _wire
from rivno._items import Map
from rivno._wire import Buffer, Parcel

_SOCKET, _SHARED, _TETHER = 3, 4, 5
_SET_UP, _CALL, _ITEMS, _FORGET = range(4)
_REQUEST = struct.Struct("5q")
_REPLY = struct.Struct("4q")
# The places of the two numbers in shared memory.
_ITEM, _STOPS = 0, 1


class _ResultPickler(_wire.Pickler):
    def reducer_override(self, value: object) -> Any:
        if isinstance(value, type) and (name := _wire.class_names.get(value)):
            return _wire.class_named, (name,)
        return super().reducer_override(value)


class _Worker:
    def __init__(self) -> None:
        self._socket = socket.socket(fileno=_SOCKET)
        self._input = io.BufferedReader(io.FileIO(_SOCKET, closefd=False), 1 << 16)
        self._shared = memoryview(mmap.mmap(_SHARED, 0)).cast("q")
        self._pickler = _ResultPickler()
        self._process = os.getpid()
        self._broken = b""
        self._map: Map | None = None
        _blobs.fetch = self._fetch_blob

    def serve(self) -> None:
        while header := self._input.read(_REQUEST.size):
            kind, map_id, begin, end, count = _REQUEST.unpack(header)
            table = struct.unpack(f"{2 * count}q", self._input.read(16 * count))
            frames = list(map(self._read, table[1::2]))
            if kind == _FORGET:
                self._map = None
                _loading.forget_blobs(memoryview(frames[0]).cast("q"))
            elif kind == _SET_UP:
                self._set_up(frames[0])
            elif self._broken:
                self._reply(0, b"", self._broken)
            elif kind == _CALL:
                self._call(frames[0], frames[1])
            else:
                self._compute(map_id, range(begin, end), table[2::2], frames)
            del frames

    def _read(self, size: int) -> Buffer:
        if size < 4096:
            return self._input.read(size)
        data = bytearray(size)
        self._input.readinto(data)
        return data

    def _fetch_blob(self, blob: int) -> int:
        self._socket.sendall(_REPLY.pack(blob, 0, 0, 0))
        _, files, _, _ = socket.recv_fds(self._socket, 1, 1)
        if not files:
            raise OSError("a worker could not get the shared data of this call")
        os.set_inheritable(files[0], False)
        return files[0]

    def _reply(self, count: int, results: Parcel, error: bytes = b"") -> None:
        for stream in (sys.stdout, sys.stderr):
            try:  # noqa: SIM105
                stream.flush()
            except (AttributeError, OSError, ValueError):
                pass
        # The function may have forked, and returned in both processes.
        if os.getpid() != self._process:
            os._exit(0)
        if isinstance(results, bytes):
            self._socket.sendall(_REPLY.pack(0, count, len(results), len(error)) + results + error)
            return
        for part in (_REPLY.pack(0, count, sum(map(len, results)), len(error)), *results, error):
            if part:
                self._socket.sendall(part)

    def _set_up(self, packed: Buffer) -> None:
        try:
            initializer = _loading.function_of(packed)
            if initializer.call:
                initializer.call()
                initializer.variables.adopt_new_globals()
        except BaseException as error:
            from rivno._errors import InitializerError

            summary = traceback.format_exception_only(error)[-1].strip()
            broken = InitializerError(f"the pool's initializer raised {summary}")
            self._broken = self._pack_error(broken, shown=error)
        self._reply(0, b"")

    def _call(self, packed: Buffer, arguments: Buffer) -> None:
        # The call may come with other values of the variables that the map uses.
        self._map = None
        try:
            loaded = _loading.function_of(packed)
            function = loaded.copier() if loaded.copier else loaded.call
            args, kwargs = _wire.load(arguments)
            self._shared[_ITEM] = 0
            result = function(*args, **kwargs)
            self._shared[_ITEM] = -1
            if type(result) in _wire.SCALARS:
                parcel: Parcel = pickle.dumps(result, _wire.PROTOCOL)
            else:
                parcel = self._pickler.parcel(result)
        except BaseException as error:
            self._reply(0, b"", self._pack_error(error))
        else:
            self._reply(1, parcel)

    def _compute(
        self, map_id: int, items: range, firsts: Sequence[int], frames: list[Buffer]
    ) -> None:
        shared = self._shared
        results: list[object] = []
        append = results.append
        failure = b""
        try:
            if self._map is None or self._map.number != map_id:
                self._map = Map(map_id, frames[0])
            function, scalars, last = self._map.call, _wire.SCALARS, items.stop - 1
            for rows in self._map.rows(items, firsts, frames[1:]):
                for shared[_ITEM], args in rows:
                    result = function(*args)
                    if type(result) not in scalars and shared[_ITEM] != last:
                        result = _copying.result_as_it_is(result, self._pickler)
                    append(result)
                    if shared[_STOPS]:
                        break
                shared[_ITEM] = -1
                if shared[_STOPS]:
                    break
        except BaseException as error:
            shared[_ITEM] = -1
            failure = self._pack_error(error)
            # A retry must not see what the call did to its arguments.
            if self._map:
                self._map.chunk = None
        self._reply(*self._pack_results(results, failure))

    def _pack_results(self, results: list[object], failure: bytes) -> tuple[int, Parcel, bytes]:
        try:
            return len(results), self._pickler.parcel(results), failure
        except BaseException as error:
            count, failure = 0, self._pack_error(error)
        # The first result that cannot be pickled is the item that fails.
        with contextlib.suppress(BaseException):
            while len(results) > 1:
                self._pickler.parcel(results[count])
                count += 1
        count = min(count, len(results) - 1)
        return count, self._pickler.parcel(results[:count]), failure

    def _pack_error(self, error: BaseException, shown: BaseException | None = None) -> bytes:
        """Gives a pickle of the traceback's text and of the exception's own pickle."""
        shown = shown or error
        frames = shown.__traceback__
        while frames and frames.tb_next and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        text = "".join(traceback.format_exception(type(shown), shown, frames))
        summary = traceback.format_exception_only(error)[0].strip()
        message = summary.partition(": ")[2]
        # Not every exception survives pickling, so plainer forms of it follow.
        for form in (
            error,
            _wire.Call(_wire.rebuild_exception, type(error), error.args, vars(error)),
            _wire.Call(_wire.rebuild_exception, type(error), (message,), {}),
        ):
            with contextlib.suppress(BaseException):
                pickled = _ResultPickler(separates=False).parcel(form)
                assert isinstance(pickled, bytes)
                loaded = pickle.loads(pickled)
                if type(loaded) is type(error) and _has_same_texts(loaded, error, form is error):
                    return pickle.dumps((text, pickled))
        return pickle.dumps((text, pickle.dumps(RuntimeError(summary))))


def _has_same_texts(loaded: BaseException, error: BaseException, matters: bool) -> bool:
    """A constructor that builds its message from its arguments would build it twice."""
    texts = [[arg for arg in each.args if isinstance(arg, str)] for each in (loaded, error)]
    return not matters or texts[0] == texts[1]


def main() -> None:
    # The launcher's connections are among those that it has inherited.
    os.closerange(_TETHER + 1, os.sysconf("SC_OPEN_MAX"))
    for descriptor in (_SOCKET, _SHARED, _TETHER):
        os.set_inheritable(descriptor, False)
    with contextlib.suppress(ConnectionError):
        _Worker().serve()

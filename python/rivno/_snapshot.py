"""Tells, without pickling it again, that a function which holds little has not changed."""

import copyreg
import functools
import types
from collections.abc import Callable, Iterable, Mapping
from itertools import repeat
from operator import is_
from typing import Any

from rivno import _code, _environment, _sharing, _wire

_MOST_VALUES = 256
_HEAP_TYPE = 1 << 9
_PICKLING_METHODS = {"__reduce__", "__reduce_ex__", "__getstate__", "__slots__"}
_PICKLING_METHODS |= {"__getnewargs__", "__getnewargs_ex__"}


class Snapshot:
    def __init__(
        self,
        attributes: list[tuple[Mapping[str, object], str, object]],
        environment: _environment.Capture,
    ) -> None:
        """`attributes` are of imported modules and classes."""
        self._attributes = attributes
        self._environment = environment
        # What lists an object's parts, and what it listed.
        self._parts: list[tuple[Callable[[], list[object]], list[object]]] = []
        self._arrays: list[tuple[object, object]] = []
        self._room = _MOST_VALUES
        self.has_only_constants = True

    def watch_function(self, function: types.FunctionType) -> bool:
        """For one that was pickled by value. Its globals' own parts are left to `watch`."""
        parts_of = functools.partial(
            _parts_of_function, function, _code.names_in(function.__code__)
        )
        self._parts.append((parts_of, parts_of()))
        return self.watch(_parts_of_function(function, ()))

    def watch(self, values: Iterable[Any]) -> bool:
        """Says whether it will notice every change to those values."""
        pending = list(values)
        for value in pending:
            if value is _code.UNSET or _wire.is_constant(value):
                continue
            self.has_only_constants = False
            if _wire.is_array(value) and value.nbytes >= _sharing.LEAST_ARRAY_BYTES:
                self._arrays.append((value, sample := _sharing.sample_of(value)))
                if sample is None:
                    return False
                continue
            if not _has_plain_parts(value):
                return False
            parts = _parts_of(value)
            self._room -= 1 + len(parts)
            if self._room < 0:
                return False
            self._parts.append((functools.partial(_parts_of, value), parts))
            pending += parts
        return True

    def is_current(self) -> bool:
        for parts_of, parts in self._parts:
            now = parts_of()
            if len(now) != len(parts) or not all(map(is_, now, parts)):
                return False
        for namespace, name, value in self._attributes:
            if namespace.get(name, _code.UNSET) is not value:
                return False
        for array, sample in self._arrays:
            if _sharing.sample_of(array) != sample:
                return False
        return self._environment.is_current()


def _parts_of_function(function: types.FunctionType, names: tuple[str, ...]) -> list[object]:
    values: list[object] = [function.__code__, function.__defaults__]
    values += map(function.__globals__.get, names, repeat(_code.UNSET))
    if function.__closure__:
        values += _code.closure_of(function)
    if function.__kwdefaults__:
        values += function.__kwdefaults__.values()
    if function.__dict__:
        values += function.__dict__.values()
    return values


def _has_plain_parts(value: Any) -> bool:
    """Whether its pickle holds only what `_parts_of` lists."""
    if type(value) in (list, tuple, dict):
        return len(value) < _MOST_VALUES
    return type(value) is functools.partial or (
        hasattr(value, "__dict__")
        and type(value) not in copyreg.dispatch_table
        and all(
            cls.__flags__ & _HEAP_TYPE and _PICKLING_METHODS.isdisjoint(vars(cls))
            for cls in type(value).__mro__[:-1]
        )
    )


def _parts_of(value: Any) -> list[object]:
    if type(value) in (list, tuple):
        return list(value)
    if type(value) is dict:
        return [*value, *value.values()]
    parts = [type(value), *_parts_of(vars(value))]
    if type(value) is functools.partial:
        parts += [value.func, value.args, value.keywords]
    return parts

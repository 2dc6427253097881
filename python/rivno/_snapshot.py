"""Tells, without pickling it again, that a function which holds only constants has not changed."""

import types
from collections.abc import Mapping
from itertools import repeat
from operator import is_

from rivno import _code, _environment, _wire


class Snapshot:
    def __init__(
        self,
        functions: list[types.FunctionType],
        attributes: list[tuple[Mapping[str, object], str, object]],
        environment: _environment.Capture,
    ) -> None:
        """`functions` are those that were pickled by value. `attributes` are of imported things."""
        self._attributes = attributes
        self._environment = environment
        self._parts = []
        for function in functions:
            names = _code.names_in(function.__code__)
            self._parts.append((function, names, _values_of(function, names)))

    def is_current(self) -> bool:
        for function, names, values in self._parts:
            now = _values_of(function, names)
            if len(now) != len(values) or not all(map(is_, now, values)):
                return False
        for namespace, name, value in self._attributes:
            if namespace.get(name, _code.UNSET) is not value:
                return False
        return self._environment.is_current()


def _values_of(function: types.FunctionType, names: tuple[str, ...]) -> list[object]:
    values: list[object] = [function.__code__, function.__defaults__]
    values += map(function.__globals__.get, names, repeat(_code.UNSET))
    if function.__closure__:
        values += _code.closure_of(function)
    if function.__kwdefaults__:
        values += function.__kwdefaults__.values()
    if function.__dict__:
        values += function.__dict__.values()
    return values


def holds_only_constants(function: types.FunctionType, used_globals: dict[str, object]) -> bool:
    return all(map(_wire.is_constant, [*_values_of(function, ()), *used_globals.values()]))

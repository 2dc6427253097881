"""Tells, without pickling it again, that a function which holds only constants has not changed."""

import sys
import types
from itertools import repeat
from operator import is_

from rivno import _code, _wire


class Snapshot:
    def __init__(self, functions: list[types.FunctionType]) -> None:
        """`functions` are those that were pickled by value."""
        self._parts = []
        for function in functions:
            names = _code.names_in(function.__code__)
            self._parts.append((function, names, _values_of(function, names)))

    def is_current(self) -> bool:
        for function, names, values in self._parts:
            now = _values_of(function, names)
            if len(now) != len(values) or not all(map(is_, now, values)):
                return False
        return True


def _values_of(function: types.FunctionType, names: list[str]) -> list[object]:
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
    return all(map(is_constant, [*_values_of(function, []), *used_globals.values()]))


def is_constant(value: object) -> bool:
    """Functions and classes count, since their pickler notes those that go by value."""
    if type(value) in (tuple, frozenset):
        return all(map(is_constant, value))  # type: ignore[call-overload]
    if isinstance(value, types.BuiltinFunctionType):
        return isinstance(value.__self__, types.ModuleType | None)
    numpy = sys.modules.get("numpy")
    return (
        type(value) in _wire.SCALARS
        or isinstance(value, types.FunctionType | types.ModuleType | types.CodeType | type | range)
        or (numpy is not None and isinstance(value, numpy.ufunc | numpy.number))
    )

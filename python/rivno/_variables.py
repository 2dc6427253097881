"""Gives a worker the script's variables, and keeps what the worker itself has done to them.

Each variable comes with a version, which is 0 until the script changes it. A worker's own change
lasts for as long as the version stays the same.
"""

import importlib
import sys
import types
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from rivno import _code, _modules, _wire
from rivno._code import UNSET


class Uses(NamedTuple):
    """What the functions and classes of one pickle use."""

    # Of imported modules and classes: the owner's name, the attribute's, its version and its value.
    attributes: list[tuple[str, str, int, object]]
    # Of the functions that came by value. Each pickle has its own copy of those globals.
    globals: list[tuple[types.FunctionType, str, int]]
    # The script's functions and classes, which `pickle` looks for in `__main__`.
    named: list[tuple[str, object]]


def join(attributes: list[Any], used: list[Any], named: list[Any], more: Uses | tuple[()]) -> Uses:
    more = more or Uses([], [], [])
    return Uses(attributes + more.attributes, used + more.globals, named + more.named)


@dataclass(slots=True)
class _Copy:
    """The copy of a variable that the worker has used last."""

    namespace: Mapping[str, object]
    version: int
    given: object
    is_changed: bool = False


_copies: dict[tuple[str, str], _Copy] = {}
_attributes: dict[tuple[str, str], _Copy] = {}


class Variables:
    """Those of one pickle. It must be made before any of that pickle's functions is called."""

    def __init__(self, uses: Uses) -> None:
        self._uses = uses
        self._globals = [
            (each.__globals__, (_modules.home_of(each), name), version, _global(each, name))
            for each, name, version in uses.globals
        ]
        self._namespaces = {id(namespace) for namespace, *_ in self._globals}

    def install(self, beside: "Variables | None" = None) -> None:
        """For arguments, `beside` is of the function that they are passed to."""
        vars(sys.modules["__main__"]).update(self._uses.named)
        # By the id of a value that came, the worker's own object that stands for it.
        own: dict[int, object] = {}
        for place, name, version, value in self._uses.attributes:
            kept = _set_attribute(place, name, version, own.get(id(value), value))
            if not _wire.is_constant(value):
                own.setdefault(id(value), kept)
        for namespace, key, version, given in self._globals:
            last = _copies.get(key)
            value = choose(namespace, key, version, own.get(id(given), given))
            if value is UNSET:
                namespace.pop(key[1], None)
            else:
                namespace[key[1]] = value
            if last and beside and id(last.namespace) in beside._namespaces:
                _copies[key] = last

    def adopt_new_globals(self) -> None:
        """For those that an initializer has made without naming them in its code."""
        for _, value in [*self._uses.named, *((0, used[0]) for used in self._uses.globals)]:
            if isinstance(value, types.FunctionType):
                for name in value.__globals__:
                    if not name.startswith("__"):
                        copy = _Copy(value.__globals__, 0, UNSET, is_changed=True)
                        _copies.setdefault((_modules.home_of(value), name), copy)


def _global(function: types.FunctionType, name: str) -> object:
    return function.__globals__.get(name, UNSET)


def choose(
    namespace: Mapping[str, object], key: tuple[str, str], version: int, given: object
) -> object:
    """The value that a variable is to have in that namespace.

    It is the given one unless the worker has changed the last copy, since other parts of the same
    pickle may refer to the given one.
    """
    last = _copies.get(key) or _attributes.get(key)
    copy = _copies[key] = _Copy(namespace, version, given)
    if last is None or last.version != version:
        return given
    now = last.namespace.get(key[1], UNSET)
    copy.is_changed = (
        last.is_changed
        or now is not last.given
        or given is UNSET
        or not (_is_fixed(now) or _are_alike(now, given))
    )
    return now if copy.is_changed else given


def _is_fixed(value: object) -> bool:
    return _wire.is_constant(value) or (
        isinstance(value, property | staticmethod | classmethod)
        or _code.wrapped_by(value) is not None
    )


def _set_attribute(place: str, name: str, version: int, given: object) -> object:
    """Gives the worker's object for that version. An equal one that its import made stays."""
    last = _attributes.get((place, name))
    if last and last.version == version:
        return last.given
    module, _, inner = place.partition(":")
    try:
        owner: object = importlib.import_module(module)
        for part in filter(None, inner.split(".")):
            owner = getattr(owner, part)
    except (ImportError, AttributeError):
        # A call that needs it meets the same error.
        return given
    now = vars(owner).get(name, UNSET)
    if last or now is UNSET or not _are_alike(now, given):
        setattr(owner, name, now := given)
    _attributes[place, name] = _Copy(vars(owner), version, now)
    return now


class _Comparer(_wire.Pickler):
    """Its pickles are only compared."""

    def reducer_override(self, value: Any) -> Any:
        if value is id or value is list:
            return NotImplemented
        if isinstance(value, type):
            return id, (id(value),)
        if isinstance(value, types.FunctionType):
            parts = [hash(value.__code__), value.__defaults__, *_code.closure_of(value)]
            return list, (), None, iter(parts)
        if _wire.is_array(value) and value.nbytes > 1 << 16 and _wire.is_read_only(value):
            # Equal ones are in the same shared memory.
            return id, ((value.ctypes.data, value.shape, value.strides, value.dtype.str),)
        return super().reducer_override(value)


def _are_alike(left: object, right: object) -> bool:
    if left is right:
        return True
    try:
        one, other = _Comparer().parcel(left), _Comparer().parcel(right)
    except Exception:
        return False
    if isinstance(one, bytes) or isinstance(other, bytes):
        return one == other
    return len(one) == len(other) and all(map(_have_same_bytes, one, other))


def _have_same_bytes(left: _wire.Buffer, right: _wire.Buffer) -> bool:
    """Comparing memoryviews is slow, and copying them whole takes memory."""
    step = 1 << 16
    return len(left) == len(right) and all(
        bytes(left[at : at + step]) == bytes(right[at : at + step])
        for at in range(0, len(left), step)
    )

"""A hash that, unlike a pickle's, is the same for equal values on all ranks and in all launches."""

import marshal
import types
from collections.abc import Iterable
from typing import Any

from rivno import _code, _sharing, _wire
from rivno._native import core


def fingerprint(value: object) -> int:
    return int.from_bytes(_Hasher().hash(value))


def _digest(data: _wire.Buffer) -> bytes:
    return core.digest(data).to_bytes(8)


def _is_of_script(value: Any) -> bool:
    """Otherwise workers import it, and what it refers to is theirs."""
    return value.__module__ == "__main__" or "<" in value.__qualname__


class _Hasher:
    def __init__(self) -> None:
        # By the value's id. The value is kept so that the id is.
        self._seen: dict[int, tuple[object, bytes]] = {}

    def hash(self, value: Any) -> bytes:
        kind = type(value)
        if kind in _wire.SCALARS or (
            kind in (list, tuple) and _wire.SCALARS.issuperset(map(type, value))
        ):
            # Later versions of the format depend on reference counts.
            return _digest(marshal.dumps(value, 2))
        if id(value) not in self._seen:
            self._seen[id(value)] = (value, b"a cycle")
            parts = [kind.__qualname__.encode(), *self._hash_parts(value)]
            self._seen[id(value)] = (value, _digest(b"".join(parts)))
        return self._seen[id(value)][1]

    def _hash_parts(self, value: Any) -> Iterable[bytes]:
        if type(value) in (set, frozenset):
            return sorted(map(self.hash, value))
        if type(value) is dict:
            return sorted(self.hash(key) + self.hash(item) for key, item in value.items())
        if _wire.is_array(value) and not value.dtype.hasobject:
            return self.hash((str(value.dtype), *value.shape)), _digest(
                _sharing.bytes_of(value, "C")
            )
        return map(self.hash, _parts_of(value))


def _parts_of(value: Any) -> Iterable[object]:
    if type(value) in (list, tuple):
        return value  # type: ignore[no-any-return]
    if isinstance(value, types.ModuleType):
        return [value.__name__]
    if isinstance(value, types.CodeType):
        # Without the line numbers, which an edit elsewhere in the file would change.
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, types.FunctionType):
        return _parts_of_function(value)
    if isinstance(value, type):
        members = vars(value).items() if _is_of_script(value) else ()
        own = {name: member for name, member in members if name[:2] != "__" or callable(member)}
        return value.__qualname__, own, value.__bases__ if own else ()
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, staticmethod | classmethod) or hasattr(type(value), "cache_parameters"):
        return [value.__wrapped__]
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        # Such as an open file or a communicator. Only its type counts.
        return []
    if isinstance(reduced, str):
        return [reduced]
    return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]


def _parts_of_function(function: types.FunctionType) -> Iterable[object]:
    code = function.__code__
    if not _is_of_script(function):
        return function.__qualname__, code
    names = _code.globals_in(code, "LOAD_GLOBAL", "LOAD_NAME")
    used = {name: function.__globals__[name] for name in names if name in function.__globals__}
    return code, function.__defaults__, function.__kwdefaults__, _code.closure_of(function), used

"""A hash that, unlike a pickle's, is the same for equal values on all ranks and in all launches."""

import functools
import io
import marshal
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import cloudpickle

from rivno import _code, _modules, _sharing, _wire
from rivno._native import core


def fingerprint(value: object) -> int:
    return next(fingerprints([value]))


def fingerprints(values: Iterable[object]) -> Iterator[int]:
    hash_definition = functools.cache(_hash_definition)
    return (int.from_bytes(_Hasher(hash_definition).hash(value)) for value in values)


def _hash_definition(first: Any) -> bytes:
    """With all the definitions that it leads to, which may be too many for a recursion."""
    found = {id(first): first}
    pending = [first]

    def hash_name(definition: Any) -> bytes:
        if id(definition) not in found:
            found[id(definition)] = definition
            pending.append(definition)
        return _digest(f"{definition.__module__}.{definition.__qualname__}".encode())

    hasher = _Hasher(hash_name)
    hashes = [hash_name(each) + hasher.hash(list(_parts_of(each))) for each in pending]
    return _digest(hashes[0] + b"".join(sorted(hashes[1:])))


def _digest(data: _wire.Buffer) -> bytes:
    return core.digest(data).to_bytes(8)


def _is_users(value: Any, module: str) -> bool:
    """Otherwise it is a library's, and what it refers to is that library's own business."""
    return module == "__main__" or "<" in value.__qualname__ or _modules.is_users(module)


class _Hasher:
    def __init__(self, hash_definition: Callable[[Any], bytes]) -> None:
        """That function is for the functions and classes that have names of their own."""
        self._hash_definition = hash_definition
        # By the value's id. The value is kept so that the id is.
        self._seen: dict[int, tuple[object, bytes]] = {}

    def hash(self, value: Any) -> bytes:
        kind = type(value)
        if kind in _wire.SCALARS or (
            kind in (list, tuple) and _wire.SCALARS.issuperset(map(type, value))
        ):
            # Later versions of the format depend on reference counts.
            return _digest(marshal.dumps(value, 2))
        if isinstance(value, types.FunctionType | type) and "<" not in value.__qualname__:
            return self._hash_definition(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = (value, b"a cycle")
            parts = [kind.__qualname__.encode(), *self._hash_parts(value)]
            self._seen[id(value)] = (value, _digest(b"".join(parts)))
        return self._seen[id(value)][1]

    def _hash_parts(self, value: Any) -> Iterable[bytes]:
        if type(value) in (set, frozenset):
            return sorted(map(self.hash, value))
        if type(value) is dict:
            return [self.hash(key) + self.hash(item) for key, item in value.items()]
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
        parameters = value.co_varnames[: value.co_argcount + value.co_kwonlyargcount]
        return value.co_code, value.co_consts, value.co_names, value.co_exceptiontable, parameters
    if isinstance(value, types.FunctionType):
        return _parts_of_function(value)
    if isinstance(value, type):
        members = vars(value).items() if _is_users(value, value.__module__) else ()
        own = {name: member for name, member in members if name[:2] != "__" or callable(member)}
        return value.__qualname__, sorted(own.items()), value.__bases__ if members else ()
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, staticmethod | classmethod) or hasattr(type(value), "cache_parameters"):
        return [value.__wrapped__]
    if isinstance(value, functools.cached_property):
        return [value.func]
    if isinstance(value, io.TextIOWrapper):
        return []
    try:
        special = cloudpickle.Pickler.dispatch_table.get(type(value))
        reduced = _wire.reduce_global_generator(value) or (
            special(value) if special else value.__reduce_ex__(4)
        )
    except Exception:
        # Such as an open file or a communicator. Only its type counts.
        return []
    if isinstance(reduced, str):
        return [reduced, _code.wrapped_by(value)]
    return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]


def _parts_of_function(function: types.FunctionType) -> Iterable[object]:
    code = function.__code__
    if not _is_users(function, _modules.home_of(function)):
        return function.__qualname__, code, _code.wrapped_by(function)
    names = _code.globals_in(code, "LOAD_GLOBAL", "LOAD_NAME")
    known = function.__globals__
    # Where a module's file is may differ between hosts.
    used = {name: known[name] for name in names if name in known and name != "__file__"}
    attributes = [vars(module)[name] for module, name in _modules.attributes_used(function)]
    defaults = function.__defaults__, function.__kwdefaults__
    return code, defaults, _code.closure_of(function), vars(function), used, attributes

"""What a worker keeps between calls, and the functions by which the script's pickles load there."""

import functools
import mmap
import os
import pickle
import resource
import sys
import types
import weakref
from collections.abc import Callable, Iterable
from typing import Any

from rivno import _wire

KEY_BYTES = 8
_MOST_FUNCTIONS = 32

SetState = Callable[[Any, Any], object]


class _Function:
    """A loaded function, and what its pickle has used."""

    def __init__(self) -> None:
        self.call: Any = None
        self.blobs: set[int] = set()
        self.classes: list[tuple[SetState, type, object]] = []


# Asks the rank for a blob's file. The worker sets it.
fetch_blob: Callable[[int], int] | None = None

_blob_files: dict[int, int] = {}
_read_only_maps: dict[int, mmap.mmap] = {}
# The most recently used is last.
_functions: dict[bytes, _Function] = {}
_loading: _Function | None = None
# The id of the state that each class got last. All pickles of a class load into one object.
_class_states: weakref.WeakKeyDictionary[type, int] = weakref.WeakKeyDictionary()
# The globals of the initializer's functions, by the name of their module.
_initializer_globals: dict[str, dict[str, Any]] = {}


def function_of(packed: _wire.Buffer, *, keeps_objects: bool = True) -> Any:
    """Without `keeps_objects`, a method or a callable object is loaded afresh, as arguments are."""
    global _loading
    key = bytes(packed[:KEY_BYTES])
    function = _functions.pop(key, None)
    if function and not keeps_objects and not _is_plain(function.call):
        function = None
    if function is None:
        _loading = function = _Function()
        try:
            _, function.call = pickle.loads(packed[KEY_BYTES:])
        finally:
            _loading = None
        if len(_functions) >= _MOST_FUNCTIONS:
            del _functions[next(iter(_functions))]
    for set_state, cls, state in function.classes:
        if _class_states[cls] != id(state):
            set_state(cls, state)
            _class_states[cls] = id(state)
    if keeps_objects or _is_plain(function.call):
        _functions[key] = function
    return function.call


def _is_plain(function: Any) -> bool:
    if type(function) is types.BuiltinFunctionType:
        return isinstance(function.__self__, types.ModuleType)
    return isinstance(function, types.FunctionType | type) or hasattr(function, "__wrapped__")


def forget_blobs(ids: Iterable[int]) -> None:
    for blob in ids:
        if blob in _blob_files:
            os.close(_blob_files.pop(blob))
        _read_only_maps.pop(blob, None)
        for key in [key for key, function in _functions.items() if blob in function.blobs]:
            del _functions[key]


def allow_files(count: int) -> None:
    """Each blob is an open file, and the usual limit on those is low."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 4 * count > soft:
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def _map_blob(blob: int, *, is_writeable: bool) -> mmap.mmap:
    if blob not in _blob_files:
        assert fetch_blob
        allow_files(len(_blob_files))
        _blob_files[blob] = fetch_blob(blob)
    if _loading:
        _loading.blobs.add(blob)
    if is_writeable:
        return mmap.mmap(_blob_files[blob], 0, access=mmap.ACCESS_COPY)
    if blob not in _read_only_maps:
        _read_only_maps[blob] = mmap.mmap(_blob_files[blob], 0, access=mmap.ACCESS_READ)
    return _read_only_maps[blob]


def load_blob(blob: int) -> Any:
    return pickle.loads(_map_blob(blob, is_writeable=False))


def load_array(
    blob: int, shape: tuple[int, ...], dtype: Any, order: Any, is_writeable: bool
) -> Any:
    import numpy as np

    return np.ndarray(shape, dtype, _map_blob(blob, is_writeable=is_writeable), order=order)


def set_path(path: list[str]) -> None:
    """Another host may have folders of its own, so those stay."""
    sys.path[:] = dict.fromkeys([*path, *sys.path])


def set_class_state(set_state: SetState, name: str, cls: type, state: object) -> None:
    set_state(cls, state)
    _wire.name_class(cls, name)
    _class_states[cls] = id(state) if _loading else 0
    if _loading:
        _loading.classes.append((set_state, cls, state))


def set_initializer_state(set_state: SetState, function: types.FunctionType, state: object) -> None:
    set_state(function, state)
    _initializer_globals[function.__globals__.get("__name__", "")] = function.__globals__


def set_function_state(
    set_state: SetState, inherited: list[str], function: types.FunctionType, state: object
) -> None:
    """The `inherited` globals get the values that this worker's initializer has left."""
    set_state(function, state)
    left = _initializer_globals.get(function.__globals__.get("__name__", ""), {})
    function.__globals__.update({name: left[name] for name in inherited if name in left})


def cached(function: Callable[..., object], parameters: dict[str, Any]) -> Any:
    """Pickle would look for a script's `lru_cache` function by its name."""
    return functools.lru_cache(**parameters)(function)

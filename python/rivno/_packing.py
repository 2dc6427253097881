"""Pickles functions and arguments for the workers."""

import functools
import itertools
import pickle
import sys
import threading
import types
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rivno import _code, _loading, _sharing, _snapshot, _wire
from rivno._native import core

_LEAST_BLOB_BYTES = 1 << 14
_MOST_SNAPSHOTS = 64
# The pool keeps the blobs of its latest functions: of two at least, and within these limits.
_MOST_KEPT_FUNCTIONS = 16
_MOST_KEPT_BYTES = 1 << 29

_CACHED_FUNCTION = type(functools.cache(id))


@dataclass(slots=True)
class Packed:
    """A pickle. A function's has a key before it, by which workers know that function again."""

    data: bytes
    blobs: list[core.Blob]


@dataclass
class _Namespace:
    """What the initializer does with the globals of one module."""

    assigned: set[str] = field(default_factory=set)
    # Of the other globals that it uses, as they were when the pool was made.
    digests: dict[str, int] = field(default_factory=dict)


@dataclass
class _Call:
    """It loads as the result of that call."""

    function: Callable[..., object]
    argument: object

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, (self.argument,)


class Pickler(_wire.Pickler):
    """For one function, or the arguments of one map or call. It needs the packer's lock."""

    def __init__(self, packer: "Packer", *, is_common: bool = False) -> None:
        """With `is_common`, every worker will need what it pickles."""
        super().__init__(separates=not is_common)
        self._packer = packer
        self._is_common = is_common
        # By the array's id. The array is kept so that the id is.
        self._arrays: dict[int, tuple[object, core.Blob]] = {}
        self.functions: list[types.FunctionType] = []
        self.has_only_constants = True

    @property
    def blobs(self) -> list[core.Blob]:
        return [blob for _, blob in self._arrays.values()]

    def plain_pickle(self, value: object) -> bytes:
        pickled = self.parcel(value)
        assert isinstance(pickled, bytes)
        return pickled

    def reducer_override(self, value: Any) -> Any:
        if _wire.is_array(value):
            return self._reduce_array(value)
        if type(value) is _CACHED_FUNCTION and value.__module__ == "__main__":
            return _loading.cached, (value.__wrapped__, value.cache_parameters())
        reduced = super().reducer_override(value)
        # cloudpickle gives what goes by value a state, and a function that sets it.
        if reduced is NotImplemented or len(reduced) < 6:
            return reduced
        if isinstance(value, type):
            self.has_only_constants = False
            name = self._packer.name_class(value)
            return *reduced[:5], functools.partial(_loading.set_class_state, reduced[5], name)
        self.functions.append(value)
        used_globals = reduced[2][1]["__globals__"]
        set_state = self._adjust_globals(value, used_globals, reduced[5])
        if self._is_common and not _snapshot.holds_only_constants(value, used_globals):
            self.has_only_constants = False
        return *reduced[:5], set_state

    def _reduce_array(self, array: Any) -> Any:
        if array.nbytes < _sharing.LEAST_ARRAY_BYTES or array.dtype.hasobject:
            return NotImplemented
        if id(array) not in self._arrays:
            # An argument that only one call uses goes only to the worker that makes that call.
            blob = self._packer.sharing.blob_of_array(array, if_seen_before=not self._is_common)
            if blob is None:
                return NotImplemented
            self._arrays[id(array)] = (array, blob)
        layout = (array.shape, array.dtype, _sharing.order_of(array), array.flags.writeable)
        return _loading.load_array, (self._arrays[id(array)][1].id, *layout)

    def _adjust_globals(
        self, function: types.FunctionType, used: dict[str, object], set_state: _loading.SetState
    ) -> _loading.SetState:
        """Leaves out of `used` the globals that belong to the initializer."""
        namespace = self._packer.namespace_of(function)
        if namespace is None:
            return set_state
        inherited = [
            name for name in _code.names_in(function.__code__) if name in namespace.assigned
        ]
        for name, value in used.items():
            if name in namespace.digests and namespace.digests[name] == self._packer.digest(value):
                inherited.append(name)
                self.has_only_constants &= _is_plain_constant(value)
        for name in inherited:
            used.pop(name, None)
        return functools.partial(_loading.set_function_state, set_state, inherited)


def _is_plain_constant(value: object) -> bool:
    return type(value) in _wire.SCALARS or isinstance(value, types.ModuleType)


class _InitializerPickler(Pickler):
    def _adjust_globals(
        self, function: types.FunctionType, used: dict[str, object], set_state: _loading.SetState
    ) -> _loading.SetState:
        return functools.partial(_loading.set_initializer_state, set_state)


class _DigestPickler(Pickler):
    """Its pickles are only compared."""

    def _adjust_globals(
        self, function: types.FunctionType, used: dict[str, object], set_state: _loading.SetState
    ) -> _loading.SetState:
        if namespace := self._packer.namespace_of(function):
            for name in namespace.assigned:
                used.pop(name, None)
        return set_state


class Packer:
    """One pool's. Its `function` is safe for all threads."""

    def __init__(self, pool: core.Pool) -> None:
        self.lock = threading.RLock()
        self.sharing = _sharing.Sharing(pool)
        self._namespaces: dict[str, _Namespace] = {}
        self._snapshots: dict[int, tuple[object, _snapshot.Snapshot, Packed]] = {}
        self._kept: OrderedDict[frozenset[int], list[core.Blob]] = OrderedDict()
        self._initializer: Packed | None = None
        # Results may name them for as long as the pool lasts.
        self._classes: set[type] = set()

    def initializer(self, initializer: Callable[[], object] | None) -> bytes:
        pickler = _InitializerPickler(self, is_common=True)
        self._initializer = self._pack(initializer, pickler)
        for function in pickler.functions:
            namespace = self._namespaces.setdefault(_module_of(function), _Namespace())
            namespace.assigned.update(_code.globals_in(function.__code__, "STORE_GLOBAL"))
        for function in pickler.functions:
            namespace = self._namespaces[_module_of(function)]
            for name in _code.globals_in(function.__code__, "LOAD_GLOBAL"):
                if name in function.__globals__ and name not in namespace.assigned:
                    namespace.digests[name] = self.digest(function.__globals__[name])
        return self._initializer.data

    def function(self, function: object) -> Packed:
        known = self._snapshots.get(id(function))
        if known and known[1].is_current():
            return known[2]
        with self.lock:
            pickler = Pickler(self, is_common=True)
            packed = self._pack(function, pickler)
            if pickler.has_only_constants and _snapshot.is_constant(function) and not packed.blobs:
                if len(self._snapshots) >= _MOST_SNAPSHOTS:
                    del self._snapshots[next(iter(self._snapshots))]
                snapshot = _snapshot.Snapshot(pickler.functions)
                self._snapshots[id(function)] = (function, snapshot, packed)
            self._keep(packed)
            return packed

    def _pack(self, function: object, pickler: Pickler) -> Packed:
        path = [entry for entry in sys.path if isinstance(entry, str)]
        packed = self._share((_Call(_loading.set_path, path), function), pickler)
        packed.data = core.digest(packed.data).to_bytes(_loading.KEY_BYTES) + packed.data
        return packed

    def common(self, value: object) -> Packed:
        """For a value that all items of a map need. It has no key."""
        with self.lock:
            packed = self._share(value, Pickler(self, is_common=True))
            self._keep(packed)
            return packed

    def _share(self, value: object, pickler: Pickler) -> Packed:
        pickled = pickler.plain_pickle(value)
        blobs = pickler.blobs
        if len(pickled) >= _LEAST_BLOB_BYTES:
            blobs.append(self.sharing.blob_of(pickled))
            pickled = pickle.dumps(_Call(_loading.load_blob, blobs[-1].id))
        return Packed(pickled, blobs)

    def _keep(self, packed: Packed) -> None:
        if not packed.blobs:
            return
        kept, key = self._kept, frozenset(blob.id for blob in packed.blobs)
        kept[key] = packed.blobs
        kept.move_to_end(key)
        while len(kept) > 2 and (
            len(kept) > _MOST_KEPT_FUNCTIONS
            or sum(blob.bytes for blob in set(itertools.chain(*kept.values()))) > _MOST_KEPT_BYTES
        ):
            kept.popitem(last=False)

    def namespace_of(self, function: types.FunctionType) -> _Namespace | None:
        return self._namespaces.get(_module_of(function))

    def digest(self, value: object) -> int:
        return core.digest(_DigestPickler(self, is_common=True).plain_pickle(value))

    def name_class(self, cls: type) -> str:
        """A script that is run again gives its classes the same names, which a checkpoint needs."""
        self._classes.add(cls)
        if cls not in _wire.class_names:
            names = (f"{cls.__module__}.{cls.__qualname__}#{n}" for n in itertools.count())
            _wire.name_class(cls, next(name for name in names if name not in _wire.classes))
        return _wire.class_names[cls]

    def clear(self) -> None:
        with self.lock:
            self.sharing.clear()
            self._snapshots.clear()
            self._kept.clear()
            self._initializer = None


def _module_of(function: types.FunctionType) -> str:
    return str(function.__globals__.get("__name__", ""))

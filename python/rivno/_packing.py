"""Pickles functions and arguments for the workers."""

import functools
import itertools
import marshal
import pickle
import threading
import types
import weakref
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from rivno import (
    _blobs,
    _code,
    _environment,
    _loading,
    _modules,
    _noting,
    _sharing,
    _snapshot,
    _wire,
)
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


class _Known(NamedTuple):
    function: object
    snapshot: _snapshot.Snapshot
    packed: Packed


class Pickler(_wire.Pickler):
    """For one function, or the arguments of one map or call. It needs the packer's lock."""

    def __init__(self, packer: "Packer", *, is_common: bool = False) -> None:
        """With `is_common`, every worker will need what it pickles."""
        super().__init__(separates=not is_common)
        self._packer = packer
        self._is_common = is_common
        self.assigned = packer.assigned
        # By the array's id. The array is kept so that the id is.
        self._arrays: dict[int, tuple[object, core.Blob]] = {}
        self.functions: list[types.FunctionType] = []
        self.has_classes = False
        self.notes = self._new_notes()

    @property
    def blobs(self) -> list[core.Blob]:
        return [blob for _, blob in self._arrays.values()]

    def _new_notes(self) -> _noting.Notes:
        # A cycle would keep the script's objects alive after their call.
        pickler: Any = weakref.proxy(self)
        return _noting.Notes(functools.partial(Pickler._version_of, pickler))

    def arguments(self, value: object) -> _wire.Parcel:
        """Its parcel loads as the value, and gives the worker the variables that it uses."""
        self.notes = self._new_notes()
        return self.parcel(_wire.Call(_loading.with_variables, value, self.notes))

    def reducer_override(self, value: Any) -> Any:
        if _wire.is_array(value):
            return self._reduce_array(value)
        if value is _loading.with_variables or value is tuple:
            return NotImplemented
        if type(value) is _CACHED_FUNCTION and value.__module__ == "__main__":
            return _loading.cached, (value.__wrapped__, value.cache_parameters())
        reduced = super().reducer_override(value)
        # cloudpickle gives what goes by value a state, and a function that sets it.
        if reduced is NotImplemented or len(reduced) < 6:
            if callable(value):
                self._note_imported(value)
            return reduced
        if isinstance(value, type):
            self.has_classes = True
            name = self._packer.name_class(value)
            versions = self._note_class(value, name, reduced[2][0])
            set_state = functools.partial(_loading.set_class_state, reduced[5], name, versions)
            return *reduced[:5], set_state
        self.functions.append(value)
        used_globals = reduced[2][1]["__globals__"]
        left_out = self.assigned.get(_modules.home_of(value), set())
        for name in left_out:
            used_globals.pop(name, None)
        self._note_function(value, used_globals, left_out)
        return reduced

    def _note_imported(self, value: object) -> None:
        self.notes.add_imported(value)

    def _note_class(self, cls: type, name: str, members: dict[str, object]) -> dict[str, int]:
        self.notes.add_sent(cls)
        return {
            member: self._version_of((name, member), value)
            for member, value in members.items()
            if not member.startswith(("__", "_abc_"))
        }

    def _note_function(
        self, function: types.FunctionType, used: dict[str, object], left_out: set[str]
    ) -> None:
        self.notes.add_sent(function)
        self.notes.add_globals(function, used, left_out)

    def _version_of(self, key: tuple[str, str], value: Any) -> int:
        """It is 0 for the value that the variable had when the pool first met it."""
        if isinstance(value, types.FunctionType) and not _modules.is_users(key[0].split(":")[0]):
            digest = hash(value.__code__)
        elif isinstance(value, type | types.ModuleType):
            digest = id(value)
        elif isinstance(value, property | classmethod | staticmethod):
            digest = 0
        elif type(value) in _wire.SCALARS:
            digest = core.digest(marshal.dumps(value, 2))
        else:
            pickler = _DigestPickler(self._packer, is_common=True)
            pickler._arrays = self._arrays
            digest = core.digest(_plain(pickler.parcel(value)))
        return 0 if self._packer.first_digests.setdefault(key, digest) == digest else digest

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
        return _blobs.load_array, (self._arrays[id(array)][1].id, *layout)


class _DigestPickler(Pickler):
    """Its pickles are only compared."""

    def _note_imported(self, value: object) -> None:
        pass

    def _note_class(self, cls: type, name: str, members: dict[str, object]) -> dict[str, int]:
        return {}

    def _note_function(
        self, function: types.FunctionType, used: dict[str, object], left_out: set[str]
    ) -> None:
        pass


def _plain(parcel: _wire.Parcel) -> bytes:
    assert isinstance(parcel, bytes)
    return parcel


class Packer:
    """One pool's. Its `function` is safe for all threads."""

    def __init__(self, pool: core.Pool) -> None:
        self.lock = threading.RLock()
        self.sharing = _sharing.Sharing(pool)
        # By module, the globals that the initializer assigns. The script's values are not sent.
        self.assigned: dict[str, set[str]] = {}
        self.first_digests: dict[tuple[str, str], int] = {}
        self._environment = _environment.Capture()
        self._snapshots: dict[int, _Known] = {}
        # It keeps that function's data alive, so there is only one.
        self._last_mapped: _Known | None = None
        self._kept: OrderedDict[frozenset[int], list[core.Blob]] = OrderedDict()
        self._initializer: Packed | None = None
        # Results may name them for as long as the pool lasts.
        self._classes: set[type] = set()

    def initializer(self, initializer: Callable[[], object] | None) -> bytes:
        # The variables' first digests depend on which globals it assigns.
        trial = _DigestPickler(self, is_common=True)
        trial.parcel(initializer)
        for function in trial.functions:
            assigned = self.assigned.setdefault(_modules.home_of(function), set())
            assigned.update(_code.globals_in(function.__code__, "STORE_GLOBAL"))
        pickler = Pickler(self, is_common=True)
        pickler.assigned = {}
        self._initializer = self._pack(initializer, pickler)
        return self._initializer.data

    def function(self, function: object, *, is_mapped: bool = False) -> Packed:
        known = self._snapshots.get(id(function)) or self._last_mapped
        if known and known.function is function and known.snapshot.is_current():
            return known.packed
        with self.lock:
            pickler = Pickler(self, is_common=True)
            packed = self._pack(function, pickler)
            self._keep(packed)
            self._snapshots.pop(id(function), None)
            snapshot = _snapshot.Snapshot(pickler.notes.watched, self._environment)
            is_watched = (
                not pickler.has_classes
                and snapshot.watch([function, *pickler.notes.values])
                and all(map(snapshot.watch_function, pickler.functions))
            )
            known = _Known(function, snapshot, packed) if is_watched else None
            if known and snapshot.has_only_constants and not packed.blobs:
                if len(self._snapshots) >= _MOST_SNAPSHOTS:
                    del self._snapshots[next(iter(self._snapshots))]
                self._snapshots[id(function)] = known
            elif is_mapped:
                self._last_mapped = known
            return packed

    def _pack(self, function: object, pickler: Pickler) -> Packed:
        if not self._environment.is_current():
            self._environment = _environment.Capture()
        packed = self._share(pickler.parcel((function, pickler.notes)), pickler)
        data = pickle.dumps((tuple(self._environment.environment), packed.data))
        return Packed(core.digest(data).to_bytes(_loading.KEY_BYTES) + data, packed.blobs)

    def common(self, value: list[Any]) -> Packed:
        """For a map's short columns, which all its items need. It has no key."""
        if tuple not in map(type, value):
            return Packed(pickle.dumps(value), [])
        with self.lock:
            pickler = Pickler(self, is_common=True)
            packed = self._share(pickler.arguments(value), pickler)
            self._keep(packed)
            return packed

    def _share(self, parcel: _wire.Parcel, pickler: Pickler) -> Packed:
        pickled = _plain(parcel)
        blobs = pickler.blobs
        if len(pickled) >= _LEAST_BLOB_BYTES:
            blobs.append(self.sharing.blob_of(pickled))
            pickled = pickle.dumps(_wire.Call(_blobs.load, blobs[-1].id))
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
            self._initializer = self._last_mapped = None

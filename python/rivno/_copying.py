"""Keeps the calls in a worker from sharing their arguments, their object or their results."""

import enum
import functools
import gc
import io
import pickle
import sys
import types
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rivno import _blobs, _code, _wire
from rivno._wire import SCALARS

Copier = Callable[[], Any]


def needs_no_copy(value: Any) -> bool:
    """A function counts, since its globals and its closure belong to the worker."""
    kind = type(value)
    if kind in (tuple, frozenset):
        return _need_no_copy(value)
    if kind is functools.partial:
        return _need_no_copy([value.func, *value.args, *value.keywords.values()])
    if kind is types.MethodType:
        return _need_no_copy([value.__func__, value.__self__])
    return (
        _wire.is_constant(value)
        or isinstance(value, (enum.Enum, getattr(sys.modules.get("numpy"), "dtype", enum.Enum)))
        or (_wire.is_array(value) and _wire.is_read_only(value))
        or _code.wrapped_by(value) is not None
    )


def _need_no_copy(values: Iterable[object]) -> bool:
    return SCALARS.issuperset(map(type, values)) or all(map(needs_no_copy, values))


def _is_flat(value: Any) -> bool:
    """Whether its own `copy` shares nothing that can change."""
    if type(value) is dict:
        return _need_no_copy(value) and _need_no_copy(value.values())
    if type(value) in (list, set):
        return _need_no_copy(value)
    return False


def _is_plain_array(value: Any) -> bool:
    return _wire.is_array(value) and not value.dtype.hasobject


class _Template(_wire.Pickler):
    """A pickle of a value, without the parts that need no copy or have a quicker way to one."""

    def __init__(self, value: object) -> None:
        super().__init__(separates=False)
        self._places: dict[int, int] = {}
        self._parts: list[object] = []
        self._copiers: list[tuple[int, Copier]] = []
        pickled = self.parcel(value)
        assert isinstance(pickled, bytes)
        self._pickled = pickled

    def persistent_id(self, value: Any) -> int | None:
        if type(value) in SCALARS and not (type(value) in (str, bytes) and len(value) > 256):
            return None
        if id(value) not in self._places:
            place = len(self._parts)
            if needs_no_copy(value):
                pass
            elif _is_plain_array(value):
                copier = _blobs.mapper_of(value) or functools.partial(value.copy("K").copy, "K")
                self._copiers.append((place, copier))
            elif _is_flat(value):
                self._copiers.append((place, value.copy().copy))
            else:
                return None
            self._places[id(value)] = place
            self._parts.append(value)
        return self._places[id(value)]

    def copy(self) -> Any:
        parts = self._parts.copy()
        for place, copier in self._copiers:
            parts[place] = copier()
        return _Unpickler(self._pickled, parts).load()


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, parts: list[object]) -> None:
        self.persistent_load = parts.__getitem__  # type: ignore[method-assign]
        super().__init__(io.BytesIO(pickled))


def copier_of(value: object, load_again: Copier) -> Copier | None:
    """Gives a function that makes copies of the value as it is now, unless it needs none."""
    if needs_no_copy(value):
        return None
    try:
        return _Template(value).copy
    except Exception:
        # It has loaded as something that cannot be pickled.
        return load_again


def share_objects(columns: list[Any]) -> bool:
    """Whether anything that can change is reached twice from those columns of a chunk."""
    if not columns or len(columns[0]) < 2:
        return False
    level = [
        value
        for column in columns
        if type(column) in (list, tuple) or (_wire.is_array(column) and column.dtype.hasobject)
        if type(column) not in (list, tuple) or not SCALARS.issuperset(map(type, column))
        for value in _values_in(column)
    ]
    seen: set[int] = set()
    while level:
        kinds = set(map(type, level))
        kinds = {kind for kind in kinds - SCALARS if not issubclass(kind, _wire.DEFINITIONS)}
        level = [value for value in level if type(value) in kinds]
        by_id = dict(zip(map(id, level), level, strict=True))
        if len(by_id) < len(level) or not seen.isdisjoint(by_id):
            for key, count in Counter(map(id, level)).items():
                if (count > 1 or key in seen) and not needs_no_copy(by_id.pop(key)):
                    return True
        seen.update(by_id)
        level = gc.get_referents(*by_id.values())
        if (numpy := sys.modules.get("numpy")) and any(issubclass(k, numpy.ndarray) for k in kinds):
            for value in by_id.values():
                if isinstance(value, numpy.ndarray) and value.dtype.hasobject:
                    level += _values_in(value)
    return False


def _values_in(values: Any) -> Any:
    """The collector of garbage does not see into an array of objects."""
    return values if type(values) in (list, tuple) else values.ravel().tolist()


def copies_of_rows(
    rows: Iterable[tuple[Any, ...]], load_again: Callable[[int], tuple[Any, ...]]
) -> Iterator[list[Any]]:
    """Rows that differ only in their scalars are copied from one template."""
    last: list[object] = []
    copier = None
    for number, row in enumerate(rows):
        places = [place for place, value in enumerate(row) if type(value) not in SCALARS]
        values = [row[place] for place in places]
        if list(map(id, values)) != list(map(id, last)):
            last = values
            try:
                copier = _Template(values).copy
            except Exception:
                copier = None
        if copier is None and places:
            yield list(load_again(number))
            continue
        copy = list(row)
        for place, value in zip(places, copier() if copier else (), strict=False):
            copy[place] = value
        yield copy


def result_as_it_is(result: Any, pickler: _wire.Pickler) -> object:
    """Gives what pickles as that result does now, whatever later calls do to it."""
    if _wire.is_constant(result):
        return result
    if _is_plain_array(result):
        is_alone = result.flags.owndata and sys.getrefcount(result) <= _REFERENCES_OF_CALL
        return result if is_alone else result.copy("K")
    if type(result) in (list, dict) and SCALARS.issuperset(map(type, gc.get_referents(result))):
        return result.copy()
    parcel = pickler.parcel(result)
    if isinstance(parcel, bytes):
        return _wire.Call(_wire.load, parcel)
    return _wire.Call(_wire.load, pickle.PickleBuffer(bytearray().join(parcel)))


def _count_references() -> int:
    """Those of a value that is only in a local variable of the caller."""
    value = object()
    return (lambda passed: sys.getrefcount(passed))(value)


_REFERENCES_OF_CALL = _count_references()

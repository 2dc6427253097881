"""The arguments of a map, as columns. Each column has one parameter's values for all items."""

import array
import functools
import pickle
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, repeat
from operator import is_
from typing import Any

from rivno import _packing, _wire
from rivno._fingerprint import fingerprints
from rivno._native import core

# A worker loads a whole chunk even where it computes only one of its items.
_CHUNK_BYTES = 1 << 14
_CHUNKS_A_WORKER = 16


class Columns:
    """A column in `short` is a range, a tuple of the one value that all items have, or None.

    Where it is None, the values are in the next of `long`, and travel in chunks.
    """

    def __init__(self, columns: list[Any], count: int, *, is_starred: bool = False) -> None:
        self.count = count
        self.is_starred = is_starred
        self.short: list[range | tuple[object] | None] = []
        self.long: list[Any] = []
        for column in columns:
            if type(column) is range:
                self.short.append(column[:count])
            elif len(columns) > 1 and _repeats_one_object(column):
                self.short.append((column[0],))
            else:
                self.short.append(None)
                self.long.append(column)

    def pack(self, pickler: _packing.Pickler, workers: int) -> core.Inputs:
        inputs = core.Inputs()
        most = max(self.count // (workers * _CHUNKS_A_WORKER), 1)
        first, count = 0, 1
        parcel_of: Callable[[object], _wire.Parcel] = pickler.arguments
        # An array of numbers loads at once, however many rows it has.
        if self.long and all(
            _wire.is_array(part) and not part.dtype.hasobject for part in self.long
        ):
            row_bytes = sum(part[:1].nbytes for part in self.long)
            if row_bytes <= _CHUNK_BYTES:
                parcel_of = functools.partial(pickle.dumps, protocol=_wire.PROTOCOL)
            most = count = max(_CHUNK_BYTES // max(row_bytes, 1), 1)
        last_count, last_bytes = 0, 0
        while self.long and first < self.count:
            end = min(first + count, self.count)
            size = inputs.add_chunk(
                first, parcel_of([_slice(part, first, end) for part in self.long])
            )
            # What the items share is in every chunk, so a chunk grows until that is a small part.
            is_mostly_shared = count >= last_count and size < 1.5 * last_bytes
            grows = (
                size < _CHUNK_BYTES or last_count == 0 or (is_mostly_shared and count > last_count)
            )
            shrinks = size > 4 * _CHUNK_BYTES and not is_mostly_shared
            first, last_count, last_bytes = end, count, size
            count = min(2 * count, most) if grows else max(count // 2, 1) if shrinks else count
        return inputs

    def digests(self) -> bytes:
        """Of each item's values in `long`."""
        rows = islice(zip(*self.long, strict=False), self.count)
        return array.array("Q", fingerprints(rows)).tobytes()

    def open_ended(self) -> list[object]:
        """What stays the same about `short` when more items are added."""
        return [(part.start, part.step) if type(part) is range else part for part in self.short]


def _slice(column: Any, begin: int, end: int) -> object:
    """An array of plain numbers is several times as quick to pickle as a list of them."""
    if end - begin >= 64 and type(column) is list:
        numbers = core.numbers_of(column, begin, end)
        return array.array(*numbers) if numbers else column[begin:end]
    return column[begin:end]


def _repeats_one_object(column: Any) -> bool:
    if _wire.is_array(column) or len(column) < 2:
        return False
    first = column[0]
    is_small = type(first) in _wire.SCALARS and not (
        isinstance(first, str | bytes) and len(first) > 1024
    )
    return not is_small and all(map(is_, column, repeat(first)))


def _can_be_sliced(values: Any) -> bool:
    return type(values) in (list, tuple, range) or (_wire.is_array(values) and values.ndim > 0)


def of_map(iterables: Sequence[Iterable[Any]]) -> Columns:
    """The shortest iterable ends the map, so the others may be endless."""
    columns: list[Any] = list(iterables)
    count = min((len(column) for column in columns if _can_be_sliced(column)), default=None)
    others = [place for place, column in enumerate(columns) if not _can_be_sliced(column)]
    if len(others) == 1:
        columns[others[0]] = list(islice(columns[others[0]], count))
    elif others:
        rows = list(islice(zip(*(columns[place] for place in others), strict=False), count))
        for number, place in enumerate(others):
            columns[place] = [row[number] for row in rows]
    return Columns(columns, min(map(len, columns), default=0))


def of_starmap(iterable: Iterable[Iterable[Any]]) -> Columns:
    rows = list(map(tuple, iterable))
    if len(set(map(len, rows))) == 1 and rows[0]:
        return Columns([[row[i] for row in rows] for i in range(len(rows[0]))], len(rows))
    return Columns([rows], len(rows), is_starred=True)

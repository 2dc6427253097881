"""Decides which data becomes a blob, of which each rank has one copy, and notices its changes."""

import mmap
import weakref
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from rivno import _blobs
from rivno._native import core
from rivno._wire import Buffer

LEAST_ARRAY_BYTES = 1 << 18
_MOST_ARRAYS = 64


@dataclass
class _Seen:
    array: weakref.ref[Any]
    blob: core.Blob | None = None
    # Only for an array that was read-only.
    sample: object = None


class Sharing:
    """One thread at a time."""

    def __init__(self, pool: core.Pool) -> None:
        self._pool = pool
        self._blobs: weakref.WeakValueDictionary[tuple[int, int], core.Blob]
        self._blobs = weakref.WeakValueDictionary()
        # By their ids. A blob stays while its array does, and is among the most recently used.
        self._arrays: OrderedDict[int, _Seen] = OrderedDict()

    def blob_of(self, data: Buffer) -> core.Blob:
        key = (core.digest(data), len(data))
        blob = self._blobs.get(key)
        if blob is None:
            _blobs.allow_files(len(self._blobs))
            blob = self._blobs[key] = self._pool.share(data)
        return blob

    def blob_of_array(self, array: Any, *, if_seen_before: bool) -> core.Blob | None:
        seen = self._arrays.pop(id(array), None)
        is_new = seen is None
        if seen is None:
            arrays, key = self._arrays, id(array)
            seen = _Seen(weakref.ref(array, lambda _: arrays.pop(key, None)))
        self._arrays[id(array)] = seen
        if len(self._arrays) > _MOST_ARRAYS:
            self._arrays.popitem(last=False)
        if is_new and if_seen_before:
            return None

        sample = sample_of(array)
        if sample is None or sample != seen.sample:
            seen.blob, seen.sample = self.blob_of(bytes_of(array, order_of(array))), sample
        return seen.blob

    def clear(self) -> None:
        self._arrays.clear()


def order_of(array: Any) -> str:
    return "F" if array.flags.f_contiguous and not array.flags.c_contiguous else "C"


def bytes_of(array: Any, order: str) -> memoryview:
    """It copies only an array that does not lie in that order."""
    return memoryview(array.ravel(order).view("u1"))


def _is_read_only(array: Any) -> bool:
    """A read-only view of memory that can be written does not count."""
    while hasattr(array, "flags"):
        if array.flags.writeable:
            return False
        array = array.base
    return array is None or (isinstance(array, bytes | mmap.mmap) and memoryview(array).readonly)


def sample_of(array: Any) -> object:
    """None unless the array is read-only.

    It reveals most changes that were made while the array could be written for a time.
    """
    if array.dtype.hasobject or not _is_read_only(array):
        return None
    values = array.flat[:: max(array.size // 256, 1) | 1].tobytes()
    return array.shape, array.strides, array.dtype, values

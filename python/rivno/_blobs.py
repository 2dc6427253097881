"""A worker's view of the blobs, which are the data that a rank's workers share in memory."""

import functools
import mmap
import os
import pickle
import resource
from collections.abc import Callable
from typing import Any

# Asks the rank for a blob's file. The worker sets it.
fetch: Callable[[int], int] | None = None
# The blobs that have been used since it was last cleared.
used: set[int] = set()

_files: dict[int, int] = {}
_read_only_maps: dict[int, mmap.mmap] = {}


class _PrivateMap(mmap.mmap):
    """What is written to it is seen nowhere else."""

    blob: int


def forget(blob: int) -> None:
    if blob in _files:
        os.close(_files.pop(blob))
    _read_only_maps.pop(blob, None)
    used.discard(blob)


def allow_files(count: int) -> None:
    """Each blob is an open file, and the usual limit on those is low."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 4 * count > soft:
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def _map(blob: int, *, is_writeable: bool) -> mmap.mmap:
    if blob not in _files:
        assert fetch
        allow_files(len(_files))
        _files[blob] = fetch(blob)
    used.add(blob)
    if is_writeable:
        private = _PrivateMap(_files[blob], 0, access=mmap.ACCESS_COPY)
        private.blob = blob
        return private
    if blob not in _read_only_maps:
        _read_only_maps[blob] = mmap.mmap(_files[blob], 0, access=mmap.ACCESS_READ)
    return _read_only_maps[blob]


def load(blob: int) -> Any:
    return pickle.loads(_map(blob, is_writeable=False))


def load_array(
    blob: int, shape: tuple[int, ...], dtype: Any, order: Any, is_writeable: bool
) -> Any:
    import numpy as np

    return np.ndarray(shape, dtype, _map(blob, is_writeable=is_writeable), order=order)


def mapper_of(array: Any) -> Callable[[], Any] | None:
    """For a writeable array from `load_array`, a function that loads it afresh."""
    if type(array.base) is not _PrivateMap:
        return None
    order = "C" if array.flags.c_contiguous else "F"
    return functools.partial(load_array, array.base.blob, array.shape, array.dtype, order, True)

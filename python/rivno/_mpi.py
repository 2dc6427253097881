"""Finds and loads MPI's library, which rivno._core needs but is not linked to."""

import ctypes
import os
import site
import sys
from pathlib import Path

from rivno._build import MPI_LIBRARY

# Debian's MPICH has the first name. PyPI's, conda's, Intel's and most others have the second.
_MPICH_NAMES = ("libmpich.so.12", "libmpi.so.12")
_BUILT_NAME = Path(MPI_LIBRARY).name
_NAMES = list(dict.fromkeys([_BUILT_NAME, *(_MPICH_NAMES if _BUILT_NAME in _MPICH_NAMES else ())]))


def library_of_environment() -> Path | None:
    """The library that pip or conda has installed beside this Python, if it suits this build."""
    prefixes = [sys.prefix, *([site.getuserbase()] if site.ENABLE_USER_SITE else [])]
    paths = (Path(prefix, "lib", name) for prefix in prefixes for name in _NAMES)
    return next(filter(Path.exists, paths), None)


def load() -> None:
    # A process can have only one MPI, so one that mpi4py has loaded comes first.
    attempts = [(name, os.RTLD_NOLOAD) for name in _NAMES]
    if chosen := os.environ.get("RIVNO_LIBMPI"):
        attempts.append((chosen, 0))
    else:
        paths = filter(None, [library_of_environment(), MPI_LIBRARY, *_NAMES])
        attempts += [(str(path), 0) for path in paths]

    reasons = []
    for path, mode in attempts:
        try:
            ctypes.CDLL(path, mode | os.RTLD_GLOBAL)
        except OSError as error:
            reasons += [] if mode else [f"\n  {error}"]
        else:
            return
    remedy = "run `pip install mpich`" if _BUILT_NAME in _MPICH_NAMES else "install that MPI"
    raise ImportError(
        f"Rivno cannot load MPI's library {' or '.join(_NAMES)}; {remedy}, or set RIVNO_LIBMPI to "
        f"the library's path{''.join(reasons)}"
    )

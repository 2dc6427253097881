"""The script's working folder, `sys.path` and environment variables, which its workers follow."""

import ctypes
import functools
import importlib
import os
import sys
from typing import NamedTuple

# With these, a worker that starts MPI would take itself for its rank, or use the job's files.
VARIABLES_OF_JOB = (
    b"HYDI_",
    b"MPI_LOCAL",
    b"OMPI_",
    b"PMI_",
    b"PMIX_",
    b"SLURM_STEP_NUM_TASKS",
    b"RIVNO_CHECKPOINT",
    b"RIVNO_REPORT",
    b"RIVNO_RESUME",
    b"RIVNO_RUN_",
    b"RIVNO_TRACE",
)

# `os.getcwd` releases the GIL, and `os.environ` decodes. Either would cost much of a `submit`.
_getcwd = ctypes.PyDLL(None).getcwd
_getcwd.restype = ctypes.c_char_p
_ROOM = ctypes.create_string_buffer(4096)
_folder = functools.partial(_getcwd, _ROOM, ctypes.c_size_t(len(_ROOM)))
_variables: dict[bytes, bytes] = os.environb._data  # type: ignore[attr-defined]


class Environment(NamedTuple):
    # None where it has been deleted.
    folder: bytes | None
    is_first_folder: bool
    path: list[str]
    # Those that the script has changed since its first pool. The others may differ between hosts.
    variables: dict[bytes, bytes | None]


class Capture:
    """The script's environment at one time."""

    def __init__(self) -> None:
        self._state = folder, path, variables = _folder(), sys.path[:], _variables.copy()
        first_folder, first_variables = _at_first_pool()
        for name, _ in variables.items() ^ first_variables.items():
            if not name.startswith(VARIABLES_OF_JOB):
                _changed_names[name] = None
        entries = [entry for entry in path if isinstance(entry, str)]
        if first_folder and folder != first_folder:
            # The script may have imported from a relative entry before it moved.
            entries += [os.path.join(os.fsdecode(first_folder), entry) for entry in entries]
        changed = {name: variables.get(name) for name in list(_changed_names)}
        self.environment = Environment(folder, folder == first_folder, entries, changed)

    def is_current(self) -> bool:
        return self._state == (_folder(), sys.path, _variables)


_changed_names: dict[bytes, None] = {}


@functools.cache
def _at_first_pool() -> tuple[bytes | None, dict[bytes, bytes]]:
    return _folder(), _variables.copy()


# In a worker, the last that it has entered, and its own values of the variables that those had.
_entered = Environment(None, False, [], {})
_own_values: dict[bytes, bytes | None] = {}


def enter(new: Environment) -> None:
    """What the worker has changed itself lasts until the script changes the same thing."""
    global _entered
    old = _entered
    if new == old:
        return
    if new.folder and new.folder != old.folder:
        try:
            os.chdir(new.folder)
        except OSError:
            # A job may start in a folder that only rank 0's host has.
            if not new.is_first_folder:
                raise
    if new.path != old.path:
        # Another host may have folders of its own, so those stay.
        sys.path[:] = dict.fromkeys([*new.path, *sys.path])
        importlib.invalidate_caches()
    for name in {name for name, _ in new.variables.items() ^ old.variables.items()}:
        value = new.variables.get(name, _own_values.setdefault(name, os.environb.get(name)))
        if value is None:
            os.environb.pop(name, None)
        else:
            os.environb[name] = value
    _entered = new

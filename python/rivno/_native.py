"""The compiled module, its options, and the order in which things end with the script."""

import atexit
import os
import re
import sys
from collections.abc import Callable

from rivno import _mpi

_mpi.load()

from rivno import _core as core  # noqa: E402

__all__ = ["FilePath", "core", "explain_flags", "is_failure", "keywords", "on_script_end"]

FilePath = str | os.PathLike[str]

# Each gets the exception that ended the script, if any.
on_script_end: list[Callable[[BaseException | None], None]] = []


def keywords(**given: bool | int | FilePath | None) -> core.Keywords:
    made = core.Keywords()
    for name, value in given.items():
        if value is None:
            continue
        default = getattr(made, name)
        if isinstance(default, str):
            if not isinstance(value, str | os.PathLike):
                raise TypeError(f"{name} must be a file's name, not {value!r}")
            # The script may change its directory before the file is written.
            value = os.path.abspath(value)
        setattr(made, name, bool(value) if isinstance(default, bool) else value)
    if made.resume and not made.checkpoint and not os.environ.get("RIVNO_CHECKPOINT"):
        raise ValueError("resume=True needs checkpoint=FILE")
    return made


def explain_flags(error: Exception) -> None:
    """The library's messages name options as a C++ program's flags."""
    for flag in dict.fromkeys(re.findall(r"--(?:rivno-)?(resume(?:-anyway)?)\b", str(error))):
        error.add_note(f"In Python, that flag is the keyword {flag.replace('-', '_')}=True.")
    if "fingerprint" in str(error):
        error.add_note("In Python, the fingerprint covers the function's code and all its data.")


def is_failure(error: BaseException | None) -> bool:
    return error is not None and not (isinstance(error, SystemExit) and not error.code)


@atexit.register
def _end() -> None:
    error = getattr(sys, "last_value", None)
    for step in on_script_end:
        step(error)
    core.finish(is_failure(error))

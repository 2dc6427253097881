"""Turns the failure of a call in a worker into the script's exception."""

import pickle
from concurrent.futures import CancelledError
from concurrent.futures.process import _RemoteTraceback

from rivno._errors import Error, ItemTimeoutError, WorkerLostError
from rivno._wire import Buffer

# `Ending` in src/outcome.hpp.
RETURNED, RAISED, LOST, TIMED_OUT, CANCELLED = range(5)


def exception_of(ending: int, data: Buffer, subject: str) -> BaseException:
    """`subject` is such as "item 7 of simulate"."""
    if ending == CANCELLED:
        return CancelledError(f"{subject} was cancelled")
    if ending != RAISED:
        kind = WorkerLostError if ending == LOST else ItemTimeoutError
        return kind(f"{subject} failed: {bytes(data).decode(errors='replace')}")
    text, pickled = pickle.loads(data)
    error: BaseException
    try:
        error = pickle.loads(pickled)
    except Exception as reason:
        error = Error(f"{subject} raised an exception that this process cannot load: {reason!r}")
    error.__cause__ = _RemoteTraceback(f'in {subject}\n"""\n{text}"""')  # type: ignore[arg-type]
    return error

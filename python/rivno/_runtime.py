"""`rivno.Runtime`, the model of split, compute and merge for programs that run on every rank."""

import contextlib
import ctypes
import functools
import operator
import pickle
import traceback
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import TracebackType
from typing import Any, Protocol, Self, TypeVar

import cloudpickle

from rivno import _code, _fingerprint, _native, _wire
from rivno._errors import Error
from rivno._native import FilePath, core

R = TypeVar("R")
S = TypeVar("S")
S_contra = TypeVar("S_contra", contravariant=True)

_open_runtimes: weakref.WeakSet[core.Runtime] = weakref.WeakSet()
# The exceptions that this rank's operators have raised in the current runs, by their texts.
_failures: dict[str, BaseException] = {}


class Task(Protocol[S_contra, R]):
    """It may also have `split`, `size`, `commutative`, `thread_safe` and `fingerprint`."""

    def compute(self, piece: S_contra, /) -> R: ...
    def merge(self, left: R, right: R, /) -> R: ...


class Communicator(Protocol):
    """One of mpi4py's."""

    def py2f(self) -> int: ...


@dataclass
class Operators:
    """A task, as src/python_task.cpp reads it."""

    name: str
    compute: Callable[[Any], Any]
    merge: Callable[[Any, Any], Any]
    # None for a range of step 1, which C++ splits.
    split: Callable[[Any], tuple[Any, Any] | None] | None = None
    size: Callable[[Any], int] | None = None
    commutative: bool = False
    thread_safe: bool = False
    min_size: int = 1


@dataclass
class Field:
    """An array whose rows are cells, as src/runtime_bindings.cpp reads it."""

    address: int
    rows: int
    row_bytes: int
    is_written: bool
    is_integer: bool


def dumps(value: object) -> bytes:
    """All ranks have the script's own classes, so those go by name where they can."""
    try:
        return pickle.dumps(value, _wire.PROTOCOL)
    except (pickle.PicklingError, AttributeError):
        return bytes(cloudpickle.dumps(value, _wire.PROTOCOL))


def note_failure(error: BaseException) -> str:
    """Gives the text by which all ranks learn of an operator's exception."""
    text = "".join(traceback.format_exception_only(error)).strip()
    text += "\n" + "".join(traceback.format_tb(error.__traceback__)).rstrip()
    text = text.encode(errors="replace").decode().replace("\0", " ")
    _failures[text] = error
    return text


class Runtime:
    """Balances work among the ranks of a communicator, or of the whole job.

    All those ranks must make it, and make the same calls in the same order. The keywords are those
    of `Executor`. With `reproducible`, a result has the same bits on any number of ranks.
    """

    __module__ = "rivno"

    def __init__(
        self,
        comm: Communicator | None = None,
        *,
        threads: int | None = None,
        reproducible: bool = False,
        progress: bool = False,
        stats: bool = False,
        report: FilePath | None = None,
        trace: FilePath | None = None,
        checkpoint: FilePath | None = None,
        resume: bool = False,
        resume_anyway: bool = False,
    ) -> None:
        if comm is not None and not hasattr(comm, "py2f"):
            raise TypeError(f"comm must be one of mpi4py's communicators, not {comm!r}")
        keywords = _native.keywords(
            threads=threads,
            reproducible=reproducible,
            progress=progress,
            stats=stats,
            report=report,
            trace=trace,
            checkpoint=checkpoint,
            resume=resume,
            resume_anyway=resume_anyway,
        )
        with _explaining_errors():
            self._native = core.Runtime(None if comm is None else comm.py2f(), keywords)
        _open_runtimes.add(self._native)

    @property
    def rank(self) -> int:
        return self._native.rank

    @property
    def ranks(self) -> int:
        return self._native.ranks

    @property
    def threads(self) -> int:
        """This rank's workers, for a task that is `thread_safe`."""
        return self._native.threads

    def run(
        self, task: Task[S, R], problem: S, *, min_size: int = 1, fingerprint: object = None
    ) -> R:
        """Computes the whole problem, and returns the result on every rank."""
        name = type(task).__qualname__
        for member in ("compute", "merge"):
            if not callable(getattr(task, member, None)):
                raise TypeError(f"a task needs a method {member}, and {name} has none")
        operators = Operators(
            name,
            task.compute,
            task.merge,
            commutative=bool(getattr(task, "commutative", False)),
            thread_safe=bool(getattr(task, "thread_safe", False)),
        )
        size = getattr(task, "size", None)
        if split := getattr(task, "split", None):
            operators.split = functools.partial(_checked_split, split)
            if callable(size) or hasattr(problem, "__len__"):
                operators.size = functools.partial(_checked_size, size if callable(size) else len)
        elif not isinstance(problem, range):
            raise TypeError(f"Rivno splits only a range by itself, so {name} needs a method split")
        if fingerprint is None:
            own = getattr(task, "fingerprint", None)
            fingerprint = own() if callable(own) else task
        result: R = self._run(operators, problem, min_size, fingerprint)
        return result

    def reduce(
        self,
        items: range,
        first_value: R,
        item: Callable[[int], R],
        merge: Callable[[R, R], R] = operator.add,
        *,
        fingerprint: object = None,
    ) -> R:
        """Merges `first_value` and then each `item(i)`, from left to right."""
        if not isinstance(items, range):
            raise TypeError(f"reduce takes a range first, not {type(items).__name__}")
        if not items:
            return first_value

        def compute(piece: range) -> R:
            values = (item(i) for i in piece)
            return functools.reduce(merge, values)

        operators = Operators(_code.name_of(item), compute, merge)
        parameters = (first_value, item, merge) if fingerprint is None else fingerprint
        return merge(first_value, self._run(operators, items, 1, parameters))

    def for_each(
        self,
        cells: Any,
        function: Callable[..., object],
        *,
        thread_safe: bool = False,
        cells_are_values: bool = False,
        fingerprint: object = None,
    ) -> None:
        """Changes this rank's cells in place, with the help of ranks that have less to do.

        `cells` is a NumPy array, or a tuple of them, with a row for each cell. The function gets
        the same consecutive rows of each.
        """
        import numpy as np

        given = list(cells) if isinstance(cells, tuple | list) else [cells]
        arrays = _contiguous(given)
        fields = [
            Field(
                array.ctypes.data,
                len(array),
                array.itemsize * int(np.prod(array.shape[1:])),
                array.flags.writeable,
                array.dtype.kind in "iu",
            )
            for array in arrays
        ]

        def body(count: int, addresses: list[int]) -> None:
            blocks = [
                _rows_at(address, count, array, field)
                for address, array, field in zip(addresses, arrays, fields, strict=True)
            ]
            returned = function(*blocks)
            if isinstance(returned, np.ndarray) and not any(returned is b for b in blocks):
                raise TypeError(
                    "for_each does not use what its function returns; change the rows in place, as "
                    "in `rows[:] = ...`"
                )
            for address, block, field in zip(addresses, blocks, fields, strict=True):
                if field.is_written and block.base is None:
                    ctypes.memmove(address, block.ctypes.data, block.nbytes)

        layout = [(str(array.dtype), array.shape[1:]) for array in arrays]
        identity = self._identity((layout, function if fingerprint is None else fingerprint))
        try:
            with _explaining_errors():
                name = _code.name_of(function)
                self._native.for_each(
                    name, fields, body, bool(thread_safe), bool(cells_are_values), identity
                )
        finally:
            for original, array in zip(given, arrays, strict=True):
                if array is not original and original.flags.writeable:
                    original[...] = array

    def close(self) -> None:
        """Writes the report and the last checkpoint. The script's end does so too."""
        self._native.close(False)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        exc_type: type[BaseException] | None,
        exc_val: BaseException | None,
        exc_tb: TracebackType | None,
    ) -> None:
        self._native.close(_native.is_failure(exc_val))

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a rivno.Runtime cannot be pickled")

    def _run(self, operators: Operators, problem: Any, min_size: int, parameters: object) -> Any:
        operators.min_size = operator.index(min_size)
        if operators.min_size < 1 or (min_size > 1 and operators.split and not operators.size):
            raise ValueError("min_size must be 1 or more, and above 1 the pieces need a size")
        digest = _fingerprint.fingerprint(problem) if self._compares() else 0
        if operators.split is None and problem.step != 1:
            compute, whole = operators.compute, problem
            operators.compute = lambda places: compute(whole[places.start : places.stop])
            problem = range(len(whole))
        with _explaining_errors():
            return self._native.run(operators, problem, digest, self._identity(parameters))

    def _compares(self) -> bool:
        return self._native.ranks > 1 or self._native.has_checkpoint

    def _identity(self, parameters: object) -> str:
        return str(_fingerprint.fingerprint(parameters)) if self._compares() else "not compared"


@contextlib.contextmanager
def _explaining_errors() -> Iterator[None]:
    try:
        yield
    except Error as error:
        _native.explain_flags(error)
        if "ranks hold different data" in str(error):
            error.add_note("If they differ on purpose, pass the same fingerprint= on every rank.")
        own = [cause for text, cause in _failures.items() if text in str(error)]
        stop = next((c for c in _failures.values() if isinstance(c, KeyboardInterrupt)), None)
        _failures.clear()
        if stop:
            raise stop from None
        error.__cause__ = own[0] if own else None
        raise


def _checked_split(split: Callable[[Any], Any], piece: object) -> tuple[Any, Any] | None:
    halves = split(piece)
    if halves is None:
        return None
    if not isinstance(halves, tuple | list) or len(halves) != 2:
        raise TypeError(f"split must return two parts, or None, and not {halves!r:.80}")
    return halves[0], halves[1]


def _checked_size(size: Callable[[Any], int], piece: object) -> int:
    return max(operator.index(size(piece)), 0)


def _contiguous(given: list[Any]) -> list[Any]:
    """Copies the arrays whose rows do not lie one after another."""
    import numpy as np

    if not given or not all(isinstance(array, np.ndarray) and array.ndim for array in given):
        raise TypeError("for_each takes a NumPy array or a tuple of them, and then a function")
    if any(array.dtype.hasobject or 0 in array.shape[1:] for array in given):
        raise TypeError("for_each cannot send rows that are empty, or that hold Python objects")
    arrays = [array if array.flags.c_contiguous else np.ascontiguousarray(array) for array in given]
    for original, array in zip(given, arrays, strict=True):
        if array is not original:
            array.flags.writeable = original.flags.writeable
            if any(other is not original and np.shares_memory(other, original) for other in given):
                raise ValueError("the arrays of for_each must not overlap")
    return arrays


def _rows_at(address: int, count: int, array: Any, field: Field) -> Any:
    """The rows are this rank's own, or else a copy of another's, which the function may keep."""
    import numpy as np

    first = (address - field.address) // field.row_bytes
    if 0 <= first < field.rows:
        return array[first : first + count]
    rows = np.empty((count, *array.shape[1:]), array.dtype)
    ctypes.memmove(rows.ctypes.data, address, rows.nbytes)
    rows.flags.writeable = field.is_written
    return rows


def _close_runtimes(error: BaseException | None) -> None:
    for runtime in list(_open_runtimes):
        runtime.close(_native.is_failure(error))


_native.on_script_end.append(_close_runtimes)

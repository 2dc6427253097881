"""In a worker, the function and the arguments of each of a map's items."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

from rivno import _copying, _loading, _wire
from rivno._wire import Buffer


class Map:
    """rivno/_inputs.py describes the columns."""

    def __init__(self, number: int, head: Buffer) -> None:
        self.number = number
        packed, common, self._is_starred = pickle.loads(head)
        # It comes first, since the columns may need its `sys.path`.
        function = _loading.function_of(packed)
        self._columns: list[Any] = pickle.loads(common)
        self._repeated = [i for i, column in enumerate(self._columns) if type(column) is tuple]

        def repeated(columns: list[Any]) -> tuple[Any, ...]:
            return tuple(columns[place][0] for place in self._repeated)

        self._copy_repeated = _copying.copier_of(
            repeated(self._columns), lambda: repeated(pickle.loads(common))
        )
        copier = function.copier
        self.call = (lambda *args: copier()(*args)) if copier else function.call
        # Of the last chunk, if the next request may need it: its first item, its columns, and
        # whether its items share anything.
        self.chunk: tuple[int, list[Any], bool] | None = None

    def rows(
        self, items: range, firsts: Sequence[int], chunks: list[Buffer]
    ) -> Iterator[Iterator[tuple[int, Any]]]:
        """Gives each chunk's items with their arguments."""
        ends = [*firsts[1:], items.stop]
        for first, end, chunk in zip(firsts or [0], ends, chunks or [b""], strict=True):
            begin = max(first, items.start)
            arguments = self._arguments(chunk, first, begin, end)
            yield zip(range(begin, end), arguments, strict=False)

    def _arguments(self, chunk: Buffer, first: int, begin: int, end: int) -> Iterable[Any]:
        if self.chunk is None or self.chunk[0] != first:
            loaded = _wire.load(chunk) if chunk else []
            self.chunk = (first, loaded, _copying.share_objects(loaded))
        _, loaded, is_shared = self.chunk
        if loaded and end - first == len(loaded[0]):
            self.chunk = None
        chunked = (column[begin - first : end - first] for column in loaded)
        values = [
            next(chunked)
            if column is None
            else column[begin:end]
            if type(column) is range
            else repeat(None if self._copy_repeated else column[0])
            for column in self._columns
        ]
        rows: Iterable[Any] = values[0] if self._is_starred else zip(*values, strict=False)
        if is_shared:

            def load_again(number: int) -> Any:
                item = begin + number
                own = (column[item - first] for column in _wire.load(bytearray(chunk)))
                row = [
                    next(own) if column is None else column[item if type(column) is range else 0]
                    for column in self._columns
                ]
                return row[0] if self._is_starred else row

            rows = _copying.copies_of_rows(rows, load_again)
        return map(self._with_repeated, rows) if self._copy_repeated else rows

    def _with_repeated(self, row: Iterable[Any]) -> list[Any]:
        assert self._copy_repeated
        arguments = list(row)
        for place, value in zip(self._repeated, self._copy_repeated(), strict=True):
            arguments[place] = value
        return arguments

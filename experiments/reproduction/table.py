"""A plot's runs as a CSV file, with a row for each run."""

import csv
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from comparison.runner import Figure

from .study import Case, Plot, Setup, Source

FORMAT = "rivno-experiment-1"
_COLUMNS = ("format", "source", "hardware", "panel", "series", "x", "repeat", "command")


class TableError(Exception):
    """A file is not what this version writes, or belongs to another sweep."""


@dataclass(frozen=True)
class Point:
    panel: str
    series: str
    x: str


@dataclass(frozen=True)
class Row:
    point: Point
    repeat: int
    command: str
    # In the order of the plot's metrics.
    values: tuple[float, ...]


@dataclass
class Table:
    plot: Plot
    path: Path
    hardware: str
    rows: list[Row] = field(default_factory=list)

    def save(self) -> None:
        """All or nothing, so that a kill leaves a whole file."""
        draft = self.path.with_suffix(".draft")
        with draft.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(_header(self.plot))
            for row in self.rows:
                label = (FORMAT, self.plot.source.value, self.hardware)
                place = (row.point.panel, row.point.series, row.point.x, row.repeat, row.command)
                writer.writerow((*label, *place, *(f"{value:.6g}" for value in row.values)))
        draft.replace(self.path)

    def figures(self, metric: int) -> dict[Point, Figure]:
        """Each point's median and range over its repeats."""
        values: dict[Point, list[float]] = {}
        for row in self.rows:
            values.setdefault(row.point, []).append(row.values[metric])
        return {point: Figure(median(all_), min(all_), max(all_)) for point, all_ in values.items()}

    def label(self) -> str:
        return f"{self.plot.source.value}: {self.hardware}."

    def spread(self) -> str:
        points = [row.point for row in self.rows]
        counts = sorted(points.count(point) for point in set(points))
        if counts[-1] == 1:
            return "One run a point."
        count = str(counts[0]) if counts[0] == counts[-1] else f"{counts[0]} to {counts[-1]}"
        kind = "seeds" if self.plot.source is Source.SIMULATED else "runs"
        return f"Median and range of {count} {kind}."


def path_of(plot: Plot, folder: Path, cores: int) -> Path:
    """Machines of different sizes can share a folder."""
    suffix = "" if plot.source is Source.SIMULATED else f"-{cores}-cores"
    return folder / f"{plot.name}{suffix}.csv"


def tables_in(folder: Path, plots: Iterable[Plot], damaged: list[TableError]) -> list[Table]:
    """In the order of the plots, and the largest machine first. The others go to `damaged`."""
    tables = []
    for plot in plots:
        pattern = re.compile(rf"{re.escape(plot.name)}(?:-(\d+)-cores)?\.csv")
        names = [match for path in folder.iterdir() if (match := pattern.fullmatch(path.name))]
        names.sort(key=lambda match: -int(match[1] or 0))
        for match in names:
            try:
                tables.append(load(plot, folder / match[0]))
            except TableError as error:
                damaged.append(error)
                continue
            _put_in_order(tables[-1], cores=int(match[1] or 1))
    return [table for table in tables if table.rows]


def _put_in_order(table: Table, cores: int) -> None:
    """As the study has them, since a spreadsheet may have sorted the rows."""
    setups = (Setup(quick, cores, cores, True) for quick in (False, True))
    points = [point_of(case) for setup in setups for case in table.plot.cases(setup)]
    places = {point: place for place, point in enumerate(dict.fromkeys(points))}
    table.rows.sort(key=lambda row: (row.repeat, places.get(row.point, len(places))))


def point_of(case: Case) -> Point:
    return Point(case.panel, case.series, case.x if isinstance(case.x, str) else f"{case.x:g}")


def load(plot: Plot, path: Path) -> Table:
    table = Table(plot, path, "")
    with path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.reader(file)
        try:
            if next(reader, None) != _header(plot):
                raise ValueError(f"the columns must be {', '.join(_header(plot))}")
            for cells in filter(any, reader):
                table.rows.append(_row(cells, table))
                table.hardware = cells[2]
        except UnicodeDecodeError:
            raise TableError(f"{path} is not in UTF-8; save it as CSV UTF-8") from None
        except (ValueError, csv.Error) as error:
            raise TableError(f"{path}:{reader.line_num}: {error}") from None
    return table


def _header(plot: Plot) -> list[str]:
    return [*_COLUMNS, *(metric.column for metric in plot.metrics)]


def _row(cells: list[str], table: Table) -> Row:
    if len(cells) != len(_header(table.plot)):
        raise ValueError(f"there must be {len(_header(table.plot))} cells, not {len(cells)}")
    version, _, hardware, panel, series, x, repeat, command, *numbers = cells
    if version != FORMAT:
        raise ValueError(f"the format must be {FORMAT}, not {version!r}")
    if table.rows and hardware != table.hardware:
        raise ValueError("the hardware differs from the rows before")
    values = tuple(map(float, numbers))
    if not all(map(math.isfinite, values)):
        raise ValueError("a figure is not finite")
    return Row(Point(panel, series, x), int(repeat), command, values)

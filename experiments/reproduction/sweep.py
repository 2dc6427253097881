"""Makes those of a plot's runs that its table lacks, and checks each answer."""

import contextlib
import shlex
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from comparison.launch import ComparisonError
from comparison.runner import check_agreement

from .host import Host
from .progress import Progress
from .study import Case, Json, Plot, Program, Run, Setup
from .table import Row, Table, TableError, load, path_of, point_of


@dataclass(frozen=True)
class _Step:
    case: Case
    repeat: int

    def row(self, values: tuple[float, ...] = ()) -> Row:
        # Without the launcher, which may differ when a sweep goes on.
        command = shlex.join(self.case.program.words)
        return Row(point_of(self.case), self.repeat, command, values)


def sweep(plot: Plot, host: Host, folder: Path, *, quick: bool, repeats: int) -> None:
    setup = host.setup(plot, quick)
    table = Table(plot, path_of(plot, folder, host.cores), host.describe(plot))
    if table.path.exists():
        table.rows = _earlier_rows(table, setup)
    done = {replace(row, values=()) for row in table.rows}
    steps = _steps(plot, setup, repeats)
    missing = [step for step in steps if step.row() not in done]
    baselines: dict[tuple[Program, int], Json] = {}
    with (
        Progress(table.path.stem, len(steps), len(steps) - len(missing)) as progress,
        # Not in /tmp, which other hosts do not see.
        tempfile.TemporaryDirectory(prefix=".work-", dir=folder) as scratch,
        contextlib.chdir(scratch),
    ):
        for step in missing:
            baseline: Json = {}
            if isinstance(check := step.case.check, Program):
                if (check, step.repeat) not in baselines:
                    baselines[check, step.repeat] = host.run(check)
                baseline = baselines[check, step.repeat]
            table.rows.append(step.row(_measure(plot, step.case, host, baseline)))
            table.save()
            progress.advance()


def _steps(plot: Plot, setup: Setup, repeats: int) -> list[_Step]:
    """One repeat after another, so that a change of load falls on all cases alike."""
    return [
        _Step(case, repeat)
        for repeat in range(1, repeats + 1)
        for case in plot.cases(replace(setup, seed=repeat))
    ]


def _earlier_rows(table: Table, setup: Setup) -> list[Row]:
    earlier = load(table.plot, table.path)
    advice = "remove it, or give another --out"
    if earlier.rows and earlier.hardware != table.hardware:
        raise TableError(f"{table.path} is from {earlier.hardware}; {advice}")
    planned = {
        _Step(case, repeat).row()
        for repeat in {row.repeat for row in earlier.rows}
        for case in table.plot.cases(replace(setup, seed=repeat))
    }
    for row in earlier.rows:
        if replace(row, values=()) not in planned:
            raise TableError(f"{table.path} has a run of other settings, {row.command}; {advice}")
    return earlier.rows


def _measure(plot: Plot, case: Case, host: Host, baseline: Json) -> tuple[float, ...]:
    for name, text in case.files.items():
        Path(name).write_text(text)
    printed = baseline if case.program == case.check else host.run(case.program)
    command = shlex.join(host.command(case.program))
    try:
        if isinstance(case.check, Program):
            check_agreement((command, printed["result"]), ("its baseline", baseline["result"]))
        elif isinstance(case.check, Mapping):
            result = {name: printed["result"][name] for name in case.check}
            check_agreement((command, result), ("the study", case.check))
        else:
            case.check(printed)
        return tuple(metric.read(Run(printed, baseline)) for metric in plot.metrics)
    except KeyError as error:
        raise ComparisonError(f"{command} printed no {error}; is the build up to date?") from None

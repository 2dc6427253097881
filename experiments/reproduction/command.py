"""The command line of scripts/reproduce, and the loop over the plots."""

import argparse
import importlib.util
import os
import shlex
import shutil
import signal
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from comparison.launch import ComparisonError, RefusalError

from .host import Host
from .page import write_index
from .study import Plot, Source
from .sweep import sweep
from .table import TableError, tables_in

Studies = Mapping[str, Sequence[Plot]]
_BUILD = Path(__file__).resolve().parents[2] / "build"


def _parser(studies: Studies) -> argparse.ArgumentParser:
    names = "\n".join(
        f"  {name:<12}{' '.join(plot.name for plot in plots)}" for name, plots in studies.items()
    )
    parser = argparse.ArgumentParser(
        prog="scripts/reproduce",
        description="Runs the studies, and writes a CSV and a PNG file for each plot, and "
        "index.html.\nRuns that DIR already has are kept. The programs come from PATH or "
        "build/bin.",
        epilog=f"studies, and their plots:\n{names}\n\nexample:\n"
        "  scripts/reproduce --launcher=srun --cores=64 --out=results strategies",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="STUDY", help="or one plot; the default is all of them")
    add("--quick", action="store_true", help="smaller runs, and up to 256 simulated ranks")
    add("--out", type=Path, metavar="DIR", help="the default is build/results, or results-quick")
    sources = [source.name.lower() for source in Source]
    add("--source", action="append", choices=sources, help="only such plots; it may be repeated")
    add("--repeats", type=int, help="runs of each point (default 3, or 2 with --quick)")
    add("--launcher", default="mpirun", help="a command that takes -n RANKS (default mpirun)")
    add("--cores", type=int, default=len(os.sched_getaffinity(0)), help="the default is all here")
    add("--processor", default="", metavar="NAME", help="for the labels, if Linux does not say")
    add("--timeout", type=float, default=600, help="the most seconds for a run (default 600)")
    only = parser.add_mutually_exclusive_group().add_argument
    only("--measure-only", action="store_true", help="write only CSV, which needs no matplotlib")
    only("--plot-only", action="store_true", help="draw what DIR has, and run nothing")
    return parser


def _parse(studies: Studies, arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser(studies)
    options = parser.parse_intermixed_args(arguments)
    plots = [(study, plot) for study, own in studies.items() for plot in own]
    for name in options.names:
        if not any(name in (study, plot.name) for study, plot in plots):
            parser.error(f"there is no study or plot '{name}'; the studies: {', '.join(studies)}")
    options.plots = [
        plot
        for study, plot in plots
        if (not options.names or study in options.names or plot.name in options.names)
        and (not options.source or plot.source.name.lower() in options.source)
    ]
    if not options.plots:
        parser.error("those studies have no plot of that --source")
    if options.repeats is None:
        options.repeats = 2 if options.quick else 3
    for name in ("repeats", "cores", "timeout"):
        if not 0 < getattr(options, name) <= 1e5:
            parser.error(f"--{name} must be above 0, and at most 100000")
    try:
        options.launcher = shlex.split(options.launcher) or [""]
    except ValueError as error:
        parser.error(f"cannot read --launcher: {error}")
    if not options.plot_only and any(plot.source is not Source.SIMULATED for plot in options.plots):
        found = shutil.which(options.launcher[0])
        if not found:
            parser.error(f"there is no launcher '{options.launcher[0]}'; see --launcher")
        options.launcher[0] = os.path.abspath(found)
    if not options.measure_only and not importlib.util.find_spec("matplotlib"):
        parser.error("there is no matplotlib: run scripts/setup --plots, or give --measure-only")
    options.out = (options.out or _BUILD / f"results{'-quick' * options.quick}").absolute()
    return options


def _why_unavailable(plot: Plot, host: Host) -> str:
    """Why this machine cannot run the plot. A probe that is missing, hangs or crashes raises."""
    try:
        if plot.needs:
            host.output(plot.needs)
    except RefusalError as error:
        return str(error)
    return ""


def _measure(options: argparse.Namespace) -> list[str]:
    """Gives the names of the plots that failed."""
    # The programs run in another folder.
    os.environ["PATH"] = os.pathsep.join(map(os.path.abspath, os.get_exec_path()))
    options.out.mkdir(parents=True, exist_ok=True)
    host = Host(tuple(options.launcher), options.cores, options.timeout, options.processor)
    failed, skipped = [], []
    for plot in options.plots:
        try:
            if reason := _why_unavailable(plot, host):
                if plot.name in options.names:
                    raise ComparisonError(reason)
                print(f"{plot.name} SKIPPED: {reason}", file=sys.stderr)
                skipped.append(plot.name)
                continue
            sweep(plot, host, options.out, quick=options.quick, repeats=options.repeats)
        except (ComparisonError, TableError) as error:
            print(f"{plot.name} FAILED: {error}", file=sys.stderr)
            failed.append(plot.name)
    if skipped:
        print(f"This machine cannot run {', '.join(skipped)}", file=sys.stderr)
    return failed


def _publish(studies: Studies, options: argparse.Namespace) -> None:
    from .drawing import draw

    damaged: list[TableError] = []
    plots = (plot for plots in studies.values() for plot in plots)
    tables = tables_in(options.out, plots, damaged)
    for table in tables:
        if table.plot in options.plots or not table.path.with_suffix(".png").exists():
            draw(table)
    if tables:
        print(write_index(options.out, tables))
    if damaged or not tables:
        raise TableError("\n".join(map(str, damaged)) or f"{options.out} has no results to draw")


def main(studies: Studies, arguments: Sequence[str] | None = None) -> int:
    options = _parse(studies, arguments)
    # As a batch system sends them. The run in progress must be ended too.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    failed: list[str] = []
    try:
        if not options.plot_only:
            failed = _measure(options)
        if not options.measure_only:
            _publish(studies, options)
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        return 130
    except (OSError, TableError) as error:
        print(f"scripts/reproduce: {error}", file=sys.stderr)
        return 1 if failed else 2
    if failed:
        print(f"These plots failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0

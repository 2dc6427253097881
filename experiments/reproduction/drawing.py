"""A table as a PNG file. Only this module needs matplotlib."""

import textwrap
from collections.abc import Iterable

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from comparison.runner import Figure

from .table import Point, Table

# Okabe and Ito's colours, which the colour-blind can tell apart.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#555555")
_MARKERS = "osD^vPX"
_STYLE = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}

Figures = dict[Point, Figure]


def draw(table: Table) -> None:
    plot = table.plot
    rows = _rows(table)
    panels = _distinct(point.panel for point in rows[0][1])
    series = _distinct(point.series for point in rows[0][1])
    width = max(8.0, 4.2 * len(panels))
    label = textwrap.fill(f"{table.label()} {table.spread()}", int(13 * width))
    with matplotlib.rc_context(_STYLE):
        canvas = Canvas(figsize=(width, 1.7 + 2.6 * len(rows)), layout="constrained")
        head, body, foot = canvas.subfigures(3, height_ratios=(0.75, 0.6 + 2.6 * len(rows), 0.35))
        head.text(0.5, 0.9, plot.title, size=13, weight="bold", ha="center", va="top")
        head.text(0.5, 0.52, label, size=9.5, ha="center", va="top")
        grid = body.subplots(len(rows), len(panels), squeeze=False, sharey="row")
        for (y_label, figures), metric, row in zip(rows, plot.metrics, grid, strict=False):
            for panel, axes in zip(panels, row, strict=True):
                own = {point: each for point, each in figures.items() if point.panel == panel}
                _draw_panel(axes, own, series, width / len(panels))
            _scale(row[0], metric.log)
            row[0].set_ylabel(y_label)
        for panel, top, bottom in zip(panels, grid[0], grid[-1], strict=True):
            top.set_title(panel, size=11)
            bottom.set_xlabel(plot.x_label)
        if len(series) > 1:
            keys = {
                name: handle
                for axes in grid[0]
                for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
            }
            tight = {"columnspacing": 1.4, "handlelength": 1.4, "handletextpad": 0.5}
            foot.legend(keys.values(), keys, loc="center", ncols=len(keys), frameon=False, **tight)
        canvas.savefig(table.path.with_suffix(".png"), dpi=90, metadata={"Software": None})


def _rows(table: Table) -> list[tuple[str, Figures]]:
    rows = [(metric.label, table.figures(i)) for i, metric in enumerate(table.plot.metrics)]
    if not table.plot.overlay:
        return rows
    together = {
        Point(point.panel, label, point.x): figure
        for label, figures in rows
        for point, figure in figures.items()
    }
    return [(table.plot.overlay, together)]


def _draw_panel(axes: Axes, figures: Figures, series: list[str], inches: float) -> None:
    xs = _distinct(point.x for point in figures)
    has_lines = all(map(_is_number, xs)) and len(xs) > 1
    places = {x: float(x) if has_lines else float(i) for i, x in enumerate(xs)}
    for number, name in enumerate(series):
        own = {places[point.x]: each for point, each in figures.items() if point.series == name}
        if not own:
            continue
        own = dict(sorted(own.items()))
        medians = [each.median for each in own.values()]
        below = [each.median - each.least for each in own.values()]
        above = [each.most - each.median for each in own.values()]
        style = {"yerr": (below, above), "label": name, "color": _COLOURS[number % len(_COLOURS)]}
        if has_lines:
            marker = {"marker": _MARKERS[number % len(_MARKERS)], "fillstyle": "none"}
            # The first series is the default, which the others must not hide.
            axes.errorbar(list(own), medians, capsize=3, zorder=9 - number, **marker, **style)
        else:
            width = 0.8 / len(series)
            middles = [place - 0.4 + (number + 0.5) * width for place in own]
            axes.bar(middles, medians, width, error_kw={"elinewidth": 1}, **style)
    if has_lines and max(places.values()) >= 8 * min(places.values()) > 0:
        axes.set_xscale("log")
        axes.tick_params("x", which="minor", bottom=False, labelbottom=False)
    is_crowded = not has_lines and len(xs) * max(map(len, xs)) > 10.5 * inches
    slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axes.set_xticks(list(places.values()), xs, **slant)
    axes.grid(axis="y", alpha=0.3)
    axes.set_axisbelow(True)


def _scale(axes: Axes, log: bool) -> None:
    if log and axes.dataLim.ymax > 4 * axes.dataLim.minposy:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
        # At least a decade, so that two ticks have numbers.
        bottom, top = axes.get_ylim()
        axes.set_ylim(min(bottom, top / 100), top)
        if top < 1000 * bottom:
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    else:
        axes.set_ylim(0, 1.03 * axes.get_ylim()[1])


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True

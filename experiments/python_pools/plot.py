"""Plots efficiency against a call's length, from the CSV file of measure.py, to a PNG beside it."""

import argparse
import csv
from pathlib import Path

from matplotlib.figure import Figure

COLOURS = {
    "Rivno": "#d55e00",
    "multiprocessing.Pool": "#0072b2",
    "mpi4py.futures": "#009e73",
    "joblib": "#cc79a7",
    "Dask": "#666666",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    path = parser.parse_args().file
    with path.open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row.get("measure") == "efficiency"]
    if not rows:
        parser.error(f"{path} has no rows of efficiency")

    figure = Figure(figsize=(9, 4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for panel, is_tuned in zip(panels, (False, True), strict=True):
        for name, colour in COLOURS.items():
            is_rivno = name == "Rivno"
            own = [
                (float(row["call_ms"]), float(row["value"]))
                for row in rows
                if row["pool"] == name and (is_rivno or (row["chunk"] != "default") == is_tuned)
            ]
            if own:
                style = {"linewidth": 2.5, "zorder": 3} if is_rivno else {}
                panel.plot(*zip(*own, strict=True), "o-", color=colour, label=name, **style)
        panel.set_title(
            "Peers with their best chunk size" if is_tuned else "All with their defaults"
        )
        panel.set(xscale="log", ylim=(0, 1.02), xlabel="Average length of a call (ms)")
        panel.set_xticks([0.1, 1, 10], ["0.1", "1", "10"])
        panel.grid(alpha=0.3)
    panels[0].set_ylabel(f"Efficiency on {rows[0]['workers']} cores")
    panels[1].legend(loc="lower right")
    figure.savefig(path.with_suffix(".png"), dpi=110)


if __name__ == "__main__":
    main()

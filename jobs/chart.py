#!/usr/bin/env python3
"""Draws docs/images/speed.png from the first table of docs/performance.md, so that the figures stand only there."""

import itertools
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parent.parent / "docs"


def table_rows() -> list[list[str]]:
    lines = (DOCS / "performance.md").read_text(encoding="utf-8").splitlines()
    rest = itertools.dropwhile(lambda line: not line.startswith("|"), lines)
    table = list(itertools.takewhile(lambda line: line.startswith("|"), rest))
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in table[2:]]


def main() -> None:
    rows = table_rows()
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    axes = figure.subplots()
    for column, name, shift, colour in ((2, "amgscale", -0.2, "#0072b2"), (3, "the better peer", 0.2, "#bbbbbb")):
        times = [row[column].split()[0] for row in rows]
        places = [i + shift for i in range(len(rows))]
        bars = axes.barh(places, [float(time.replace(",", "")) for time in times], 0.4, label=name, color=colour)
        axes.bar_label(bars, times, padding=2, fontsize=8)
    axes.set_yticks(range(len(rows)), [row[0].replace("`", "") for row in rows])
    axes.set(xscale="log", xlim=(1, None), xlabel="One solve on an H100, in ms (logarithmic)")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(DOCS / "images" / "speed.png", dpi=110)


if __name__ == "__main__":
    main()

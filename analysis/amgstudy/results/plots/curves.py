"""Plots across rank counts. Each takes series of one kind, and gives None if they hold nothing to show."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from amgstudy.results import words
from amgstudy.results.findings import cause_name, pair_label
from amgstudy.results.losses import CAUSES
from amgstudy.results.plots import style
from amgstudy.results.series import Curve, Point, shared_points

IDEAL: dict[str, Any] = {"linestyle": (0, (4, 3)), "linewidth": 0.9}
Measure = Callable[[Curve, Point], float]


def _draw(
    axes: Axes, curves: Sequence[Curve], measure: Measure, timed: bool = True, **more: object
) -> list[style.Entry]:
    """A line for each series that has this measure. A series keeps its look from plot to plot."""
    entries = []
    for index, curve in enumerate(curves):
        values = [measure(curve, point) for point in curve.points]
        if not all(map(math.isnan, values)):
            hollow = [timed and bool(curve.caveats(point)) for point in curve.points]
            style.draw_line(axes, [point.ranks for point in curve.points], values, hollow, **style.look(index), **more)
            entries.append(style.key(curve.label, **style.look(index)))
    return entries


def _draw_spread(axes: Axes, curves: Sequence[Curve], convert: Callable[[Curve, Point, float], float]) -> None:
    for index, curve in enumerate(curves):
        ends = [[convert(curve, point, point.spread[end]) for point in curve.points] for end in (0, 1)]
        ranks = [point.ranks for point in curve.points]
        colour = style.look(index)["color"]
        axes.vlines(ranks, ends[0], ends[1], colors=colour, linewidth=0.8, zorder=1.9)
        axes.plot(ranks * 2, ends[0] + ends[1], "_", color=colour, markeredgewidth=0.8, zorder=1.9)


def _reference(axes: Axes, label: str) -> style.Entry:
    axes.axhline(1, color="#555555", zorder=1.8, **IDEAL)
    return style.key(label, **IDEAL)


def _finish(figure: Figure, axes: Axes, points: list[Point], label: str, entries: list[style.Entry]) -> Figure:
    style.rank_axis(axes, points)
    axes.set_ylabel(label)
    style.add_legend(figure, entries)
    return figure


def scaling(curves: Sequence[Curve]) -> Figure:
    figure, axes = style.new_figure(f"{words.sentence(curves[0].kind)} scaling")
    entries = _draw(axes, curves, lambda _, point: point.seconds)
    _draw_spread(axes, curves, lambda _, __, seconds: seconds)
    for index, curve in enumerate(curves):
        ideal = [curve.ideal_seconds(point) for point in curve.points]
        axes.plot([point.ranks for point in curve.points], ideal, color=style.look(index)["color"], **IDEAL)
    if any(curve.base and len(curve.points) > 1 for curve in curves):
        entries.append(style.key("ideal", **IDEAL))
    style.log_axis(axes, "y", words.seconds)
    points = style.points_of(curves)
    return _finish(figure, axes, points, "Time of one solve", entries + style.caveat_key(points))


def efficiency(curves: Sequence[Curve]) -> Figure | None:
    if not any(curve.scales for curve in curves):
        return None
    figure, axes = style.new_figure(f"{words.sentence(curves[0].kind)}-scaling efficiency")
    entries = _draw(axes, curves, Curve.efficiency)
    _draw_spread(axes, curves, lambda curve, point, seconds: curve.ideal_seconds(point) / seconds)
    entries.append(_reference(axes, "ideal"))
    style.zero_axis(axes, "{:g}".format, at_least=1)
    baselines = {curve.baseline for curve in curves if curve.base}
    label = f"Efficiency against {words.plural(baselines.pop(), 'rank')}" if len(baselines) == 1 else "Efficiency"
    points = style.points_of([curve for curve in curves if curve.base])
    return _finish(figure, axes, points, label, entries + style.caveat_key(points))


def iterations(curves: Sequence[Curve]) -> Figure | None:
    figure, axes = style.new_figure(f"Iterations, {curves[0].kind} scaling")
    entries = _draw(axes, curves, lambda _, point: point.number("iterations"), timed=False)
    if not entries:
        return None
    style.zero_axis(axes, words.whole, integer=True)
    return _finish(figure, axes, style.points_of(curves), "Iterations of one solve", entries)


def setup(curves: Sequence[Curve]) -> Figure | None:
    figure, axes = style.new_figure(f"Set-up against solve, {curves[0].kind} scaling")
    if not _draw(axes, curves, lambda _, point: point.number("setup_seconds"), linestyle=":"):
        return None
    entries = _draw(axes, curves, lambda _, point: point.seconds)
    entries += [style.key("one solve"), style.key("set-up", linestyle=":")]
    style.log_axis(axes, "y", words.seconds)
    points = style.points_of(curves)
    return _finish(figure, axes, points, "Time", entries + style.caveat_key(points))


def throughput(curves: Sequence[Curve]) -> Figure | None:
    figure, axes = style.new_figure(f"Throughput against time, {curves[0].kind} scaling")
    entries = []
    for index, curve in enumerate(curves):
        points = [point for point in curve.points if point.number("unknowns") > 0]
        if not points:
            continue
        times = [point.seconds for point in points]
        rates = [point.number("unknowns") / point.seconds / point.ranks for point in points]
        style.draw_line(axes, times, rates, [bool(point.caveats) for point in points], **style.look(index))
        entries.append(style.key(curve.label, **style.look(index)))
        # Only the ends are named, on alternate sides, since the points of one size crowd along one line.
        for end in {0, len(points) - 1} if len(points) > 1 else ():
            side = 1 if index % 2 == 0 else -1
            axes.annotate(
                f"{points[end].ranks:,}",
                (times[end], rates[end]),
                (4 * side, 3 * side),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="bottom" if side > 0 else "top",
                fontsize=7,
                color=style.look(index)["color"],
            )
    if not entries:
        return None
    axes.margins(0.1)
    style.log_axis(axes, "x", words.seconds)
    style.log_axis(axes, "y", words.count)
    axes.set_xlabel("Time of one solve" + (" (numbers are ranks)" if axes.texts else ""))
    axes.set_ylabel("Unknowns a second a rank")
    style.add_legend(figure, entries + style.caveat_key(style.points_of(curves)))
    return figure


def gpu_aware(pairs: Sequence[tuple[Curve, Curve]]) -> Figure:
    figure, axes = style.new_figure("GPU-aware MPI on against off")
    entries, points = [], []
    for index, (on, off) in enumerate(pairs):
        shared = shared_points(on, off)
        ranks = [direct.ranks for direct, _ in shared]
        gain = [staged.seconds / direct.seconds for direct, staged in shared]
        hollow = [bool(direct.caveats + staged.caveats) for direct, staged in shared]
        style.draw_line(axes, ranks, gain, hollow, **style.look(index))
        ends = [[staged.spread[end] / direct.spread[1 - end] for direct, staged in shared] for end in (0, 1)]
        axes.vlines(ranks, ends[0], ends[1], colors=style.look(index)["color"], linewidth=0.8, zorder=1.9)
        entries.append(style.key(pair_label(on), **style.look(index)))
        points += [point for pair in shared for point in pair]
    entries.append(_reference(axes, "no gain"))
    style.zero_axis(axes, "{:g}".format, at_least=1.1)
    return _finish(figure, axes, points, "Speed-up: time off / time on", entries + style.caveat_key(points))


def losses(curve: Curve) -> Figure | None:
    factored = [curve.losses(point) for point in curve.points]
    if not curve.scales or len(factored[-1].factors) < 2:
        return None
    figure, axes = style.new_figure(f"Where the efficiency went: {curve.label}")
    ranks = [point.ranks for point in curve.points]
    hollow = [bool(curve.caveats(point)) for point in curve.points]
    entries = []
    for cause in factored[-1].factors:
        look = style.look(CAUSES.index(cause))
        style.draw_line(axes, ranks, [each.factors.get(cause, math.nan) for each in factored], hollow, **look)
        entries.append(style.key(cause_name(cause, factored[-1]), **look))
    product = {"color": "black", "marker": "X", "linewidth": 2, "markersize": 6}
    style.draw_line(axes, ranks, [curve.efficiency(point) for point in curve.points], hollow, **product)
    entries.append(style.key("efficiency, their product", **product))
    _reference(axes, "ideal")
    style.zero_axis(axes, "{:g}".format, at_least=1)
    return _finish(figure, axes, curve.points, "Factor (1 is no loss)", entries + style.caveat_key(curve.points))

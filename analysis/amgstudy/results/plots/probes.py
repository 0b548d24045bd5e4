"""The plot of an MPI probe."""

from matplotlib.figure import Figure

from amgstudy import words
from amgstudy.results.plots import style
from amgstudy.results.probes import BUFFERS, LINKS, by_size
from amgstudy.results.record import Record, as_number


def latency(record: Record, link: str) -> Figure | None:
    lines = {kind: rows for kind in BUFFERS if (rows := by_size(record, link, kind))}
    if not lines:
        return None
    figure, axes = style.new_figure(f"Latency {LINKS[link]}")
    for index, rows in enumerate(lines.values()):
        axes.plot(list(rows), [as_number(row["latency_seconds"]) for row in rows.values()], **style.look(index))
    style.log_axis(axes, "x", words.size)
    style.log_axis(axes, "y", words.seconds)
    axes.set(xlabel="Message size", ylabel="Time of one message each way")
    style.add_legend(figure, [style.key(f"{kind} buffers", **style.look(index)) for index, kind in enumerate(lines)])
    return figure

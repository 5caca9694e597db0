"""A report's figures, as SVG in which text stays text."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from kfda_face.base.arrays import Floats
from kfda_face.base.text import printable
from kfda_face.evaluation.results import Result

MOST_CONFUSED = 20
COLOURS = (
    *("#0b6fa4", "#d95f02", "#1b9e77", "#b5367a", "#7570b3"),
    *("#a6761d", "#56b4e9", "#555555", "#66a61e", "#e6ab02"),
)
_PERCENT = FuncFormatter(lambda share, _: f"{100 * share:.4g}%")
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # The browser draws the letters, in any script.
    "svg.hashsalt": "kfda",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a939c",
    "grid.color": "#e6e9ec",
    "legend.frameon": False,
}


def comparison_plots(
    results: Sequence[Result], components: Sequence[tuple[Floats, Floats]]
) -> dict[str, str]:
    """Draw the curves of one data set, with a line for each config."""
    names = [_label(result.config, 28) for result in results]
    ranks = [result.scores.cmc()[:20] for result in results]
    errors = [result.scores.equal_error_rate() for result in results]
    with_eer = [
        name if eer is None else f"{name} (EER {100 * eer:.2f}%)"
        for name, eer in zip(names, errors, strict=True)
    ]
    cmc = [(np.arange(1.0, len(share) + 1), share) for share in ranks]
    roc = [_thinned(*result.scores.roc()) for result in results]
    found = [_thinned(*result.scores.found_curve()) for result in results]
    return {
        "cmc": _curves(cmc, names, "Rank", "Probes within that rank"),
        "roc": _curves(roc, with_eer, "False accepts", "True accepts", rate=True),
        "found": _curves(found, names, "Strangers named", "Enrolled probes found", rate=True),
        "components": _curves(components, names, "Principal components", "Accuracy", log=True),
    }


def confusion_plot(result: Result) -> str:
    """Draw how often each person is taken for another; of many people, the most confused."""
    people, confusions = result.samples.people, result.scores.confusions()
    shown = list(range(len(people)))
    if len(people) > MOST_CONFUSED:
        involved = dict.fromkeys([*(label for pair in confusions for label in pair[:2]), *shown])
        shown = sorted([*involved][:MOST_CONFUSED])
    place = {label: index for index, label in enumerate(shown)}
    counts = np.zeros((len(shown), len(shown)), int)
    for person, taken_for, times in confusions:
        if person in place and taken_for in place:
            counts[place[person], place[taken_for]] = times
    with _drawing(4.4) as (axes, svg):
        top = max(int(counts.max()), 1)
        axes.pcolormesh(counts, cmap="Blues", vmin=0, vmax=top, edgecolors="white", linewidth=0.5)
        size = 9 if len(shown) <= 10 else 7
        for y, x in zip(*np.nonzero(counts), strict=True):
            colour = "white" if counts[y, x] > top / 2 else "black"
            axes.text(
                x + 0.5,
                y + 0.5,
                str(counts[y, x]),
                ha="center",
                va="center",
                color=colour,
                size=size - 1,
            )
        middles, names = np.arange(len(shown)) + 0.5, [_label(people[j], 18) for j in shown]
        axes.set_xticks(middles, names, rotation=90, size=size)
        axes.set_yticks(middles, names, size=size)
        axes.set(xlabel="Taken for", ylabel="Person", ylim=(len(shown), 0))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    return svg.getvalue()


def axes_plot(result: Result) -> str:
    """Draw photos on the first two axes. The ten people furthest out get a colour."""
    points, labels = result.points or (np.empty((0, 0)), np.empty(0, np.intp))
    points, people = np.pad(points, ((0, 0), (0, 2 - points.shape[1]))), result.samples.people
    reach = {j: -np.linalg.norm(points[labels == j].mean(axis=0)) for j in set(labels.tolist())}
    coloured = sorted(sorted(reach, key=lambda j: float(reach[j]))[: len(COLOURS)])
    with _drawing(4.4) as (axes, svg):
        axes.plot(*points[~np.isin(labels, coloured)].T, ".", color="#c5cbd1", markersize=4)
        marks = [
            axes.plot(*points[labels == label].T, ".", color=colour, markersize=8)[0]
            for label, colour in zip(coloured, COLOURS, strict=False)
        ]
        names = [_label(people[label], 18) for label in coloured]
        axes.legend(marks, names, loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0)
        axes.set(xlabel="First axis", ylabel="Second axis")
    return svg.getvalue()


def _curves(
    curves: Sequence[tuple[Floats, Floats]],
    names: Sequence[str],
    across: str,
    up: str,
    *,
    rate: bool = False,
    log: bool = False,
) -> str:
    with _drawing(3.4) as (axes, svg):
        style = {"drawstyle": "steps-post"} if rate else {"marker": "o", "markersize": 3}
        lines = [
            axes.plot(x, y, color=COLOURS[index % len(COLOURS)], linewidth=1.6, **style)[0]
            for index, (x, y) in enumerate(curves)
        ]
        if (rate or log) and any(len(x) for x, _ in curves):
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter(_PERCENT if rate else "{x:g}")
            axes.xaxis.set_minor_formatter(NullFormatter())
        else:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_formatter(_PERCENT)
        axes.set(xlabel=across, ylabel=up)
        axes.set_ylim(top=min(axes.get_ylim()[1], 1 + 0.03 * (1 - axes.get_ylim()[0])))
        axes.grid()
        axes.legend(lines, names, loc="lower right", fontsize=8)
    return svg.getvalue()


@contextmanager
def _drawing(height: float) -> Iterator[tuple[Axes, io.StringIO]]:
    # matplotlib warns of letters that its own font lacks, although it does not draw them.
    with mpl.rc_context(_STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):
        figure, svg = Figure(figsize=(5.4, height), layout="constrained"), io.StringIO()
        yield figure.subplots(), svg
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )


def _thinned(false: Floats, true: Floats) -> tuple[Floats, Floats]:
    """Keep a few hundred steps, evenly spread on a logarithmic axis."""
    if not len(false):
        return false, true
    steps = np.unique(np.searchsorted(false, np.geomspace(1e-4, 1, 300), side="right") - 1)
    steps = steps[false[steps] > 0]
    return false[steps], true[steps]


def _label(text: str, longest: int) -> str:
    text = printable(text)
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"

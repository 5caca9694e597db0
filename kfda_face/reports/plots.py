"""The figures that describe results one by one."""

from collections.abc import Sequence

import numpy as np

from kfda_face.base.arrays import Floats, evenly_spaced
from kfda_face.evaluation.diagnostics.subspace_views import SubspaceView
from kfda_face.evaluation.metrics.scores import Scores
from kfda_face.evaluation.running.results import Result
from kfda_face.reports.figures import COLOURS, WIDTH, Line, Plot, drawing, label, line_plot, mark

MOST_CONFUSED = 20
PICTURES_ABREAST = 5


def curve_plots(results: Sequence[Result]) -> dict[str, Plot]:
    """Draw the curves of results with the same probes, with a line for each."""
    roc, cmc, found = [], [], []
    for result in results:
        name, scores = result.config, result.scores
        eer = scores.verification.equal_error_rate()
        with_eer = name if eer is None else f"{name} (EER {100 * eer:.2f}%)"
        roc.append(Line(with_eer, *_thinned(*scores.verification.roc())))
        if isinstance(scores, Scores):
            within = scores.cmc()[:20]
            cmc.append(Line(name, np.arange(1.0, len(within) + 1), within))
            found.append(Line(name, *_thinned(*scores.open_set.roc())))
    plots = {"roc": line_plot(roc, "False accepts", "True accepts", "rate")}
    if cmc:
        plots["cmc"] = line_plot(cmc, "Rank", "Probes within that rank")
        plots["found"] = line_plot(found, "Strangers named", "Enrolled probes found", "rate")
    return plots


def spectrum_plot(views: Sequence[tuple[str, SubspaceView]]) -> Plot:
    """Draw each named config's eigenvalues."""
    lines = [Line(name, np.arange(1.0, len(i.spectrum) + 1), i.spectrum) for name, i in views]
    return line_plot(lines, "Principal component", "Share of the variance", "spectrum")


def confusion_plot(people: Sequence[str], scores: Scores) -> Plot:
    """Draw how often each person is taken for another; of many people, the most confused."""
    confusions, shown = scores.confusions(), list(range(len(people)))
    if len(people) > MOST_CONFUSED:
        involved = dict.fromkeys([*(person for pair in confusions for person in pair[:2]), *shown])
        shown = sorted([*involved][:MOST_CONFUSED])
    place = {person: index for index, person in enumerate(shown)}
    counts = np.zeros((len(shown), len(shown)), int)
    for person, taken_for, times in confusions:
        if person in place and taken_for in place:
            counts[place[person], place[taken_for]] = times
    rows = [[people[person], people[other], times] for person, other, times in confusions]
    plot, names = (
        Plot([["person", "taken for", "times"], *rows]),
        [label(people[j], 18) for j in shown],
    )
    with drawing(plot, 4.4, names) as figure:
        axes, top = figure.subplots(), max(int(counts.max()), 1)
        axes.pcolormesh(counts, cmap="Blues", vmin=0, vmax=top, edgecolors="white", linewidth=0.5)
        size, middles = 9 if len(shown) <= 10 else 7, np.arange(len(shown)) + 0.5
        for y, x in zip(*np.nonzero(counts), strict=True):
            colour, text = "white" if counts[y, x] > top / 2 else "black", str(counts[y, x])
            axes.text(
                x + 0.5, y + 0.5, text, ha="center", va="center", color=colour, size=size - 1
            ).set_in_layout(False)
        axes.set_xticks(middles, names, rotation=90, size=size)
        axes.set_yticks(middles, names, size=size)
        axes.set(xlabel="Taken for", ylabel="Person", ylim=(len(shown), 0))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    return plot


def axes_plot(people: Sequence[str], views: SubspaceView) -> Plot:
    """Draw photos on the first two axes. Ten people are marked, evenly spaced in order of name."""
    points, labels = (
        np.pad(views.points, ((0, 0), (0, 2 - views.points.shape[1]))),
        views.labels,
    )
    present = np.unique(labels)
    marked = present[evenly_spaced(len(present), len(COLOURS))]
    rows = [
        [people[j], *xy, int(j in marked)] for j, xy in zip(labels, points.tolist(), strict=True)
    ]
    plot = Plot([["person", "first axis", "second axis", "marked"], *rows])
    names = [label(people[person], 18) for person in marked]
    with drawing(plot, 4.4, names) as figure:
        axes = figure.subplots()
        axes.plot(*points[~np.isin(labels, marked)].T, ".", color="#c5cbd1", markersize=4)
        marks = [
            axes.plot(*points[labels == person].T, linestyle="", **mark(index))[0]
            for index, person in enumerate(marked)
        ]
        axes.legend(marks, names, loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0)
        axes.set(xlabel="First axis", ylabel="Second axis")
    return plot


def faces_plot(pictures: Floats) -> Plot:
    """Draw the mean face and the first axes, with mid-grey for 0. pictures: (k, height, width)."""
    names = ["mean", *(f"axis {number}" for number in range(1, len(pictures)))]
    count, height, width = pictures.shape
    values = pictures.reshape(count, -1).T.tolist()
    rows = [[*divmod(pixel, width), *row] for pixel, row in enumerate(values)]
    plot = Plot([["row", "column", *names], *rows])
    lines = -(-count // PICTURES_ABREAST)
    with drawing(plot, lines * (0.25 + WIDTH / PICTURES_ABREAST * height / width)) as figure:
        for index, (name, picture) in enumerate(zip(names, pictures, strict=True)):
            axes, reach = (
                figure.add_subplot(lines, PICTURES_ABREAST, index + 1),
                np.abs(picture).max(),
            )
            low, high = (-reach, reach) if index else (None, None)
            axes.imshow(picture, cmap="gray", vmin=low, vmax=high, interpolation="none")
            axes.set_title(name, size=8)
            axes.set_axis_off()
    return plot


def _thinned(false: Floats, true: Floats) -> tuple[Floats, Floats]:
    """Keep a few hundred steps, evenly spread on a logarithmic axis."""
    if not len(false):
        return false, true
    steps = np.unique(np.searchsorted(false, np.geomspace(1e-4, 1, 300), side="right") - 1)
    steps = steps[false[steps] > 0]
    return false[steps], true[steps]

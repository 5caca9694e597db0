"""Draw a figure once, and keep it as SVG, as PDF and as its numbers."""

import io
import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from kfda_face.base.arrays import Floats
from kfda_face.base.text import printable
from kfda_face.reports.fonts import USUAL_FONT, fonts_for
from kfda_face.reports.tables import Row

WIDTH = 5.4
COLOURS = (
    *("#0b6fa4", "#d95f02", "#1b9e77", "#b5367a", "#5e58a0"),
    *("#a6761d", "#2a9fd6", "#333333", "#66a61e", "#c99700"),
)
# Shapes and dashes tell lines apart where colour is lost. Their numbers share no factor.
MARKERS = "os^DvPX<>*h"
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)), (0, (2, 2)))
MOST_LINES = 30
_PERCENT = FuncFormatter(lambda share, _: f"{100 * share:.4g}%")
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # The browser draws the letters, in any script.
    "svg.hashsalt": "kfda",
    "pdf.fonttype": 42,  # Publishers refuse Type 3.
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "font.sans-serif": [USUAL_FONT, "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a939c",
    "grid.color": "#e6e9ec",
    "legend.frameon": False,
}


@dataclass
class Plot:
    """A figure's numbers, and its files once it is drawn."""

    rows: Sequence[Row]
    svg: str = ""
    pdf: bytes = b""


class Line(NamedTuple):
    """One named curve, perhaps with a standard deviation at each point."""

    name: str
    x: Floats
    y: Floats
    spread: Floats | None = None


@contextmanager
def drawing(plot: Plot, height: float, texts: Iterable[str] = ()) -> Iterator[Figure]:
    """Yield a figure, and then save it in `plot`. texts: users' words, which may need fonts."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # It reports each table that it drops.
    others = [font.name for font in fonts_for("".join(texts))[1:]]
    style: dict[Any, Any] = _STYLE | {"font.family": ["sans-serif", *others]}
    # matplotlib warns of letters that no font has, although the browser draws the SVG's.
    with mpl.rc_context(style), warnings.catch_warnings(action="ignore", category=UserWarning):
        figure = Figure(figsize=(WIDTH, height), layout="constrained")
        yield figure
        svg, pdf, unsaid = io.StringIO(), io.BytesIO(), ("Date", "Creator", "Format", "Type")
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(unsaid))
        figure.set_layout_engine(None)  # Laid out once is enough.
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        plot.svg, plot.pdf = svg.getvalue(), pdf.getvalue()


def line_plot(
    lines: Sequence[Line], across: str, up: str, scale: str = "linear", ticks: Sequence[str] = ()
) -> Plot:
    """Draw shares against something.

    scale: "linear"; "log"; "rate", for steps on a log scale of shares; or "spectrum", for log-log.
    ticks: names for x = 0, 1 and so on, where x is not a quantity.
    """
    spread = any(line.spread is not None for line in lines)
    rows: list[Row] = [["line", across, up, *["standard deviation"] * spread]]
    for name, x, *values in lines:
        places = [ticks[int(place)] for place in x] if ticks else x.tolist()
        columns = (column.tolist() for column in values if column is not None)
        rows += [[name, *cells] for cells in zip(places, *columns, strict=True)]
    plot, lines = Plot(rows), lines[:MOST_LINES]
    names = [label(line.name, 60) for line in lines]
    abreast = max(min(84 // (max(map(len, names)) + 8), 4), 1)
    with drawing(plot, 3.2 + 0.19 * -(-len(lines) // abreast), [*names, *ticks]) as figure:
        axes, drawn = figure.subplots(), []
        for index, (_, x, y, deviation) in enumerate(lines):
            style = mark(index)
            style.update(linestyle=DASHES[index % len(DASHES)], linewidth=1.3)
            if len(x) > 25:
                style["markevery"] = (0.1 * index / len(lines), 0.1)
            drawn += axes.plot(x, y, drawstyle="steps-post" if scale == "rate" else None, **style)
            if deviation is not None:
                axes.vlines(x, y - deviation, y + deviation, style["color"], linewidth=0.7)
        every = np.unique(np.concatenate([line.x for line in lines]))
        if ticks:
            turn: Any = {"rotation": 30, "ha": "right"} if sum(map(len, ticks)) > 50 else {}
            axes.set_xticks(range(len(ticks)), [label(tick, 24) for tick in ticks], **turn)
        elif scale != "linear" and len(every):
            axes.set(xscale="log", yscale="log" if scale == "spectrum" else "linear")
            axes.xaxis.set_major_formatter(_PERCENT if scale == "rate" else "{x:g}")
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.yaxis.set_minor_formatter(NullFormatter())
        else:
            axes.xaxis.set_major_locator(MaxNLocator(integer=bool((every % 1 == 0).all())))
        axes.yaxis.set_major_formatter(_PERCENT)
        axes.set(xlabel=across, ylabel=up)
        axes.set_ylim(top=min(axes.get_ylim()[1], 1 + 0.03 * (1 - axes.get_ylim()[0])))
        axes.grid()
        figure.legend(
            drawn, names, loc="outside lower center", ncols=abreast, fontsize=8, handlelength=3.2
        )
    return plot


def mark(index: int) -> dict[str, Any]:
    """Return the nth colour and shape. Every other shape is hollow."""
    colour, marker = COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]
    fill = "white" if index % 2 else colour
    return {"color": colour, "marker": marker, "markersize": 4.5, "markerfacecolor": fill}


def label(text: str, longest: int) -> str:
    """Return users' text, shortened in the middle if need be."""
    text = printable(text)
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"

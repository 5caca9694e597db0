"""Rows of cells as a terminal table, CSV or LaTeX, with users' text kept as text."""

import io
from collections.abc import Iterable, Iterator, Sequence

from kfda_face.base.text import printable

type Row = Sequence[object]

_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # After \\ these would be read as its arguments.
)


class Bold(str):
    """A cell that LaTeX sets in bold."""


def percent(share: float | None, digits: int = 1) -> str:
    """Return "12.5%", or nothing for None."""
    return "" if share is None else f"{100 * share:.{digits}f}%"


def width_of(text: str) -> int:
    """Return the terminal columns that printable text takes."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(int(wcswidth(text)), 0)


def table_line(row: Row, widths: Sequence[int]) -> str:
    """Pad cells to these widths."""
    cells = zip(map(_shown, row), widths, strict=True)
    return "  ".join(text + " " * (width - width_of(text)) for text, width in cells).rstrip()


def table(rows: Sequence[Row]) -> str:
    """Align rows in columns."""
    columns = zip(*rows, strict=True)
    widths = [max(width_of(_shown(cell)) for cell in column) for column in columns]
    return "\n".join(table_line(row, widths) for row in rows)


def _shown(cell: object) -> str:
    return "-" if cell is None else printable(str(cell))


def csv_lines(rows: Iterable[Row]) -> Iterator[str]:
    """Yield a CSV line for each row as it comes."""
    import csv

    line = io.StringIO()
    writer = csv.writer(line, lineterminator="\n")
    for row in rows:
        writer.writerow(map(_inert, row))
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def csv_text(rows: Iterable[Row]) -> str:
    """Return all the CSV lines."""
    return "".join(csv_lines(rows))


def _inert(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run."""
    if not isinstance(cell, str):
        return cell
    if cell.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{printable(cell)}"
    return printable(cell)


def latex(rows: Sequence[Row], text_columns: int) -> str:
    """Return a booktabs tabular whose first row is the heading."""
    heading, *body = (" & ".join(map(_latex_cell, row)) + r" \\" for row in rows)
    columns = "l" * text_columns + "r" * (len(rows[0]) - text_columns)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", heading, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _latex_cell(cell: object) -> str:
    text = printable(str(cell)).translate(_LATEX)
    return rf"\textbf{{{text}}}" if isinstance(cell, Bold) else text


def latex_document(floats: Iterable[tuple[str, str]]) -> str:
    """Return a document that shows each (.tex or .pdf file, caption), shrunk to fit the page."""
    lines = [
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{booktabs,graphicx}",
        r"\newcommand{\fit}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        r"  \resizebox*{!}{\ifdim\totalheight>.9\textheight.9\textheight\else\totalheight\fi}%",
        r"  {#1}}}",
        r"\begin{document}",
    ]
    for file, caption in floats:
        kind, verb = ("table", "input") if file.endswith(".tex") else ("figure", "includegraphics")
        lines += [
            rf"\begin{{{kind}}}[!htbp]\centering",
            rf"\caption{{{printable(caption).translate(_LATEX)}}}\smallskip",
            rf"\fit{{\{verb}{{{file}}}}}",
            rf"\end{{{kind}}}" + r"\clearpage" * (kind == "figure"),
        ]
    return "\n".join([*lines, r"\end{document}", ""])

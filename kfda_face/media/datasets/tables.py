"""Tables of numbers with a column of labels, as pandas, MATLAB and spreadsheets write them."""

import csv
import os
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np

from kfda_face.base.errors import DataError, suggest
from kfda_face.base.text import person_name, read_text
from kfda_face.media.datasets.arrays import Layout, list_array
from kfda_face.media.datasets.dataset import Dataset

LARGEST_TABLE = 500_000_000
_LABELS = (
    "label",
    "labels",
    "person",
    "subject",
    "identity",
    "class",
    "target",
    "gnd",
    "y",
    "name",
)
_NOT_FEATURES = {"", "id", "index", "unnamed: 0", *_LABELS} - {"y"}
_FORMAT = "Write one sample a line: its numbers, and its label in a column headed 'label'."


def list_table(path: str, layout: Layout) -> Dataset | None:
    """Read a table of samples. None for a list of photos, whatever other columns it has."""
    text = read_text(Path(path), LARGEST_TABLE, DataError)
    lines = {n: s for n, s in enumerate(text.split("\n"), 1) if s.strip(' \t;,"')}
    middle = [*lines.values()][len(lines) // 2] if lines else ""
    delimiter = max(";\t, ", key=lambda mark: sum(map(_is_number, _cells(middle, mark))))
    if sum(map(_is_number, _cells(middle, delimiter))) < 2:
        return None
    if not layout.features and any(_names_a_file(path, s) for s in islice(lines.values(), 20)):
        return None

    rows = {number: _cells(line, delimiter) for number, line in lines.items()}
    rows = _without_titles(path, rows)
    first = next(iter(rows))
    headings = [cell.lower() for cell in rows.pop(first)] if _is_heading(rows) else []
    if len(rows) < 2:
        raise DataError(f"{path} has fewer than two samples.", _FORMAT)
    columns = list(zip(*rows.values(), strict=True))
    label = _label_column(path, headings, columns, layout.variables)
    names = headings or [str(place + 1) for place in range(len(columns))]
    # A running number would give away the labels of a sorted table.
    ignored = [
        place
        for place, cells in enumerate(columns)
        if place != label
        and (_is_text(cells) or _counts_up(cells) or names[place] in _NOT_FEATURES)
    ]
    kept = [place for place in range(len(columns)) if place != label and place not in ignored]
    if not kept:
        raise DataError(f"{path} has no column of features.", _FORMAT)
    try:
        data = np.array([[cell.replace(",", ".") for cell in columns[p]] for p in kept], float).T
    except ValueError:
        line, place = next(
            (n, p) for n, row in rows.items() for p in kept if not _is_number(row[p])
        )
        problem = f"{path}, line {line}, column {place + 1}: {rows[line][place]!r} is not a number."
        raise DataError(problem, "Fill it in, or remove the line.") from None
    dataset = list_array(path, data, _people(columns[label]), layout, by_columns=False)
    if ignored:
        left_out = ", ".join(names[place] or str(place + 1) for place in ignored)
        dataset.notes.append(f"Columns of {path} that are not features were left out: {left_out}.")
    return dataset


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _is_number(cell: str) -> bool:
    """A comma inside a cell is a decimal comma."""
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return "_" not in cell


def _is_text(cells: tuple[str, ...]) -> bool:
    some = cells[:: len(cells) // 9 + 1]
    return sum(map(_is_number, some)) <= len(some) / 2 and not any(map(_is_number, cells))


def _counts_up(cells: tuple[str, ...] | list[str]) -> bool:
    start = int(cells[0]) if cells[0] in ("0", "1") else None
    return start is not None and all(cell == str(n) for n, cell in enumerate(cells, start))


def _names_a_file(path: str, line: str) -> bool:
    bases = (os.path.dirname(path), "")
    cells = (cell for mark in ";\t," for cell in _cells(line, mark) if not _is_number(cell))
    return any(os.path.isfile(os.path.join(b, c.replace("\\", "/"))) for c in cells for b in bases)


def _without_titles(path: str, rows: dict[int, list[str]]) -> dict[int, list[str]]:
    """Drop comments, and titles above the table. Any other line must have all its cells."""
    width = Counter(map(len, rows.values())).most_common(1)[0][0]
    kept: dict[int, list[str]] = {}
    for number, cells in rows.items():
        title = not kept and not any(map(_is_number, cells)) and sum(map(bool, cells)) < width / 2
        if title or (len(cells) != width and "".join(cells[:1]).startswith("#")):
            continue
        if len(cells) != width:
            problem = f"{path}, line {number}, has {len(cells)} cells where others have {width}."
            raise DataError(problem, _FORMAT)
        kept[number] = cells if kept else [cells[0].removeprefix("# "), *cells[1:]]
    if len(kept) < 2:
        raise DataError(f"{path} has fewer than two samples.", _FORMAT)
    return kept


def _is_heading(rows: dict[int, list[str]]) -> bool:
    """Say whether the first row names the columns, which pandas does with 0, 1, 2 and so on."""
    first, second, *_ = rows.values()
    over_numbers = [top for top, cell in zip(first, second, strict=True) if _is_number(cell)]
    numbers = [cell for cell in first if _is_number(cell)]
    return 2 * len(numbers) <= len(over_numbers) or (len(numbers) > 1 and _counts_up(numbers))


def _label_column(
    path: str, headings: list[str], columns: list[tuple[str, ...]], named: tuple[str, ...]
) -> int:
    """Go by the user's word, else by the headings, else by which column repeats names."""
    if named:
        name, places = named[-1].lower(), [str(place + 1) for place in range(len(columns))]
        if name not in headings + places:
            raise DataError(f"{path} has no column '{name}'.", suggest(name, headings or places))
        return headings.index(name) if name in headings else int(name) - 1
    repeating = [place for place, cells in enumerate(columns) if 1 < len(set(cells)) < len(cells)]
    headed = [place for place, heading in enumerate(headings) if heading in _LABELS]
    ends = {0, len(columns) - 1, int(_counts_up(columns[0]))}
    found = (
        [place for place in headed if place in repeating]
        or headed
        or [place for place in repeating if _is_text(columns[place])]
        or [place for place in sorted(ends.intersection(repeating)) if _is_whole(columns[place])]
    )
    if len(found) != 1:
        which = " or ".join(headings[p] if headings else str(p + 1) for p in found)
        raise DataError(
            f"It is not clear which column of {path} holds the labels"
            + (f"; it could be {which}." if found else "."),
            "Head that one alone 'label', or give its name or number as --variables COLUMN.",
        )
    return found[0]


def _is_whole(cells: tuple[str, ...]) -> bool:
    return all(_is_number(cell) and float(cell.replace(",", ".")).is_integer() for cell in cells)


def _people(cells: tuple[str, ...]) -> list[str]:
    """Return the names. numpy writes the label 7 as 7.000000000000000000e+00."""
    if _is_whole(cells) and not all(cell.isdigit() for cell in cells):
        return [f"{float(cell.replace(',', '.')):.15g}" for cell in cells]
    return [person_name(cell) for cell in cells]

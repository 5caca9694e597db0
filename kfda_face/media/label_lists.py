"""Lists of paths and labels, as OpenCV's tutorial and spreadsheets write them."""

import os
from collections.abc import Sequence
from pathlib import Path

from kfda_face.base.errors import DataError
from kfda_face.base.text import person_name, read_text
from kfda_face.media.dataset import Dataset
from kfda_face.media.sources import Source
from kfda_face.media.walking import is_excluded

LARGEST_LIST = 200_000_000
_FORMAT = "Write one image a line, as path;label or path,label."
_HEADINGS = (
    ("path", "filepath", "file", "filename", "imagepath", "image", "photo"),
    ("label", "person", "name", "subject", "identity", "class", "id"),
)


def list_lines(path: str, exclude: Sequence[str]) -> Dataset:
    """Read a list. Its paths start at its own folder, or else at the current one."""
    rows = _rows(path)
    for base in (os.path.dirname(path), ""):
        if any(os.path.isfile(os.path.join(base, file)) for file, _ in rows):
            break
    else:
        raise DataError(
            f"{path} lists no file that exists" + (f", such as {rows[0][0]}." if rows else "."),
            f"{_FORMAT} Paths start at the list's folder.",
        )
    dataset = Dataset()
    for file, label in rows:
        if not is_excluded(file, exclude):
            dataset.add(Source.at(os.path.join(base, file)), label, file)
    if not dataset.sources:
        raise DataError(f"Every file in {path} matches 'exclude'.", "Change that setting.")
    return dataset


def _rows(path: str) -> list[tuple[str, str]]:
    numbered = enumerate(read_text(Path(path), LARGEST_LIST, DataError).split("\n"), 1)
    lines = {n: s for n, s in numbered if s.strip(" \t;,") and not s.startswith(("#", "sep="))}
    first = next(iter(lines.values()), "")
    delimiter = next((d for d in ";\t," if len(_cells(first, d)) > 1), ",")
    columns, width = _columns(_cells(first, delimiter)), 2
    if columns:
        width = len(_cells(lines.pop(next(iter(lines))), delimiter))
    rows = []
    for number, line in lines.items():
        cells = _cells(line, delimiter) + [""] * width
        file, label = (cells[column] for column in columns or (0, 1))
        if not (file and label) or any(cells[width:]):
            raise DataError(
                f"{path}, line {number}, is not a path and a label: {line[:80]!r}.",
                f"{_FORMAT} Quote a cell that holds a '{delimiter}'. Other columns need a first "
                "line of headings that include path and label.",
            )
        rows.append((file.replace("\\", "/"), person_name(label)))
    return rows


def _cells(line: str, delimiter: str) -> list[str]:
    import csv

    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _columns(cells: list[str]) -> list[int]:
    """Return the columns of the path and the label, if these cells are headings."""
    words = ["".join(filter(str.isalpha, cell.lower())) for cell in cells]
    found = [[words.index(word) for word in known if word in words] for known in _HEADINGS]
    return [places[0] for places in found] if all(found) else []

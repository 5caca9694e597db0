"""Lists of paths and labels, as OpenCV's tutorial and spreadsheets write them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from kfda_face.base.errors import DataError
from kfda_face.base.text import person_name, read_text
from kfda_face.media.datasets.dataset import Dataset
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
    text = read_text(Path(path), LARGEST_LIST, DataError)
    delimiter = next((d for d in ";\t," if len(next(_records(path, text, d), (0, []))[1]) > 1), ",")
    records, width = list(_records(path, text, delimiter)), 2
    if columns := _columns(records[0][1]) if records else []:
        width = len(records.pop(0)[1])
    rows = []
    for number, given in records:
        cells = given + [""] * width
        file, label = (cells[column] for column in columns or (0, 1))
        if not (file and label) or any(cells[width:]) or "\n" in file + label:
            shown = delimiter.join(given)[:80]
            raise DataError(
                f"{path}, line {number}, is not a path and a label: {shown!r}.",
                f"{_FORMAT} Quote a cell that holds a '{delimiter}', and close each quote. Other "
                "columns need a first line of headings that include path and label.",
            )
        rows.append((file.replace("\\", "/"), person_name(label)))
    return rows


def _records(path: str, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each record's first line number and cells. A quoted cell may span lines."""
    import csv

    lines, start = text.split("\n"), 0

    def uncommented() -> Iterator[str]:
        for index, line in enumerate(lines):
            yield "" if index == start and line.startswith(("#", "sep=")) else f"{line}\n"

    reader = csv.reader(uncommented(), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cell.strip(" \t;,") for cell in cells):
                yield start + 1, [cell.strip() for cell in cells]
            start = reader.line_num
    except csv.Error as error:
        raise DataError(f"{path}, line {start + 1}, cannot be read: {error}.", _FORMAT) from None


def _columns(cells: list[str]) -> list[int]:
    """Return the columns of the path and the label, if these cells are headings."""
    words = ["".join(filter(str.isalpha, cell.lower())) for cell in cells]
    found = [[words.index(word) for word in known if word in words] for known in _HEADINGS]
    return [places[0] for places in found] if all(found) else []

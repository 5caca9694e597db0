"""Lists of paths and labels, as OpenCV's tutorial and spreadsheets write them."""

import os
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from kfda_face.base.errors import DataError
from kfda_face.base.text import count_of, person_name, some_of
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.datasets.sheets import Sheet, column_headed, looks_like_path
from kfda_face.media.sources import Source
from kfda_face.media.walking import is_excluded

PATH_HEADINGS = ("path", "filepath", "file", "filename", "imagepath", "image", "photo")
LABEL_HEADINGS = (
    *("label", "person", "name", "subject", "identity", "class"),
    *("personid", "subjectid", "id"),
)
MOST_TITLES = 10
_FORMAT = "Write one image a line, as path;label or path,label."


class _Header(NamedTuple):
    """Where a list keeps its paths and labels."""

    line: int = 0  # 0 if there are no headings.
    headings: Sequence[str] = ("path", "label")
    path: int = 0
    label: int = 1


def list_lines(sheet: Sheet, exclude: Sequence[str]) -> Dataset:
    """Read a list. Its paths start at its own folder, or else at the current one."""
    header = _header(sheet)
    padding = [""] * len(header.headings)
    rows = {line: cells + padding for line, cells in sheet.rows.items() if line > header.line}
    files = {line: cells[header.path].replace("\\", "/") for line, cells in rows.items()}
    base = _base(sheet.path, list(files.values()))

    # Titles, totals and repeated headings name no file, and would count as people.
    strays = [
        line
        for line, file in files.items()
        if not looks_like_path(file) and not os.path.isfile(os.path.join(base or "", file))
    ]
    for line in strays:
        del rows[line]
    for line, cells in rows.items():
        _check_row(sheet, line, cells, header)
    if base is None:
        example = f", such as {files[min(rows)]}" if rows else ""
        raise DataError(
            f"{sheet.path} lists no file that exists{example}.",
            f"{_FORMAT} Paths start at the list's folder.",
        )

    kept = [line for line in rows if not is_excluded(files[line], exclude)]
    if not kept:
        raise DataError(f"Every file in {sheet.path} matches 'exclude'.", "Change that setting.")
    dataset = Dataset()
    for line in kept:
        source = Source.at(os.path.join(base, files[line]))
        dataset.add(source, person_name(rows[line][header.label]), files[line])
    for place, heading in enumerate(header.headings):
        if heading and place != header.path:
            dataset.columns[heading] = [rows[line][place] for line in kept]
    if strays:
        dataset.notes.append(stray_notice(sheet, strays))
    return dataset


def stray_notice(sheet: Sheet, lines: Sequence[int]) -> str:
    """Say that these lines were left out for naming no file."""
    shown = some_of([f"line {line} ({' '.join(sheet.rows[line]).strip()[:30]})" for line in lines])
    return f"Left out {count_of(len(lines), 'line')} of {sheet.path} with no file: {shown}."


def _header(sheet: Sheet) -> _Header:
    for line, cells in islice(sheet.rows.items(), MOST_TITLES):
        path = column_headed(cells, PATH_HEADINGS)
        label = column_headed(cells, LABEL_HEADINGS)
        if path is not None and label is not None:
            return _Header(line, cells, path, label)
        if len(cells) > 1 and looks_like_path(cells[0]):
            break
    rows = [cells for cells in sheet.rows.values() if len(cells) > 1]
    if rows and all(looks_like_path(cells[1]) and not looks_like_path(cells[0]) for cells in rows):
        return _Header(headings=("label", "path"), path=1, label=0)
    return _Header()


def _base(path: str, files: Sequence[str]) -> str | None:
    """Return the folder at which the paths start; None if no file is found."""
    for base in (os.path.dirname(path), ""):
        if any(os.path.isfile(os.path.join(base, file)) for file in files):
            return base
    return None


def _check_row(sheet: Sheet, line: int, cells: Sequence[str], header: _Header) -> None:
    label = cells[header.label]
    surplus = cells[len(header.headings) :]
    if not label or any(surplus) or "\n" in cells[header.path] + label:
        shown = sheet.delimiter.join(sheet.rows[line])[:80]
        raise DataError(
            f"{sheet.place(line)}, is not a path and a label: {shown!r}.",
            f"{_FORMAT} Quote a cell that holds a '{sheet.delimiter}', and close each quote. "
            "Other columns need a first line of headings that include path and label.",
        )

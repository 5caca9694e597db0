"""Text in rows and columns, as spreadsheets and programs write it. Every list is read here."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from kfda_face.base.errors import DataError
from kfda_face.base.text import read_text

LARGEST_FILE = 500_000_000
DELIMITERS = ";\t, "
"""In order of preference: beside semicolons or tabs, commas are in names or decimal numbers."""
LINES_TRIED = 50
_COMMENT = re.compile(r"sep=|#(?!\d+[;\t, ]+#\d)")  # "#1,#2" is a pair of rows.

type Rows = dict[int, list[str]]
"""Each row's cells, by the number of its first line."""


@dataclass(frozen=True)
class Sheet:
    """The rows of a file, without the empty ones."""

    path: str
    delimiter: str
    rows: Rows
    comments: Rows  # Lines that start with "#".

    def place(self, line: int) -> str:
        """Return how messages refer to a line."""
        return f"{self.path}, line {line}"


def read_sheet(path: str) -> Sheet:
    """Read a file or a pipe whose cells are parted by semicolons, tabs, commas or spaces."""
    lines = read_text(Path(path), LARGEST_FILE, DataError).split("\n")
    comments = {}
    for index, line in enumerate(lines):
        if _COMMENT.match(line):
            comments[index + 1] = line
            lines[index] = ""
    delimiter = _delimiter(lines)
    rows = dict(_records(path, lines, delimiter))
    commented = {number: _cells(line, delimiter) for number, line in comments.items()}
    return Sheet(path, delimiter, rows, commented)


def number_in(cell: str) -> float | None:
    """Return the number that a cell holds, with a decimal point or comma; None for text."""
    try:
        return None if "_" in cell else float(cell.replace(",", "."))
    except ValueError:
        return None


def is_number(cell: str) -> bool:
    """Say whether a cell holds a number."""
    return number_in(cell) is not None


def looks_like_path(cell: str) -> bool:
    """Say whether a cell has a folder or a file's ending, as a title or "Total" has not."""
    return bool(re.search(r"\S[/\\]\S|\.[^\W\d]\w*$", cell))


def column_headed(headings: Sequence[str], words: Sequence[str]) -> int | None:
    """Return the column of the first of `words` that is a heading, in any case and spacing."""
    plain = ["".join(filter(str.isalnum, heading.lower())) for heading in headings]
    return next((plain.index(word) for word in words if word in plain), None)


def _delimiter(lines: Sequence[str]) -> str:
    """Return the first delimiter that splits at least half of the first lines."""
    tried = list(islice((line for line in lines if line.strip(DELIMITERS)), LINES_TRIED))
    if tried and _has_spaced_decimal_commas(tried[-1]):
        return " "
    for delimiter in DELIMITERS:
        split = sum(len(_cells(line, delimiter)) > 1 for line in tried)
        if 2 * split >= len(tried):
            return delimiter
    return ","


def _has_spaced_decimal_commas(line: str) -> bool:
    cells = line.split(" ")
    decimals = sum(bool(re.fullmatch(r"-?\d+,\d+", cell)) for cell in cells)
    return decimals >= 2 and sum(not is_number(cell) for cell in cells if cell) <= 1


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _records(path: str, lines: Sequence[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each record's first line number and cells. A quoted cell may span lines."""
    ended = (line.strip(" ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            if any(cell.strip(DELIMITERS) for cell in cells):
                yield number, [cell.strip() for cell in cells]
            number = reader.line_num + 1
    except csv.Error as error:
        problem = f"{path}, line {number}, cannot be read: {error}."
        raise DataError(problem, "Close each quote.") from None

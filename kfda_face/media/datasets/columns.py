"""What each column of a table is: the labels, a feature, or metadata that would give them away."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np

from kfda_face.base.arrays import Floats, Indices, numbered
from kfda_face.base.errors import DataError, suggest
from kfda_face.media.datasets.sheets import is_number, number_in

LABEL_HEADINGS = (
    *("label", "labels", "person", "subject", "identity"),
    *("class", "target", "gnd", "y", "name"),
)
METADATA_WORDS = {
    *("id", "index", "idx", "unnamed", "age", "sex", "gender", "race", "ethnicity", "year"),
    *("date", "time", "timestamp", "session", "camera", "fold", "split", *LABEL_HEADINGS),
} - {"y"}
SHORTEST_SERIES = 3
"""Headings that differ only in their digits, as f1, f2 and f3 do, are features from this many."""
FEWEST_ORDERED = 10
"""Fewer numbers than this may rise from row to row by chance."""


@dataclass(frozen=True)
class Column:
    """One column of a table."""

    number: int  # From 1.
    heading: str  # Empty in a table without headings.
    cells: Sequence[str]

    @property
    def name(self) -> str:
        """What messages call it."""
        return self.heading or str(self.number)

    @cached_property
    def values(self) -> Floats:
        """The numbers, with NaN for a cell that holds none."""
        try:
            if "_" not in self.cells[0]:  # Python would read 1_2 as 12.
                return np.array(self.cells, float)
        except ValueError:
            pass
        return np.array([number_in(cell) for cell in self.cells], float)

    @cached_property
    def is_text(self) -> bool:
        """Whether no cell is a number."""
        return not any(map(is_number, self.cells))

    @cached_property
    def is_whole(self) -> bool:
        """Whether every cell is a whole number."""
        return bool((self.values == np.rint(self.values)).all())

    @property
    def repeats(self) -> bool:
        """Whether some cells are equal, but not all."""
        return 1 < len(set(self.cells)) < len(self.cells)

    @property
    def is_serial(self) -> bool:
        """Whether it numbers the rows, in any order, or rises throughout as a time does."""
        if self.is_whole and (np.diff(np.sort(self.values)) == 1).all():
            return True
        return len(self.cells) >= FEWEST_ORDERED and bool((np.diff(self.values) > 0).all())


def columns_named(path: str, columns: Sequence[Column], name: str) -> list[Column]:
    """Return the columns that a user means by a heading, a number, "3..130" or "f*"."""
    wanted = name.lower()
    found = [column for column in columns if column.heading.lower() == wanted]
    ends = re.fullmatch(r"(\d{1,9})(?:\.\.(\d{1,9}))?", name)
    if not found and ends:
        found = list(columns[max(int(ends[1]), 1) - 1 : int(ends[2] or ends[1])])
    found = found or [column for column in columns if fnmatchcase(column.heading.lower(), wanted)]
    if not found:
        remedy = suggest(name, [column.name for column in columns])
        raise DataError(f"{path} has no column '{name}'.", remedy)
    return found


def label_column(path: str, columns: Sequence[Column]) -> Column:
    """Go by the headings, else by which column repeats names or whole numbers."""
    headed = [column for column in columns if column.heading.lower() in LABEL_HEADINGS]
    first = columns[1] if columns[0].is_serial else columns[0]
    found = (
        [column for column in headed if column.repeats]
        or headed
        or [column for column in columns if column.is_text and column.repeats]
        or [column for column in (first, columns[-1]) if column.is_whole and column.repeats]
    )
    if len(found) != 1:
        choices = f"; it could be {' or '.join(column.name for column in found)}" if found else ""
        raise DataError(
            f"It is not clear which column of {path} holds the labels{choices}.",
            "Head that one alone 'label', or give its name or number as --variables COLUMN.",
        )
    return found[0]


def feature_columns(columns: Sequence[Column], people: Sequence[str]) -> list[Column]:
    """Return the columns that measure the face, and not who it is or when it was taken.

    columns: all but the labels. people: each row's person.
    """
    numeric = [column for column in columns if not column.is_text]
    stems = Counter(_stem(column) for column in numeric if column.heading)
    series = [column for column in numeric if stems[_stem(column)] >= SHORTEST_SERIES]
    candidates = series if 2 * len(series) > len(numeric) else numeric
    fractional = 2 * sum(column.is_whole for column in candidates) < len(candidates)
    labels = numbered(people)
    first_rows = np.unique(labels, return_index=True)[1][labels]

    def is_feature(column: Column) -> bool:
        stem = _stem(column)
        if METADATA_WORDS.intersection(re.findall(r"[a-z]+", _words(column.heading))):
            return stems[stem] > 2 * SHORTEST_SERIES
        if stem.strip("#") and stems[stem] >= SHORTEST_SERIES:
            return True
        if not np.ptp(column.values):
            return True  # It gives nothing away, and may be a picture's border.
        whole_among_fractions = fractional and column.is_whole
        return not (whole_among_fractions or column.is_serial or _follows(column, first_rows))

    return [column for column in candidates if is_feature(column)]


def _stem(column: Column) -> str:
    return re.sub(r"\d+", "#", column.heading)


def _words(heading: str) -> str:
    """Return "subject id" for "subjectID"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()


def _follows(column: Column, first_rows: Indices) -> bool:
    """Say whether a column differs between people, but never between one person's rows.

    first_rows: for each row, the first row of its person.
    """
    later = first_rows != np.arange(len(first_rows))
    values = column.values
    return bool(later.any() and np.ptp(values[later]) and (values == values[first_rows]).all())

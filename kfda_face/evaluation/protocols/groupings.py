"""Sort samples or pairs into groups by a column of their list, as `--by` asks."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kfda_face.base.arrays import Indices
from kfda_face.base.errors import SettingError, suggest
from kfda_face.base.text import person_name
from kfda_face.media.datasets.sheets import is_number, number_in
from kfda_face.media.walking import natural_key

EMPTY = "(empty)"
MISSING = ("na", "n/a", "#n/a", "nan", "null", "none")
"""How R, pandas and spreadsheets write a number that is not known."""
MOST_GROUPS = 1000

type Columns = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Grouping:
    """A column, and for numbers perhaps the values at which a new group starts."""

    column: str
    cuts: tuple[float, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Grouping:
        """Read "sex" or "age=3,13,20"."""
        column, equals, values = text.partition("=")
        cuts = [number_in(value) for value in values.split(",")] if equals else []
        numbers = {cut for cut in cuts if cut is not None and np.isfinite(cut)}
        if len(numbers) < len(cuts):
            remedy = "Give a column, or one with the numbers that start its groups: age=3,13,20."
            raise SettingError(f"--by cannot be '{text}'.", remedy)
        return cls(column.strip(), tuple(sorted(numbers)))

    @classmethod
    def parse_all(cls, texts: Sequence[str]) -> list[Grouping]:
        """Read several. Results hold their groups by column, so each column comes once."""
        by_column: dict[str, Grouping] = {}
        for grouping in map(cls.parse, texts):
            if by_column.setdefault(grouping.column, grouping) != grouping:
                problem = f"--by splits '{grouping.column}' in two ways."
                raise SettingError(problem, "Give each column once, with all of its numbers.")
        return list(by_column.values())

    def is_in(self, columns: Columns) -> bool:
        """Say whether one of these columns has the heading, in any case."""
        return self._heading(columns) is not None

    def groups(self, columns: Columns, members: Indices) -> dict[str, Indices]:
        """Return the rows of `members` that are in each group, in the groups' natural order.

        members: (rows, 1) or (rows, 2), indices into the column. A pair whose photos are of two
        groups is in a third, such as "f / m".
        """
        names, places = self._places(self._cells(columns))
        rows = defaultdict(list)
        for row, own in enumerate(places[members].tolist()):
            rows[tuple(sorted(set(own)))].append(row)
        if len(rows) > MOST_GROUPS:
            raise SettingError(
                f"--by {self.column} makes {len(rows):,} groups, and the most is {MOST_GROUPS:,}.",
                f"Put numbers into ranges, as in --by {self.column}=3,13,20.",
            )
        keys = sorted(rows, key=lambda key: (len(key), key))
        return {" / ".join(names[place] for place in key): np.array(rows[key]) for key in keys}

    def _heading(self, columns: Columns) -> str | None:
        wanted = person_name(self.column).casefold()
        return next((name for name in columns if person_name(name).casefold() == wanted), None)

    def _cells(self, columns: Columns) -> list[str]:
        heading = self._heading(columns)
        if heading is None:
            remedy = "Give a list with a first line of headings, such as path,label,age."
            remedy = suggest(self.column, list(columns)) if len(columns) > 1 else remedy
            raise SettingError(f"The data set has no column '{self.column}'.", remedy)
        cells = [person_name(cell) for cell in columns[heading]]
        known = ["" if cell.lower() in MISSING else cell for cell in cells]
        # Among words, NA may be a place and None an answer.
        numeric = self.cuts or all(is_number(cell) for cell in known if cell)
        return known if numeric else cells

    def _places(self, cells: Sequence[str]) -> tuple[list[str], Indices]:
        """Return the groups' names in order, and each cell's place among them."""
        numbers = {cell: number_in(cell) for cell in set(cells) if cell}
        values = {cell: n for cell, n in numbers.items() if n is not None and np.isfinite(n)}
        if self.cuts:
            for cell in sorted(numbers.keys() - values.keys()):
                problem = f"The column '{self.column}' holds '{cell}', which is not a number."
                raise SettingError(problem, "Correct it or leave it empty, or give no ranges.")
            names = self._ranges()
            group_of = {cell: names[bisect_right(self.cuts, n)] for cell, n in values.items()}
        elif len(values) == len(numbers):
            group_of = {cell: f"{number:.15g}" for cell, number in values.items()}
            names = sorted(set(group_of.values()), key=float)
        else:  # "Female" and "female" are one group, under the more usual spelling.
            usual: dict[str, str] = {}
            for cell, _ in Counter(sorted(cells)).most_common():
                usual.setdefault(cell.casefold(), cell)
            group_of = {cell: usual[cell.casefold()] for cell in numbers}
            names = sorted(set(group_of.values()), key=natural_key)
        place_of = {name: place for place, name in enumerate(names)}
        places = [place_of[group_of[cell]] if cell else len(names) for cell in cells]
        return [*names, EMPTY], np.array(places, np.intp)

    def _ranges(self) -> list[str]:
        middle = [f"{low:g} to under {high:g}" for low, high in pairwise(self.cuts)]
        return [f"under {self.cuts[0]:g}", *middle, f"{self.cuts[-1]:g} and over"]

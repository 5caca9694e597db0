"""Tables of numbers with a column of labels, as pandas, MATLAB and spreadsheets write them."""

import os
from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np

from kfda_face.base.arrays import Floats
from kfda_face.base.errors import DataError
from kfda_face.base.text import person_name, some_of
from kfda_face.media.datasets.arrays import Layout, list_array
from kfda_face.media.datasets.columns import Column, columns_named, feature_columns, label_column
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.datasets.sheets import Rows, Sheet, is_number, looks_like_path

SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")
"""What spreadsheets call a last row that is no sample."""
FEWEST_FEATURES = 8
"""A list of photos with this many columns of numbers may be meant as a table of features."""
_FORMAT = "Write one sample a line: its numbers, and its label in a column headed 'label'."


class Table:
    """A sheet's columns, without its titles and totals."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.notes: list[str] = []
        rows = _full_rows(sheet)
        headings = rows.pop(min(rows)) if _is_heading(rows) else None
        while rows and (summary := _summary_in(rows[max(rows)])):
            self.notes.append(f"{sheet.place(max(rows))}, '{summary}', was left out as no sample.")
            del rows[max(rows)]
        rows = {line: cells for line, cells in rows.items() if cells != headings}
        if len(rows) < 2:
            raise DataError(f"{sheet.path} has fewer than two samples.", _FORMAT)
        self.lines = list(rows)
        self.columns = [
            Column(place + 1, headings[place] if headings else "", cells)
            for place, cells in enumerate(zip(*rows.values(), strict=True))
            if any(cells)
        ]

    @property
    def paths(self) -> Column | None:
        """The first column of file names, if there is one."""
        return next((own for own in self.columns if all(map(looks_like_path, own.cells))), None)

    def numbers(self, columns: Sequence[Column]) -> Floats:
        """Return these columns as (rows, columns)."""
        if not columns:
            raise DataError(f"{self.sheet.path} has no column of features.", _FORMAT)
        values = np.column_stack([column.values for column in columns])
        for row, place in np.argwhere(np.isnan(values)).tolist():
            column = columns[place]
            if not is_number(column.cells[row]):
                where = f"{self.sheet.place(self.lines[row])}, column {column.number}"
                problem = f"{where}: {column.cells[row]!r} is not a number."
                raise DataError(problem, "Fill it in, or remove the line.")
        return values

    def others(self, used: Sequence[Column]) -> list[Column]:
        """Return the columns that are not among `used`."""
        numbers = {column.number for column in used}
        return [column for column in self.columns if column.number not in numbers]

    def left_out_notice(self, columns: Sequence[Column]) -> str:
        """Say that these columns were not taken for features."""
        names = some_of([column.name for column in columns], 12)
        return f"Columns of {self.sheet.path} that are not features were left out: {names}."


def is_table(sheet: Sheet, layout: Layout) -> bool:
    """Say whether a sheet holds numbers. A list of photos does not, whatever its other columns."""
    if _numbers_in_a_row(sheet) < 2:
        return False
    first_rows = islice(sheet.rows.values(), 20)
    return layout.features or not any(_names_a_file(sheet, cells) for cells in first_rows)


def unused_features(sheet: Sheet) -> list[str]:
    """Return a notice if a sheet that was read as a list of photos seems to hold features too."""
    count = _numbers_in_a_row(sheet)
    if count < FEWEST_FEATURES:
        return []
    notice = (
        f"{sheet.path} was read as a list of photos, so its {count:,} columns of numbers are not "
        "the features. To score them instead, give `evaluate` --descriptor features."
    )
    return [notice]


def list_table(sheet: Sheet, layout: Layout) -> Dataset:
    """Read a table of samples. Of `layout.variables`, the last is the labels, the rest features."""
    table = Table(sheet)
    named = [columns_named(sheet.path, table.columns, name) for name in layout.variables]
    if named and len(named[-1]) > 1:
        problem = f"'{layout.variables[-1]}' is several columns of {sheet.path}."
        raise DataError(problem, "End --variables with the one column of labels, as in 'f*,label'.")
    label = named[-1][0] if named else label_column(sheet.path, table.columns)
    people = _people(label)
    features = table.others([label])
    by_name = {column.name: column for column in features}
    if layout.feature_columns and by_name.keys() >= set(layout.feature_columns):
        features = [by_name[name] for name in layout.feature_columns]
    elif len(named) > 1:
        chosen = {column.number for columns in named[:-1] for column in columns}
        features = [column for column in features if column.number in chosen]
    else:
        features = feature_columns(features, people)

    dataset = list_array(sheet.path, table.numbers(features), people, layout, by_columns=False)
    dataset.columns = {column.name: list(column.cells) for column in table.others(features)}
    if len(by_name) == len(table.columns) - 1:  # No heading is repeated.
        dataset.feature_columns = tuple(column.name for column in features)
    if table.paths and not table.paths.repeats:
        dataset.short_names = [cell.replace("\\", "/") for cell in table.paths.cells]
    dataset.notes += table.notes
    left_out = table.others([label, *features])
    if left_out and len(named) < 2:
        remedy = "To choose, give --variables FEATURES,LABELS, as in 'f*,label' or 3..130,1."
        dataset.notes.append(f"{table.left_out_notice(left_out)} {remedy}")
    return dataset


def _numbers_in_a_row(sheet: Sheet) -> int:
    rows = list(sheet.rows.values())
    return sum(map(is_number, rows[len(rows) // 2])) if rows else 0


def _names_a_file(sheet: Sheet, cells: Sequence[str]) -> bool:
    files = [cell.replace("\\", "/") for cell in cells if not is_number(cell)]
    bases = (os.path.dirname(sheet.path), "")
    return any(os.path.isfile(os.path.join(base, file)) for file in files for base in bases)


def _full_rows(sheet: Sheet) -> Rows:
    """Drop comments, and titles above the table. Any other line must have all its cells."""
    widths = Counter(map(len, sheet.rows.values()))
    width = max(widths, key=widths.__getitem__, default=0)
    # numpy writes its headings as a comment.
    commented = {line: cells for line, cells in sheet.comments.items() if len(cells) == width}
    kept: Rows = {}
    for line, cells in sorted((sheet.rows | commented).items()):
        sparse = sum(map(bool, cells)) < max(width / 2, 2)
        if not kept and sparse and not any(map(is_number, cells)):
            continue
        if len(cells) != width and not _summary_in(cells):
            problem = f"{sheet.place(line)}, has {len(cells)} cells where others have {width}."
            raise DataError(problem, _FORMAT)
        if len(cells) == width:
            kept[line] = cells if kept else [cells[0].removeprefix("# "), *cells[1:]]
    if len(kept) < 2:
        raise DataError(f"{sheet.path} has fewer than two samples.", _FORMAT)
    return kept


def _summary_in(cells: Sequence[str]) -> str | None:
    return next((cell for cell in cells if cell.lower().rstrip(":") in SUMMARIES), None)


def _is_heading(rows: Rows) -> bool:
    """Say whether the first row names the columns, which pandas does with 0, 1, 2 and so on."""
    first, second, *_ = rows.values()
    numbers = [cell for cell in first if is_number(cell)]
    if 2 * len(numbers) <= sum(map(is_number, second)):
        return True
    counting = [str(number) for number in range(len(numbers) + 1)]
    return len(numbers) > 1 and numbers in (counting[:-1], counting[1:])


def _people(label: Column) -> list[str]:
    """Return the names. numpy writes the label 7 as 7.000000000000000000e+00."""
    if label.is_whole and not all(cell.isdigit() for cell in label.cells):
        return [f"{value:.15g}" for value in label.values]
    return [person_name(cell) for cell in label.cells]

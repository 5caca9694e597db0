"""Lists of matched and mismatched pairs: two paths a line, or in the form of LFW's pairs.txt."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from kfda_face.base.arrays import Indices, Mask
from kfda_face.base.errors import DataError
from kfda_face.base.text import count_of, person_name
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.datasets.lists import MOST_TITLES, stray_notice
from kfda_face.media.datasets.matching import samples_named
from kfda_face.media.datasets.sheets import (
    Sheet,
    column_headed,
    looks_like_path,
    number_in,
    read_sheet,
)
from kfda_face.media.walking import natural_key

FOLDS = 10
"""Pairs that come without folds are dealt into this many."""
SAME_HEADINGS = ("same", "issame", "sameperson", "match", "ismatch", "genuine", "label", "target")
_SAME = ("true", "yes", "y", "same", "match")
_DIFFERENT = ("false", "no", "n", "different", "mismatch")
_PLAIN_FORMAT = "Write a pair a line, as path,path,same or path,path,same,fold; same is 1 or 0."
_LFW_FORMAT = (
    "As in LFW, write the number of folds and of matched pairs in each, then a pair a line: "
    "'name i j' or 'name i other j', with tabs between."
)


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs of samples, fold by fold."""

    samples: Indices  # (pairs, 2)
    same: Mask
    fold: Indices  # From 0, ascending.
    columns: dict[str, list[str]] = field(default_factory=dict)  # The file's others, by heading.


def read_pairs(path: str, dataset: Dataset) -> tuple[Dataset, Pairs]:
    """Return the part of a data set that the pairs use, and the pairs as indices into that."""
    sheet = read_sheet(path)
    first_rows = islice(sheet.rows.values(), MOST_TITLES)
    plain = any(len(_path_columns(cells)) == 2 for cells in first_rows)
    pairs = _plain_pairs(sheet, dataset) if plain else _lfw_pairs(sheet, dataset)
    used, places = np.unique(pairs.samples, return_inverse=True)
    return dataset.only(used.tolist()), replace(pairs, samples=places.reshape(-1, 2))


def _path_columns(cells: Sequence[str]) -> list[int]:
    paths = (place for place, cell in enumerate(cells) if looks_like_path(cell) or _is_row(cell))
    return list(islice(paths, 2))


def _is_row(cell: str) -> bool:
    return bool(re.fullmatch(r"#\d+", cell))


def _plain_pairs(sheet: Sheet, dataset: Dataset) -> Pairs:
    start = next(line for line, cells in sheet.rows.items() if len(_path_columns(cells)) == 2)
    left, right = _path_columns(sheet.rows[start])
    above = [cells for line, cells in sheet.rows.items() if line < start]
    headings = above[-1] if above and len(above[-1]) > right else []
    rest = [place for place in range(5) if place not in (left, right)]
    same_column = column_headed(headings, SAME_HEADINGS)
    fold_column = column_headed(headings, ("fold", "split"))
    if same_column is None:
        same_column, fold_column = rest[:2]

    padding = [""] * max(len(headings), 5)
    rows = {line: cells + padding for line, cells in sheet.rows.items() if line >= start}
    strays = [line for line, cells in rows.items() if not _path_columns(cells)]
    if strays:
        dataset.notes.append(stray_notice(sheet, strays))
        rows = {line: cells for line, cells in rows.items() if _path_columns(cells)}

    files = [cells[place] for cells in rows.values() for place in (left, right)]
    samples = _samples(sheet, np.repeat(list(rows), 2).tolist(), files, dataset).reshape(-1, 2)
    same = np.array([_is_same(sheet.place(n), cells[same_column]) for n, cells in rows.items()])
    named = {} if fold_column is None else {n: cells[fold_column] for n, cells in rows.items()}
    given = _given_folds(sheet, named) if any(named.values()) else None
    kept = np.flatnonzero(~_says_nothing_new(samples, same))
    if len(kept) < len(rows):
        dataset.notes.append(f"Left out {_idle_pairs(sheet, len(rows) - len(kept))}.")
    samples = samples[kept]
    same = same[kept]

    by_name = _by_name(dataset, samples)
    fold = (
        _dealt(by_name, same) if given is None else np.unique(given[kept], return_inverse=True)[1]
    )
    last = fold.max(initial=0)
    if last < 1 or any(len(set(same[fold != k])) < 2 for k in range(last + 1)):
        raise DataError(
            f"{sheet.path} has too few pairs to set a threshold on some and score the others.",
            "Give at least two folds with matched pairs, and two with mismatched pairs. "
            "A repeated pair, or a photo with itself, does not count.",
        )
    people = np.array(dataset.people)[samples]
    contrary = int(np.count_nonzero((people[:, 0] == people[:, 1]) != same))
    if contrary:
        counted = count_of(contrary, "pair")
        dataset.notes.append(f"{sheet.path} is followed, though {counted} contradict the names.")

    order = by_name[np.argsort(fold[by_name], kind="stable")]
    table = list(rows.values())
    columns = {
        heading: [table[row][place] for row in kept[order]]
        for place, heading in enumerate(headings)
        if heading and place not in (left, right)
    }
    return Pairs(samples[order], same[order], fold[order], columns)


def _says_nothing_new(samples: Indices, same: Mask) -> Mask:
    """Mark each pair of a photo with itself, and each that an earlier line has in either order.

    The first kind always matches. The second would set the threshold that it is scored at.
    """
    claims = np.column_stack([np.sort(samples, axis=1), same])
    repeats = np.ones(len(claims), bool)
    repeats[np.unique(claims, axis=0, return_index=True)[1]] = False
    idle: Mask = repeats | (samples[:, 0] == samples[:, 1])
    return idle


def _idle_pairs(sheet: Sheet, count: int) -> str:
    return f"{count_of(count, 'line')} of {sheet.path} with a repeated pair, or one photo twice"


def _samples(sheet: Sheet, lines: Sequence[int], files: Sequence[str], dataset: Dataset) -> Indices:
    found = samples_named(files, dataset, os.path.dirname(sheet.path))
    for line, file, samples in zip(lines, files, found, strict=True):
        if not samples or len({dataset.people[sample] for sample in samples}) > 1:
            raise DataError(
                f"{sheet.place(line)}: '{file}' is not one sample of the data set.",
                f"Write its path as in {dataset.short_names[0]}.",
            )
    return np.array([samples[0] for samples in found])


def _is_same(place: str, cell: str) -> bool:
    if number_in(cell) in (1, 0, -1):
        return number_in(cell) == 1
    if cell.lower() not in (*_SAME, *_DIFFERENT):
        raise DataError(f"{place}: '{cell}' does not say whether the pair matches.", _PLAIN_FORMAT)
    return cell.lower() in _SAME


def _given_folds(sheet: Sheet, named: dict[int, str]) -> Indices:
    for line, name in named.items():
        if not name:
            raise DataError(f"{sheet.place(line)}, has no fold.", "Give every pair one, or none.")
    numbers = {name: k for k, name in enumerate(sorted(set(named.values()), key=natural_key))}
    return np.array([numbers[name] for name in named.values()])


def _by_name(dataset: Dataset, samples: Indices) -> Indices:
    """Return the pairs in order of name, so that the order of the lines cannot matter."""
    keys = list(zip(map(natural_key, dataset.people), dataset.short_names, strict=True))
    order = sorted(range(len(samples)), key=lambda row: [keys[i] for i in samples[row]])
    return np.array(order, np.intp)


def _dealt(order: Indices, same: Mask) -> Indices:
    """Cut each kind of pair into equal folds in this order, which keeps a person's together."""
    kinds = (order[same[order]], order[~same[order]])
    count = min(FOLDS, *map(len, kinds))
    fold = np.zeros(len(same), np.intp)
    for rows in kinds:
        fold[rows] = np.arange(len(rows)) * count // max(len(rows), 1)
    return fold


def _lfw_pairs(sheet: Sheet, dataset: Dataset) -> Pairs:
    lines = {line: [cell for cell in cells if cell] for line, cells in sheet.rows.items()}
    header = " ".join(lines.pop(min(lines))).split() if lines else []
    if len(header) != 2 or not all(map(_is_count, header)) or int(header[0]) < 2:
        problem = f"{sheet.path} does not start with two paths, or with a number of folds over 1."
        raise DataError(problem, f"{_PLAIN_FORMAT} {_LFW_FORMAT}")
    folds, each = map(int, header)
    if not each or len(lines) != 2 * folds * each:
        raise DataError(
            f"{sheet.path} has {len(lines):,} pairs, where its first line promises "
            f"{2 * folds * each:,}.",
            f"Each of the {folds} folds needs {each} matched and {each} mismatched pairs.",
        )
    photos = _by_number(dataset)
    found = np.array([_pair(sheet.place(line), cells, photos) for line, cells in lines.items()])
    same = np.array([dataset.people[a] == dataset.people[b] for a, b in found])
    fold = np.arange(len(found)) // (2 * each)
    uneven = np.flatnonzero(np.bincount(fold, same) != each)
    if uneven.size:
        raise DataError(
            f"In {sheet.path}, fold {uneven[0] + 1} is not {each} matched and {each} mismatched "
            "pairs.",
            "List the pairs fold by fold.",
        )
    idle = int(np.count_nonzero(_says_nothing_new(found, same)))
    if idle:  # The form fixes each fold's size, and published figures count these.
        dataset.notes.append(f"Kept {_idle_pairs(sheet, idle)}.")
    return Pairs(found, same, fold)


def _is_count(cell: str) -> bool:
    return cell.isdecimal() and len(cell) < 10


def _by_number(dataset: Dataset) -> dict[tuple[str, int], list[int]]:
    """Index files by person and the number that ends their name, and rows by their turn."""
    photos: dict[tuple[str, int], list[int]] = {}
    turns: Counter[str] = Counter()
    for index, (source, person) in enumerate(zip(dataset.sources, dataset.people, strict=True)):
        turns[person] += 1
        if source.path is None:
            photos[person, turns[person]] = [index]
        elif ending := re.search(r"\d+$", os.path.splitext(source.path)[0]):
            photos.setdefault((person, int(ending[0])), []).append(index)
    return photos


def _pair(place: str, cells: list[str], photos: dict[tuple[str, int], list[int]]) -> list[int]:
    cells = [*cells[:2], cells[0], cells[2]] if len(cells) == 3 else cells
    if len(cells) != 4 or not all(map(_is_count, cells[1::2])):
        raise DataError(f"{place}, is not a pair.", _LFW_FORMAT)
    pair = []
    for name, number in zip(cells[::2], map(int, cells[1::2]), strict=True):
        if len(files := photos.get((person_name(name), number), [])) != 1:
            raise DataError(
                f"{place}: {name} has {len(files) or 'no'} photos numbered {number}.",
                f"It needs one, named like {name}/{name}_{number:04}.jpg.",
            )
        pair += files
    return pair

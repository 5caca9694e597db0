"""Lists of matched and mismatched pairs, in the form of LFW's pairs.txt."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kfda_face.base.arrays import Indices, Mask
from kfda_face.base.errors import DataError
from kfda_face.base.text import person_name, read_text
from kfda_face.media.datasets.dataset import Dataset

LARGEST_FILE = 200_000_000
_FORMAT = (
    "Write the number of folds and of matched pairs in each, then a pair a line: 'name i j' or "
    "'name i other j', with tabs between."
)


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs of samples, in folds."""

    samples: Indices  # (pairs, 2)
    same: Mask
    fold: Indices


def read_pairs(path: str, dataset: Dataset) -> tuple[Dataset, Pairs]:
    """Return the part of a data set that the pairs use, and the pairs as indices into that."""
    numbered = enumerate(read_text(Path(path), LARGEST_FILE, DataError).split("\n"), 1)
    lines = {n: cells for n, line in numbered if (cells := _cells(line)) and line[0] != "#"}
    header = lines.pop(min(lines)) if lines else []
    if len(header) != 2 or not all(map(_is_count, header)) or int(header[0]) < 2:
        problem = f"{path} does not start with a number of folds, 2 or more, and of pairs."
        raise DataError(problem, _FORMAT)
    folds, each = map(int, header)
    if not each or len(lines) != 2 * folds * each:
        raise DataError(
            f"{path} has {len(lines):,} pairs, where its first line promises {2 * folds * each:,}.",
            f"Each of the {folds} folds needs {each} matched and {each} mismatched pairs.",
        )
    photos = _by_number(dataset)
    found = np.array([_pair(f"{path}, line {n}", cells, photos) for n, cells in lines.items()])
    used, places = np.unique(found, return_inverse=True)
    same = np.array([dataset.people[a] == dataset.people[b] for a, b in found])
    fold = np.arange(len(found)) // (2 * each)
    if (uneven := np.flatnonzero(np.bincount(fold, same) != each)).size:
        raise DataError(
            f"In {path}, fold {uneven[0] + 1} is not {each} matched and {each} mismatched pairs.",
            "List the pairs fold by fold.",
        )
    return dataset.only(used.tolist()), Pairs(places.reshape(-1, 2), same, fold)


def _cells(line: str) -> list[str]:
    """Split at tabs if there are any, so that a name may hold spaces."""
    cells = line.split("\t") if "\t" in line else re.split(r"[\s,;]+", line)
    return [cell.strip() for cell in cells if cell.strip()]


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
        raise DataError(f"{place}, is not a pair.", _FORMAT)
    pair = []
    for name, number in zip(cells[::2], map(int, cells[1::2]), strict=True):
        if len(files := photos.get((person_name(name), number), [])) != 1:
            raise DataError(
                f"{place}: {name} has {len(files) or 'no'} photos numbered {number}.",
                f"It needs one, named like {name}/{name}_{number:04}.jpg.",
            )
        pair += files
    return pair

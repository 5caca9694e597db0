"""A user's own vectors for the samples of a data set, in a file that names each one's photo."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kfda_face.base.arrays import Floats
from kfda_face.base.errors import DataError
from kfda_face.base.text import count_of, some_of
from kfda_face.media.datasets.arrays import LARGEST_FEATURE
from kfda_face.media.datasets.columns import feature_columns
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.datasets.matching import is_moved, samples_named
from kfda_face.media.datasets.matlab import mat_variables, npz_variables
from kfda_face.media.datasets.sheets import looks_like_path, read_sheet
from kfda_face.media.datasets.tables import Table

_FORMAT = "Give a row for each photo: its path, then its numbers."


def with_features(dataset: Dataset, path: str) -> Dataset:
    """Return the same samples, with their vectors from a CSV, .npz or .mat file."""
    if not os.path.isfile(path):
        raise DataError(f"There is no file {path}.", "Check the setting 'features'.")
    read = _from_arrays if path.lower().endswith((".mat", ".npz")) else _from_table
    vectors, notes = read(dataset, path)
    usable = (np.abs(vectors) <= LARGEST_FEATURE).all(axis=1)
    if not usable.all():
        file = dataset.short_names[usable.argmin()]
        problem = f"In {path}, the vector of {file} has a value that is not finite, or over 1e30."
        raise DataError(problem, "Fill it in, or exclude the photo.")
    return replace(dataset, vectors=vectors, notes=dataset.notes + notes)


def _from_table(dataset: Dataset, path: str) -> tuple[Floats, list[str]]:
    table = Table(read_sheet(path))
    if table.paths is None:
        raise DataError(f"{path} has no column in which every cell is a path.", _FORMAT)
    rows, notes = _rows_of(dataset, path, table.paths.cells)
    people = list(table.paths.cells)  # A row of no sample counts as a person of its own.
    for row, person in zip(rows, dataset.people, strict=True):
        people[row] = person
    features = feature_columns(table.others([table.paths]), people)
    left_out = table.others([table.paths, *features])
    if left_out:
        notes.append(table.left_out_notice(left_out))
    return table.numbers(features)[rows], table.notes + notes


def _from_arrays(dataset: Dataset, path: str) -> tuple[Floats, list[str]]:
    read = mat_variables if path.lower().endswith(".mat") else npz_variables
    arrays = read(path).values()
    texts = [own.astype(str) for own in arrays if own.ndim == 1 and own.dtype.kind in "US"]
    lists = [[cell.strip() for cell in own.tolist()] for own in texts]
    lists = [own for own in lists if all(map(looks_like_path, own))]
    matrices = [own for own in arrays if own.ndim == 2 and own.dtype.kind in "biuf"]
    if len(lists) != 1 or len(matrices) != 1 or len(lists[0]) not in matrices[0].shape:
        raise DataError(
            f"{path} does not hold one array of N paths and one matrix of N vectors.",
            "Save just those, as with numpy.savez(file, paths=paths, vectors=vectors).",
        )
    matrix = matrices[0] if len(matrices[0]) == len(lists[0]) else matrices[0].T
    rows, notes = _rows_of(dataset, path, lists[0])
    return np.asarray(matrix[rows], np.float64), notes


def _rows_of(dataset: Dataset, path: str, files: Sequence[str]) -> tuple[list[int], list[str]]:
    """Return each sample's row, and any notice. Rows of other photos are passed over."""
    if any(sample.region for sample in dataset.samples):
        problem = f"{path} names whole photos, but the samples are faces tagged in photos."
        raise DataError(problem, "Use a folder of people, or a list.")
    rows: dict[int, int] = {}
    for row, samples in enumerate(samples_named(files, dataset, os.path.dirname(path))):
        for sample in samples:
            if rows.setdefault(sample, row) != row:
                raise DataError(f"{path} has two rows for {files[row]}.", "Keep one.")
    missing = [name for sample, name in enumerate(dataset.short_names) if sample not in rows]
    if missing:
        raise DataError(
            f"{path} has no row for {count_of(len(missing), 'photo')}: {some_of(missing, 3)}.",
            "Add them or --exclude them, so that every config is scored on the same photos. "
            "A row whose path is another existing picture does not count.",
        )
    ordered = [rows[sample] for sample in range(len(dataset.people))]
    for row, photo in zip(ordered, dataset.sources, strict=True):
        if is_moved(files[row], photo):
            notice = f"{path} has other first folders: {files[row]} was taken for {photo.file}."
            return ordered, [notice]
    return ordered, []

"""Open labelled data: a folder, a list of paths and labels, or a fea/gnd .mat file."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kfda_face.errors import DataError
from kfda_face.faces.folders import LAYOUT, is_excluded, list_folder
from kfda_face.faces.images import SHORTEST_SIDE, is_image
from kfda_face.faces.listing import Listing
from kfda_face.faces.scanning import Source
from kfda_face.text import person_name, read_text

LARGEST_LIST = 200_000_000
_LIST_FORMAT = "Write one image a line, as path;label or path,label."
_HEADINGS = ("label", "person", "name", "subject", "class", "id", "identity")


def list_faces(faces: str | os.PathLike[str], exclude: Sequence[str]) -> Listing:
    """List whichever kind of data `faces` is."""
    path = os.fspath(faces)
    if os.path.isdir(path):
        return list_folder(path, exclude)
    if not os.path.isfile(path):
        raise DataError(f"There is no folder or file {path}.", "Check the path.")
    if path.lower().endswith(".mat"):
        return _list_matrix(path)
    if is_image(path):
        raise DataError(f"{path} is a single image.", LAYOUT)
    return _list_lines(path, exclude)


def read_mat(path: str, *names: str) -> list[Any]:
    """Return the named numeric arrays of a MATLAB file."""
    from scipy.io import loadmat

    try:
        variables = loadmat(path, variable_names=names)
    except Exception as error:  # scipy's reader fails with many kinds of exception.
        raise DataError(f"Cannot read {path}: {error}.", "Save it in MATLAB with -v7.") from None
    for name in names:
        value = variables.get(name)
        numeric = isinstance(value, np.ndarray) and value.dtype.kind in "iuf"
        if not (numeric and np.isfinite(variables[name]).all()):
            remedy = f"It must hold {' and '.join(names)} as full arrays of finite numbers."
            raise DataError(f"{path} has no usable '{name}'.", remedy)
    return [variables[name] for name in names]


def _list_matrix(path: str) -> Listing:
    rows, labels = read_mat(path, "fea", "gnd")
    side = math.isqrt(rows.shape[-1])
    if rows.shape != (labels.size, side * side) or side < SHORTEST_SIDE or not labels.size:
        raise DataError(
            f"In {path}, 'fea' is {rows.shape} and 'gnd' has {labels.size} labels.",
            "Give one square, column-major image a row. For other vectors, use the estimator.",
        )
    rows = rows.astype(np.float32)
    rows -= min(rows.min(), 0)
    if not 1 < rows.max() <= 255:
        rows *= 255 / max(rows.max(), 1e-30)
    listing = Listing()
    for number, (row, label) in enumerate(zip(rows, labels.ravel().tolist(), strict=True), 1):
        source = Source(f"{path}#{number}", pixels=row.reshape(side, side).T.copy())
        listing.add(source, f"{label:.15g}", f"#{number}")
    return listing


def _list_lines(path: str, exclude: Sequence[str]) -> Listing:
    rows = _rows(path)
    if rows and rows[0][1].lower() in _HEADINGS and not os.path.splitext(rows[0][0])[1]:
        del rows[0]
    # Paths start at the list, unless only the current folder has them, as OpenCV's lists expect.
    for base in (os.path.dirname(path), ""):
        if any(os.path.isfile(os.path.join(base, file)) for file, _ in rows):
            break
    else:
        raise DataError(
            f"{path} lists no file that exists" + (f", such as {rows[0][0]}." if rows else "."),
            f"{_LIST_FORMAT} Paths start at the list's folder.",
        )
    listing = Listing()
    for file, label in rows:
        if not is_excluded(file, exclude):
            listing.add(Source.at(os.path.join(base, file)), label, file)
    return listing


def _rows(path: str) -> list[tuple[str, str]]:
    import csv

    lines = read_text(Path(path), LARGEST_LIST, DataError).split("\n")
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip(" \t;,")]
    filled = [(number, line) for number, line in filled if not line.startswith(("#", "sep="))]
    delimiter = next((d for d in ";\t" if all(d in line for _, line in filled)), ",")
    if filled and delimiter not in filled[0][1] and ";" in filled[0][1]:
        delimiter = ";"  # So that the error names the line that lacks it.
    rows = []
    for number, line in filled:
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            cells = []
        cells = [cell.strip() for cell in cells]
        if len(cells) < 2 or not all(cells[:2]) or any(cells[2:]):
            remedy = f"{_LIST_FORMAT} Quote a cell that holds a '{delimiter}'."
            raise DataError(f"{path}, line {number}, is not a path and a label.", remedy)
        rows.append((cells[0].replace("\\", "/"), person_name(cells[1])))
    return rows

"""Open labelled data: a folder, a list of paths and labels, or a fea/gnd .mat file."""

import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from kfda_face.errors import DataError
from kfda_face.faces.folders import LAYOUT, list_folder
from kfda_face.faces.images import SHORTEST_SIDE, is_image
from kfda_face.faces.listing import Listing
from kfda_face.faces.lists import list_lines
from kfda_face.faces.scanning import Source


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
    return list_lines(path, exclude)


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

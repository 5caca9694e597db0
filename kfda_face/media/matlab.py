"""Data sets and arrays in MATLAB's .mat files."""

import math
from typing import Any

import numpy as np
from PIL import Image

from kfda_face.base.errors import DataError
from kfda_face.media.dataset import Dataset
from kfda_face.media.pictures import SHORTEST_SIDE
from kfda_face.media.sources import Source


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


def list_matrix(path: str) -> Dataset:
    """Read `fea`, with one square, column-major image a row, and the labels in `gnd`."""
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
    dataset = Dataset()
    for number, (row, label) in enumerate(zip(rows, labels.ravel().tolist(), strict=True), 1):
        source = Source(f"{path}#{number}", Image.fromarray(row.reshape(side, side).T.copy()))
        dataset.add(source, f"{label:.15g}", f"#{number}")
    return dataset

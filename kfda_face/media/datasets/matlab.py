"""The variables in MATLAB's .mat files and numpy's .npz files."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from kfda_face.base.errors import DataError


def read_mat(path: str, *names: str) -> list[Any]:
    """Return the named numeric arrays of a MATLAB file."""
    variables = mat_variables(path)
    for name in names:
        value = variables.get(name)
        if value is None or value.dtype.kind not in "iuf" or not np.isfinite(value).all():
            remedy = f"It must hold {' and '.join(names)} as full arrays of finite numbers."
            raise DataError(f"{path} has no usable '{name}'.", remedy)
    return [variables[name] for name in names]


def mat_variables(path: str) -> dict[str, Any]:
    """Return a MATLAB file's arrays without their axes of size 1. A struct's are `struct.field`."""
    from scipy.io import loadmat

    try:
        return dict(_arrays(loadmat(path, simplify_cells=True, spmatrix=False)))
    except MemoryError:
        raise
    except Exception as error:  # scipy's reader fails with many kinds of exception.
        raise DataError(f"Cannot read {path}: {error}.", "Save it in MATLAB with -v7.") from None


def npz_variables(path: str) -> dict[str, Any]:
    """Return the arrays of a file from `numpy.savez`. Opening it runs no code."""
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            return {name: np.squeeze(arrays[name]) for name in arrays.files}
    except MemoryError:
        raise
    except Exception as error:  # So do zipfile and numpy.
        remedy = "Save arrays of numbers or text with numpy.savez, and names with .astype(str)."
        raise DataError(f"Cannot read {path}: {error}.", remedy) from None


def _arrays(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        if isinstance(value, Mapping):
            yield from _arrays(value, f"{prefix}{name}.")
        elif not name.startswith("__"):
            array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
            # A cell array of names, of numbers or of images of one size is one array.
            if array.dtype == object and len({np.shape(cell) for cell in array.flat}) == 1:
                array = np.moveaxis(np.array(array.ravel().tolist()), 0, -1)
            yield prefix + name, np.squeeze(array)

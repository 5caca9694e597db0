"""The kinds of array that the package passes around, and the steps that all its parts need."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Precision = type[np.floating[Any]]
type Vectors = NDArray[Any]
"""Descriptors, one a row: floats, or int8 multiples of `BYTE_STEP`."""

BYTE_STEP = 2.0**-11
"""What 1 stands for in an int8 descriptor.

Such descriptors have unit length, so every partial sum of an inner product is a whole number
below 2^24, which float32 holds exactly. Kernel values then depend neither on the BLAS build
nor on what else is in the batch, and a model is a quarter of the size.
"""


def widen(vectors: Vectors) -> Floats:
    """Return descriptors as the narrowest floats in which their inner products are safe."""
    if vectors.dtype == np.int8:
        return np.multiply(vectors, BYTE_STEP, dtype=np.float32)
    return np.asarray(vectors, np.float64)


def squared_lengths(rows: Floats) -> Floats:
    """Return |x|^2 for each row x of an (n, d) array."""
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def blocks(count: int, size: int) -> list[slice]:
    """Cut range(count) into slices of at most `size`."""
    return [slice(start, start + size) for start in range(0, count, size)]


def evenly_spaced(count: int, most: int) -> Indices:
    """Pick at most `most` of range(count), without randomness."""
    kept = min(count, most)
    return np.arange(kept) * count // max(kept, 1)


def numbered(keys: Iterable[Hashable]) -> Indices:
    """Replace keys by numbers from 0, in the order in which they first appear."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


def repeated(keys: Iterable[Hashable]) -> list[list[int]]:
    """Return the positions of each key that appears more than once."""
    positions = defaultdict(list)
    for position, key in enumerate(keys):
        positions[key].append(position)
    return [group for group in positions.values() if len(group) > 1]


def turns(labels: Indices) -> Indices:
    """Return each item's position among those with its label."""
    order = np.argsort(labels, kind="stable")
    positions = np.empty_like(order)
    positions[order] = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return positions

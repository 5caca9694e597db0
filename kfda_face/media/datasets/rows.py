"""Whether rows of numbers are pictures, and of what shape.

Pixels that touch vary together from photo to photo. In a flattened picture they lie 1 apart or one
line apart, and the line's ends do not touch. Features from PCA or a network show nothing of this.
"""

import math
from typing import Any

import numpy as np

from kfda_face.base.arrays import Floats, evenly_spaced
from kfda_face.media.decoding import SHORTEST_SIDE

SMOOTH, ROUGH = 0.5, 0.75
"""Limits on how much neighbours differ, as a share of how much any two numbers in a row do."""
LONGEST_ASPECT = 2
MOST_ROWS = 200


def picture_shapes(rows: Any) -> list[tuple[int, int]] | None:
    """Return each (line length, lines) that the rows may have; None if they are not pictures."""
    length = rows.shape[1]
    if length < SHORTEST_SIDE**2:
        return None
    values = np.array(rows[evenly_spaced(len(rows), MOST_ROWS)], np.float64)
    values -= values.mean(axis=0)
    values /= np.maximum(values.std(axis=0), 1e-300)
    if not (unrelated := 2 * float(values.var(axis=1).mean())):
        return []

    def steps(lag: int) -> Floats:
        return np.asarray(np.square(values[:, lag:] - values[:, :-lag]).mean(axis=0) / unrelated)

    along = steps(1)
    if along.mean() > ROUGH:
        return None
    shortest = max(math.ceil(math.sqrt(length / LONGEST_ASPECT)), SHORTEST_SIDE)
    return [
        (line, length // line)
        for line in range(shortest, length // shortest + 1)
        if length % line == 0
        and max(along.mean(), across := steps(line).mean()) < SMOOTH
        and across < min(steps(line - 1).mean(), steps(line + 1).mean(), steps(2 * line).mean())
        and along[line - 1 :: line].mean() > 1.2 * along.mean()
    ]


def as_pictures(rows: Any, size: tuple[int, int], *, by_columns: bool, settled: bool) -> Any:
    """Return (n, height, width) pictures, on their sides only if the rows leave no way to tell.

    size: the width and height if they are `settled`, else the line length and the lines.
    by_columns: whether the lines are columns, unless the data show otherwise.
    """
    line, lines = size
    if settled and line != lines:
        # The true line length puts like pixels one line apart.
        sample = np.array(rows[evenly_spaced(len(rows), MOST_ROWS)], np.float64)
        if (
            np.abs(sample[:, lines:] - sample[:, :-lines]).mean()
            < np.abs(sample[:, line:] - sample[:, :-line]).mean()
        ):
            return rows.reshape(-1, line, lines).transpose(0, 2, 1)
        return rows.reshape(-1, lines, line)
    pictures = rows.reshape(-1, lines, line)
    usual = pictures.transpose(0, 2, 1) if by_columns else pictures
    # The average face is its own mirror image from left to right, and far from it top to bottom.
    mean = usual.mean(axis=0)
    sideways = np.square(mean - mean[::-1]).sum() < np.square(mean - mean[:, ::-1]).sum() / 3
    return usual.transpose(0, 2, 1) if sideways else usual

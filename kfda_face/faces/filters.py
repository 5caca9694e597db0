"""One-dimensional filters written as matrices, so that filtering an image is F_y I F_x'."""

import numpy as np

from kfda_face.base.arrays import Vectors


def filter_matrix(
    length: int, sigma: float, *, stride: int = 1, frequency: float = 0.0, zero_mean: bool = False
) -> Vectors:
    """Sample g(d) exp(i frequency d), g a Gaussian of unit sum, once every `stride` pixels.

    Returns (length // stride, length), complex. The signal is reflected at its ends, and the
    samples lie symmetrically, so reversing the signal reverses the magnitudes.
    """
    centres = (np.arange(length // stride) + 0.5) * stride - 0.5
    distance = np.arange(-length, 2 * length) - centres[:, None]
    envelope = np.exp(-0.5 * (distance / sigma) ** 2)
    envelope /= envelope.sum(axis=1, keepdims=True)
    taps = envelope * np.exp(1j * frequency * distance)
    if zero_mean:
        taps -= envelope * taps.sum(axis=1, keepdims=True)
    before, inside, after = np.split(taps, 3, axis=1)
    return np.asarray(inside + before[:, ::-1] + after[:, ::-1], np.complex64)


def blur_matrix(length: int, sigma: float, stride: int = 1) -> Vectors:
    """Return a Gaussian blur as a real (length // stride, length) matrix."""
    return filter_matrix(length, sigma, stride=stride).real.copy()

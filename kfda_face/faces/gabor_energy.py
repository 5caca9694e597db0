"""Gabor energy of a face: robust to lighting and to shifts of a few pixels."""

from functools import cache

import numpy as np

from kfda_face.base.arrays import Floats
from kfda_face.faces.filters import blur_matrix, filter_matrix

WIDTH, HEIGHT = 56, 64
WAVELENGTHS = (3.0, 5.0, 8.4, 14.0)
ORIENTATIONS = 8
ENVELOPE = 0.55  # Sigma, in wavelengths.
STRIDE = 2  # Magnitudes vary slowly, so every second pixel is enough.
CELL = 4
SHAPE = (len(WAVELENGTHS), ORIENTATIONS, HEIGHT // CELL, WIDTH // CELL)
MIRRORED_ORIENTATIONS = -np.arange(ORIENTATIONS) % ORIENTATIONS

_ANGLES = ORIENTATIONS // 2 + 1  # From 0 to 90 degrees. The rest are their mirror images.
_TINY = np.float32(1e-12)


def gabor_energy(pixels: Floats) -> Floats:
    """Describe one face. pixels: (HEIGHT, WIDTH), not negative. Returns `SHAPE`, of unit length.

    With I = (pixels / their mean)^0.2 and G a zero-mean Gabor filter, a = pool(sqrt |G * I|).
    Each cell is divided by |a|, its norm over orientations, plus half the image's mean |a|.
    Each wavelength then gets zero mean and the same length.
    """
    pool_down, pool_across = _pooling()
    magnitudes = gabor_magnitudes((pixels / (pixels.mean() + _TINY)) ** np.float32(0.2))
    cells = pool_down @ np.sqrt(magnitudes, out=magnitudes) @ pool_across
    norms = np.sqrt(np.square(cells).sum(axis=1, keepdims=True))
    cells /= norms + 0.5 * norms.mean(axis=(2, 3), keepdims=True) + _TINY
    bands = cells.reshape(len(WAVELENGTHS), -1)
    bands -= bands.mean(axis=1, keepdims=True)
    bands /= np.sqrt(len(WAVELENGTHS) * np.square(bands).sum(axis=1, keepdims=True)) + _TINY
    return np.asarray(bands.reshape(SHAPE))


def gabor_magnitudes(image: Floats) -> Floats:
    """Return |G * image| as (wavelengths, orientations, HEIGHT / STRIDE, WIDTH / STRIDE).

    G is separable, (c_y + i s_y) f_x, and the filter at 180 degrees minus its angle is the
    conjugate of (c_y - i s_y) f_x. So two real-by-complex products give both magnitudes.
    """
    down, across = _filters()
    responses = (down @ (image @ across)).view(np.complex64)
    cosine, sine = np.split(responses, 2, axis=2)
    sine *= 1j
    magnitudes = np.empty((*SHAPE[:2], *cosine.shape[2:]), np.float32)
    np.abs(cosine + sine, out=magnitudes[:, :_ANGLES])
    np.abs(cosine[:, 1:-1] - sine[:, 1:-1], out=magnitudes[:, : _ANGLES - 1 : -1])
    return magnitudes


@cache
def _filters() -> tuple[Floats, Floats]:
    """Return [c_y; s_y] and f_x (real and imaginary columns in turn) by wavelength and angle."""
    # Until glibc has freed a large block, it hands each face's scratch arrays back to the
    # system and faults them in again, which doubles the time (0.7 ms a face for 0.35).
    np.empty(16 << 20, np.uint8)
    down, across = [], []
    for wavelength in WAVELENGTHS:
        sigma, frequency = ENVELOPE * wavelength, 2 * np.pi / wavelength
        for angle in np.linspace(0, np.pi / 2, _ANGLES):
            steep = bool(angle > 1)  # One factor of zero mean gives the product zero mean.
            along_y, along_x = frequency * np.sin(angle), frequency * np.cos(angle)
            y = filter_matrix(HEIGHT, sigma, stride=STRIDE, frequency=along_y, zero_mean=steep)
            x = filter_matrix(WIDTH, sigma, stride=STRIDE, frequency=along_x, zero_mean=not steep)
            down.append(np.vstack([y.real, y.imag]))
            across.append(x.T.copy().view(np.float32))
    grid = (len(WAVELENGTHS), _ANGLES)
    return np.reshape(down, (*grid, -1, HEIGHT)), np.reshape(across, (*grid, WIDTH, -1))


@cache
def _pooling() -> tuple[Floats, Floats]:
    step = CELL // STRIDE
    down, across = (blur_matrix(side // STRIDE, step / 2, step) for side in (HEIGHT, WIDTH))
    return down, across.T.copy()

"""Kernel functions, and a table of their values over a set of vectors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from kfda_face.base.arrays import (
    Floats,
    Indices,
    Precision,
    Vectors,
    blocks,
    squared_lengths,
    widen,
)
from kfda_face.base.errors import SettingError

KERNELS = ("polynomial", "linear", "gaussian")
BLOCK = 2048
"""Rows handled at once: enough for BLAS to run at full speed, few enough to bound memory."""


@dataclass(frozen=True)
class Kernel:
    """k(x, y) = (gamma x.y + coef0)^degree, x.y, or exp(-gamma |x - y|^2).

    With `mirror`, the kernel is (k(x, y) + k(x, mirror y)) / 2, which gives the Fisher axes of
    training on every photo and its mirror image. Vectors must then be folded: mirroring keeps
    their first half and negates their second, so both products come from one multiplication.
    """

    kind: str = "polynomial"
    degree: int = 2
    gamma: float = 1.0
    coef0: float = 1.0
    mirror: bool = False

    def __call__(self, x: Floats, y: Floats, dtype: Precision = np.float64) -> Floats:
        """Return k between rows: (p, d), (n, d) -> (p, n)."""
        products = [x[:, half] @ y[:, half].T for half in self._halves(x)]
        lengths = squared_lengths(x)[:, None] + squared_lengths(y) if self._radial else None
        return self._combine(products, lengths, dtype)

    def diagonal(self, x: Floats) -> Floats:
        """Return k(x, x) for each row: (n, d) -> (n,)."""
        products = [squared_lengths(x[:, half]) for half in self._halves(x)]
        return self._combine(products, 2 * squared_lengths(x), np.float64)

    @property
    def _radial(self) -> bool:
        return self.kind == "gaussian"

    def _halves(self, x: Floats) -> list[slice]:
        middle = x.shape[1] // 2
        return [slice(middle), slice(middle, None)] if self.mirror else [slice(None)]

    def _combine(
        self, products: Sequence[Floats], lengths: Floats | None, dtype: Precision
    ) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            if self.mirror:
                even, odd = products
                values = self._apply(np.add(even, odd, dtype=dtype), lengths)
                values += self._apply(np.subtract(even, odd, dtype=dtype), lengths)
                values /= 2
            else:
                values = self._apply(products[0].astype(dtype, copy=False), lengths)
        # Later steps square these values and add them up.
        if not values.max(initial=0) < np.finfo(values.dtype).max ** (1 / 3):
            raise SettingError(
                f"The kernel overflows with degree = {self.degree} and gamma = {self.gamma:g}.",
                "Lower the degree, gamma or coef0.",
            )
        return values

    def _apply(self, products: Floats, lengths: Floats | None) -> Floats:
        """Turn x.y into k(x, y), in place. lengths: |x|^2 + |y|^2."""
        if self.kind == "polynomial":
            if self.gamma != 1:
                products *= self.gamma
            products += self.coef0
            _raise(products, self.degree)
        elif self._radial and lengths is not None:
            products *= 2
            products -= lengths
            np.exp(self.gamma * np.minimum(products, 0), out=products)
        return products


@dataclass(frozen=True, eq=False)
class GivenKernel(Kernel):
    """A kernel matrix that was computed elsewhere. Each "vector" is its own row number."""

    matrix: Floats = field(kw_only=True)

    def __call__(self, x: Floats, y: Floats, dtype: Precision = np.float64) -> Floats:
        """Look up k between rows: (p, 1), (n, 1) -> (p, n)."""
        return np.asarray(self.matrix[np.ix_(x[:, 0].astype(int), y[:, 0].astype(int))], dtype)

    def diagonal(self, x: Floats) -> Floats:
        """Look up k(x, x): (n, 1) -> (n,)."""
        return np.asarray(self.matrix.diagonal()[x[:, 0].astype(int)])


def scaled_gamma(kind: str, rows: Floats, sample_weight: Floats | None = None) -> float:
    """Return the gamma that makes a kernel free of the rows' unit of measurement.

    That is one over their mean squared length, or over their variance for the Gaussian.
    """
    if kind == "gaussian":
        rows = rows - np.average(rows, axis=0, weights=sample_weight)
    scale = float(np.average(squared_lengths(rows), weights=sample_weight))
    return 1 / scale if scale > 1e-300 else 1.0


def _raise(values: Floats, degree: int) -> None:
    """Raise to a whole power in place, by squaring: `**` is far slower above 2."""
    base = values.copy() if degree.bit_count() > 1 else values
    for bit in f"{degree:b}"[1:]:
        values *= values
        if bit == "1":
            values *= base


@dataclass(frozen=True, eq=False)
class KernelTable:
    """Kernel values between the rows of `vectors`.

    A value depends on its two vectors alone, so folds can share one table and leak nothing.
    A `cached` table computes all its values at the first request.
    """

    kernel: Kernel
    vectors: Vectors  # (n, d)
    dtype: Precision = np.float64
    cached: bool = True

    def values(self, rows: Indices, columns: Indices) -> Floats:
        """Return a new (rows, columns) array."""
        if not self.cached:
            return self._compute(rows, columns)
        values = np.empty((len(rows), len(columns)), self.dtype)
        for part in blocks(len(rows), 256):
            np.take(self.everything[rows[part]], columns, axis=1, out=values[part], mode="clip")
        return values

    def widened(self, rows: Indices) -> Floats:
        """Return these vectors as floats, with no copy if they are floats in a run."""
        in_a_run = len(rows) and (np.diff(rows) == 1).all()
        return widen(self.vectors[rows[0] : rows[-1] + 1] if in_a_run else self.vectors[rows])

    def noise(self, rows: Indices) -> float:
        """Return the size below which an eigenvalue of K[rows, rows] is rounding error."""
        precision = max(float(np.finfo(self.dtype).eps), 1e-12)
        return 8 * precision * float(self.diagonal[rows].mean()) * math.sqrt(len(rows)) + 1e-100

    def filled(self) -> KernelTable:
        """Compute a cached table's values now, so that workers get them and need not."""
        if self.cached:
            _ = self.everything, self.diagonal
        return self

    def release(self) -> None:
        """Free the cached values. They are computed again if they are needed."""
        vars(self).pop("everything", None)

    @cached_property
    def diagonal(self) -> Floats:
        """k(x, x) for every row."""
        if self.cached and self.dtype == np.float64:
            return self.everything.diagonal().copy()
        parts = blocks(len(self.vectors), 256)
        return np.concatenate([self.kernel.diagonal(widen(self.vectors[part])) for part in parts])

    @cached_property
    def everything(self) -> Floats:
        """The whole (n, n) matrix."""
        rows = np.arange(len(self.vectors))
        return self._compute(rows, rows)

    def _compute(self, rows: Indices, columns: Indices) -> Floats:
        symmetric = np.array_equal(rows, columns)
        if symmetric and len(rows) <= BLOCK:
            x = self.widened(rows)
            return self.kernel(x, x, self.dtype)
        values = np.empty((len(rows), len(columns)), self.dtype)
        for down in blocks(len(rows), BLOCK):
            x = self.widened(rows[down])
            for across in blocks(len(columns), BLOCK):
                if symmetric and across.start < down.start:
                    values[down, across] = values[across, down].T
                    continue
                y = x if symmetric and across == down else self.widened(columns[across])
                values[down, across] = self.kernel(x, y, self.dtype)
        return values

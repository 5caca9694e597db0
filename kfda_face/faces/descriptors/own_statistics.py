"""What `tune` measures of a user's own network, as a line of text for configs and models."""

import math
from base64 import b64decode, b64encode
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from kfda_face.base.arrays import Indices, Vectors, squared_lengths
from kfda_face.base.errors import SettingError
from kfda_face.core.linalg import class_sums
from kfda_face.core.open_set.population import Population
from kfda_face.core.open_set.prior import Prior


@dataclass(frozen=True)
class Statistics:
    """How a network's vectors lie, and which network that is."""

    sha256: str
    preprocessing: str
    length: int
    squared_distance: float
    prior: Prior

    @classmethod
    def fitted(
        cls, sha256: str, preprocessing: str, vectors: Vectors, labels: Indices
    ) -> Statistics:
        """Fit to labelled unit vectors: (n, d), and (n,) from 0."""
        from kfda_face.core.open_set.fitting import fit_prior

        prior = fit_prior(vectors, labels)
        return cls(sha256, preprocessing, vectors.shape[1], _between_people(vectors, labels), prior)

    @classmethod
    def parse(cls, text: str) -> Statistics:
        """Read what `str` wrote."""
        try:
            words = dict(word.split("=", 1) for word in text.split())
            sha256 = words.pop("sha256")
            preprocessing = words.pop("input")
            length = int(words.pop("length"))
            population = _population(words.pop("centres", ""), length)
            numbers: dict[str, Any] = {name: float(word) for name, word in words.items()}
            if any(map(math.isnan, numbers.values())):
                raise ValueError(text)
            squared_distance = numbers.pop("squared_distance")
            prior = Prior(**numbers, population=population)
            return cls(sha256, preprocessing, length, squared_distance, prior)
        except ValueError, KeyError, TypeError:
            remedy = "Remove it, and run `kfda tune` again."
            raise SettingError("'statistics' is not as `kfda tune` writes it.", remedy) from None

    def __str__(self) -> str:
        numbers = {own.name: getattr(self.prior, own.name) for own in fields(self.prior)}
        population = numbers.pop("population")
        numbers["squared_distance"] = self.squared_distance
        words = [f"sha256={self.sha256}", f"input={self.preprocessing}", f"length={self.length}"]
        words += [f"{name}={value:.6g}" for name, value in numbers.items()]
        if population:
            words.append(
                f"centres={b64encode(population.centres.astype('<f2').tobytes()).decode()}"
            )
        return " ".join(words)


def _population(text: str, length: int) -> Population | None:
    if not text:
        return None
    centres = np.frombuffer(b64decode(text, validate=True), "<f2").reshape(-1, length)
    if not np.isfinite(centres).all():
        raise ValueError(text)
    return Population(centres.astype(np.float32))


def _between_people(vectors: Vectors, labels: Indices) -> float:
    """Return the mean of |x - y|^2 = 2 - 2 x.y over pairs of different people's unit vectors."""
    sizes = np.bincount(labels)
    sums = class_sums(vectors.astype(np.float64), labels, len(sizes))
    total = sums.sum(axis=0)
    products = total @ total - squared_lengths(sums).sum()
    pairs = len(labels) ** 2 - sizes @ sizes
    return float(2 - 2 * products / pairs)

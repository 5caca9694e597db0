"""The chance of a stranger, for descriptors whose population is known in advance.

With r a probe's residual and g_i those of a person's photos, the person's template is

    m = sum_i w_i g_i,    w = softmax(FOCUS r.g_i)

which leans towards the photos that are like the probe, such as those at its age. It is scaled to
the length of one photo, so that strangers score much as they would against one:

    similarity = r.m sqrt(sum_i w_i |g_i|^2) / |m|
    chance = 0.01 (1 + people / 10) ((1 - similarity) / distance)^(1 / tail)
"""

from typing import NamedTuple

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Vectors, blocks, evenly_spaced, squared_lengths
from kfda_face.core.kernels import BLOCK
from kfda_face.core.open_set.kernel_ridge import MOST_PHOTOS
from kfda_face.core.open_set.population import Population
from kfda_face.core.open_set.prior import Prior
from kfda_face.core.open_set.similarity import directions

FOCUS = 3
FEW_PEOPLE = 10


class _Photos(NamedTuple):
    """One person's n photos."""

    directions: Floats  # (n, d)
    residuals: Floats  # (n, d)
    shares: Floats  # (n,) Near-duplicates share one photo's weight.


class Templates:
    """Judges probes against a gallery, each person by their own photos alone.

    vectors: (n, d). labels: (n,) from 0, or -1 for rows that are not in the gallery.
    """

    def __init__(
        self, prior: Prior, population: Population, vectors: Vectors, labels: Indices
    ) -> None:
        self._prior = prior
        self._population = population
        self._vectors = vectors
        self._labels = labels
        self._tries = 1 + (int(labels.max()) + 1) / FEW_PEOPLE
        self._photos: dict[int, _Photos] = {}

    def chances(self, probes: Vectors, people: Indices) -> Floats:
        """Return the share of strangers who would do as well as each probe (p, d) as its person."""
        chances = np.empty(len(probes))
        unit = directions(probes, mirror=False)
        residuals = self._population.residuals(unit)
        for person in set(people.tolist()):
            theirs = np.flatnonzero(people == person)
            for part in blocks(len(theirs), BLOCK):
                rows = theirs[part]
                chances[rows] = self._chances(unit[rows], residuals[rows], self._photos_of(person))
        return chances

    def chances_of_rows(self, rows: Indices, people: Indices) -> Floats:
        """Return the `chances` of these rows of the vectors."""
        return self.chances(self._vectors[rows], people)

    def chances_as(self, person: int, other: int) -> Floats:
        """Return the chances of a person's photos as `other`."""
        photos = self._photos_of(person)
        return self._chances(photos.directions, photos.residuals, self._photos_of(other))

    def _chances(self, unit: Floats, residuals: Floats, photos: _Photos) -> Floats:
        prior = self._prior
        to_photos = residuals @ photos.residuals.T
        weights = photos.shares * np.exp(FOCUS * to_photos)
        weights /= weights.sum(axis=1, keepdims=True)
        templates = weights @ photos.residuals
        scales = (weights @ squared_lengths(photos.residuals)) / (squared_lengths(templates) + 1e-9)
        similarities = np.einsum("ij,ij->i", residuals, templates) * np.sqrt(scales)

        nearest = (unit @ photos.directions.T).max(axis=1)
        duplicate = nearest > 1 - prior.near_duplicate
        distances = 1 - np.where(duplicate, nearest, similarities).astype(float).clip(max=1)
        chances = 0.01 * self._tries * (distances / prior.distance) ** (1 / prior.tail)
        chances[~duplicate & (to_photos.max(axis=1) < prior.least_similarity)] = np.inf
        return np.asarray(chances)

    def _photos_of(self, person: int) -> _Photos:
        if person not in self._photos:
            rows = np.flatnonzero(self._labels == person)
            rows = rows[evenly_spaced(len(rows), MOST_PHOTOS)]
            unit = directions(self._vectors[rows], mirror=False)
            duplicates = (unit @ unit.T > 1 - self._prior.near_duplicate).sum(axis=1)
            shares = 1 / np.maximum(duplicates, 1).astype(np.float32)
            self._photos[person] = _Photos(unit, self._population.residuals(unit), shares)
        return self._photos[person]

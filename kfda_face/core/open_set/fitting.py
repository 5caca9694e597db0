"""Fit a descriptor's population and prior to faces that it has described."""

import math

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Vectors, evenly_spaced, squared_lengths
from kfda_face.base.errors import DataError
from kfda_face.core.linalg import class_sums
from kfda_face.core.open_set.population import Population
from kfda_face.core.open_set.prior import Prior
from kfda_face.core.open_set.similarity import directions

MOST_CENTRES, PEOPLE_A_CENTRE, FEWEST_MEMBERS = 128, 28, 10
"""A centre of fewer people than the last is dropped, so that none stands for one person."""
ROUNDS, MOST_FACES = 30, 4000
CAUTION = 6
"""Strangers of one kind are held to this many times less than the rate, as the faces that were
fitted on lack some kinds, and hold no relatives."""


def fit_prior(vectors: Vectors, labels: Indices, mirror: bool = False) -> Prior:
    """Return the prior, with a population, of a network that gave these vectors (n, d).

    labels: (n,) from 0. One photo each will do, but there must be 20 people or more. Strangers are
    measured in one half of the people, by a population that was fitted to the other.
    """
    if len(set(labels.tolist())) < 2 * FEWEST_MEMBERS:
        raise DataError(
            "There are too few people to learn how this network treats strangers.",
            f"Give photos of {2 * FEWEST_MEMBERS} people or more; hundreds are better.",
        )
    unit = directions(vectors, mirror)
    first = np.unique(labels, return_inverse=True)[1] % 2 == 0
    halves = [
        _strangers(fit_population(unit[fitted], labels[fitted]), unit[~fitted], labels[~fitted])
        for fitted in (first, ~first)
    ]
    distances, same_kind, pearson = (np.concatenate(both) for both in zip(*halves, strict=True))

    one_in_1000, one_in_100 = np.quantile(distances, [0.001, 0.01]).tolist()
    tail = max(math.log10(one_in_100 / max(one_in_1000, 1e-6)), 1e-3)
    distance = min(float(np.quantile(distances[same_kind], 0.01)), one_in_100) / CAUTION**tail
    return Prior(
        distance=distance,
        tail=tail,
        near_duplicate=0.075 * (1 - float(np.median(pearson))),
        least_similarity=1 - float(np.quantile(distances, 0.1)),
        same_person=1 - distance,
        population=fit_population(unit, labels),
    )


def fit_population(unit: Floats, labels: Indices) -> Population:
    """Return the k-means centres of unit vectors (n, d), with k set by the number of people."""
    count = min(max(len(set(labels.tolist())) // PEOPLE_A_CENTRE, 1), MOST_CENTRES)
    centres = unit[np.random.default_rng(0).permutation(len(unit))[:count]]
    for _ in range(ROUNDS):
        kinds = np.unique(_kinds(unit, centres), return_inverse=True)[1]
        sizes = np.bincount(kinds)
        centres = class_sums(unit, kinds, len(sizes)) / sizes[:, None]
    people = np.bincount(np.unique(np.column_stack([kinds, labels]), axis=0)[:, 0])
    return Population(centres[people >= FEWEST_MEMBERS].astype(np.float32))


def _kinds(unit: Floats, centres: Floats) -> Indices:
    """Return the nearest centre to each face."""
    return np.asarray((unit @ centres.T - squared_lengths(centres) / 2).argmax(axis=1))


def _strangers(population: Population, unit: Floats, labels: Indices) -> tuple[Vectors, ...]:
    """Return, for pairs of different people: distance, whether they share a kind, Pearson's r."""
    rows = evenly_spaced(len(unit), MOST_FACES)
    unit = unit[rows]
    residuals = population.residuals(unit)
    kinds = _kinds(unit, population.centres)
    pairs = np.triu(labels[rows, None] != labels[rows])
    distances = 1 - (residuals @ residuals.T)[pairs]
    return distances, (kinds[:, None] == kinds)[pairs], (unit @ unit.T)[pairs]

"""Find the labels of a gallery that are one person, and the photos that do not fit theirs."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Vectors, blocks, evenly_spaced, repeated
from kfda_face.core.kernels import BLOCK
from kfda_face.core.open_set.prior import Prior
from kfda_face.core.open_set.similarity import directions, similarity
from kfda_face.core.open_set.threshold import Threshold

SAMPLE = 50
AS_ALIKE = 0.8
"""Two names of one person are at least this share as alike as the photos under either."""


def duplicate_labels(
    vectors: Vectors, labels: Indices, prior: Prior, mirror: bool
) -> list[tuple[int, int]]:
    """Return the pairs of people each of whom would mostly be taken for the other.

    One direction is not enough: a single misfiled photo causes that. Relatives may be taken for
    each other too, but they are plainly more like themselves.
    """
    counts = np.bincount(labels)
    groups = np.split(np.argsort(labels, kind="stable"), np.cumsum(counts)[:-1])
    samples = [vectors[rows[evenly_spaced(len(rows), SAMPLE)]] for rows in groups]
    means = np.array([directions(sample, mirror, prior).mean(axis=0) for sample in samples])
    rule = Threshold(prior, vectors, labels, mirror).rule
    rate = 0.01 / len(counts)  # Everybody has a try, and a false alarm should be rare.

    def taken_for(person: int, other: int) -> bool:
        nearest = similarity(samples[person], samples[other], mirror, prior).max(axis=1)
        if np.median(nearest) < prior.same_person:
            return False
        return bool(np.median(rule.chances_as(person, other)) <= rate)

    return [
        (first, second)
        for first, second in sorted(set(_nearest_pairs(means)))
        if taken_for(first, second)
        and taken_for(second, first)
        and as_alike_as_one(samples[first], samples[second], prior, mirror)
    ]


def seen_together(
    vectors: Vectors, labels: Indices, pictures: Sequence[str]
) -> set[tuple[int, int]]:
    """Return the pairs of labels, either way round, that have different faces in one picture."""
    return {
        (int(labels[one]), int(labels[other]))
        for rows in repeated(pictures)
        for one, other in permutations(rows, 2)
        if not np.array_equal(vectors[one], vectors[other])
    }


def as_alike_as_one(first: Vectors, second: Vectors, prior: Prior, mirror: bool) -> bool:
    """Say whether two sets of photos are about as like each other as the looser is like itself."""
    across = np.median(similarity(first, second, mirror, prior))
    within = []
    for photos in (first, second):
        pairs = similarity(photos, photos, mirror, prior)[np.triu_indices(len(photos), 1)]
        distinct = pairs[pairs < 1 - prior.near_duplicate]
        if len(distinct):
            within.append(np.median(distinct))
    return bool(not within or across >= AS_ALIKE * min(within))


def outliers(vectors: Vectors, labels: Indices, prior: Prior, mirror: bool) -> Indices:
    """Return the rows that are cut off from most photos of their label, where it has two others.

    A baby is unlike the adult whom it becomes, but the photos in between join the two. So a photo
    fits if it is like most of the others, or is nearly `same_person` to one that fits.
    """
    found = [np.empty(0, np.intp)]
    for label in np.flatnonzero(np.bincount(labels) > 2):
        rows = np.flatnonzero(labels == label)
        witnesses = evenly_spaced(len(rows), SAMPLE)
        is_witness = np.isin(np.arange(len(rows)), witnesses)
        similarities = similarity(vectors[rows], vectors[rows[witnesses]], mirror, prior)
        votes = (similarities >= prior.least_similarity).sum(axis=1) - is_witness
        fits = 2 * votes >= len(witnesses) - is_witness
        link = (prior.least_similarity + prior.same_person) / 2
        joined = rows[fits]
        waiting = rows[~fits]
        while len(joined) and len(waiting):
            nearest = similarity(vectors[waiting], vectors[joined], mirror, prior).max(axis=1)
            joined = waiting[nearest >= link]
            waiting = waiting[nearest < link]
        found.append(waiting)
    return np.concatenate(found)


def _nearest_pairs(means: Floats) -> Iterator[tuple[int, int]]:
    """Pair each person with the one whose mean is most like theirs."""
    if len(means) < 2:
        return
    unit = means / (np.linalg.norm(means, axis=1, keepdims=True) + 1e-12)
    for part in blocks(len(unit), BLOCK):
        cosines = unit[part] @ unit.T
        np.fill_diagonal(cosines[:, part], -np.inf)
        for person, other in enumerate(cosines.argmax(axis=1).tolist(), part.start):
            yield min(person, other), max(person, other)

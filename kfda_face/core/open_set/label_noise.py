"""Find the labels of a gallery that are one person, and the photos that do not fit theirs."""

from collections.abc import Iterator

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Vectors, blocks, evenly_spaced, widen
from kfda_face.core.kernels import BLOCK
from kfda_face.core.open_set.prior import Prior
from kfda_face.core.open_set.similarity import Prepared, similarity
from kfda_face.core.open_set.threshold import Threshold

SAMPLE = 50


def duplicate_labels(
    vectors: Vectors, labels: Indices, prior: Prior, mirror: bool, same_person: float
) -> list[tuple[int, int]]:
    """Return the pairs of people each of whom would mostly be taken for the other.

    One direction is not enough: a single misfiled photo causes that. Only people whose photos
    mostly have a similarity of `same_person` to one of the other's are tried.
    """
    counts, threshold = np.bincount(labels), Threshold(prior, vectors, labels, mirror)
    groups = np.split(np.argsort(labels, kind="stable"), np.cumsum(counts)[:-1])
    samples = [rows[evenly_spaced(len(rows), SAMPLE)] for rows in groups]
    means = np.array([widen(vectors[rows]).mean(axis=0) for rows in samples])
    rate = 0.01 / len(counts)  # Everybody has a try, and a false alarm should be rare.

    def taken_for(person: int, other: int) -> bool:
        nearest = similarity(vectors[samples[person]], vectors[samples[other]], mirror).max(axis=1)
        near = np.median(nearest) >= same_person
        return bool(near and threshold.share_taken_for(person, other, rate) > 0.5)

    pairs = sorted(set(_nearest_pairs(means, mirror, same_person)))
    return [(a, b) for a, b in pairs if taken_for(a, b) and taken_for(b, a)]


def outliers(vectors: Vectors, labels: Indices, prior: Prior, mirror: bool) -> Indices:
    """Return the rows that are unlike most other photos of their label, where it has two others."""
    found = [np.empty(0, np.intp)]
    for label in np.flatnonzero(np.bincount(labels) > 2):
        rows = np.flatnonzero(labels == label)
        witnesses = evenly_spaced(len(rows), SAMPLE)
        like = similarity(vectors[rows], vectors[rows[witnesses]], mirror) >= prior.least_similarity
        is_witness = np.isin(np.arange(len(rows)), witnesses)
        found.append(rows[2 * (like.sum(axis=1) - is_witness) < len(witnesses) - is_witness])
    return np.concatenate(found)


def _nearest_pairs(means: Floats, mirror: bool, least: float) -> Iterator[tuple[int, int]]:
    """Pair each person with the one whose mean is most like theirs, if it is that like."""
    everyone = Prepared.of(means, mirror)
    for part in blocks(len(means), BLOCK):
        distances = Prepared.of(means[part], mirror).against(everyone).distances
        np.fill_diagonal(distances[:, part], np.inf)
        for person, row in enumerate(distances, part.start):
            if row[other := int(row.argmin())] <= 1 - least:
                yield min(person, other), max(person, other)

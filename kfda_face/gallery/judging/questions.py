"""Which faces are worth asking the user about, the most useful first."""

from collections.abc import Sequence

import numpy as np

from kfda_face.base.arrays import Floats, Indices, blocks, squared_lengths
from kfda_face.core.kernels import BLOCK
from kfda_face.core.linalg import class_sums
from kfda_face.faces.face import Face
from kfda_face.gallery.judging.judge import Judge
from kfda_face.gallery.judging.verdicts import NOBODY, Verdicts

LIKELIEST_ERROR = -1.0
"""The margin at which most verdicts are wrong: the threshold is strict, so it is a near miss."""
REACH = 4.0
"""A face whose margin is further from that is not worth a question."""
VOUCHED = 1.0
"""The margin of a named face that fits another name just as well."""
MOST_THINNED = 3000


def questions(judge: Judge, faces: Sequence[Face], verdicts: Verdicts) -> Indices:
    """Return the positions of the unsure faces. Ask whether each is its `verdicts.candidates`."""
    askable = [reason not in ("ignored", "too_small") for reason in verdicts.reasons]
    rows = np.flatnonzero(np.array(askable) & ~verdicts.settled & (verdicts.candidates != NOBODY))
    if not len(rows):
        return rows
    vectors = np.array([faces[row].vector for row in rows.tolist()])
    margins = verdicts.margins[rows]
    named = np.flatnonzero(verdicts.people[rows] != NOBODY)
    if len(named):
        people = verdicts.people[rows[named]]
        fits = _fits(judge.traits.directions(vectors[named]), people)
        leads = np.maximum(fits / judge.traits.strangers.decade + VOUCHED, 0)
        margins[named] = np.minimum(margins[named], leads)

    sureness = np.abs(margins - LIKELIEST_ERROR)
    order = np.argsort(sureness, kind="stable")
    order = order[sureness[order] < REACH]
    first = order[:MOST_THINNED]
    if len(first):
        order[: len(first)] = first[_duplicates_last(judge, vectors[first])]
    return np.asarray(rows[order])


def _fits(directions: Floats, people: Indices) -> Floats:
    """Return how much more like its name's other faces each is, on average, than another name's.

    This finds a misfiled training photo too, which passes the threshold as its own best match.
    """
    labels = np.unique(people, return_inverse=True)[1]
    counts = np.bincount(labels)
    sums = class_sums(directions, labels, len(counts))
    fits = np.full(len(labels), np.inf)
    for part in blocks(len(labels), BLOCK):
        own = labels[part]
        places = np.arange(len(own))
        products = directions[part] @ sums.T
        to_others = products[places, own] - squared_lengths(directions[part])
        products[places, own] = -np.inf
        to_rival = (products / counts).max(axis=1)
        fits[part] = to_others / np.maximum(counts[own] - 1, 1) - to_rival
    return np.where(counts[labels] > 1, fits, np.inf)


def _duplicates_last(judge: Judge, vectors: Floats) -> Indices:
    """Put off each face that is nearly an earlier one, since that answer will settle it too."""
    similarities = judge.traits.similarity(vectors, vectors)
    repeats = np.tril(similarities > 1 - judge.traits.strangers.near_duplicate, -1).any(axis=1)
    return np.argsort(repeats, kind="stable")

"""A name goes to one face in a picture. That is what tells most relatives apart."""

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask, Vectors
from kfda_face.core.open_set.similarity import similarity
from kfda_face.faces.descriptors import Traits
from kfda_face.gallery.judging.verdicts import NOBODY

COPY = 0.3
"""Faces within this share of the prior's distance are one, as in a mirror or a collage."""


def outranked(
    people: Indices, pictures: Indices, strengths: Floats, vectors: Vectors, traits: Traits
) -> tuple[Indices, Indices]:
    """Return the faces that lose their name to a stronger one in their picture, and those.

    people: (n,) the name that each face claims, or NOBODY. An infinite strength never loses.
    """
    claims = np.flatnonzero(people != NOBODY)
    claims = claims[np.lexsort((-strengths[claims], people[claims], pictures[claims]))]
    first = np.ones(len(claims), bool)
    first[1:] = (np.diff(people[claims]) != 0) | (np.diff(pictures[claims]) != 0)
    winners = claims[first][np.cumsum(first) - 1]
    losing = ~first & np.isfinite(strengths[claims])
    least = 1 - COPY * traits.strangers.distance
    for place in np.flatnonzero(losing):
        loser = vectors[claims[place], None]
        winner = vectors[winners[place], None]
        losing[place] = similarity(loser, winner, traits.mirror)[0, 0] < least
    return claims[losing], winners[losing]


def is_free(names: Indices, rows: Indices, people: Indices, pictures: Indices) -> Mask:
    """Say whether no face in the picture of each of these `rows` has the name given for it."""
    width = max(people.max(), names.max(initial=0)) + 2
    return ~np.isin(pictures[rows] * width + names, pictures * width + people)

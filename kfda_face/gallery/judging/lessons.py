"""Learn from the faces that the user turned down: one more like them than like a person is not."""

from collections.abc import Callable

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask, Vectors, blocks
from kfda_face.faces.descriptors import Traits
from kfda_face.gallery.judging.verdicts import NOBODY, Lessons

HEAD_START = 0.75
"""The person's, in decades of the prior. Many of their own faces are about as like a relative."""
CELLS = 1 << 22
"""Similarities held at once."""


class Teacher:
    """Weighs faces against the `lessons`. photos_of: gives a person's enrolled vectors."""

    def __init__(
        self, lessons: Lessons, traits: Traits, photos_of: Callable[[int], Vectors]
    ) -> None:
        self._lessons = lessons
        self._traits = traits
        self._photos_of = photos_of

    def leads(self, vectors: Vectors, people: Indices) -> Floats:
        """Return how much more like its person each face is than like any rejected as them: (n,).

        The unit is that of the threshold's margins.
        """
        leads = np.full(len(vectors), np.inf)
        for person in self._lessons.rejected.keys() & set(people.tolist()):
            rows = np.flatnonzero(people == person)
            rejected = nearest(vectors[rows], self._lessons.rejected[person], self._traits)
            leads[rows] = self._lead(vectors[rows], person, rejected)
        return leads

    def like_ignored(self, vectors: Vectors, people: Indices) -> Mask:
        """Say which faces are an ignored person's rather than the person's given for each."""
        ignored = self._lessons.ignored
        if ignored is None:
            return np.zeros(len(vectors), bool)
        prior = self._traits.strangers
        similarities = nearest(vectors, ignored, self._traits)
        # Each ignored face is a try, and few strangers should be hidden by any of them.
        like = similarities >= max(prior.same_person, 1 - prior.reach(0.1 / len(ignored)))
        for person in set(people[like].tolist()) - {NOBODY}:
            rows = np.flatnonzero(like & (people == person))
            like[rows] = self._lead(vectors[rows], person, similarities[rows]) < 0
        return like

    def _lead(self, vectors: Vectors, person: int, rival: Floats) -> Floats:
        prior = self._traits.strangers
        own = nearest(vectors, self._photos_of(person), self._traits)
        return np.asarray((own - rival) / prior.decade + HEAD_START)


def nearest(vectors: Vectors, photos: Vectors, traits: Traits) -> Floats:
    """Return each face's greatest similarity to any of the photos: (n, d), (m, d) -> (n,)."""
    greatest = np.empty(len(vectors))
    for part in blocks(len(vectors), max(CELLS // len(photos), 256)):
        greatest[part] = traits.similarity(vectors[part], photos).max(axis=1)
    return greatest

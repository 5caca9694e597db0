"""Group the faces that have no name, and say which groups and people are probably one."""

from collections.abc import Sequence

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.face import Face
from kfda_face.gallery.clustering import Clustering
from kfda_face.gallery.verdicts import NOBODY, Verdicts

LIKELY = 0.7
"""Two groups are probably one person from this share of the similarity at which groups merge."""


def unnamed_faces(verdicts: Verdicts) -> Mask:
    """Say which faces are neither named nor ignored."""
    ignored = np.array([reason == "ignored" for reason in verdicts.reasons])
    return np.asarray((verdicts.people == NOBODY) & ~ignored)


def unnamed_groups(
    faces: Sequence[Face],
    pictures: Indices,
    traits: Traits,
    verdicts: Verdicts | None = None,
    shots: Indices | None = None,
) -> list[Indices]:
    """Return the positions of each group's faces: the largest group and most typical face first.

    pictures: a number for the photo or frame that each face is in.
    verdicts: a model's, if there is one. Faces that are named or ignored are left out.
    shots: a number that each face shares with those in copies of its picture.
    """
    rows = np.arange(len(faces)) if verdicts is None else np.flatnonzero(unnamed_faces(verdicts))
    if not len(rows):
        return []
    clustering = Clustering([faces[row] for row in rows.tolist()], pictures[rows], traits)
    shot = (pictures if shots is None else shots)[rows]
    clusters = [
        cluster
        for cluster in clustering.members()
        if np.ptp(clustering.copies[cluster]) and np.ptp(shot[cluster])
    ]
    groups = [rows[group] for group in clustering.complete(clusters)]
    return sorted(groups, key=lambda group: (-len(group), group.min()))


class Lookalikes:
    """Finds the sets of faces that probably show the same person as another set.

    sets: the positions of each one's faces; unnamed groups, or the faces that a person was given.
    """

    def __init__(
        self, faces: Sequence[Face], pictures: Indices, traits: Traits, sets: Sequence[Indices]
    ) -> None:
        self._least = LIKELY * traits.strangers.same_person
        self._pictures = [set(pictures[rows].tolist()) for rows in sets]
        self._means: Floats = np.array([_mean(faces, rows, traits) for rows in sets])

    def of(self, number: int, most: int = 5) -> list[tuple[int, float]]:
        """Return the other sets that are probably this one, best first, with their similarity.

        Two that are seen together in a picture are never one person.
        """
        similarities = self._means @ self._means[number]
        near = np.flatnonzero(similarities >= self._least)
        near = near[np.argsort(-similarities[near], kind="stable")]
        own = self._pictures[number]
        apart = [other for other in near.tolist() if own.isdisjoint(self._pictures[other])]
        return [(other, float(similarities[other])) for other in apart[:most]]


def _mean(faces: Sequence[Face], rows: Indices, traits: Traits) -> Floats:
    vectors = np.array([faces[row].vector for row in rows])
    return np.asarray(traits.directions(vectors).mean(axis=0))

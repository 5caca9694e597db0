"""Group the faces that have no name, and say which groups and people are probably one."""

from collections.abc import Sequence

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask, evenly_spaced
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.face import Face
from kfda_face.gallery.judging.clustering import Clustering

LIKELY = 1.0
"""Two groups are probably one person from this many decades below the similarity that merges."""
SAMPLE = 200


def unnamed_groups(
    faces: Sequence[Face],
    pictures: Indices,
    traits: Traits,
    named: Mask | None = None,
    ignored: Mask | None = None,
) -> list[Indices]:
    """Return the positions of each group's faces: the largest group and most typical face first.

    pictures: a number for the photo or frame that each face is in.
    named, ignored: faces to leave out. So are the groups in which half the faces are ignored.
    """
    rows = np.arange(len(faces)) if named is None else np.flatnonzero(~named)
    ignored = np.zeros(len(faces), bool) if ignored is None else ignored
    if not len(rows):
        return []
    clustering = Clustering([faces[row] for row in rows.tolist()], pictures[rows], traits)
    clusters = list(filter(clustering.is_convincing, clustering.members()))
    groups = [rows[group] for group in clustering.complete(clusters)]
    groups = [group[~ignored[group]] for group in groups if ignored[group].mean() < 0.5]
    return sorted(groups, key=lambda group: (-len(group), group.min()))


class Lookalikes:
    """Finds the sets of faces that probably show the same person as another set.

    sets: the positions of each one's faces; unnamed groups, or the faces that a person was given.
    """

    def __init__(
        self, faces: Sequence[Face], pictures: Indices, traits: Traits, sets: Sequence[Indices]
    ) -> None:
        self._least = traits.strangers.same_person - LIKELY * traits.strangers.decade
        self._pictures = [set(pictures[rows].tolist()) for rows in sets]
        self._means = np.array([_mean(faces, rows, traits) for rows in sets])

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
    sample = rows[evenly_spaced(len(rows), SAMPLE)]
    vectors = np.array([faces[row].vector for row in sample.tolist()])
    return np.asarray(traits.directions(vectors).mean(axis=0))

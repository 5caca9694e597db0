"""The unnamed groups of an open album, and whom each is probably the same as."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from kfda_face.album.reviewing.catalogue import Catalogue
from kfda_face.album.reviewing.labels import Labels
from kfda_face.base.arrays import Indices, Mask
from kfda_face.faces.descriptors import Traits
from kfda_face.gallery.judging.unnamed import Lookalikes, unnamed_groups
from kfda_face.gallery.judging.verdicts import NOBODY

LEAST_SIZE = 2
MOST_LIKELY = 3
TYPICAL_FIRST, DOUBTFUL_NEXT = 8, 24


class Likely(NamedTuple):
    """Who a group may be, the likeliest first."""

    people: list[str]
    groups: list[Indices]


class Groups:
    """The faces that had no name at one moment, in groups.

    Grouping a large album is slow, so each method takes the labels of now, and leaves out the
    faces that have been named or ignored since.
    """

    def __init__(self, catalogue: Catalogue, labels: Labels, traits: Traits) -> None:
        count = len(labels.people)
        faces = catalogue.faces[:count]
        pictures = np.array(catalogue.photo_ids[:count], np.intp)
        left_out = ~labels.listed | (labels.people != NOBODY)
        found = unnamed_groups(faces, pictures, traits, left_out, labels.ignored)
        self._groups = [group for group in found if not catalogue.is_one_shot(group.tolist())]
        self._group_of = np.full(count, len(self._groups))  # One past the last stands for none.
        for number, group in enumerate(self._groups):
            self._group_of[group] = number

        people = [labels.faces_of(name) for name in labels.names]
        self._sets = self._groups + [theirs for theirs in people if len(theirs)]
        self._lookalikes = Lookalikes(faces, pictures, traits, self._sets)

    def order(self, labels: Labels) -> list[int]:
        """Return the numbers of the groups that are left, the largest first."""
        sizes = self._sizes(labels)
        order = np.argsort(-sizes, kind="stable")
        return [int(number) for number in order[sizes[order] >= LEAST_SIZE]]

    def number_of(self, face_id: int) -> int | None:
        """Return the group that a face is in, if any."""
        if 0 <= face_id < len(self._group_of) and self._group_of[face_id] < len(self._groups):
            return int(self._group_of[face_id])
        return None

    def faces(self, number: int, labels: Labels) -> Indices:
        """Return a group's faces in the order to show them.

        A few typical ones say who it is. The least typical come next, so that any intruder is
        seen without scrolling.
        """
        group = self._sets[number]
        group = group[_unnamed(labels, len(self._group_of))[group]]
        typical, others = group[:TYPICAL_FIRST], group[TYPICAL_FIRST:]
        return np.concatenate([typical, others[-DOUBTFUL_NEXT:], others[:-DOUBTFUL_NEXT]])

    def loose(self, labels: Labels) -> Indices:
        """Return the unnamed faces that are in no group."""
        is_a_group = np.append(self._sizes(labels) >= LEAST_SIZE, False)
        unnamed = _unnamed(labels, len(self._group_of))
        return np.flatnonzero(unnamed & ~is_a_group[self._group_of])

    def grouped_last(self, face_ids: Indices, labels: Labels) -> Indices:
        """Put off the faces that are in a group, since one answer there settles them all."""
        is_grouped = labels.unnamed[face_ids] & ~np.isin(face_ids, self.loose(labels))
        return face_ids[np.argsort(is_grouped, kind="stable")]

    def likely(self, number: int, labels: Labels) -> Likely:
        """Return the people and the other groups that are probably this group's person."""
        people: list[str] = []
        groups: list[Indices] = []
        for other, _ in self._lookalikes.of(number):
            members = self._sets[other]
            names = Counter(labels.name(face_id) for face_id in members.tolist())
            name, _ = names.most_common(1)[0]
            if name is not None:
                people.append(name)
            elif other < len(self._groups) and len(left := self.faces(other, labels)):
                groups.append(left)
        return Likely(list(dict.fromkeys(people))[:MOST_LIKELY], groups[:MOST_LIKELY])

    def _sizes(self, labels: Labels) -> Indices:
        numbers = self._group_of[_unnamed(labels, len(self._group_of))]
        return np.bincount(numbers, minlength=len(self._groups) + 1)[:-1]


def _unnamed(labels: Labels, count: int) -> Mask:
    """Say which of the first `count` faces are unnamed. The labels may know more, or fewer."""
    unnamed = np.zeros(count, bool)
    unnamed[: len(labels.unnamed)] = labels.unnamed[:count]
    return unnamed

"""Tell which faces show one person, with no names to go by."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import xxhash

from kfda_face.base.arrays import Floats, Indices, Mask, numbered, repeated
from kfda_face.core.linkage import average_linkage, nearest_of
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.face import Face

ALONE = -1


class Clustering:
    """Groups faces by average linkage, cut at the descriptor's `same_person`.

    Only clear faces shape the groups. A doubtful one may join a group afterwards, so it never
    bridges two. No group has two faces from one picture, and copies of a face count once.

    Args:
        faces: At least one face.
        pictures: A number for the photo or frame that each face is in.
        traits: Of the descriptor that made the vectors.
    """

    def __init__(self, faces: Sequence[Face], pictures: Indices, traits: Traits) -> None:
        self._pictures, self._least = pictures, traits.strangers.same_person
        self.rows = traits.directions(np.array([face.vector for face in faces]))
        self.copies = numbered(xxhash.xxh3_128_intdigest(face.vector.tobytes()) for face in faces)
        self.clear: Mask = np.array([face.doubt is None for face in faces])
        self._core, pairs = self._together(faces)
        self.labels = np.full(len(faces), ALONE)  # Each face's cluster, which may be of one.
        if self._core.any():
            _, first, distinct = np.unique(
                self.copies[self._core], return_index=True, return_inverse=True
            )
            self.labels[self._core] = distinct
            found = average_linkage(self.rows[self._core][first], self._least, self.labels[pairs])
            self.labels[self._core] = found[distinct]

    def members(self) -> list[Indices]:
        """Return the positions of each cluster's faces."""
        order = np.argsort(self.labels, kind="stable")
        order = order[self.labels[order] != ALONE]
        edges = np.flatnonzero(np.diff(self.labels[order])) + 1
        return np.split(order, edges) if len(order) else []

    def complete(self, groups: Sequence[Indices]) -> list[Indices]:
        """Add the faces that had no say to these groups, and keep one face from each picture.

        Each group comes back with its most typical face first.
        """
        if not groups:
            return []
        means = np.array([self.rows[group].mean(axis=0) for group in groups])
        members, waiting = [group.tolist() for group in groups], np.flatnonzero(~self._core)
        for face, group, alike in zip(waiting, *nearest_of(self.rows[waiting], means), strict=True):
            if alike >= self._least:
                members[group].append(face)
        return [self._best_first(np.array(m), mean) for m, mean in zip(members, means, strict=True)]

    def _best_first(self, group: Indices, mean: Floats) -> Indices:
        group = group[np.lexsort((-(self.rows[group] @ mean), ~self.clear[group]))]
        firsts = np.unique(self._pictures[group], return_index=True)[1]
        return np.asarray(group[np.sort(firsts)])

    def _together(self, faces: Sequence[Face]) -> tuple[Mask, Indices]:
        """Return the faces that shape the groups, and the pairs of those that share a picture.

        Where a mirror or a collage shows somebody twice, keeping the two apart would split all
        that person's photos between two groups. So the smaller of two such faces has no say.
        """
        core, pairs = self.clear.copy(), [np.empty((0, 2), np.intp)]
        clear, widths = np.flatnonzero(core), [face.box.width if face.box else 0 for face in faces]
        for places in repeated(self._pictures[clear].tolist()):
            here = np.array(sorted(clear[places], key=lambda face: -widths[face]))
            twice = np.tril(self.rows[here] @ self.rows[here].T >= self._least, -1).any(axis=1)
            core[here[twice]] = False
            pairs.append(here[~twice][np.argwhere(np.tri((~twice).sum(), k=-1))])
        return core, np.concatenate(pairs)


def majority(best: Indices, accepted: Mask) -> int | None:
    """Return the person as whom more than half of some faces were accepted, if there is one."""
    votes = Counter(best[accepted].tolist())
    return next((person for person, count in votes.items() if 2 * count > len(best)), None)

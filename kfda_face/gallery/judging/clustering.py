"""Tell which faces show one person, with no names to go by."""

from collections.abc import Sequence

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask, numbered, repeated
from kfda_face.core.linkage import average_linkage, nearest_of
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.face import Face

ALONE = -1
LINKING = 0.86
"""A face under this share of the sharp quality is too like other blurred ones to link any."""
LUCK, FEW = 1.5, 4
"""A pair must be this many decades above `same_person`, and up to this many faces somewhat less."""
TWICE = 3
"""Two faces in one picture are one person if they are this many decades above `same_person`."""


class Clustering:
    """Groups faces by average linkage, cut at the prior's `same_person`.

    Only sharp faces shape the groups. A blurred or doubtful one may join a group afterwards, so it
    never bridges two. No group has two faces from one picture, and copies of a face count once.

    Args:
        faces: At least one face.
        pictures: A number for the photo or frame that each face is in.
        traits: Of the descriptor that made the vectors.
    """

    def __init__(self, faces: Sequence[Face], pictures: Indices, traits: Traits) -> None:
        self._pictures = pictures
        self._prior = traits.strangers
        self._rows = traits.directions(np.array([face.vector for face in faces]))
        self._clear = np.array([face.doubt is None for face in faces])
        self.copies = numbered(face.vector.tobytes() for face in faces)
        sharpness = np.array([sharpness_of(face, traits) for face in faces], np.float32)
        self._sharpness = sharpness
        self._weighted = self._rows * sharpness[:, None]
        self._core, pairs = self._together(faces, self._clear & (sharpness >= LINKING))
        self.labels = np.full(len(faces), ALONE)  # Each face's cluster, which may be of one.
        core = np.flatnonzero(self._core)
        if len(core):
            _, first, distinct = np.unique(
                self.copies[core], return_index=True, return_inverse=True
            )
            self.labels[core] = distinct
            rows = self._weighted[core[first]]
            found = average_linkage(rows, self._prior.same_person, self.labels[pairs])
            self.labels[core] = found[distinct]

    def members(self) -> list[Indices]:
        """Return the positions of each cluster's faces."""
        core = np.flatnonzero(self._core)
        return [core[cluster] for cluster in members_of(self.labels[core])]

    def is_convincing(self, cluster: Indices) -> bool:
        """Say whether a cluster is more than copies of one face, or a few strangers who are alike.

        Among all the pairs in an album, some reach `same_person` by luck.
        """
        if len(cluster) < 2:
            return False
        rows = self._weighted[cluster[np.unique(self.copies[cluster], return_index=True)[1]]]
        others = len(rows) - 1
        if not 0 < others < FEW:
            return others > 0
        mean = (rows @ rows.T)[np.triu_indices(len(rows), 1)].mean()
        return bool(mean >= self._prior.same_person + LUCK * self._prior.decade / others)

    def complete(self, groups: Sequence[Indices]) -> list[Indices]:
        """Add the faces that had no say to these groups, and keep one face from each picture.

        Each group comes back with its most typical face first.
        """
        if not groups:
            return []
        means = np.array([self._rows[group].mean(axis=0) for group in groups])
        members = [group.tolist() for group in groups]
        waiting = np.flatnonzero(~self._core)
        nearest, similarities = nearest_of(self._rows[waiting], means)
        # A group with no sharp face would draw in every blurred stranger.
        anchored = np.array([self._sharpness[group].max() == 1 for group in groups])
        joining = (similarities >= self._prior.same_person) & anchored[nearest]
        for face, group in zip(waiting[joining], nearest[joining], strict=True):
            members[group].append(face)
        return [self._best_first(np.array(m), mean) for m, mean in zip(members, means, strict=True)]

    def _best_first(self, group: Indices, mean: Floats) -> Indices:
        group = group[np.lexsort((-(self._rows[group] @ mean), ~self._clear[group]))]
        firsts = np.unique(self._pictures[group], return_index=True)[1]
        return np.asarray(group[np.sort(firsts)])

    def _together(self, faces: Sequence[Face], sharp: Mask) -> tuple[Mask, Indices]:
        """Return the faces that shape the groups, and the pairs of those that share a picture.

        Where a mirror or a collage shows somebody twice, keeping the two apart would split all
        that person's photos between two groups. So the smaller of two such faces has no say.
        """
        core = sharp.copy()
        pairs = [np.empty((0, 2), np.intp)]
        rows = np.flatnonzero(sharp)
        widths = [face.box.width if face.box else 0 for face in faces]
        least = self._prior.same_person + TWICE * self._prior.decade
        for places in repeated(self._pictures[rows].tolist()):
            here = np.array(sorted(rows[places], key=lambda face: -widths[face]))
            twice = np.tril(self._rows[here] @ self._rows[here].T >= least, -1).any(axis=1)
            core[here[twice]] = False
            pairs.append(here[~twice][np.argwhere(np.tri((~twice).sum(), k=-1))])
        return core, np.concatenate(pairs)


def members_of(labels: Indices) -> list[Indices]:
    """Return the positions of each label, from the least label to the greatest."""
    order = np.argsort(labels, kind="stable")
    edges = np.flatnonzero(np.diff(labels[order])) + 1
    return np.split(order, edges) if len(order) else []


def sharpness_of(face: Face, traits: Traits) -> float:
    """Return a face's quality as a share of the sharp one, up to 1; 1 if either is not known."""
    if face.quality is None or traits.sharp_quality is None:
        return 1.0
    return min(face.quality / traits.sharp_quality, 1.0)

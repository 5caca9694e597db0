"""The chance of a stranger, for descriptors whose population is learned from the gallery itself.

With k the kernel of `Similarities`, each person gets the ridge regression f(x) = k(x, photos) w
that is 1 on their photos and 0 on other people's. The share of strangers whose shortfall 1 - f
would be as small as a probe's is taken to be

    chance = 0.01 (1 + people / 60) (shortfall / allowed)^(1 / tail)
    allowed = (1 - u) alone / n^decay + u crowded / n^0.2

where n counts the person's distinct shots, alone = 1 - exp(-distance / width), and u = e / (3 + e).
e is how much of a face like theirs the other people's photos take away from f.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask, Vectors, blocks, evenly_spaced, turns
from kfda_face.core.kernels import BLOCK
from kfda_face.core.open_set.prior import Prior
from kfda_face.core.open_set.similarity import Prepared, Similarities, shots

COHORT, MOST_PHOTOS = 256, 2000
"""The most photos of everybody, and of one person, that the rule looks at."""
RIDGE = 0.01
SOFTNESS = 0.1
"""Where the prior is a guess, a shortfall under about this nears 0 without reaching it."""
LOOKALIKE = 0.85
"""A photo within this share of the prior's distance may be the person's under another name."""
CROWDED_DECAY, HALF_CROWDED, FEW_PEOPLE = 0.2, 3, 60


@dataclass(frozen=True, eq=False)
class _Rule:
    """One person's f, and the shortfall that they allow at a rate of 1%."""

    own: Indices  # Their photos.
    own_weights: Floats
    cohort_weights: Floats
    width: float
    allowed: float


class KernelRidge:
    """Judges probes against a gallery. A person's rule is made when it is first needed.

    vectors: (n, d). labels: (n,) from 0, or -1 for rows that are not in the gallery.
    between: the similarities among all the vectors, if they are at hand.
    """

    def __init__(
        self,
        prior: Prior,
        vectors: Vectors,
        labels: Indices,
        mirror: bool,
        between: Similarities | None = None,
    ) -> None:
        self._prior = prior
        self._vectors = vectors
        self._labels = labels
        self._mirror = mirror
        self._between = between
        enrolled = np.flatnonzero(labels >= 0)
        # Everybody's first photo, then everybody's second, as far as there is room.
        order = np.argsort(turns(labels[enrolled]), kind="stable")
        self._people = int(labels.max()) + 1
        self._cohort = enrolled[
            order[evenly_spaced(max(self._people, min(len(order), COHORT)), COHORT)]
        ]
        self._prepared_cohort: Prepared | None = None
        self._inverses: dict[float, Floats] = {}
        self._rules: dict[int, _Rule] = {}

    def chances(self, probes: Vectors, people: Indices) -> Floats:
        """Return the share of strangers who would do as well as each probe (p, d) as its person."""
        chances = np.empty(len(probes))
        for part in blocks(len(probes), BLOCK):
            prepared = self._prepared(probes[part])
            to_cohort = prepared.against(self._cohort_vectors())
            for rule, theirs in self._rules_for(people[part]):
                to_own = prepared.part(theirs).against(self._prepared(self._vectors[rule.own]))
                chances[part.start + theirs] = self._chances(rule, to_own, to_cohort.part(theirs))
        return chances

    def chances_of_rows(self, rows: Indices, people: Indices) -> Floats:
        """Return the `chances` of these rows of the vectors."""
        chances = np.empty(len(rows))
        to_cohort = self._among(rows, self._cohort)
        for rule, theirs in self._rules_for(people):
            to_own = self._among(rows[theirs], rule.own)
            chances[theirs] = self._chances(rule, to_own, to_cohort.part(theirs))
        return chances

    def chances_as(self, person: int, other: int) -> Floats:
        """Return the chances of a person's photos as `other`, were that person not enrolled."""
        own = self._photos_of(other)
        rows = self._photos_of(person)
        rule = self._fit(other, own, self._among(own, self._cohort), ignored=person)
        return self._chances(rule, self._among(rows, own), self._among(rows, self._cohort))

    def _chances(self, rule: _Rule, to_own: Similarities, to_cohort: Similarities) -> Floats:
        fit = to_own.kernel(rule.width) @ rule.own_weights
        fit += to_cohort.kernel(rule.width) @ rule.cohort_weights
        tries = 1 + self._people / FEW_PEOPLE
        shortfall = (1 - fit) / rule.allowed
        if not self._prior.certain:
            # Strangers too may overshoot, and a calibration can refuse them only above 0.
            shortfall = SOFTNESS * np.logaddexp(0, shortfall / SOFTNESS)
        chances = 0.01 * tries * np.maximum(shortfall, 0) ** (1 / self._prior.tail)
        nearest = to_own.distances.min(axis=1)
        chances[1 - nearest < self._prior.least_similarity] = np.inf
        chances[nearest < 1e-4] = 0  # An enrolled photo is always its person.
        return np.asarray(chances)

    def _rules_for(self, people: Indices) -> Iterator[tuple[_Rule, Indices]]:
        """Yield the rule of each of these people, and the places where they are given."""
        wanted = np.unique(people).tolist()
        new = [person for person in wanted if person not in self._rules]
        for part in blocks(len(new), 32):  # One large product is much faster than many thin ones.
            photos = [self._photos_of(person) for person in new[part]]
            across = self._among(np.concatenate(photos), self._cohort)
            ends = np.cumsum([len(own) for own in photos])
            for person, own, end in zip(new[part], photos, ends, strict=True):
                theirs = across.part(slice(end - len(own), end))
                self._rules[person] = self._fit(person, own, theirs, ignored=person)
        return ((self._rules[person], np.flatnonzero(people == person)) for person in wanted)

    def _fit(self, person: int, own: Indices, across: Similarities, ignored: int) -> _Rule:
        """Solve for w by blocks, from the one inverse that everybody's cohort shares.

        across: between the person's `own` photos and the cohort. ignored: somebody to leave out.
        """
        prior = self._prior
        within = self._among(own, own)
        labels = self._labels[self._cohort]
        others = (labels != person) & (labels != ignored)
        distinct = np.unique(shots(within.distances, prior.near_duplicate))
        scale = self._scale(within.distances, across.distances, others)
        width = scale * prior.width
        left_out = ~others | (across.distances.min(axis=0) < LOOKALIKE * scale * prior.distance)

        inverse = self._inverse(width)
        cross = across.kernel(width)
        solved = inverse @ cross.T  # (cohort, own), then corrected to lack those left out.
        solved -= inverse[:, left_out] @ np.linalg.solve(
            inverse[np.ix_(left_out, left_out)], solved[left_out]
        )
        schur = within.kernel(width) + RIDGE * np.eye(len(own)) - cross @ solved
        own_weights = np.linalg.solve(schur, np.ones(len(own)))
        cohort_weights = -solved @ own_weights

        explained = max(-float((cross @ cohort_weights).mean()), 0)
        crowding = explained / (HALF_CROWDED + explained)
        count = len(distinct)
        alone = (1 - math.exp(-prior.distance / prior.width)) / count**prior.decay
        allowed = (1 - crowding) * alone + crowding * prior.crowded / count**CROWDED_DECAY
        return _Rule(own, own_weights, cohort_weights, width, allowed)

    def _scale(self, within: Floats, across: Floats, others: Mask) -> float:
        """Return how much nearer than the prior expects this gallery's faces lie, from 0 to 1.

        Frames that share a backdrop are all alike, strangers' too. The second nearest of the other
        people shows that, where the nearest may be the same person under another name.
        """
        prior = self._prior
        scale = 1.0
        if others.any():
            people = np.unique(self._labels[self._cohort[others]], return_inverse=True)[1]
            means = np.sort(np.bincount(people, across.mean(axis=0)[others]) / np.bincount(people))
            rank = min(2, len(means))
            scale = min(scale, means[rank - 1] / prior.reach(rank / (len(means) + 1)))
        apart = within[within > prior.near_duplicate / 4]
        if len(apart):
            scale = min(scale, prior.own_ratio * float(np.median(apart)) / prior.distance)
        # Steps of 2% let people share an inverse.
        return float(1.02 ** round(math.log(max(scale, 1e-3), 1.02)))

    def _inverse(self, width: float) -> Floats:
        if width not in self._inverses:
            gram = self._among(self._cohort, self._cohort).kernel(width)
            self._inverses[width] = np.linalg.inv(gram + RIDGE * np.eye(len(gram)))
        return self._inverses[width]

    def _photos_of(self, person: int) -> Indices:
        rows = np.flatnonzero(self._labels == person)
        return rows[evenly_spaced(len(rows), MOST_PHOTOS)]

    def _among(self, rows: Indices, columns: Indices) -> Similarities:
        if self._between:
            return self._between.part(rows, columns)
        first = self._prepared_rows(rows)
        return first.against(first if columns is rows else self._prepared_rows(columns))

    def _prepared_rows(self, rows: Indices) -> Prepared:
        return (
            self._cohort_vectors() if rows is self._cohort else self._prepared(self._vectors[rows])
        )

    def _cohort_vectors(self) -> Prepared:
        self._prepared_cohort = self._prepared_cohort or self._prepared(self._vectors[self._cohort])
        return self._prepared_cohort

    def _prepared(self, vectors: Vectors) -> Prepared:
        return Prepared.of(vectors, self._mirror)

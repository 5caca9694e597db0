"""Decide who each face is: the chain, the threshold and the user's answers together."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask, Vectors, numbered
from kfda_face.core.open_set.calibration import Estimates, estimate
from kfda_face.core.open_set.similarity import similarity
from kfda_face.core.open_set.threshold import Threshold
from kfda_face.core.recogniser import Recogniser
from kfda_face.faces.face import Face
from kfda_face.gallery.clustering import Clustering, majority
from kfda_face.gallery.verdicts import NOBODY, Constraints, Lessons, Reason, Verdicts
from kfda_face.settings.schema import Settings


class Judge:
    """Names faces. A `false_accept` of None stands for the one in the settings.

    estimates: as stored with the model. Without them they are worked out when first needed.
    """

    def __init__(
        self,
        settings: Settings,
        recogniser: Recogniser,
        estimates: Estimates | None = None,
        lessons: Lessons | None = None,
    ) -> None:
        self._settings = settings
        self._recogniser = recogniser
        self._stored_estimates = estimates
        self._lessons = lessons or Lessons()
        self.traits = settings.describer.traits

    @cached_property
    def estimates(self) -> Estimates:
        """How often held-out people were found and strangers named, with the calibration."""
        if self._stored_estimates:
            return self._stored_estimates
        recogniser = self._recogniser
        chain = self._settings.chain(len(recogniser.rows), len(recogniser.subspace.means))
        return estimate(chain, recogniser, self.traits.strangers, self._settings.false_accept)

    @cached_property
    def threshold(self) -> Threshold:
        """The calibrated threshold against strangers."""
        vectors = self._recogniser.table.vectors
        labels = np.full(len(vectors), NOBODY)
        labels[self._recogniser.rows] = self._recogniser.labels
        prior, mirror = self.traits.strangers, self.traits.mirror
        return Threshold(prior, vectors, labels, mirror, caution=self.estimates.caution)

    def alone(self, probes: Vectors, false_accept: float | None = None) -> tuple[Floats, Mask]:
        """Return (probes, people) scores, and whether each probe's best match is accepted."""
        scores = self._recogniser.score(probes)
        rate = false_accept or self._settings.false_accept
        return scores, self.threshold.accepts(probes, scores.argmax(axis=1), rate)

    def photos(
        self,
        faces: Sequence[Face],
        pictures: Indices,
        constraints: Constraints | None = None,
        false_accept: float | None = None,
        *,
        closed_set: bool = False,
    ) -> Verdicts:
        """Judge at least one face. pictures: a number for the photo that each is in."""
        vectors = np.array([face.vector for face in faces])
        scores = self._recogniser.score(vectors)
        allowed = scores.copy()
        for row, constraint in (constraints or {}).items():
            allowed[row, list(constraint.barred)] = -np.inf
        candidates = allowed.argmax(axis=1)
        rate = false_accept or self._settings.false_accept
        accepted = self.threshold.accepts(vectors, candidates, rate)
        reasons: list[Reason | None] = [
            None if closed_set else face.doubt or (None if passed else "below_threshold")
            for face, passed in zip(faces, accepted, strict=True)
        ]
        settled = np.zeros(len(faces), bool)
        for row, constraint in (constraints or {}).items():
            settled[row] = constraint.person is not None or constraint.nobody
            if constraint.person is not None:
                candidates[row] = constraint.person
                reasons[row] = None
            elif constraint.nobody:
                candidates[row] = NOBODY
                reasons[row] = "ignored"
            elif candidates[row] in constraint.barred:
                candidates[row] = NOBODY
                reasons[row] = "rejected"
        people = np.where([reason is None for reason in reasons], candidates, NOBODY)
        return Verdicts(scores, people, reasons, candidates, accepted - 0.5, settled)

    def video(
        self,
        faces: Sequence[Face],
        constraints: Constraints | None = None,
        false_accept: float | None = None,
        *,
        closed_set: bool = False,
    ) -> Verdicts:
        """Judge the faces of one video, which carry their times."""
        frames = numbered(face.time for face in faces)
        clustering = Clustering(faces, frames, self.traits)
        tracks = clustering.members()
        rate = (false_accept or self._settings.false_accept) / max(len(tracks), 1)
        verdicts = self.photos(faces, frames, constraints, rate, closed_set=closed_set)
        if closed_set:
            return verdicts
        best = verdicts.candidates
        accepted = np.zeros(len(faces), bool)
        for track, whole in zip(tracks, clustering.complete(tracks), strict=True):
            accepted[whole] = best[whole] == majority(best[track], verdicts.people[track] >= 0)
        for row in np.flatnonzero(~verdicts.settled & (best != NOBODY)).tolist():
            reason: Reason | None = faces[row].doubt or (
                None if accepted[row] else "below_threshold"
            )
            verdicts.reasons[row] = reason
            verdicts.people[row] = NOBODY if reason else best[row]
        return verdicts

    def may_be(
        self, people: Collection[int], vectors: Vectors, false_accept: float | None = None
    ) -> Mask:
        """Say which faces (n, d) could be named as one of these people, without scoring them."""
        recogniser, traits = self._recogniser, self.traits
        rate = false_accept or self._settings.false_accept
        passing = np.zeros(len(vectors), bool)
        for person in people:
            theirs = recogniser.table.vectors[recogniser.rows[recogniser.labels == person]]
            nearest = similarity(vectors, theirs, traits.mirror).max(axis=1)
            near = np.flatnonzero(nearest >= traits.strangers.least_similarity - 1e-3)
            passing[near] |= self.threshold.accepts(vectors[near], np.full(len(near), person), rate)
        return passing

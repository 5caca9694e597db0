"""Decide who each face is: the chain, the threshold and the user's answers together."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask, Vectors, evenly_spaced, numbered
from kfda_face.core.open_set.calibration import Estimates, estimate
from kfda_face.core.open_set.label_noise import SAMPLE, as_alike_as_one, seen_together
from kfda_face.core.open_set.threshold import WIDEST_MARGIN, Threshold
from kfda_face.core.recogniser import Recogniser
from kfda_face.faces.face import Face
from kfda_face.gallery.judging.clustering import sharpness_of
from kfda_face.gallery.judging.lessons import Teacher, nearest
from kfda_face.gallery.judging.one_name import is_free, outranked
from kfda_face.gallery.judging.tracks import follow
from kfda_face.gallery.judging.verdicts import NOBODY, Constraints, Lessons, Reason, Verdicts
from kfda_face.settings.schema import Settings

BLUR = 6
"""The rate falls by this power of ten times what a face lacks of full sharpness, since blurred and
dark strangers pass more often."""
CLOSE = 1.5
"""A name must lead by this margin any other that the face could have."""


class Judge:
    """Names faces. A `false_accept` of None stands for the one in the settings.

    estimates: as stored with the model. Without them they are worked out when first needed.
    digests: of the photo that each of the recogniser's vectors is from, if they are known.
    """

    def __init__(
        self,
        settings: Settings,
        recogniser: Recogniser,
        estimates: Estimates | None = None,
        lessons: Lessons | None = None,
        digests: Sequence[str] = (),
    ) -> None:
        self._settings = settings
        self._recogniser = recogniser
        self._stored_estimates = estimates
        self.traits = settings.describer.traits
        self._teacher = Teacher(lessons or Lessons(), self.traits, self._photos_of)
        together = seen_together(recogniser.table.vectors, recogniser.labels, digests)
        self._one_person = dict.fromkeys(together, False)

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
        return Threshold(prior, vectors, labels, mirror, calibration=self.estimates.calibration)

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
        constraints = constraints or {}
        rate = false_accept or self._settings.false_accept
        vectors = np.array([face.vector for face in faces])
        scores = self._recogniser.score(vectors)
        allowed = scores.copy() if constraints else scores
        settled = np.zeros(len(faces), bool)
        for row, constraint in constraints.items():
            allowed[row, list(constraint.barred)] = -np.inf
            if constraint.person is not None or constraint.nobody:
                settled[row] = True
                allowed[row] = -np.inf
            if constraint.person is not None:
                allowed[row, constraint.person] = 0
        candidates = _best(allowed)

        margins = np.where(candidates == NOBODY, -np.inf, np.inf)
        asked = np.flatnonzero(~settled & (candidates != NOBODY))
        sharpness = np.array([sharpness_of(face, self.traits) for face in faces])
        rates = rate * 10 ** (BLUR * (sharpness - 1))
        margins[asked] = self._margins(vectors[asked], candidates[asked], rates[asked])
        reasons: list[Reason | None] = [None] * len(faces)
        for row in np.flatnonzero(candidates == NOBODY).tolist():
            reasons[row] = "ignored" if settled[row] else "rejected"
        verdicts = Verdicts(scores, candidates.copy(), reasons, candidates, margins, settled)
        if closed_set:
            return verdicts

        _refuse(verdicts, asked[margins[asked] < 0], "below_threshold")
        for row in asked.tolist():
            if faces[row].doubt:
                verdicts.people[row] = NOBODY
                reasons[row] = faces[row].doubt
        ignored = self._teacher.like_ignored(vectors[asked], candidates[asked])
        _refuse(verdicts, asked[ignored], "ignored")
        self._share_out(verdicts, vectors, pictures, allowed, rates)
        return verdicts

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
        stills = self.photos(faces, frames, constraints, false_accept, closed_set=closed_set)
        return stills if closed_set else follow(faces, stills, self.traits)

    def may_be(
        self, people: Collection[int], vectors: Vectors, false_accept: float | None = None
    ) -> Mask:
        """Say which faces (n, d) could be named as one of these people, without scoring them."""
        rate = false_accept or self._settings.false_accept
        least = self.traits.strangers.least_similarity - 1e-3
        passing = np.zeros(len(vectors), bool)
        for person in people:
            near = np.flatnonzero(nearest(vectors, self._photos_of(person), self.traits) >= least)
            margins = self.threshold.margins(vectors[near], np.full(len(near), person), rate)
            passing[near] |= margins > -1e-3  # Another batch may round otherwise.
        return passing

    def _margins(self, vectors: Vectors, people: Indices, rates: Floats) -> Floats:
        margins = self.threshold.margins(vectors, people, rates)
        return np.minimum(margins, self._teacher.leads(vectors, people))

    def _share_out(
        self,
        verdicts: Verdicts,
        vectors: Vectors,
        pictures: Indices,
        allowed: Floats,
        rates: Floats,
    ) -> None:
        """Give each name to one face in a picture, and none to a face that could have two."""
        people = verdicts.people
        margins = verdicts.margins
        claiming = np.flatnonzero((people != NOBODY) & ~verdicts.settled)
        losers, winners = outranked(people, pictures, margins, vectors, self.traits)
        _refuse(verdicts, losers, "name_taken")

        # Kernel ridge has weighed each person against the others, so only a loser has a second.
        rows = claiming if self.traits.strangers.population else losers
        others = allowed[rows]
        others[np.arange(len(rows)), verdicts.candidates[rows]] = -np.inf
        seconds = _best(others)
        possible = (seconds != NOBODY) & is_free(seconds, rows, people, pictures)
        rows = rows[possible]
        seconds = seconds[possible]
        second_margins = self._margins(vectors[rows], seconds, rates[rows])

        gaps = margins[winners] - margins[losers]
        margins[losers] = -gaps
        for place in np.flatnonzero(second_margins >= 0):
            self._weigh_second(verdicts, rows[place], seconds[place], second_margins[place])
        if len(losers):  # Two of them may have taken one second name.
            again, _ = outranked(people, pictures, margins, vectors, self.traits)
            _refuse(verdicts, again, "name_taken")
        np.minimum.at(margins, winners, gaps)

    def _weigh_second(self, verdicts: Verdicts, row: int, second: int, margin: float) -> None:
        """Deal with a face that also passes as somebody whom nobody else in its picture is."""
        first = verdicts.people[row]
        if first == NOBODY:
            verdicts.people[row] = verdicts.candidates[row] = second
            verdicts.reasons[row] = None
            verdicts.margins[row] = min(margin, -verdicts.margins[row])
        elif verdicts.margins[row] < WIDEST_MARGIN and not self._are_one(first, second):
            lead = verdicts.margins[row] - margin
            verdicts.margins[row] = min(verdicts.margins[row], max(lead, 0) - CLOSE)
            if lead < CLOSE:
                verdicts.people[row] = NOBODY
                verdicts.reasons[row] = "too_close"

    def _are_one(self, first: int, second: int) -> bool:
        """Say whether two names are one person's, so that either will do."""
        pair = (min(first, second), max(first, second))
        if pair not in self._one_person:
            one, other = (
                photos[evenly_spaced(len(photos), SAMPLE)] for photos in map(self._photos_of, pair)
            )
            prior = self.traits.strangers
            self._one_person[pair] = as_alike_as_one(one, other, prior, self.traits.mirror)
        return self._one_person[pair]

    def _photos_of(self, person: int) -> Vectors:
        recogniser = self._recogniser
        return recogniser.table.vectors[recogniser.rows[recogniser.labels == person]]


def _best(scores: Floats) -> Indices:
    """Return the person with the highest score in each row, or NOBODY if all are barred."""
    best = scores.argmax(axis=1)
    return np.where(scores[np.arange(len(best)), best] == -np.inf, NOBODY, best)


def _refuse(verdicts: Verdicts, rows: Indices, reason: Reason) -> None:
    verdicts.people[rows] = NOBODY
    for row in rows.tolist():
        verdicts.reasons[row] = reason

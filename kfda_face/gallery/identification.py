"""Turn scans into records: the user's answers first, and then the model's verdicts."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from kfda_face.base.arrays import Mask, Vectors
from kfda_face.base.errors import SettingError
from kfda_face.faces.face import Face, Scan
from kfda_face.gallery.answers.answer import Said
from kfda_face.gallery.answers.same_face import may_be_among
from kfda_face.gallery.answers.statements import constraints_of, said_of
from kfda_face.gallery.judging.questions import questions
from kfda_face.gallery.judging.verdicts import NOBODY, Reason, Verdicts
from kfda_face.gallery.matches import Candidate as Candidate
from kfda_face.gallery.matches import Match as Match
from kfda_face.gallery.model import Model
from kfda_face.settings.schema import check

BATCH = 4096
LONGEST_WAIT = 0.1
"""Faces are scored together for speed, in batches that close after this many seconds."""


class Judged(NamedTuple):
    """Some photos or one video, with what the user said and the verdict for each face in turn."""

    scans: list[Scan]
    said: list[Said | None]
    verdicts: Verdicts


class Matcher:
    """Turns scans into records. `Identifier` explains the arguments."""

    def __init__(
        self,
        model: Model,
        *,
        top: int = 1,
        closed_set: bool = False,
        false_accept: float | None = None,
        claim: str | None = None,
    ) -> None:
        if top < 1:
            raise SettingError(f"'top' cannot be {top}.", "Give 1 or more.")
        if false_accept is not None:
            check({"false_accept": false_accept})
        self._model = model
        self.notes: list[str] = []
        self._top = top
        self._closed_set = closed_set
        self._false_accept = false_accept
        self._claim = None if claim is None else model.spelling(claim)

    def __call__(self, scans: Iterable[Scan]) -> Iterator[list[Match]]:
        """Yield each file's records together, in order. There is always at least one."""
        for batch in _batches(scans):
            by_scan: dict[Scan, list[Match]] = {}
            for judged in self._judged(batch):
                records = iter(self._records(judged))
                by_scan |= {scan: [next(records) for _ in scan.faces] for scan in judged.scans}
            for scan in batch:
                matches = by_scan.get(scan, [])
                yield [*matches, _file_record(scan)] if scan.error or not matches else matches

    def verdicts(self, scans: Iterable[Scan]) -> Iterator[Judged]:
        """Yield what the records are made from, for the scans that have faces, in no set order."""
        for batch in _batches(scans):
            yield from self._judged(batch)

    def unsure(self, scans: Iterable[Scan]) -> list[Match]:
        """Return the records of the faces that are worth a look, the most useful first.

        The question about each is whether it is its first candidate. Any errors come last.
        """
        faces: list[Face] = []
        records: list[Match] = []
        errors: list[Match] = []
        all_verdicts: list[Verdicts] = []
        for batch in _batches(scans):
            errors += [_file_record(scan) for scan in batch if scan.error]
            for judged in self._judged(batch):
                faces += [face for scan in judged.scans for face in scan.faces]
                records += self._records(judged)
                all_verdicts.append(judged.verdicts)
        if not (faces and self._model.people):
            return errors
        order = questions(self._model.judging, faces, joined(all_verdicts))
        return [records[position] for position in order] + errors

    def may_be(self, people: Collection[str], vectors: Vectors) -> Mask:
        """Say which faces (n, d) could be named as one of these people, without scoring them."""
        model = self._model
        passing = np.full(len(vectors), self._closed_set)
        if numbers := [model.numbers[name] for name in people if name in model.numbers]:
            passing |= model.judging.may_be(numbers, vectors, self._false_accept)
        answers = model.answers
        if rows := [row for row, answer in enumerate(answers) if answer.name in people]:
            traits = model.settings.describer.traits
            passing |= may_be_among(vectors, answers.vectors[rows], traits)
        return passing

    def _judged(self, scans: Sequence[Scan]) -> Iterator[Judged]:
        for part in _judged_together(scans):
            found = said_of(self._model, part, self.notes)
            all_said = [said for theirs in found for said in theirs]
            yield Judged(part, all_said, self._verdicts(part, all_said))

    def _records(self, judged: Judged) -> list[Match]:
        scans, all_said, verdicts = judged
        candidates = self._candidates(verdicts, all_said)
        people = self._model.people
        decisions = zip(verdicts.people.tolist(), verdicts.reasons, all_said, strict=True)
        records: list[Match] = []
        for scan in scans:
            width, height = scan.size
            for number, face in enumerate(scan.faces, 1):
                person, reason, said = next(decisions)
                theirs = candidates[len(records)]
                match = Match(
                    scan.file,
                    "unknown",
                    score=theirs[0].score if theirs else None,
                    box=face.box,
                    candidates=theirs,
                    width=width,
                    height=height,
                    time=face.time,
                    face=number,
                    taken=scan.taken,
                )
                if said and said.name is not None:
                    _name(match, said.name, "user")
                elif person != NOBODY:
                    _name(match, people[person], "model")
                else:
                    match.reason = _reason(said, reason)
                records.append(match)
        if self._claim is not None:
            records = [self._claimed(*both) for both in zip(records, verdicts.scores, strict=True)]
        return records

    def _verdicts(self, scans: Sequence[Scan], all_said: Sequence[Said | None]) -> Verdicts:
        faces = [face for scan in scans for face in scan.faces]
        if not self._model.people:
            return _nobody_known(faces)
        judge = self._model.judging
        constraints = constraints_of(self._model, all_said)
        rate = self._false_accept
        if _is_video(scans[0]):
            return judge.video(faces, constraints, rate, closed_set=self._closed_set)
        pictures = np.repeat(np.arange(len(scans)), [len(scan.faces) for scan in scans])
        return judge.photos(faces, pictures, constraints, rate, closed_set=self._closed_set)

    def _candidates(
        self, verdicts: Verdicts, all_said: Sequence[Said | None]
    ) -> list[list[Candidate]]:
        """List each face's likeliest name, then the next by score. None is one that was refused."""
        people = self._model.people
        if not people:
            return [[] for _ in all_said]
        firsts = verdicts.candidates.tolist()
        first_scores = verdicts.scores[np.arange(len(firsts)), verdicts.candidates].tolist()
        listed = [
            [] if first == NOBODY else [Candidate(people[first], rounded(score))]
            for first, score in zip(firsts, first_scores, strict=True)
        ]
        if self._top > 1:
            for theirs, scores, said in zip(listed, verdicts.scores, all_said, strict=True):
                left_out = {one.name for one in theirs} | (said.excluded if said else frozenset())
                best = (-scores).argsort(kind="stable")[: self._top + len(left_out)]
                others = [j for j in best if theirs and people[j] not in left_out]
                theirs += [Candidate(people[j], rounded(scores[j])) for j in others]
                del theirs[self._top :]
        return listed

    def _claimed(self, match: Match, scores: Vectors) -> Match:
        """Give the claimed person's score, and accept nobody else."""
        person = self._model.numbers.get(str(self._claim))
        match = replace(match, score=None if person is None else rounded(scores[person]))
        if match.name in (None, self._claim):
            return match
        return replace(match, status="unknown", name=None, named_by=None, reason="somebody_else")


def _name(match: Match, name: str, by: Literal["user", "model"]) -> None:
    match.status = "known"
    match.name = name
    match.named_by = by


def _reason(said: Said | None, judged: Reason | None) -> Reason | None:
    """Say why a face has no name. What the user said comes before what the model thinks."""
    if said is None:
        return judged
    return "ignored" if said.nobody else "rejected"


def _file_record(scan: Scan) -> Match:
    if scan.error:
        return Match(scan.file, "error", error=scan.error)
    return Match(scan.file, "no_face", width=scan.size[0], height=scan.size[1], taken=scan.taken)


def _nobody_known(faces: Sequence[Face]) -> Verdicts:
    count = len(faces)
    nobody = np.full(count, NOBODY)
    reasons: list[Reason | None] = [face.doubt or "below_threshold" for face in faces]
    return Verdicts(
        np.empty((count, 0)), nobody, reasons, nobody, np.zeros(count), np.zeros(count, bool)
    )


def joined(parts: list[Verdicts]) -> Verdicts:
    """Return the verdicts of several batches as one."""
    fields = {}
    for name in vars(parts[0]):
        values = [getattr(part, name) for part in parts]
        fields[name] = (
            [x for v in values for x in v] if name == "reasons" else np.concatenate(values)
        )
    return Verdicts(**fields)  # type: ignore[arg-type]


def _judged_together(scans: Sequence[Scan]) -> Iterator[list[Scan]]:
    """Yield all the photos that have faces, and then each video that has."""
    if photos := [scan for scan in scans if scan.faces and not _is_video(scan)]:
        yield photos
    yield from ([scan] for scan in scans if _is_video(scan))


def _is_video(scan: Scan) -> bool:
    return bool(scan.faces) and scan.faces[0].time is not None


def rounded(score: float) -> float:
    """Keep the digits of a score that mean something."""
    return float(f"{score:.6g}")


def _batches(scans: Iterable[Scan]) -> Iterator[list[Scan]]:
    batch: list[Scan] = []
    due = time.monotonic() + LONGEST_WAIT
    for scan in scans:
        batch.append(scan)
        if len(batch) == BATCH or time.monotonic() >= due:
            yield batch
            batch, due = [], time.monotonic() + LONGEST_WAIT
    yield batch

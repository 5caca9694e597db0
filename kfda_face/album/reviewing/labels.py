"""Who each face of an open album is, by the user's answers and the model's verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kfda_face.album.reviewing.catalogue import AlbumPhoto
from kfda_face.base.arrays import Floats, Indices, Mask
from kfda_face.gallery.answers.answer import Said
from kfda_face.gallery.identification import Matcher, joined
from kfda_face.gallery.judging.questions import questions
from kfda_face.gallery.judging.verdicts import NOBODY, Verdicts
from kfda_face.gallery.model import Model


@dataclass(frozen=True, eq=False)
class Guesses:
    """What the model makes of each face. Arrays are by face id; people are `model.people`'s."""

    people: Indices  # NOBODY where it gives no name, or where the user had settled it.
    ignored: Mask  # Whether it is like a face that the user ignores.
    candidates: Indices
    confidences: Floats  # The margin over the threshold or, for a settled face, its score.
    questions: Indices  # Face ids, the most useful first.


@dataclass(frozen=True, eq=False)
class Labels:
    """The state of every face at one moment. Arrays are by face id, and people index `names`.

    Judging a large album takes seconds, so new answers are laid over the last verdicts by
    `with_said`, which takes next to no time.
    """

    names: tuple[str, ...]
    enrolled: frozenset[str]  # Those who exist even with no face in this album.
    photos: Sequence[AlbumPhoto]
    listed: Mask  # False for faces that have gone, and for most frames of a video.
    guesses: Guesses
    said: Mapping[int, Said]
    people: Indices
    by_user: Mask  # Whether the user has named or ignored it.
    ignored: Mask

    @classmethod
    def of(cls, model: Model, photos: Sequence[AlbumPhoto]) -> Labels:
        """Judge the faces of these photos, as `identify` would."""
        count = 1 + max((max(photo.face_ids, default=-1) for photo in photos), default=-1)
        listed = np.zeros(count, bool)
        listed[[face_id for photo in photos for face_id in photo.listed_ids]] = True
        guesses, said = _judge(model, photos, count)
        unanswered = cls(
            names=tuple(dict.fromkeys([*model.people, *model.names])),
            enrolled=frozenset(model.names),
            photos=photos,
            listed=listed,
            guesses=guesses,
            said={},
            people=guesses.people,
            by_user=np.zeros(count, bool),
            ignored=guesses.ignored,
        )
        return unanswered.with_said(said)

    def with_said(self, news: Mapping[int, Said | None]) -> Labels:
        """Return the labels once this is what holds for these faces; None for no answer."""
        numbers = dict(self.numbers)
        all_said = dict(self.said)
        people = self.people.copy()
        by_user = self.by_user.copy()
        ignored = self.ignored.copy()
        for face_id, said in news.items():
            if face_id >= len(people):  # Not judged yet.
                continue
            if said is None:
                all_said.pop(face_id, None)
                said = Said()
            else:
                all_said[face_id] = said
            by_user[face_id] = said.settled
            ignored[face_id] = said.nobody if said.settled else self.guesses.ignored[face_id]
            if said.name is not None:
                people[face_id] = numbers.setdefault(said.name, len(numbers))
            else:
                people[face_id] = self._guess_despite(said, face_id)
        return replace(
            self,
            names=tuple(numbers),
            said=all_said,
            people=people,
            by_user=by_user,
            ignored=ignored,
        )

    def with_renamed(self, old: str, new: str | None) -> Labels:
        """Return the labels once somebody is renamed or merged or, for None, forgotten."""
        renamed = [new if name == old else name for name in self.names]
        names = tuple(name for name in dict.fromkeys(renamed) if name is not None)
        numbers = [NOBODY if name is None else names.index(name) for name in renamed]
        number_now = np.array([*numbers, NOBODY])  # NOBODY, being -1, stays itself.
        candidates = number_now[self.guesses.candidates]
        asked = self.guesses.questions
        guesses = replace(
            self.guesses,
            people=number_now[self.guesses.people],
            candidates=candidates,
            questions=asked[candidates[asked] != NOBODY],
        )
        enrolled = self.enrolled - {old}
        if new is not None:
            enrolled |= {new}
        people = number_now[self.people]
        labels = replace(self, names=names, enrolled=enrolled, guesses=guesses, people=people)
        return labels.with_said(
            {face_id: _renamed(said, old, new) for face_id, said in self.said.items()}
        )

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each person's position in `names`."""
        return {name: number for number, name in enumerate(self.names)}

    @cached_property
    def shown(self) -> Mask:
        """The faces that lists show: those that are listed, and any frame that was answered."""
        return np.asarray(self.listed | self.by_user)

    @cached_property
    def unnamed(self) -> Mask:
        """The listed faces that are neither named nor ignored."""
        return np.asarray(self.listed & (self.people == NOBODY) & ~self.ignored)

    @cached_property
    def face_counts(self) -> dict[str, int]:
        """How many faces each person has here, for everybody who exists."""
        named = self.people[self.shown & (self.people != NOBODY)]
        counts = np.bincount(named, minlength=len(self.names)).tolist()
        return {
            name: count
            for name, count in zip(self.names, counts, strict=True)
            if count or name in self.enrolled
        }

    @cached_property
    def open_questions(self) -> Indices:
        """The faces to ask about, the most useful first. Ask whether each is its `candidate`."""
        asked = self.guesses.questions
        is_open = self.listed & ~self.by_user
        unsettled = asked[is_open[asked]].tolist()
        return np.array([one for one in unsettled if not self._is_refused(one)], np.intp)

    def name(self, face_id: int) -> str | None:
        """Return a face's name, if it has one."""
        person = self.people[face_id] if face_id < len(self.people) else NOBODY
        return None if person == NOBODY else self.names[person]

    def candidate(self, face_id: int) -> str:
        """Return whom a face of `open_questions` is most like."""
        return self.names[int(self.guesses.candidates[face_id])]

    def faces_of(self, name: str) -> Indices:
        """Return a person's faces, the surest first: the user's, and then the model's."""
        if name not in self.numbers:
            return np.empty(0, np.intp)
        theirs = np.flatnonzero(self.shown & (self.people == self.numbers[name]))
        order = np.lexsort((-self.guesses.confidences[theirs], ~self.by_user[theirs]))
        return theirs[order]

    def _is_refused(self, face_id: int) -> bool:
        return face_id in self.said and self.candidate(face_id) in self.said[face_id].excluded

    def _guess_despite(self, said: Said, face_id: int) -> int:
        guess = int(self.guesses.people[face_id])
        if guess == NOBODY or said.contradicts(self.names[guess]):
            return NOBODY
        return guess


def _renamed(said: Said, old: str, new: str | None) -> Said | None:
    if new is None:
        return None if said.name == old else said._replace(excluded=said.excluded - {old})
    return said._replace(
        name=new if said.name == old else said.name,
        excluded=frozenset(new if name == old else name for name in said.excluded),
    )


def _judge(
    model: Model, photos: Sequence[AlbumPhoto], count: int
) -> tuple[Guesses, dict[int, Said]]:
    ids_of = {photo.scan: photo.face_ids for photo in photos}
    faces = []
    ids: list[int] = []
    said: dict[int, Said] = {}
    parts: list[Verdicts] = []
    for scans, their_said, verdicts in Matcher(model).verdicts(list(ids_of)):
        their_ids = [face_id for scan in scans for face_id in ids_of[scan]]
        said |= {face_id: one for face_id, one in zip(their_ids, their_said, strict=True) if one}
        faces += [face for scan in scans for face in scan.faces]
        ids += their_ids
        parts.append(verdicts)

    guesses = Guesses(
        people=np.full(count, NOBODY),
        ignored=np.zeros(count, bool),
        candidates=np.full(count, NOBODY),
        confidences=np.zeros(count),
        questions=np.empty(0, np.intp),
    )
    if not parts:
        return guesses, said
    verdicts = joined(parts)
    parts.clear()  # The scores are large.
    rows = np.array(ids)
    like_ignored = np.array([reason == "ignored" for reason in verdicts.reasons])
    guesses.ignored[rows] = like_ignored & ~verdicts.settled
    if not model.people:
        return guesses, said
    scores = verdicts.scores[np.arange(len(rows)), verdicts.candidates]
    guesses.people[rows] = np.where(verdicts.settled, NOBODY, verdicts.people)
    guesses.candidates[rows] = verdicts.candidates
    guesses.confidences[rows] = np.where(verdicts.settled, scores, verdicts.margins)
    return replace(guesses, questions=rows[questions(model.judging, faces, verdicts)]), said

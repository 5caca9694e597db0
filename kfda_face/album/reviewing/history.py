"""What the user changes in an open album, and how each change is undone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from kfda_face.album.reviewing.catalogue import NotInAlbumError
from kfda_face.album.reviewing.open_album import OpenAlbum
from kfda_face.base.errors import DataError, SettingError
from kfda_face.base.text import count_of, person_name
from kfda_face.faces.face import Box
from kfda_face.gallery.answers.answer import Kind, NewAnswer, Said, answer_about
from kfda_face.gallery.answers.drawn import drawn_face
from kfda_face.gallery.answers.forgetting import forget
from kfda_face.gallery.answers.statements import said_of
from kfda_face.gallery.changes import rename

_WORDS = {"is": "{faces} named {name}", "not": "{faces} not {name}", "nobody": "{faces} ignored"}


class Statement(NamedTuple):
    """One thing that the user says of some faces."""

    kind: Kind
    face_ids: Sequence[int]
    name: str | None = None


@dataclass
class Change:
    """Something that was saved."""

    id: int
    summary: str
    face_id: int | None  # One of the faces that it was about.
    undo: Callable[[], None] | None
    undone: bool = False


class History:
    """Saves changes to the model, and remembers them while the album is open.

    Each method returns only once its change is on the disk, and raises a `KfdaError` otherwise.
    """

    def __init__(self, album: OpenAlbum) -> None:
        self._album = album
        self.changes: list[Change] = []
        self._holding_names: list[Change] = []  # A later renaming makes their undoing unsafe.

    def answer(self, statements: Sequence[Statement]) -> Change:
        """Save some statements, all or none."""
        catalogue = self._album.catalogue
        statements = [*statements, *self._displaced_by(statements)]
        face_ids = []
        answers = []
        for kind, their_ids, name in statements:
            for face_id in their_ids:
                scan = catalogue.photo_with(face_id).scan
                answers.append(answer_about(scan, catalogue.faces[face_id], kind, name))
                face_ids.append(face_id)
        if not answers:
            raise SettingError("No face was given.", "Select some.")
        self._give(face_ids, answers)
        summary = ", ".join(
            _WORDS[kind].format(faces=count_of(len(their_ids), "face"), name=name)
            for kind, their_ids, name in statements
        )
        answer_ids = [answer.id for answer, _ in answers]
        return self._record(summary, face_ids[0], partial(self._take_back, face_ids, answer_ids))

    def take_back(self, face_ids: Sequence[int]) -> Change:
        """Remove every answer about these faces, from whenever it was given."""
        album = self._album
        with album.changing:
            stored = album.live.current().answers
            row_of = {answer.id: row for row, answer in enumerate(stored)}
            found = sorted(
                (row_of[answer_id], face_id)
                for face_id in face_ids
                for answer_id in album.labels.said.get(face_id, Said()).ids
                if answer_id in row_of
            )
            if not found:
                raise DataError(
                    "The model holds no answer about this.",
                    "A name from the photo's tags can be overruled: choose Not, or another name.",
                )
            answered = [face_id for _, face_id in found]
            answers = [(stored[row], stored.vectors[row]) for row, _ in found]
            self._take_back(answered, [answer.id for answer, _ in answers])
        summary = f"Answers about {count_of(len(set(answered)), 'face')} taken back"
        change = self._record(summary, answered[0], partial(self._give_again, answered, answers))
        self._holding_names.append(change)
        return change

    def draw(self, photo_id: int, box: Box, name: str) -> Change:
        """Name a face that the detector missed."""
        album = self._album
        photo = album.catalogue.photo(photo_id)
        if photo.is_video:
            raise SettingError("A box cannot be drawn on a video.", "Name one of its faces.")
        scan, face = drawn_face(album.scanner, photo.source, box)
        answer_ids = album.live.give([answer_about(scan, face, "is", name, drawn=True)])

        def undo() -> None:
            album.live.take_back(answer_ids)

        return self._record(f"A new face named {name}", None, undo)

    def rename(self, old: str, new: str) -> Change:
        """Rename somebody. A name that exists merges the two, which cannot be undone."""
        new = person_name(new)
        is_merge = new != old and self._exists(new)
        self._rename(old, new)
        if is_merge:
            return self._record(f"{old} merged into {new}", None, None)
        change = self._record(f"{old} renamed to {new}", None, partial(self._rename_back, old, new))
        self._holding_names.append(change)
        return change

    def forget(self, name: str) -> Change:
        """Erase a person. Nothing is kept from which that could be undone."""
        if name not in self._album.live.current().names and self._tagged_as(name):
            raise DataError(
                f"The name {name} is only in the photos' own tags.",
                "Remove it in the program that wrote it, or select the faces and choose Not.",
            )
        self._rename(name, None)
        return self._record(f"{name} forgotten", None, None)

    def undo(self, change_id: int) -> Change:
        """Undo any one change. Later ones stand."""
        if not 0 <= change_id < len(self.changes):
            raise NotInAlbumError("change")
        change = self.changes[change_id]
        if change.undo is None:
            raise DataError("This cannot be undone.", "Select the faces, and name them again.")
        if not change.undone:
            change.undo()
            change.undone = True
            self._album.show_said({})
        return change

    def _record(self, summary: str, face_id: int | None, undo: Callable[[], None] | None) -> Change:
        with self._album.changing:
            change = Change(len(self.changes), summary, face_id, undo)
            self.changes.append(change)
        return change

    def _give(self, face_ids: Sequence[int], answers: Sequence[NewAnswer]) -> None:
        album = self._album
        with album.changing:
            album.live.give(answers)
            news: dict[int, Said] = {}
            for face_id, (answer, _) in zip(face_ids, answers, strict=True):
                before = news.get(face_id) or album.labels.said.get(face_id, Said())
                news[face_id] = before.then(answer.kind, answer.name, answer.id)
            album.show_said(news)

    def _give_again(self, face_ids: Sequence[int], answers: Sequence[NewAnswer]) -> None:
        """Undo a taking back, except for faces that have been answered since."""
        with self._album.changing:
            said = self._album.labels.said
            unanswered = [row for row, one in enumerate(face_ids) if not said.get(one, Said()).ids]
            self._give([face_ids[row] for row in unanswered], [answers[row] for row in unanswered])

    def _take_back(self, face_ids: Sequence[int], answer_ids: Sequence[str]) -> None:
        album = self._album
        photo_ids = {album.catalogue.photo_ids[face_id] for face_id in face_ids}
        photos = [photo for photo in album.catalogue.photos() if photo.id in photo_ids]
        with album.changing:
            album.live.take_back(answer_ids)
            found = said_of(album.live.current(), [photo.scan for photo in photos])
            news: dict[int, Said | None] = {}
            for photo, theirs in zip(photos, found, strict=True):
                news.update(zip(photo.face_ids, theirs, strict=True))
            album.show_said(news)

    def _displaced_by(self, statements: Sequence[Statement]) -> list[Statement]:
        """Take a name from the other faces of a photo that had it, as `enroll` does."""
        catalogue, labels = self._album.catalogue, self._album.labels
        mentioned = {face_id for statement in statements for face_id in statement.face_ids}
        displaced = []
        for kind, face_ids, name in statements:
            if kind != "is" or name is None:
                continue
            photos = [catalogue.photo_with(face_id) for face_id in face_ids]
            others = {one for photo in photos if not photo.is_video for one in photo.face_ids}
            holders = [
                face_id
                for face_id in sorted(others - mentioned)
                if labels.said.get(face_id, Said()).name == person_name(name)
            ]
            if holders:
                displaced.append(Statement("not", holders, name))
        return displaced

    def _exists(self, name: str) -> bool:
        """Ask the model too, since the labels may lag behind it."""
        return name in self._album.labels.face_counts or name in self._album.live.current().names

    def _tagged_as(self, name: str) -> list[int]:
        """Return the faces that have a name from their photo's XMP, and from no answer."""
        stored = self._album.live.current().answers
        naming = {answer.id for answer in stored if answer.kind == "is" and answer.name == name}
        return [
            face_id
            for face_id, said in self._album.labels.said.items()
            if said.name == name and naming.isdisjoint(said.ids)
        ]

    def _overrule(self, face_ids: Sequence[int], name: str) -> None:
        """Rename tagged faces by answers, since the tags are not ours to change."""
        catalogue = self._album.catalogue
        answers = [
            answer_about(catalogue.photo_with(face_id).scan, catalogue.faces[face_id], "is", name)
            for face_id in face_ids
        ]
        self._give(face_ids, answers)

    def _rename_back(self, old: str, new: str) -> None:
        if self._exists(old):
            raise DataError(f"Somebody else is now named {old}.", "Rename one of the two.")
        self._rename(new, old)

    def _rename(self, old: str, new: str | None) -> None:
        album = self._album
        if new is None:
            album.fitting.run(forget, old, album.live.path)
        else:
            tagged = self._tagged_as(old)
            if old in album.live.current().names or not tagged:
                album.fitting.run(rename, old, new, album.live.path)
            self._overrule(tagged, new)
        album.show_renamed(old, new)
        while self._holding_names:
            self._holding_names.pop().undo = None

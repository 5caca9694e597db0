"""What the user has said about faces. Every answer is kept, so that any can be taken back."""

import os
import secrets
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import xxhash

from kfda_face.base.arrays import Indices, Vectors, numbered
from kfda_face.base.errors import SettingError
from kfda_face.base.text import person_name
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.face import Box, Face, Scan
from kfda_face.gallery.answers.same_face import Context, Keys, is_crop_name, same_faces

type Kind = Literal["is", "not", "nobody"]


class Answer(NamedTuple):
    """One statement about one face: it is `name`, it is not, or it is nobody to name."""

    id: str
    kind: Kind
    name: str | None
    source: str  # The photo's file name, as it was given.
    digest: str  # Of the photo's pixels or, if they were not read, of its path.
    given: float = 0.0  # Seconds since 1970.
    path: str | None = None  # Where the photo was then.
    box: Box | None = None
    size: tuple[int, int] = (0, 0)  # Of the upright picture.
    time: float | None = None  # Seconds into a video.
    fingerprint: str = ""  # Of the picture, in hexadecimal.
    drawn: bool = False  # Whether the user drew the box, since the detector had missed the face.
    clear: bool = True  # Whether the face is good enough to learn from.
    quality: float | None = None  # As the descriptor rated it.
    tags: str | None = None  # What the photo's XMP said of the face then; None if it was not read.

    @property
    def context(self) -> Context:
        """What tells this face from one that only looks the same."""
        # An answer on a crop has its photo's path but no size. One from an older model has neither.
        is_crop = not self.size[0] and (self.path is not None or is_crop_name(self.source))
        return Context(self.box, self.size, bytes.fromhex(self.fingerprint), is_crop)


type NewAnswer = tuple[Answer, Vectors]


class Said(NamedTuple):
    """What the answers on one face come to."""

    name: str | None = None
    excluded: frozenset[str] = frozenset()
    nobody: bool = False
    ids: tuple[str, ...] = ()  # Of those answers, the oldest first.

    @property
    def settled(self) -> bool:
        """Whether nothing is left for a model to decide."""
        return self.nobody or self.name is not None

    def then(self, kind: Kind, name: str | None, *ids: str) -> Said:
        """Return what holds after one more statement. The later wins where they conflict."""
        ids = self.ids + ids
        if kind == "nobody" or name is None:
            return Said(None, self.excluded, True, ids)
        if kind == "is":
            return Said(name, self.excluded - {name}, False, ids)
        kept_name = None if self.name == name else self.name
        return Said(kept_name, self.excluded | {name}, self.nobody, ids)

    def contradicts(self, name: str) -> bool:
        """Say whether the face cannot be this person's."""
        return name in self.excluded or (self.settled and name != self.name)


def answer_about(
    scan: Scan, face: Face, kind: Kind, name: str | None = None, *, drawn: bool = False
) -> NewAnswer:
    """Return an answer about one of a scan's faces, ready to be given. No file is read."""
    if kind not in ("is", "not", "nobody"):
        raise SettingError(f"'{kind}' is no kind of answer.", "Give 'is', 'not' or 'nobody'.")
    if kind != "nobody" and not (isinstance(name, str) and person_name(name)):
        raise SettingError("The name is empty, or is not text.", "Give the person's name.")
    path = os.path.abspath(scan.file)
    answer = Answer(
        id=secrets.token_hex(6),
        kind=kind,
        name=None if kind == "nobody" else person_name(str(name)),
        source=scan.file,
        digest=scan.digest or xxhash.xxh3_128_hexdigest(ascii((path, face.time)).encode()),
        given=time.time(),
        path=path,
        box=face.box,
        size=scan.size,
        time=face.time,
        fingerprint=scan.fingerprint.hex(),
        drawn=drawn,
        clear=not (drawn or face.doubt),
        quality=face.quality,
    )
    return answer, face.vector


class Answers:
    """A model's answers, the oldest first, with a vector (n, d) for each. It never changes."""

    def __init__(
        self, traits: Traits, answers: Iterable[Answer] = (), vectors: Vectors | None = None
    ) -> None:
        self._traits = traits
        self._answers = tuple(answers)
        self.vectors = np.empty((0, traits.length or 0), np.float32) if vectors is None else vectors

    def __len__(self) -> int:
        return len(self._answers)

    def __iter__(self) -> Iterator[Answer]:
        return iter(self._answers)

    def __getitem__(self, row: int) -> Answer:
        return self._answers[row]

    def adding(self, new: Sequence[NewAnswer]) -> Answers:
        """Return these answers, followed by new ones."""
        if not new:
            return self
        answers, rows = zip(*new, strict=True)
        vectors = np.concatenate([self.vectors, rows]) if self else np.array(rows)
        return Answers(self._traits, self._answers + answers, vectors)

    def without(self, ids: Collection[str]) -> Answers:
        """Return the answers that have none of these ids."""
        if not ids:
            return self
        unwanted = set(ids)
        kept = [row for row, answer in enumerate(self) if answer.id not in unwanted]
        return Answers(self._traits, (self[row] for row in kept), self.vectors[kept])

    def edited(self, answers: Iterable[Answer]) -> Answers:
        """Return other answers about the same faces, one for each of these."""
        return Answers(self._traits, answers, self.vectors)

    def find(self, scans: Sequence[Scan]) -> list[list[Said | None]]:
        """Return what was said of each face of each scan. A crop's scan must have no size."""
        faces = [(scan, face) for scan in scans for face in scan.faces] if self else []
        if not faces:
            return [[None] * len(scan.faces) for scan in scans]
        vectors = np.array([face.vector for _, face in faces])
        contexts = [
            Context(face.box, scan.size, scan.fingerprint, not scan.size[0]) for scan, face in faces
        ]
        pictures = numbered((id(scan), face.time) for scan, face in faces)
        found = iter(self._said(Keys.of(vectors, contexts, self._traits.mirror), pictures))
        return [[next(found) for _ in scan.faces] for scan in scans]

    def find_vectors(self, vectors: Vectors, files: Sequence[str]) -> list[Said | None]:
        """Return what was said of faces (n, d) of which only their files' names are known.

        An answer is about one face, so it goes only to the nearest of them.
        """
        if not (self and len(vectors)):
            return [None] * len(vectors)
        contexts = [Context(is_crop=is_crop_name(file)) for file in files]
        keys = Keys.of(vectors, contexts, self._traits.mirror)
        return self._said(keys, np.zeros(len(vectors), np.intp))

    def said_of(self, rows: Sequence[int]) -> list[Said]:
        """Return what now holds for the faces of these answers."""
        found = self._said(self._keys.part(np.array(rows, np.intp))) if rows else []
        return [said or Said() for said in found]

    def in_force(self, kind: Kind) -> dict[str | None, list[int]]:
        """Return, by name, the rows of the answers of one kind that no later one has overruled."""
        rows = [row for row, answer in enumerate(self) if answer.kind == kind]
        by_name = defaultdict(list)
        for row, said in zip(rows, self.said_of(rows), strict=True):
            name = self[row].name
            holds = {"is": said.name == name, "not": name in said.excluded, "nobody": said.nobody}
            if holds[kind]:
                by_name[name].append(row)
        return dict(by_name)

    @cached_property
    def named_rows(self) -> dict[str, list[int]]:
        """The rows of the faces that each person has been given."""
        return {str(name): rows for name, rows in self.in_force("is").items()}

    @cached_property
    def rejected(self) -> dict[str, Vectors]:
        """The faces that are not each person."""
        return {str(name): self.vectors[rows] for name, rows in self.in_force("not").items()}

    @cached_property
    def ignored(self) -> Vectors:
        """The faces that are nobody to name."""
        return self.vectors[self.in_force("nobody").get(None, [])]

    @cached_property
    def drawn_rows(self) -> list[int]:
        """The rows of the answers whose boxes the user drew."""
        return [row for row, answer in enumerate(self) if answer.drawn]

    @cached_property
    def by_id(self) -> dict[str, Answer]:
        """Each answer, by its id."""
        return {answer.id: answer for answer in self}

    @cached_property
    def _keys(self) -> Keys:
        return Keys.of(self.vectors, [answer.context for answer in self], self._traits.mirror)

    def _said(self, probes: Keys, pictures: Indices | None = None) -> list[Said | None]:
        found: list[Said | None] = [None] * len(probes.directions)
        faces, rows = same_faces(probes, self._keys, self._traits, pictures)
        nothing = Said()
        for face, row in zip(faces.tolist(), rows.tolist(), strict=True):
            answer = self._answers[row]
            found[face] = (found[face] or nothing).then(answer.kind, answer.name, answer.id)
        return found


def answer_from(fields: Sequence[object]) -> Answer:
    """Return an answer from its fields as JSON has them. Raises a `ValueError` or `TypeError`."""
    stored = Answer._make(fields)
    if stored.kind not in ("is", "not", "nobody"):
        raise ValueError("there is no such kind of answer")
    box = stored.box and Box._make(stored.box)
    return Answer._make((*stored[:7], box, tuple(stored.size), *stored[9:]))

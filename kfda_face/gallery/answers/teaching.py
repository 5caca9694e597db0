"""Which faces a model is fitted to, given its folders' photos and the user's answers."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import xxhash

from kfda_face.base.arrays import Indices, Vectors, widen
from kfda_face.faces.descriptors import Traits
from kfda_face.gallery.answers.answer import Answer, Answers, Said
from kfda_face.gallery.answers.same_face import may_be_among
from kfda_face.gallery.answers.statements import stamped
from kfda_face.gallery.memory import check_memory
from kfda_face.gallery.model import Entry, Model, Photo, Setup, build_model, unique_entries

MOST_TAUGHT = 2000
"""Beyond this many answered faces, those people who have most give a choice of theirs.
Scoring a face takes time as the square of the number fitted."""
LEAST_EACH = 10


class Syllabus(NamedTuple):
    """The faces to fit, and the folders' photos that an answer has overruled."""

    entries: list[Entry]
    set_aside: list[Entry]


def taught(
    setup: Setup, filed: Iterable[Entry], answers: Answers, before: Model | None = None
) -> Model:
    """Return the model of these folder photos and answers.

    before: a model with the same setup, whose fit is kept if it was of the same faces.
    """
    answers = answers.edited(map(stamped, answers)) if _unstamped(answers) else answers
    entries, set_aside = _syllabus(list(filed), answers, setup.settings.describer.traits)
    if not entries:
        fitted = Model.empty(setup)
    elif before and _same_entries(before.entries(), entries):
        fitted = before
    else:
        people = len({photo.person for photo, _ in entries})
        check_memory(setup.settings, len(entries), people, setup.length)
        fitted = build_model(setup, entries)
    estimates = fitted.estimates if entries else None
    return Model(setup, fitted.photos, fitted.fitted, estimates, answers, tuple(set_aside))


def fitted_now(model: Model) -> Model:
    """Return the model as it is once all of its answers are fitted."""
    return taught(model.setup, model.filed(), model.answers, model) if model.pending else model


def photo_of(answer: Answer) -> Photo:
    """Return the entry that a face has in a model, once an answer has named it."""
    return Photo(str(answer.name), answer.digest, answer.source, enrolled=True)


def said_of_filed(answers: Answers, filed: Sequence[Entry]) -> list[Said | None]:
    """Return what was said of each of these photos from training folders."""
    vectors = np.array([vector for _, vector in filed])
    return answers.find_vectors(vectors, [photo.source for photo, _ in filed])


def answers_from_enrolled(traits: Traits, photos: Sequence[Photo], vectors: Vectors) -> Answers:
    """Return an answer for each photo that `enroll` added to a model of format 1 or 2."""
    new = []
    for photo, vector in zip(photos, vectors, strict=True):
        if photo.enrolled:
            key = xxhash.xxh3_64_hexdigest(ascii((photo.person, photo.digest)).encode())[:12]
            answer = Answer(key, "is", photo.person, photo.source, photo.digest, tags="")
            new.append((answer, vector))
    return Answers(traits).adding(new)


def representatives(vectors: Vectors, count: int) -> Indices:
    """Choose `count` of the rows (n, d), so that they vary as all of them do.

    This is kernel herding (Chen, Welling and Smola 2010) with k(x, y) = cos^3(x, y): the t-th
    choice maximises mean_y k(x, y) - sum_chosen k(x, c) / t. So it follows each age and look by
    its share, where farthest-point sampling would collect the mistakes.
    """
    if len(vectors) <= count:
        return np.arange(len(vectors))
    rows = widen(vectors).astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12
    sample = rows[:: len(rows) // 500 + 1]
    density = ((rows @ sample.T) ** 3).mean(axis=1)
    covered = np.zeros(len(rows))
    chosen = []
    for turn in range(1, count + 1):
        best = int(np.argmax(density - covered / turn))
        chosen.append(best)
        covered += (rows @ rows[best]) ** 3
        covered[best] = np.inf
    return np.sort(chosen)


def _unstamped(answers: Answers) -> bool:
    return any(answer.tags is None for answer in answers)


def _syllabus(filed: list[Entry], answers: Answers, traits: Traits) -> Syllabus:
    if not answers:
        return Syllabus(unique_entries(filed), [])
    filed = unique_entries(filed)
    answered = _answered_entries(answers)
    answered_vectors = {photo[:2]: vector for photo, vector in answered}
    all_said = said_of_filed(answers, filed)
    kept: list[Entry] = []
    set_aside: list[Entry] = []
    for (photo, vector), said in zip(filed, all_said, strict=True):
        # The user may have picked another face of this very photo for the person.
        picked = answered_vectors.get(photo[:2])
        replaced = picked is not None and not may_be_among(picked[None], vector[None], traits)[0]
        overruled = replaced or (said and said.contradicts(photo.person))
        (set_aside if overruled else kept).append((photo, vector))
    known_photos = {photo[:2] for photo, _ in kept}
    known_faces = {(photo.person, vector.tobytes()) for photo, vector in kept}
    kept += [
        (photo, vector)
        for photo, vector in answered
        if photo[:2] not in known_photos and (photo.person, vector.tobytes()) not in known_faces
    ]
    return Syllabus(unique_entries(kept), set_aside)


def _answered_entries(answers: Answers) -> list[Entry]:
    """Return a bounded and varied choice of each person's answered faces."""
    usable = {}
    for name, rows in answers.named_rows.items():
        clear = [row for row in rows if answers[row].clear] or rows
        usable[name] = list({answers[row].digest: row for row in clear}.values())  # The latest.
    most_each = _fair_share([len(rows) for rows in usable.values()])
    return [
        (photo_of(answers[rows[position]]), answers.vectors[rows[position]])
        for rows in usable.values()
        for position in representatives(answers.vectors[rows], most_each)
    ]


def _fair_share(counts: list[int]) -> int:
    """Return the most faces a person that keeps the total within bounds."""
    left = MOST_TAUGHT
    for position, count in enumerate(sorted(counts)):
        share = left // (len(counts) - position)
        if count > share:
            return max(share, LEAST_EACH)
        left -= count
    return MOST_TAUGHT


def _same_entries(first: list[Entry], second: list[Entry]) -> bool:
    return len(first) == len(second) and all(
        one[0] == other[0] and np.array_equal(one[1], other[1])
        for one, other in zip(first, second, strict=True)
    )

"""A trained model: the enrolled photos, and everything fitted to them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kfda_face.arrays import Floats, Indices, Mask, Vectors
from kfda_face.config import Settings
from kfda_face.core.calibration import Estimates, calibrate
from kfda_face.core.recogniser import Recogniser, fit
from kfda_face.core.threshold import Threshold
from kfda_face.errors import DataError, suggest
from kfda_face.faces.scanning import Framing
from kfda_face.text import person_name, printable


class Photo(NamedTuple):
    """One enrolled image."""

    person: str
    digest: str  # Of its pixels.
    source: str  # Its file name.
    enrolled: bool = False  # Added by `enroll`, so perhaps in no training folder.


@dataclass(frozen=True, eq=False)
class Model:
    """What a model file holds. Get one from `train` or `load`."""

    settings: Settings
    framing: Framing
    photos: tuple[Photo, ...]  # Sorted, so that the order of the files cannot matter.
    recogniser: Recogniser
    threshold: Threshold
    estimates: Estimates

    @property
    def descriptors(self) -> Vectors:
        """One row for each of `photos`."""
        return self.recogniser.table.vectors

    @cached_property
    def photo_counts(self) -> dict[str, int]:
        """How many photos each person has."""
        return dict(Counter(photo.person for photo in self.photos))

    @cached_property
    def people(self) -> list[str]:
        """The names, in the order of the scores."""
        return list(self.photo_counts)

    @property
    def landmarks(self) -> int | None:
        """How many photos span the Nyström approximation. None if the model is exact."""
        basis = len(self.recogniser.subspace.origin.basis)
        return basis if basis < len(self.photos) else None

    def judge(self, descriptors: Vectors) -> tuple[Floats, Mask]:
        """Return (faces, people) scores, and whether each face's best match is accepted."""
        scores = self.recogniser.score(descriptors)
        return scores, self.threshold.judge(self.recogniser, descriptors, scores)

    def spelling(self, name: str) -> str:
        """Return the model's spelling of a name, or raise an error that offers the nearest."""
        # An odd name can be given as it is, or as tables spell it out.
        known = {form: person for person in self.people for form in (printable(person), person)}
        if person_name(name) not in known:
            raise DataError(f"Nobody named '{name}' is enrolled.", suggest(name, self.people))
        return known[person_name(name)]

    def entries(self) -> list[tuple[Photo, Vectors]]:
        """Return each photo with its descriptor, as `build_model` takes them."""
        return list(zip(self.photos, self.descriptors, strict=True))


def build_model(
    settings: Settings, framing: Framing, entries: Iterable[tuple[Photo, Vectors]]
) -> Model:
    """Fit and calibrate. Training, enrolling and forgetting all end here."""
    unique: dict[tuple[str, str], tuple[Photo, Vectors]] = {}
    for photo, descriptor in sorted(entries, key=lambda entry: entry[0]):
        unique.setdefault((photo.person, photo.digest), (photo, descriptor))
    photos = tuple(photo for photo, _ in unique.values())
    labels = numbered(photo.person for photo in photos)
    recipe = settings.recipe(len(photos), int(labels.max()) + 1)
    descriptors = np.array([descriptor for _, descriptor in unique.values()])
    table = recipe.table(descriptors, cached=recipe.method.landmarks is None)
    recogniser = fit(recipe, table, np.arange(len(photos)), labels)
    images = numbered(photo.digest for photo in photos)
    threshold, estimates = calibrate(
        recipe, recogniser, images, settings.prior, settings.false_accept
    )
    table.release()
    return Model(settings, framing, photos, recogniser, threshold, estimates)


def numbered(keys: Iterable[str]) -> Indices:
    """Replace keys by numbers from 0, in the order in which they first appear."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


def repeated(keys: Iterable[Hashable]) -> list[list[int]]:
    """Return the positions of each key that appears more than once."""
    positions = defaultdict(list)
    for position, key in enumerate(keys):
        positions[key].append(position)
    return [group for group in positions.values() if len(group) > 1]

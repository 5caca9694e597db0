"""A trained model: the enrolled faces, and everything fitted to them. It knows no files."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kfda_face.base.arrays import Floats, Mask, Vectors, numbered
from kfda_face.base.errors import DataError, suggest
from kfda_face.base.text import person_name, printable
from kfda_face.core.open_set.calibration import Estimates, estimate
from kfda_face.core.open_set.threshold import Threshold
from kfda_face.core.recogniser import Recogniser, fit
from kfda_face.faces.descriptors.table import make_ready
from kfda_face.faces.framing import Framing
from kfda_face.faces.scanning import Scanner
from kfda_face.gallery.migrations import FORMAT_VERSION
from kfda_face.settings.schema import Settings, check, refuse_idle


class Photo(NamedTuple):
    """One enrolled image."""

    person: str
    digest: str  # Of its pixels.
    source: str  # Its file name.
    enrolled: bool = False  # Added by `enroll`, so perhaps in no training folder.


type Entry = tuple[Photo, Vectors]


@dataclass(frozen=True)
class Setup:
    """What is settled when a model is started, and kept as people come and go."""

    settings: Settings
    framing: Framing
    config: str | None  # The name of the preset or file, where it is known.
    colour_digests: bool = False  # Whether some digests are of colour pixels; see `identity`.


@dataclass(frozen=True, eq=False)
class Model:
    """What a model file holds. Get one from `train` or `load`."""

    setup: Setup
    photos: tuple[Photo, ...]  # Sorted, so that the order of the files cannot matter.
    recogniser: Recogniser
    stored_estimates: Estimates | None  # None if they were of an earlier release's threshold.
    format_version: int = FORMAT_VERSION  # Of the file that it was read from.

    @property
    def settings(self) -> Settings:
        """The settings that it was trained with."""
        return self.setup.settings

    @property
    def framing(self) -> Framing:
        """Whether it holds crops or faces cut from photos."""
        return self.setup.framing

    @property
    def vectors(self) -> Vectors:
        """One row for each of `photos`."""
        return self.recogniser.table.vectors

    @cached_property
    def threshold(self) -> Threshold:
        """The line against strangers, which follows from the vectors and the caution."""
        caution = self.stored_estimates.caution if self.stored_estimates else 1.0
        return threshold_of(self.settings, self.recogniser, caution)

    @cached_property
    def estimates(self) -> Estimates:
        """How often held-out people were found, and held-out strangers named."""
        return self.stored_estimates or estimates_of(self.settings, self.recogniser)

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

    def scanner(
        self, find_faces: str | None = None, min_face: int | None = None, *, training: bool = False
    ) -> Scanner:
        """Return the scanner that prepares a probe as the model's own photos were prepared."""
        if find_faces:
            check({"find_faces": find_faces})
            refuse_idle({"find_faces": find_faces}, [self.settings])
        descriptor = self.settings.describer
        make_ready(descriptor)
        find_faces = find_faces or self.settings.find_faces
        return self.framing.scanner(
            descriptor, find_faces, self.vectors, min_face=min_face, training=training
        )

    def judge(self, probes: Vectors, false_accept: float | None = None) -> tuple[Floats, Mask]:
        """Return (probes, people) scores, and whether each probe's best match is accepted."""
        scores = self.recogniser.score(probes)
        rate = false_accept or self.settings.false_accept
        return scores, self.threshold.accepts(probes, scores.argmax(axis=1), rate)

    def spelling(self, name: str) -> str:
        """Return the model's spelling of a name, or raise an error that offers the nearest."""
        # An odd name can be given as it is, or as tables spell it out.
        known = {form: person for person in self.people for form in (printable(person), person)}
        if person_name(str(name)) not in known:
            raise DataError(f"Nobody named '{name}' is enrolled.", suggest(str(name), self.people))
        return known[person_name(str(name))]

    def entries(self) -> list[Entry]:
        """Return each photo with its vector, as `build_model` takes them."""
        return list(zip(self.photos, self.vectors, strict=True))


def build_model(setup: Setup, entries: Iterable[Entry]) -> Model:
    """Fit a model to labelled faces. Training, enrolling and forgetting all end here."""
    unique: dict[tuple[str, str], Entry] = {}
    for photo, vector in sorted(entries, key=lambda entry: entry[0]):
        unique.setdefault((photo.person, photo.digest), (photo, vector))
    photos = tuple(photo for photo, _ in unique.values())
    labels = numbered(photo.person for photo in photos)
    chain = setup.settings.chain(len(photos), int(labels.max()) + 1)
    vectors = np.array([vector for _, vector in unique.values()])
    table = chain.table(vectors, cached=chain.method.landmarks is None)
    recogniser = fit(chain, table, np.arange(len(photos)), labels)
    estimates = estimates_of(setup.settings, recogniser)
    table.release()
    return Model(
        setup, photos, replace(recogniser, subspace=recogniser.subspace.compact()), estimates
    )


def threshold_of(settings: Settings, recogniser: Recogniser, caution: float) -> Threshold:
    """Return the threshold for the rows that a recogniser was fitted to."""
    traits, vectors = settings.describer.traits, recogniser.table.vectors
    labels = np.full(len(vectors), -1)
    labels[recogniser.rows] = recogniser.labels
    return Threshold(traits.strangers, vectors, labels, traits.mirror, caution=caution)


def estimates_of(settings: Settings, recogniser: Recogniser) -> Estimates:
    """Return the held-out estimates for the rows that a recogniser was fitted to."""
    chain = settings.chain(len(recogniser.rows), len(recogniser.subspace.means))
    return estimate(chain, recogniser, settings.describer.traits.strangers, settings.false_accept)

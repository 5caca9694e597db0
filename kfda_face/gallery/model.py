"""A trained model: the enrolled faces, and everything fitted to them. It knows no files."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import xxhash

from kfda_face.base.arrays import Floats, Mask, Vectors, numbered
from kfda_face.base.errors import DataError, ModelError, suggest
from kfda_face.base.text import person_name, printable
from kfda_face.core.open_set.calibration import Estimates
from kfda_face.core.recogniser import Recogniser, fit
from kfda_face.faces.descriptors.table import make_ready
from kfda_face.faces.framing import Framing
from kfda_face.faces.scanning import Scanner
from kfda_face.gallery.answers.answer import Answers
from kfda_face.gallery.judging.judge import Judge
from kfda_face.gallery.judging.verdicts import Lessons
from kfda_face.gallery.storage.migrations import FORMAT_VERSION
from kfda_face.settings.schema import Settings, check, refuse_idle


class Photo(NamedTuple):
    """One enrolled image."""

    person: str
    digest: str  # Of its pixels.
    source: str  # Its file name.
    enrolled: bool = False  # From an answer, so perhaps in no training folder.


type Entry = tuple[Photo, Vectors]


@dataclass(frozen=True)
class Setup:
    """What is settled when a model is started, and kept as people come and go."""

    settings: Settings
    framing: Framing
    config: str | None  # The name of the preset or file, where it is known.
    colour_digests: bool = False  # Whether some digests are of colour pixels; see `identity`.
    # Each name that `rename` replaced, hashed, and that person's name now. Sidecars keep old ones.
    former_names: Mapping[str, str] = field(default_factory=dict, hash=False)

    def renaming(self, old: str, new: str) -> Setup:
        """Return the setup that remembers a change of name."""
        names = {key: new if name == old else name for key, name in self.former_names.items()}
        return replace(self, former_names=names | {_name_key(old): new})

    def forgetting(self, people: Collection[str]) -> Setup:
        """Return the setup without these people's former names."""
        names = {key: name for key, name in self.former_names.items() if name not in people}
        return replace(self, former_names=names)

    def name_now(self, name: str) -> str:
        """Return what the person who once had this name is called."""
        return self.former_names.get(_name_key(name), name)

    @property
    def length(self) -> int:
        """How many numbers describe a face."""
        return self.settings.describer.traits.length or math.prod(self.framing.crop_size or (0, 0))

    @property
    def space(self) -> str:
        """What two setups share if their vectors can be compared."""
        descriptor = self.settings.describer
        text = repr((descriptor.traits.id, descriptor, self.framing.kind, self.length))
        return xxhash.xxh3_64_hexdigest(text.encode())


def _name_key(name: str) -> str:
    return xxhash.xxh3_64_hexdigest(ascii(name).encode())


@dataclass(frozen=True, eq=False)
class Model:
    """What a model file holds. Get one from `train` or `load`."""

    setup: Setup
    photos: tuple[Photo, ...]  # Sorted, so that the order of the files cannot matter.
    fitted: Recogniser | None  # None if it knows nobody.
    stored_estimates: Estimates | None  # None if they were of an earlier release's threshold.
    answers: Answers
    set_aside: tuple[Entry, ...] = ()  # Photos from folders that an answer has overruled.
    format_version: int = FORMAT_VERSION  # Of the file that it was read from.
    pending: int = 0  # Changes to the answers that are obeyed, but not yet fitted.

    @classmethod
    def empty(cls, setup: Setup) -> Model:
        """Return a model that knows nobody."""
        return cls(setup, (), None, None, Answers(setup.settings.describer.traits))

    def with_unfitted(self, answers: Answers, changes: int) -> Model:
        """Return the same fit, with answers that have changed this many times since."""
        estimates = vars(self).get("estimates", self.stored_estimates)  # If they were worked out.
        pending = self.pending + changes
        return replace(self, answers=answers, stored_estimates=estimates, pending=pending)

    @property
    def recogniser(self) -> Recogniser:
        """The fitted chain. Raises a `ModelError` if there is nobody to fit it to."""
        if self.fitted is None:
            raise ModelError("The model knows nobody yet.", "Name somebody with `kfda enroll`.")
        return self.fitted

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
        if self.fitted is None:
            return np.empty((0, self.setup.length), np.float32)
        return self.fitted.table.vectors

    @cached_property
    def judging(self) -> Judge:
        """What decides who each face is, having learned from the faces that were turned down."""
        numbers = self.numbers
        rejected = {
            numbers[name]: rows for name, rows in self.answers.rejected.items() if name in numbers
        }
        ignored = self.answers.ignored
        lessons = Lessons(rejected, ignored if len(ignored) else None)
        pictures = [photo.digest for photo in self.photos]
        return Judge(self.settings, self.recogniser, self.stored_estimates, lessons, pictures)

    @cached_property
    def estimates(self) -> Estimates:
        """How often held-out people were found, and held-out strangers named."""
        if self.fitted is None:
            return Estimates(None, None, 0, 0)
        return self.stored_estimates or self.judging.estimates

    @cached_property
    def photo_counts(self) -> dict[str, int]:
        """How many photos each person has."""
        return dict(Counter(photo.person for photo in self.photos))

    @cached_property
    def people(self) -> list[str]:
        """The names, in the order of the scores."""
        return list(self.photo_counts)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each person's position in `people`."""
        return {name: number for number, name in enumerate(self.people)}

    @cached_property
    def names(self) -> list[str]:
        """Everybody, including those whom only answers that are not yet fitted name."""
        if not self.pending:
            return self.people
        filed = {photo.person for photo in self.photos if not photo.enrolled}
        return sorted(filed | self.answers.named_rows.keys())

    @property
    def landmarks(self) -> int | None:
        """How many photos span the Nyström approximation. None if the model is exact."""
        basis = len(self.fitted.subspace.origin.basis) if self.fitted else 0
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
        return self.judging.alone(probes, false_accept)

    def spelling(self, name: str, among: list[str] | None = None) -> str:
        """Return the model's spelling of a name, or raise an error that offers the nearest."""
        names = self.names if among is None else among
        # An odd name can be given as it is, or as tables spell it out.
        known = {form: person for person in names for form in (printable(person), person)}
        if person_name(str(name)) not in known:
            remedy = suggest(str(name), names) if names else "The model knows nobody yet."
            raise DataError(f"Nobody named '{name}' is enrolled.", remedy)
        return known[person_name(str(name))]

    def filed(self) -> list[Entry]:
        """Return the photos that came from training folders, whether or not they are fitted."""
        return [entry for entry in self.entries() if not entry[0].enrolled] + [*self.set_aside]

    def entries(self) -> list[Entry]:
        """Return each photo with its vector, as `build_model` takes them."""
        return list(zip(self.photos, self.vectors, strict=True))


def unique_entries(entries: Iterable[Entry]) -> list[Entry]:
    """Sort the entries, and keep one for each person and picture."""
    unique: dict[tuple[str, str], Entry] = {}
    for photo, vector in sorted(entries, key=lambda entry: entry[0]):
        unique.setdefault((photo.person, photo.digest), (photo, vector))
    return list(unique.values())


def build_model(setup: Setup, entries: Iterable[Entry]) -> Model:
    """Fit a model to labelled faces. Training, enrolling and forgetting all end here."""
    unique = unique_entries(entries)
    photos = tuple(photo for photo, _ in unique)
    labels = numbered(photo.person for photo in photos)
    chain = setup.settings.chain(len(photos), int(labels.max()) + 1)
    vectors = np.array([vector for _, vector in unique])
    table = chain.table(vectors, cached=chain.method.landmarks is None)
    recogniser = fit(chain, table, np.arange(len(photos)), labels)
    estimates = Judge(setup.settings, recogniser).estimates
    table.release()
    compact = replace(recogniser, subspace=recogniser.subspace.compact())
    return replace(Model.empty(setup), photos=photos, fitted=compact, stored_estimates=estimates)

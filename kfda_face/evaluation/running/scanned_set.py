"""A data set as one descriptor sees it, and its splits as rows of vectors."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image
from xxhash import xxh3_128_hexdigest

from kfda_face.base.arrays import Indices, Mask, Vectors
from kfda_face.base.errors import DataError
from kfda_face.base.workers import Workers
from kfda_face.evaluation.protocols.degradations import Degradation, Degraded
from kfda_face.evaluation.protocols.samples import Samples
from kfda_face.evaluation.protocols.splitting import Split
from kfda_face.evaluation.running.folds import Fold
from kfda_face.faces.face import Face, Scan
from kfda_face.faces.framing import Framing
from kfda_face.faces.sample_scans import SampleScanner
from kfda_face.faces.scanning import Scanner
from kfda_face.faces.thumbnails import thumbnail
from kfda_face.gallery.model import Setup
from kfda_face.gallery.owners import is_plain, owners_of, reason_unused
from kfda_face.gallery.training import describe_dataset
from kfda_face.media.datasets.dataset import Dataset, Sample
from kfda_face.media.datasets.feature_files import with_features
from kfda_face.media.sources import Source
from kfda_face.media.walking import Skipped
from kfda_face.settings.auto import Choice, load_settings


@dataclass(frozen=True, eq=False)
class ScannedSet:
    """Every face in every image of a data set."""

    samples: Samples
    scans: Sequence[Scan]
    setup: Setup
    seconds: float = 0.0  # That reading and describing took.
    scanner: Scanner | None = None  # A model's own, if these are its probes.
    degradation: Degradation | None = None
    spoilt: Sequence[Source] = ()  # The images under that degradation.

    @classmethod
    def of(cls, name: str, dataset: Dataset, choice: Choice, workers: Workers) -> ScannedSet:
        """Read and describe a data set."""
        started = time.perf_counter()
        if dataset.vectors is not None:
            return cls.of_vectors(Samples.of(name, dataset, _scans_of_vectors(dataset)), choice)
        setup, scans = describe_dataset(dataset, choice, workers, sketches=True)
        return cls(Samples.of(name, dataset, scans), scans, setup, time.perf_counter() - started)

    @classmethod
    def of_vectors(cls, samples: Samples, choice: Choice) -> ScannedSet:
        """Take the vectors that a data set holds."""
        setup = Setup(choice.settings, Framing(), choice.config)
        return cls(samples, _scans_of_vectors(samples.dataset), setup)

    @classmethod
    def of_feature_file(
        cls, name: str, dataset: Dataset, choice: Choice, workers: Workers
    ) -> ScannedSet:
        """Take the vectors of the file that the settings name."""
        featured = with_features(dataset, choice.settings.features)
        samples = plain_samples(name, dataset, workers)
        return cls.of_vectors(replace(samples, dataset=featured), choice)

    def degraded(self, degradation: Degradation, seed: int, workers: Workers) -> ScannedSet:
        """Spoil every image, and describe it as a model of the clean ones would a probe."""
        started = time.perf_counter()
        settings = self.setup.settings
        scanner = self.scanner or self.setup.framing.scanner(
            settings.describer, settings.find_faces, self.vectors
        )
        samples = []
        for (source, region), scan in zip(self.samples.dataset.samples, self.scans, strict=True):
            box = scan.faces[scan.central].box if scan.faces else None
            spoilt = Degraded(
                source.file, source.content, degradation=degradation, face=box, seed=seed
            )
            samples.append(Sample(spoilt, region))
        scans = SampleScanner(scanner).scan(samples, workers)
        return replace(
            self,
            scans=scans,
            seconds=time.perf_counter() - started,
            degradation=degradation,
            spoilt=[sample.source for sample in samples],
        )

    @property
    def kind(self) -> str:
        """How the samples were taken: as "crops", "photos" or "features"."""
        return self.setup.framing.kind if self.samples.dataset.vectors is None else "features"

    @cached_property
    def vectors(self) -> Vectors:
        """One row for each face."""
        faces = [face.vector for scan in self.scans for face in scan.faces]
        if not (faces or self.degradation):
            scan = self.scans[0]
            problem = f"No image in {self.samples.name} can be used."
            raise DataError(problem, f"{scan.file}: {reason_unused(scan)}")
        return np.array(faces)

    @cached_property
    def owners(self) -> Indices:
        """The sample that each of `vectors` is from."""
        return np.repeat(np.arange(len(self.scans)), [len(scan.faces) for scan in self.scans])

    @cached_property
    def probe_rows(self) -> Indices:
        """The face nearest each image's centre, or -1. Labels play no part in this."""
        return self._rows([scan.central if scan.faces else None for scan in self.scans])

    @cached_property
    def doubtful(self) -> Mask:
        """Whether that face is one that must not be named."""
        return np.array([bool(s.faces and s.faces[s.central].doubt) for s in self.scans])

    @property
    def failures(self) -> list[Skipped]:
        """Images that gave no face. As probes they count as errors."""
        return [Skipped(scan.file, reason_unused(scan)) for scan in self.scans if not scan.faces]

    def fold(self, split: Split) -> Fold:
        """Pick each training photo's face, looking at training photos only."""
        labels, rows = self.samples.labels, self.probe_rows[split.train]
        if self._has_doubts:
            scans = [self.scans[index] for index in split.train]
            people = [self.samples.dataset.people[index] for index in split.train]
            owners = owners_of(scans, people, self.setup.settings)
            rows = self._rows([owner.face for owner in owners], split.train)
        train, scored = split.train[rows >= 0], self.probe_rows[split.probes] >= 0
        if not len(train):
            problem = f"A split of {self.samples.name} has no usable training photo."
            failed = [self.scans[index] for index in split.train if not self.scans[index].faces]
            if failed:
                raise DataError(problem, f"{failed[0].file}: {reason_unused(failed[0])}")
            raise DataError(problem, "Train on more photos of each person.")
        probes = split.probes[scored]
        return Fold(
            *(rows[rows >= 0], labels[train], self.samples.images[train]),
            *(self.probe_rows[probes], labels[probes], scored),
            stranger=~np.isin(labels[split.probes], labels[split.train]),
            split=split,
        )

    def thumbnail(self, row: int) -> Image.Image | None:
        """Return a small picture of the face behind one of `vectors`."""
        sample = int(self.owners[row])
        face = self.scans[sample].faces[row - np.searchsorted(self.owners, sample)]
        return thumbnail((self.spoilt or self.samples.dataset.sources)[sample], face.box)

    @cached_property
    def _has_doubts(self) -> bool:
        return any(scan.faces and not is_plain(scan) for scan in self.scans)

    def _rows(self, faces: Sequence[int | None], samples: Indices | None = None) -> Indices:
        first = np.searchsorted(self.owners, np.arange(len(faces)) if samples is None else samples)
        offsets = np.array([-1 if face is None else face for face in faces], np.intp)
        return np.where(offsets < 0, -1, first + offsets)


def plain_samples(name: str, dataset: Dataset, workers: Workers) -> Samples:
    """Read the photos only to find their near-duplicates, which a user's vectors cannot show."""
    plain = Choice("thesis", load_settings("thesis", find_faces="never"))
    return ScannedSet.of(name, dataset, plain, workers).samples


def _scans_of_vectors(dataset: Dataset) -> list[Scan]:
    rows = () if dataset.vectors is None else dataset.vectors
    return [
        Scan(source.file, (Face(row),), digest=xxh3_128_hexdigest(row.tobytes()))
        for source, row in zip(dataset.sources, rows, strict=True)
    ]

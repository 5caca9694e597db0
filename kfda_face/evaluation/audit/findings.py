"""Look for photos in the wrong folder, copies, and folders that are one person."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from kfda_face.base.arrays import Indices
from kfda_face.base.text import count_of
from kfda_face.base.workers import Workers
from kfda_face.core.open_set.label_noise import outliers
from kfda_face.evaluation.audit.mislabelled import Scale, mislabelled
from kfda_face.evaluation.metrics.scores import Scores
from kfda_face.evaluation.protocols.splitting import Split, folds
from kfda_face.evaluation.running.folds import run_folds, whole_outcome
from kfda_face.evaluation.running.scanned_set import ScannedSet
from kfda_face.gallery.choosing import choose
from kfda_face.gallery.notices import look_alike
from kfda_face.gallery.owners import reason_unused
from kfda_face.media.datasets.labelled import Labelled, name_of, open_dataset
from kfda_face.media.walking import Skipped
from kfda_face.settings.presets import DEFAULT, Config, Request

FOLDS = 10
ENOUGH_PHOTOS = 3
Kind = Literal["mislabelled", "two_names", "same_person", "duplicate", "few_photos", "unusable"]


@dataclass(frozen=True)
class Finding:
    """Something to look at. `people` starts with the name that the files are under."""

    kind: Kind
    files: list[str]
    people: list[str]
    message: str
    rows: list[int] = field(default_factory=list, repr=False)  # The faces to show.

    def to_mapping(self) -> dict[str, Any]:
        """Return the record that `--format json` prints."""
        return {name: value for name, value in vars(self).items() if name != "rows"}


@dataclass(frozen=True, eq=False)
class Audit:
    """The findings for one data set."""

    findings: list[Finding]
    skipped: list[Skipped]
    notes: list[str]
    scanned: ScannedSet


def audit(
    faces: Labelled, *, config: Config = DEFAULT, workers: Workers | None = None, **overrides: Any
) -> Audit:
    """Look for mislabelled photos, copies, and two names for one person. Nothing is changed.

    Args:
        faces: A data set, as `train` takes it.
        config: A preset or TOML file.
        workers: Where the work runs; by default on every core.
        **overrides: Settings.

    Returns:
        The `.findings`, each with `.kind`, `.files`, `.people` and `.message`.
    """
    request, workers = Request.of(config, overrides), workers or Workers()
    dataset = open_dataset(faces, request.exclude)
    (choice,) = choose([request], dataset)
    scanned = ScannedSet.of(name_of(faces), dataset, choice, workers)
    auditor = _Auditor(scanned, workers)
    findings = list(auditor.confusions())
    findings += [*auditor.strays(findings), *auditor.copies(), *auditor.shortages()]
    return Audit(findings, dataset.skipped, dataset.notes, scanned)


class _Auditor:
    """Compares each photo with a model that has not seen it."""

    def __init__(self, scanned: ScannedSet, workers: Workers) -> None:
        self.scanned, self.samples, self.workers = scanned, scanned.samples, workers
        everyone = self.samples.by_name()
        self.splits = folds(self.samples, everyone, FOLDS, seed=0)
        self.whole = scanned.fold(Split(everyone, everyone, 0))
        self.row_of = np.full(len(everyone), -1)
        self.row_of[scanned.owners[self.whole.rows]] = self.whole.rows

    def confusions(self) -> Iterator[Finding]:
        """Yield folders that are one person, and photos that belong to somebody else."""
        names, (people, labels) = (
            self.samples.people,
            np.unique(self.whole.labels, return_inverse=True),
        )
        vectors, settings = self.scanned.vectors[self.whole.rows], self.scanned.setup.settings
        owners = self.scanned.owners[self.whole.rows]
        pictures = [self.scanned.scans[sample].digest for sample in owners.tolist()]
        alike = look_alike(vectors, labels, pictures, settings)
        pairs = [(int(people[a]), int(people[b])) for a, b in alike]
        for first, second in pairs:
            message = f"{names[first]} and {names[second]} are probably one person."
            yield self._about_people("same_person", [first, second], message)
        if not self.splits or len(names) < 2:
            return
        scores = self._scores(self.splits)
        if not (scores.right & np.isfinite(scores.best_rival)).any():
            return
        scale = Scale.of(scores)
        if len(doubted := scores.sample[mislabelled(scores, scale)]):
            # A misfiled photo draws its owner's other photos after it, so look again without them.
            scores = self._scores(
                [replace(s, train=np.setdiff1d(s.train, doubted)) for s in self.splits]
            )
        trained_on = self.row_of[scores.sample] == self.scanned.probe_rows[scores.sample]
        trained_on &= ~np.isin(self.samples.images[scores.sample], self._shared_images())
        suspects = np.flatnonzero(mislabelled(scores, scale) & trained_on)
        for row in suspects[np.argsort(scores.sample[suspects])]:
            sample, person, rival = (
                int(a[row]) for a in (scores.sample, scores.label, scores.predicted)
            )
            if (min(person, rival), max(person, rival)) not in pairs:
                rows = [self.row_of[sample], *self._rows_of(person), *self._rows_of(rival)]
                message = f"Filed under {names[person]}, but looks like {names[rival]}."
                yield Finding(
                    "mislabelled",
                    self._files([sample]),
                    [names[person], names[rival]],
                    message,
                    rows,
                )

    def strays(self, known: list[Finding]) -> Iterator[Finding]:
        """Yield the other photos that are unlike their person's, such as an outsider's."""
        scanned, rows, traits = (
            self.scanned,
            self.whole.rows,
            self.scanned.setup.settings.describer.traits,
        )
        reported = {file for finding in known for file in finding.files}
        shared = self._shared_images()
        for row in rows[
            outliers(scanned.vectors[rows], self.whole.labels, traits.strangers, traits.mirror)
        ]:
            sample = int(scanned.owners[row])
            (file,), person = self._files([sample]), int(self.samples.labels[sample])
            if file not in reported and self.samples.images[sample] not in shared:
                name = self.samples.people[person]
                message = f"Filed under {name}, but unlike most of their other photos."
                yield Finding("mislabelled", [file], [name], message, [row, *self._rows_of(person)])

    def copies(self) -> Iterator[Finding]:
        """Yield the groups of identical images and near copies."""
        for group in self.samples.duplicates():
            people = list(dict.fromkeys(self.samples.dataset.people[index] for index in group))
            rows = [row for row in self.scanned.probe_rows[group[:6]].tolist() if row >= 0]
            if len(people) > 1 and self._a_face_each(group, len(people)):
                continue
            if len(people) > 1:
                message = f"One image is filed under {' and '.join(people)}."
                yield Finding("two_names", self._files(group), people, message, rows)
            else:
                same = len({self.scanned.scans[index].digest for index in group}) == 1
                message = "The same image." if same else "Near copies of one shot."
                yield Finding("duplicate", self._files(group), people, message, rows)

    def shortages(self) -> Iterator[Finding]:
        """Yield the people with too few photos, and the photos that cannot be trained on."""
        images = defaultdict(set)
        for label, image in zip(
            self.whole.labels.tolist(), self.whole.images.tolist(), strict=True
        ):
            images[label].add(image)
        for person in range(len(self.samples.people)):
            if (count := len(images[person])) < ENOUGH_PHOTOS:
                message = f"Has {count_of(count, 'usable photo')}; give {ENOUGH_PHOTOS} or more."
                yield self._about_people("few_photos", [person], message)
        for index in np.flatnonzero(self.row_of < 0).tolist():
            scan, name = self.scanned.scans[index], self.samples.dataset.people[index]
            yield Finding("unusable", [scan.file], [name], reason_unused(scan))

    def _scores(self, splits: list[Split]) -> Scores:
        scanned, prepared = self.scanned, [self.scanned.fold(split) for split in splits]
        settings = [scanned.setup.settings]
        (outcomes,) = run_folds(scanned.vectors, prepared, settings, whole_outcome, self.workers)
        return Scores.of(self.samples, splits, prepared, outcomes)

    def _a_face_each(self, samples: list[int], people: int) -> bool:
        """Say whether copies of a group photo each gave their person another face."""
        rows = self.row_of[samples]
        firsts = np.searchsorted(self.scanned.owners, samples)
        return len(set((rows - firsts)[rows >= 0].tolist())) >= people

    def _shared_images(self) -> Indices:
        """Return the images under several names, which `copies` reports."""
        pairs = np.unique(np.column_stack([self.samples.images, self.samples.labels]), axis=0)
        return np.flatnonzero(np.bincount(pairs[:, 0]) > 1)

    def _about_people(self, kind: Kind, labels: list[int], message: str) -> Finding:
        rows = [row for label in labels for row in self._rows_of(label)]
        return Finding(kind, [], [self.samples.people[label] for label in labels], message, rows)

    def _rows_of(self, person: int) -> list[int]:
        return [int(row) for row in self.whole.rows[self.whole.labels == person][:3]]

    def _files(self, samples: list[int]) -> list[str]:
        return [self.samples.dataset.sources[index].file for index in samples]

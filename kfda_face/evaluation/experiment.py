"""One config on one data set: fit and score each split, on a shared kernel table."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from kfda_face.arrays import Floats, Indices, Mask, Vectors
from kfda_face.config import Settings
from kfda_face.core.calibration import calibrate, held_out_scores
from kfda_face.core.kernels import KernelTable
from kfda_face.core.recogniser import Recipe, fit
from kfda_face.errors import DataError
from kfda_face.evaluation.protocols import Split
from kfda_face.evaluation.samples import Samples
from kfda_face.evaluation.scores import Scores
from kfda_face.face_choice import choose_faces, dominant, reason_unused
from kfda_face.faces.listing import Skipped
from kfda_face.faces.scanning import Scan
from kfda_face.model import Model
from kfda_face.workers import Workers


@dataclass(frozen=True, eq=False)
class Fold:
    """A split as rows of the kernel table, without the images that gave no face."""

    rows: Indices
    labels: Indices
    images: Indices
    probe_rows: Indices
    probe_labels: Indices
    scored: Mask  # Over all the split's probes.
    stranger: Mask  # Likewise.


@dataclass(frozen=True, eq=False)
class Outcome:
    """What scoring one fold gives."""

    people: Indices
    scores: Floats  # (probe_rows, people)
    accepted: Mask
    seconds: float


@dataclass(frozen=True, eq=False)
class Experiment:
    """A data set as one config describes it. With `model`, that is scored and nothing is fitted."""

    samples: Samples
    scans: Sequence[Scan]
    settings: Settings
    splits: Sequence[Split]
    model: Model | None = None

    @cached_property
    def vectors(self) -> Vectors:
        """The descriptor of every face in every image."""
        faces = [face.descriptor for scan in self.scans for face in scan.faces]
        if not faces:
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
    def recipe(self) -> Recipe:
        """The recipe for the largest training set."""
        train = max((split.train for split in self.splits), key=len)
        return self.settings.recipe(len(train), len(set(self.samples.labels[train].tolist())))

    @property
    def failures(self) -> list[Skipped]:
        """Images that gave no face. As probes they count as errors."""
        return [Skipped(scan.file, reason_unused(scan)) for scan in self.scans if not scan.faces]

    def new_table(self, recipe: Recipe) -> KernelTable:
        """Return a kernel table that keeps its values, if they are reused and fit in memory."""
        reused = len(self.splits) > 1 and len(self.vectors) <= self.settings.exact_limit
        return recipe.table(self.vectors, cached=reused)

    def fold(self, split: Split) -> Fold:
        """Pick each training photo's face, looking at training photos only."""
        labels, rows = self.samples.labels, self.probe_rows[split.train]
        if self._has_doubts:
            scans = [self.scans[index] for index in split.train]
            people = [self.samples.listing.people[index] for index in split.train]
            rows = self._rows(choose_faces(scans, people, self.settings), split.train)
        train, scored = split.train[rows >= 0], self.probe_rows[split.probes] >= 0
        if not len(train):
            problem = f"A split of {self.samples.name} has no usable training photo."
            raise DataError(problem, "Train on more photos of each person.")
        probes = split.probes[scored]
        return Fold(
            *(rows[rows >= 0], labels[train], self.samples.images[train]),
            *(self.probe_rows[probes], labels[probes], scored),
            stranger=~np.isin(labels[split.probes], labels[split.train]),
        )

    def run(self, table: KernelTable, workers: Workers) -> tuple[Scores, float]:
        """Score every split. Also returns the mean seconds for one."""
        folds = [self.fold(split) for split in self.splits]
        if self.model:
            outcomes: Iterable[Outcome] = [self._score_model(self.model, fold) for fold in folds]
        else:
            task = partial(_fit_and_score, self.settings, self.recipe, table.filled())
            outcomes = workers.map(task, folds, "split")
        sizes = [len(split.probes) for split in self.splits]
        matrix = np.full((sum(sizes), len(self.samples.people)), -np.inf, np.float32)
        accepted, seconds = np.zeros(len(matrix), bool), 0.0
        for outcome, fold, start in zip(outcomes, folds, np.cumsum([0, *sizes[:-1]]), strict=True):
            seconds += outcome.seconds / len(folds)
            rows = start + np.flatnonzero(fold.scored)
            matrix[rows[:, None], outcome.people], accepted[rows] = outcome.scores, outcome.accepted
        sample = np.concatenate([split.probes for split in self.splits])
        scores = Scores(
            split=np.repeat(np.arange(len(sizes)), sizes),
            round=np.repeat([split.round for split in self.splits], sizes),
            sample=sample,
            label=self.samples.labels[sample],
            stranger=np.concatenate([fold.stranger for fold in folds]),
            accepted=accepted,
            matrix=matrix,
        )
        return scores, seconds

    @cached_property
    def _has_doubts(self) -> bool:
        return any(scan.faces and dominant(scan) is None for scan in self.scans)

    def _rows(self, faces: Sequence[int | None], samples: Indices | None = None) -> Indices:
        first = np.searchsorted(self.owners, np.arange(len(faces)) if samples is None else samples)
        offsets = np.array([-1 if face is None else face for face in faces], np.intp)
        return np.where(offsets < 0, -1, first + offsets)

    def _score_model(self, model: Model, fold: Fold) -> Outcome:
        started = time.perf_counter()
        scores, accepted = model.judge(self.vectors[fold.probe_rows])
        labels = {person: label for label, person in enumerate(self.samples.people)}
        people = np.array([labels[person] for person in model.people])
        return Outcome(people, scores, accepted, time.perf_counter() - started)


def count_right(table: KernelTable, recipes: Sequence[Recipe], fold: Fold) -> list[int]:
    """Count the probes that each recipe ranks right. They share one kernel decomposition."""
    people, labels = np.unique(fold.labels, return_inverse=True)
    components = recipes[0].method.decompose(table, fold.rows, labels)
    counts = []
    for recipe in recipes:
        # The outside part is the same for every person, so it cannot change who is first.
        ranking = replace(recipe, method=replace(recipe.method, outside=False))
        scores = fit(ranking, table, fold.rows, labels, components).score_rows(fold.probe_rows)
        counts.append(int((people[scores.argmax(axis=1)] == fold.probe_labels).sum()))
    return counts


def _fit_and_score(settings: Settings, recipe: Recipe, table: KernelTable, fold: Fold) -> Outcome:
    started = time.perf_counter()
    recogniser, people, scores = held_out_scores(
        recipe, table, fold.rows, fold.labels, fold.probe_rows
    )
    accepted = np.ones(len(scores), bool)
    if fold.stranger.any():
        threshold, _ = calibrate(
            recipe, recogniser, fold.images, settings.prior, settings.false_accept
        )
        accepted = threshold.judge(recogniser, table.vectors[fold.probe_rows], scores)
    return Outcome(people, scores, accepted, time.perf_counter() - started)

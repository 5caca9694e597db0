"""Search kernel, degree, components and ridge by nested cross-validation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, product
from typing import Any

import numpy as np

from kfda_face.arrays import Floats
from kfda_face.config import Settings
from kfda_face.errors import DataError, SettingError
from kfda_face.evaluation import protocols
from kfda_face.evaluation.experiment import Experiment, count_right
from kfda_face.evaluation.samples import read_samples
from kfda_face.faces.listing import Skipped
from kfda_face.faces.paths import PathLike
from kfda_face.presets import DEFAULT, Config, load_settings
from kfda_face.workers import Workers

INNER_FOLDS = 3
KERNELS = (("polynomial", 2), ("polynomial", 3), ("linear", None), ("gaussian", None))
RIDGES = (0.001, 0.01, 0.1, 1.0, 10.0)
SEARCHED = ("kernel", "degree", "components", "ridge")


@dataclass(frozen=True, eq=False)
class Tuning:
    """The settings chosen, and how well choosing that way does on photos it has not seen."""

    settings: Settings
    accuracy: float
    accuracy_std: float
    untuned_accuracy: float  # Of the starting settings, on the same outer folds.
    candidates: int
    folds: int
    skipped: list[Skipped]
    notes: list[str]


def tune(
    faces: PathLike,
    *,
    config: Config = DEFAULT,
    folds: int = 5,
    seed: int = 0,
    workers: Workers | None = None,
    **overrides: Any,
) -> Tuning:
    """Search around `config`. Settings given in `overrides` stay as they are."""
    if folds < 2 or seed < 0:
        raise SettingError(
            "'folds' or 'seed' is out of range.", "Give 2 folds or more, and a seed of 0 or more."
        )
    start, workers = load_settings(config, **overrides), workers or Workers()
    # Any number of components has the memory check allow for an eigendecomposition.
    samples, scans = read_samples(faces, replace(start, components=1), workers)
    outer = protocols.folds(samples, samples.by_name(), folds, seed)
    inner = [protocols.folds(samples, split.train, INNER_FOLDS, seed) for split in outer]
    if len(samples.people) < 2 or not outer or not all(inner):
        raise DataError(
            f"{samples.name} has too few photos to tune on and also to test.",
            "Give at least three photos each of two people.",
        )
    candidates = list(_candidates(start, overrides, len(outer[0].train)))

    splits = [*outer, *(split for nested in inner for split in nested)]
    experiment = Experiment(samples, scans, start, splits)
    right = _count_right(experiment, candidates, workers)
    outside, inside = np.split(right, [len(outer)])
    accuracy = outside / np.array([len(split.probes) for split in outer])[:, None]
    # Each outer fold is scored with the choice that its own training photos made.
    nested = np.split(inside, np.cumsum([len(splits) for splits in inner])[:-1])
    honest = accuracy[np.arange(len(outer)), [part.sum(axis=0).argmax() for part in nested]]
    return Tuning(
        settings=candidates[int(outside.sum(axis=0).argmax())],
        accuracy=float(honest.mean()),
        accuracy_std=float(honest.std()),
        untuned_accuracy=float(accuracy[:, 0].mean()),
        candidates=len(candidates),
        folds=len(outer),
        skipped=samples.listing.skipped + experiment.failures,
        notes=samples.listing.notes,
    )


def _candidates(start: Settings, fixed: dict[str, Any], count: int) -> Iterator[Settings]:
    """Yield the starting settings first, so that they win ties, and the rest by kernel."""
    sizes = ["all", *(size for size in (count // 2, count // 4, count // 8) if size > 1)]
    kernels = [(start.kernel, start.degree), *KERNELS]
    ridges = [start.ridge, *(() if start.method == "kpca" else RIDGES)]
    seen = set()
    for (kernel, degree), size, ridge in product(kernels, [start.components, *sizes], ridges):
        choice = (kernel, degree or start.degree, size, ridge)
        values: dict[str, Any] = dict(zip(SEARCHED, choice, strict=True))
        if (candidate := replace(start, **values | fixed)) not in seen:
            seen.add(candidate)
            yield candidate


def _count_right(
    experiment: Experiment, candidates: Sequence[Settings], workers: Workers
) -> Floats:
    """Return (splits, candidates) counts, with one decomposition for each split and kernel."""
    prepared = [experiment.fold(split) for split in experiment.splits]
    size = max(len(fold.rows) for fold in prepared), len(experiment.samples.people)
    counts = []
    for _, group in groupby((c.recipe(*size) for c in candidates), lambda recipe: recipe.kernel):
        recipes = list(group)
        table = replace(experiment.new_table(recipes[0]), dtype=np.float64).filled()
        counts.append(list(workers.map(partial(count_right, table, recipes), prepared, "fold")))
    return np.hstack(counts).astype(float)

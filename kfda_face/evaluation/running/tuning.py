"""Search kernel, degree, components and ridge by nested cross-validation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from kfda_face.base.errors import DataError, SettingError
from kfda_face.base.workers import Workers
from kfda_face.evaluation.protocols import splitting
from kfda_face.evaluation.protocols.splitting import Split
from kfda_face.evaluation.running.ranking import count_right
from kfda_face.evaluation.running.scanned_set import ScannedSet
from kfda_face.evaluation.running.variants import layout_for, open_for, variants_of
from kfda_face.faces.descriptors.own_network import OwnNetwork
from kfda_face.faces.descriptors.own_statistics import Statistics
from kfda_face.gallery.memory import check_dataset_fits
from kfda_face.media.datasets.labelled import Labelled, name_of
from kfda_face.media.walking import Skipped
from kfda_face.settings.presets import DEFAULT, Config, Request
from kfda_face.settings.schema import Settings

INNER_FOLDS = 3
ENOUGH_PROBES = 600
"""Once the inner folds have scored this many, more would add time and hardly change the choice."""
KERNELS = (("polynomial", 2), ("polynomial", 3), ("linear", None), ("gaussian", None))
RIDGES = (0.001, 0.01, 0.1, 1.0, 10.0)
SEARCHED = ("kernel", "degree", "components", "ridge")


@dataclass(frozen=True, eq=False)
class Tuning:
    """The settings chosen, and how well choosing that way does on photos it has not seen."""

    settings: Settings
    config: str  # That the search started from.
    accuracy: float
    accuracy_std: float
    untuned_accuracy: float  # Of the starting settings, on the same outer folds.
    candidates: int
    folds: int
    skipped: list[Skipped]
    notes: list[str]


def tune(
    faces: Labelled,
    *,
    config: Config = DEFAULT,
    folds: int = 5,
    seed: int = 0,
    variables: str | Sequence[str] | None = None,
    shape: str | tuple[int, int] | None = None,
    workers: Workers | None = None,
    **overrides: Any,
) -> Tuning:
    """Search kernel, degree, components and ridge by nested cross-validation.

    For a user's own network, also measure how strangers score, which a threshold needs.

    Args:
        faces: A data set, as `evaluate` takes it.
        config: The settings to start from, which win ties.
        folds: How many outer folds measure the search.
        seed: The seed of the folds.
        variables: The data and the labels in a file of arrays, where it leaves doubt.
        shape: The width and height of pictures stored as rows, likewise.
        workers: Where the work runs; by default on every core.
        **overrides: Settings to hold fixed.

    Returns:
        The `.settings` chosen, which `train` and `evaluate` take as `config`, and the `.accuracy`
        of choosing that way on photos that the search has not seen.
    """
    if folds < 2 or seed < 0:
        raise SettingError(
            "'folds' or 'seed' is out of range.", "Give 2 folds or more, and a seed of 0 or more."
        )
    workers = workers or Workers()
    request = Request.of(config, overrides)
    if request.given.get("statistics"):  # They are fitted afresh, perhaps for another file.
        request = replace(request, overrides={**request.overrides, "statistics": ""})
    dataset = open_for([request], faces, layout_for([request], variables, shape))
    choice = variants_of([request], dataset)[0].choice
    # Any number of components has the memory check allow for an eigendecomposition.
    check_dataset_fits(dataset, replace(choice.settings, components=1))
    scan = ScannedSet.of_feature_file if choice.settings.feature_file else ScannedSet.of
    scanned = scan(name_of(faces), dataset, choice, workers)
    samples = scanned.samples
    outer = splitting.folds(samples, samples.by_name(), folds, seed)
    inner = [_enough(splitting.folds(samples, split.train, INNER_FOLDS, seed)) for split in outer]
    if len(samples.people) < 2 or not outer or not all(inner):
        raise DataError(
            f"{samples.name} has too few photos to tune on and also to test.",
            "Give at least three photos each of two people.",
        )
    start = _with_statistics(choice.settings, scanned)
    candidates = list(_candidates(start, overrides, len(outer[0].train)))

    splits = [*outer, *(split for nested in inner for split in nested)]
    vectors, prepared = scanned.vectors, [scanned.fold(split) for split in splits]
    right = count_right(vectors, prepared, candidates, workers).T
    outside, inside = np.split(right, [len(outer)])
    accuracy = outside / np.array([len(split.probes) for split in outer])[:, None]
    # Each outer fold is scored with the choice that its own training photos made.
    nested = np.split(inside, np.cumsum([len(splits) for splits in inner])[:-1])
    honest = accuracy[np.arange(len(outer)), [part.sum(axis=0).argmax() for part in nested]]
    return Tuning(
        settings=candidates[int(outside.sum(axis=0).argmax())],
        config=choice.config,
        accuracy=float(honest.mean()),
        accuracy_std=float(honest.std()),
        untuned_accuracy=float(accuracy[:, 0].mean()),
        candidates=len(candidates),
        folds=len(outer),
        skipped=samples.dataset.skipped + scanned.failures,
        notes=samples.notes,
    )


def _with_statistics(settings: Settings, scanned: ScannedSet) -> Settings:
    """Fit a user's own network's statistics, which play no part in ranking people."""
    network = settings.describer
    if not isinstance(network, OwnNetwork):
        return settings
    distinct = splitting.distinct(scanned.samples, scanned.samples.by_name())
    whole = scanned.fold(Split(distinct, distinct[:0], 0))
    labels = np.unique(whole.labels, return_inverse=True)[1]
    vectors = scanned.vectors[whole.rows]
    statistics = Statistics.fitted(network.sha256, network.preprocessing, vectors, labels)
    return replace(settings, statistics=str(statistics))


def _enough(splits: list[Split]) -> list[Split]:
    counts = np.cumsum([len(split.probes) for split in splits])
    return splits[: np.searchsorted(counts, ENOUGH_PROBES) + 1]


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

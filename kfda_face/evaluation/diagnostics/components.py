"""Accuracy against the number of principal components."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kfda_face.base.arrays import Floats, evenly_spaced
from kfda_face.base.workers import Workers
from kfda_face.evaluation.protocols.splitting import Split
from kfda_face.evaluation.running.ranking import count_right
from kfda_face.evaluation.running.scanned_set import ScannedSet
from kfda_face.settings.schema import Settings

MOST_SPLITS = 5
MOST_COMPONENTS = 2500


def accuracy_by_components(
    scanned: ScannedSet, splits: Sequence[Split], settings: Settings, workers: Workers
) -> tuple[Floats, Floats]:
    """Return numbers of components, and the accuracy with each over some of the splits."""
    if not splits:
        return np.empty(0), np.empty(0)
    # Splits of a single probe say little each, so more of them are needed.
    most = MOST_SPLITS if len(splits[0].probes) > 1 else 20_000 // len(splits) + MOST_SPLITS
    folds = [scanned.fold(splits[index]) for index in evenly_spaced(len(splits), most)]
    largest = len(folds[0].rows) - 1
    if largest >= min(MOST_COMPONENTS, settings.exact_limit):
        largest = min(MOST_COMPONENTS, settings.landmarks, largest)
        settings = replace(settings, exact_limit=2, landmarks=largest)
    sizes = np.unique(np.geomspace(1, max(largest, 1), 14).round())
    candidates = [replace(settings, components=int(size)) for size in sizes]
    right = count_right(scanned.vectors, folds, candidates, workers)
    probes = sum(int((~fold.stranger).sum()) for fold in folds)
    return sizes, right.sum(axis=1) / max(probes, 1)

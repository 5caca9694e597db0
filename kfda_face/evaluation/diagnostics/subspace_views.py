"""What a method has learnt, on a result's first split: its axes and its spectrum."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kfda_face.base.arrays import Floats, Indices, evenly_spaced
from kfda_face.base.workers import Workers
from kfda_face.core.kernels import KernelTable
from kfda_face.core.kpca import centre
from kfda_face.core.recogniser import Recogniser
from kfda_face.evaluation.metrics.scores import Scores
from kfda_face.evaluation.running.folds import Fold, Plan, fit_plans, map_folds
from kfda_face.evaluation.running.results import Result
from kfda_face.faces.descriptors.crops import CropDescriptor

MOST_POINTS = 1500
MOST_PICTURES = 9


@dataclass(frozen=True, eq=False)
class SubspaceView:
    """Views of a fitted subspace."""

    points: Floats  # (p, up to 2): some faces on the first two axes.
    labels: Indices  # (p,)
    spectrum: Floats  # Each principal component's share of the variance, largest first.
    pictures: Floats | None  # (1 + axes, height, width): the mean face, then the first axes.


def view_of(result: Result, workers: Workers) -> SubspaceView | None:
    """Look into the result's model, or fit its first split again. None if nothing was fitted."""
    if result.variant.classifier:
        return None
    probes = result.probes
    if result.model and isinstance(result.scores, Scores):
        recogniser, shown = result.model.recogniser, result.scores.sample
    elif len((split := result.splits[0]).train):
        fold = result.scanned.fold(split)
        fold = replace(fold, stranger=fold.stranger[:0])  # No threshold is needed.
        done = map_folds(result.scanned.vectors, [[fold]], [result.settings], _fitted, workers)
        recogniser = done[0][0][0]
        shown = split.probes if len(split.probes) >= 10 else np.append(split.train, split.probes)
    else:
        return None
    shown = shown[probes.probe_rows[shown] >= 0]
    shown = shown[evenly_spaced(len(shown), MOST_POINTS)]
    vectors = probes.vectors[probes.probe_rows[shown]]
    points = recogniser.embed(vectors)[:, :2] if len(shown) else np.empty((0, 0))
    labels = result.samples.labels[shown]
    return SubspaceView(points, labels, _spectrum(recogniser), _pictures(result, recogniser))


def _fitted(table: KernelTable, plans: Sequence[Plan], fold: Fold) -> list[Recogniser]:
    return [fitted.recogniser for fitted in fit_plans(table, plans, fold)]


def _spectrum(recogniser: Recogniser) -> Floats:
    """Return the eigenvalues of Kc over their sum; of many training photos, for a sample."""
    rows = recogniser.rows[evenly_spaced(len(recogniser.rows), MOST_POINTS)]
    table = replace(recogniser.table, dtype=np.float64, cached=False)
    centre(gram := table.values(rows, rows), rows)
    values = np.linalg.eigvalsh(gram)[::-1]
    values = values[values > table.noise(rows)]
    return np.asarray(values / values.sum())


def _pictures(result: Result, recogniser: Recogniser) -> Floats | None:
    """Return the axes as sums of training faces, which they are for a linear kernel on pixels."""
    descriptor, table, subspace = result.settings.describer, recogniser.table, recogniser.subspace
    linear = table.kernel.kind == "linear" or (table.kernel.kind, table.kernel.degree) == (
        "polynomial",
        1,
    )
    if not (linear and isinstance(descriptor, CropDescriptor)):
        return None
    own_size = result.scanned.setup.framing.crop_size or (0, 0)
    width, height = descriptor.input_size if descriptor.traits.length else own_size
    if math.prod((width, height)) != table.vectors.shape[1]:
        return None
    axes = subspace.weights[:, :MOST_PICTURES].T @ table.widened(subspace.origin.basis)
    flat = np.vstack([table.vectors[recogniser.rows].mean(axis=0), axes])
    if not table.kernel.mirror:
        return flat.reshape(-1, height, width)
    # A linear kernel that also learns from mirror images sees only what mirroring keeps.
    left = flat[:, : flat.shape[1] // 2].reshape(-1, height, width // 2)
    return np.concatenate([left, left[:, :, ::-1]], axis=2)

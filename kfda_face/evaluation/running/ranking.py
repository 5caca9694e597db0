"""Count right answers for many settings at once, for searches that need nothing else."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Vectors, blocks
from kfda_face.base.workers import Workers
from kfda_face.core.classifiers import templates_for
from kfda_face.core.kernels import BLOCK, KernelTable
from kfda_face.core.kpca import Components, exact_components
from kfda_face.core.methods import Method
from kfda_face.core.recogniser import fit
from kfda_face.core.subspace import Outside, Subspace
from kfda_face.evaluation.running.folds import Fold, Plan, map_folds
from kfda_face.settings.schema import Settings

ROUGH_FROM = 1000
"""From this many training rows, the search runs in float32 if its ridges hide the rounding."""


class _Coordinates(Components):
    """Components whose subspaces apply to y, the coordinates on them, not to kernel values."""

    def along(self, axes: Floats, outside: Outside | None = None, split: int = 0) -> Subspace:
        return Subspace(self.origin, axes, self.means @ axes, outside, split)


def count_right(
    vectors: Vectors, folds: Sequence[Fold], candidates: Sequence[Settings], workers: Workers
) -> Indices:
    """Return how many probes each candidate ranks right in each fold: (candidates, folds)."""
    return np.array(map_folds(vectors, [folds], candidates, _count, workers)[0])


def _count(table: KernelTable, plans: Sequence[Plan], fold: Fold) -> list[int]:
    """Put the probes on the principal components once, so that each plan only turns them."""
    people, labels = np.unique(fold.labels, return_inverse=True)
    rough = len(labels) >= ROUGH_FROM and all(plan.chain.method.hides_rounding for plan in plans)

    @cache
    def components(kind: Method) -> Components:
        if rough and kind.landmarks is None:
            return exact_components(table, fold.rows, labels, rough=True)
        return kind.decompose(table, fold.rows, labels)

    @cache
    def placed(kind: Method, training: bool) -> Floats:
        found, rows = components(kind), fold.rows if training else fold.probe_rows
        y = np.empty((len(rows), len(found.scatter)), found.weights.dtype)
        for part in blocks(len(rows), BLOCK):
            values = table.values(rows[part], found.origin.basis) - found.origin.values
            y[part] = values.astype(y.dtype, copy=False) @ found.weights
        return y

    @cache
    def coordinates(kind: Method) -> Components:
        found = components(kind)
        identity = np.eye(len(found.scatter), dtype=found.weights.dtype)
        return replace(_Coordinates(**vars(found)), weights=identity)

    def scores(plan: Plan) -> Floats:
        # The outside part is the same for every person.
        method, classifier = replace(plan.chain.method, outside=False), plan.chain.classifier
        kind = method.decomposer
        turn = method.finish(coordinates(kind))
        if len(people) < 2 or not turn.weights.size:
            return fit(plan.chain, table, fold.rows, labels).score_rows(fold.probe_rows)

        def z(training: bool = True) -> Floats:
            return np.asarray(placed(kind, training)[:, : len(turn.weights)] @ turn.weights)

        templates = templates_for(classifier.kind, turn.means, z, labels)
        outside = np.zeros(len(fold.probe_rows), turn.weights.dtype)
        return templates.scores(classifier, z(training=False), outside, turn.split)

    return [int((people[scores(plan).argmax(axis=1)] == fold.probe_labels).sum()) for plan in plans]

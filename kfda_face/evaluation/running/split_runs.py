"""Fit to each split's training photos, and rank its probes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from kfda_face.base.arrays import Indices, Vectors
from kfda_face.base.workers import Workers
from kfda_face.core.kernels import KernelTable
from kfda_face.evaluation.metrics.scores import Scores
from kfda_face.evaluation.protocols.splitting import Split
from kfda_face.evaluation.running.folds import Fold, Outcome, Plan, fit_plans, map_folds
from kfda_face.evaluation.running.scanned_set import ScannedSet
from kfda_face.settings.schema import Settings


def run_splits(
    views: Sequence[ScannedSet],
    groups: Sequence[Sequence[Split]],
    candidates: Sequence[Settings],
    workers: Workers,
) -> Iterator[list[tuple[list[Scores], float]]]:
    """Yield, for each group of splits, each candidate's scores in each view and seconds a split.

    views: the clean photos, then any degraded ones, which stand in for the probes.
    """
    scanned = views[0]
    folds = [[scanned.fold(split) for split in splits] for splits in groups]
    task = partial(_outcomes, [(view.vectors, view.probe_rows) for view in views[1:]])
    done = map_folds(scanned.vectors, folds, candidates, task, workers)
    for splits, own in zip(groups, folds, strict=True):
        yield [
            (
                [
                    _gathered(view, splits, own, [fold[index] for fold in outcomes])
                    for index, view in enumerate(views)
                ],
                sum(fold[0].seconds for fold in outcomes) / len(splits),
            )
            for outcomes in done.pop(0)
        ]


def _gathered(
    view: ScannedSet, splits: Sequence[Split], folds: Sequence[Fold], outcomes: Sequence[Outcome]
) -> Scores:
    if view.degradation:
        folds = [replace(fold, scored=view.probe_rows[fold.split.probes] >= 0) for fold in folds]
    scores = Scores.of(view.samples, splits, folds, outcomes)
    return replace(scores, accepted=scores.accepted & ~view.doubtful[scores.sample])


def _outcomes(
    degraded: Sequence[tuple[Vectors, Indices]],
    table: KernelTable,
    plans: Sequence[Plan],
    fold: Fold,
) -> list[list[Outcome]]:
    views = [(rows[fold.split.probes], vectors) for vectors, rows in degraded]
    return [
        [
            fitted.outcome(fold.probe_rows),
            *(fitted.outcome(rows[rows >= 0], vectors) for rows, vectors in views),
        ]
        for fitted in fit_plans(table, plans, fold)
    ]

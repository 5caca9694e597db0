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
from kfda_face.evaluation.running.leave_one_out import quick_outcomes
from kfda_face.evaluation.running.own_classifiers import OwnClassifier
from kfda_face.evaluation.running.scanned_set import ScannedSet
from kfda_face.evaluation.running.variants import Variant
from kfda_face.faces.descriptors.table import make_ready

type _Outcomes = list[list[Outcome]]
"""Of one variant and protocol: by fold, then by view."""


def run_splits(
    views: Sequence[ScannedSet],
    protocols: Sequence[Sequence[Split]],
    variants: Sequence[Variant],
    seed: int,
    workers: Workers,
) -> Iterator[list[tuple[list[Scores], float]]]:
    """Yield, for each protocol's splits, each variant's scores in each view and seconds a split.

    views: the clean photos, then any degraded ones, which stand in for the probes.
    """
    scanned = views[0]
    folds = [[scanned.fold(split) for split in splits] for splits in protocols]
    chains = [variant for variant in variants if not variant.classifier]
    if chains and any(fold.stranger.any() for own in folds for fold in own):
        make_ready(chains[0].settings.describer, threshold=True)
    done = _run_chains(views, folds, chains, workers)
    for splits, own in zip(protocols, folds, strict=True):
        of_chains = iter(done.pop(0))
        found = []
        for variant in variants:
            if variant.classifier:
                outcomes = _run_classifier(views, own, variant.classifier, seed)
            else:
                outcomes = next(of_chains)
            scores = [
                _gathered(view, splits, own, [fold[index] for fold in outcomes])
                for index, view in enumerate(views)
            ]
            found.append((scores, sum(fold[0].seconds for fold in outcomes) / len(splits)))
        yield found


def _run_chains(
    views: Sequence[ScannedSet],
    protocols: Sequence[Sequence[Fold]],
    variants: Sequence[Variant],
    workers: Workers,
) -> list[list[_Outcomes]]:
    """Return the outcomes by protocol, then by variant."""
    vectors = views[0].vectors
    candidates = [variant.settings for variant in variants]
    task = partial(_outcomes, [(view.vectors, view.probe_rows) for view in views[1:]])
    if len(views) > 1 or not any(map(_leaves_one_out, protocols)):
        return map_folds(vectors, protocols, candidates, task, workers)

    def one_protocol(folds: Sequence[Fold]) -> list[_Outcomes]:
        quick = [quick_outcomes(vectors, folds, settings) for settings in candidates]
        found = [{place: [outcome] for place, outcome in own.items()} for own in quick]
        # Candidates that lack the same folds share their fits.
        lacking = [tuple(p for p in range(len(folds)) if p not in own) for own in found]
        for places in filter(None, dict.fromkeys(lacking)):
            indices = [index for index, own in enumerate(lacking) if own == places]
            rest = [[folds[place] for place in places]]
            (slow,) = map_folds(vectors, rest, [candidates[i] for i in indices], task, workers)
            for index, outcomes in zip(indices, slow, strict=True):
                found[index].update(zip(places, outcomes, strict=True))
        return [[own[place] for place in range(len(folds))] for own in found]

    return [one_protocol(folds) for folds in protocols]


def _leaves_one_out(folds: Sequence[Fold]) -> bool:
    return all(len(fold.scored) == 1 for fold in folds)


def _run_classifier(
    views: Sequence[ScannedSet], folds: Sequence[Fold], classifier: OwnClassifier, seed: int
) -> _Outcomes:
    """Fit the folds in turn: some classifiers share a random state, and most have `n_jobs`."""
    scanned = views[0]
    outcomes = []
    for fold in folds:
        rows = [view.probe_rows[fold.split.probes] for view in views]
        probes = [view.vectors[own[own >= 0]] for view, own in zip(views, rows, strict=True)]
        names = scanned.samples.people
        outcomes.append(classifier.outcomes(scanned.vectors, fold, names, probes, seed))
    return outcomes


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

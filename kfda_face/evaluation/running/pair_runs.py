"""Verify pairs of photos, with all that is fitted or chosen taken from the other folds."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask, Vectors, blocks, numbered, widen
from kfda_face.base.workers import Workers
from kfda_face.core.kernels import KernelTable
from kfda_face.core.pairs import pair_scores, pair_similarity
from kfda_face.core.recogniser import Recogniser
from kfda_face.evaluation.metrics.scores import PairScores
from kfda_face.evaluation.protocols.pair_files import Pairs
from kfda_face.evaluation.protocols.splitting import Split
from kfda_face.evaluation.running.folds import Fold, Plan, fit_plans, map_folds
from kfda_face.evaluation.running.scanned_set import ScannedSet
from kfda_face.settings.schema import Settings

FITTED_SHARE = 2 / 3
"""This share of the other folds' people fit the subspace. The rest set the threshold."""


class _Scored(NamedTuple):
    """One fold under one config."""

    threshold: float
    scores: list[Floats]  # Of the fold's pairs, for each view of their second photos.
    seconds: float


class _Scorer(NamedTuple):
    """What a worker needs of the data. Each view is the vectors, and each sample's row or -1."""

    pairs: Pairs
    judges: list[Indices]  # For each fold, the pairs that set its threshold.
    views: list[tuple[Vectors, Indices]]

    def fit_and_score(self, table: KernelTable, plans: Sequence[Plan], fold: Fold) -> list[_Scored]:
        return [
            self.score(fold.split.round, fitted.recogniser, table.kernel.mirror, fitted.seconds)
            for fitted in fit_plans(table, plans, fold)
        ]

    def score(
        self, fold: int, recogniser: Recogniser | None, mirror: bool, seconds: float = 0
    ) -> _Scored:
        started = time.perf_counter()
        scores = partial(self._scores, recogniser, mirror)
        judges, own = self.judges[fold], np.flatnonzero(self.pairs.fold == fold)
        threshold = best_threshold(scores(judges, 0), self.pairs.same[judges])
        found = [scores(own, view) for view in range(len(self.views))]
        return _Scored(threshold, found, seconds + time.perf_counter() - started)

    def _scores(
        self, recogniser: Recogniser | None, mirror: bool, chosen: Indices, view: int
    ) -> Floats:
        (clean, first), (other, second) = self.views[0], self.views[view]
        rows = np.array(
            [first[self.pairs.samples[chosen, 0]], second[self.pairs.samples[chosen, 1]]]
        )
        scores, usable = np.full(len(chosen), -np.inf), np.flatnonzero(rows.min(axis=0) >= 0)
        for part in blocks(len(usable), 1024):
            a, b = rows[:, usable[part]]
            if not (recogniser and recogniser.has_axes):
                scores[usable[part]] = pair_similarity(clean[a], other[b], mirror)
                continue
            lookup = partial(recogniser.table.values, columns=recogniser.subspace.origin.basis)
            values = lookup(a), recogniser.values(widen(other[b])) if view else lookup(b)
            scores[usable[part]] = pair_scores(recogniser, (clean[a], other[b]), values)
        return scores.astype(np.float32)


def run_pairs(
    views: Sequence[ScannedSet], pairs: Pairs, candidates: Sequence[Settings], workers: Workers
) -> Iterator[tuple[list[Split], list[PairScores], float]]:
    """Yield, for each candidate, the splits, its scores in each view, and its seconds a fold.

    views: the clean photos, then any degraded ones, which stand in for each pair's second.
    """
    scanned = views[0]
    splits, judges = zip(
        *(_divide(scanned, pairs, k) for k in range(pairs.fold.max() + 1)), strict=True
    )
    scorer = _Scorer(pairs, list(judges), [(view.vectors, view.probe_rows) for view in views])
    folds = [scanned.fold(split) for split in splits if len(split.train)]
    folds = [replace(fold, stranger=fold.stranger[:0]) for fold in folds]
    task = scorer.fit_and_score
    done = map_folds(scanned.vectors, [folds], candidates, task, workers)[0] if folds else []
    for index, settings in enumerate(candidates):
        fitted, mirror = iter(done[index] if done else ()), settings.describer.traits.mirror
        scored = [
            next(fitted) if len(s.train) else scorer.score(s.round, None, mirror) for s in splits
        ]
        scores = [
            PairScores(
                round=pairs.fold,
                label=scanned.samples.labels[pairs.samples[:, 0]],
                samples=pairs.samples,
                same=pairs.same,
                score=np.concatenate([fold.scores[view] for fold in scored]),
                thresholds=np.array([fold.threshold for fold in scored]),
            )
            for view in range(len(views))
        ]
        yield list(splits), scores, sum(fold.seconds for fold in scored) / len(scored)


def best_threshold(scores: Floats, same: Mask) -> float:
    """Return the score that best parts these pairs, with both kinds given equal weight."""
    steps = np.unique(scores[np.isfinite(scores)]).astype(np.float64)
    if len(steps) < 2:
        return float(steps[0]) if len(steps) else 0.0
    cuts = (steps[1:] + steps[:-1]) / 2
    below = [np.searchsorted(np.sort(s), cuts) / len(s) for s in (scores[~same], scores[same])]
    best = np.flatnonzero(np.isclose(gain := below[0] - below[1], gain.max(), rtol=0, atol=1e-12))
    return float(cuts[best[len(best) // 2]])


def _divide(scanned: ScannedSet, pairs: Pairs, fold: int) -> tuple[Split, Indices]:
    """Return what to fit to and the fold's own photos, and the pairs that set its threshold.

    Pairs that were fitted to score far better than new ones, so none of them has a say. People are
    taken in the order of the file, which in LFW keeps whole folds together.
    """
    samples = scanned.samples
    images, others = samples.images, np.flatnonzero(pairs.fold != fold)
    probes, met = np.unique(pairs.samples[pairs.fold == fold]), pairs.samples[others].ravel()
    order = numbered(samples.labels[met].tolist())
    train = np.unique(met[order < FITTED_SHARE * (order.max() + 1)])
    train = train[~np.isin(images[train], images[probes]) & (scanned.probe_rows[train] >= 0)]
    judges = others[~np.isin(images[pairs.samples[others]], images[train]).any(axis=1)]
    if len(set(samples.labels[train].tolist())) < 2 or len(set(pairs.same[judges].tolist())) < 2:
        return Split(train[:0], probes, fold), others
    return Split(train, probes, fold), judges

"""Set the threshold on held-out people, and estimate how well it will work."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask, evenly_spaced, turns
from kfda_face.core.kernels import KernelTable
from kfda_face.core.recogniser import Chain, Recogniser, fit
from kfda_face.core.threshold import FEWEST_TRIALS, Prior, Threshold, least_likeness, least_score

ENOUGH = 1000
"""Stranger scores after which more folds add time and little else."""
MOST_TRIALS = 5000


@dataclass(frozen=True)
class Estimates:
    """Held-out rates at the threshold. None where there were too few trials."""

    found: float | None
    strangers_named: float | None
    enrolled_trials: int
    stranger_trials: int


class _Trials(NamedTuple):
    """The best match of each held-out photo. All arrays are (trials,)."""

    scores: Floats
    likenesses: Floats
    right: Mask
    stranger: Mask
    person: Indices


_NO_TRIALS = tuple(np.empty(0, kind) for kind in (float, float, bool, bool, np.intp))


def calibrate(
    chain: Chain, whole: Recogniser, images: Indices, prior: Prior, false_accept: float
) -> tuple[Threshold, Estimates]:
    """Choose the threshold for `whole`. images: (rows,), equal for identical images."""
    alike, people = least_likeness(whole, prior, false_accept), len(whole.subspace.means)
    trials = _Trials(
        *map(np.concatenate, zip(_NO_TRIALS, *_folds(chain, whole, images), strict=True))
    )

    def threshold_from(strangers: Mask) -> Threshold:
        if not whole.has_axes:
            return Threshold(alike, alike)
        return Threshold(least_score(trials.scores[strangers], people, prior, false_accept), alike)

    threshold = threshold_from(trials.stranger)
    found = (threshold.accepts(trials.scores, trials.likenesses) & trials.right)[~trials.stranger]
    # Strangers are judged by a threshold that they had no part in choosing.
    named = np.zeros(len(trials.scores), bool)
    for part in range(10):
        judged = trials.person % 10 == part
        others = threshold_from(trials.stranger & ~judged)
        named |= judged & others.accepts(trials.scores, trials.likenesses)
    named = named[trials.stranger]
    return threshold, Estimates(_rate(found), _rate(named), len(found), len(named))


def held_out_scores(
    chain: Chain, table: KernelTable, rows: Indices, labels: Indices, probes: Indices
) -> tuple[Recogniser, Indices, Floats]:
    """Fit to `rows`, whatever their labels, and score `probes`.

    Returns the recogniser, the label of each of its people, and (probes, people) scores.
    """
    people, dense = np.unique(labels, return_inverse=True)
    recogniser = fit(chain, table, rows, dense)
    return recogniser, people, recogniser.score_rows(probes)


def _folds(chain: Chain, whole: Recogniser, images: Indices) -> Iterator[_Trials]:
    """Refit without some people, who play strangers, and without a few photos of the rest."""
    labels, counts = whole.labels, np.bincount(whole.labels)
    # Fewer than two people have no axes, and their scores would be on another scale.
    has_strangers = whole.has_axes and len(counts) > 2
    folds = min(len(counts), 10) if has_strangers and len(counts) < 30 else 5
    collected = 0
    drift = None if chain.classifier.distance == "euclidean" and has_strangers else 0.0
    for fold in range(folds):
        stranger = (labels % folds == fold) & has_strangers
        probe = stranger | _spare_photos(labels, fold, folds)
        trained = np.zeros(images.max() + 1, bool)
        trained[images[~probe]] = True
        probes = np.flatnonzero(probe & ~trained[images])
        probes = probes[evenly_spaced(len(probes), MOST_TRIALS)]
        if not len(probes):
            continue
        rows = whole.rows[probes]
        recogniser, people, scores = held_out_scores(
            chain, whole.table, whole.rows[~probe], labels[~probe], rows
        )
        if recogniser.has_axes == whole.has_axes:
            best = scores.argmax(axis=1)
            alike = recogniser.likeness(whole.table.vectors[rows], best)
            right = people[best] == labels[probes]
            if drift is None:
                drift = _drift(chain, recogniser, rows[stranger[probes]], folds)
            yield _Trials(
                scores.max(axis=1) + drift, alike, right, stranger[probes], labels[probes]
            )
        collected += len(probes) if not has_strangers else int(stranger[probes].sum())
        if collected >= ENOUGH and len(counts) * (fold + 1) >= min(len(counts), 100) * folds:
            return


def _spare_photos(labels: Indices, fold: int, folds: int) -> Mask:
    """Mark a fifth or less of each person's photos, and never their only one."""
    due = (turns(labels) + labels) % max(folds, 5) == fold
    return np.asarray(due & (np.bincount(labels)[labels] > 1))


def _drift(chain: Chain, fold: Recogniser, strangers: Indices, folds: int) -> float:
    """Estimate how much higher the whole gallery scores than a fold, from a fold of that fold.

    Unlike cosines, distances change their scale with the gallery's size.
    """
    kept = (fold.labels % folds != 0) & ~_spare_photos(fold.labels, 0, folds)
    if len(set(fold.labels[kept].tolist())) < 2 or not len(strangers):
        return 0.0
    smaller = held_out_scores(chain, fold.table, fold.rows[kept], fold.labels[kept], strangers)[2]
    return float(np.mean(fold.score_rows(strangers).max(axis=1) - smaller.max(axis=1)))


def _rate(outcomes: Mask) -> float | None:
    return float(outcomes.mean()) if len(outcomes) >= FEWEST_TRIALS else None

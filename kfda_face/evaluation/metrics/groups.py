"""Every figure for each group of probes or pairs, such as each sex, at thresholds common to all."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from kfda_face.base.arrays import Indices, Mask
from kfda_face.evaluation.metrics.intervals import share_of
from kfda_face.evaluation.metrics.scores import PairScores, Scores, Trials
from kfda_face.evaluation.metrics.verification import FALSE_ACCEPTS, STRANGER_RATES, Verification

type Figures = dict[str, Any]


def figures_of(scores: Trials, rows: Indices, thresholded: bool) -> Figures:
    """Return the figures of some rows, with all splits pooled.

    thresholded: whether probes were accepted or refused by a model's threshold.
    """
    counts = {"people": len(set(scores.label[rows].tolist())), "probes": len(rows)}
    if isinstance(scores, PairScores):
        return counts | _paired(scores, rows)
    return counts | _ranked(scores, rows, thresholded)


def _ranked(scores: Scores, rows: Indices, thresholded: bool) -> Figures:
    def share(counts: Mask | Indices, among: Indices, trials: Indices | None = None) -> Any:
        each = np.ones(len(among), np.intp) if trials is None else trials
        photos = len(np.unique(scores.sample[among]))
        distinct = max(round(photos * each.mean()), 1) if len(among) else 0
        return _share(counts, each, scores.label[among], distinct)

    enrolled = rows[~scores.stranger[rows]]
    strangers = rows[scores.stranger[rows]]
    impostors = scores.impostor_matrix(rows)
    claims = np.isfinite(impostors).sum(axis=1)
    right = scores.right[enrolled]
    figures = {
        "photos": len(np.unique(scores.sample[rows])),
        "accuracy": share(right, enrolled),
        "rank_5": share(scores.ranks[enrolled] <= 5, enrolled),
        **_curve(Verification.of(impostors[np.isfinite(impostors)], scores.genuine[enrolled])),
        "true_accepts": {},
        "false_accepts": {},
        "found_at": {},
        "strangers_named_at": {},
    }
    for key, threshold in _thresholds(scores.verification, FALSE_ACCEPTS).items():
        figures["true_accepts"][key] = share(scores.genuine[enrolled] > threshold, enrolled)
        figures["false_accepts"][key] = share((impostors > threshold).sum(axis=1), rows, claims)
    if scores.stranger.any():
        for key, threshold in _thresholds(scores.open_set, STRANGER_RATES).items():
            figures["found_at"][key] = share(right & (scores.best[enrolled] > threshold), enrolled)
            figures["strangers_named_at"][key] = share(
                scores.best[strangers] > threshold, strangers
            )
    if thresholded:
        figures["found"] = share(right & scores.accepted[enrolled], enrolled)
        figures["strangers_named"] = share(scores.accepted[strangers], strangers)
    return figures


def _paired(scores: PairScores, rows: Indices) -> Figures:
    def share(passed: Mask, among: Indices) -> Any:
        return _share(passed[among], np.ones(len(among), np.intp), scores.label[among], len(among))

    matched = rows[scores.same[rows]]
    mismatched = rows[~scores.same[rows] & ~scores.failed[rows]]
    thresholds = _thresholds(scores.verification, FALSE_ACCEPTS)
    return {
        "photos": len(np.unique(scores.samples[rows])),
        "accuracy": share(scores.right, rows),
        **_curve(Verification.of(scores.score[mismatched], scores.score[matched])),
        "true_accepts": {key: share(scores.score > t, matched) for key, t in thresholds.items()},
        "false_accepts": {
            key: share(scores.score > t, mismatched) for key, t in thresholds.items()
        },
        "matched_accepted": share(scores.accepted, matched),
        "mismatched_accepted": share(scores.accepted, mismatched),
    }


def _share(
    counts: Mask | Indices, trials: Indices, people: Indices, distinct: int
) -> Figures | None:
    share = share_of(counts.astype(float), trials.astype(float), people, distinct)
    return asdict(share) if share else None


def _curve(claims: Verification) -> Figures:
    return {"equal_error_rate": claims.equal_error_rate(), "auc": claims.auc()}


def _thresholds(claims: Verification, rates: Sequence[float]) -> dict[str, float]:
    """Return the threshold of all the rows at each rate that they are enough to measure."""
    found = {f"{rate:g}": claims.threshold(rate) for rate in rates}
    return {key: threshold for key, threshold in found.items() if threshold is not None}

"""Hold out people and photos, to calibrate the threshold and estimate how well it does."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask, Vectors, evenly_spaced, turns
from kfda_face.core.open_set.kernel_ridge import MOST_PHOTOS
from kfda_face.core.open_set.prior import Prior
from kfda_face.core.open_set.similarity import Prepared, Similarities, shots, similarity
from kfda_face.core.open_set.threshold import Threshold
from kfda_face.core.recogniser import Chain, Recogniser, fit

FOLDS = 5
FEWEST_TRIALS, ENOUGH_TRIALS, MOST_TRIALS = 10, 1000, 2000
TAIL, FEWEST_PASSING = 0.15, 3
"""The calibration looks at this share of the strangers, and needs this many to pass."""
DOUBLED, STRICTEST = 100, 200
"""Times `Prior.certain`: the median chance of a second name, and the least calibration."""
SHARED_UP_TO = 1500
"""Up to this many photos, all their similarities are computed once and serve every fold."""


@dataclass(frozen=True)
class Estimates:
    """Held-out rates at the threshold. None where there were too few trials."""

    found: float | None
    strangers_named: float | None
    enrolled_trials: int
    stranger_trials: int
    calibration: float = 1.0  # The factor on the rate that held-out strangers need.


class Trials(NamedTuple):
    """The best match of each held-out photo. All arrays are (trials,)."""

    chances: Floats
    person: Indices
    stranger: Mask
    right: Mask
    fold: Indices


_NO_TRIALS = Trials._make(np.empty(0, kind) for kind in (float, np.intp, bool, bool, np.intp))


def estimate(chain: Chain, whole: Recogniser, prior: Prior, false_accept: float) -> Estimates:
    """Return the calibration, and the rates that held-out photos had with it."""
    trials = held_out(chain, whole, prior)

    def calibrated_on(strangers: Mask) -> float:
        return calibration(trials.chances[strangers], trials.person[strangers], prior, false_accept)

    accepted = np.zeros(len(trials.chances), bool)
    for fold in range(FOLDS):  # No trial has a part in the calibration that it is judged with.
        here = trials.fold == fold
        factor = calibrated_on(trials.stranger & ~here)
        accepted[here] = trials.chances[here] <= factor * false_accept
    found = (accepted & trials.right)[~trials.stranger]
    named = accepted[trials.stranger]
    factor = calibrated_on(trials.stranger)
    return Estimates(_rate(found), _rate(named), len(found), len(named), factor)


def calibration(chances: Floats, people: Indices, prior: Prior, false_accept: float) -> float:
    """Return the largest factor, up to 1, with which these strangers keep to the rate.

    They must keep to every rate from `false_accept` to TAIL that there are enough of them to show.
    With c_k the kth least of n chances, that is the least c_k / (k / n).

    Somebody who mostly passes is enrolled under another name, and a photo that passes by far is
    misfiled. Neither is a stranger, so both are left out.
    """
    stranger = chances >= prior.certain
    for person in set(people[chances < DOUBLED * prior.certain].tolist()):
        if np.median(chances[people == person]) < DOUBLED * prior.certain:
            stranger[people == person] = False
    ordered = np.sort(chances[stranger])
    count = len(ordered)
    # Where the prior is a guess, one stranger who passes says more than it does.
    fewest = FEWEST_PASSING if prior.certain else 1
    first = max(fewest, int(false_accept * count))
    last = int(max(TAIL, false_accept) * count)
    ranks = np.arange(first, last + 1)
    factor = np.min(ordered[ranks - 1] * count / ranks, initial=1)
    return float(f"{max(factor, STRICTEST * prior.certain, 1e-30):.3g}")


def held_out(chain: Chain, whole: Recogniser, prior: Prior) -> Trials:
    """Refit without some people, who play strangers, and without a few shots of the rest."""
    vectors = _vectors_of(whole)
    labels = whole.labels
    mirror = chain.kernel.mirror
    between = None
    if len(labels) <= SHARED_UP_TO and prior.population is None:
        prepared = Prepared.of(vectors, mirror)
        between = prepared.against(prepared)

    trials = [_NO_TRIALS]
    folds = _folds(vectors, labels, prior, mirror, between)
    for fold, (trained, probes, stranger) in enumerate(folds):
        people, dense = np.unique(labels[trained], return_inverse=True)
        recogniser = fit(chain, whole.table, whole.rows[trained], dense)
        best = recogniser.score_rows(whole.rows[probes]).argmax(axis=1)
        enrolled = np.full(len(labels), -1)
        enrolled[trained] = dense
        threshold = Threshold(prior, vectors, enrolled, mirror, between)
        chances = threshold.rule.chances_of_rows(probes, best)
        right = people[best] == labels[probes]
        trials.append(Trials(chances, labels[probes], stranger, right, np.full(len(probes), fold)))
        if sum(trial.stranger.sum() for trial in trials) >= ENOUGH_TRIALS:
            break
    return Trials._make(np.concatenate(column) for column in zip(*trials, strict=True))


def _vectors_of(recogniser: Recogniser) -> Vectors:
    """Return the rows that it was fitted to, with no copy if that is the whole table."""
    vectors = recogniser.table.vectors
    rows = recogniser.rows
    return vectors if np.array_equal(rows, np.arange(len(vectors))) else vectors[rows]


def _folds(
    vectors: Vectors, labels: Indices, prior: Prior, mirror: bool, between: Similarities | None
) -> Iterator[tuple[Mask, Indices, Mask]]:
    """Yield the rows to train on, the probes, and which of those are strangers."""
    shot, duplicates = _shots(vectors, labels, prior, mirror, between)
    leaders = np.unique(shot)
    turn = np.zeros(len(labels), np.intp)
    turn[leaders] = turns(labels[leaders])
    spare = np.bincount(labels[leaders])[labels] > 1
    # People are dealt in an order that their vectors give, so that a new name changes nothing.
    firsts = np.unique(labels, return_index=True)[1]
    order = np.argsort([vectors[row].tobytes()[:64] for row in firsts], kind="stable")
    place = np.argsort(order)[labels]
    for fold in range(FOLDS):
        stranger = (place % FOLDS == fold) & (labels.max() > 0)
        # The offset gives a person's shots the folds in which that person is enrolled first.
        held = stranger | (spare & ((turn[shot] + place + 1) % FOLDS == fold))
        unseen = held.copy()
        unseen[duplicates[~held[duplicates[:, 1]], 0]] = False
        probes = np.flatnonzero(unseen)
        probes = probes[evenly_spaced(len(probes), MOST_TRIALS)]
        if len(probes):
            yield ~held, probes, stranger[probes]


def _shots(
    vectors: Vectors, labels: Indices, prior: Prior, mirror: bool, between: Similarities | None
) -> tuple[Indices, Indices]:
    """Return the row that leads each photo's shot (n,), and all near-duplicate pairs (m, 2)."""
    shot = np.arange(len(labels))
    duplicates = [np.empty((0, 2), np.intp)]
    for person in np.flatnonzero(np.bincount(labels) > 1):
        rows = np.flatnonzero(labels == person)[:MOST_PHOTOS]
        if between:
            distances = between.part(rows, rows).distances
        else:
            distances = 1 - similarity(vectors[rows], vectors[rows], mirror)
        shot[rows] = rows[shots(distances, prior.near_duplicate)]
        duplicates.append(rows[np.argwhere(distances < prior.near_duplicate)])
    return shot, np.concatenate(duplicates)


def _rate(outcomes: Mask) -> float | None:
    return float(outcomes.mean()) if len(outcomes) >= FEWEST_TRIALS else None

"""Hold out people and photos, to estimate how often people are found and strangers named."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask, Vectors, evenly_spaced, turns
from kfda_face.core.open_set.prior import Prior
from kfda_face.core.open_set.similarity import Prepared, Similarities, shots, similarity
from kfda_face.core.open_set.threshold import MOST_PHOTOS, Threshold
from kfda_face.core.recogniser import Chain, Recogniser, fit

FOLDS = 5
FEWEST_TRIALS, ENOUGH_TRIALS, MOST_TRIALS = 10, 1000, 2000
TAIL, OWNERS, LEAST_CAUTION = 0.1, 1e-4, 0.02
"""The share of strangers that sets the caution, and a chance too small to be a stranger's."""
SHARED_UP_TO = 1500
"""Up to this many photos, all their similarities are computed once and serve every fold."""


@dataclass(frozen=True)
class Estimates:
    """Held-out rates at the threshold. None where there were too few trials."""

    found: float | None
    strangers_named: float | None
    enrolled_trials: int
    stranger_trials: int
    caution: float = 1.0  # The factor on the rate that held-out strangers call for.


class _Trials(NamedTuple):
    """The best match of each held-out photo. All arrays are (trials,)."""

    chances: Floats
    person: Indices
    stranger: Mask
    right: Mask
    fold: Indices


_NO_TRIALS = tuple(np.empty(0, kind) for kind in (float, np.intp, bool, bool, np.intp))


def estimate(chain: Chain, whole: Recogniser, prior: Prior, false_accept: float) -> Estimates:
    """Refit without some people, who play strangers, and without a few shots of the rest."""
    vectors, labels, mirror = _vectors_of(whole), whole.labels, chain.kernel.mirror
    between = None
    if len(labels) <= SHARED_UP_TO:
        prepared = Prepared.of(vectors, mirror)
        between = prepared.against(prepared)
    trials: list[_Trials] = []
    for fold, (trained, probes, stranger) in enumerate(
        _folds(vectors, labels, prior, mirror, between)
    ):
        people, dense = np.unique(labels[trained], return_inverse=True)
        recogniser = fit(chain, whole.table, whole.rows[trained], dense)
        best = recogniser.score_rows(whole.rows[probes]).argmax(axis=1)
        enrolled = np.full(len(labels), -1)
        enrolled[trained] = dense
        chances = Threshold(prior, vectors, enrolled, mirror, between).chances_of_rows(probes, best)
        right = people[best] == labels[probes]
        trials.append(_Trials(chances, labels[probes], stranger, right, np.full(len(probes), fold)))
        if sum(trial.stranger.sum() for trial in trials) >= ENOUGH_TRIALS:
            break
    chances, person, stranger, right, folds = map(
        np.concatenate, zip(_NO_TRIALS, *trials, strict=True)
    )
    accepted = np.zeros(len(chances), bool)
    for fold in range(FOLDS):  # No trial has a part in the caution that it is judged with.
        others = stranger & (folds != fold)
        accepted |= (folds == fold) & (
            chances <= false_accept * _caution(chances[others], person[others])
        )
    found, named = (accepted & right)[~stranger], accepted[stranger]
    caution = _caution(chances[stranger], person[stranger])
    return Estimates(_rate(found), _rate(named), len(found), len(named), caution)


def _vectors_of(recogniser: Recogniser) -> Vectors:
    """Return the rows that it was fitted to, with no copy if that is the whole table."""
    vectors, rows = recogniser.table.vectors, recogniser.rows
    return vectors if np.array_equal(rows, np.arange(len(vectors))) else vectors[rows]


def _caution(chances: Floats, people: Indices) -> float:
    """Return the chance that a tenth of held-out strangers beat, over the tenth that it should be.

    Somebody who mostly passes is enrolled under another name, and a photo that passes by far is
    misfiled. Neither is a stranger, so both are left out.
    """
    known = [
        person for person in set(people.tolist()) if np.median(chances[people == person]) < 0.01
    ]
    strangers = np.sort(chances[(chances > OWNERS) & ~np.isin(people, known)])
    if len(strangers) < 3 / TAIL:
        return 1.0
    return float(f"{np.clip(strangers[int(TAIL * len(strangers))] / TAIL, LEAST_CAUTION, 1):.3g}")


def _folds(
    vectors: Vectors, labels: Indices, prior: Prior, mirror: bool, between: Similarities | None
) -> Iterator[tuple[Mask, Indices, Mask]]:
    """Yield the rows to train on, the probes, and which of those are strangers."""
    shot, copies = np.arange(len(labels)), []
    for person in np.flatnonzero(np.bincount(labels) > 1):
        rows = np.flatnonzero(labels == person)[:MOST_PHOTOS]
        if between:
            distances = between.part(rows, rows).distances
        else:
            distances = 1 - similarity(vectors[rows], vectors[rows], mirror)
        shot[rows] = rows[shots(distances, prior.near_duplicate)]
        copies.append(rows[np.argwhere(distances < prior.near_duplicate)])
    first, second = np.concatenate([np.empty((0, 2), np.intp), *copies]).T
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
        unseen[first[~held[second]]] = False
        probes = np.flatnonzero(unseen)
        if len(probes := probes[evenly_spaced(len(probes), MOST_TRIALS)]):
            yield ~held, probes, stranger[probes]


def _rate(outcomes: Mask) -> float | None:
    return float(outcomes.mean()) if len(outcomes) >= FEWEST_TRIALS else None

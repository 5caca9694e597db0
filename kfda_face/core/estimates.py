"""Hold out people and photos, to estimate how often people are found and strangers named."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kfda_face.base.arrays import Indices, Mask, evenly_spaced, turns
from kfda_face.core.likenesses import Likenesses, Prepared, likeness, shots
from kfda_face.core.prior import Prior
from kfda_face.core.recogniser import Chain, Recogniser, fit
from kfda_face.core.threshold import MOST_PHOTOS, Threshold

FOLDS = 5
FEWEST_TRIALS, ENOUGH_TRIALS, MOST_TRIALS = 10, 1000, 2000
SHARED_UP_TO = 1500
"""Up to this many photos, all their likenesses are computed once and serve every fold."""


@dataclass(frozen=True)
class Estimates:
    """Held-out rates at the threshold. None where there were too few trials."""

    found: float | None
    strangers_named: float | None
    enrolled_trials: int
    stranger_trials: int


def estimate(chain: Chain, whole: Recogniser, prior: Prior, false_accept: float) -> Estimates:
    """Refit without some people, who play strangers, and without a few shots of the rest."""
    vectors, labels, mirror = whole.table.vectors, whole.labels, chain.kernel.mirror
    between = None
    if len(labels) <= SHARED_UP_TO:
        prepared = Prepared.of(vectors, mirror)
        between = prepared.against(prepared)
    found: list[bool] = []
    named: list[bool] = []
    for trained, probes, stranger in _folds(whole, prior, between):
        people, dense = np.unique(labels[trained], return_inverse=True)
        best = (
            fit(chain, whole.table, np.flatnonzero(trained), dense)
            .score_rows(probes)
            .argmax(axis=1)
        )
        enrolled = np.full(len(labels), -1)
        enrolled[trained] = dense
        accepted = Threshold(prior, vectors, enrolled, mirror, between).accepts_rows(
            probes, best, false_accept
        )
        found += (accepted & (people[best] == labels[probes]))[~stranger].tolist()
        named += accepted[stranger].tolist()
        if len(named) >= ENOUGH_TRIALS:
            break
    return Estimates(_rate(found), _rate(named), len(found), len(named))


def _folds(
    whole: Recogniser, prior: Prior, between: Likenesses | None
) -> Iterator[tuple[Mask, Indices, Mask]]:
    """Yield the rows to train on, the probes, and which of those are strangers."""
    labels, vectors = whole.labels, whole.table.vectors
    shot, copies = np.arange(len(labels)), []
    for person in np.flatnonzero(np.bincount(labels) > 1):
        rows = np.flatnonzero(labels == person)[:MOST_PHOTOS]
        if between:
            distances = between.part(rows, rows).distances
        else:
            distances = 1 - likeness(vectors[rows], vectors[rows], whole.table.kernel.mirror)
        shot[rows] = rows[shots(distances, prior.copy)]
        copies.append(rows[np.argwhere(distances < prior.copy)])
    first, second = np.concatenate([np.empty((0, 2), np.intp), *copies]).T
    leaders = np.unique(shot)
    turn = np.zeros(len(labels), np.intp)
    turn[leaders] = turns(labels[leaders])
    spare = np.bincount(labels[leaders])[labels] > 1
    # People are dealt in an order that their vectors give, so that a new name changes nothing.
    firsts = np.unique(labels, return_index=True)[1]
    place = np.argsort(np.argsort([vectors[row].tobytes()[:64] for row in firsts], kind="stable"))[
        labels
    ]
    for fold in range(FOLDS):
        stranger = (place % FOLDS == fold) & (labels.max() > 0)
        # The offset gives a person's shots the folds in which that person is enrolled first.
        held = stranger | (spare & ((turn[shot] + place + 1) % FOLDS == fold))
        unseen = held.copy()
        unseen[first[~held[second]]] = False
        probes = np.flatnonzero(unseen)
        if len(probes := probes[evenly_spaced(len(probes), MOST_TRIALS)]):
            yield ~held, probes, stranger[probes]


def _rate(outcomes: list[bool]) -> float | None:
    return sum(outcomes) / len(outcomes) if len(outcomes) >= FEWEST_TRIALS else None

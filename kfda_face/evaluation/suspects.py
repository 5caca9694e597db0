"""Labels that a model which has not seen them disagrees with."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kfda_face.base.arrays import Mask
from kfda_face.core.calibration import held_out_scores
from kfda_face.core.kernels import KernelTable
from kfda_face.core.recogniser import Chain
from kfda_face.evaluation.folds import Fold
from kfda_face.evaluation.scores import Scores

GROUPS = 10
# On a `Scale`: a rival's score and lead over the photo's own person, and the score of a twin.
RIVAL_SCORE, RIVAL_LEAD, TWIN_SCORE = 0.3, 0.35, 0.6


class Scale(NamedTuple):
    """Scores from the usual best wrong match, 0, to the usual right one, 1, for any config."""

    zero: float
    span: float

    @classmethod
    def of(cls, scores: Scores) -> "Scale":
        """Measure on the probes that were ranked right."""
        rivals = scores.best_rival[scores.right]
        zero = float(np.median(rivals))
        return cls(zero, float(np.median(scores.best[scores.right])) - zero)

    def at(self, height: float) -> float:
        """Return the score at this height."""
        return self.zero + height * self.span


def mislabelled(scores: Scores, scale: Scale) -> Mask:
    """Mark the probes that are clearly like somebody else, and not like their own person."""
    beaten = scores.genuine + RIVAL_LEAD * scale.span < scores.best_rival
    return beaten & np.isfinite(scores.genuine) & (scores.best_rival > scale.at(RIVAL_SCORE))


def twins(chain: Chain, table: KernelTable, whole: Fold, scale: Scale) -> list[tuple[int, int]]:
    """Return the pairs of people each of whom, when left out, is mostly taken for the other.

    One direction is not enough: a single misfiled photo causes that.
    """
    count, labels = len(set(whole.labels.tolist())), np.unique(whole.labels, return_inverse=True)[1]
    if count < 3:
        return []
    # Two people left out together cannot meet, so everyone is left out in two different ways.
    ways = [labels % GROUPS, (labels + labels // GROUPS) % (GROUPS + 1)][: 1 + (count > GROUPS)]
    taken = {
        pair
        for way in ways
        for group in np.unique(way)
        for pair in _taken_for(chain, table, whole, way == group, scale.at(TWIN_SCORE))
    }
    return sorted((a, b) for a, b in taken if a < b and (b, a) in taken)


def _taken_for(
    chain: Chain, table: KernelTable, whole: Fold, out: Mask, least: float
) -> Iterator[tuple[int, int]]:
    rows, labels = whole.rows, whole.labels
    _, people, scores = held_out_scores(chain, table, rows[~out], labels[~out], rows[out])
    for person in set(labels[out].tolist()):
        typical = np.median(scores[labels[out] == person], axis=0)
        yield from ((person, int(other)) for other in people[typical >= least])

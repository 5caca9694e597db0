"""Labels that a model which has not seen them disagrees with."""

from typing import NamedTuple

import numpy as np

from kfda_face.base.arrays import Mask
from kfda_face.evaluation.metrics.scores import Scores

# On a `Scale`: a rival's score and lead over the photo's own person.
RIVAL_SCORE, RIVAL_LEAD = 0.3, 0.35


class Scale(NamedTuple):
    """Scores from the usual best wrong match, 0, to the usual right one, 1, for any config."""

    zero: float
    span: float

    @classmethod
    def of(cls, scores: Scores) -> Scale:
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

"""Whether one config beats another on the same splits by more than chance."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from kfda_face.base.arrays import Floats
from kfda_face.evaluation.metrics.scores import Scores, Trials

LEVEL = 0.95
TEST = "t over people"


@dataclass(frozen=True)
class Comparison:
    """A config's accuracy minus that of the config it is compared against."""

    against: str
    difference: float
    low: float  # The 95% interval for the difference.
    high: float
    won: int  # Rounds in which it was ahead, level and behind.
    tied: int
    lost: int
    p_value: float
    test: str = TEST


def compare(ours: Trials, theirs: Trials, against: str) -> Comparison:
    """Test two-sidedly whether the lead would hold for other people like these.

    Splits reuse the same photos, so they are not independent, but people nearly are. With D the
    mean lead, w_p a person's share of the probes, d_p their mean lead over all rounds, and s^2
    the variance of the lead over the J rounds:

        var(D) = sum_p (w_p (d_p - D))^2 / (1 - w_p) + s^2 / J + sum_pq d_pq d_qp

    where d_pq is the part of D that comes from taking p for q, which goes with taking q for p.
    D / sqrt(var(D)) is taken for Student's t with 1 / sum_p w_p^2 - 1 degrees of freedom.
    """
    from scipy.special import stdtr, stdtrit

    enrolled, leads = ~ours.stranger, ours.accuracies() - theirs.accuracies()
    rounds = np.unique(ours.round[enrolled], return_inverse=True)[1]
    weights, mean = 1 / (len(leads) * np.bincount(rounds)[rounds]), float(leads.mean())
    gains = (ours.right.astype(int) - theirs.right)[enrolled]
    shares = np.bincount(ours.label[enrolled], weights)
    tally = int((leads > 0).sum()), int((leads == 0).sum()), int((leads < 0).sum())
    if np.count_nonzero(shares) < 2:
        return Comparison(against, mean, -1.0, 1.0, *tally, 1.0)
    residuals = np.bincount(ours.label[enrolled], weights * (gains - mean))
    variance = float((residuals**2 / (1 - shares)).sum())
    variance += float(leads.var(ddof=1)) / len(leads) if len(leads) > 1 else 0
    if isinstance(ours, Scores) and isinstance(theirs, Scores):
        variance += max(_mutual(ours, theirs, weights), 0)
    # Even where every person agrees, one probe could have gone the other way.
    error = max(math.sqrt(variance), float(weights.max()))
    freedom = max(1 / float(shares @ shares) - 1, 1)
    reach = float(stdtrit(freedom, (1 + LEVEL) / 2)) * error
    p_value = 2 * float(stdtr(freedom, -abs(mean) / error))
    return Comparison(against, mean, max(mean - reach, -1), min(mean + reach, 1), *tally, p_value)


def _mutual(ours: Scores, theirs: Scores, weights: Floats) -> float:
    """Return sum_pq d_pq d_qp. weights: one for each probe of an enrolled person."""
    parts: dict[tuple[int, int], float] = defaultdict(float)
    for scores, sign in ((theirs, 1), (ours, -1)):
        enrolled = ~scores.stranger
        person, taken, wrong = (
            scores.label[enrolled],
            scores.predicted[enrolled],
            ~scores.right[enrolled],
        )
        for p, q, weight in zip(
            *(a[wrong].tolist() for a in (person, taken, weights)), strict=True
        ):
            parts[p, q] += sign * weight
    return sum(part * parts.get((q, p), 0) for (p, q), part in parts.items())

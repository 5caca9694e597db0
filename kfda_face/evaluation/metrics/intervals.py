"""A share of trials, with an interval that allows for one person's trials going together."""

import math
from dataclasses import dataclass

import numpy as np

from kfda_face.base.arrays import Floats, Indices
from kfda_face.evaluation.metrics.significance import LEVEL


@dataclass(frozen=True)
class Share:
    """`count` of `trials`, as a fraction, with its 95% interval."""

    value: float
    count: int
    trials: int
    low: float
    high: float


def share_of(counts: Floats, trials: Floats, people: Indices, distinct: int) -> Share | None:
    """Return Wilson's interval, for as many independent trials as these are worth.

    counts, trials, people: (rows,). distinct: how many trials there are, if a probe that recurs in
    several splits counts once. With p the share, and c_j of n_j the totals of each of P people:

        var(p) = P / (P - 1) sum_j (c_j - p n_j)^2 / (sum_j n_j)^2
        worth  = min(p (1 - p) / var(p), distinct)

    Student's t with P - 1 degrees of freedom takes the place of the normal quantile. For one
    person, the interval is about that person's photos.
    """
    from scipy.special import stdtrit

    total = int(trials.sum())
    if not total:
        return None
    share = float(counts.sum() / total)
    population = np.count_nonzero(np.bincount(people, trials))
    worth = float(distinct)
    if population > 1 and 0 < share < 1:
        residuals = np.bincount(people, counts - share * trials)
        variance = population / (population - 1) * float(residuals @ residuals) / total**2
        worth = min(share * (1 - share) / max(variance, 1e-300), worth)
    freedom = population - 1 if population > 1 else math.inf
    pull = float(stdtrit(freedom, (1 + LEVEL) / 2)) ** 2 / worth
    middle = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    low = min(max(middle - reach, 0.0), share)
    high = max(min(middle + reach, 1.0), share)
    return Share(share, int(counts.sum()), total, low, high)

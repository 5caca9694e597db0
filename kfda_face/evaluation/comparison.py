"""Whether one config beats another on the same splits by more than chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from kfda_face.evaluation.protocols import Split
from kfda_face.evaluation.scores import Scores


@dataclass(frozen=True)
class Comparison:
    """A config's accuracy minus that of the config it is compared against."""

    against: str
    difference: float
    p_value: float
    test: str


def compare(scores: Scores, other: Scores, against: str, splits: Sequence[Split]) -> Comparison:
    """Test two-sidedly: over rounds if there are several, else over probes.

    Rounds share training photos, so their J differences d are not independent. Nadeau and Bengio
    (2003) allow for that with t = mean(d) / sqrt((1/J + n_probes/n_train) var(d)).
    """
    from scipy.special import bdtr, stdtr

    differences = scores.accuracies() - other.accuracies()
    mean = float(differences.mean())
    if len(differences) == 1:
        wins, losses = (
            int((a.right & ~b.right).sum()) for a, b in ((scores, other), (other, scores))
        )
        p_value = min(2 * float(bdtr(min(wins, losses), wins + losses, 0.5)), 1.0)
        return Comparison(against, mean, p_value, "exact McNemar")
    overlap = (~scores.stranger).sum() / sum(len(split.train) for split in splits)
    error = math.sqrt((1 / len(differences) + overlap) * differences.var(ddof=1))
    t = abs(mean) / max(error, 1e-12)
    return Comparison(against, mean, 2 * float(stdtr(len(differences) - 1, -t)), "corrected t")

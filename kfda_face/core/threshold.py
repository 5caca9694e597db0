"""Where to draw the line between a match and a stranger. docs/strangers.md explains why."""

import math
from dataclasses import dataclass

import numpy as np

from kfda_face.base.arrays import Floats, Mask, Vectors, evenly_spaced, likeness
from kfda_face.core.recogniser import Recogniser

SMALL_GALLERY = 15
"""With this many people, those held out say as much about everyone else as the prior does."""
FEWEST_PEOPLE = 5
FEWEST_TRIALS = 10
ANY_SCORE = -1e38
COSINE_SLOPE = 0.045


@dataclass(frozen=True)
class Prior:
    """What is known of a descriptor in advance, measured over several data sets."""

    junk: float  # Hardly any face is less like its owner's photos than this.
    stranger: float  # One stranger in 100 is more like somebody in a tiny gallery than this.
    slope: float  # How much higher that lies for a rate e times smaller.
    cosine: float | None = None  # As `stranger`, for the scores, if they are of a known kind.


@dataclass(frozen=True)
class Threshold:
    """A match needs this score, and this likeness to a photo of the person matched."""

    score: float
    likeness: float

    def accepts(self, scores: Floats, likenesses: Floats) -> Mask:
        """Decide for each probe's best match. This way round, NaN is rejected."""
        return (scores >= self.score) & (likenesses >= self.likeness)

    def judge(self, recogniser: Recogniser, probes: Vectors, scores: Floats) -> Mask:
        """Decide for probes (p, d), given their scores (p, people)."""
        return self.accepts(scores.max(axis=1), recogniser.likeness(probes, scores.argmax(axis=1)))


def least_likeness(recogniser: Recogniser, prior: Prior, false_accept: float) -> float:
    """Return the likeness that a match needs: much where the scores cannot be trusted."""
    small = len(recogniser.subspace.means) < SMALL_GALLERY
    if recogniser.has_axes and (prior.cosine or not small):
        return prior.junk
    stranger = prior.stranger + prior.slope * math.log(0.01 / false_accept)
    return min(max(stranger, _own_likeness(recogniser), prior.junk), 0.999)


def least_score(strangers: Floats, people: int, prior: Prior, false_accept: float) -> float:
    """Return the score that a match needs, given held-out strangers' best scores.

    The fewer the people, the less their scores say: the estimate then leans on the prior,
    t = w prior + (1 - w) measured with w = 1 / (1 + (people / 15)^2), or lacking one is raised
    by two standard errors.
    """
    enough = len(strangers) >= FEWEST_TRIALS
    if prior.cosine is None:
        if not enough or people < FEWEST_PEOPLE:
            return ANY_SCORE
        return tail_quantile(strangers, false_accept) + 2 * float(strangers.std()) / math.sqrt(
            people
        )
    expected = min(prior.cosine + COSINE_SLOPE * math.log(0.01 / false_accept), 0.99)
    if not enough:
        return expected
    trust = 1 / (1 + (people / SMALL_GALLERY) ** 2)
    blend = trust * expected + (1 - trust) * min(tail_quantile(strangers, false_accept), 0.99)
    # People who look alike, or share a backdrop, can show the prior to be too low.
    return max(blend, tail_quantile(strangers, max(false_accept, 0.1)))


def tail_quantile(scores: Floats, rate: float) -> float:
    """Estimate the score that a share `rate` of strangers pass, from a sample of their scores.

    The sample is usually too small to count, so an exponential tail is fitted to its k highest:
    t = u + mean(s - u) ln(k / (n rate)), where u is the next score down.
    """
    ordered = np.sort(scores).astype(np.float64)[::-1]
    if rate >= 0.1:
        return float(ordered[int(rate * len(scores))])
    count = max(math.ceil(5 * rate * len(scores)), min(30, len(scores) // 5))
    excess = ordered[:count].mean() - ordered[count]
    return float(ordered[count] + excess * math.log(count / (len(scores) * rate)))


def _own_likeness(recogniser: Recogniser) -> float:
    """Return a likeness a little below that between photos of one enrolled person.

    Frames that share a backdrop are all alike, strangers' too, and need more than the prior.
    """
    nearest = []
    for person in range(len(recogniser.subspace.means)):
        rows = recogniser.rows[recogniser.labels == person]
        photos = recogniser.table.vectors[rows[evenly_spaced(len(rows), 5)]]
        alike = likeness(photos, photos, recogniser.table.kernel.mirror)
        alike[alike > 0.98] = -1  # A photo and its near copies say nothing about the next one.
        nearest += [value for value in alike.max(axis=1).tolist() if value > -1]
    return 1 - 1.5 * (1 - sorted(nearest)[len(nearest) // 2]) if nearest else -1

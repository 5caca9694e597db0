"""Where to draw the line between a match and a stranger. docs/strangers.md explains why."""

import math
from dataclasses import dataclass

import numpy as np

from kfda_face.arrays import Floats, Mask, Vectors, evenly_spaced, likeness
from kfda_face.core.recogniser import Recipe, Recogniser

SMALL_GALLERY = 10
"""Below this many people, those held out say too little about everyone else."""
ANY_SCORE = -1e38


@dataclass(frozen=True)
class Prior:
    """What is known of a descriptor in advance, measured over several data sets."""

    junk: float  # No face is less like its owner's photos than this.
    stranger: float  # One stranger in 100 is more like somebody in a tiny gallery than this.
    slope: float  # How much higher that lies for a rate e times smaller.
    cosine: float | None = None  # As `stranger`, for cosine scores with the outside part.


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


def floor(recipe: Recipe, recogniser: Recogniser, prior: Prior, false_accept: float) -> Threshold:
    """Return the least that a gallery of this size must ask, whatever its held-out people say."""
    people, rarity = len(recogniser.subspace.means), math.log(0.01 / false_accept)
    method, classifier = recipe.method, recipe.classifier
    portable = (method.kind, classifier.distance) == ("lda", "cosine") and method.outside
    if recogniser.has_axes and portable and classifier.kind != "rbf-network" and prior.cosine:
        # Each further axis makes a chance alignment less likely.
        relief = 0.1 * math.log(max(people / 5, 1)) ** 1.5
        return Threshold(min(prior.cosine + 0.045 * rarity - relief, 0.99), prior.junk)
    if recogniser.has_axes and people >= SMALL_GALLERY:
        return Threshold(ANY_SCORE, prior.junk)
    needed = max(prior.stranger + prior.slope * rarity, _own_likeness(recogniser), prior.junk)
    return Threshold(ANY_SCORE if recogniser.has_axes else min(needed, 0.999), min(needed, 0.999))


def tail_quantile(scores: Floats, rate: float) -> float:
    """Estimate the score that a share `rate` of strangers pass, from a sample of their scores.

    The sample is usually too small to count, so an exponential tail is fitted to its k highest:
    t = u + mean(s - u) ln(k / (n rate)), where u is the next score down.
    """
    ordered = np.sort(scores).astype(np.float64)[::-1]
    count = min(max(math.ceil(5 * rate * len(scores)), min(30, len(scores) // 5)), len(scores) - 1)
    if count < 2 or rate >= 0.1:
        return float(np.nextafter(np.float32(ordered[int(rate * len(scores))]), np.inf))
    excess = float(ordered[:count].mean() - ordered[count])
    reach = math.log(count / (len(scores) * rate))
    return float(ordered[count] + excess * reach)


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

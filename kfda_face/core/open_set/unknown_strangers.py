"""Keep the threshold to its rate on vectors of which nothing is known in advance."""

from bisect import bisect_left

import numpy as np

from kfda_face.base.arrays import Indices, Vectors, evenly_spaced
from kfda_face.core.classifiers import template_scores
from kfda_face.core.linalg import class_sums
from kfda_face.core.open_set.prior import Prior
from kfda_face.core.open_set.threshold import Threshold

FOLDS, MOST_TRIALS = 5, 400
STEPS = 2.0 ** -np.arange(24)


def rate_to_ask(prior: Prior, vectors: Vectors, labels: Indices, wanted: float) -> float:
    """Return the largest rate, up to `wanted`, at which held-out people pass no more than that.

    A fifth of the training people at a time play strangers to the rest, each photo claiming to be
    the person with the nearest mean. vectors: (n, d). labels: (n,) from 0.
    """
    people, trials = int(labels.max()) + 1, []
    for fold in range(min(FOLDS, people) if people > 1 else 0):
        held = labels % FOLDS == fold
        gallery, own = vectors[~held], np.unique(labels[~held], return_inverse=True)[1]
        probes = vectors[held][evenly_spaced(int(held.sum()), MOST_TRIALS)]
        claims = template_scores("cosine", probes, class_sums(gallery, own, int(own.max()) + 1))
        trials.append((Threshold(prior, gallery, own, False), probes, claims.argmax(axis=1)))

    def is_kept(step: float) -> bool:
        passed = [rule.accepts(probes, claims, wanted * step) for rule, probes, claims in trials]
        return not passed or bool(np.concatenate(passed).mean() <= wanted)

    return wanted * float(STEPS[min(bisect_left(STEPS, True, key=is_kept), len(STEPS) - 1)])

"""Fit the prior of a descriptor that has no population, on random galleries from labelled sets.

Each of three numbers governs one kind of gallery: `distance` one photo, `decay` five photos of one
person, and `crowded` many people. Small galleries get no calibration, so there the hardest set may
name at most 1.5 times the rate. In crowded ones, the median set may name 0.75 times the rate.
"""

import math
from dataclasses import replace

import numpy as np

from kfda_face.core.open_set.kernel_ridge import KernelRidge
from kfda_face.core.open_set.similarity import Prepared

RATE, PHOTOS, MOST_PHOTOS, MOST_STRANGERS, STEPS = 0.01, 5, 20, 200, 3


class LabelledSet:
    """Up to twenty vectors of each person, with all their similarities."""

    def __init__(self, people, mirror):
        random = np.random.default_rng(0)
        kept = [random.permutation(rows)[:MOST_PHOTOS] for rows in people.values()]
        self.vectors = np.concatenate(kept)
        self.labels = np.repeat(np.arange(len(kept)), [len(rows) for rows in kept])
        self.mirror = mirror
        prepared = Prepared.of(self.vectors, mirror)
        self.between = prepared.against(prepared)

    def chances(self, prior, people, photos):
        """Return each stranger's least chance as anybody, over the same random galleries."""
        random = np.random.default_rng([people, photos])
        everybody = self.labels.max() + 1
        people = min(people, everybody // 2)
        chances = []
        for _ in range(max(80 // people, 6)):
            chosen = random.permutation(everybody)[:people]
            labels = np.full(len(self.labels), -1)
            for number, person in enumerate(chosen):
                labels[random.permutation(np.flatnonzero(self.labels == person))[:photos]] = number
            strangers = np.flatnonzero(~np.isin(self.labels, chosen))
            strangers = random.permutation(strangers)[:MOST_STRANGERS]
            rule = KernelRidge(prior, self.vectors, labels, self.mirror, self.between)
            claims = np.repeat(np.arange(people), len(strangers))
            every = rule.chances_of_rows(np.tile(strangers, people), claims)
            chances.append(every.reshape(people, -1).min(axis=0))
        return np.concatenate(chances)


def slack(sets, prior, people, photos):
    """Return the factor by which the shortfall that is allowed could grow in such galleries."""
    chances = [one.chances(prior, people, photos) for one in sets]
    rates = np.geomspace(RATE / 1000, RATE * 1000, 601)
    named = np.array([np.searchsorted(np.sort(each), rates) / len(each) for each in chances])
    if people == 1:
        kept = (named.mean(axis=0) <= RATE) & (named.max(axis=0) <= 1.5 * RATE)
    else:
        kept = np.median(named, axis=0) <= 0.75 * RATE
    return float(rates[kept].max(initial=rates[0]) / RATE) ** prior.tail


def fit_ridge_prior(sets, prior):
    """Return the prior with its `distance`, `decay` and `crowded` fitted."""
    for _ in range(STEPS):
        factor = slack(sets, prior, 1, 1)
        prior = replace(prior, distance=prior.distance * factor, width=prior.width * factor)
    for _ in range(STEPS):
        change = math.log(slack(sets, prior, 1, PHOTOS), PHOTOS)
        prior = replace(prior, decay=prior.decay - change)
    for _ in range(STEPS):
        factor = min(slack(sets, prior, people, PHOTOS) for people in (5, 20))
        prior = replace(prior, crowded=prior.crowded * factor)
    return prior

"""Made-up experiments in which the truth about two methods is known."""

import numpy as np
from scipy import stats

from kfda_face.base.arrays import turns
from kfda_face.evaluation.metrics.scores import Scores
from kfda_face.evaluation.metrics.significance import compare

LENGTH = 12


def simulated(counts, trained, lead, runs, rounds=10):
    """Yield each run's comparison, and the p-values of the plain and the corrected t-tests.

    Each run draws new people, with `counts` photos. Two nearest-mean classifiers see different
    features of the same photos, on the same splits. Some people suit one more than the other, and
    some photos are hard for both. With no `lead`, neither is better in the long run.
    """
    labels = np.repeat(np.arange(len(counts)), counts)
    for run in range(runs):
        random = np.random.default_rng([run, len(labels), trained])
        hardness = random.lognormal(0, 0.3, len(labels))
        views = [
            strength * random.normal(size=(len(counts), LENGTH))[labels]
            + random.normal(size=(len(labels), LENGTH))
            * (hardness * random.lognormal(-0.2, 0.25, len(counts))[labels])[:, None]
            for strength in (1 + lead, 1)
        ]
        orders = (random.permutation(len(labels)) for _ in range(rounds))
        splits = [np.isin(np.arange(len(labels)), o[turns(labels[o]) < trained]) for o in orders]
        first, second = (nearest_mean(view, labels, splits) for view in views)
        yield compare(first, second, ""), older_tests(first, second, splits[0])


def nearest_mean(vectors, labels, splits):
    """Score each split's probes by their distance to the people's means."""
    matrix, samples = [], [np.flatnonzero(~train) for train in splits]
    for train in splits:
        hot = np.eye(labels.max() + 1)[labels[train]]
        means = hot.T @ vectors[train] / hot.sum(axis=0)[:, None]
        matrix.append(2 * vectors[~train] @ means.T - np.square(means).sum(axis=1))
    rounds, sample = np.repeat(np.arange(len(splits)), len(samples[0])), np.concatenate(samples)
    none = np.zeros(len(sample), bool)
    return Scores(rounds, rounds, sample, labels[sample], none, ~none, np.vstack(matrix))


def older_tests(first, second, train):
    """Return p by the t-test over splits, plain and with Nadeau and Bengio's correction."""
    leads = first.accuracies() - second.accuracies()
    if len(leads) < 2:
        return np.nan, np.nan
    factors = 1 / len(leads) + np.array([0, (~train).sum() / train.sum()])
    t = abs(leads.mean()) / np.sqrt(factors * leads.var(ddof=1) + 1e-24)
    return 2 * stats.t.sf(t, len(leads) - 1)

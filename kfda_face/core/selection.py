"""Choose a ridge, and the scale that turns scores into probabilities, from training rows alone.

LDA with a ridge is ridge regression onto the class labels, followed by a small change of axes.
What the regression would give for a row that it had not seen has a closed form, so neither choice
needs the model to be fitted again.
"""

import numpy as np
from xxhash import xxh3_64_intdigest

from kfda_face.base.arrays import Floats, Indices, evenly_spaced, turns
from kfda_face.core.kernels import KernelTable
from kfda_face.core.kpca import centre, class_sizes
from kfda_face.core.lda import kpca_lda_with_trials
from kfda_face.core.recogniser import Chain, Recogniser, fit

RIDGES = np.logspace(-3, 2, 11)
USUAL_RIDGE = 0.01
FEWEST_ROWS, SAMPLED_SHARE, MOST_ROWS = 150, 0.1, 1000
"""The ridge is chosen on a sample, so that its eigenproblem costs less than the fit."""
MOST_TRIALS = 600
OFFSET_PULL = 1.0
"""One over the variance of a class's offset around its log prior."""


def distinct_rows(
    vectors: Floats, labels: Indices, weights: Floats
) -> tuple[Indices, Floats | None]:
    """Return the rows that count, and their weights unless all are 1. Equal rows become one.

    A row that is left out must take its copies with it, or no ridge at all would seem best.
    The rows are sorted, so that those sampled or left out do not depend on the order given,
    and end with an even sample for `fit_with_trials`.
    """
    digests = np.array([xxh3_64_intdigest(vector.data) for vector in vectors], np.uint64)
    order = np.lexsort([digests, *vectors.T[evenly_spaced(vectors.shape[1], 3)], labels])
    starts = np.flatnonzero(np.r_[1, np.diff(digests[order]) | (np.diff(labels[order]) > 0)])
    merged: Floats = np.add.reduceat(weights[order], starts)
    kept = np.flatnonzero(merged)
    trials = evenly_spaced(len(kept), MOST_TRIALS)
    kept = np.append(np.delete(kept, trials), kept[trials])
    return order[starts[kept]], None if (merged[kept] == 1).all() else merged[kept]


def choose_ridge(
    table: KernelTable, rows: Indices, labels: Indices, sample_weight: Floats | None = None
) -> float:
    """Return the largest ridge within a standard error of the least leave-one-out squared error.

    With one-hot labels Y, Kc = U diag(lambda) U' and G = U diag(1 / (lambda + r)) U' without the
    constant vector, row i's error is (G Y)_i / G_ii. One eigendecomposition serves every r.
    The best r hardly depends on the number of rows, which is why a sample will do.
    """
    size = min(max(FEWEST_ROWS, round(SAMPLED_SHARE * len(rows))), MOST_ROWS)
    sample = _stratified(labels, size)
    classes, labels = np.unique(labels[sample], return_inverse=True)
    weights = np.ones(len(sample)) if sample_weight is None else sample_weight[sample]
    gram = table.values(rows[sample], rows[sample]).astype(np.float64, copy=False)
    centre(gram, rows[sample], weights)
    unit, roots = np.trace(gram) / len(sample), np.sqrt(weights)
    if len(classes) < 2 or unit <= table.noise(rows[sample]) * weights.mean():
        return USUAL_RIDGE
    # Taking the constant vector to the bottom of the spectrum makes it easy to leave out.
    values, vectors = np.linalg.eigh(gram / unit - np.outer(roots, roots / weights.sum()))
    values, vectors = np.maximum(values[1:], 0), vectors[:, 1:]
    inverses = 1 / (values + RIDGES[:, None])
    targets = vectors.T @ (roots[:, None] * np.eye(len(classes))[labels])
    errors = vectors @ (inverses[:, :, None] * targets)
    errors = np.square(errors).sum(axis=2)
    errors /= np.square(inverses @ np.square(vectors).T)
    # An error over 1 is a wrong answer at worst, and outliers must not decide for all.
    losses = np.minimum(errors, weights)
    extra = losses - losses[losses.sum(axis=1).argmin()]
    as_good = extra.sum(axis=1) <= extra.std(axis=1) * np.sqrt(len(sample))
    return float(RIDGES[as_good][-1] * weights.mean())


def fit_with_trials(
    chain: Chain,
    table: KernelTable,
    rows: Indices,
    labels: Indices,
    sample_weight: Floats | None = None,
) -> tuple[Recogniser, Indices, Floats]:
    """Fit, and also score some of the last rows as if they had been left out.

    Returns the recogniser, those rows' places in `rows`, and their (trials, classes) scores.
    """
    spare, method = np.bincount(labels)[labels] > 1, chain.method
    if not (method.one_solve and chain.classifier.kind == "nearest-mean"):
        held = np.flatnonzero(turns(labels) % 4 == 1)[-MOST_TRIALS:]
        kept = np.delete(np.arange(len(rows)), held)
        weights = None if sample_weight is None else sample_weight[kept]
        scores = fit(chain, table, rows[kept], labels[kept], sample_weight=weights).score_rows(
            rows[held]
        )
        return (
            fit(chain, table, rows, labels, sample_weight=sample_weight),
            held,
            scores.astype(np.float64),
        )
    held = np.arange(len(rows))[-MOST_TRIALS:]
    subspace, z = kpca_lda_with_trials(table, rows, labels, method.ridge, sample_weight, len(held))
    recogniser, z = fit(chain, table, rows, labels, subspace), z[spare[held]]
    scores = recogniser.templates.scores(chain.classifier, z, np.zeros(len(z)), 0)
    return recogniser, held[spare[held]], scores.astype(np.float64)


def calibrate_odds(
    scores: Floats, labels: Indices, priors: Floats, weights: Floats
) -> tuple[float, Floats]:
    """Return the b and offsets that give the labels most likelihood by softmax(b scores + offsets).

    scores: (trials, classes), held out. The offsets (classes,) are pulled towards the log `priors`.
    As in Platt's scaling, each label is trusted all but 1 / (trials + 2), the rest going to its
    best rival (less to a rarer one), so that b stays finite when no trial is wrong.
    """
    if not len(scores) or not (spread := float(np.ptp(scores, axis=1).mean())):
        return 1.0, priors
    scores, trials = (scores - scores.max(axis=1, keepdims=True)) / spread, np.arange(len(scores))
    rivals = np.where(np.arange(len(priors)) == labels[:, None], -np.inf, scores).argmax(axis=1)
    doubt = np.exp(np.minimum(priors[rivals] - priors[labels], 0)) / (len(labels) + 2)
    wanted = np.zeros_like(scores)
    wanted[trials, labels], wanted[trials, rivals] = 1 - doubt, doubt
    weights, sharpness, offsets = weights / weights.mean(), 8.0, priors.copy()
    for _ in range(50):  # Newton's method on each parameter, in short steps.
        shares = softmax(sharpness * scores + offsets)
        centred = scores - np.einsum("ij,ij->i", shares, scores)[:, None]
        slope = weights @ np.einsum("ij,ij->i", wanted, centred)
        curve = weights @ np.einsum("ij,ij,ij->i", shares, centred, centred)
        growth = np.clip(slope / (sharpness * curve + 1e-300), -1, 1)
        slopes = weights @ (wanted - shares) - OFFSET_PULL * (offsets - priors)
        moves = np.clip(slopes / (weights @ (shares * (1 - shares)) + OFFSET_PULL) / 2, -1, 1)
        sharpness, offsets = max(sharpness * float(np.exp(growth)), 0.01), offsets + moves
        if max(abs(growth) * (sharpness > 0.01), np.abs(moves).max()) < 0.03:
            break
    return sharpness / spread, offsets


def class_offsets(labels: Indices, sample_weight: Floats | None) -> Floats:
    """Return the logarithm of each class's share of the rows."""
    sizes = class_sizes(labels, sample_weight)
    return np.asarray(np.log(sizes / sizes.sum()))


def softmax(scores: Floats) -> Floats:
    """Return exp(scores), scaled so that each row adds up to 1."""
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def _stratified(labels: Indices, size: int) -> Indices:
    """Pick about `size` rows. Of many small classes, pick a few whole: a row needs its like."""
    counts = np.bincount(labels)
    classes = np.flatnonzero(counts > 1)
    if not len(classes):
        return classes
    if counts[classes].sum() > size:
        each = min(10, int(counts[classes].mean()))
        classes = classes[evenly_spaced(len(classes), size // each)]
    order = np.argsort(labels, kind="stable")
    among = order[np.isin(labels[order], classes)]
    return among[evenly_spaced(len(among), size)]

"""Classifiers: from coordinates in the subspace to one score for each person."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kfda_face.base.arrays import Floats, Indices, evenly_spaced, squared_lengths
from kfda_face.core.linalg import Cholesky, class_sums

CLASSIFIERS = ("nearest-mean", "nearest-neighbour", "rbf-network")
DISTANCES = ("cosine", "euclidean")
COSINE_OUTSIDE = 0.1
"""The share of a probe's outside part that counts in its length. More rejects too many."""
MOST_CENTRES = 2000


@dataclass(frozen=True)
class Classifier:
    """How to compare. `fusion` weighs the first part of a split subspace against the second."""

    kind: str = "nearest-mean"
    distance: str = "cosine"
    fusion: float = 1.0


@dataclass(frozen=True, eq=False)
class Templates:
    """What probes are compared with: class means, training vectors, or an RBF network's centres."""

    points: Floats  # (t, dims), by person
    starts: Indices  # (people,) each person's first template
    outputs: Floats | None = None  # (t, people), the RBF network's last layer

    def scores(self, classifier: Classifier, z: Floats, outside: Floats, split: int) -> Floats:
        """Return (p, people), larger is more alike. z: (p, dims). outside: (p,)."""
        if self.outputs is not None:
            return np.asarray(_units(z, self.points) @ self.outputs)
        # Cosines start at the mean of the people's means. From the mean of all the photos,
        # whoever has most of them would have no direction.
        points, sizes = self.points, np.diff(self.starts, append=len(self.points))
        origin = np.repeat(1 / (sizes * len(sizes)), sizes).astype(points.dtype) @ points
        if split:
            first, second = (
                _relative_distance(classifier.distance, z[:, part], points[:, part], origin[part])
                for part in (slice(split), slice(split, None))
            )
            alike = -(classifier.fusion * first + second)
        else:
            alike = template_scores(classifier.distance, z, points, outside, origin)
        if len(self.starts) == len(self.points):
            return alike
        return np.asarray(np.maximum.reduceat(alike, self.starts, axis=1))


def templates_for(
    kind: str,
    means: Floats,
    embedded: Callable[[], Floats],
    labels: Indices,
    sample_weight: Floats | None = None,
) -> Templates:
    """Return a classifier's templates. embedded: gives the training rows' z, if they are needed."""
    if kind == "nearest-mean":
        return Templates(means, np.arange(len(means)))
    z = embedded()
    return rbf_network(z, labels, sample_weight) if kind == "rbf-network" else neighbours(z, labels)


def neighbours(z: Floats, labels: Indices) -> Templates:
    """Make every training vector a template."""
    order = np.argsort(labels, kind="stable")
    return Templates(z[order], np.searchsorted(labels[order], np.arange(labels.max() + 1)))


def rbf_network(z: Floats, labels: Indices, sample_weight: Floats | None = None) -> Templates:
    """Centre a Gaussian unit on each training vector and fit the outputs by least squares.

    With G (n, t) the units' responses and Y the one-hot labels, outputs = (G'G + 1e-6 I)^-1 G'Y.
    """
    classes = int(labels.max()) + 1
    centres = z[evenly_spaced(len(z), MOST_CENTRES)].astype(np.float64)
    units = _units(z, centres)
    weighted = units if sample_weight is None else units * sample_weight[:, None]
    normal = units.T @ weighted + 1e-6 * np.eye(len(centres))
    outputs = Cholesky(normal).solve(class_sums(weighted, labels, classes).T)
    return Templates(centres, np.arange(classes), outputs)


def template_scores(
    distance: str,
    z: Floats,
    templates: Floats,
    outside: Floats | float = 0,
    origin: Floats | None = None,
) -> Floats:
    """Return z.t / (|t| sqrt(|z|^2 + 0.1 outside)) or -sqrt(|z - t|^2 + outside), as (p, t).

    For cosines, z and t are measured from `origin`, without making a copy of the templates.
    """
    theirs, shift = squared_lengths(templates), np.zeros((len(z), 1), z.dtype)
    if distance == "cosine" and origin is not None:
        z, theirs = z - origin, np.abs(theirs - 2 * (templates @ origin) + origin @ origin)
        shift = (z @ origin)[:, None]
    products, own = z @ templates.T - shift, squared_lengths(z)
    if distance == "cosine":
        lengths = np.sqrt(own + COSINE_OUTSIDE * outside)[:, None] * np.sqrt(theirs)
        return np.asarray(products / np.maximum(lengths, np.finfo(products.dtype).tiny))
    return np.asarray(-np.sqrt(np.maximum((own + outside)[:, None] + theirs - 2 * products, 0)))


def _relative_distance(distance: str, z: Floats, templates: Floats, origin: Floats) -> Floats:
    """Return each distance over the probe's mean distance to all templates."""
    distances = (distance == "cosine") - template_scores(distance, z, templates, 0, origin)
    return np.asarray(distances / (distances.mean(axis=1, keepdims=True) + 1e-30))


def _units(z: Floats, centres: Floats) -> Floats:
    """Return exp(-|z - c|^2 / s^2), with s^2 the mean squared distance between centres."""
    spread = 2 * centres.var(axis=0).sum() + 1e-30
    return np.asarray(np.exp(-np.square(template_scores("euclidean", z, centres)) / spread))

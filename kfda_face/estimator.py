"""Kernel PCA and LDA as a scikit-learn estimator, for any vectors. Needs the sklearn extra."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from kfda_face.base.arrays import Floats, Indices, Vectors, blocks
from kfda_face.base.errors import SettingError
from kfda_face.core.classifiers import Classifier
from kfda_face.core.kernels import BLOCK, GivenKernel, Kernel, KernelTable, scaled_gamma
from kfda_face.core.methods import Method
from kfda_face.core.recogniser import Chain
from kfda_face.core.selection import (
    calibrate_odds,
    choose_ridge,
    class_offsets,
    distinct_rows,
    fit_with_trials,
    softmax,
)
from kfda_face.settings.kinds import whole
from kfda_face.settings.schema import check

try:
    from sklearn.base import (
        BaseEstimator,
        ClassifierMixin,
        ClassNamePrefixFeaturesOutMixin,
        TransformerMixin,
    )
    from sklearn.utils import check_array
    from sklearn.utils.class_weight import compute_class_weight
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError('The estimator needs scikit-learn: uv pip install ".[sklearn]"') from error

_SKLEARN_NAMES = {"rbf": "gaussian", "poly": "polynomial"}
_CACHED = 600  # Up to this many rows, the ridge's sample is worth sharing with the fit.
_NEVER = -1e30  # The score of a class whose rows all have weight 0.


class KernelFisherDiscriminant(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    ClassifierMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """Kernel PCA, then LDA with a ridge, then a nearest-mean or nearest-neighbour classifier.

    docs/estimator.md has the methods. Parameters not listed here are as in docs/settings.md.

    Args:
        kernel: "polynomial" or "poly", "gaussian" or "rbf", "linear", "precomputed", or a function
            from arrays (p, d) and (n, d) to their kernel matrix (p, n), as for `SVC`.
        gamma: "auto" is one over the training rows' mean squared length, or over their variance
            for the Gaussian kernel, so that the unit of measurement does not matter.
        ridge: "auto" chooses it by leave-one-out error on the training rows.
        n_components: How many axes `transform` returns at most. Predictions use all.
        class_weight: A weight for each class, or "balanced" to make the classes equally likely.

    Fitting sets `classes_`, `gamma_`, `ridge_`, `n_features_in_` and `recogniser_`.

    Example:
        >>> KernelFisherDiscriminant(kernel="rbf").fit(X, y).predict_proba(X).shape
        (178, 3)
    """

    def __init__(
        self,
        *,
        kernel: str | Callable[[Floats, Floats], ArrayLike] = "polynomial",
        degree: int = 2,
        gamma: float | Literal["auto"] = "auto",
        coef0: float = 1.0,
        method: str = "lda",
        components: int | Literal["all"] = "all",
        ridge: float | Literal["auto"] = "auto",
        n_components: int | None = None,
        classifier: str = "nearest-mean",
        distance: str = "euclidean",
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        exact_limit: int = 15_000,
        landmarks: int = 4000,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.method = method
        self.components = components
        self.ridge = ridge
        self.n_components = n_components
        self.classifier = classifier
        self.distance = distance
        self.class_weight = class_weight
        self.exact_limit = exact_limit
        self.landmarks = landmarks

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to rows X (n, d), or their kernel matrix (n, n), with labels y (n,).

        A row with a `sample_weight` of 2 counts as two such rows.
        """
        self._check_parameters()
        vectors, targets = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        weights = _checked_weights(sample_weight, len(labels))
        favour = self._class_weights(labels, weights)
        rows, row_weights = distinct_rows(
            vectors, labels, _checked_weights(weights * favour[labels])
        )
        self._present, dense = np.unique(labels[rows], return_inverse=True)

        kernel, vectors = self._kernel(vectors, rows, row_weights)
        rows = np.arange(len(rows))
        table = KernelTable(kernel, vectors, cached=len(rows) <= _CACHED)
        auto = self.ridge == "auto"
        self.ridge_ = choose_ridge(table, rows, dense, row_weights) if auto else float(self.ridge)
        chain = self._chain(kernel, len(rows))
        table = table if table.cached else chain.table(vectors, cached=False)
        self.recogniser_, held, scores = fit_with_trials(chain, table, rows, dense, row_weights)
        table.release()

        # A nearest neighbour is likelier to be of a large class anyway, and a network learns sizes.
        priors = {
            "nearest-mean": class_offsets(dense, row_weights),
            "nearest-neighbour": np.log(favour[self._present]),
        }.get(self.classifier, np.zeros(len(self._present)))
        trusted = np.ones(len(held)) if row_weights is None else row_weights[held]
        evidence = self._evidence(scores if self.recogniser_.has_axes else 0 * scores)
        self._sharpness, self._offsets = calibrate_odds(evidence, dense[held], priors, trusted)
        dims = self.recogniser_.subspace.weights.shape[1]
        self._n_features_out = min(self.n_components or dims, dims)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return the coordinates on the discriminant axes: (n, at most classes - 1) for LDA."""
        z = self._in_blocks(X, lambda z: z[:, : self._n_features_out])
        return z.astype(np.float64, copy=False)

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return log odds up to a constant, (n, classes); for two classes, the second's, (n,)."""
        scores = self._in_blocks(X, self._log_odds)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probability of each of `classes_`: (n, classes)."""
        return softmax(self._in_blocks(X, self._log_odds))

    def predict(self, X: ArrayLike) -> Any:
        """Return the likeliest class of each row."""
        best = self._in_blocks(X, self._log_odds).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"  # So that folds cut columns too.
        return tags

    def _check_parameters(self) -> None:
        # A search grid holds numpy scalars.
        values = {k: v.item() if isinstance(v, np.generic) else v for k, v in vars(self).items()}
        settings = {name: values[name] for name in self.get_params(deep=False)}
        del settings["class_weight"]
        if (count := settings.pop("n_components")) is not None and not whole(1).allows(count):
            raise SettingError(f"'n_components' cannot be {count!r}.", "Give 1 or more, or None.")
        if callable(self.kernel) or self.kernel in ("precomputed", *_SKLEARN_NAMES):
            del settings["kernel"]
        if self.ridge == "auto":
            del settings["ridge"]
        check(settings)

    def _class_weights(self, labels: Indices, weights: Floats) -> Floats:
        if self.class_weight is None:
            return np.ones(len(self.classes_))
        if self.class_weight == "balanced":
            sizes = np.bincount(labels, weights)
            return np.asarray(sizes.mean() / np.where(sizes > 0, sizes, 1))
        given = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
        return np.asarray(given)

    def _kernel(
        self, vectors: Floats, rows: Indices, row_weights: Floats | None
    ) -> tuple[Kernel, Vectors]:
        """Return the kernel, and a copy of these rows in the form that it takes."""
        if isinstance(self.kernel, str) and self.kernel != "precomputed":
            kind, vectors = _SKLEARN_NAMES.get(self.kernel, self.kernel), vectors[rows]
            auto = self.gamma == "auto"
            self.gamma_: float | None = (
                scaled_gamma(kind, vectors, row_weights) if auto else float(self.gamma)
            )
            return Kernel(kind, int(self.degree), self.gamma_, self.coef0), vectors
        self.gamma_, self._training = None, vectors.copy()
        matrix = self._given_values(self._training)
        if matrix.shape[0] != matrix.shape[1] or not np.allclose(
            matrix, matrix.T, atol=1e-5 * np.abs(matrix).max()
        ):
            raise SettingError(
                f"The kernel matrix, of shape {matrix.shape}, is not square and symmetric.",
                "Give the kernel between every two training rows.",
            )
        return GivenKernel(matrix=matrix), rows[:, None]

    def _given_values(self, rows: Floats) -> Floats:
        """Return the user's kernel between these rows and the training rows."""
        if not callable(self.kernel):
            return rows
        values = np.asarray(self.kernel(rows, self._training), np.float64)
        if values.shape != (len(rows), len(self._training)) or not np.isfinite(values).all():
            raise SettingError(
                f"The kernel function gave shape {values.shape}, or values that are not finite.",
                "It must take arrays (p, d) and (n, d), and return their kernel matrix (p, n).",
            )
        return values

    def _chain(self, kernel: Kernel, count: int) -> Chain:
        components = None if self.components == "all" else self.components
        method = Method(self.method, components, self.ridge_)
        chain = Chain(kernel, method, Classifier(self.classifier, self.distance))
        return chain.sized(count, len(self._present), self.exact_limit, self.landmarks)

    def _in_blocks(self, X: ArrayLike, finish: Callable[[Floats], Floats]) -> Floats:
        """Return finish(z) for the rows of X, a few at a time to bound the memory."""
        check_is_fitted(self)
        rows, fitted = validate_data(self, X, dtype=np.float64, reset=False), self.recogniser_

        def values(part: Floats) -> Floats:
            if self.gamma_ is None:
                return self._given_values(part)[
                    :, fitted.table.vectors[fitted.subspace.origin.basis, 0]
                ]
            return fitted.values(part)

        parts = blocks(len(rows), BLOCK // 4)
        return np.concatenate([finish(fitted.subspace.embed(values(rows[part]))) for part in parts])

    def _log_odds(self, z: Floats) -> Floats:
        odds, fitted = np.full((len(z), len(self.classes_)), _NEVER), self.recogniser_
        odds[:, self._present] = self._offsets
        if fitted.has_axes:
            outside, split = np.zeros(len(z)), fitted.subspace.split
            scores = fitted.templates.scores(fitted.classifier, z, outside, split)
            odds[:, self._present] += self._sharpness * self._evidence(scores)
        return odds

    def _evidence(self, scores: Floats) -> Floats:
        """Square distances, as the logarithm of a Gaussian does."""
        distances = self.distance == "euclidean" and self.classifier != "rbf-network"
        return -np.square(scores, dtype=np.float64) if distances else scores


def _checked_weights(given: ArrayLike | None, count: int | None = None) -> Floats:
    if given is None:
        return np.ones(count or 0)
    weights: Floats = check_array(given, ensure_2d=False, dtype=np.float64, input_name="weights")
    if weights.shape != (count or len(weights),) or weights.min() < 0 or not weights.any():
        raise SettingError(
            "The weights are negative, all zero, or not one for each row.",
            "Give each row a weight of 0 or more.",
        )
    return weights

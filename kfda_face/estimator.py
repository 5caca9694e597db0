"""Kernel PCA and LDA as a scikit-learn estimator, for any vectors. Needs the sklearn extra."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from kfda_face.base.arrays import Floats, Vectors, squared_lengths
from kfda_face.core.classifiers import Classifier
from kfda_face.core.kernels import Kernel
from kfda_face.core.methods import Method
from kfda_face.core.recogniser import Chain, fit
from kfda_face.settings.schema import check

try:
    from sklearn.base import (
        BaseEstimator,
        ClassifierMixin,
        ClassNamePrefixFeaturesOutMixin,
        TransformerMixin,
    )
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError('The estimator needs scikit-learn: pip install ".[sklearn]"') from error


class KernelFisherDiscriminant(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    ClassifierMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """Kernel PCA, then LDA with a ridge, then a nearest-mean or nearest-neighbour classifier.

    The parameters are the settings in docs/settings.md. Here gamma="auto" is one over the mean
    squared length of the training rows, or over their variance for the Gaussian kernel, so that
    the unit of measurement does not matter.

    Fitting sets `classes_`, `gamma_`, `n_features_in_` and `recogniser_`.
    """

    def __init__(
        self,
        *,
        kernel: str = "polynomial",
        degree: int = 2,
        gamma: float | Literal["auto"] = "auto",
        coef0: float = 1.0,
        method: str = "lda",
        components: int | Literal["all"] = "all",
        ridge: float = 0.01,
        classifier: str = "nearest-mean",
        distance: str = "euclidean",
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
        self.classifier = classifier
        self.distance = distance
        self.exact_limit = exact_limit
        self.landmarks = landmarks

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to rows X (n, d) with labels y (n,)."""
        # A search grid holds numpy scalars.
        check(
            {k: v.item() if isinstance(v, np.generic) else v for k, v in self.get_params().items()}
        )
        rows, targets = validate_data(self, X, y, dtype=np.float64, order="C", copy=True)
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        self.gamma_ = self._auto_gamma(rows) if self.gamma == "auto" else self.gamma
        chain = Chain(
            Kernel(self.kernel, self.degree, self.gamma_, self.coef0),
            Method(self.method, None if self.components == "all" else self.components, self.ridge),
            Classifier(self.classifier, self.distance),
        ).sized(len(rows), len(self.classes_), self.exact_limit, self.landmarks)
        table = chain.table(rows, cached=False)
        self.recogniser_ = fit(chain, table, np.arange(len(rows)), labels)
        self._n_features_out = self.recogniser_.subspace.weights.shape[1]
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return the coordinates on the discriminant axes: (n, at most classes - 1) for LDA."""
        rows = self._rows(X)
        return self.recogniser_.embed(rows).astype(np.float64, copy=False)

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return a score for each class, (n, classes); for two, the second's lead, (n,)."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> Any:
        """Return the best-scoring class of each row."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def _scores(self, X: ArrayLike) -> Floats:
        rows = self._rows(X)
        return self.recogniser_.score(rows).astype(np.float64)

    def _rows(self, X: ArrayLike) -> Vectors:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False))

    def _auto_gamma(self, rows: Floats) -> float:
        scale = (
            rows.var(axis=0).sum() if self.kernel == "gaussian" else squared_lengths(rows).mean()
        )
        return 1 / float(scale) if scale > 1e-300 else 1.0

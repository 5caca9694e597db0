"""A user's scikit-learn classifier as a config: cloned, fitted and scored on each split."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kfda_face.base.arrays import Floats, Vectors, widen
from kfda_face.base.errors import SettingError
from kfda_face.evaluation.running.folds import Fold, Outcome
from kfda_face.settings.presets import Config

LONGEST_NAME = 40


@dataclass(frozen=True, eq=False)
class OwnClassifier:
    """A classifier for `evaluate`, with the vectors that it gets and its name in tables.

    Args:
        estimator: Any scikit-learn classifier or pipeline. It is cloned, and never changed.
        on: The config whose descriptor gives the vectors; by default 48x56 pixels from 0 to 1.
        name: By default, the estimator as Python prints it.

    Example:
        >>> evaluate("faces", ["thesis", OwnClassifier(LinearSVC(), on="gabor", name="SVM")])
    """

    estimator: Any
    on: Config = "thesis"
    name: str | None = None

    def __post_init__(self) -> None:
        if not is_estimator(self.estimator) or not hasattr(self.estimator, "predict"):
            raise SettingError(
                f"{self.description[:80]} is not a classifier.",
                "Give an object with fit and predict, such as LinearSVC() or a pipeline.",
            )

    @property
    def description(self) -> str:
        """The estimator with its parameters, on one line."""
        return " ".join(repr(self.estimator).split())

    @property
    def title(self) -> str:
        """What tables call it."""
        if self.name or len(self.description) <= LONGEST_NAME:
            return self.name or self.description
        steps = [step for _, step in getattr(self.estimator, "steps", ())] or [self.estimator]
        return "+".join(type(step).__name__ for step in steps)

    def outcomes(
        self,
        vectors: Vectors,
        fold: Fold,
        names: Sequence[str],
        probes: Sequence[Vectors],
        seed: int,
    ) -> list[Outcome]:
        """Fit a clone to a fold's rows of `vectors`, and score each set of probes with it.

        names: the person behind each label, which is what the classifier is given.
        """
        started = time.perf_counter()
        people = np.unique(fold.labels)
        enrolled = [names[label] for label in people.tolist()]
        try:
            fitted = _seeded_clone(self.estimator, seed)
            fitted.fit(widen(vectors[fold.rows]), np.array(names)[fold.labels])
            found = [_scores(fitted, widen(own), enrolled) for own in probes]
        except (ValueError, TypeError) as error:
            problem = f"{self.title} failed on a split: {str(error).rstrip('.')}."
            raise SettingError(problem, "Check its parameters against the data.") from error
        seconds = time.perf_counter() - started
        return [Outcome(people, own, np.ones(len(own), bool), seconds) for own in found]


def is_estimator(given: object) -> bool:
    """Say whether something is an object that can be fitted, and not its class."""
    return hasattr(given, "fit") and not isinstance(given, type)


def _seeded_clone(estimator: Any, seed: int) -> Any:
    """Give the run's seed to each random_state that is unset, so that a rerun agrees."""
    from sklearn.base import clone

    fresh = clone(estimator)
    parameters = fresh.get_params().items()
    unset = [name for name, value in parameters if name.endswith("random_state") and value is None]
    return fresh.set_params(**dict.fromkeys(unset, seed)) if unset else fresh


def _scores(fitted: Any, probes: Floats, enrolled: Sequence[str]) -> Floats:
    """Return (probes, enrolled) scores whose best is always the classifier's own prediction."""
    scores = np.zeros((len(probes), len(enrolled)), np.float32)
    if not len(probes):
        return scores
    column_of = {name: column for column, name in enumerate(enrolled)}
    answers = np.asarray(fitted.predict(probes)).tolist()
    if not set(answers) <= column_of.keys():
        raise ValueError("its predictions are not the names that it was given")
    confidences = _confidences(fitted, probes)
    if confidences is not None and confidences.shape == scores.shape:
        columns = [column_of[name] for name in getattr(fitted, "classes_", sorted(enrolled))]
        scores[:, columns] = np.nan_to_num(confidences, nan=-1e38).clip(-1e38, 1e38)
    predicted = np.array([column_of[name] for name in answers])
    if not scores.any():
        scores[np.arange(len(scores)), predicted] = 1
    # Ties, and the votes of an SVC, can put another person first.
    behind = np.flatnonzero(scores.argmax(axis=1) != predicted)
    scores[behind, predicted[behind]] = np.nextafter(scores[behind].max(axis=1), np.float32(np.inf))
    return scores


def _confidences(fitted: Any, probes: Floats) -> Floats | None:
    """Return the decision function, else the probabilities: (probes, classes)."""
    if hasattr(fitted, "decision_function"):
        values = np.asarray(fitted.decision_function(probes))
        return np.column_stack([-values, values]) if values.ndim == 1 else values
    return np.asarray(fitted.predict_proba(probes)) if hasattr(fitted, "predict_proba") else None

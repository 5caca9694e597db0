"""Every probe's scores, computed once, and the metrics that read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask, evenly_spaced
from kfda_face.evaluation.folds import Fold, Outcome
from kfda_face.evaluation.protocols import Split
from kfda_face.evaluation.samples import Samples

MOST_IMPOSTORS = 500_000


@dataclass(frozen=True, eq=False)
class Scores:
    """One row for each probe of each split."""

    split: Indices
    round: Indices
    sample: Indices
    label: Indices
    stranger: Mask
    accepted: Mask  # By the threshold, where one was set.
    matrix: Floats  # (rows, people); -inf for people not enrolled and for probes without a face.

    @classmethod
    def of(
        cls,
        samples: Samples,
        splits: Sequence[Split],
        folds: Sequence[Fold],
        outcomes: Sequence[Outcome],
    ) -> "Scores":
        """Gather the outcomes of all splits."""
        sizes = [len(split.probes) for split in splits]
        matrix = np.full((sum(sizes), len(samples.people)), -np.inf, np.float32)
        accepted = np.zeros(len(matrix), bool)
        for outcome, fold, start in zip(outcomes, folds, np.cumsum([0, *sizes[:-1]]), strict=True):
            rows = start + np.flatnonzero(fold.scored)
            matrix[rows[:, None], outcome.people], accepted[rows] = outcome.scores, outcome.accepted
        sample = np.concatenate([split.probes for split in splits])
        return cls(
            split=np.repeat(np.arange(len(sizes)), sizes),
            round=np.repeat([split.round for split in splits], sizes),
            sample=sample,
            label=samples.labels[sample],
            stranger=np.concatenate([fold.stranger for fold in folds]),
            accepted=accepted,
            matrix=matrix,
        )

    @cached_property
    def best(self) -> Floats:
        """The highest score in each row."""
        return np.asarray(self.matrix.max(axis=1))

    @cached_property
    def predicted(self) -> Indices:
        """The best-scoring person, or -1 for a probe that could not be scored."""
        return np.where(np.isfinite(self.best), self.matrix.argmax(axis=1), -1)

    @cached_property
    def right(self) -> Mask:
        """Whether the best-scoring person is the probe's."""
        return np.asarray(self.predicted == self.label)

    @cached_property
    def genuine(self) -> Floats:
        """Each probe's score for its own person."""
        return np.asarray(self.matrix[np.arange(len(self.label)), self.label])

    @cached_property
    def best_rival(self) -> Floats:
        """Each probe's highest score for anybody else."""
        others = np.arange(self.matrix.shape[1]) != self.label[:, None]
        return np.asarray(self.matrix.max(axis=1, where=others, initial=-np.inf))

    def accuracies(self) -> Floats:
        """Return the rank-1 accuracy on enrolled people in each round."""
        rounds = np.unique(self.round[~self.stranger], return_inverse=True)[1]
        return np.asarray(np.bincount(rounds, self.right[~self.stranger]) / np.bincount(rounds))

    def cmc(self) -> Floats:
        """Return the share of enrolled probes whose person is among the first k, for k from 1."""
        own, columns = self.genuine[:, None], np.arange(self.matrix.shape[1])
        ahead = (self.matrix > own) | ((self.matrix == own) & (columns < self.label[:, None]))
        ranks = ahead.sum(axis=1)[np.isfinite(self.genuine)]
        within = np.bincount(ranks, minlength=len(columns)).cumsum()
        return np.asarray(within / max((~self.stranger).sum(), 1))

    def roc(self) -> tuple[Floats, Floats]:
        """Return false and true accept rates for one-to-one claims, as the threshold falls."""
        return self._roc

    @cached_property
    def _roc(self) -> tuple[Floats, Floats]:
        rows = evenly_spaced(len(self.label), max(MOST_IMPOSTORS // self.matrix.shape[1], 1))
        others = self.matrix[rows][np.arange(self.matrix.shape[1]) != self.label[rows, None]]
        return _rates(others[np.isfinite(others)], self.genuine[~self.stranger])

    def equal_error_rate(self) -> float | None:
        """Return the rate at which false accepts equal false rejects, between the nearest steps."""
        false, true = self.roc()
        return float(np.interp(0, false - (1 - true), false)) if len(false) else None

    def found_curve(self) -> tuple[Floats, Floats]:
        """Return the shares of strangers named and of enrolled probes found, by threshold.

        Without strangers, each probe stands in for one by its best score for anybody else.
        """
        impostors = self.best[self.stranger] if self.stranger.any() else self.best_rival
        return _rates(impostors, np.where(self.right, self.best, -np.inf)[~self.stranger])

    def confusions(self) -> list[tuple[int, int, int]]:
        """Return (person, person taken for, times), most frequent first."""
        wrong = ~self.right & ~self.stranger & (self.predicted >= 0)
        pairs = np.column_stack([self.label[wrong], self.predicted[wrong]])
        unique, counts = np.unique(pairs, axis=0, return_counts=True)
        order = np.argsort(-counts, kind="stable")
        return [(int(unique[i, 0]), int(unique[i, 1]), int(counts[i])) for i in order]


def share(outcomes: Mask) -> float | None:
    """Return how many are true, as a fraction; None if there are none at all."""
    return float(outcomes.mean()) if len(outcomes) else None


def _rates(impostors: Floats, genuine: Floats) -> tuple[Floats, Floats]:
    """Return the share of each that reaches t, for t from above every score to the lowest."""
    if not (np.isfinite(impostors).any() and len(genuine)):
        return np.empty(0), np.empty(0)
    steps = np.unique(np.concatenate([impostors, genuine, [np.inf]]))[::-1]
    steps = steps[steps > -np.inf]
    false, true = (1 - np.searchsorted(np.sort(s), steps) / len(s) for s in (impostors, genuine))
    return false, true

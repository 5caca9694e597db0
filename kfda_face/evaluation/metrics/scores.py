"""Every probe's scores, computed once, and the metrics that read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kfda_face.base.arrays import Floats, Indices, Mask
from kfda_face.evaluation.metrics.verification import Verification
from kfda_face.evaluation.protocols.samples import Samples
from kfda_face.evaluation.protocols.splitting import Split
from kfda_face.evaluation.running.folds import Fold, Outcome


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
    ) -> Scores:
        """Gather the outcomes of all splits."""
        sizes = [len(split.probes) for split in splits]
        matrix = np.full((sum(sizes), len(samples.people)), -np.inf, np.float32)
        accepted = np.zeros(len(matrix), bool)
        for outcome, fold, start in zip(outcomes, folds, np.cumsum([0, *sizes[:-1]]), strict=True):
            rows = start + np.flatnonzero(fold.scored)
            everyone = len(outcome.people) == matrix.shape[1]
            matrix[rows if everyone else np.ix_(rows, outcome.people)] = outcome.scores
            accepted[rows] = outcome.accepted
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
        return np.asarray(self.matrix[np.arange(len(self.label)), self._first])

    @cached_property
    def predicted(self) -> Indices:
        """The best-scoring person, or -1 for a probe that could not be scored."""
        return np.where(np.isfinite(self.best), self._first, -1)

    @cached_property
    def _first(self) -> Indices:
        return np.asarray(self.matrix.argmax(axis=1))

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
        return self._accuracies

    @cached_property
    def _accuracies(self) -> Floats:
        return _by_round(self.round[~self.stranger], self.right[~self.stranger])

    @property
    def failed(self) -> Mask:
        """Whether the probe could not be scored."""
        return self.predicted < 0

    @cached_property
    def ranks(self) -> Floats:
        """The place of each probe's own person, from 1; infinite if they have no score."""
        ranks = np.where(self.right, 1.0, np.inf)
        wrong = np.flatnonzero(~self.right & np.isfinite(self.genuine))
        matrix = self.matrix[wrong]
        own = self.genuine[wrong, None]
        earlier = np.arange(matrix.shape[1]) < self.label[wrong, None]
        ranks[wrong] = 1 + ((matrix > own) | ((matrix == own) & earlier)).sum(axis=1)
        return ranks

    def cmc(self) -> Floats:
        """Return the share of enrolled probes whose person is among the first k, for k from 1."""
        ranks = self.ranks[np.isfinite(self.ranks)].astype(np.intp)
        within = np.bincount(ranks - 1, minlength=self.matrix.shape[1]).cumsum()
        return np.asarray(within / max(int(np.count_nonzero(~self.stranger)), 1))

    def impostor_matrix(self, rows: Indices) -> Floats:
        """Return these rows of the scores, with -inf for each probe's own person."""
        others = self.matrix[rows]
        others[np.arange(len(rows)), self.label[rows]] = -np.inf
        return others

    @cached_property
    def verification(self) -> Verification:
        """Each probe's claim to be each enrolled person."""
        impostors = self.impostor_matrix(np.arange(len(self.label))).ravel()
        impostors.sort()  # In place, since there may be hundreds of millions.
        first = np.searchsorted(impostors, np.float32(-np.inf), "right")
        return Verification(impostors[first:], np.sort(self.genuine[~self.stranger]))

    def true_accepts_by_round(self, threshold: float) -> Floats:
        """Return the share of each round's true claims that score above a threshold."""
        enrolled = ~self.stranger
        return _by_round(self.round[enrolled], self.genuine[enrolled] > threshold)

    def roc(self) -> tuple[Floats, Floats]:
        """Return false and true accept rates for one-to-one claims, as the threshold falls."""
        return self.verification.roc()

    def equal_error_rate(self) -> float | None:
        """Return the rate at which false accepts equal false rejects."""
        return self.verification.equal_error_rate()

    @cached_property
    def open_set(self) -> Verification:
        """Each probe's claim to be its best match, which is false for a stranger.

        Without strangers, each probe stands in for one by its best score for anybody else.
        """
        impostors = self.best[self.stranger] if self.stranger.any() else self.best_rival
        found = np.where(self.right, self.best, -np.inf)
        return Verification.of(impostors, found[~self.stranger])

    def confusions(self) -> list[tuple[int, int, int]]:
        """Return (person, person taken for, times), most frequent first."""
        wrong = ~self.right & ~self.stranger & (self.predicted >= 0)
        pairs = np.column_stack([self.label[wrong], self.predicted[wrong]])
        unique, counts = np.unique(pairs, axis=0, return_counts=True)
        order = np.argsort(-counts, kind="stable")
        return [(int(unique[i, 0]), int(unique[i, 1]), int(counts[i])) for i in order]


@dataclass(frozen=True, eq=False)
class PairScores:
    """One row for each pair of photos."""

    round: Indices  # Its fold.
    label: Indices  # The person in its first photo.
    samples: Indices  # (pairs, 2)
    same: Mask
    score: Floats  # -inf if either photo has no face.
    thresholds: Floats  # (folds,)

    @property
    def stranger(self) -> Mask:
        """No pair is left out of the accuracy."""
        return np.zeros(len(self.same), bool)

    @property
    def failed(self) -> Mask:
        """Whether the pair could not be scored."""
        return ~np.isfinite(self.score)

    @cached_property
    def accepted(self) -> Mask:
        """Whether the score reaches its fold's threshold."""
        return np.asarray(self.score >= self.thresholds[self.round])

    @cached_property
    def right(self) -> Mask:
        """Whether the pair was scored, and fell on the right side of the threshold."""
        return np.asarray((self.accepted == self.same) & ~self.failed)

    @cached_property
    def verification(self) -> Verification:
        """Each pair's claim to show one person."""
        return Verification.of(self.score[~self.same & ~self.failed], self.score[self.same])

    def true_accepts_by_round(self, threshold: float) -> Floats:
        """Return the share of each fold's matched pairs that score above a threshold."""
        return _by_round(self.round[self.same], self.score[self.same] > threshold)

    def accuracies(self) -> Floats:
        """Return the share of pairs decided rightly in each fold."""
        return _by_round(self.round, self.right)


type Trials = Scores | PairScores


def share(outcomes: Mask) -> float | None:
    """Return how many are true, as a fraction; None if there are none at all."""
    return float(outcomes.mean()) if len(outcomes) else None


def _by_round(rounds: Indices, right: Mask) -> Floats:
    dense = np.unique(rounds, return_inverse=True)[1]
    return np.asarray(np.bincount(dense, right) / np.bincount(dense))

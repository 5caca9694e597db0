"""The outcome of one config on one data set."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from kfda_face.base.arrays import Floats, Indices, widen
from kfda_face.evaluation.metrics.groups import figures_of
from kfda_face.evaluation.metrics.scores import PairScores, Scores, Trials, share
from kfda_face.evaluation.metrics.significance import Comparison
from kfda_face.evaluation.metrics.verification import FALSE_ACCEPTS, STRANGER_RATES
from kfda_face.evaluation.protocols.degradations import Degradation
from kfda_face.evaluation.protocols.samples import Samples
from kfda_face.evaluation.protocols.splitting import Split, light_subsets
from kfda_face.evaluation.running.scanned_set import ScannedSet
from kfda_face.evaluation.running.variants import Variant
from kfda_face.gallery.model import Model
from kfda_face.media.sources import Source
from kfda_face.settings.schema import Settings

type Groups = Mapping[str, Mapping[str, Indices]]
"""The rows of the scores that are in each group, by column and then by the group's name."""


@dataclass(frozen=True, eq=False)
class Result:
    """Scores, and what they came from."""

    dataset: str
    variant: Variant
    protocol: str
    seed: int
    scanned: ScannedSet
    probes: ScannedSet  # The same, unless the probes were degraded.
    splits: Sequence[Split]  # Empty where a trained `model` was scored.
    scores: Trials
    seconds: dict[str, float]
    groups: Groups = field(default_factory=dict)
    comparison: Comparison | None = None
    model: Model | None = None
    model_sources: Mapping[str, Source] = field(default_factory=dict)  # Its photos, if at hand.

    @property
    def config(self) -> str:
        """The config's name, with the flags and varied settings that act on it."""
        return self.variant.name

    @property
    def settings(self) -> Settings:
        """The settings that were run."""
        return self.variant.settings

    @property
    def degradation(self) -> Degradation | None:
        """What was done to the probes."""
        return self.probes.degradation

    @property
    def samples(self) -> Samples:
        """The images that were split or scored."""
        return self.scanned.samples

    @property
    def vectors(self) -> Floats:
        """Each sample's vector as a probe, which the splits index; NaN if it has no face."""
        rows = self.scanned.probe_rows
        return np.where(rows[:, None] >= 0, widen(self.scanned.vectors[rows]), np.nan)

    @property
    def thresholded(self) -> bool:
        """Whether a threshold of ours accepted or refused each probe."""
        fitted = self.scores.stranger.any() and not self.variant.classifier
        return bool(self.model or fitted)

    @property
    def accuracy(self) -> float | None:
        """Mean accuracy over the rounds, at rank 1 or on pairs. None with only strangers."""
        rounds = self.scores.accuracies()
        return float(rounds.mean()) if len(rounds) else None

    @property
    def accuracy_std(self) -> float:
        """The standard deviation over the J rounds, dividing by J as published tables do."""
        rounds = self.scores.accuracies()
        return float(rounds.std()) if len(rounds) else 0.0

    def to_mapping(self) -> dict[str, Any]:
        """Return the record that `--format json` prints. It holds no timings, so runs compare."""
        scores, samples = self.scores, self.samples
        files = [source.file for source in samples.dataset.sources]
        return {
            "dataset": self.dataset,
            "config": self.config,
            "base_config": self.variant.base,
            "changes": dict(self.variant.changes),
            "protocol": self.protocol,
            "degradation": self.degradation and asdict(self.degradation),
            "accuracy": self.accuracy,
            "accuracy_std": self.accuracy_std,
            "equal_error_rate": scores.verification.equal_error_rate(),
            "auc": scores.verification.auc(),
            "true_accepts": {
                f"{rate:g}": scores.verification.true_accepts(rate) for rate in FALSE_ACCEPTS
            },
            "true_accepts_std": {f"{rate:g}": self._spread(rate) for rate in FALSE_ACCEPTS},
            **dict.fromkeys(["rank_5", "found", "strangers_named", "found_at", "subsets", "pairs"]),
            **(self._ranked(scores) if isinstance(scores, Scores) else self._paired(scores)),
            "people": len(samples.people),
            "photos": len(samples.labels) + (len(self.model.photos) if self.model else 0),
            "framing": self.scanned.kind,
            "splits": len(self.splits) or 1,
            "probes": len(scores.label),
            "failed_probes": int(scores.failed.sum()),
            "seed": self.seed,
            "data_hash": samples.fingerprint,
            "accuracies": scores.accuracies().tolist(),
            "comparison": self.comparison and asdict(self.comparison),
            "groups": [
                {"by": column, "group": name} | figures_of(scores, rows, self.thresholded)
                for column, groups in self.groups.items()
                for name, rows in groups.items()
            ],
            "failures": [failure._asdict() for failure in self.probes.failures],
            "skipped": [skipped._asdict() for skipped in samples.dataset.skipped],
            "duplicates": [[files[index] for index in group] for group in samples.duplicates()],
        }

    def _spread(self, rate: float) -> float | None:
        """Return the standard deviation of true accepts over the rounds, at their one threshold."""
        threshold = self.scores.verification.threshold(rate)
        if threshold is None:
            return None
        return float(self.scores.true_accepts_by_round(threshold).std())

    def _ranked(self, scores: Scores) -> dict[str, Any]:
        found = (scores.right & scores.accepted)[~scores.stranger]
        figures: dict[str, Any] = {"rank_5": share(scores.ranks[~scores.stranger] <= 5)}
        if self.thresholded:
            figures["found"] = share(found)
            figures["strangers_named"] = share(scores.accepted[scores.stranger])
        if scores.stranger.any():
            at_rate = scores.open_set.true_accepts
            figures["found_at"] = {f"{rate:g}": at_rate(rate) for rate in STRANGER_RATES}
        if self.protocol == "lighting":
            figures["subsets"] = self._subsets(scores)
        return figures

    def _paired(self, scores: PairScores) -> dict[str, Any]:
        fitted = [len(split.train) for split in self.splits]
        return {"pairs": {"thresholds": scores.thresholds.tolist(), "fitted_photos": fitted}}

    def _subsets(self, scores: Scores) -> list[dict[str, Any]]:
        subsets = light_subsets(self.samples)[scores.sample]
        return [
            {
                "subset": int(subset),
                "probes": int(count),
                "accuracy": share(scores.right[subsets == subset]),
            }
            for subset, count in zip(*np.unique(subsets, return_counts=True), strict=True)
        ]

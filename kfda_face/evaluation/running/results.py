"""The outcome of one config on one data set."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from kfda_face.evaluation.metrics.scores import PairScores, Scores, Trials, share
from kfda_face.evaluation.metrics.significance import Comparison
from kfda_face.evaluation.metrics.verification import FALSE_ACCEPTS
from kfda_face.evaluation.protocols.degradations import Degradation
from kfda_face.evaluation.protocols.samples import Samples
from kfda_face.evaluation.protocols.splitting import Split, light_subsets
from kfda_face.evaluation.running.scanned_set import ScannedSet
from kfda_face.evaluation.running.variants import Variant
from kfda_face.gallery.model import Model
from kfda_face.media.sources import Source
from kfda_face.settings.schema import Settings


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
            "true_accepts": {
                f"{rate:g}": scores.verification.true_accepts(rate) for rate in FALSE_ACCEPTS
            },
            **dict.fromkeys(["rank_5", "found", "strangers_named", "subsets", "pairs"]),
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
            "failures": [failure._asdict() for failure in self.probes.failures],
            "skipped": [skipped._asdict() for skipped in samples.dataset.skipped],
            "duplicates": [[files[index] for index in group] for group in samples.duplicates()],
        }

    def _ranked(self, scores: Scores) -> dict[str, Any]:
        thresholded = self.model is not None or scores.stranger.any()
        found = (scores.right & scores.accepted)[~scores.stranger]
        return {
            "rank_5": float(scores.cmc()[:5][-1]) if len(found) else None,
            "found": share(found) if thresholded else None,
            "strangers_named": share(scores.accepted[scores.stranger]),
            "subsets": self._subsets(scores) if self.protocol == "lighting" else None,
        }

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

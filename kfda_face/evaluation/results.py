"""The outcome of one config on one data set."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from kfda_face.base.arrays import Floats, Indices
from kfda_face.base.workers import Workers
from kfda_face.evaluation.comparison import Comparison
from kfda_face.evaluation.components import accuracy_by_components
from kfda_face.evaluation.described import Described
from kfda_face.evaluation.protocols import Split, light_subsets
from kfda_face.evaluation.samples import Samples
from kfda_face.evaluation.scores import Scores, share
from kfda_face.gallery.model import Model
from kfda_face.media.sources import Source
from kfda_face.settings.schema import Settings


@dataclass(frozen=True, eq=False)
class Result:
    """Scores, and what they came from."""

    dataset: str
    config: str
    protocol: str
    seed: int
    settings: Settings
    described: Described
    splits: Sequence[Split]  # Empty where a trained `model` was scored.
    scores: Scores
    points: tuple[Floats, Indices] | None  # Some faces on the first two axes, and their labels.
    seconds: dict[str, float]
    comparison: Comparison | None = None
    model: Model | None = None
    model_sources: Mapping[str, Source] = field(default_factory=dict)  # Its photos, if at hand.

    @property
    def samples(self) -> Samples:
        """The images that were split or scored."""
        return self.described.samples

    def by_components(self, workers: Workers) -> tuple[Floats, Floats]:
        """Return numbers of principal components, and the accuracy with each."""
        return accuracy_by_components(self.described, self.splits, self.settings, workers)

    @property
    def accuracy(self) -> float | None:
        """Mean rank-1 accuracy over the rounds. None if every probe is a stranger."""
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
        thresholded = self.model is not None or scores.stranger.any()
        files = [source.file for source in samples.dataset.sources]
        return {
            "dataset": self.dataset,
            "config": self.config,
            "protocol": self.protocol,
            "accuracy": self.accuracy,
            "accuracy_std": self.accuracy_std,
            "equal_error_rate": scores.equal_error_rate(),
            "found": share((scores.right & scores.accepted)[~scores.stranger])
            if thresholded
            else None,
            "strangers_named": share(scores.accepted[scores.stranger]),
            "people": len(samples.people),
            "photos": len(samples.labels) + (len(self.model.photos) if self.model else 0),
            "framing": self.described.setup.framing.kind,
            "splits": len(self.splits) or 1,
            "probes": len(scores.label),
            "failed_probes": int((scores.predicted < 0).sum()),
            "seed": self.seed,
            "data_hash": samples.fingerprint,
            "accuracies": scores.accuracies().tolist(),
            "subsets": self._subsets() if self.protocol == "lighting" else None,
            "comparison": self.comparison and asdict(self.comparison),
            "failures": [failure._asdict() for failure in self.described.failures],
            "skipped": [skipped._asdict() for skipped in samples.dataset.skipped],
            "duplicates": [[files[index] for index in group] for group in samples.duplicates()],
        }

    def _subsets(self) -> list[dict[str, Any]]:
        subsets = light_subsets(self.samples)[self.scores.sample]
        return [
            {
                "subset": int(subset),
                "probes": int(count),
                "accuracy": share(self.scores.right[subsets == subset]),
            }
            for subset, count in zip(*np.unique(subsets, return_counts=True), strict=True)
        ]

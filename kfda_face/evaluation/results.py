"""The outcome of one config on one data set."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from kfda_face.evaluation.comparison import Comparison
from kfda_face.evaluation.experiment import Experiment
from kfda_face.evaluation.protocols import light_subsets
from kfda_face.evaluation.scores import Scores, share


@dataclass(frozen=True, eq=False)
class Result:
    """Scores, and what they came from."""

    config: str
    protocol: str
    seed: int
    framing: str
    experiment: Experiment
    scores: Scores
    seconds: dict[str, float]
    comparison: Comparison | None = None

    @property
    def dataset(self) -> str:
        """The data set, as it was given."""
        return self.experiment.samples.name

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
        scores, samples = self.scores, self.experiment.samples
        thresholded = self.experiment.model is not None or scores.stranger.any()
        files = [source.file for source in samples.listing.sources]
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
            "photos": len(samples.labels),
            "framing": self.framing,
            "splits": len(self.experiment.splits),
            "probes": len(scores.label),
            "failed_probes": int((scores.predicted < 0).sum()),
            "seed": self.seed,
            "data_hash": samples.fingerprint,
            "accuracies": scores.accuracies().tolist(),
            "subsets": self._subsets() if self.protocol == "lighting" else None,
            "comparison": self.comparison and asdict(self.comparison),
            "failures": [failure._asdict() for failure in self.experiment.failures],
            "skipped": [skipped._asdict() for skipped in samples.listing.skipped],
            "duplicates": [[files[index] for index in group] for group in samples.duplicates()],
        }

    def _subsets(self) -> list[dict[str, Any]]:
        subsets = light_subsets(self.experiment.samples)[self.scores.sample]
        return [
            {
                "subset": int(subset),
                "probes": int(count),
                "accuracy": share(self.scores.right[subsets == subset]),
            }
            for subset, count in zip(*np.unique(subsets, return_counts=True), strict=True)
        ]

"""One-to-one claims: how well scores part the genuine from the impostors."""

from dataclasses import dataclass

import numpy as np

from kfda_face.base.arrays import Floats, evenly_spaced

FALSE_ACCEPTS = (0.01, 0.001, 0.0001)
"""The rates at which true accepts are reported."""
STRANGER_RATES = (0.1, 0.01, 0.001)
"""The shares of strangers named at which the share found is reported."""
MOST_STEPS = 200_000
"""A curve has a point at no more of the impostors' scores than this. Each point is exact."""


@dataclass(frozen=True, eq=False)
class Verification:
    """The scores of false and of true claims, ascending. One that could not be scored is -inf."""

    impostors: Floats
    genuine: Floats

    @classmethod
    def of(cls, impostors: Floats, genuine: Floats) -> Verification:
        """Sort the scores."""
        return cls(np.sort(impostors), np.sort(genuine))

    def roc(self) -> tuple[Floats, Floats]:
        """Return false and true accept rates, as the threshold falls from above every score."""
        if not self._has_both:
            return np.empty(0), np.empty(0)
        some = self.impostors[evenly_spaced(len(self.impostors), MOST_STEPS)]
        return self._rates(np.concatenate([some, self.genuine]))

    def auc(self) -> float | None:
        """Return the chance that a true claim scores above a false one, with ties as a half."""
        if not self._has_both:
            return None
        below = np.searchsorted(self.impostors, self.genuine, "left")
        up_to = np.searchsorted(self.impostors, self.genuine, "right")
        return float((below + up_to).mean() / (2 * len(self.impostors)))

    def equal_error_rate(self) -> float | None:
        """Return the rate at which false accepts equal false rejects, between the nearest steps."""
        if not self._has_both:
            return None
        # Only the impostors between the two genuine scores around the crossing make a difference.
        steps = self._steps(self.genuine)
        false, true = self._rates(self.genuine)
        below = int(np.searchsorted(false + true, 1))
        low, high = steps[below] if below < len(steps) else -np.inf, steps[below - 1]
        near = self.impostors[slice(*np.searchsorted(self.impostors, [low, high]))]
        false, true = self._rates(np.concatenate([near, self.genuine]))
        return float(np.interp(0, false - (1 - true), false))

    def threshold(self, rate: float) -> float | None:
        """Return the least score that at most `rate` of false claims exceed; None with too few."""
        allowed = int(rate * len(self.impostors) + 1e-9)
        return float(self.impostors[-allowed - 1]) if allowed and self._has_both else None

    def true_accepts(self, rate: float) -> float | None:
        """Return the share of true claims above that threshold."""
        threshold = self.threshold(rate)
        return None if threshold is None else float(np.mean(self.genuine > threshold))

    @property
    def _has_both(self) -> bool:
        return bool(len(self.genuine) and len(self.impostors) and self.impostors[-1] > -np.inf)

    def _steps(self, scores: Floats) -> Floats:
        return np.unique(np.append(scores[scores > -np.inf], np.float32(np.inf)))[::-1]

    def _rates(self, scores: Floats) -> tuple[Floats, Floats]:
        steps = self._steps(scores)
        false, true = (
            1 - np.searchsorted(s, steps) / len(s) for s in (self.impostors, self.genuine)
        )
        return false, true

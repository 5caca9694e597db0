"""One-to-one claims: how well scores part the genuine from the impostors."""

from dataclasses import dataclass

import numpy as np

from kfda_face.base.arrays import Floats

FALSE_ACCEPTS = (0.01, 0.001, 0.0001)
"""The rates at which true accepts are reported."""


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
        return self._rates(np.concatenate([self.impostors, self.genuine]))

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

    def true_accepts(self, rate: float) -> float | None:
        """Return the true accepts with false ones at most `rate`; None with too few to tell."""
        if not (self._has_both and (allowed := int(rate * len(self.impostors) + 1e-9))):
            return None
        return float(np.mean(self.genuine > self.impostors[-allowed - 1]))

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

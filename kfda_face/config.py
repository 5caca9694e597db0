"""Settings: frozen, and checked as they are made. docs/settings.md describes each."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal

from kfda_face.core.gallery import CLASSIFIERS, DISTANCES, Classifier
from kfda_face.core.kernels import KERNELS, Kernel
from kfda_face.core.methods import METHODS, Method
from kfda_face.core.recogniser import Recipe
from kfda_face.core.threshold import Prior
from kfda_face.errors import SettingError, suggest
from kfda_face.faces.descriptors import DESCRIPTORS, Describer

FIND_FACES = ("auto", "always", "never")
CHOICES = {
    "descriptor": DESCRIPTORS,
    "find_faces": FIND_FACES,
    "kernel": KERNELS,
    "method": METHODS,
    "classifier": CLASSIFIERS,
    "distance": DISTANCES,
}
PRIORS = {
    "gabor": Prior(junk=0.35, stranger=0.71, slope=0.025, cosine=0.8),
    "pixels": Prior(junk=0.5, stranger=0.85, slope=0.02),
    "raw": Prior(junk=0.5, stranger=0.85, slope=0.02),
    "dlib": Prior(junk=0.92, stranger=0.935, slope=0.005),
}
_COSINE_PRIOR_HOLDS: dict[str, tuple[object, ...]] = {
    "kernel": ("polynomial",),
    "degree": (2,),
    "gamma": ("auto", 1),
    "coef0": (2,),
    "method": ("lda",),
    "components": ("all",),
    "ridge": (0.01,),
    "classifier": ("nearest-mean",),
    "distance": ("cosine",),
    "outside": (True,),
}


@dataclass(frozen=True)
class Settings:
    """Every setting, resolved. The defaults are in configs/gabor.toml; see `load_settings`."""

    descriptor: str
    size: tuple[int, int]
    mirror: bool
    find_faces: str
    exclude: tuple[str, ...]
    kernel: str
    degree: int
    gamma: float | Literal["auto"]
    coef0: float
    method: str
    components: int | Literal["all"]
    ridge: float
    classifier: str
    distance: str
    outside: bool
    fusion: float
    false_accept: float
    exact_limit: int
    landmarks: int

    def __post_init__(self) -> None:
        check(vars(self))
        if self.descriptor == "pixels" and self.mirror and self.size[0] % 2:
            raise SettingError(
                "'mirror' needs an even width.", "Change 'size', or set mirror = false."
            )

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> "Settings":
        """Build settings from TOML or JSON values, all of which must be there."""
        check(values)
        plain: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in values.items()
        }
        return cls(**plain)

    def to_mapping(self) -> dict[str, Any]:
        """Return the values that `from_mapping` reads."""
        return asdict(self)

    @property
    def describer(self) -> Describer:
        """The settings that turn a face into a vector."""
        return Describer(
            self.descriptor,
            self.size if self.descriptor == "pixels" else None,
            self.mirror and self.descriptor in ("gabor", "pixels"),
        )

    @property
    def prior(self) -> Prior:
        """What is known in advance about strangers under these settings."""
        prior = PRIORS[self.descriptor]
        usual = all(getattr(self, name) in values for name, values in _COSINE_PRIOR_HOLDS.items())
        return prior if usual else replace(prior, cosine=None)

    def recipe(self, count: int, people: int) -> Recipe:
        """Return the settings that turn vectors into scores, for a gallery of this size."""
        describer, gamma = self.describer, self.gamma
        if gamma == "auto":
            gamma = 1 / describer.typical_squared_distance if self.kernel == "gaussian" else 1.0
        components = None if self.components == "all" else self.components
        return Recipe(
            Kernel(self.kernel, self.degree, gamma, self.coef0, describer.mirror),
            Method(self.method, components, self.ridge, self.outside),
            Classifier(self.classifier, self.distance, self.fusion),
        ).sized(count, people, self.exact_limit, self.landmarks)


def check(values: Mapping[str, Any]) -> None:
    """Raise a `SettingError` for the first unknown name or unusable value."""
    names = [field.name for field in fields(Settings)]
    for name, value in values.items():
        if name not in names:
            raise SettingError(f"There is no setting '{name}'.", suggest(name, names))
        if name in CHOICES:
            if value not in CHOICES[name]:
                remedy = suggest(str(value), list(CHOICES[name]))
                raise SettingError(f"'{name}' cannot be {value!r}.", remedy)
            continue
        allowed, wanted = _RULES[name]
        if not allowed(value):
            raise SettingError(f"'{name}' cannot be {value!r}.", f"Give {wanted}.")


def _whole(low: int, high: int) -> Callable[[Any], bool]:
    return lambda value: type(value) is int and low <= value <= high


def _number(low: float, high: float) -> Callable[[Any], bool]:
    return lambda value: (
        isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high
    )


def _list_of(allowed: Callable[[Any], bool], length: int | None = None) -> Callable[[Any], bool]:
    return lambda value: (
        isinstance(value, list | tuple)
        and length in (None, len(value))
        and all(map(allowed, value))
    )


_SWITCH = (lambda value: isinstance(value, bool), "true or false, without quotes")
_COUNT = (_whole(2, 10**9), "a whole number of at least 2")
_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "size": (_list_of(_whole(8, 512), 2), "[width, height], each from 8 to 512"),
    "mirror": _SWITCH,
    "exclude": (_list_of(lambda value: isinstance(value, str)), 'a list such as ["*.bad"]'),
    "degree": (_whole(1, 20), "a whole number from 1 to 20"),
    "gamma": (
        lambda value: value == "auto" or _number(math.ulp(0), 1e12)(value),
        'a number above 0 and up to 1e12, or "auto"',
    ),
    "coef0": (
        _number(0, 1e12),
        "a number from 0 to 1e12; below 0 the kernel is not positive definite",
    ),
    "components": (
        lambda value: value == "all" or _whole(1, 10**18)(value),
        'a whole number of at least 1, or "all"',
    ),
    "ridge": (_number(0, 1e4), "a number from 0 to 10000"),
    "outside": _SWITCH,
    "fusion": (_number(0, 1e6), "a number from 0 to 1e6"),
    "false_accept": (_number(1e-6, 0.5), "a fraction from 0.000001 to 0.5, such as 0.01 for 1%"),
    "exact_limit": _COUNT,
    "landmarks": _COUNT,
}

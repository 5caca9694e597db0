"""Every setting, declared once. Its check, default, flag and help all come from here."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any, Literal, NamedTuple

from kfda_face.base.errors import SettingError, suggest
from kfda_face.core.classifiers import CLASSIFIERS, DISTANCES, Classifier
from kfda_face.core.kernels import KERNELS, Kernel
from kfda_face.core.methods import METHODS, Method
from kfda_face.core.recogniser import Chain
from kfda_face.faces.descriptors import Descriptor
from kfda_face.faces.descriptors.features import FEATURES, Features
from kfda_face.faces.descriptors.own_network import CHANNELS
from kfda_face.faces.descriptors.table import DESCRIPTORS
from kfda_face.faces.scanning import FIND_FACES
from kfda_face.settings.kinds import FILE, PATTERNS, SIZE, SWITCH, TEXT, Kind, number, one_of, whole

_DESCRIPTORS = DESCRIPTORS | {FEATURES: Features}


class Condition(NamedTuple):
    """A setting acts only if the value of this other one passes a test."""

    other: str
    holds: Callable[[Any], bool]


class Declaration(NamedTuple):
    """What there is to know about a setting, apart from its default."""

    kind: Kind
    help: str
    only: Condition | None = None
    off: object = None  # The value that asks for nothing, and so is right even where it is idle.


def _setting(default: Any, *declaration: Any, **more: Any) -> Any:
    return field(default=default, metadata={"declaration": Declaration(*declaration, **more)})


def _with(other: str, *values: str) -> Condition:
    return Condition(other, lambda value: value in values)


def _without(other: str, *values: str) -> Condition:
    return Condition(other, lambda value: value not in values)


def _obeyed(name: str) -> Condition:
    return Condition("descriptor", lambda descriptor: name in _settings_of(descriptor))


@dataclass(frozen=True)
class Settings:
    """Every setting, resolved and checked. docs/settings.md describes them for users.

    Models that were stored before a setting existed get its default, which must therefore
    leave their behaviour as it was.
    """

    descriptor: str = _setting(
        next(iter(DESCRIPTORS)), one_of(_DESCRIPTORS), "What describes a face."
    )
    size: tuple[int, int] = _setting(
        (48, 56), SIZE, "Size to which faces are scaled.", _obeyed("size")
    )
    mirror: bool = _setting(
        True, SWITCH, "Also learn from mirror images.", _obeyed("mirror"), off=False
    )
    features: str = _setting(
        "", FILE, "Your own vectors, with each one's path.", _obeyed("features"), off=""
    )
    network: str = _setting(
        "", FILE, "Your own face network, as an ONNX file.", _obeyed("network"), off=""
    )
    channels: str = _setting(
        "rgb", one_of(CHANNELS), "That network's order of colours.", _obeyed("channels")
    )
    pixel_mean: float = _setting(
        127.5,
        number(0, 255),
        "What is taken from each pixel, of 0 to 255, for it.",
        _obeyed("pixel_mean"),
    )
    pixel_scale: float = _setting(
        127.5,
        number(1, 256, "the number to divide by, from 1 to 256, such as 127.5"),
        "What each pixel is then divided by.",
        _obeyed("pixel_scale"),
    )
    statistics: str = _setting(
        "",
        TEXT,
        "How strangers score with it; `kfda tune` writes this.",
        _obeyed("statistics"),
        off="",
    )
    find_faces: str = _setting(
        "auto",
        one_of(FIND_FACES),
        "Whether to look for faces inside the images.",
        Condition(
            "descriptor", lambda name: _describer(name, Settings).traits.detector is not None
        ),
        off="never",
    )
    exclude: tuple[str, ...] = _setting(
        ("*_Ambient.*", "*.bad"),
        PATTERNS,
        "Leave out files that match; repeatable. Replaces the default patterns.",
    )
    kernel: str = _setting("polynomial", one_of(KERNELS), "The kernel function.")
    degree: int = _setting(
        2, whole(1, 20), "Degree of the polynomial kernel.", _with("kernel", "polynomial")
    )
    gamma: float | Literal["auto"] = _setting(
        "auto",
        number(math.ulp(0), 1e12, "a number above 0 and up to 1e12").or_word("auto"),
        "Scale of the kernel, or auto.",
        _without("kernel", "linear"),
        off="auto",
    )
    coef0: float = _setting(
        2.0,
        number(0, 1e12, "a number from 0 to 1e12; below 0 the kernel is not positive definite"),
        "Constant of the polynomial kernel.",
        _with("kernel", "polynomial"),
    )
    method: str = _setting("lda", one_of(METHODS), "How the axes are found.")
    components: int | Literal["all"] = _setting(
        "all", whole(1).or_word("all"), "Principal components to keep, or all."
    )
    ridge: float = _setting(
        0.01,
        number(0, 1e4),
        "Regularisation, relative to the mean variance.",
        _without("method", "kpca"),
        off=0,
    )
    axes: int | Literal["all"] = _setting(
        "all",
        whole(1).or_word("all"),
        "Discriminant axes to keep, or all.",
        _without("method", "kpca"),
        off="all",
    )
    classifier: str = _setting(
        "nearest-mean", one_of(CLASSIFIERS), "How people are compared in the subspace."
    )
    distance: str = _setting(
        "cosine",
        one_of(DISTANCES),
        "The classifier's distance.",
        _without("classifier", "rbf-network"),
    )
    outside: bool = _setting(
        True,
        SWITCH,
        "Count the part of a probe that the axes do not see.",
        _with("method", "lda", "kpca"),
        off=False,
    )
    fusion: float = _setting(
        1.0, number(0, 1e6), "Weight of the regular axes.", _with("method", "ckfd")
    )
    false_accept: float = _setting(
        0.01,
        number(1e-6, 0.5, "a fraction from 0.000001 to 0.5, such as 0.01 for 1%"),
        "Share of strangers that may be named, as in 0.01.",
    )
    exact_limit: int = _setting(15_000, whole(2), "Above this many photos, approximate.")
    landmarks: int = _setting(4000, whole(2), "Photos that span the approximation.")

    def __post_init__(self) -> None:
        check(self.to_mapping())
        _ = self.describer  # It checks its own settings.

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Settings:
        """Build settings from TOML or JSON values. Those that are missing take their defaults."""
        check(values)
        plain: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in values.items()
        }
        return cls(**plain)

    def to_mapping(self) -> dict[str, Any]:
        """Return the values that `from_mapping` reads."""
        return asdict(self)

    @cached_property
    def describer(self) -> Descriptor:
        """The descriptor, set up with the settings that it obeys."""
        return _describer(self.descriptor, self)

    def acts(self, name: str) -> bool:
        """Say whether a setting has any effect, given the others."""
        only = DECLARATIONS[name].only
        return only is None or only.holds(getattr(self, only.other))

    def acting(self) -> dict[str, Any]:
        """Return the values of the settings that have an effect."""
        return {name: value for name, value in self.to_mapping().items() if self.acts(name)}

    @property
    def feature_file(self) -> bool:
        """Whether the vectors come from a file beside the data set."""
        return self.descriptor == FEATURES and bool(self.features)

    @property
    def fits_gamma(self) -> bool:
        """Whether gamma must come from the training vectors, their scale being unknown."""
        return (
            self.gamma == "auto"
            and self.acts("gamma")
            and not self.describer.traits.squared_distance
        )

    def chain(self, count: int, people: int) -> Chain:
        """Return what turns vectors into scores, for a gallery of this size."""
        traits, gamma = self.describer.traits, self.gamma
        if gamma == "auto":
            gamma = (
                1 / traits.squared_distance
                if self.kernel == "gaussian" and traits.squared_distance
                else 1.0
            )
        components = None if self.components == "all" else self.components
        axes = None if self.axes == "all" else self.axes
        return Chain(
            Kernel(self.kernel, self.degree, gamma, self.coef0, traits.mirror),
            Method(self.method, components, self.ridge, self.outside, axes=axes),
            Classifier(self.classifier, self.distance, self.fusion),
        ).sized(count, people, self.exact_limit, self.landmarks)


DECLARATIONS: dict[str, Declaration] = {f.name: f.metadata["declaration"] for f in fields(Settings)}
DESCRIBING = {"descriptor", "find_faces", "exclude"}.union(
    own.name for descriptor in _DESCRIPTORS.values() for own in fields(descriptor)
)
"""The settings that decide the vectors, as against what is done with them."""


def check(values: Mapping[str, Any]) -> None:
    """Raise a `SettingError` for the first unknown name or unusable value."""
    for name, value in values.items():
        if name not in DECLARATIONS:
            raise SettingError(f"There is no setting '{name}'.", suggest(name, [*DECLARATIONS]))
        if not (kind := DECLARATIONS[name].kind).allows(value):
            raise SettingError(f"'{name}' cannot be {value!r}.", kind.remedy(value))


def refuse_idle(given: Mapping[str, Any], uses: Sequence[Settings]) -> None:
    """Raise a `SettingError` for a setting that a user gave and that acts in none of `uses`."""
    for name, value in given.items():
        _, _, only, off = DECLARATIONS[name]
        if only and value != off and not any(settings.acts(name) for settings in uses):
            cause = f"{only.other} = {getattr(uses[0], only.other)}"
            raise SettingError(
                f"'{name}' has no effect with {cause}.", f"Leave it out, or change '{only.other}'."
            )


def _describer(name: str, values: object) -> Descriptor:
    made: Descriptor = _DESCRIPTORS[name](*(getattr(values, own) for own in _settings_of(name)))
    return made


def _settings_of(descriptor: str) -> list[str]:
    return [own.name for own in fields(_DESCRIPTORS[descriptor])]

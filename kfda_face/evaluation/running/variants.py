"""The rows of a comparison: each config, with each combination of the settings that vary."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from kfda_face.base.errors import SettingError
from kfda_face.faces.descriptors.features import FEATURES
from kfda_face.gallery.choosing import choose
from kfda_face.gallery.memory import check_memory
from kfda_face.media.datasets.arrays import Layout
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.datasets.labelled import Labelled, name_of, open_samples
from kfda_face.settings.auto import Choice, resolve
from kfda_face.settings.kinds import listed, spelled
from kfda_face.settings.presets import AUTO, Config, Request
from kfda_face.settings.schema import DECLARATIONS, Settings, check, refuse_idle

type Vary = Mapping[str, Iterable[Any]] | str | Iterable[str]
"""Values by setting, or texts such as "degree=1,2,3"."""

MOST_VARIANTS = 2000


@dataclass(frozen=True)
class Variant:
    """A config, and the flags or varied settings that act on it."""

    base: str
    changes: tuple[tuple[str, Any], ...]
    settings: Settings

    @property
    def name(self) -> str:
        """What tables call it, such as "thesis degree=3"."""
        return " ".join([self.base, *(f"{name}={spelled(value)}" for name, value in self.changes)])

    @property
    def choice(self) -> Choice:
        """As training takes it."""
        return Choice(self.base, self.settings)

    @property
    def describes_as(self) -> object:
        """Equal for variants that see the same vectors."""
        return self.settings.describer, self.settings.find_faces


def requests_for(
    configs: Sequence[Config], overrides: Mapping[str, Any], vary: Vary | None
) -> list[Request]:
    """Return a request for each config and each combination of the values in `vary`."""
    varied = _varied(vary or {})
    for name in varied.keys() & {"exclude", *overrides}:
        raise SettingError(
            f"'{name}' cannot be varied" + (" and also fixed." if name in overrides else "."),
            "Give it once." if name in overrides else "Every row must have the same photos.",
        )
    if (count := len(configs) * math.prod(map(len, varied.values()))) > MOST_VARIANTS:
        problem = f"That is {count:,} combinations of settings."
        raise SettingError(problem, f"Ask for at most {MOST_VARIANTS:,} at once.")
    return [
        Request.of(config, {**overrides, **dict(zip(varied, values, strict=True))})
        for config in configs
        for values in product(*varied.values())
    ]


def open_for(requests: Sequence[Request], faces: Labelled, variables: Any, shape: Any) -> Dataset:
    """Open photos or feature vectors. The descriptor `features` settles which an array holds."""
    named = [each.given.get("descriptor") for each in requests]
    dataset = open_samples(
        faces, requests[0].exclude, Layout.of(variables, shape, FEATURES in named)
    )
    flagged = {each.overrides.get("descriptor", FEATURES) for each in requests} - {FEATURES}
    if dataset.vectors is None and FEATURES in named:
        problem = f"{name_of(faces)} holds photos, not feature vectors."
        raise SettingError(problem, f"Choose another descriptor than '{FEATURES}'.")
    if dataset.vectors is not None and flagged:
        raise SettingError(
            f"{name_of(faces)} holds feature vectors, which {min(flagged)} cannot describe.",
            "Leave 'descriptor' out, or give --shape WIDTHxHEIGHT if the rows are pictures.",
        )
    return dataset


def variants_of(requests: Sequence[Request], dataset: Dataset) -> list[Variant]:
    """Resolve requests for a data set. Those that differ only in idle settings become one."""
    choices = (
        choose(requests, dataset) if dataset.vectors is None else _for_features(requests, dataset)
    )
    variants = []
    for request, (base, settings) in zip(requests, choices, strict=True):
        refuse_idle(request.overrides, [choice.settings for choice in choices])
        given = request.overrides
        acting = [name for name in given if settings.acts(name) and given[name] != base]
        variants.append(Variant(base, tuple((n, getattr(settings, n)) for n in acting), settings))
    by_name: dict[str, dict[object, Variant]] = defaultdict(dict)
    for variant in variants:
        by_name[variant.name].setdefault(tuple(_acting(variant.settings).items()), variant)
    return [each for alike in by_name.values() for each in _told_apart([*alike.values()])]


def _acting(settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in DECLARATIONS if settings.acts(name)}


def _told_apart(alike: list[Variant]) -> Iterator[Variant]:
    """Name variants that share a name, as `Settings` objects do, by what differs."""
    for variant in alike:
        own = _acting(variant.settings).items()
        differing = [(n, v) for n, v in own if any(getattr(o.settings, n) != v for o in alike)]
        yield replace(variant, changes=(*variant.changes, *differing))


def _for_features(requests: Sequence[Request], dataset: Dataset) -> list[Choice]:
    """Keep what each config does after its descriptor."""
    choices, length = [], 0 if dataset.vectors is None else dataset.vectors.shape[1]
    for request in requests:
        settings = resolve(request, dataset).settings
        settings = replace(settings, descriptor=FEATURES)
        check_memory(settings, len(dataset.people), len(set(dataset.people)), length)
        choices.append(Choice(FEATURES if request.name == AUTO else request.name, settings))
    return choices


def _varied(vary: Vary) -> dict[str, list[Any]]:
    if isinstance(vary, Mapping):
        given = list(vary.items())
    else:
        given = [_parsed(text) for text in ([vary] if isinstance(vary, str) else vary)]
    varied: dict[str, list[Any]] = {}
    for name, values in given:
        several = isinstance(values, Iterable) and not isinstance(values, str)
        # A grid holds numpy scalars.
        plain = [v.item() if hasattr(v, "item") else v for v in values] if several else []
        if not plain:
            raise SettingError(f"'{name}' has no values to vary.", "Give a list of them.")
        for value in plain:
            check({name: value})
        varied.setdefault(name, []).extend(plain)
    return varied


def _parsed(text: str) -> tuple[str, Iterable[Any]]:
    name, equals, values = text.partition("=")
    name = name.strip().replace("-", "_")
    if not equals:
        raise SettingError(f"--vary cannot be '{text}'.", "Write it as degree=1,2,3.")
    if name not in DECLARATIONS:
        check({name: None})
    return name, [DECLARATIONS[name].kind.parse(value) for value in listed(values)]

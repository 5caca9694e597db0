"""The rows of a comparison: requests, settled for one data set and given their names."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from kfda_face.base.errors import SettingError
from kfda_face.evaluation.running.own_classifiers import OwnClassifier
from kfda_face.evaluation.running.requests import ClassifierRequest
from kfda_face.faces.descriptors.features import FEATURES
from kfda_face.faces.descriptors.table import make_ready
from kfda_face.gallery.memory import check_dataset_fits, check_memory
from kfda_face.media.datasets.arrays import Layout
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.datasets.labelled import Labelled, name_of, open_samples
from kfda_face.settings.auto import FOR_PHOTOS, FOR_STUDIOS, Choice, resolve
from kfda_face.settings.kinds import spelled
from kfda_face.settings.presets import AUTO, Request, preset_settings
from kfda_face.settings.schema import DECLARATIONS, DESCRIBING, Settings, refuse_idle

NAMED_FOR_DESCRIPTORS = (AUTO, FOR_STUDIOS, FOR_PHOTOS, "dlib")
"""Presets whose names would mislead where the vectors are the user's."""


@dataclass(frozen=True)
class Variant:
    """A config, and the flags or varied settings that act on it."""

    base: str
    changes: tuple[tuple[str, Any], ...]
    settings: Settings
    classifier: OwnClassifier | None = None  # Takes the place of all after the descriptor.

    @property
    def name(self) -> str:
        """What tables call it, such as "thesis degree=3"."""
        changes = [f"{name}={spelled(value)}" for name, value in self.changes]
        if self.base == FEATURES and "features" in dict(self.changes):
            return " ".join(changes)
        return " ".join([self.base, *changes])

    @property
    def choice(self) -> Choice:
        """As training takes it."""
        return Choice(self.base, self.settings)

    @property
    def describes_as(self) -> object:
        """Equal for variants that see the same vectors."""
        return self.settings.describer, self.settings.find_faces

    @property
    def makes_models(self) -> bool:
        """Whether `train` could make a model of it."""
        return self.classifier is None and self.settings.descriptor != FEATURES

    def acts(self, name: str) -> bool:
        """Say whether a setting has any effect on it."""
        return self.settings.acts(name) and (self.classifier is None or name in DESCRIBING)


def open_for(requests: Sequence[Request], faces: Labelled, layout: Layout) -> Dataset:
    """Open photos or feature vectors. The descriptor `features` settles which an array holds."""
    dataset = open_samples(faces, requests[0].exclude, layout)
    flagged = {each.overrides.get("descriptor", FEATURES) for each in requests} - {FEATURES}
    if dataset.vectors is None and layout.features:
        raise SettingError(
            f"{name_of(faces)} holds photos, not feature vectors.",
            f"Name a file of their vectors with --features, or drop the descriptor '{FEATURES}'.",
        )
    if dataset.vectors is not None and flagged:
        raise SettingError(
            f"{name_of(faces)} holds feature vectors, which {min(flagged)} cannot describe.",
            "Leave 'descriptor' out, or give --shape WIDTHxHEIGHT if the rows are pictures.",
        )
    return dataset


def layout_for(requests: Sequence[Request], variables: Any, shape: Any) -> Layout:
    """Return what the user has said about files of arrays."""
    givens = [request.given for request in requests]
    features = any(own.get("descriptor") == FEATURES and not own.get("features") for own in givens)
    return Layout.of(variables, shape, features)


def variants_of(requests: Sequence[Request], dataset: Dataset) -> list[Variant]:
    """Resolve requests for a data set. Those that differ only in idle settings become one."""
    variants = [_variant(request, dataset) for request in requests]
    uses = [variant.settings for variant in variants]
    for request in requests:
        refuse_idle(request.overrides, uses)
    if all(variant.classifier for variant in variants):
        for name in sorted(requests[0].overrides.keys() - DESCRIBING):
            problem = f"'{name}' has no effect on a scikit-learn classifier."
            raise SettingError(problem, "Set the classifier's own parameters instead.")
    for settings in uses:
        _check_ready(settings, dataset)
    by_name: dict[str, dict[object, Variant]] = defaultdict(dict)
    for variant in variants:
        by_name[variant.name].setdefault(tuple(_acting(variant).items()), variant)
    return [each for alike in by_name.values() for each in _told_apart([*alike.values()])]


def _variant(request: Request, dataset: Dataset) -> Variant:
    base, settings = resolve(request, dataset)
    if dataset.vectors is not None:  # Keep what the config does after its descriptor.
        settings = replace(settings, descriptor=FEATURES)
    classifier = request.classifier if isinstance(request, ClassifierRequest) else None
    variant = Variant(base, (), settings, classifier)
    shown = list(request.overrides)
    if settings.descriptor == FEATURES and request.name in NAMED_FOR_DESCRIPTORS:
        variant = replace(variant, base=FEATURES)
        usual = replace(preset_settings(FOR_STUDIOS), descriptor=FEATURES)
        shown += [name for name in DECLARATIONS if getattr(settings, name) != getattr(usual, name)]
    values = {name: getattr(settings, name) for name in shown if variant.acts(name)}
    if "network" in values:  # Its whole path would end up in a paper's tables.
        values["network"] = os.path.basename(settings.network)
    changes = tuple((name, value) for name, value in values.items() if value != variant.base)
    return replace(variant, changes=changes)


def _check_ready(settings: Settings, dataset: Dataset) -> None:
    if settings.descriptor == FEATURES:
        length = 0 if dataset.vectors is None else dataset.vectors.shape[1]
        check_memory(settings, len(dataset.people), len(set(dataset.people)), length)
    else:
        check_dataset_fits(dataset, settings)
        make_ready(settings.describer, threshold=False)


def _acting(variant: Variant) -> dict[str, Any]:
    return {name: getattr(variant.settings, name) for name in DECLARATIONS if variant.acts(name)}


def _told_apart(alike: list[Variant]) -> Iterator[Variant]:
    """Name variants that share a name, as `Settings` objects do, by what differs."""
    for variant in alike:
        differing = [
            (name, value)
            for name, value in _acting(variant).items()
            if any(getattr(other.settings, name) != value for other in alike)
        ]
        changes = dict(variant.changes) | dict(differing)
        yield replace(variant, changes=tuple(changes.items()))

"""What the config `auto` means. Every command settles its settings here."""

from typing import Any, NamedTuple

from kfda_face.base.errors import WeightsError
from kfda_face.faces.descriptors.table import make_ready
from kfda_face.faces.studio import is_studio_set
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.settings.presets import AUTO, Config, Request, preset_settings
from kfda_face.settings.schema import Settings, refuse_idle

FOR_STUDIOS = "gabor"
FOR_PHOTOS = "photos"
_PRESET_OF_DESCRIPTOR = {"sface": FOR_PHOTOS, "dlib": "dlib", "onnx": FOR_PHOTOS}

type Evidence = Dataset | Settings | None
"""What `auto` can go by: a data set, the settings of a model that is there, or nothing."""


class Choice(NamedTuple):
    """The settings to use, under the name that summaries and tables give them."""

    config: str
    settings: Settings


def resolve(request: Request, evidence: Evidence = None) -> Choice:
    """Settle a request. Callers check that its overrides act somewhere."""
    if request.preset != AUTO:
        return Choice(request.name, request.on(preset_settings(request.preset)))
    if isinstance(evidence, Settings):
        return Choice(request.name, request.on(evidence))
    descriptor = request.given.get("descriptor")
    if descriptor:
        preset = _PRESET_OF_DESCRIPTOR.get(descriptor, FOR_STUDIOS)
    else:
        preset = FOR_PHOTOS if evidence is None else _preset_for(evidence)
    name = (descriptor or preset) if request.name == AUTO else request.name
    return Choice(name, request.on(preset_settings(preset)))


def load_settings(config: Config = AUTO, **overrides: Any) -> Settings:
    """Settle a config where there are no labelled images to go by."""
    settings = resolve(Request.of(config, overrides)).settings
    refuse_idle(overrides, [settings])
    return settings


def _preset_for(dataset: Dataset) -> str:
    if dataset.vectors is not None or is_studio_set(dataset.sources):
        return FOR_STUDIOS
    try:
        make_ready(preset_settings(FOR_PHOTOS).describer)
    except WeightsError as error:
        dataset.notes.append(
            f"{error.problem} So {FOR_STUDIOS} is used, which leaves most faces in ordinary photos "
            f"unknown. To get {FOR_PHOTOS}, run `kfda weights` when online, then train again."
        )
        return FOR_STUDIOS
    return FOR_PHOTOS

"""Settle the settings for a data set, and refuse at once what could not work."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from kfda_face.base.errors import ImageError, WeightsError
from kfda_face.faces.descriptors.table import make_ready
from kfda_face.faces.framing import CROP_SIDE
from kfda_face.gallery.memory import check_dataset_fits
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.sources import Source
from kfda_face.settings.presets import AUTO, FOR_PHOTOS, FOR_STUDIOS, Request
from kfda_face.settings.schema import Settings, refuse_idle


class Choice(NamedTuple):
    """The settings to use, under the name that summaries and tables give them."""

    config: str
    settings: Settings


def choose(requests: Sequence[Request], dataset: Dataset) -> list[Choice]:
    """Resolve requests that share their overrides. Each override must act in at least one."""
    choices = [_resolved(request, dataset) for request in requests]
    refuse_idle(requests[0].overrides, [choice.settings for choice in choices])
    for _, settings in choices:
        check_dataset_fits(dataset, settings)
        make_ready(settings.describer)
    return choices


def is_studio_set(sources: Sequence[Source]) -> bool:
    """Say whether the readable images are all grey, and are all of one size or all small."""
    sizes: set[tuple[int, int]] = set()
    longest = 0
    for source in sources:
        with suppress(ImageError):
            size, grey = source.header
            sizes.add(size)
            longest = max(longest, *size)
            if (len(sizes) > 1 and longest > CROP_SIDE) or not (grey or source.read().looks_grey):
                return False
    return True


def _resolved(request: Request, dataset: Dataset) -> Choice:
    preset = request.preset
    if preset == AUTO:
        preset = FOR_STUDIOS if is_studio_set(dataset.sources) else _for_photos(request, dataset)
    return Choice(preset if request.name == AUTO else request.name, request.settings(preset))


def _for_photos(request: Request, dataset: Dataset) -> str:
    try:
        make_ready(request.settings(FOR_PHOTOS).describer)
    except WeightsError as error:
        dataset.notes.append(
            f"{error.problem} So {FOR_STUDIOS} is used, which leaves most faces in ordinary photos "
            f"unknown. To get {FOR_PHOTOS}, run `kfda weights` when online, then train again."
        )
        return FOR_STUDIOS
    return FOR_PHOTOS
